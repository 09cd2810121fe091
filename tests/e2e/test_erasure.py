"""After `forget`, no file of the store holds the text, or anything made from it."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cli import Engram, documents, json_lines, sections
from served import Served
from talk import say

GOLDEN = Path(__file__).parent.parent / "golden"


def everything(engram: Engram) -> bytes:
    files = (path for path in engram.store.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files).lower()


def test_every_part_of_a_document_goes_while_a_server_has_the_store_open(engram: Engram) -> None:
    secrets = ["qzxid", "jvktitl", "wpfmeta", "xbqtext", "kzwold", "vqjasked"]
    row = {"_id": "qzxid", "title": "Jvktitl", "metadata": {"who": "wpfmeta"}}
    engram.add("-", "--id", "kept", stdin=sections("alpha"))
    kept = engram.kv_files()
    with Served(engram, "--no-read") as server:
        for word in ("kzwold", "xbqtext"):
            engram.add("-", stdin=json_lines(row | {"text": sections(word, "beta")}))
            engram.ask("What?", "--in", "qzxid")
        engram.json("feedback", "vqjasked", "qzxid", "--right")
        assert server.found("xbqtext") == ["qzxid"]
        stray = engram.write("../store/kv/00/" + "0" * 64 + ".partial", "xbqtext")
        assert all(word.encode() in everything(engram) for word in secrets)

        assert engram.json("forget", "qzxid")["removed"] == 1
        assert [word for word in secrets if word.encode() in everything(engram)] == []
    assert engram.kv_files() == kept and not stray.exists()
    engram.check_store()


def test_a_file_that_was_dropped_is_erased_as_advised(engram: Engram) -> None:
    engram.write("kept.txt", "Kept.")
    file = engram.write("secret.txt", "Zebraquux.")
    engram.keep(".")
    file.unlink()
    engram.keep(".")
    assert "`engram gc` erases its traces" in engram.fails("forget", file)
    engram.json("gc")
    assert b"zebraquux" not in everything(engram)


def test_rows_that_sqlite_has_moved_about_leave_no_copy(engram: Engram) -> None:
    """secure_delete alone fails this."""
    choose, live, gone = random.Random(1), {}, set()
    for turn in range(24):
        for i in range(turn * 500, turn * 500 + 500):
            live[f"{choose.random()}q{i:06}q"] = f"x{i:06}x " * choose.randint(2, 60)
        for name in choose.sample(sorted(live), 300):
            gone |= {name[-8:], live.pop(name)[:8]}
        engram.keep(engram.write("rows.jsonl", documents(live)))
    engram.json("forget", next(iter(live)))
    content = everything(engram)
    assert sum(content[at : at + 8].decode("latin-1") in gone for at in range(len(content))) == 0
    engram.check_store()


def test_turns_that_saw_a_document_lose_their_kv(engram: Engram) -> None:
    engram.add("-", stdin=documents({"ferry": "The ferry is late.", "bus": "The bus is early."}))
    say(engram, "Hello.", options=("--session", "apart"))
    before = set(engram.kv_files())
    say(engram, "Is the ferry late?", "Thanks.", options=("--space", "default", "-k", 1))
    assert engram.sql("SELECT name FROM documents, recalls WHERE id = document")
    turns = set(engram.kv_files()) - before - set(engram.passage_files())

    engram.json("forget", "ferry")
    left = set(engram.kv_files()) - set(engram.passage_files())
    assert turns and not turns & left and left <= before
    assert say(engram, "Again.", options=("--session", "apart"))[0]["turn"] == 2
    assert say(engram, "And now?")[0]["turn"] == 3


def test_a_conversation_goes_too(engram: Engram) -> None:
    say(engram, "My word is xbqtext.", options=("--session", "qzxname", "--system", "Jvksys."))
    engram.json("session", "forget", "qzxname")
    assert not any(word in everything(engram) for word in (b"xbqtext", b"qzxname", b"jvksys"))


def test_an_older_store_is_rewritten_once(engram: Engram) -> None:
    shutil.copytree(GOLDEN / "store-v2", engram.store)
    with closing(sqlite3.connect(engram.store / "engram.db")) as db:
        db.executescript(
            "PRAGMA secure_delete = OFF; CREATE TABLE old AS SELECT"
            " replace(hex(zeroblob(99999)), '00', 'xbqtext'); DROP TABLE old"
        )
    assert engram.ids() and b"xbqtext" in everything(engram)
    engram.json("forget", "ferry")
    assert b"xbqtext" not in everything(engram)
    assert engram.sql("SELECT * FROM settings WHERE name = 'unscrubbed'") == []


def test_a_reader_that_holds_the_text_is_reported(engram: Engram) -> None:
    engram.keep("-", stdin=documents({"a": "xbqtext", "b": "Kept."}))
    with closing(sqlite3.connect(engram.store / "engram.db")) as db:
        db.execute("BEGIN")
        db.execute("SELECT * FROM passages").fetchall()
        assert "traces may stay" in engram.run("forget", "a").warnings
        db.rollback()
        engram.json("gc")
        assert b"xbqtext" not in everything(engram)


def test_the_proxys_prompts_can_be_forgotten(engram: Engram) -> None:
    shutil.copytree(GOLDEN / "store-v5", engram.store)
    assert engram.kv_files() and engram.run("forget", "--prompts").out.endswith(" of KV.\n")
    assert engram.kv_files() == engram.sql("SELECT * FROM branches") == []


@pytest.mark.parametrize("mask", ["000", "022"])
def test_the_stores_files_are_private(engram: Engram, mask: str) -> None:
    engram.wrapper = ("sh", "-c", f'umask {mask} && exec "$@"', "sh")
    engram.add("-", stdin=sections("alpha", "beta"))
    engram.json("gc", "--cold", engram.store / "cold", "--warm-for", "0")
    engram.ask("What?")
    engram.json("backup", "copy")
    with Served(engram) as server:
        server.remember("With the log open.")
        paths = [*engram.store.rglob("*"), *(engram.folder / "copy").rglob("*")]
        assert {"engram.db-wal", "kv", "cold"} <= {path.name for path in paths}
        for path in (engram.store, engram.folder / "copy", *paths):
            assert path.stat().st_mode & 0o077 == 0, path
