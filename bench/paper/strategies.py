"""The paper's nine strategies for crossing models, and ours.

The paper gives only FCDB as an algorithm. The rest follow its names and a phrase or two of prose.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .algebra import Array, directions, unit
from .fcdb import fcdb, gated, hierarchical_fcdb
from .maps import (
    Anchors,
    Map,
    Scorer,
    Strategy,
    after,
    aligned,
    centring,
    direct,
    procrustes,
    projecting,
    ridge,
)
from .reading import Reading
from .vectors import GATE, joined_values, mean_key, own_svd

RANK = 32  # of CCA and of a corpus basis: half of a key


def cca(anchors: Anchors) -> Scorer:
    """Procrustes between whitened vectors, keeping the most correlated directions."""

    def whitener(vectors: Array) -> Array:
        basis = directions(vectors)
        spreads: Array = np.linalg.norm(basis @ vectors.T, axis=1, keepdims=True)
        return basis / spreads

    return aligned(anchors, whitener(anchors.source), whitener(anchors.target), RANK)


def residual_fcb(anchors: Anchors) -> Scorer:
    """What is left outside the leading directions of each model's own Fixed Corpus Basis."""

    def residual(vectors: Array) -> Map:
        shared = directions(vectors)[: GATE.start]
        return lambda x: x - x @ shared.T @ shared

    return after(residual(anchors.source), residual(anchors.target), direct, anchors)


def fcb_ridge(anchors: Anchors) -> Scorer:
    """Ridge between coordinates in each model's own Fixed Corpus Basis, which is not centred."""
    source, target = (directions(side)[:RANK] for side in (anchors.source, anchors.target))
    return after(lambda x: x @ source.T, lambda y: y @ target.T, ridge, anchors)


def relative(anchors: Anchors) -> Scorer:
    """A text is described by its cosines to the anchors."""
    return projecting(unit(anchors.source), unit(anchors.target))


def jcb(anchors: Anchors) -> Scorer:
    """A Joint Corpus Basis: FCDB without its centring."""
    basis = gated(anchors.joint)
    return projecting(basis, basis)


def from_neutral(strategy: Strategy) -> Strategy:
    """A text is its direction from the same model's reading of a text about nothing."""

    def fit(anchors: Anchors) -> Scorer:
        assert anchors.neutral
        source, target = anchors.neutral
        return after(lambda x: unit(x - source), lambda y: unit(y - target), strategy, anchors)

    return fit


@dataclass(frozen=True)
class Method:
    strategy: Strategy
    vectors: Callable[[Reading], Array] = mean_key


PAPERS = {
    "CCA": Method(centring(cca)),
    "Residual FCB": Method(residual_fcb),
    "Procrustes": Method(procrustes),
    "Relative representations": Method(relative, own_svd),
    "FCB + ridge": Method(fcb_ridge),
    "Contrastive delta": Method(from_neutral(ridge)),
    "JCB": Method(jcb),
    "JCB + delta": Method(from_neutral(jcb)),
    "FCDB": Method(fcdb),
}
CENTRED = {
    "Centred Procrustes, keys": Method(centring(procrustes)),
    "Centred ridge, keys": Method(centring(ridge)),
    "Centred Procrustes, values": Method(centring(procrustes), joined_values),
    "Centred ridge, values": Method(centring(ridge), joined_values),
}
METHODS = PAPERS | {"Hierarchical FCDB": Method(hierarchical_fcdb)} | CENTRED
