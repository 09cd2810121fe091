"""Whether two models arrange the documents alike: linear centred kernel alignment, by layer."""

import numpy as np

from harness import print_table

from .algebra import Array, centred, cosines, flat
from .plots import panels
from .reading import Kind, Reading
from .study import ACROSS_MODELS, Study
from .vectors import Fingerprint

KINDS = {Kind.KEYS: "Keys", Kind.PRE_ROPE_KEYS: "Pre-RoPE keys", Kind.VALUES: "Values"}


def alignment(one: Array, other: Array) -> float:
    kernels = [centred(side) @ centred(side).T for side in (one, other)]
    return float(cosines(kernels[0].reshape(1, -1), kernels[1].reshape(1, -1)).item())


def by_layer(source: Array, target: Array) -> list[float]:
    """Each of the source's layers, against the target's at the same share of its depth."""
    partners = np.linspace(0, target.shape[1] - 1, source.shape[1]).round().astype(int)
    return [alignment(flat(source[:, i]), flat(target[:, j])) for i, j in enumerate(partners)]


def fingerprint_cosines(source: Reading, target: Reading) -> list[str]:
    fingerprint = Fingerprint(mean_head=True)
    scores = cosines(fingerprint(source), fingerprint(target))
    same = np.eye(len(scores), dtype=bool)
    return [f"{scores[pairs].mean():.4f}" for pairs in (same, ~same)]


def cka(study: Study) -> None:
    rng, rows = np.random.default_rng(0), []
    with panels(study.out / "paper-cka.png", [view.name for view in ACROSS_MODELS], 3) as row:
        for view, axes in zip(ACROSS_MODELS, row, strict=True):
            for kind, name in KINDS.items():
                source, target = (side.pooled(kind) for side in study.sides(view))
                layers = by_layer(source, target)
                shuffled = by_layer(source, rng.permutation(target))
                figures = (np.mean(layers), min(layers), max(layers), np.mean(shuffled))
                rows.append([view.name, name, *(f"{figure:.3f}" for figure in figures)])
                axes.plot(layers, marker="o", markersize=3, label=name)
                if kind is Kind.KEYS:
                    axes.plot(shuffled, ":", color="grey", label="Keys, shuffled")
            axes.set(xlabel="Layer of 135m", ylim=(0, 1))
            axes.grid(alpha=0.25)
        row[0].set_ylabel("CKA")
    print_table("CKA", ["Pair", "Of", "Mean", "Least", "Most", "Shuffled"], rows)
    print_table(
        "Mean cosine of f0+f1, heads averaged",
        ["Pair", "The same document", "Different documents"],
        ([view.name, *fingerprint_cosines(*study.sides(view))] for view in ACROSS_MODELS),
    )
