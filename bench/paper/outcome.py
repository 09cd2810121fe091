"""Recall@1 and margins, from the scores of queries against documents."""

from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from .algebra import Array

Z95 = 1.96


@cache
def chance_of_leading(n_wrong: int, n_drawn: int) -> Array:
    """For each rank among the wrong documents, the chance that it is the best of those drawn."""
    draws = comb(n_wrong, n_drawn)
    return np.array([comb(n_wrong - 1 - rank, n_drawn - 1) / draws for rank in range(n_wrong)])


@dataclass(frozen=True)
class Outcome:
    """Query i's right answer is document i, which nothing but this class makes use of.

    A figure at N is the exact mean over every corpus of N that holds the right document.
    """

    scores: Array  # [query, document]

    @property
    def size(self) -> int:
        return len(self.scores)

    @property
    def leads(self) -> Array:
        """The right document's lead over each wrong one, least first."""
        wrong = self.scores[~np.eye(self.size, dtype=bool)].reshape(self.size, -1)
        return np.sort(self.scores.diagonal()[:, None] - wrong, axis=1)

    @property
    def hits(self) -> NDArray[np.bool_]:
        return self.leads[:, 0] > 0

    def weights(self, n: int | None) -> Array:
        return chance_of_leading(self.size - 1, (n or self.size) - 1)

    def margins(self, n: int | None = None) -> Array:
        """For each query, the right document's score less the best wrong one's."""
        return self.leads @ self.weights(n)

    def margin(self, n: int | None = None) -> float:
        return float(self.margins(n).mean())

    def recall(self, n: int | None = None) -> float:
        return float(((self.leads > 0) @ self.weights(n)).mean())

    def recall_with_interval(self) -> str:
        """Wilson's interval, which holds near 0 and 1."""
        p, spread = self.recall(), Z95**2 / self.size
        reach = np.sqrt(spread * p * (1 - p) + spread**2 / 4)
        low, high = (abs(p + spread / 2 + way * reach) / (1 + spread) for way in (-1, 1))
        return f"{p:.3f} ({low:.2f}-{high:.2f})"
