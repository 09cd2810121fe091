"""The cold tier: what goes there and when, and how it comes back."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from cli import Engram, documents, numbered, section
from seaweed import BUCKET, Seaweed
from talk import SHORT, begin, filler
from tiers import AT_ONCE, QUESTION, TEXTS, Folder, census, fill, freeze, restored_all

N = len(TEXTS)
CHAT = ("chat", *SHORT)


@dataclass
class Place:
    options: tuple[str, ...]
    objects: Folder | Seaweed
    prefix: str

    def keys(self) -> list[str]:
        return sorted(self.objects.keys(self.prefix))


@pytest.fixture
def engram(engram: Engram, calm: Path) -> Engram:
    return replace(engram, model=calm)


@pytest.fixture(
    params=[
        pytest.param("own", marks=pytest.mark.folder),
        "named",
        pytest.param("s3", marks=pytest.mark.slow),
    ]
)
def place(engram: Engram, request: pytest.FixtureRequest) -> Place:
    if request.param == "own":
        return Place((), Folder(engram.store), "cold")
    if request.param == "named":
        return Place(("--cold", "attic"), Folder(engram.folder), "attic")
    prefix = f"{engram.folder.parent.name}/é &+=%41<"
    return Place(("--cold", f"s3://{BUCKET}/{prefix}/"), request.getfixturevalue("s3"), prefix)


# ---- In every kind of place


def test_kv_goes_cold_and_comes_back(engram: Engram, place: Place) -> None:
    fill(engram)
    warm_bytes = engram.stats()["bytes"]["passage_kv"]
    assert engram.run("gc", *AT_ONCE, *place.options).out.startswith(f"Moved {N} passages")
    keys = place.keys()
    objects = list(map(place.objects.read, keys))
    assert [each[:4] for each in objects] == [b"EKVC"] * N and not engram.passage_files()
    assert engram.stats()["cold"]["bytes"] == sum(map(len, objects)) < 0.6 * warm_bytes

    answer = engram.ask(QUESTION)
    assert restored_all(engram, answer) and answer["ms"]["reading"] > 0
    assert sorted(path.read_bytes() for path in engram.passage_files()) == sorted(objects)
    assert engram.json("gc")["cooled"] == N  # as the store now remembers
    assert place.keys() == keys and census(engram) == (0, N)


def test_forgetting_removes_objects(engram: Engram, place: Place) -> None:
    freeze(engram, *place.options)
    before = engram.stats()["cold"]["bytes"]
    freed = engram.json("forget", "alpha")["bytes_freed"]
    assert len(place.keys()) == N - 1 and freed == before - engram.stats()["cold"]["bytes"]
    engram.keep("-", "--id", "beta", stdin="Another text.")
    assert "1 to remove" in engram.run("stats").out
    engram.json("gc")
    assert len(place.keys()) == N - 2 and engram.stats()["cold"]["to_remove"] == 0


def test_damage_costs_only_time(engram: Engram, place: Place) -> None:
    freeze(engram, *place.options)
    flipped, missing, grown = place.keys()
    data = place.objects.read(flipped)
    place.objects.write(flipped, data[:-1] + bytes([data[-1] ^ 1]))
    place.objects.remove(missing)
    place.objects.write(grown, bytes(1 << 20))
    faults = ("wrong checksum", "is missing", "has grown")

    checked = engram.run("--json", "check", status=1)
    assert checked.record["cold"] == {"checked": N, "damaged": N, "mended": 0}
    answer, warnings = engram.ask_warned(QUESTION)
    assert all(fault in warnings and fault in checked.warnings for fault in faults)
    assert len(answer["sources"]) == N and census(engram) == (N, 0)
    assert engram.json("gc")["cooled"] == N == len(place.keys())
    assert engram.json("check")["cold"] == {"checked": N, "damaged": 0, "mended": 0}


def test_gc_squares_the_place_with_the_catalogue(engram: Engram, place: Place) -> None:
    freeze(engram, *place.options)
    lost, *kept = place.keys()
    stray, foreign = lost[:-64] + "0" * 64, lost[:-64] + "notes.txt"
    for key in (stray, foreign):
        place.objects.write(key, b"?")
    place.objects.remove(lost)
    engram.json("gc")
    assert place.keys() == sorted([*kept, foreign]) and census(engram) == (0, N - 1)


def test_a_conversation_cools_as_it_goes(engram: Engram, place: Place) -> None:
    turns = [("The code for the zebrawood safe is 4711.", "Noted."), *filler(29)]
    begin(engram, turns)
    question = "What is the code for the zebrawood safe?"
    engram.run(*CHAT, *AT_ONCE, *place.options)
    assert census(engram) == (2 * len(turns) - 16, 16)  # no more at a time
    engram.json("gc", *AT_ONCE, *place.options)

    ((cooled_at,),) = engram.sql("SELECT max(used) FROM cold")
    turn = engram.json(*CHAT, "--warm-for", "forever", stdin=question)
    assert any("4711" in source["text"] for source in turn["sources"])
    fetched = engram.sql(f"SELECT 1 FROM cold WHERE used > {cooled_at}")
    assert len(fetched) == len(turn["sources"])
    engram.json("session", "forget", "default")
    assert place.keys() == []


# ---- When


def test_a_store_of_documents_has_no_cold_tier_until_it_asks(engram: Engram) -> None:
    fill(engram)
    assert engram.with_clock("+400d").json("gc")["cooled"] == 0
    assert engram.stats()["cold"]["place"] is None and "Cold" not in engram.run("stats").out
    assert engram.json("gc", "--cold", "none", *AT_ONCE)["cooled"] == 0
    assert "no KV goes cold until --cold" in engram.run("gc", *AT_ONCE).warnings


def test_unused_kv_goes_cold_and_then_goes(engram: Engram) -> None:
    fill(engram, "--warm-for", "1w", "--cold-for", "30d", "--cold", "attic")
    assert "Unused KV    warm: 1w, then cold: 30d\n" in engram.run("stats").out

    def on_day(day: int, used: str = "") -> tuple[int, int]:
        later = engram.with_clock(f"+{day}d")
        if used:
            later.ask(used, "-k", 1, "--by", "words")
        later.json("gc")
        return census(engram)

    assert on_day(5, used="alpha") == (3, 0)
    assert on_day(8) == (1, 2)
    assert on_day(20, used="beta") == (1, 3)
    assert on_day(40) == (0, 2)
    assert on_day(80) == (0, 0) and not Folder(engram.folder).keys("attic")
    assert engram.run("show", "gamma").out == TEXTS["gamma"]
    assert not restored_all(engram, engram.ask(QUESTION)) and census(engram) == (N, 0)


def test_budgets_take_the_least_recently_used(engram: Engram) -> None:
    fill(engram)
    for name in TEXTS:
        engram.ask(name, "-k", 1, "--by", "words")
    sizes = engram.stats()["bytes"]
    budget = sizes["prefix_kv"] + sizes["passage_kv"] // 2
    engram.json("gc", "--kv-budget", budget, "--cold", "attic")
    assert census(engram) == (1, 2) and engram.stats()["cold"]["budget"] is None
    engram.json("gc", "--cold-budget", engram.stats()["cold"]["bytes"] - 1)
    holders = "SELECT d.name FROM {} JOIN passages p ON p.digest = passage"
    holders += " JOIN documents d ON d.id = document"
    assert [engram.sql(holders.format(tier)) for tier in ("kv", "cold")] == [
        [("gamma",)],
        [("beta",)],
    ]


def test_reading_past_the_budget_loses_no_kv(engram: Engram) -> None:
    fill(engram)
    budget = 2 * engram.kv_bytes()
    more = {name: section(name) for name in numbered("part", 12)}
    engram.add("-", "--kv-budget", budget, "--cold", "attic", stdin=documents(more))
    warm, cold = census(engram)
    assert warm + cold == N + len(more) and warm > 0 and engram.kv_bytes() <= budget


# ---- Trouble


@pytest.mark.folder
def test_without_its_model_kv_goes_cold_as_it_is(engram: Engram) -> None:
    fill(engram)
    before = sorted(path.read_bytes() for path in engram.passage_files())
    outcome = replace(engram, model="gone.gguf").run("gc", *AT_ONCE)
    assert outcome.warnings.count("without being recoded") == 1
    assert sorted(path.read_bytes() for path in (engram.store / "cold").iterdir()) == before
    assert restored_all(engram, engram.ask(QUESTION))


@pytest.mark.folder
def test_check_repairs_both_tiers(engram: Engram) -> None:
    freeze(engram)
    engram.ask(QUESTION)
    engram.passage_files()[0].write_bytes(b"EKVC")
    next((engram.store / "cold").iterdir()).write_bytes(b"")
    report = "Warm KV      3 checked, 1 damaged\nCold KV      3 checked, 1 damaged\n"
    assert engram.run("check", status=1).out.endswith(report)
    assert engram.run("check", "--repair").out.endswith(report.replace("\n", ", 1 mended\n"))
    assert engram.json("check")["warm"] == {"checked": N - 1, "damaged": 0, "mended": 0}
    assert census(engram) == (N - 1, N - 1) and len(list((engram.store / "cold").iterdir())) == 2


def test_an_unplugged_disk_is_not_an_empty_one(engram: Engram) -> None:
    freeze(engram, "--cold", "disk")
    disk, away = engram.folder / "disk", engram.folder / "away"
    disk.rename(away)
    for command in ("gc", "check"):
        assert f"the cold store: {disk}: the folder is not there" in engram.fails(command)
    assert "a later `gc` will remove" in engram.run("forget", "alpha").warnings
    assert engram.ask_warned(QUESTION)[1].count("text is read again") == 1
    away.rename(disk)
    engram.json("gc")
    assert census(engram) == (0, N - 1) and len(Folder(disk).keys("")) == N - 1


@pytest.mark.folder
def test_a_write_that_fails_leaves_its_kv_warm(engram: Engram) -> None:
    fill(engram)
    (engram.store / "cold").write_text("in the way")
    outcome = engram.run(*CHAT, *AT_ONCE, stdin="One.\nTwo.")
    n_passages = engram.stats()["passages"]
    assert outcome.warnings.count("no KV goes cold") == 1 and census(engram) == (n_passages, 0)
    (engram.store / "cold").unlink()
    assert engram.json("gc", *AT_ONCE)["cooled"] == n_passages
    assert engram.stats()["cold"]["to_remove"] == 0


@pytest.mark.folder
def test_objects_stay_where_they_were_put(engram: Engram) -> None:
    freeze(engram)
    engram.json("gc", "--cold", "attic")
    moved = replace(engram, store=engram.store.rename(engram.folder / "moved"))
    assert restored_all(moved, moved.ask(QUESTION))
    assert moved.json("gc")["cooled"] == N == len(Folder(engram.folder).keys("attic"))
    assert not list((moved.store / "cold").iterdir())


@pytest.mark.folder
def test_a_copy_of_a_store_leaves_the_originals_new_objects(engram: Engram) -> None:
    freeze(engram, "--cold", "attic")
    copy = replace(engram, store=shutil.copytree(engram.store, engram.folder / "copy"))
    engram.add("-", stdin="One more.")
    engram.json("gc")
    copy.json("gc")
    assert engram.json("check")["cold"] == {"checked": N + 1, "damaged": 0, "mended": 0}


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--warm-for", "30", "no length of time"),
        ("--cold-for", "-1d", "no length of time"),
        ("--cold", "", "is empty"),
        ("--cold", "gs://bucket", "expected s3://BUCKET"),
        ("--cold", "s3://key:hush@bucket/prefix", "go in the AWS variables"),
    ],
)
def test_wrong_settings(engram: Engram, option: str, value: str, words: str) -> None:
    error = engram.fails("gc", option, value)
    assert words in error and "hush" not in error and not engram.has_store()
