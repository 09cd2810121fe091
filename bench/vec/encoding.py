"""The time and memory that it takes to fill an index that is not fitted."""

import re
import resource
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import turbovec

from .child import with_threads
from .engram import Engram

CHUNK_ROWS = 4096
ROUNDS = 3


@dataclass(frozen=True)
class Encoding:
    library: str
    threads: int
    seconds: float
    peak_bytes: float  # above what the process held already, which includes a chunk of the input
    code_bytes: float  # at exactly four bits for each coordinate


def peak_bytes() -> int:
    # Linux's getrusage() starts from the parent's peak.
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return 1024 * int(found[1]) if found else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def encode(base: Path, engram: Engram | None, threads: int) -> tuple[float, int]:
    """Fill Engram's index, or else turbovec's. Mapping the input would count it as memory."""
    mapped = np.load(base, mmap_mode="r")
    dim = mapped.shape[1]
    chunk = np.ones((CHUNK_ROWS, dim), np.float32)
    before, seconds = peak_bytes(), 0.0
    if engram:
        add = engram.create(dim, threads).add
    else:
        add = partial(turbovec.TurboQuantIndex(dim, 4).add, chunk_size=0)
    with base.open("rb") as file:
        file.seek(mapped.offset)
        while n_bytes := file.readinto(chunk.data):
            start = time.perf_counter()
            add(chunk[: n_bytes // chunk[0].nbytes])
            seconds += time.perf_counter() - start
    return seconds, peak_bytes() - before


def compare(base: Path, engram: Engram, threads: int) -> list[Encoding]:
    entrants = {"engram": engram, "turbovec": None}
    runs: dict[str, list[tuple[float, int]]] = {library: [] for library in entrants}
    for _ in range(ROUNDS):
        for library, entrant in entrants.items():
            runs[library].append(with_threads(threads, partial(encode, base, entrant, threads)))
    code_bytes = np.load(base, mmap_mode="r").size / 2
    return [
        Encoding(library, threads, median(s for s, _ in run), max(b for _, b in run), code_bytes)
        for library, run in runs.items()
    ]
