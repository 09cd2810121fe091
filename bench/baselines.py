"""What search is measured against: a stemmed BM25, written independently of Engram's."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import snowballstemmer  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray

from harness import Record

Scores = NDArray[np.float64]  # a row for each query, and a column for each document

# Lucene's defaults for English, as Anserini uses them.
K1, B = 0.9, 0.4
STOP_WORDS = re.compile(
    "a|an|and|are|as|at|be|but|by|for|if|in|into|is|it|no|not|of|on|or|such|that|the|their|then|"
    "there|these|they|this|to|was|will|with"
)
STEMMER = snowballstemmer.stemmer("porter")


def stems(text: str) -> list[str]:
    words = [word for word in re.findall(r"\w+", text.lower()) if not STOP_WORDS.fullmatch(word)]
    return list(STEMMER.stemWords(words))


def bm25(corpus: Sequence[Record], queries: Sequence[str]) -> Scores:
    counts = [Counter(stems(f"{row['title']} {row['text']}")) for row in corpus]
    lengths = np.array([count.total() for count in counts])
    damping = K1 * (1 - B + B * lengths / lengths.mean())
    scores = np.zeros((len(queries), len(corpus)))
    for row, query in zip(scores, queries, strict=True):
        for stem in stems(query):
            frequency = np.array([count[stem] for count in counts])
            rarity = math.log((len(counts) + 1) / (np.count_nonzero(frequency) + 0.5))
            row += rarity * frequency / (frequency + damping)
    return scores


def fuse(*signals: Scores) -> Scores:
    """The sum of standard scores."""
    total = np.zeros_like(signals[0])
    for scores in signals:
        total += (scores - scores.mean(1, keepdims=True)) / (scores.std(1, keepdims=True) + 1e-12)
    return total
