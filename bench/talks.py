"""The conversations that chat is measured on, and putting them into a store."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product

import sets
from harness import Bench, DataSet, Record

STORE = "talks"
WINDOW = 2048
TITLE_TOKENS = 13  # that a block has beyond its text


@dataclass(frozen=True)
class Message:
    role: str
    text: str
    time: int
    label: str = ""  # by which questions name their evidence

    def date(self) -> str:
        day = datetime.fromtimestamp(self.time)
        return f"{day.day} {day:%B %Y}"


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    evidence: frozenset[str]
    held_out: bool  # no setting was chosen by it


@dataclass
class Talk:
    name: str
    messages: list[Message]
    questions: list[Question] = field(default_factory=list)

    def turns(self) -> list[int]:
        """The number of each message's turn. A reply joins the message before it."""
        numbers: list[int] = []
        for i, message in enumerate(self.messages):
            joins = i > 0 and (self.messages[i - 1].role, message.role) == ("user", "assistant")
            numbers.append((numbers[-1] if numbers else 0) + (not joins))
        return numbers

    def ids(self) -> list[str]:
        ends = {"user": "", "assistant": "-reply"}
        pairs = zip(self.turns(), self.messages, strict=True)
        return [f"{self.name}#{turn}{ends[message.role]}" for turn, message in pairs]

    def labels(self) -> dict[str, str]:
        return dict(zip(self.ids(), (message.label for message in self.messages), strict=True))


def store(bench: Bench, talks: Sequence[Talk], where: str = STORE) -> None:
    """Import those that the store lacks, and have them read."""
    known = {row["session"] for row in bench.engram(where, "session", "list").records}
    for talk in talks:
        if talk.name not in known:
            rows = ({"role": m.role, "content": m.text, "time": m.time} for m in talk.messages)
            bench.engram(
                where, "session", "import", talk.name, bench.write_rows("talk.jsonl", rows)
            )
    bench.engram(where, "read")


def reply(bench: Bench, jobs: Sequence[Record]) -> list[Record]:
    """See replying.c."""
    file = bench.work / "replying.json"
    file.write_text(json.dumps(jobs))
    return bench.tool("replying", STORE, file)


def count_tokens(bench: Bench, talk: Talk) -> int:
    """Of its messages alone."""
    file = bench.work / "mean-keys.json"
    file.write_text(json.dumps([{"session": talk.name, "queries": []}]))
    tokens = bench.tool("mean_keys", STORE, file)[0]["tokens"]
    return int(sum(tokens)) - TITLE_TOKENS * len(tokens)


def locomo(bench: Bench) -> list[Talk]:
    """Its first speaker is the user. Questions that have no answer are left out."""
    data = DataSet.load(bench.data / "locomo")
    talks: dict[str, Talk] = {}
    users: dict[str, str] = {}
    for row in data.corpus:
        name, speaker = sets.scope_of(row), row["metadata"]["speaker"]
        role = "user" if users.setdefault(name, speaker) == speaker else "assistant"
        time = datetime.strptime(row["metadata"]["date"], "%I:%M %p on %d %B, %Y").timestamp()
        talk = talks.setdefault(name, Talk(name, []))
        talk.messages.append(Message(role, row["text"], int(time), row["_id"]))
    for row in data.queries:
        name, facts = sets.scope_of(row), row["metadata"]
        if facts["category"] != 5:
            evidence = frozenset(data.relevant[row["_id"]])
            held_out = name not in sets.LOCOMO_TUNING
            talks[name].questions.append(
                Question(row["text"], str(facts["answer"]), evidence, held_out)
            )
    return list(talks.values())


def opening_of(talk: Talk, n_bytes: int, n_questions: int) -> Talk:
    """As much as the model can see whole, with the questions that it answers."""
    messages: list[Message] = []
    while sum(len(message.text) for message in messages) < n_bytes:
        messages.append(talk.messages[len(messages)])
    labels = {message.label for message in messages}
    questions = [question for question in talk.questions if question.evidence <= labels]
    return Talk(f"{talk.name}-opening", messages, questions[:n_questions])


