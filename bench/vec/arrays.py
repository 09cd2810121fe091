"""The array types that the benchmark passes around, and exact search over them."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Ids = NDArray[np.integer]

QUERIES_AT_ONCE = 200  # bounds the scores in memory to 800 MB at a million rows


def normalise(vectors: Matrix) -> Matrix:
    """Scale the rows to unit length, in place."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    if not lengths.all():
        raise SystemExit("a vector is zero: its chunk has no word in the vocabulary")
    vectors /= lengths[:, None]
    return vectors


def best(scores: NDArray[np.floating], k: int) -> Ids:
    """The columns of each row's k highest scores, best first."""
    chosen = np.array([np.sort(np.argpartition(row, -k)[-k:]) for row in scores])
    order = np.argsort(-np.take_along_axis(scores, chosen, axis=1), axis=1, kind="stable")
    return np.take_along_axis(chosen, order, axis=1)


def exact_neighbours(base: Matrix, queries: Matrix, k: int) -> Ids:
    starts = range(0, len(queries), QUERIES_AT_ONCE)
    return np.vstack([best(queries[i : i + QUERIES_AT_ONCE] @ base.T, k) for i in starts])


def recall(found: Ids, truth: Ids, k: int) -> float:
    """The share of the true best k that are among the first k found."""
    return float((truth[:, :k, None] == found[:, None, :k]).any(axis=2).mean())
