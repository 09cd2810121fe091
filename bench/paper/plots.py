"""One style for all the plots."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

PALETTE = 64  # colours; a plot needs no more, and its file is smaller


@contextmanager
def panels(path: Path, titles: Sequence[str], height: float = 3.6) -> Iterator[list[Any]]:
    """A row of axes. The first one's labels make the legend."""
    figure = Figure(figsize=(10, height), layout="constrained")
    row = list(figure.subplots(1, len(titles), squeeze=False)[0])
    for axes, title in zip(row, titles, strict=True):
        axes.set_title(title, fontsize=11)
    yield row
    lines, labels = row[0].get_legend_handles_labels()
    if lines:
        figure.legend(lines, labels, loc="outside right center", fontsize=9, frameon=False)
    picture = BytesIO()
    figure.savefig(picture, dpi=90)
    Image.open(picture).convert("RGB").quantize(PALETTE, Image.Quantize.FASTOCTREE).save(path)


def against_size(axes: Any, sizes: Sequence[int]) -> None:
    axes.set(xscale="log", xlabel="Documents")
    axes.set_xticks(sizes, map(str, sizes))
    axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    axes.tick_params(labelsize=9)
    axes.grid(alpha=0.25)
