"""Run a function in a process of its own: libraries size their thread pools only once."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

T = TypeVar("T")


def with_threads(threads: int, function: Callable[[], T]) -> T:
    os.environ.update(dict.fromkeys(POOLS, str(threads)))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function).result()
