"""Stores that earlier versions wrote must go on working. Never regenerate one: add another."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, json_lines
from served import Served
from talk import transcript

GOLDEN = Path(__file__).parent.parent / "golden"
BOILER = {
    "_id": "boiler",
    "title": "Boiler",
    "text": "Serviced in May. The pressure should read 1.5 bar.",
    "metadata": {"room": "loft", "year": 2024},
}


@pytest.fixture
def v1(engram: Engram) -> Engram:
    shutil.copytree(GOLDEN / "store-v1", engram.store)
    return engram


def test_v1_is_listed_and_searched(v1: Engram) -> None:
    assert [(d["space"], d["id"], d["title"]) for d in v1.run("--json", "list").records] == [
        ("home", "boiler", "Boiler"),
        ("home", "café", "Zoë’s café"),
        ("work", "boiler", ""),
        ("work", "handbook", ""),
    ]
    shown = v1.json("show", "boiler", "--space", "home")
    assert (shown["text"], shown["metadata"]) == (BOILER["text"], BOILER["metadata"])
    assert v1.found("servicing", "--where", "room=loft") == ["boiler"]
    assert v1.found("zoe", "--where", "tags=food") == ["café"]
    (hit,) = v1.json("search", "receipts", "--space", "work")["hits"]
    assert hit["id"] == "handbook" and hit["text"].startswith("# Expenses\n")
    assert hit["lines"] == [11, 19]


def test_v1_is_added_to_and_read(v1: Engram) -> None:
    rows = json_lines(BOILER, {"_id": "café", "text": "Closed."}, {"_id": "key", "text": "Lost."})
    tally = v1.add("-", "--space", "home", stdin=rows)
    assert tally == {"unchanged": 1, "updated": 1, "added": 1, "passages_read": 6}
    assert v1.found("zoe") == []
    result = v1.ask("What should the pressure read?")
    assert result["tokens"]["restored"] > 0
    v1.check_store()


def test_v1_is_upgraded(v1: Engram) -> None:
    assert v1.found("CAFE") == ["café"]
    assert v1.sql("PRAGMA user_version") == [(7,)]
    v1.check_store()


def test_v1_is_still_read_without_room_to_upgrade(v1: Engram) -> None:
    many = " ".join(f"w{i}" for i in range(20000))
    v1.sql(f"UPDATE passages SET text = text || '{many}' WHERE text LIKE 'Serviced%'")
    cramped = replace(v1, max_file_size=32768)  # enough for SQLite's shared memory
    outcome = cramped.run("--json", "search", "CAFE")
    assert v1.names(outcome.record["hits"]) == ["café"] and "only be read" in outcome.warnings
    assert "no room to upgrade" in cramped.run("forget", "café", status=1).err
    assert v1.sql("PRAGMA user_version") == [(1,)]
    assert (v1.found("CAFE"), v1.found("w19999")) == (["café"], ["boiler"])


@pytest.fixture
def v2(engram: Engram) -> Engram:
    shutil.copytree(GOLDEN / "store-v2", engram.store)
    return engram


def test_v2_is_searched_and_changed(v2: Engram) -> None:
    assert v2.ids() == ["boiler", "code", "ferry"]
    assert v2.found("servicing", "--where", "room=loft") == ["boiler"]
    assert (v2.found("码头"), v2.found("headers")) == (["ferry"], ["code"])
    v2.json("forget", "ferry")
    assert v2.found("码头") == []
    v2.check_store()


def test_an_index_made_under_other_rules_is_made_again(v2: Engram) -> None:
    v2.sql("INSERT INTO terms(rowid, words) VALUES(99, 'stray')")
    v2.sql("UPDATE settings SET value = 'other' WHERE name = 'lexicon'")
    assert (v2.found("stray"), v2.found("码头")) == ([], ["ferry"])
    v2.check_store()


def test_v2_is_upgraded_and_takes_feedback(v2: Engram) -> None:
    passages = v2.sql("SELECT * FROM passages")
    v2.json("feedback", "Where is the boat?", "ferry", "--right")
    assert v2.found("Where is the boat?") == ["ferry"]
    assert (v2.sql("PRAGMA user_version"), v2.sql("SELECT * FROM passages")) == ([(7,)], passages)
    v2.check_store()


@pytest.fixture
def v3(engram: Engram) -> Engram:
    shutil.copytree(GOLDEN / "store-v3", engram.store)
    return engram


def test_v3_keeps_its_verdicts(v3: Engram) -> None:
    question = "When does the ferry leave?"
    assert (v3.ids(), v3.stats()["verdicts"]) == (["boiler", "new", "old"], 2)
    assert (v3.found("ferry"), v3.found(question)) == (["old"], ["new"])
    v3.json("feedback", question, "old", "--clear")
    assert v3.found(question) == ["new", "old"]
    v3.check_store()


def test_v3_keeps_its_imports(engram: Engram) -> None:
    """Its anchors were left out, for their size. They have a golden file of their own."""
    shutil.copytree(GOLDEN / "store-v3-imports", engram.store)
    assert engram.ids("--space", "imported") == ["bread", "ferry", "ferry2"]
    similar = replace(engram, model=None).json("similar", "ferry")["similar"]
    assert engram.names(similar) == ["ferry2", "bread"] and similar[0]["score"] > 0.9
    assert engram.json("forget", "/shared/theirs.safetensors")["removed"] == 3
    engram.check_store()


def test_v4_keeps_its_origins_and_what_it_trusted(engram: Engram) -> None:
    shutil.copytree(GOLDEN / "store-v4", engram.store)
    origin = "https://example.org/theirs.eng"
    assert engram.json("show", "ferry")["origins"] == [origin]
    outcome = engram.run("--json", "forget", "--origin", origin)
    assert outcome.record["removed"] == 1 and "lose its KV and keys: 1." in outcome.err
    assert (engram.ids(), engram.sql("SELECT * FROM transcripts")) == (["boiler"], [])
    engram.check_store()


def test_v5_keeps_its_proxies_totals(engram: Engram) -> None:
    """test_memory_depot.c restores its prefixes."""
    shutil.copytree(GOLDEN / "store-v5", engram.store)
    totals = engram.stats()["proxy"]
    assert (totals["requests"], totals["reused_tokens"], totals["seconds_saved"]) == (4, 600, 3)
    engram.check_store()


def test_v6_keeps_its_conversations_and_cold_objects(engram: Engram) -> None:
    shutil.copytree(GOLDEN / "store-v6", engram.store)
    (listed,) = engram.run("--json", "session", "list").records
    assert (listed["session"], listed["turns"], listed["system"]) == ("trip", 1, "Be brief.")
    assert transcript(engram, "trip")[-2:] == ["Is Zoë’s cat called Zorblat?", "It is."]
    assert engram.found("zorblat") == ["trip#1"]
    assert engram.json("check")["cold"] == {"checked": 2, "damaged": 0, "mended": 0}
    engram.json("session", "forget", "trip")
    assert not list((engram.store / "cold").iterdir())
    engram.check_store()


def check_ends_and_attachments(engram: Engram) -> None:
    assert engram.found("ferry") == ["new"]
    assert engram.json("show", "old")["metadata"] == {"_superseded_by": "new"}
    assert engram.json("show", "gone")["metadata"] == {"_expires": 978307200}
    with Served(engram, "--no-read") as server:
        assert (
            server.send("GET", f"/v1/cache/{engram.found('harbour')[0]}").body == b"\x00\xffbytes"
        )
    engram.check_store()


def test_v7_keeps_its_ends_and_attachments(engram: Engram) -> None:
    shutil.copytree(GOLDEN / "store-v7", engram.store)
    check_ends_and_attachments(engram)
