"""The sections of the benchmark. Each prints its tables and keeps its results."""

import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from . import encoding, plots, roster, tables, targets
from .child import with_threads
from .contender import Contender
from .datasets import Shelf, Vectors
from .engram import Engram
from .measure import Point, measure

MAIN_SET = "lsa-2880"
SEARCH_SETS = (MAIN_SET, "minilm-384", "lsa-768", "million", "small")


@dataclass
class Bench:
    shelf: Shelf
    binaries: roster.Binaries
    out: Path
    data_sets: list[str]
    threads: list[int]
    rounds: int  # 0 prepares everything, and times nothing
    without: re.Pattern[str] | None
    slow: bool  # also the peers that are slow to build

    points: list[Point] = field(default_factory=list)
    lanes: list[Point] = field(default_factory=list)
    encodings: list[encoding.Encoding] = field(default_factory=list)

    def wants(self, contender: Contender) -> bool:
        return not (self.without and self.without.search(contender.label))

    def measure(
        self,
        vectors: Vectors,
        contenders: list[Contender],
        threads: int,
        rounds: int,
        batches: bool = True,
    ) -> list[Point]:
        wanted = list(filter(self.wants, contenders))
        work = partial(measure, self.shelf, vectors.name, wanted, threads, rounds, batches)
        return with_threads(threads, work)


def search(bench: Bench) -> None:
    for name in bench.data_sets:
        vectors = bench.shelf.load(name)
        points = []
        for n in sorted(bench.threads, reverse=True):  # whatever has to be built gets the most
            rivals = roster.rivals(name, vectors.base.shape[1], bench.binaries, n)
            if bench.slow:
                rivals += roster.slow_peers(name, vectors.base.shape[1])
            timed = bench.measure(vectors, rivals, n, bench.rounds)
            if bench.rounds and timed:
                title = f"{vectors.title}, {targets.threads(n)}"
                plots.plot(title, timed, bench.out / f"{name}-{n}.png")
            points += timed
        tables.searches(vectors.title, points)
        bench.points += sorted(points, key=lambda point: point.threads)


def note(bench: Bench) -> None:
    vectors, lanes = bench.shelf.load(MAIN_SET), roster.lanes(bench.binaries)
    contenders = [contender for seeds in lanes.values() for contender in seeds]
    bench.lanes = bench.measure(vectors, contenders, 1, bench.rounds, batches=False)
    tables.operating_points(vectors.title, lanes, bench.lanes)


def common_part(bench: Bench) -> None:
    sides, n = [], max(bench.threads)
    for name in ("centred", "common"):
        vectors = bench.shelf.load(name)
        rivals = roster.rivals(name, vectors.base.shape[1], bench.binaries, n)
        sides.append(bench.measure(vectors, rivals, n, rounds=0))
        bench.points += sides[-1]
    tables.common_part(vectors.title, common=sides[1], centred=sides[0])


def encode(bench: Bench) -> None:
    vectors, engram = bench.shelf.load(MAIN_SET), Engram(bench.binaries.engram, "scan")
    if bench.rounds and bench.wants(engram):
        for n in bench.threads:
            bench.encodings += encoding.compare(vectors.folder / "base.npy", engram, n)
        tables.encodings(vectors.title, bench.encodings)


SECTIONS = {"search": search, "note": note, "common": common_part, "encoding": encode}
