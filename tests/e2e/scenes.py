"""Commands to be sabotaged: what is on the disk before each, and what may be there afterwards."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import samples
import talk
import vectors
from cli import Argument, Engram, Outcome, json_lines, section, sections
from saboteur import Stage

GOLDEN = Path(__file__).parents[1] / "golden"
CACHES = ("prefixes", "warm", "cold")
N_TURNS = 8  # of the chat, once it has had its last

# All that cannot be made again, less the times, by the document that it belongs to.
TRUTH = (
    "SELECT name, space, title, metadata FROM documents",
    "SELECT name, ordinal, text FROM passages JOIN documents d ON d.id = document",
    "SELECT name, path FROM origins JOIN documents d ON d.id = document",
    "SELECT name, question, is_right FROM verdicts JOIN documents d ON d.id = document",
    "SELECT name, turn, role FROM messages JOIN documents d ON d.id = document",
    "SELECT 'conversations', name, n_turns FROM conversations",
)

State = dict[str, Any]


def assert_no_orphans(engram: Engram) -> None:
    """Every file of KV is in the catalogue, and the reverse."""
    warm = {key.hex() for (key,) in engram.sql("SELECT key FROM kv")}
    cold = {name for (name,) in engram.sql("SELECT name FROM cold")}
    assert {path.name for path in engram.kv_files()} == warm
    assert {path.name for path in engram.store.glob("cold/*")} == cold


def find_damage(check: Outcome) -> bool:
    """Whether `check` has found any, which may only be to KV."""
    damaged = {part for part, n in check.record.items() if n["damaged"]}
    assert damaged <= set(CACHES), check.err
    return bool(damaged)


@dataclass
class Scene:
    stage: Stage
    command: tuple[Argument, ...]
    stdin: str = ""

    def __post_init__(self) -> None:
        self.image = self.stage.photograph()
        self.old = self.reopen()
        for _ in range(2):  # the first may also fill the user's cache
            self.reset()
            self.clean = self.stage.succeed(*self.command, stdin=self.stdin)
        self.finished = self.stage.photograph()
        self.new = self.reopen()

    def reset(self) -> None:
        self.stage.restore(self.image)

    def reopen(self) -> State:
        """Has the program find what is on the disk sound, and returns it."""
        raise NotImplementedError

    def is_between(self, state: State) -> bool:
        """Whether it is a step that the command is known to take on its way."""
        return False

    def carry_on(self, state: State) -> None:
        if state != self.new:
            self.stage.succeed(*self.command, stdin=self.stdin)
            assert self.reopen() == self.new

    def judge(self, is_acknowledged: bool) -> None:
        state = self.reopen()
        if is_acknowledged:
            assert state == self.new, "what was acknowledged is lost"
        assert state in (self.old, self.new) or self.is_between(state), "neither old nor new"
        self.carry_on(state)


class StoreScene(Scene):
    lacks_kv = False

    def reopen(self) -> State:
        run = self.stage.run("check")
        self.lacks_kv = False
        if not run.out:
            assert "is empty" in run.err
            return {}
        self.lacks_kv = find_damage(run)

        state: State = {}
        for number, query in enumerate(TRUTH):
            for name, *row in self.stage.engram.sql(query):
                state.setdefault(name, set()).add((number, *row))
        return state

    def carry_on(self, state: State) -> None:
        """Lost KV costs no answer, the command can be given again, and nothing is left over."""
        if self.lacks_kv:
            assert self.stage.succeed("ask", "alpha", "--max-tokens", 1).record["sources"]
        super().carry_on(state)
        if self.lacks_kv:
            self.stage.succeed("check", "--repair")
        self.stage.succeed("gc")
        assert_no_orphans(self.stage.engram)


class Adding(StoreScene):
    def is_between(self, state: State) -> bool:
        """Each file goes in whole. A row's id starts with the name of its file."""

        def part(whole: State, file: str) -> State:
            return {name: rows for name, rows in whole.items() if name.split("#")[0] == file}

        files = {name.split("#")[0] for name in (*state, *self.old, *self.new)}
        return all(part(state, f) in (part(self.old, f), part(self.new, f)) for f in files)


class Chatting(StoreScene):
    def is_between(self, state: State) -> bool:
        """The message is stored before the model runs, and a reply is kept as far as it went."""
        reply = next(name for name, rows in self.new.items() if (4, N_TURNS, 1) in rows)

        def text(whole: State) -> str:
            return "".join(row[2] for row in whole.get(reply, ()) if row[0] == 1)

        return text(self.new).startswith(text(state)) and state | {reply: 0} == self.new | {
            reply: 0
        }

    def carry_on(self, state: State) -> None:
        self.stage.succeed(*self.command, stdin=self.stdin)
        super().carry_on(self.new)


class Indexing(Scene):
    def reopen(self) -> State:
        index = self.stage.disk / "index"
        if not index.exists():
            return {}
        found = self.stage.succeed("vec", "search", index, "q.npy", "-k", 9999, "--exhaustive")
        return dict(zip(found.record["ids"][0], found.record["scores"][0], strict=True))

    def carry_on(self, state: State) -> None:
        super().carry_on(state)
        assert [path.name for path in self.stage.disk.iterdir()] == ["index"]


