"""Time searches in turns, so that whatever else the machine does slows them all alike."""

import random
import time
from collections.abc import Callable, Sequence
from itertools import cycle
from statistics import median

from .arrays import Matrix
from .contender import Search

BATCH = 200
WARM_SECONDS = 0.015  # refills the caches, and lets the threads of the turn before fall asleep
TURN_SECONDS = 0.04
SLOW_SECONDS = 2  # a search that has taken so long in all has no more turns

Turn = Callable[[], float]  # gives the seconds for each query


def repeat(call: Callable[[], object], seconds: float) -> float:
    """The mean time of a call, which is made at least once."""
    start, count = time.perf_counter(), 0
    while True:
        call()
        count += 1
        elapsed = time.perf_counter() - start
        if elapsed >= seconds:
            return elapsed / count


def singly(search: Search, queries: Matrix) -> Turn:
    """Each turn goes on to fresh queries, whose neighbours are not yet in the caches."""
    rows = cycle([queries[i : i + 1] for i in range(len(queries))])

    def turn() -> float:
        repeat(lambda: search(next(rows)), WARM_SECONDS)
        return repeat(lambda: search(next(rows)), TURN_SECONDS)

    return turn


def in_a_batch(search: Search, queries: Matrix) -> Turn:
    batch = queries[:BATCH]

    def turn() -> float:
        repeat(lambda: search(queries[-1:]), WARM_SECONDS)
        return repeat(lambda: search(batch), TURN_SECONDS) / len(batch)

    return turn


def medians_ms(turns: Sequence[Turn], rounds: int) -> list[float]:
    """Every round has a new order."""
    samples: list[list[float]] = [[] for _ in turns]
    spent = [0.0] * len(turns)
    rng = random.Random(0)
    for _ in range(rounds):
        for i in rng.sample(range(len(turns)), len(turns)):
            if spent[i] < SLOW_SECONDS:
                start = time.perf_counter()
                samples[i].append(turns[i]())
                spent[i] += time.perf_counter() - start
    return [1000 * median(seconds) for seconds in samples]
