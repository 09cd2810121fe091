"""A conversation of about 100,000 tokens in a small window: its costs, and what it remembers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from statistics import median

import numpy as np

import talks
from harness import Bench, Record, mean_and_margin, print_table
from talks import Question, Talk

N_TIMED_TURNS, ROUNDS, REPLY_TOKENS = 8, 2, 16
SHORT_BYTES = 42_000  # about 10,000 tokens
MAX_ANSWER = 24


def is_right(question: Question, row: Record) -> bool:
    return question.answer.lower() in row["reply"].lower()


def facts(bench: Bench, talk: Talk, questions: Sequence[Question], title: str) -> None:
    """Beside `chat`, the fact is the only block: after the same hot turns, and after none."""
    where = {label: name for name, label in talk.labels().items()}
    common = {"session": talk.name, "window": talks.WINDOW, "max_tokens": MAX_ANSWER}
    jobs = [common | {"message": question.text} for question in questions]
    wanted = [[where[label] for label in question.evidence] for question in questions]
    ours = talks.reply(bench, jobs)
    given = [job | {"blocks": ids} for job, ids in zip(jobs, wanted, strict=True)]
    direct = talks.reply(
        bench, [job | {"hot": row["hot"]} for job, row in zip(given, ours, strict=True)]
    )
    alone = talks.reply(bench, [job | {"hot": 0} for job in given])

    recalled = [set(ids) <= set(row["recalled"]) for ids, row in zip(wanted, ours, strict=True)]
    right, *possible = (
        [is_right(*pair) for pair in zip(questions, rows, strict=True)]
        for rows in (ours, direct, alone)
    )
    row = [f"{np.mean(shares):.0%}" for shares in (recalled, right)]
    for shares in possible:
        gains = np.subtract(right, shares, dtype=float).tolist()
        row += [f"{np.mean(shares):.0%}", mean_and_margin(gains)]
    row += [f"{np.mean([row['tokens'] for row in ours]):.0f}"]
    header = ["Recalled", "Answered", "Given", "Difference", "Given alone", "Difference", "Tokens"]
    print_table(f"{len(questions)} {title}", header, [row])


def first_token(bench: Bench, talk: Talk) -> None:
    """Both ways restore the same hot turns, and take turns at running."""
    common = {"session": talk.name, "window": talks.WINDOW, "max_tokens": 1}
    jobs = [
        common | {"message": q.text, "reread": way} for q in talk.questions for way in (False, True)
    ]
    rows = talks.reply(bench, jobs[:2] + jobs)[2:]  # the first two make the contexts
    pairs = [(a, b) for a, b in zip(rows[::2], rows[1::2], strict=True) if a["tokens"] > 0]
    tokens = median(ours["tokens"] for ours, _ in pairs)
    times = [f"{median(pair[way]['first_token'] for pair in pairs):.0f} ms" for way in (0, 1)]
    sooner = median(theirs["first_token"] / ours["first_token"] for ours, theirs in pairs)
    header = ["Tokens recalled", "Restored", "`--reread`", "Sooner"]
    print_table("The first token of a turn", header, [[f"{tokens:.0f}", *times, f"{sooner:.1f}x"]])


def converse(bench: Bench, talk: Talk, messages: Sequence[str]) -> tuple[list[Record], float, int]:
    """Return a fork's turns, the seconds for each with its idle work, and the peak of memory."""
    store, name = talks.STORE, "timed"
    bench.engram(store, "session", "fork", talk.name, name)
    chat = [
        "chat",
        "--session",
        name,
        "--window",
        str(talks.WINDOW),
        "--max-tokens",
        str(REPLY_TOKENS),
    ]
    bench.engram(store, *chat)  # a fork's window has to be evaluated once
    start_up = bench.engram(store, *chat).seconds
    run = bench.engram(store, *chat, text="\n".join(messages))
    bench.engram(store, "session", "forget", name)
    return run.records, (run.seconds - start_up) / len(messages), run.peak_bytes


def growth(bench: Bench, long: Talk, messages: Sequence[str]) -> None:
    sizes = accumulate(len(message.text) for message in long.messages)
    short = Talk("short", long.messages[: sum(size < SHORT_BYTES for size in sizes)])
    talks.store(bench, [short])
    runs = [
        (talk, converse(bench, talk, messages)) for _ in range(ROUNDS) for talk in (short, long)
    ]
    rows = []
    for talk in (short, long):
        own = [run for of, run in runs if of is talk]
        turns = [turn for records, _, _ in own for turn in records]
        n_tokens = talks.count_tokens(bench, talk)
        fetched = max(turn["tokens"]["recalled"] for turn in turns)
        rows.append(
            [
                f"{n_tokens:,}",
                f"{max(peak for _, _, peak in own) / 2**20:.0f} MiB",
                f"{median(turn['ms']['search'] for turn in turns):.0f} ms",
                f"{median(turn['ms']['first_token'] for turn in turns):.0f} ms",
                f"{min(seconds for _, seconds, _ in own):.2f} s",
                f"{fetched / n_tokens:.1%}",
            ]
        )
    header = [
        "Tokens stored",
        "Peak memory",
        "Search",
        "First token",
        "A whole turn",
        "Most fetched",
    ]
    print_table(f"Turns in a window of {talks.WINDOW} tokens", header, rows)


def remembering(bench: Bench) -> None:
    long, corrected = talks.plant(talks.locomo(bench))
    talks.store(bench, [long])
    facts(bench, long, [q for q in long.questions if q.held_out], "planted facts")
    facts(bench, long, [q for q in corrected if q.held_out], "facts that were later corrected")


def timing(bench: Bench) -> None:
    locomo = talks.locomo(bench)
    long, _ = talks.plant(locomo)
    talks.store(bench, [long])
    questions = locomo[0].questions[:N_TIMED_TURNS]  # about the part that both lengths have
    growth(bench, long, [question.text for question in questions])
    first_token(bench, replace(long, questions=locomo[0].questions[: 2 * N_TIMED_TURNS]))


def main(bench: Bench) -> None:
    remembering(bench)
    timing(bench)
