"""The lanes of the FlashHadamard note as published, and the limits of a scan."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Ids, Matrix, best
from .contender import Contender, Facts, K, Save, Search
from .rotation import Rotation

HALF_LEVELS = np.array([0.1284, 0.3880, 0.6568, 0.9423, 1.2562, 1.6180, 2.0690, 2.7326], np.float32)
LEVELS = np.concatenate([-HALF_LEVELS[::-1], HALF_LEVELS])  # Lloyd-Max, for a unit Gaussian
DITHER_TOP = 7  # 15 even levels over three deviations each way
DITHER_STEP = 3 / DITHER_TOP
ROWS_AT_ONCE = 2048


def pieces(rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (rows[i : i + ROWS_AT_ONCE] for i in range(0, len(rows), ROWS_AT_ONCE))


def saver(**arrays: Any) -> Save:
    def save(path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **arrays)

    return save


def group_scales(base: Matrix, rotate: Rotation, group: int) -> Matrix:
    """For each rotated coordinate, the RMS of its group over all the rows."""
    squares = np.sum([np.square(rotate(piece)).sum(axis=0) for piece in pieces(base)], axis=0)
    rms = np.sqrt(squares.reshape(-1, group).mean(axis=1) / len(base))
    scales: Matrix = np.maximum(rms, 1e-4).repeat(group)
    return scales


def address(array: NDArray[Any]) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


class Baseline(Contender):
    library = "baseline"
    version = np.__version__


@dataclass(frozen=True)
class TableScan(Baseline):
    """The note's Base or FH-16 lane, scored from a table of 256 floats for each byte."""

    binary: Path
    lane: str = "Base"
    seed: int = 42

    @property
    def name(self) -> str:
        return f"table scan, {self.lane}, seed {self.seed}"

    def build(self, base: Matrix, threads: int) -> Save:
        rotate = Rotation(base.shape[1], self.seed)
        scales = group_scales(base, rotate, 16) if self.lane == "FH-16" else np.ones(1, np.float32)
        thresholds = (LEVELS[1:] + LEVELS[:-1]) / 2

        def encode(rows: Matrix) -> NDArray[np.integer]:
            codes = np.searchsorted(thresholds, rotate(rows) / scales).astype(np.uint8)
            return codes[:, ::2] | codes[:, 1::2] << 4

        return saver(codes=np.vstack([encode(p) for p in pieces(base)]).T.copy(), scales=scales)

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        with np.load(path) as saved:
            codes, scales = saved["codes"], saved["scales"]
        rotate = Rotation(2 * len(codes), self.seed)
        scan = ctypes.CDLL(str(self.binary)).baseline_table_scan
        n_bytes, n_rows = map(ctypes.c_size_t, codes.shape)

        def search(queries: Matrix) -> Ids:
            scores = np.empty((len(queries), codes.shape[1]), np.float32)
            for weights, out in zip(rotate(queries) * scales, scores, strict=True):
                scan(address(codes), n_rows, n_bytes, *map(address, (weights, LEVELS, out)))
            return best(scores, K)

        return {"": search}


@dataclass(frozen=True)
class Dither(Baseline):
    """Even levels, with noise that is added before rounding and subtracted afterwards."""

    seed: int

    @property
    def name(self) -> str:
        return f"dither, seed {self.seed}"

    def with_noise(self, rows: NDArray[Any]) -> Iterator[tuple[NDArray[Any], Matrix]]:
        rng = np.random.default_rng(self.seed + 17)
        return ((piece, rng.random(piece.shape, np.float32) - 0.5) for piece in pieces(rows))

    def build(self, base: Matrix, threads: int) -> Save:
        rotate = Rotation(base.shape[1], self.seed)
        steps = group_scales(base, rotate, 32) * DITHER_STEP
        rounded = (np.rint(rotate(piece) / steps + noise) for piece, noise in self.with_noise(base))
        codes = [piece.clip(-DITHER_TOP, DITHER_TOP).astype(np.int8) for piece in rounded]
        return saver(codes=np.vstack(codes), steps=steps)

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        with np.load(path) as saved:
            dense, steps = saved["codes"].astype(np.float32), saved["steps"]
        for piece, noise in self.with_noise(dense):
            piece -= noise
        rotate = Rotation(len(steps), self.seed)
        return {"": lambda queries: best(rotate(queries) * steps @ dense.T, K)}

    def describe(self, path: Path) -> Facts:
        """It is scored from a float for each byte that is saved."""
        return Facts(4 * path.stat().st_size)


@dataclass(frozen=True)
class SignPlane(Baseline):
    """Reads one bit for each coordinate and finds nothing: the least that a scan can take."""

    binary: Path

    name = "reading the sign plane"

    def build(self, base: Matrix, threads: int) -> Save:
        return saver(plane=np.vstack([np.packbits(piece > 0, axis=1) for piece in pieces(base)]))

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        with np.load(path) as saved:
            plane = saved["plane"]
        read = ctypes.CDLL(str(self.binary)).baseline_read

        def search(n_streams: int, queries: Matrix) -> Ids:
            for _ in queries:
                read(address(plane), ctypes.c_size_t(plane.nbytes // 8), ctypes.c_size_t(n_streams))
            return np.empty((len(queries), 0), np.int64)

        # Many CPUs fetch faster when their prefetchers have several runs to follow.
        return {f"streams {n}": partial(search, n) for n in (1, 2, 4, 8)}


class Exact(Baseline):
    name = "NumPy, exact"
    exhaustive = True

    def build(self, base: Matrix, threads: int) -> Save:
        return saver(base=base)

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        with np.load(path) as saved:
            base = saved["base"]

        def search(queries: Matrix) -> Ids:
            return np.argsort(queries @ base.T)[:, : -K - 1 : -1]  # it is given only a few rows

        return {"": search}
