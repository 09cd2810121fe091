"""A model's KV for a list of texts. llama.cpp computes it once, and it is kept on disk."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .algebra import Array

HEADER_BYTES = 16


class Kind(IntEnum):
    """In the order in which dump.c writes them."""

    KEYS = 0
    PRE_ROPE_KEYS = 1
    VALUES = 2


@dataclass(frozen=True, eq=False)
class Reading:
    path: Path
    means: Array  # over tokens: [text, layer, kind, head, dimension]
    n_tokens: int
    cpu_seconds: float

    @property
    def n_layers(self) -> int:
        return int(self.means.shape[1])

    @property
    def band(self) -> slice:
        """The paper's layers, or the middle half of a model that is too shallow to have them."""
        n = self.n_layers
        return slice(8, 24) if n >= 24 else slice(n // 4, 3 * n // 4)

    def pooled(self, kind: Kind, layers: slice = slice(None)) -> Array:
        """[text, layer, head, dimension]"""
        return self.means[:, layers, kind]

    def tokens(self, kind: Kind, layers: slice) -> Iterator[NDArray[np.float16]]:
        """For each text, [layer, token, head, dimension]."""
        return (record[layers, :, kind] for record in records(self.path))


def records(path: Path) -> Iterator[NDArray[np.float16]]:
    data, start = np.memmap(path, np.uint8, "r"), 0
    while start < len(data):
        layers, tokens, heads, size = map(int, np.frombuffer(data, "<u4", 4, start))
        shape = (layers, tokens, len(Kind), heads, size)
        record = np.ndarray(shape, np.float16, data, start + HEADER_BYTES)
        start += HEADER_BYTES + record.nbytes
        yield record


def dump(program: Path, model: Path, lines: str, path: Path) -> float:
    """Returns the CPU time taken."""
    before = os.times()
    with path.open("wb") as file:
        if subprocess.run([program, model], input=lines.encode(), stdout=file).returncode:
            raise SystemExit(f"{program} failed on {model}")
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def read(program: Path, model: Path, texts: list[str], work: Path) -> Reading:
    lines = "\n".join(texts)
    name = hashlib.sha256(f"{model}\n{lines}".encode()).hexdigest()[:16]
    path, summary = work / f"{name}.kv", work / f"{name}.npz"
    if not (path.exists() and summary.exists()):
        print(f"Reading {len(texts)} texts with {model}", file=sys.stderr)
        summary.unlink(missing_ok=True)
        seconds = dump(program, model, lines, path)
        means = [record.mean(axis=1, dtype=np.float32) for record in records(path)]
        n_tokens = sum(record.shape[1] for record in records(path))
        # The summary appears last and whole, so that a reading cut short is not found.
        partial = work / f"{name}.part.npz"
        np.savez(partial, means=means, n_tokens=n_tokens, seconds=seconds)
        partial.replace(summary)
    with np.load(summary) as kept:
        means = kept["means"].astype(np.float64)
        return Reading(path, means, int(kept["n_tokens"]), float(kept["seconds"]))
