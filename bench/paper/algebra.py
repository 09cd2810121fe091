"""Linear algebra that several experiments share. Vectors are rows."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def unit(vectors: Array) -> Array:
    lengths: Array = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / lengths


def flat(vectors: Array) -> Array:
    return vectors.reshape(len(vectors), -1)


def centred(vectors: Array) -> Array:
    mean: Array = vectors.mean(axis=0)
    return vectors - mean


def cosines(queries: Array, documents: Array) -> Array:
    return unit(queries) @ unit(documents).T


def directions(vectors: Array) -> Array:
    """The right singular vectors that have any weight, strongest first."""
    _, weights, basis = np.linalg.svd(vectors, full_matrices=False)
    return np.asarray(basis[weights > 1e-9 * weights[0]])
