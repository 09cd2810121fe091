"""The power is cut at each step of a command, and each of its writes and allocations fails in turn.

Without --exhaustive, each sweep takes a seeded sample of its cases.
"""

import platform
import re
from collections.abc import Iterator
from contextlib import closing

import pytest

import power
from cli import Engram, documents, sections
from saboteur import Fault, Stage, Target
from scenes import SCENES, Scene, StoreScene
from sweeping import choose, sweep

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the saboteur needs glibc"),
]

SAMPLE = 12
MOST_OF_SQLITE = 300  # of its thousands of allocations, even with --exhaustive
NO_MEMORY = "out of memory|allocate memory"

# What fails, whether it goes on failing, and the cause that the program must give.
FAULTS = {
    "an I/O error": (Target.DISK, False, "Input/output error|I/O error|unable to open"),
    "a full disk": (Target.DISK, True, "No space left|disk is full|no room"),
    "one allocation": (Target.OURS, False, NO_MEMORY),
    "no more memory": (Target.OURS, True, NO_MEMORY),
    "an allocation of a parser": (Target.PARSERS, False, NO_MEMORY),
    # While a store is being made, SQLite may blame a new table instead.
    "an allocation of SQLite": (Target.SQLITE, False, f"{NO_MEMORY}|no such table"),
}


@pytest.fixture
def stage(engram: Engram) -> Iterator[Stage]:
    with closing(Stage(engram)) as made:
        yield made


class Judge:
    """Many cases leave the same bytes, but for files that are never read, and are judged once."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.passed: set[int] = set()

    def __call__(self, image: power.Image, is_acknowledged: bool) -> None:
        files = (file for file in image.items() if not file[0].endswith(("-shm", "-reserve")))
        key = hash((*files, is_acknowledged))
        if key not in self.passed:
            self.scene.stage.restore(image)
            self.scene.judge(is_acknowledged)
            self.passed.add(key)


def cut_power(scene: Scene, events: list[power.Event], most: int | None) -> list[str]:
    """Before each event, and after the last, which no sample leaves out."""
    judge = Judge(scene)

    def attempt(case: tuple[int, str]) -> None:
        n, fate = case
        image = power.replay(scene.image, events[:n]).image(power.fates(n)[fate])
        judge(image, is_acknowledged=n == len(events) or events[n].n_printed > 0)

    cases = [(n, fate) for n in range(len(events)) for fate in power.fates(n)]
    last = [(len(events), fate) for fate in power.fates(len(events))]
    return sweep(choose(cases, most) + last, attempt)


@pytest.mark.parametrize("name", SCENES)
def test_a_power_cut(stage: Stage, name: str, exhaustive: bool) -> None:
    scene = SCENES[name](stage)
    assert scene.new != scene.old or name == "gc"
    assert power.replay(scene.image, scene.clean.events).image(power.everything) == scene.finished
    failures = cut_power(scene, scene.clean.events, None if exhaustive else 2 * SAMPLE)
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("name", ["first add", "vec rewrite"])
@pytest.mark.parametrize("ignored", ["files", "folders"])
def test_a_missing_sync_would_be_noticed(stage: Stage, name: str, ignored: str) -> None:
    scene = SCENES[name](stage)
    folders = {".", *(path for path, content in scene.finished.items() if content is None)}
    events = [
        event
        for event in scene.clean.events
        if event.kind != "sync" or (str(event.path) in folders) != (ignored == "folders")
    ]
    assert any("all that was unsynced" in failure for failure in cut_power(scene, events, 0))


@pytest.mark.parametrize("tier", ["kv", "cold"])
def test_a_power_cut_brings_back_nothing_that_was_forgotten(stage: Stage, tier: str) -> None:
    engram = stage.engram
    engram.add("-", stdin=documents({"secret": sections("xbqtext", "beta"), "kept": "Alpha."}))
    if tier == "cold":
        engram.json("gc", "--cold", engram.store / "cold", "--warm-for", 0)
    scene = StoreScene(stage, ("forget", "secret"))

    def kv(image: power.Image) -> set[str]:
        return {name for name, content in image.items() if content and f"/{tier}/" in name}

    assert kv(scene.finished) < kv(scene.image)
    for fate, luck in power.fates(0).items():
        left = power.replay(scene.image, scene.clean.events).image(luck)
        assert kv(left) == kv(scene.finished), fate
        assert not [name for name, content in left.items() if b"xbqtext" in (content or b"")], fate
        assert not left.get("data/store/engram.db-wal"), fate


@pytest.mark.parametrize(
    ("name", "kind"),
    [(s, f) for s in SCENES for f in FAULTS if not (s.startswith("vec") and "SQLite" in f)],
)
def test_a_failure(stage: Stage, name: str, kind: str, exhaustive: bool) -> None:
    """The command fails and says why, or does without and succeeds. Then the power is cut."""
    scene, (target, persists, cause) = SCENES[name](stage), FAULTS[kind]
    judge, statuses = Judge(scene), set()

    def attempt(nth: int) -> None:
        scene.reset()
        run = stage.run(*scene.command, stdin=scene.stdin, fault=Fault(target, nth, persists))
        statuses.add(run.status)
        if run.status == 0:
            assert run.record.keys() == scene.clean.record.keys()
        left = stage.photograph()
        judge(left, run.status == 0)
        if target == Target.DISK:
            judge(power.replay(scene.image, run.events).image(power.nothing), run.status == 0)
        assert run.status == 0 or (run.status == 1 and re.search(cause, run.err)), run.err
        assert run.n_unfreed <= scene.clean.n_unfreed, "memory was leaked"

    most = MOST_OF_SQLITE if target == Target.SQLITE else None
    cases = list(range(1, scene.clean.n_calls[target] + 1))
    failures = sweep(choose(cases, most if exhaustive else SAMPLE), attempt)
    assert not failures, "\n".join(failures)
    assert 1 in statuses
