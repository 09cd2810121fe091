"""Plot recall against time."""

from collections import Counter
from pathlib import Path

from matplotlib.figure import Figure

from .curves import by_index, frontier
from .measure import Point
from .tables import size

COLOURS = {
    "engram": "#d62728",
    "turbovec": "#1f77b4",
    "rabitqlib": "#2ca02c",
    "faiss-cpu": "#9467bd",
    "usearch": "#8c564b",
    "baseline": "#555555",
}
MARKERS = "osD^vP*X<>hp"
LOWEST_RECALL = 0.75


def plot(title: str, points: list[Point], path: Path) -> None:
    figure = Figure(figsize=(12, 7), layout="constrained")
    axes = figure.subplots()
    drawn: Counter[str] = Counter()
    for label, group in by_index(points).items():
        library, curve = group[0].library, frontier(group)
        if not curve:  # it finds nothing, and only sets a pace
            ms = min(point.single_ms for point in group)
            axes.axvline(ms, color=COLOURS[library], linestyle=":", label=label)
        elif curve[-1].recall >= LOWEST_RECALL:
            ours = library == "engram"
            axes.plot(
                [point.single_ms for point in curve],
                [point.recall for point in curve],
                color=COLOURS[library],
                marker=MARKERS[drawn[library] % len(MARKERS)],
                markerfacecolor=COLOURS[library] if ours else "white",
                linewidth=1.8 if ours else 0.8,
                zorder=3 if ours else 2,
                label=f"{label} ({size(curve[0])})",
            )
            drawn[library] += 1
    axes.set(title=title, xscale="log", xlabel="One query, ms", ylabel="recall@10")
    axes.set_ylim(LOWEST_RECALL, 1.005)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(which="both", alpha=0.2)
    figure.legend(loc="outside right upper", fontsize=8, title="Index (bytes a row)")
    figure.savefig(path, dpi=110)