def stock(stage: Stage) -> None:
    """Some documents, with KV of both kinds and a verdict."""
    engram = stage.engram
    engram.write("notes/kept.md", "Alpha is kept as it is.")
    engram.write("notes/edited.md", sections("beta", "gamma"))
    engram.write("notes/deleted.md", "Delta will go.")
    engram.add("notes")
    engram.ask("Why?", "--in", "notes/edited.md")
    engram.json("feedback", "What is beta?", "notes/edited.md", "--right")


def rows() -> str:
    """Long strings and accents make the parsers allocate."""
    metadata = {"tags": ["a tag of some length", "é"], "year": 2024}
    return json_lines(
        {"title": "Cafe\u0301", "text": "Alpha, by the quay. " * 4, "metadata": metadata},
        {"text": "Ἐψιλον and 漢字."},
    )


def first_add(stage: Stage) -> Scene:
    return StoreScene(stage, ("add", "--no-read", stage.engram.write("rows.jsonl", rows())))


def add(stage: Stage) -> Scene:
    stock(stage)
    stage.engram.write("notes/edited.md", section("beta") + "# Zeta\n\nThis is new.")
    stage.engram.write("notes/rows.jsonl", rows())
    stage.engram.write("notes/.gitignore", "ignored.md")
    stage.engram.write("notes/ignored.md", "This must stay out.")
    (stage.engram.folder / "notes/deleted.md").unlink()
    return Adding(stage, ("add", "notes"))


def formats(stage: Stage) -> Scene:
    """No file may be stored in part, or passed over in silence, because its parser ran short."""
    files = {
        "page.html": b"<title>Quay</title><h1>Caf\xe9</h1><ol><li>10<sup>6</sup></ol><pre>x</pre>",
        "letter.docx": samples.docx(samples.paragraph("Beta."), footnotes=samples.paragraph("No.")),
        "book.epub": samples.epub("<p>Gamma.</p>", "<p>Delta.</p>"),
        "lease.pdf": samples.pdf("Epsilon.", "Zeta."),
        "prices.csv": "Name;Price\r\nZoë;12,50\r\n".encode("utf-16"),
        "rows.tsv": b"id\ttext\troom\n1\tEta.\tloft\n2\tTheta.\thall\n",
        "rows.json": b'[{"text": "Iota.", "year": 2024}, {"text": "Kappa."}]',
        "list.json": b'[{"name": "Lambda", "tags": ["a", "b"]}, {"name": "Mu"}]',
    }
    (stage.engram.folder / "notes").mkdir()
    for name, content in files.items():
        (stage.engram.folder / "notes" / name).write_bytes(content)
    return Adding(stage, ("add", "--no-read", "notes"))


def forget(stage: Stage) -> Scene:
    stock(stage)
    return StoreScene(stage, ("forget", "notes/edited.md"))


def import_(stage: Stage) -> Scene:
    stock(stage)
    theirs = ("--store", stage.engram.folder / "theirs")
    stage.engram.add(*theirs, stage.engram.write("rows.jsonl", rows()))
    stage.engram.json("export", *theirs, "theirs.eng", "--keys", "--kv")
    return StoreScene(stage, ("import", "theirs.eng", "--trust-kv"))


def gc(stage: Stage) -> Scene:
    """There is an orphan to remove, KV to cool and to evict, and a catalogue to compact."""
    stock(stage)
    orphan = stage.engram.kv_files()[0]
    shutil.copy(orphan, orphan.with_suffix(".partial"))
    return StoreScene(stage, ("gc", "--warm-for", 0, "--kv-budget", "200K"))


def chat(stage: Stage) -> Scene:
    stage.engram.add("-", stdin="Alpha is a document.")
    talk.begin(stage.engram, [("My cat is Biscuit.", "A fine name."), *talk.filler(5)])
    options = ("--window", 256, "--max-tokens", 4)
    stage.engram.json("chat", *options, stdin="Hello.")
    return Chatting(stage, ("chat", *options), "What is my cat called?")


def upgrade(stage: Stage) -> Scene:
    shutil.copytree(GOLDEN / "store-v4", stage.engram.store)
    return StoreScene(stage, ("remember", "Alpha is new.", "--no-read"))


def vec(stage: Stage, verb: str, n_rows: int, *options: Argument) -> Scene:
    engram, index = stage.engram, stage.disk / "index"
    vectors.save(engram, "q.npy", vectors.gaussian(1, 16, seed=1))
    vectors.save(engram, "old.npy", vectors.gaussian(1200, 16))
    vectors.save(engram, "new.npy", vectors.gaussian(n_rows, 16, seed=2))
    if verb == "build":
        return Indexing(stage, ("vec", "build", "new.npy", index, *options))
    engram.json("vec", "build", "old.npy", index, *options)
    return Indexing(stage, ("vec", verb, index, *(["new.npy"] if verb == "add" else range(n_rows))))


SCENES: dict[str, Callable[[Stage], Scene]] = {
    "first add": first_add,
    "add": add,
    "formats": formats,
    "forget": forget,
    "import": import_,
    "gc": gc,
    "chat": chat,
    "upgrade": upgrade,
    "vec build": lambda stage: vec(stage, "build", 1200, "--method", "scan"),
    "vec append": lambda stage: vec(stage, "add", 20, "--rerank", "sq8", "--method", "ivf"),
    "vec rewrite": lambda stage: vec(stage, "add", 600, "--rerank", "sq8"),
    "vec remove": lambda stage: vec(stage, "remove", 3, "--method", "hnsw", "--ef-build", 8),
}
