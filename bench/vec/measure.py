"""Measure indexes side by side on one data set."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import cache, timing
from .arrays import recall
from .contender import Contender, K, Search
from .datasets import Shelf, Vectors


@dataclass
class Point:
    """One setting of one index. Times are for each query, and 0 where none was taken."""

    data_set: str
    library: str
    index: str
    setting: str
    remark: str
    threads: int
    row_bytes: float
    row_disk_bytes: float
    build_cpu_seconds: float
    hit: float  # how often the nearest row comes first
    recall: float
    single_ms: float = 0
    batch_ms: float = 0

    @property
    def label(self) -> str:
        return f"{self.library} {self.index}"


def score(
    vectors: Vectors, searches: dict[str, Search], path: Path, receipt: cache.Receipt
) -> None:
    """The queries go one by one, as they are timed: a library may treat a batch differently."""
    for setting, search in searches.items():
        if setting not in receipt.accuracy:
            found = np.vstack([search(query[None]) for query in vectors.queries])
            truth = vectors.truth
            receipt.accuracy[setting] = recall(found, truth, 1), recall(found, truth, K)
            receipt.write(path)


def measure(
    shelf: Shelf,
    data_set: str,
    contenders: list[Contender],
    threads: int,
    rounds: int,
    batches: bool,
) -> list[Point]:
    """With no rounds, nothing is timed, and only one index is open at a time."""
    vectors = shelf.load(data_set)
    points: list[Point] = []
    singles: list[timing.Turn] = []
    batched: list[tuple[Point, timing.Turn]] = []
    for contender in contenders:
        path, receipt = cache.fetch(vectors, contender, threads)
        facts = contender.describe(path)
        searches = contender.open(path, threads)
        score(vectors, searches, path, receipt)
        for setting, search in searches.items():
            point = Point(
                data_set,
                contender.library,
                contender.name,
                setting,
                facts.remark,
                threads,
                facts.n_bytes / len(vectors.base),
                facts.n_disk_bytes / len(vectors.base),
                receipt.cpu_seconds,
                *receipt.accuracy[setting],
            )
            points.append(point)
            if rounds:
                singles.append(timing.singly(search, vectors.queries))
            if rounds and batches and contender.exhaustive:
                batched.append((point, timing.in_a_batch(search, vectors.queries)))

    if rounds:
        for point, ms in zip(points, timing.medians_ms(singles, rounds), strict=True):
            point.single_ms = ms
        times = timing.medians_ms([turn for _, turn in batched], rounds)
        for (point, _), ms in zip(batched, times, strict=True):
            point.batch_ms = ms
    return points
