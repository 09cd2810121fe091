"""Running the program, and looking at what it leaves behind."""

import json
import math
import os
import random
import re
import resource
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from blob import Blob
from postgres import Postgres

PATIENCE = 300  # seconds, after which a command has hung
WORDS = (
    *("water", "stone", "light", "house", "field", "music", "power", "table", "point", "river"),
    *("night", "small", "large", "white", "black", "early", "never", "often", "under", "above"),
    *("open", "read", "hold", "turn", "play", "keep", "give", "find", "move", "look"),
)

Argument = str | int | Path
Record = dict[str, Any]


def section(name: str) -> str:
    """A Markdown section that makes exactly one passage, and is the only one to hold its name."""
    choose = random.Random(name).choices
    lines = [" ".join(choose(WORDS, k=11)).capitalize() + ".\n" for _ in range(12)]
    return f"# {name}\n\n{''.join(lines)}\n"


def sections(*names: str) -> str:
    return "".join(map(section, names))


def numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{i}" for i in range(count)]


def json_lines(*rows: Record) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def documents(texts: dict[str, str]) -> str:
    return json_lines(*({"_id": name, "text": text} for name, text in texts.items()))


def counts(tally: Record) -> Record:
    """What an add did, less its zeros and the figures that depend on how long the texts are."""
    sizes = ("tokens_read", "bytes_freed", "passages_stored")
    return {k: n for k, n in tally.items() if n and k not in sizes}


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self) -> list[Record]:
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    @property
    def record(self) -> Record:
        (only,) = self.records
        return only

    @property
    def warnings(self) -> str:
        return "\n".join(line for line in self.err.split("\n") if "engram: warning: " in line)

    @property
    def error(self) -> str:
        last = self.err.split("\n")[-2]
        assert last.startswith("engram: "), self.err
        return last


def assert_no_sanitizer_report(err: str) -> None:
    assert "Sanitizer" not in err and "runtime error" not in err, err


def finish(
    process: subprocess.Popen[bytes], status: int | None = 0, stdin: str | bytes = ""
) -> Outcome:
    try:
        data = stdin.encode() if isinstance(stdin, str) else stdin
        out, err = process.communicate(data, timeout=PATIENCE)
    finally:
        process.kill()
    outcome = Outcome(process.returncode, out.decode(), err.decode())
    assert status in (outcome.status, None), outcome.err
    assert_no_sanitizer_report(outcome.err)
    return outcome


