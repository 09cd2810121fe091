"""Where the fingerprint fails, and what adding f0 to f1 repairs."""

import numpy as np
from numpy.typing import NDArray

from harness import mean_and_margin, print_table

from .corpus import DOMAIN_OF, DOMAINS
from .outcome import Outcome
from .plots import panels
from .same_model import match
from .study import OTHER_HALF, SAME_MODEL, Study
from .vectors import Fingerprint

RIVALS = (Fingerprint(bins=(1,)), Fingerprint(bins=(0, 1)))


def confusion(outcome: Outcome) -> NDArray[np.int64]:
    """Failures, by the query's domain and the top hit's."""
    counts, failed = np.zeros((len(DOMAINS), len(DOMAINS)), np.int64), ~outcome.hits
    np.add.at(counts, (DOMAIN_OF[failed], DOMAIN_OF[outcome.scores.argmax(axis=1)[failed]]), 1)
    return counts


def plot(study: Study) -> None:
    titles = [f"Failures of {each.bins_name} from the other half" for each in RIVALS]
    with panels(study.out / "paper-confusion.png", titles, 4.2) as row:
        for fingerprint, axes in zip(RIVALS, row, strict=True):
            counts = confusion(match(study, OTHER_HALF, fingerprint))
            axes.imshow(counts, cmap="Oranges", vmin=0, vmax=30)
            for y, x in np.argwhere(counts):
                axes.text(x, y, counts[y, x], ha="center", va="center", fontsize=9)
            axes.set_xticks(range(len(DOMAINS)), DOMAINS, rotation=45, ha="right")
            axes.set_yticks(range(len(DOMAINS)), DOMAINS)
            axes.set(xlabel="Top hit's domain", ylabel="Query's domain")


def domains(study: Study) -> None:
    recalls, repairs = [], []
    for view in SAME_MODEL:
        outcomes = [match(study, view, fingerprint) for fingerprint in RIVALS]
        for fingerprint, outcome in zip(RIVALS, outcomes, strict=True):
            shares = outcome.hits.reshape(len(DOMAINS), -1).mean(axis=1)
            counts = confusion(outcome)
            cells = [*(f"{share:.2f}" for share in shares), counts.sum(), counts.trace()]
            recalls.append([view.name, fingerprint.bins_name, *cells])
        before, after = (outcome.hits for outcome in outcomes)
        gain = mean_and_margin((1000 * (outcomes[1].margins() - outcomes[0].margins())).tolist())
        repairs.append([view.name, (after > before).sum(), (after < before).sum(), gain])
    header = ["View", "Bins", *DOMAINS, "Failures", "Within the domain"]
    print_table("R@1 by domain", header, recalls)
    print_table("Adding f0 to f1", ["View", "Repaired", "Broken", "Margin gained x 1000"], repairs)
    plot(study)
