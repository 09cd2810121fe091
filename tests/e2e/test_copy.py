"""`engram copy`, between folders, and in the slow tests to and from PostgreSQL."""

from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, Record, documents, numbered, wait_until
from talk import begin, filler, say, transcript
from tiers import QUESTION, TEXTS, Folder, census, fill, freeze, restored_all

N = len(TEXTS)
SLOW = pytest.mark.slow
Pair = tuple[Engram, Engram]


@pytest.fixture(
    params=[
        "folder to folder",
        pytest.param("folder to server", marks=SLOW),
        pytest.param("server to folder", marks=SLOW),
    ]
)
def pair(engram: Engram, calm: Path, request: pytest.FixtureRequest) -> Pair:
    original, copy = (
        replace(
            engram,
            model=calm,
            store=engram.store.with_name(name),
            server=request.getfixturevalue("postgres") if kind == "server" else None,
        )
        for name, kind in zip(("original", "copy"), request.param.split(" to "), strict=True)
    )
    return original, copy


def contents(engram: Engram) -> list[object]:
    stats: Record = engram.stats()
    del stats["store"], stats["cold"], stats["bytes"]["kv_budget"]
    listings = [engram.run("--json", *words).records for words in (["list"], ["session", "list"])]
    hits = [engram.json("search", QUESTION, *where)["hits"] for where in ([], ["--where", "n=1"])]
    return [stats, listings, hits, [file.read_bytes() for file in engram.kv_files()]]


def test_a_copy_has_everything(pair: Pair) -> None:
    original, copy = pair
    fill(original)
    original.add("-", stdin='{"_id": "row", "text": "Zoë’s alpha.", "metadata": {"n": 1}}\n')
    original.json("feedback", QUESTION, "beta", "--wrong")
    begin(original, filler(3))
    say(original, "Hello.")
    assert original.run("copy", copy.address).out == (
        "Copied 12 documents.\nIncluded the KV of 12 passages.\n"
    )
    assert contents(copy) == contents(original)
    assert copy.json("read")["passages_read"] == 0
    copy.check_store()

    ours, theirs = (say(each, "And then?")[0] for each in pair)
    assert (ours["answer"], ours["tokens"]) == (theirs["answer"], theirs["tokens"])
    copy.add("-", "--id", "later", stdin="It takes new documents.")
    assert transcript(copy) == transcript(original) and "later" not in original.ids()


def test_a_copy_gets_cold_objects_of_its_own(pair: Pair) -> None:
    original, copy = pair
    freeze(original, "--cold", "attic")
    assert original.json("copy", copy.address)["passages_with_cold_kv"] == N
    assert len(Folder(original.folder).keys("attic")) == 2 * N
    for name in TEXTS:
        original.json("forget", name)
    for each in pair:
        each.json("gc")
    assert census(copy) == (0, N) and restored_all(copy, copy.ask(QUESTION))


def test_cold_kv_that_cannot_be_had_is_counted(pair: Pair) -> None:
    original, copy = pair
    freeze(original, "--cold", "attic")
    attic = Folder(original.folder)
    attic.remove(attic.keys("attic")[0])
    outcome = original.run("copy", copy.address, "--cold", "cellar")
    assert "lacks the cold KV of 1 of" in outcome.warnings
    assert len(attic.keys("cellar")) == N - 1 and len(copy.ask(QUESTION)["sources"]) == N


@SLOW
@pytest.mark.parametrize("pair", ["folder to server"], indirect=True)
def test_a_server_has_no_cold_folder_of_its_own(pair: Pair) -> None:
    original, copy = pair
    freeze(original)
    assert "name a place with --cold" in original.fails("copy", copy.address)
    assert not copy.has_store()
    assert "lacks the cold KV" in original.run("copy", copy.address, "--cold", "none").warnings
    assert census(copy) == (0, 0) and copy.ids() == list(TEXTS)


def test_nothing_is_overwritten(pair: Pair) -> None:
    original, copy = pair
    assert "is empty" in original.fails("copy", copy.address) and not copy.has_store()
    original.keep("-", "--id", "ours", stdin="Ours.")
    copy.keep("-", "--id", "theirs", stdin="Theirs.")
    for each in pair:
        assert "a store is there already" in original.fails("copy", each.address)
    assert (original.ids(), copy.ids()) == (["ours"], ["theirs"])


def test_a_copy_that_is_killed_is_whole_or_can_be_made_again(pair: Pair) -> None:
    original, copy = pair
    names = numbered("topic", 3000)
    original.keep("-", stdin=documents({name: f"A note on {name}." for name in names}))
    process = original.start("copy", copy.address)
    wait_until(copy.has_store)
    process.kill()
    process.communicate()
    if not copy.ids():
        original.run("copy", copy.address)
    assert sorted(copy.ids()) == sorted(names) and copy.found(names[-1]) == names[-1:]
