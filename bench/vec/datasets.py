"""The data sets: unit vectors made from books on first use, with held-out queries."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from . import chunks, lsa, minilm
from .arrays import Ids, Matrix, exact_neighbours, normalise

SEED = 42
ROWS = 103_260  # as in the FlashHadamard note
MINILM_ROWS = 20_000  # ten minutes of one core
QUERIES = 1000
NEIGHBOURS = 100
COMMON_ROWS = 50_000
COMMON_COSINE = 0.98


@dataclass(frozen=True)
class Vectors:
    folder: Path
    base: Matrix
    queries: Matrix
    truth: Ids  # each query's nearest base rows, best first

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def title(self) -> str:
        return f"{self.name}: {len(self.base):,} x {self.base.shape[1]}"


@dataclass(frozen=True)
class Shelf:
    """Makes each data set once, and keeps it in a folder of its own."""

    books: Path
    work: Path

    def load(self, name: str) -> Vectors:
        paths = [self.work / name / f"{part}.npy" for part in ("base", "queries", "truth")]
        if not all(path.exists() for path in paths):
            print(f"Making {name}", file=sys.stderr)
            base, queries = RECIPES[name](self)
            truth = exact_neighbours(base, queries, NEIGHBOURS).astype(np.int32)
            paths[0].parent.mkdir(parents=True, exist_ok=True)
            for path, array in zip(paths, (base, queries, truth), strict=True):
                np.save(path.with_stem("unfinished"), array)
                path.with_stem("unfinished").replace(path)
        # The base is mapped, since a run that finds its indexes built never reads it.
        mapped = np.asarray(np.load(paths[0], mmap_mode="r"))
        return Vectors(self.work / name, mapped, np.load(paths[1]), np.load(paths[2]))


def from_lsa(shelf: Shelf, dim: int, queries: int) -> tuple[Matrix, Matrix]:
    rng = np.random.default_rng(SEED)
    return lsa.embed(chunks.disjoint(shelf.books, ROWS, queries, rng), dim, rng)


def million(shelf: Shelf) -> tuple[Matrix, Matrix]:
    rng = np.random.default_rng(SEED)
    return lsa.embed(chunks.overlapping(shelf.books, 1_000_000, QUERIES, rng), 384, rng)


def from_minilm(shelf: Shelf) -> tuple[Matrix, Matrix]:
    split = chunks.disjoint(shelf.books, MINILM_ROWS, QUERIES, np.random.default_rng(SEED))
    vectors = minilm.embed(split.base + split.queries)
    return vectors[:MINILM_ROWS], vectors[MINILM_ROWS:]


def with_common_part(shelf: Shelf, cosine: float) -> tuple[Matrix, Matrix]:
    """Centred vectors, plus enough of one positive direction to give this mean pairwise cosine."""
    source = shelf.load("lsa-768")
    base = source.base[:COMMON_ROWS]
    mean = base.mean(axis=0)
    direction = np.abs(np.random.default_rng(SEED).standard_normal(len(mean), dtype=np.float32))
    direction /= np.linalg.norm(direction)

    def mix(vectors: Matrix) -> Matrix:
        own = normalise(vectors - mean)
        own *= (1 - cosine) ** 0.5
        own += cosine**0.5 * direction
        return normalise(own)

    return mix(base), mix(source.queries)


def small(shelf: Shelf) -> tuple[Matrix, Matrix]:
    """The size of the index in the ENGRAM paper."""
    rows = normalise(shelf.load("lsa-2880").base[: 200 + QUERIES, :2048].copy())
    return rows[:200], rows[200:]


RECIPES: dict[str, Callable[[Shelf], tuple[Matrix, Matrix]]] = {
    "lsa-2880": partial(from_lsa, dim=2880, queries=200),
    "lsa-768": partial(from_lsa, dim=768, queries=QUERIES),
    "minilm-384": from_minilm,
    "million": million,
    "common": partial(with_common_part, cosine=COMMON_COSINE),
    "centred": partial(with_common_part, cosine=0),
    "small": small,
}
