"""`check` finds a flipped bit, `--repair` mends it, and `backup` copies a store in use."""

import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from cli import Engram, json_lines, numbered, sections
from served import Served
from talk import say

WORDS = ["alpha", "beta", "gamma"]


def flipped(data: bytes, bit: int) -> bytes:
    return data[: bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1 :]


def damaged(engram: Engram, *options: str, status: int = 1) -> dict[str, int]:
    record = engram.run("--json", "check", *options, status=status).record
    return {part: found["damaged"] for part, found in record.items() if found["damaged"]}


def answers(engram: Engram) -> list[object]:
    where = ("--where", "n=7")
    return [engram.json("search", f"{word} water", *where)["hits"] for word in WORDS]


@pytest.fixture
def notes(engram: Engram) -> Engram:
    rows = ({"_id": word, "text": sections(word), "metadata": {"n": 7}} for word in WORDS)
    engram.add(engram.write("rows.jsonl", json_lines(*rows)))
    assert damaged(engram, status=0) == {}
    return engram


@pytest.mark.folder
def test_any_bit_of_any_kv(notes: Engram) -> None:
    """Each bit of the envelope's start, which no checksum covers, and some of the rest."""
    notes.ask("What?", "--in", "alpha")
    say(notes, "Hello.")
    sound = {path: path.read_bytes() for path in notes.kv_files()}
    assert len({data[:4] for data in sound.values()}) == 4
    choose = random.Random(1)
    for turn in range(80):
        for path, data in sound.items():
            path.write_bytes(flipped(data, turn if turn < 64 else choose.randrange(8 * len(data))))
        assert sum(damaged(notes).values()) == len(sound), turn
    assert damaged(notes, "--repair", status=0).keys() == {"warm", "prefixes"}
    assert notes.kv_files() == [] and damaged(notes, status=0) == {}


@pytest.mark.parametrize(("table", "column"), [("readings", "keys"), ("readers", "profile")])
def test_search_keys_are_made_again(notes: Engram, table: str, column: str) -> None:
    before, choose = answers(notes), random.Random(1)
    rows = notes.sql(f"SELECT id, {column} FROM {table} WHERE length({column}) > 32")
    for turn in range(8):
        for row, data in rows:
            bit = choose.randrange(64 if turn < 4 else 8 * len(data))
            notes.sql(
                f"UPDATE {table} SET {column} = x'{flipped(data, bit).hex()}' WHERE id = {row}"
            )
        assert damaged(notes) == {"keys": len(rows)}
    notes.run("check", "--repair")
    assert damaged(notes, status=0) == {} and notes.stats()["unread"] == 0
    assert answers(notes) == before


@pytest.mark.folder
def test_a_bit_of_the_word_index_is_found_or_changes_nothing(notes: Engram) -> None:
    def by_words() -> list[object]:
        return [notes.json("search", f"{w} stone light", "--by", "words")["hits"] for w in WORDS]

    before, choose, n_found = by_words(), random.Random(1), 0
    sound = shutil.copy(notes.store / "engram.db", notes.folder)
    blobs = [("data", "block", *row) for row in notes.sql("SELECT id, block FROM terms_data")]
    blobs += [("docsize", "sz", *row) for row in notes.sql("SELECT id, sz FROM terms_docsize")]
    for table, column, row, data in blobs * 10:
        shutil.copy(sound, notes.store)
        bit = choose.randrange(8 * len(data))
        notes.sql(
            f"UPDATE terms_{table} SET {column} = x'{flipped(data, bit).hex()}' WHERE id = {row}"
        )
        n_found += damaged(notes, "--repair", status=0) == {"words": 1}
        assert by_words() == before, (table, row, bit)
    assert n_found > 8 * len(blobs)  # the rest are of FTS5's counters


@pytest.mark.parametrize(
    "fault",
    [
        "UPDATE fields SET field = 'n=6' WHERE document = 2",
        "INSERT INTO fields VALUES(2, 'm=1')",
        "DELETE FROM fields WHERE document = 2",
    ],
)
def test_the_index_of_metadata(notes: Engram, fault: str) -> None:
    before = answers(notes)
    notes.sql(fault)
    assert damaged(notes) == damaged(notes, "--repair", status=0) == {"words": 1}
    assert answers(notes) == before and damaged(notes, status=0) == {}


@pytest.mark.folder
def test_an_index_of_the_catalogues_own(notes: Engram) -> None:
    with closing(sqlite3.connect(notes.store / "engram.db")) as db:
        (page,) = db.execute(
            "SELECT rootpage FROM sqlite_schema WHERE name = 'passages_by_digest'"
        ).fetchone()
    path = notes.store / "engram.db"
    path.write_bytes(flipped(path.read_bytes(), 8 * (4096 * page - 9)))
    assert damaged(notes) == damaged(notes, "--repair", status=0) == {"catalogue": 1}
    assert damaged(notes, status=0) == {}


@pytest.mark.parametrize(
    "fault",
    [
        "UPDATE passages SET text = replace(text, 'beta', 'bets')",
        "UPDATE documents SET metadata = '{\"n\":6}' WHERE name = 'beta'",
        "DELETE FROM passages WHERE text LIKE '# beta%'",
    ],
)
def test_damaged_text_is_named_and_mended_by_its_file(notes: Engram, fault: str) -> None:
    notes.sql(fault)
    assert "keep your older ones" in notes.fails("backup", "copy")
    outcome = notes.run("check", "--repair", status=1)
    assert "beta: its text" in outcome.warnings and "add them again" in outcome.error
    assert notes.add("rows.jsonl")["updated"] == 1
    assert notes.run("show", "beta").out == sections("beta") and damaged(notes, status=0) == {}


def test_a_backup_is_the_store_at_one_moment(notes: Engram) -> None:
    copies = [replace(notes, store=notes.store.with_name(f"copy{i}")) for i in range(3)]
    names = numbered("n", 150)
    with Served(notes) as server, ThreadPoolExecutor(1) as pool:
        writing = pool.map(lambda name: server.remember(f"About {name}.", id=name), names)
        for copy in copies:
            notes.json("backup", copy.address)
        list(writing)
    for copy in copies:
        held = set(copy.ids()) - set(WORDS)
        assert held == set(names[: len(held)]) and damaged(copy, status=0) == {}
        assert copy.stats()["passages_with_kv"] >= len(WORDS)
    assert "a store is there already" in notes.fails("backup", copies[0].address)


def test_a_backup_can_leave_the_kv_out(notes: Engram) -> None:
    copy = replace(notes, store=notes.store.with_name("copy"))
    assert notes.json("backup", copy.address, "--no-kv")["passages_with_kv"] == 0
    assert copy.kv_files() == [] and answers(copy) == answers(notes)
