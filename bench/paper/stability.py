"""FCDB's stability against its margin, as the corpus behind its basis grows."""

import numpy as np

from harness import print_table

from .algebra import Array
from .crossing import anchors_of
from .fcdb import delta_basis, fcdb
from .maps import Anchors
from .outcome import Outcome
from .strategies import Method
from .study import ACROSS_MODELS, Study
from .vectors import mean_key

COUNTS = (10, 25, 50, 100, 200)
DRAWS = 20


def agreement(one: Array, other: Array) -> float:
    """The mean squared cosine of the principal angles between two bases."""
    return float(np.sum((one @ other.T) ** 2) / len(one))


def trial(pool: Anchors, n: int, rng: np.random.Generator) -> tuple[Anchors, float, float]:
    """n texts, their basis's agreement with that of n others, and a random basis's agreement."""
    order = rng.permutation(len(pool.source))
    one, other = pool.subset(order[:n]), pool.subset(order[n : 2 * n])
    basis = delta_basis(one.joint)
    return one, agreement(basis, delta_basis(other.joint)), len(basis) / basis.shape[1]


def stability(study: Study) -> None:
    """As in the paper, the basis may have seen the documents. FCDB makes no use of pairs."""
    rng, rows = np.random.default_rng(0), []
    for view in ACROSS_MODELS:
        anchors = anchors_of(study, view, Method(fcdb))
        queries, documents = map(mean_key, study.sides(view))
        pool = Anchors(np.vstack([anchors.source, queries]), np.vstack([anchors.target, documents]))
        for n in COUNTS:
            figures = []
            for _ in range(DRAWS):
                texts, agreed, by_chance = trial(pool, n, rng)
                outcome = Outcome(fcdb(texts)(queries, documents))
                figures.append([agreed, by_chance, outcome.margin(2), outcome.recall()])
            rows.append([view.name, n, *(f"{mean:.3f}" for mean in np.mean(figures, axis=0))])
    header = ["Pair", "Texts", "Agreement", "By chance", "Margin at 2", "R@1"]
    print_table(f"FCDB by the size of its corpus; means of {DRAWS} draws", header, rows)
