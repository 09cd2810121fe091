"""The codecs of passages' KV: their size, what they do to predictions, and their speed."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness import Bench, DataSet, Record, print_table

PASSAGE = 512  # tokens that are coded
SEQUEL = 128  # ... and that are predicted from them
N_EXCERPTS = 4  # from each set
CHARACTERS = 4000  # enough for both
CODECS = ("f16", "int8", "hadamard:4,4,plain", "hadamard:5,3", "auto", "cold", "q8_0", "q4_0")
TIMED = ("f16", "int8", "auto", "cold")


def texts(data: Path) -> dict[str, str]:
    books = sorted((data / "books").glob("*.txt"))
    return {
        "WikiText-2": (data / "wikitext-2-raw/wiki.test.raw").read_text(encoding="utf-8"),
        "Books": "".join(book.read_text(encoding="utf-8") for book in books),
        "German": "\n".join(row["text"] for row in DataSet.load(data / "xquad-de").corpus),
    }


def excerpts(data: Path, n: int, tuning: bool = False) -> list[Record]:
    """Evenly spaced through the second half of each set. Settings were chosen on the first."""
    rows = []
    for name, text in texts(data).items():
        for i in range(n):
            place = (i + 0.5) / n / 2 + (0 if tuning else 0.5)
            start = text.index(". ", int(place * len(text))) + 2
            rows.append({"set": name, "text": text[start : start + CHARACTERS].lstrip()})
    return rows


def measure(bench: Bench, codecs: Sequence[str], rows: list[Record]) -> list[Record]:
    plan = bench.work / "codecs.json"
    plan.write_text(
        json.dumps({"codecs": codecs, "passage": PASSAGE, "sequel": SEQUEL, "excerpts": rows})
    )
    return bench.tool("distortion", "codecs", plan)


def summarise(records: list[Record], codec: str, sets: Sequence[str]) -> list[str]:
    own = [row for row in records if row.get("codec") == codec]
    ratio = sum(row["plain"] for row in own) / sum(row["bytes"] for row in own)
    cosine = f"{np.mean([row['cosine'] for row in own]):.5f}" if "cosine" in own[0] else ""
    cells = []
    for name in sets:
        losses = [row["kl"] for row in own if row["set"] == name]
        margin = 1.96 * np.std(losses, ddof=1) / np.sqrt(len(losses))
        cells.append(f"{np.mean(losses):.4f} ± {margin:.4f}")
    return [f"`{codec}`", f"{ratio:.2f}x", cosine, *cells]


def report(records: list[Record], codecs: Sequence[str]) -> None:
    sets = list(dict.fromkeys(row["set"] for row in records if "set" in row))
    print_table(
        f"Mean KL over {SEQUEL} tokens, after {PASSAGE} coded ones",
        ["Codec", "Smaller than f16", "Cosine", *sets],
        [summarise(records, codec, sets) for codec in codecs],
    )
    print_table(
        "Codebooks",
        ["Codec", "Settled on", "Size", "KL on the built-in text", "f16's"],
        [
            [
                f"`{row['fitted']}`",
                row["as"],
                f"{row['bytes'] / 1024:.0f} KiB",
                f"{row['kl']:.4f}",
                f"{row['floor']:.4f}",
            ]
            for row in records
            if "fitted" in row
        ],
    )


def quality(bench: Bench) -> None:
    report(measure(bench, CODECS, excerpts(bench.data, N_EXCERPTS)), CODECS)
