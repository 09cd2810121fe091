"""Each of these gets a message that names its cause, and leaves the store as it was."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, numbered, section, sections
from power import Image, photograph

QUESTION = "What is said of alpha?"
READERS = [("search", "alpha"), ("ask", QUESTION), ("show", "a"), ("forget", "a"), ("read",)]
UPKEEP = [("list",), ("stats",), ("gc",), ("check", "--repair"), ("export", "all.eng")]
EVERY_COMMAND = [*READERS, *UPKEEP, ("add", "-"), ("remember", "More."), ("chat",)]


@pytest.fixture
def notes(engram: Engram) -> Iterator[Engram]:
    """A store whose one document must still be there, with its KV, when the test ends."""
    engram.add("-", "--id", "a", stdin=sections("alpha", "beta"))
    before = engram.ask("alpha", "--by", "words")
    yield replace(engram)
    engram.check_store()
    assert engram.run("show", "a").out == sections("alpha", "beta")
    after = engram.ask("alpha", "--by", "words")
    assert (after["answer"], after["tokens"]) == (before["answer"], before["tokens"])


# ---- Nothing to work on


def test_no_store(engram: Engram) -> None:
    for command in READERS:
        assert "is empty: add something first" in engram.fails(*command)
    assert engram.ids() == [] and engram.stats()["documents"] == 0
    assert "is empty" in engram.run("list").warnings
    assert engram.run("gc").out == "Freed 0 B.\n"
    assert not engram.has_store()


def test_an_emptied_store(engram: Engram) -> None:
    engram.add("-", "--id", "a", stdin="Brief.")
    engram.json("forget", "a")
    for command in ("search", "ask"):
        assert "is empty: add something first" in engram.fails(command, "brief")


def test_nothing_to_add(engram: Engram) -> None:
    engram.write("empty.txt", "")
    (engram.folder / "bare").mkdir()
    assert "skipped empty.txt: empty" in engram.run("add", "empty.txt", status=1).err
    for path in ("empty.txt", "bare", "-"):
        assert "no text to add" in engram.fails("add", path)
    assert "absent: No such file" in engram.run("add", "absent", status=1).err
    assert not engram.has_store()


# ---- Models

BROKEN: dict[str, tuple[Callable[[bytes], bytes] | None, str]] = {
    "missing": (None, "no such model file"),
    "empty": (lambda _: b"", "not a GGUF"),
    "web page": (lambda _: b"<html>Not found</html>", "not a GGUF"),
    "cut in its header": (lambda model: model[:1000], "cannot load"),
    "cut in its weights": (lambda model: model[:-1000], "cannot load"),
}


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_model(notes: Engram, models: Path, kind: str) -> None:
    spoil, words = BROKEN[kind]
    if spoil:
        notes.write("broken.gguf", spoil((models / "llama.gguf").read_bytes()))
    notes.model = "broken.gguf"
    for command in (("read",), ("search", "alpha"), ("ask", QUESTION), ("add", "-")):
        message = notes.fails(*command, stdin="A zeppelin.")
        assert "broken.gguf" in message and words in message
    assert "the text is stored" in message and len(notes.found("zeppelin")) == 1
    assert notes.stats()["model"] == str(models / "llama.gguf")


def test_a_failed_download(notes: Engram) -> None:
    message = notes.fails("read", "--model", "owner/absent")
    assert "owner/absent" in message and "no such repository" in message
    assert notes.stats()["model"] == str(notes.model)


# ---- Limits


def test_too_long_for_the_context(notes: Engram) -> None:
    assert "the question is too long for a context of 4096" in notes.fails("ask", "why " * 5000)
    assert "the best passage are too long" in notes.fails("ask", QUESTION, "--context", 120)
    notes.keep("-", "--id", "book", stdin=sections(*numbered("part", 40)))
    files = notes.kv_files()
    assert "book is too long for a context of 4096" in notes.fails("ask", "Why?", "--in", "book")
    assert "ends at 4096 tokens" in notes.ask_warned(QUESTION, "--context", 9999)[1]
    assert set(files) <= set(notes.kv_files())


def test_a_document_over_the_limit(notes: Engram) -> None:
    notes.write("big.md", sections("gamma", "delta"))
    for path in ("big.md", "-"):
        command = ("add", path, "--max-document", "1K")
        outcome = notes.run(*command, stdin=sections("gamma", "delta"), status=1)
        assert "larger than the limit of 1024 bytes" in outcome.err
    assert notes.ids() == ["a"]


# ---- A full disk, for which a limit on the size of files stands in


@pytest.mark.parametrize("n_sections", [400, 25_000], ids=["at the commit", "part way"])
def test_no_room_for_text(notes: Engram, n_sections: int) -> None:
    notes.write("big.md", section("gamma") * n_sections)
    cramped = replace(notes, max_file_size=200_000)
    message = cramped.fails("add", "big.md")
    assert "engram.db" in message and ("File too large" in message or "full" in message)
    assert notes.ids() == ["a"]


def test_no_room_for_kv(notes: Engram) -> None:
    notes.keep("-", "--id", "long", stdin=sections(*numbered("part", 4)))
    cramped = replace(notes, max_file_size=100_000)  # less than one chunk of a prefix
    result, warnings = cramped.ask_warned(QUESTION, "--in", "long")
    assert "File too large" in warnings and "not stored" in warnings
    assert not any(path.suffix for path in notes.kv_files())
    assert result["answer"] == notes.ask(QUESTION, "--in", "long")["answer"]


def test_search_keys_are_kept_when_kv_cannot_be(engram: Engram) -> None:
    engram.keep("-", stdin=sections("one", "two"))
    (engram.store / "kv").write_text("not a folder")
    outcome = engram.run("--json", "read")
    assert outcome.record["passages_read"] == 2 and "not stored" in outcome.warnings
    assert engram.stats()["unread"] == 0


def test_no_room_for_a_new_store(engram: Engram) -> None:
    message = replace(engram, max_file_size=1000).fails("add", "-", stdin="A ferry.")
    assert "engram.db" in message and ("File too large" in message or "full" in message)
    assert engram.ids() == []
    assert engram.keep("-", stdin="A ferry.") == {"added": 1}


# ---- Stores that are not ours to touch


def refused_untouched(engram: Engram, words: str) -> None:
    def look() -> Image:
        """SQLite makes its shared memory anew whenever it is the first to open a log."""
        return photograph(engram.store) | {"engram.db-shm": None}

    before = look()
    for command in EVERY_COMMAND:
        assert words in engram.fails(*command, stdin="More.")
    assert look() == before


def test_a_store_from_a_newer_version(engram: Engram) -> None:
    engram.keep("-", "--id", "a", stdin="Alpha.")
    engram.sql("PRAGMA user_version = 999")
    refused_untouched(engram, "made by a newer Engram (store version 999")


def test_a_newer_store_whose_schema_is_beyond_this_sqlite(engram: Engram) -> None:
    engram.keep("-", stdin="Alpha.")
    with closing(sqlite3.connect(engram.store / "engram.db")) as db:
        db.executescript(
            "PRAGMA user_version = 999; PRAGMA writable_schema = ON;"
            "UPDATE sqlite_schema SET sql = sql || ' NEWFANGLED' WHERE name = 'kv_by_worth'"
        )
    refused_untouched(engram, "made by a newer Engram (store version 999")


def test_a_newer_store_keeps_the_log_that_a_crash_left(engram: Engram) -> None:
    engram.keep("-", stdin="Alpha.")
    crashed = replace(engram, store=engram.store.with_name("crashed"))
    with closing(sqlite3.connect(engram.store / "engram.db")) as db:
        db.execute("PRAGMA user_version = 999")
        shutil.copytree(engram.store, crashed.store)
    refused_untouched(crashed, "made by a newer Engram (store version 999")


def test_another_programs_database(engram: Engram) -> None:
    engram.store.mkdir()
    engram.sql("CREATE TABLE recipes(name)")
    refused_untouched(engram, "not an Engram store")


def test_a_catalogue_that_is_no_database(engram: Engram) -> None:
    engram.store.mkdir()
    (engram.store / "engram.db").write_text(section("alpha"))
    refused_untouched(engram, "engram.db: file is not a database")


def test_a_file_where_the_store_should_be(engram: Engram) -> None:
    engram.store.write_text("Mine.")
    for command in EVERY_COMMAND:
        assert "Not a directory" in engram.fails(*command, stdin="More.")
    assert engram.store.read_text() == "Mine."
