"""Which indexes meet on which data set."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .baselines import Dither, Exact, SignPlane, TableScan
from .binding import LANES, METHODS
from .contender import Contender
from .engram import Engram
from .peers import Faiss, RabitqGraph, RabitqIvf, Turbovec, Usearch

SEEDS = (42, 123, 7, 999)
SMALL_BREADTHS = (16, 32, 64)
GRAPHS = (RabitqGraph(), RabitqGraph(bits=5), RabitqGraph(symphony=True, bits=8), Usearch("i8"))


@dataclass(frozen=True)
class Binaries:
    engram: Path
    baselines: Path

    @staticmethod
    def under(build: Path) -> "Binaries":
        folder, suffix = build.resolve() / "lib", "dylib" if sys.platform == "darwin" else "so"
        return Binaries(folder / f"libengram_vec.{suffix}", folder / f"libvec_baselines.{suffix}")


def engrams(data_set: str, binary: Path) -> list[Contender]:
    engram = partial(Engram, binary)
    if data_set == "small":
        return [engram(), engram("hnsw", breadths=SMALL_BREADTHS)]
    if data_set in ("common", "centred"):
        return [engram(), engram("scan")]
    if data_set == "million":
        return [engram(method) for method in ("auto", "scan", "ivf", "hnsw")]
    if data_set == "lsa-768":
        return [engram(method) for method in METHODS]
    return [
        *(engram(method, every_kernel=method in ("auto", "scan")) for method in METHODS),
        engram(rerank="sq8"),
        engram(rerank="float"),
        engram("scan", lane="FH-16"),
        engram("scan", bits=2),
        engram("scan", bits=1),
    ]


def peers(data_set: str, dim: int) -> list[Contender]:
    if data_set == "small":
        return [Faiss("Flat"), Faiss("HNSW32", breadths=SMALL_BREADTHS)]
    if data_set in ("common", "centred"):
        return [Turbovec(), RabitqIvf(1), Faiss("RaBitQfs4")]
    if data_set == "million":
        return [Turbovec(), RabitqIvf(1024), RabitqIvf(4096), Faiss("IVF1024,RaBitQfs4")]
    # FAISS rotates nothing unless it is asked to, and the LSA vectors are rotated already.
    rotation = f"RR{dim}," if data_set == "minilm-384" else ""
    core: list[Contender] = [
        Turbovec(),
        RabitqIvf(1),
        RabitqIvf(256),
        Faiss(f"{rotation}RaBitQfs4"),
        Faiss(f"{rotation}RaBitQfs,Refine(SQ8)"),
        Faiss(f"{rotation}PQ{dim // 4}x4fs,Refine(SQ8)"),
    ]
    if data_set == "lsa-768":
        return core
    return [
        *core,
        Turbovec(calibrated=False),
        Turbovec(bits=2),
        RabitqIvf(1, bits=2),
        RabitqIvf(1024),
        *(RabitqIvf(lists, bits=5) for lists in (1, 256, 1024)),
        Faiss(f"{rotation}PQ{dim}x4fs"),
        Faiss("SQ8"),
        Faiss("HNSW32,SQ8"),
        *GRAPHS,
        *(further(dim, rotation, 256) if data_set == "minilm-384" else []),  # quick to build here
    ]


def further(dim: int, rotation: str, lists: int) -> list[Contender]:
    return [
        Faiss(f"{rotation}SQ4"),
        Faiss(f"{rotation}IVF{lists},RaBitQfs4"),
        Faiss(f"{rotation}IVF{lists},PQ{dim}x4fsr"),
        Usearch("f16"),
    ]


def slow_peers(data_set: str, dim: int) -> list[Contender]:
    """Those that take hours in all to build on one core."""
    if data_set == "million":
        return [RabitqIvf(4096, bits=5), Faiss("HNSW16,SQ8"), *GRAPHS, *further(dim, "", 4096)]
    if data_set == "lsa-768":
        return [*GRAPHS, *further(dim, "", 256)]
    return further(dim, "", 256) if data_set == "lsa-2880" else []


def rivals(data_set: str, dim: int, binaries: Binaries, threads: int) -> list[Contender]:
    """The baselines in C have only one thread."""
    baselines: list[Contender] = []
    if data_set == "small":
        baselines = [Exact()]
    elif data_set == "lsa-2880" and threads == 1:
        baselines = [SignPlane(binaries.baselines), TableScan(binaries.baselines)]
    return [*engrams(data_set, binaries.engram), *peers(data_set, dim), *baselines]


def lanes(binaries: Binaries) -> dict[str, list[Contender]]:
    """The rows of the note's table of operating points and Engram's, each under every seed."""
    rows: dict[str, list[Contender]] = {}
    for lane in LANES:
        rows[f"Engram, {lane}"] = [
            Engram(binaries.engram, "scan", lane=lane, seed=seed) for seed in SEEDS
        ]
        rows[f"The note's {lane}"] = [TableScan(binaries.baselines, lane, seed) for seed in SEEDS]
    rows["The note's dither"] = [Dither(seed) for seed in SEEDS]
    rows["SQ8, which has no seed"] = [Faiss("SQ8")]
    rows["PQ, 16 sub-vectors"] = [Faiss("PQ16", seed=seed) for seed in SEEDS]
    return rows
