"""Search quality: nDCG@10 of each signal, against a stemmed BM25 written independently here."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import snowballstemmer  # type: ignore[import-untyped, unused-ignore]

from harness import Bench, DataSet, Record, mean_and_margin, print_table

CONVERSATIONS = ("conv-26", "conv-49")
DEPTH = 10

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


def baseline(data: DataSet) -> list[list[str]]:
    counts = [Counter(stems(f"{row['title']} {row['text']}")) for row in data.corpus]
    lengths = np.array([count.total() for count in counts])
    damping = K1 * (1 - B + B * lengths / lengths.mean())
    rankings = []
    for query in data.queries:
        scores = np.zeros(len(counts))
        for stem in stems(query["text"]):
            frequency = np.array([count[stem] for count in counts])
            rarity = math.log((len(counts) + 1) / (np.count_nonzero(frequency) + 0.5))
            scores += rarity * frequency / (frequency + damping)
        rankings.append([data.corpus[i]["_id"] for i in np.argsort(-scores, kind="stable")[:DEPTH]])
    return rankings


def ndcg(ranking: Sequence[str], relevant: set[str]) -> float:
    discounts = [1 / math.log2(rank + 2) for rank in range(DEPTH)]
    gain = sum(d for d, document in zip(discounts, ranking, strict=False) if document in relevant)
    return gain / sum(discounts[: len(relevant)])


def conversation(data: DataSet, name: str) -> DataSet:
    def own(rows: list[Record]) -> list[Record]:
        return [row for row in rows if row["metadata"]["conversation_id"] == name]

    return DataSet(own(data.corpus), own(data.queries), data.relevant)


class Scores:
    """Per-query results, gathered over one or more stores."""

    def __init__(self) -> None:
        self.ndcg: dict[str, list[float]] = {}
        self.top_right: dict[str, list[bool]] = {"high": [], "medium": [], "low": []}

    def add(self, bench: Bench, store: str, data: DataSet) -> None:
        bench.engram(store, "add", bench.write_rows(f"{store}.jsonl", data.corpus))
        queries = bench.write_rows(f"{store}-queries.jsonl", data.queries)
        relevant = [data.relevant[query["_id"]] for query in data.queries]
        self.ndcg.setdefault("baseline", []).extend(map(ndcg, baseline(data), relevant))
        for by in ("words", "attention", "auto"):
            # Hits are passages, and a document may have several.
            found = bench.engram(store, "search", "--queries", queries, "--by", by, "-k", "30")
            for result, wanted in zip(found.records, relevant, strict=True):
                ranking = list(dict.fromkeys(hit["id"] for hit in result["hits"]))
                self.ndcg.setdefault(by, []).append(ndcg(ranking, wanted))
                if by == "auto":
                    self.top_right[result["confidence"]].append(ranking[0] in wanted)

    def quality(self) -> list[str]:
        means = [f"{np.mean(values):.3f}" for values in self.ndcg.values()]
        gains = [
            mean_and_margin(np.subtract(self.ndcg["auto"], self.ndcg[other]).tolist())
            for other in ("baseline", "words")
        ]
        return [str(len(self.ndcg["auto"])), *means, *gains]

    def confidence(self) -> list[str]:
        return [f"{sum(right)} of {len(right)}" for right in self.top_right.values()]


def main(bench: Bench) -> None:
    sets = {"xquad-en": Scores(), "locomo": Scores()}
    locomo = DataSet.load(bench.data / "locomo")
    for name in CONVERSATIONS:
        sets["locomo"].add(bench, name, conversation(locomo, name))
    sets["xquad-en"].add(bench, "xquad-en", DataSet.load(bench.data / "xquad-en"))
    print_table(
        "nDCG@10",
        [
            "Set",
            "Queries",
            "Stemmed BM25",
            "words",
            "attention",
            "default",
            "Over BM25",
            "Over words",
        ],
        ([name, *scores.quality()] for name, scores in sets.items()),
    )
    print_table(
        "Top hit right, by confidence",
        ["Set", "high", "medium", "low"],
        ([name, *scores.confidence()] for name, scores in sets.items()),
    )
