"""The ways to make one vector of each text in a reading."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from .algebra import Array, directions, flat, unit
from .reading import Kind, Reading

GATE = slice(6, -6)  # of singular directions; the paper's package keeps 116 of 128 in this way


def fourier(layers: Array, bins: tuple[int, ...]) -> Array:
    """From [text, layer, column] to the magnitudes of bins down the layers, each of unit length."""
    n = layers.shape[1]
    angles = 2 * np.pi * np.outer(bins, np.arange(n)) / n
    return flat(unit(np.hypot(np.cos(angles) @ layers, np.sin(angles) @ layers)))


@dataclass(frozen=True)
class Fingerprint:
    """The paper's fingerprint. The defaults are its package's."""

    bins: tuple[int, ...] = (0, 1)
    version: int = 1  # 2 scales each layer to unit length
    band: bool = False
    kind: Kind = Kind.KEYS
    mean_head: bool = (
        False  # as in the paper's equations; the only form with one size in all models
    )

    def __call__(self, reading: Reading) -> Array:
        keys = reading.pooled(self.kind, reading.band if self.band else slice(None))
        layers = keys.mean(axis=2) if self.mean_head else keys.reshape(*keys.shape[:2], -1)
        return fourier(unit(layers) if self.version == 2 else layers, self.bins)

    @property
    def bins_name(self) -> str:
        return "+".join(f"f{number}" for number in self.bins)

    @property
    def recipe_name(self) -> str:
        rope = "post-RoPE" if self.kind is Kind.KEYS else "pre-RoPE"
        return f"v{self.version}, {'band' if self.band else 'all layers'}, {rope}"


def mean_key(reading: Reading) -> Array:
    """Over the band's layers, heads and tokens: what the paper carries across models."""
    return np.asarray(reading.pooled(Kind.KEYS, reading.band).mean(axis=(1, 2)))


def joined_values(reading: Reading) -> Array:
    """The mean value of each head of the band, end to end."""
    return flat(reading.pooled(Kind.VALUES, reading.band))


@cache
def own_svd(reading: Reading) -> Array:
    """Each text's mean key, along the gated singular directions of that text's own keys."""
    vectors = []
    for keys in reading.tokens(Kind.KEYS, reading.band):
        rows = keys.reshape(-1, keys.shape[-1]).astype(np.float64)
        # The triangle has the same right singular vectors, and spares finding the left ones.
        triangle = np.asarray(np.linalg.qr(rows, mode="r"))
        vectors.append(directions(triangle)[GATE] @ rows.mean(axis=0))
    return np.array(vectors)
