"""Running a set's queries in many ways, in the set itself and in stores made of parts of it."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness import Bench, Record
from sets import Query, Set, read, shuffled

WORDS, ATTENTION, FINGERPRINT, EMBEDDING = 1, 2, 3, 4  # as engram_signal numbers them
TRAJECTORY, METADATA = 4, 16  # likewise the stages

Ways = Mapping[str, Record]  # by name, what trials.c is to do

# Each combination of signals that confidence is calibrated for.
MIXES: Ways = {
    "words": {"by": WORDS},
    "heads": {"by": ATTENTION, "lacking": ["values"]},
    "attention": {"by": ATTENTION},
    "fingerprint": {"by": FINGERPRINT},
    "embedding": {"by": EMBEDDING},
    "no values": {"lacking": ["values", "embedding"]},
    "no model": {"lacking": ["attention"]},
    "default": {"lacking": ["embedding"]},
    "with embedder": {},
}
VARIANTS: Ways = {
    "no values": MIXES["no values"],
    "no metadata": {"lacking": ["embedding"], "without": METADATA},
    "trajectory": {"lacking": ["embedding"], "with": TRAJECTORY},
    "128 candidates": {"lacking": ["embedding"], "candidates": 128},
    "32 candidates": {"lacking": ["embedding"], "candidates": 32},
}

FULL_SIZED = ("whole", "removed")
N_FOLDS = 5
SMALL_SIZES = (4, 16, 64)
SMALL_DOCUMENTS = 192  # of each size


@dataclass(frozen=True)
class Setting:
    """Some queries, and where they are searched."""

    kind: str  # "whole", "removed", or a small store's size
    store: str
    space: str
    documents: frozenset[str]
    queries: list[int]


@dataclass(frozen=True)
class Outcome:
    kind: str
    way: str
    query: Query
    answerable: bool
    record: Record

    @property
    def ranking(self) -> list[str]:
        return list(dict.fromkeys(self.record["ids"]))

    @property
    def right(self) -> bool:
        return bool(self.query.relevant.intersection(self.ranking[:1]))


def ids(rows: Sequence[Record]) -> frozenset[str]:
    return frozenset(row["_id"] for row in rows)


def derive(bench: Bench, data: Set, part: str, spaces: Mapping[str, Sequence[Record]]) -> str:
    """A store of some of the set's documents, which need not be read again."""
    store = f"{data.name}-{part}"
    shutil.rmtree(bench.work / store, ignore_errors=True)
    (bench.work / store).mkdir()
    shutil.copy(bench.work / data.name / "engram.db", bench.work / store)
    for space, rows in spaces.items():
        path = bench.write_rows(f"{store}/rows.jsonl", rows)
        bench.engram(store, "add", "--no-read", "--space", f"in-{space}", path)
    bench.engram(store, "forget", "--space", "default", bench.work / f"{data.name}.jsonl")
    return store


def among(data: Set, scope: str) -> list[int]:
    return [i for i, query in enumerate(data.queries) if query.scope == scope]


def whole(bench: Bench, data: Set) -> Iterator[Setting]:
    store = derive(bench, data, "whole", data.scopes())
    for scope, rows in data.scopes().items():
        yield Setting("whole", store, scope, ids(rows), among(data, scope))


def removed(bench: Bench, data: Set) -> Iterator[Setting]:
    """Each query in a store that lacks its documents, and those of a fifth of the others."""
    places = {row["_id"]: i for i, row in enumerate(data.corpus)}
    folds = [min(places[name] for name in query.relevant) % N_FOLDS for query in data.queries]
    for fold in range(N_FOLDS):
        gone = {
            n for q, f in zip(data.queries, folds, strict=True) if f == fold for n in q.relevant
        }
        spaces = {s: [r for r in rows if r["_id"] not in gone] for s, rows in data.scopes().items()}
        store = derive(bench, data, f"removed-{fold}", spaces)
        for scope, rows in spaces.items():
            queries = [i for i in among(data, scope) if folds[i] == fold]
            yield Setting("removed", store, scope, ids(rows), queries)


def small(bench: Bench, data: Set, size: int) -> Iterator[Setting]:
    """Each query in a small store that has its answer, and in another that may not."""
    judged = {name for query in data.queries for name in query.relevant}
    rows = shuffled(row for row in data.corpus if row["_id"] in judged)[:SMALL_DOCUMENTS]
    groups = [rows[i : i + size] for i in range(0, len(rows), size)]
    store = derive(bench, data, f"small-{size}", {str(i): group for i, group in enumerate(groups)})
    for i, group in enumerate(groups):
        asked = ids(group) | ids(groups[i - 1])
        queries = [j for j, query in enumerate(data.queries) if query.relevant & asked]
        yield Setting(str(size), store, str(i), ids(group), queries)


def run(bench: Bench, data: Set, mixes: Ways, variants: Ways) -> list[Outcome]:
    """Runs the mixes everywhere, and the variants in the whole set."""
    read(bench, data)
    settings = [*whole(bench, data), *removed(bench, data)]
    settings += [setting for size in SMALL_SIZES for setting in small(bench, data, size)]
    trials = [
        (setting, way, options)
        for setting in settings
        for way, options in {**mixes, **(variants if setting.kind == "whole" else {})}.items()
    ]
    plan = bench.work / f"{data.name}-plan.json"
    wanted = [
        {"store": str(bench.work / s.store), "space": f"in-{s.space}", "queries": s.queries, **how}
        for s, _, how in trials
    ]
    plan.write_text(json.dumps({"queries": [q.text for q in data.queries], "trials": wanted}))
    asked = [(s, way, data.queries[i]) for s, way, _ in trials for i in s.queries]
    return [
        Outcome(s.kind, way, query, bool(query.relevant & s.documents), record)
        for (s, way, query), record in zip(
            asked, bench.tool("trials", data.name, plan), strict=True
        )
    ]
