"""The paper's Fixed Corpus Delta Basis, and the hierarchical form that it leaves to future work."""

import numpy as np
from numpy.typing import NDArray

from .algebra import Array, centred, cosines, directions, unit
from .maps import Anchors, Scorer
from .vectors import GATE

CLUSTERS = 5
KMEANS_ROUNDS = 25


def gated(vectors: Array) -> Array:
    """The gate counts from both ends of a full basis, of which few vectors give only the start."""
    first, last, _ = GATE.indices(vectors.shape[1])
    return directions(vectors)[first:last]


def delta_basis(joint: Array) -> Array:
    return gated(unit(centred(joint)))


def fcdb(anchors: Anchors) -> Scorer:
    centre, basis = anchors.joint.mean(axis=0), delta_basis(anchors.joint)
    return lambda queries, documents: cosines(
        (queries - centre) @ basis.T, (documents - centre) @ basis.T
    )


def cluster(vectors: Array) -> list[NDArray[np.bool_]]:
    """Spherical k-means. A cluster that is too small to have a gated basis is dropped."""
    centres = vectors[:CLUSTERS]
    for _ in range(KMEANS_ROUNDS):
        nearest = cosines(vectors, centres).argmax(axis=1)
        members = [nearest == i for i in range(len(centres)) if (nearest == i).sum() > GATE.start]
        centres = np.array([vectors[rows].mean(axis=0) for rows in members])
    return members


def hierarchical_fcdb(anchors: Anchors) -> Scorer:
    """A document belongs to its nearest cluster of anchors, and each cluster has its own FCDB.

    The score is the mean of that FCDB's cosine and the query's cosine to the cluster.
    """
    source_mean, target_mean = anchors.source.mean(axis=0), anchors.target.mean(axis=0)
    clusters = [anchors.subset(rows) for rows in cluster(unit(centred(anchors.target)))]
    source_centres = np.array([each.source.mean(axis=0) for each in clusters]) - source_mean
    target_centres = np.array([each.target.mean(axis=0) for each in clusters]) - target_mean
    scorers = [fcdb(each) for each in clusters]

    def score(queries: Array, documents: Array) -> Array:
        homes = cosines(documents - target_mean, target_centres).argmax(axis=1)
        scores = cosines(queries - source_mean, source_centres)[:, homes]
        for home, within in enumerate(scorers):
            scores[:, homes == home] += within(queries, documents[homes == home])
        return scores / 2

    return score
