"""Value codes, and the lens that makes them, when they are damaged or missing."""

from dataclasses import replace

import pytest

from cli import Engram, documents

QUESTION = "When does the ferry leave?"
TEXTS = {
    "ferry": "The ferry leaves the quay at nine.",
    "train": "A train leaves at ten.",
    "boiler": "The plumber serviced our boiler.",
}
LENS = "(SELECT CAST(value AS BIGINT) FROM settings WHERE name = 'lens')"


@pytest.fixture
def notes(engram: Engram) -> Engram:
    engram.add("-", stdin=documents(TEXTS))
    return engram


def search(engram: Engram) -> tuple[str, list[str], str]:
    """The best document, the parts of its score, and any warnings."""
    outcome = engram.run("--json", "search", QUESTION, "--explain")
    best = outcome.record["hits"][0]
    return best["id"], list(best["parts"]), outcome.warnings


def scores(engram: Engram) -> dict[str, float]:
    return {hit["id"]: hit["score"] for hit in engram.json("search", QUESTION)["hits"]}


def as_before(before: dict[str, float]) -> object:
    """Codes that are made again come from the stored KV, which is rounded."""
    return pytest.approx(before, abs=0.2)


def test_damaged_codes_are_made_again(notes: Engram) -> None:
    before = scores(notes)
    notes.sql(
        "UPDATE readings SET keys = substr(keys, 2)"
        f" WHERE id = (SELECT min(id) FROM readings WHERE reader = {LENS})"
    )
    best, _, warnings = search(notes)
    assert best == "ferry" and "damaged" in warnings
    assert notes.json("read")["passages_read"] == 1
    assert scores(notes) == as_before(before)


def test_a_damaged_lens_is_made_again(notes: Engram) -> None:
    before = scores(notes)
    notes.sql(f"UPDATE readers SET profile = substr(profile, 1, 100) WHERE id = {LENS}")
    best, parts, warnings = search(notes)
    assert (best, parts) == ("ferry", ["words", "attention"]) and "lens" in warnings
    assert notes.run("--json", "read").record["passages_read"] == 3
    assert scores(notes) == as_before(before)


@pytest.mark.folder
def test_a_store_that_was_read_before_there_were_values(notes: Engram) -> None:
    """Version 2 of the catalogue had only a profile and search keys, and so had the memos."""
    notes.json("gc", "--codec", "int8")  # the only codec then
    before = scores(notes)
    reader = "(SELECT value FROM settings WHERE name = 'reader')"
    for statement in (
        f"DELETE FROM readings WHERE reader != {reader}",
        f"DELETE FROM readers WHERE id != {reader}",
        "DELETE FROM settings WHERE name NOT IN ('generation', 'lexicon', 'model', 'reader')",
        *(f"DROP TABLE {table}" for table in ("verdicts", "printers", "imports")),
        *("DROP TABLE transcripts", "DROP TABLE trusted", "DROP INDEX documents_by_digest"),
        *("DROP TRIGGER branch_removed", "DROP TABLE branches"),
        *("DROP TABLE conversations", "DROP TABLE messages", "DROP TABLE cold"),
        *("DROP TRIGGER attachment_removed", "DROP TABLE attachments", "DROP TABLE recalls"),
        "PRAGMA user_version = 2",
    ):
        notes.sql(statement)
    old = replace(notes, model=None, env=notes.env | {"XDG_CACHE_HOME": str(notes.folder)})
    kv = {path: path.stat().st_mtime_ns for path in old.passage_files()}

    best, parts, warnings = search(old)
    assert (best, parts) == ("ferry", ["words", "attention"]) and "run `engram read`" in warnings
    assert (old.stats()["unread"], old.stats()["partly_read"]) == (0, 3)
    assert "3 partly read: run `engram read`" in old.run("stats").out
    assert old.ask_warned(QUESTION)[0]["tokens"]["restored"] > old.stats()["tokens"]
    assert old.json("read")["passages_read"] == 3
    assert old.stats()["partly_read"] == 0
    assert search(old) == ("ferry", ["words", "attention", "values"], "")
    assert scores(old) == as_before(before)
    assert {path: path.stat().st_mtime_ns for path in old.passage_files()} == kv


def test_a_reading_of_values_that_was_cut_short_is_warned_of_once(notes: Engram) -> None:
    notes.sql(
        f"DELETE FROM readings WHERE id = (SELECT max(id) FROM readings WHERE reader = {LENS})"
    )
    assert notes.stats()["partly_read"] == 1
    outcome = notes.run("search", "--queries", "-", stdin=documents(TEXTS))
    assert outcome.warnings.count("some passages are only partly read") == 1
    assert notes.found("ferry") == ["ferry"]
    assert notes.json("read")["passages_read"] == 1
    assert search(notes)[2] == ""