@dataclass
class Engram:
    """The program, with a working folder and a store. Every call is a new process."""

    folder: Path
    store: Path
    env: dict[str, str]
    threads: str | None
    model: str | Path | None = None
    wrapper: Sequence[str] = ()
    max_file_size: int | None = None
    server: Postgres | None = None  # on which `store` only stands for a database

    @property
    def address(self) -> str:
        return self.server.database(self.store) if self.server else str(self.store)

    def command(self, *arguments: Argument) -> list[str]:
        command = [*self.wrapper, os.path.abspath(os.environ["ENGRAM_BIN"])]
        command += ["--threads", self.threads] if self.threads else []
        command += ["--model", str(self.model)] if self.model else []
        return [*command, *map(str, arguments)]

    def environment(self) -> dict[str, str]:
        return {"ENGRAM_STORE": self.address} | self.env

    def start(
        self, *arguments: Argument, errors: IO[bytes] | int = subprocess.PIPE
    ) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.command(*arguments),
            cwd=self.folder,
            env=self.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            preexec_fn=self.limit_file_size if self.max_file_size else None,
        )

    def limit_file_size(self) -> None:
        assert self.max_file_size
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.max_file_size, self.max_file_size))

    def with_clock(self, clock: str) -> "Engram":
        """Runs under faketime. ASan must let that library load first, and must not look at the
        clock from inside malloc(), which deadlocks it."""
        options = ":verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1"
        env = self.env | {"ASAN_OPTIONS": self.env.get("ASAN_OPTIONS", "") + options}
        return replace(self, env=env, wrapper=("faketime", "-f", clock))

    def with_another_model(self) -> "Engram":
        """One bit of a weight apart."""
        assert isinstance(self.model, Path)
        data = bytearray(self.model.read_bytes())
        data[-4] ^= 1
        path = self.store.with_name("another.gguf")
        path.write_bytes(data)
        return replace(self, model=path)

    def run(self, *arguments: Argument, status: int | None = 0, stdin: str | bytes = "") -> Outcome:
        return finish(self.start(*arguments), status, stdin)

    def json(self, *arguments: Argument, stdin: str | bytes = "") -> Record:
        """The one record of a command that has nothing to warn of."""
        outcome = self.run("--json", *arguments, stdin=stdin)
        assert not outcome.warnings
        return outcome.record

    def fails(self, *arguments: Argument, stdin: str | bytes = "") -> str:
        return self.run(*arguments, status=1, stdin=stdin).error

    # ---- Commands

    def add(self, *arguments: Argument, stdin: str | bytes = "") -> Record:
        return counts(self.json("add", *arguments, stdin=stdin))

    def keep(self, *arguments: Argument, stdin: str | bytes = "") -> Record:
        """Adds without reading."""
        return self.add("--no-read", *arguments, stdin=stdin)

    def ask(self, question: str, *arguments: Argument) -> Record:
        return self.json("ask", question, "--max-tokens", 12, *arguments)

    def ask_warned(self, question: str, *arguments: Argument) -> tuple[Record, str]:
        outcome = self.run("--json", "ask", question, "--max-tokens", 12, *arguments)
        return outcome.record, outcome.warnings

    def stats(self) -> Record:
        return self.json("stats")

    def ids(self, *arguments: Argument) -> list[str]:
        return self.names(self.run("--json", "list", *arguments).records)

    def found(self, query: str, *arguments: Argument) -> list[str]:
        """The documents in which a search by words has hits, best first."""
        return self.names(self.json("search", "--by", "words", *arguments, "--", query)["hits"])

    def ranked(self, query: str, *arguments: Argument) -> list[str]:
        """The same for a search by all that the store has."""
        return self.names(self.json("search", query, *arguments)["hits"])

    def explain(self, query: str, *arguments: Argument) -> Record:
        """A search's result, in which every hit's parts add up to its score."""
        result = self.json("search", query, "--explain", *arguments)
        for hit in result["hits"]:
            assert math.isclose(sum(hit["parts"].values()), hit["score"], abs_tol=1e-3), hit
        return result

    def names(self, records: list[Record]) -> list[str]:
        return [record["id"].removeprefix(f"{self.folder}/") for record in records]

    # ---- Files

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def has_store(self) -> bool:
        if self.server:
            return bool(self.sql("SELECT 1 FROM pg_namespace WHERE nspname = 'engram'"))
        return self.store.exists()

    def sql(self, statement: str) -> list[Any]:
        """It is in what both back ends accept, but for blobs, which are written as in SQLite."""
        if self.server:
            return self.server.sql(self.address, re.sub(r"\bx'(\w*)'", r"'\\x\1'", statement))
        with closing(sqlite3.connect(self.store / "engram.db", timeout=PATIENCE)) as db, db:
            return db.execute(statement).fetchall()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Every writer to a store in a folder has to wait meanwhile."""
        with closing(sqlite3.connect(self.store / "engram.db", timeout=PATIENCE)) as db:
            db.execute("BEGIN IMMEDIATE")
            yield

    def kv_files(self) -> list[Any]:
        if self.server and self.has_store():
            keys = self.sql("SELECT key FROM blobs ORDER BY key")
            return [Blob(key.hex(), self.address, self.server) for (key,) in keys]
        return sorted(self.store.glob("kv/*/*"))

    def passage_files(self) -> list[Any]:
        keys = {key.hex() for (key,) in self.sql("SELECT key FROM kv WHERE kind = 0")}
        return [path for path in self.kv_files() if path.name in keys]

    def kv_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.kv_files())

    def check_store(self) -> None:
        """The catalogue is whole, and its word index agrees with its text, by `check` too."""
        found, _ = self.start("--json", "check").communicate(timeout=PATIENCE)
        if found:  # which it is not if a cold store is down
            assert not any(json.loads(found)[part]["damaged"] for part in ("text", "words")), found
        if self.server:
            assert self.sql("SELECT passage FROM terms ORDER BY 1") == self.sql(
                "SELECT id FROM passages ORDER BY 1"
            )
            assert self.sql("SELECT count(*), coalesce(sum(length), 0) FROM terms") == self.sql(
                "SELECT coalesce(sum(n_passages), 0), coalesce(sum(n_words), 0) FROM term_totals"
            )
            return
        assert self.sql("PRAGMA integrity_check") == [("ok",)]
        self.sql("INSERT INTO terms(terms) VALUES('integrity-check')")
        with closing(sqlite3.connect(self.store / "engram.db", timeout=PATIENCE)) as db:
            db.execute("CREATE VIRTUAL TABLE temp.seen USING fts5vocab(main, terms, instance)")
            passages = set(db.execute("SELECT id FROM passages"))
            assert set(db.execute("SELECT rowid FROM terms")) == passages
            assert set(db.execute("SELECT DISTINCT doc FROM seen")) <= passages


def with_real_model(folder: Path) -> Engram:
    """The program with SmolLM2, and with the user's own cache, where that is fetched to once."""
    env = {name: value for name, value in os.environ.items() if name != "ENGRAM_STORE"}
    threads = os.environ.get("ENGRAM_TEST_THREADS")
    return Engram(folder, folder / "store", env, threads, "smollm2-135m")
