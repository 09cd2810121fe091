"""Finding a document from another view of it, by vectors that need no fitting."""

from collections.abc import Callable
from itertools import product

import numpy as np

from harness import print_table

from .algebra import Array, cosines
from .corpus import SIZES
from .models import SMALL
from .outcome import Outcome
from .plots import against_size, panels
from .reading import Kind, Reading
from .study import ACROSS_MODELS, SAME_MODEL, Study, View
from .vectors import Fingerprint, joined_values, own_svd

BINS = ((1,), (2,), (1, 2), (1, 2, 3), (0, 1), (1, 3))
PAPERS_LAWS = {(1,): (0.0181, -0.277), (0, 1): (0.0213, -0.207)}  # A and alpha


def match(study: Study, view: View, vectors: Callable[[Reading], Array]) -> Outcome:
    queries, documents = study.sides(view)
    return Outcome(cosines(vectors(queries), vectors(documents)))


def bins(study: Study) -> None:
    """The paper's six choices of bins, under every reading of its recipe."""
    recipes = list(product((Kind.KEYS, Kind.PRE_ROPE_KEYS), (False, True), (1, 2)))
    for view in (*SAME_MODEL, *ACROSS_MODELS):
        rows = []
        for kind, band, version in recipes:
            row = [Fingerprint(each, version, band, kind, view in ACROSS_MODELS) for each in BINS]
            outcomes = [match(study, view, fingerprint) for fingerprint in row]
            cells = [f"{each.recall():.3f}, {each.margin():+.5f}" for each in outcomes]
            rows.append([row[0].recipe_name, *cells])
        header = ["Recipe", *(Fingerprint(each).bins_name for each in BINS)]
        print_table(f"Bins, {view.name}: R@1 and margin", header, rows)


def forms(study: Study) -> None:
    """The fingerprint beside its variants and its rivals."""
    centre = joined_values(study.reading(SMALL, "anchors")).mean(axis=0)
    rivals: dict[str, Callable[[Reading], Array]] = {
        "f0+f1": Fingerprint(),
        "f0+f1, heads averaged": Fingerprint(mean_head=True),
        "f0+f1, pre-RoPE": Fingerprint(kind=Kind.PRE_ROPE_KEYS),
        "f0 alone": Fingerprint(bins=(0,)),
        "Per-document SVD": own_svd,
        "Per-document SVD, without signs": lambda reading: np.abs(own_svd(reading)),
        "Centred values": lambda reading: joined_values(reading) - centre,
    }
    rows = []
    for name, vectors in rivals.items():
        row = [name]
        for view in SAME_MODEL:
            outcome = match(study, view, vectors)
            row += [
                outcome.recall_with_interval(),
                *(f"{outcome.margin(n):+.4f}" for n in (2, None)),
            ]
        rows.append(row)
    columns = ("R@1", "margin at 2", "margin")
    header = ["Vector", *(f"{view.name}: {column}" for view in SAME_MODEL for column in columns)]
    print_table("Vectors within one model", header, rows)


def describe_law(margins: Array) -> list[str]:
    """A, alpha and the fit's largest error. A margin that turns negative has no such law."""
    if margins.min() <= 0:
        return ["", "", ""]
    alpha, log_a = np.polyfit(np.log(SIZES), np.log(margins), 1)
    error = np.abs(np.exp(log_a) * np.array(SIZES) ** alpha / margins - 1).max()
    return [f"{np.exp(log_a):.4f}", f"{alpha:.3f}", f"{error:.0%}"]


def power_law(study: Study) -> None:
    rows = []
    with panels(study.out / "paper-margins.png", [view.name for view in SAME_MODEL], 3) as row:
        for view, axes in zip(SAME_MODEL, row, strict=True):
            for each, (a, alpha) in PAPERS_LAWS.items():
                fingerprint = Fingerprint(each)
                name, outcome = fingerprint.bins_name, match(study, view, fingerprint)
                margins = np.array([outcome.margin(n) for n in SIZES])
                ends = (f"{margin:+.5f}" for margin in margins[[0, -1]])
                rows.append([view.name, name, *ends, *describe_law(margins)])
                (line,) = axes.plot(SIZES, margins, marker="o", markersize=4, label=name)
                law = a * np.array(SIZES) ** alpha
                axes.plot(SIZES, law, ":", color=line.get_color(), label=f"{name}, the paper")
            axes.axhline(0, color="black", linewidth=0.6)
            against_size(axes, SIZES)
        row[0].set_ylabel("Mean margin")
    header = ["View", "Bins", f"At {SIZES[0]}", f"At {SIZES[-1]}", "A", "alpha", "Largest error"]
    print_table("Mean margin as A * N^alpha", header, rows)