def book(bench: Bench, name: str, index: int, n_turns: int) -> Talk:
    """User and assistant take turns to go on with a novel. Its one question is how it goes on."""
    n_words = 50
    words = (bench.data / "books" / f"{name}.txt").read_text(encoding="utf-8").split()
    words = words[20_000 + 25_000 * index :]
    *parts, message, sequel = (
        " ".join(words[i * n_words : (i + 1) * n_words]) for i in range(2 * n_turns + 2)
    )
    noon = int(datetime(2025, 1, 1, 12).timestamp())
    messages = [Message(("user", "assistant")[i % 2], part, noon) for i, part in enumerate(parts)]
    return Talk(f"{name}-{index}", messages, [Question(message, sequel, frozenset(), True)])


# Every place has every kind of fact, so each has 14 look-alikes of its kind and 9 of its place.
PLACES = (
    *("Marlow boathouse", "Fenwick gym", "Ashby library", "Corvin studio", "Dunmore clinic"),
    *("Elstow bakery", "Garrick theatre", "Halden farm", "Ivers garage", "Jessop hostel"),
    *("Kelby museum", "Lanyon pool", "Norcott school", "Orwick market", "Pellam office"),
)
NAMES = (
    *("Ingrid", "Tobias", "Marisol", "Kwame", "Yusuf", "Odette"),
    *("Bruno", "Sunita", "Casper", "Leila", "Anton", "Freya"),
)
COLOURS = (
    *("purple", "orange", "yellow", "green", "silver"),
    *("black", "pink", "brown", "blue", "white"),
)
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
CITIES = (
    *("Oslo", "Lima", "Cairo", "Dublin", "Naples"),
    *("Osaka", "Quebec", "Perth", "Vienna", "Madrid"),
)
NUMBERS = [str(n) for n in range(1000, 10000, 37)]
KINDS: tuple[tuple[str, str, Sequence[str]], ...] = (
    ("The door code at the {} is {}.", "What is the door code at the {}?", NUMBERS),
    ("My locker at the {} is number {}.", "Which number is my locker at the {}?", NUMBERS),
    ("The manager of the {} is called {}.", "Who manages the {}?", NAMES),
    ("The caretaker at the {} is named {}.", "What is the name of the caretaker at the {}?", NAMES),
    ("They painted the gate of the {} {}.", "What colour was the gate of the {} painted?", COLOURS),
    (
        "I left an umbrella at the {}. It is {}.",
        "What colour is the umbrella I left at the {}?",
        COLOURS,
    ),
    ("The {} is closed every {}.", "On which day does the {} close?", DAYS),
    ("Deliveries reach the {} on {}.", "On which day does the {} get deliveries?", DAYS),
    ("The founder of the {} was born in {}.", "Where was the founder of the {} born?", CITIES),
    ("The clock in the {} was made in {}.", "In which city was the clock in the {} made?", CITIES),
)
N_ASKED, N_CORRECTED = 50, 20


def plant(talks: Sequence[Talk]) -> tuple[Talk, list[Question]]:
    """All the talks in a row, with made-up facts among them, and questions about facts that are
    later corrected. Some of each are held out."""
    chance = random.Random(8)
    base = [message for talk in talks for message in talk.messages]
    starts = [i for i, message in enumerate(base[:-200]) if message.role == "user"]
    facts = list(product(PLACES, KINDS))
    chance.shuffle(facts)
    planted: dict[int, list[str]] = {}
    asked: list[Question] = []
    corrected: list[Question] = []
    for i, (place, (statement, question, values)) in enumerate(facts):
        first, second = chance.sample(values, 2)
        early, late = sorted(chance.sample(starts, 2))
        text = statement.format(place, first)
        if i < 2 * N_ASKED:
            asked.append(Question(question.format(place), first, frozenset([text]), i < N_ASKED))
        else:
            planted.setdefault(early, []).append(text)
            text = "That has changed. " + statement.format(place, second)
            held_out = len(corrected) < N_CORRECTED
            corrected.append(Question(question.format(place), second, frozenset([text]), held_out))
        planted.setdefault(late if i >= 2 * N_ASKED else chance.choice(starts), []).append(text)

    messages = []
    for i, message in enumerate(base):
        for text in planted.get(i, []):
            messages.append(Message("user", text, message.time, text))
            messages.append(Message("assistant", "I will remember that.", message.time))
        messages.append(message)
    return Talk("long", messages, asked), corrected
