"""The parts that strategies for crossing models are made of."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .algebra import Array, cosines, directions

RIDGE = 0.01  # as a share of the anchors' mean eigenvalue

Scorer = Callable[[Array, Array], Array]  # the source model's queries, the target's documents


@dataclass(frozen=True)
class Anchors:
    """All that a strategy may learn from: the same texts as each model sees them."""

    source: Array
    target: Array
    neutral: tuple[Array, Array] | None = None  # a text about nothing, in the same order

    def subset(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> "Anchors":
        return Anchors(self.source[rows], self.target[rows], self.neutral)

    @property
    def joint(self) -> Array:
        return np.vstack([self.source, self.target])


Strategy = Callable[[Anchors], Scorer]
Map = Callable[[Array], Array]


def after(source: Map, target: Map, strategy: Strategy, anchors: Anchors) -> Scorer:
    """A strategy that sees each model's vectors only through a map."""
    score = strategy(Anchors(source(anchors.source), target(anchors.target)))
    return lambda queries, documents: score(source(queries), target(documents))


def centring(strategy: Strategy) -> Strategy:
    """Each model's vectors lose that model's own mean."""

    def fit(anchors: Anchors) -> Scorer:
        source, target = anchors.source.mean(axis=0), anchors.target.mean(axis=0)
        return after(lambda x: x - source, lambda y: y - target, strategy, anchors)

    return fit


def projecting(source: Array, target: Array) -> Scorer:
    return lambda queries, documents: cosines(queries @ source.T, documents @ target.T)


def direct(_: Anchors) -> Scorer:
    return cosines


def aligned(anchors: Anchors, source: Array, target: Array, rank: int | None = None) -> Scorer:
    """Turns two bases so that the anchors' coordinates in them agree best."""
    overlap = (anchors.source @ source.T).T @ (anchors.target @ target.T)
    left, _, right = np.linalg.svd(overlap, full_matrices=False)
    return projecting(left.T[:rank] @ source, right[:rank] @ target)


def procrustes(anchors: Anchors) -> Scorer:
    """Within the anchors' spans, since outside them the rotation is arbitrary."""
    return aligned(anchors, directions(anchors.source), directions(anchors.target))


def ridge(anchors: Anchors) -> Scorer:
    """Maps the queries into the documents' space."""
    left, weights, right = np.linalg.svd(anchors.source, full_matrices=False)
    gains = weights / (weights**2 + RIDGE * np.mean(weights**2))
    images = (left * gains).T @ anchors.target
    return lambda queries, documents: cosines(queries @ right.T @ images, documents)
