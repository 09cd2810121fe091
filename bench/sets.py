"""The retrieval sets as the benchmarks use them: their scopes, and which queries chose settings."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, DataSet, Record

NAMES = ("locomo", "scifact", "xquad-en", "xquad-de", "xquad-es")
EMBEDDER = "all-minilm-l6-v2"
SCIFACT_DOCUMENTS = 1000
SCIFACT_TUNING_DOCUMENTS = 400
LOCOMO_TUNING = ("conv-41", "conv-43")


def shuffled(rows: Iterable[Record]) -> list[Record]:
    """In an order that depends on their ids alone."""
    return sorted(rows, key=lambda row: hashlib.sha256(row["_id"].encode()).digest())


def scope_of(row: Record) -> str:
    """LoCoMo's queries are searched within their conversation."""
    return str(row.get("metadata", {}).get("conversation_id", "default"))


@dataclass(frozen=True)
class Query:
    text: str
    scope: str
    relevant: frozenset[str]
    held_out: bool  # no setting was chosen by it


@dataclass(frozen=True)
class Set:
    name: str
    corpus: list[Record]
    queries: list[Query]

    def scopes(self) -> dict[str, list[Record]]:
        scopes: dict[str, list[Record]] = {}
        for row in self.corpus:
            scopes.setdefault(scope_of(row), []).append(row)
        return scopes


def tuning_documents(name: str, corpus: list[Record]) -> set[str]:
    if name == "locomo":
        return {row["_id"] for row in corpus if scope_of(row) in LOCOMO_TUNING}
    if name == "scifact":
        return {row["_id"] for row in corpus[:SCIFACT_TUNING_DOCUMENTS]}
    return {row["_id"] for row in corpus if int(row["_id"][1:3]) % 2 == 0}  # by article


def load(folder: Path, name: str) -> Set:
    data = DataSet.load(folder / name)
    corpus = data.corpus
    if name == "scifact":
        judged = set().union(*data.relevant.values())
        judged_first = sorted(shuffled(corpus), key=lambda row: row["_id"] not in judged)
        kept = {row["_id"] for row in judged_first[:SCIFACT_DOCUMENTS]}
        corpus = [row for row in corpus if row["_id"] in kept]
    tuning = tuning_documents(name, corpus)
    queries = []
    for row in data.queries:
        relevant = frozenset(data.relevant[row["_id"]])
        queries.append(Query(row["text"], scope_of(row), relevant, not relevant & tuning))
    return Set(name, corpus, queries)


def read(bench: Bench, data: Set) -> None:
    """Into a store of the set's name, unless that is done."""
    corpus = bench.write_rows(f"{data.name}.jsonl", data.corpus)
    bench.engram(data.name, "add", "--embedder", EMBEDDER, corpus)
