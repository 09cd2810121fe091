"""Cut books into chunks of text, and hold some of them out as queries."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

CHUNK_CHARS = 300


@dataclass(frozen=True)
class Split:
    base: list[str]
    queries: list[str]


def read_books(folder: Path) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.txt"))]


def cut(text: str, stride: int) -> list[str]:
    starts = range(0, len(text) - CHUNK_CHARS + 1, stride)
    return [text[start : start + CHUNK_CHARS] for start in starts]


def draw(texts: list[str], stride: int, count: int, rng: np.random.Generator) -> list[str]:
    """Choose distinct chunks at random."""
    chunks = list(dict.fromkeys(chunk for text in texts for chunk in cut(text, stride)))
    if len(chunks) < count:
        raise SystemExit(f"need {count} chunks, but the books have {len(chunks)}")
    return [chunks[i] for i in rng.permutation(len(chunks))[:count]]


def disjoint(folder: Path, rows: int, queries: int, rng: np.random.Generator) -> Split:
    """No two chunks share any text."""
    chosen = draw(read_books(folder), CHUNK_CHARS, rows + queries, rng)
    return Split(chosen[queries:], chosen[:queries])


def overlapping(folder: Path, rows: int, queries: int, rng: np.random.Generator) -> Split:
    """The base chunks overlap one another as much as they must, but never a query."""
    books = read_books(folder)
    held_out = draw(books, CHUNK_CHARS, queries, rng)
    remains = [piece for book in books for piece in without(book, set(held_out))]
    starts = sum(max(len(piece) - CHUNK_CHARS, 0) for piece in remains)
    stride = max(int(0.98 * starts / rows), 1)  # with a few chunks to spare, as repeats are dropped
    return Split(draw(remains, stride, rows, rng), held_out)


def without(text: str, held_out: set[str]) -> list[str]:
    """The pieces that are left when these chunks are cut out."""
    pieces, start = [], 0
    for i, chunk in enumerate(cut(text, CHUNK_CHARS)):
        if chunk in held_out:
            pieces.append(text[start : i * CHUNK_CHARS])
            start = (i + 1) * CHUNK_CHARS
    return [*pieces, text[start:]]
