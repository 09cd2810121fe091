"""Fits confidence to the queries that choose settings, and prints src/recall/calibration.c."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import sets
import trials
from harness import Bench
from trials import Outcome

# What searches are taken to be like. About a quarter of these have no answer in the store.
KIND_WEIGHTS = {"whole": 0.6, "removed": 0.16} | {str(size): 0.08 for size in trials.SMALL_SIZES}
SET_WEIGHTS = {"xquad-de": 0.5, "xquad-es": 0.5}  # they repeat the English questions
SIGNALS = ("WORDS", "ATTENTION", "VALUES", "FINGERPRINT", "EMBEDDING")  # as engram_part_kind
RIDGE, N_STEPS = 1e-5, 15

Array = NDArray[np.float64]

SOURCE = """\
/* Written by bench/calibrate.py; docs/search.md says when. Each row has a weight for each number of
 * engram_features_of(). */
#include "recall/confidence.h"

#define BY(signal) (1U << ENGRAM_PART_##signal)

const engram_calibration engram_calibrations[] = {{
{rows}
}};

const size_t engram_n_calibrations = ENGRAM_COUNT(engram_calibrations);"""


def regress(features: Array, right: Array, weights: Array) -> Array:
    """Weighted logistic regression, by Newton's method."""
    weights = weights / weights.sum()
    fitted = np.zeros(features.shape[1])
    for _ in range(N_STEPS):
        chance = 1 / (1 + np.exp(-features @ fitted))
        slope = features.T @ (weights * (right - chance)) - RIDGE * fitted
        curvature = (features.T * (weights * chance * (1 - chance))) @ features
        fitted += np.linalg.solve(curvature + RIDGE * np.eye(len(fitted)), slope)
    return fitted


def fit(cases: Sequence[tuple[str, Outcome]]) -> Array:
    counts = Counter((name, o.kind) for name, o in cases)
    weights = [SET_WEIGHTS.get(n, 1) * KIND_WEIGHTS[o.kind] / counts[n, o.kind] for n, o in cases]
    features = np.array([o.record["features"] for _, o in cases])
    return regress(features, np.array([o.right for _, o in cases], float), np.array(weights))


def row(signals: int, weights: Array) -> str:
    names = " | ".join(f"BY({name})" for i, name in enumerate(SIGNALS) if signals >> i & 1)
    numbers = ", ".join(f"{weight:.2f}F" if abs(weight) >= 0.005 else "0" for weight in weights)
    return f"    {{{names}, {{{numbers}}}}},"


def main(bench: Bench) -> None:
    by_signals: dict[int, list[tuple[str, Outcome]]] = {}
    for name in bench.sets:
        data = sets.load(bench.data, name)
        tuning = replace(data, queries=[query for query in data.queries if not query.held_out])
        for outcome in trials.run(bench, tuning, trials.MIXES, {}):
            if outcome.ranking:
                by_signals.setdefault(outcome.record["signals"], []).append((name, outcome))
    order = sorted(by_signals, key=lambda signals: (-signals.bit_count(), signals))
    print(SOURCE.format(rows="\n".join(row(s, fit(by_signals[s])) for s in order)))
