"""Finding a document in one model's vectors from another's."""

from dataclasses import replace

import numpy as np

from harness import mean_and_margin, print_table

from .algebra import Array
from .corpus import N_ANCHORS, SIZES
from .maps import Anchors
from .outcome import Outcome
from .plots import against_size, panels
from .strategies import CENTRED, METHODS, PAPERS, Method
from .study import ACROSS_MODELS, Study, View

ANCHOR_COUNTS = (10, 20, 40, 100, N_ANCHORS)
MARKERS = "osD^vP*X<>hpo|"  # one for each method; the last two share a line


def anchors_of(study: Study, view: View, method: Method) -> Anchors:
    def both(texts: str) -> tuple[Array, Array]:
        source, target = (study.reading(model, texts) for model in (view.source, view.target))
        return method.vectors(source), method.vectors(target)

    return Anchors(*both("anchors"), neutral=both("neutral"))


def cross(study: Study, view: View, method: Method, n_anchors: int = N_ANCHORS) -> Outcome:
    score = method.strategy(anchors_of(study, view, method).subset(np.arange(n_anchors)))
    queries, documents = study.sides(view)
    return Outcome(score(method.vectors(queries), method.vectors(documents)))


def style(name: str) -> dict[str, object]:
    marker = MARKERS[list(METHODS).index(name)]
    return {
        "label": name,
        "marker": marker,
        "markersize": 4,
        "linestyle": ":" if name in PAPERS else "-",
    }


def strategies(study: Study) -> None:
    with panels(study.out / "paper-crossing.png", [view.name for view in ACROSS_MODELS]) as row:
        for view, axes in zip(ACROSS_MODELS, row, strict=True):
            rows = []
            for name, method in METHODS.items():
                outcome = cross(study, view, method)
                recalls = [outcome.recall(n) for n in SIZES]
                axes.plot(SIZES, recalls, **style(name))
                cells = [f"{outcome.recall(n):.3f}, {outcome.margin(n):+.3f}" for n in SIZES]
                margin = mean_and_margin(outcome.margins(2).tolist())
                rows.append([name, *cells, outcome.recall_with_interval(), margin])
            axes.plot(SIZES, [1 / n for n in SIZES], color="black", linewidth=0.8, label="Chance")
            against_size(axes, SIZES)
            header = ["Strategy", *(f"N = {n}" for n in SIZES), "R@1 of all", "Margin at 2"]
            print_table(f"{view.name}: R@1 and margin", header, rows)
        row[0].set_ylabel("R@1")


def anchors(study: Study) -> None:
    """What the maps that work need, and how they bear a change of text as well as of model."""
    rows = []
    for view in ACROSS_MODELS:
        for name, method in CENTRED.items():
            outcomes = [cross(study, view, method, n) for n in ANCHOR_COUNTS]
            for texts in ("edited", "halves"):
                outcomes.append(cross(study, replace(view, texts=texts), method))
            rows.append([view.name, name, *(f"{each.recall():.3f}" for each in outcomes)])
    header = ["Pair", "Map", *(f"{n} anchors" for n in ANCHOR_COUNTS), "Edited", "Other half"]
    print_table("R@1 of the centred maps", header, rows)
