"""Vectors for the tests of `engram vec`, and NumPy's exact answers about them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cli import Argument, Engram, Record

Array = NDArray[Any]


def gaussian(n: int, dim: int = 48, seed: int = 0) -> Array:
    """Values that float16 holds too, so that every width stores the very same vectors."""
    return np.random.default_rng(seed).normal(size=(n, dim)).astype("f2").astype("f4")


def save(engram: Engram, name: str, array: Array | list[int]) -> str:
    np.save(engram.folder / name, array)
    return name


def fvecs(vectors: Array) -> bytes:
    dims = np.full((len(vectors), 1), vectors.shape[1], "<i4")
    return np.hstack([dims.view("<f4"), vectors.astype("<f4")]).tobytes()


def build(engram: Engram, vectors: Array, *options: Argument) -> Record:
    return engram.json("vec", "build", save(engram, "v.npy", vectors), "index", *options)


def search(engram: Engram, queries: Array, *options: Argument) -> Record:
    """All but the times."""
    record = engram.json("vec", "search", "index", save(engram, "q.npy", queries), *options)
    del record["ms"]
    return record


def nearest(engram: Engram, queries: Array) -> list[int]:
    return [only for (only,) in search(engram, queries, "-k", 1)["ids"]]


def exact(
    vectors: Array, queries: Array, metric: str = "cosine", k: int = 10
) -> tuple[Array, Array]:
    """The best k rows for each query, and their scores."""
    v, q = vectors.astype("f8"), queries.astype("f8")
    scores = q @ v.T
    if metric == "cosine":
        scores /= np.outer(np.linalg.norm(q, axis=1), np.linalg.norm(v, axis=1))
    if metric == "l2":
        scores = (q * q).sum(1)[:, None] + (v * v).sum(1) - 2 * scores
    rows = np.argsort(scores if metric == "l2" else -scores)[:, :k]
    return rows, np.take_along_axis(scores, rows, 1)


def recall(found: list[list[int]], truth: Array) -> float:
    return sum(len(set(a) & set(b)) for a, b in zip(found, truth, strict=True)) / truth.size
