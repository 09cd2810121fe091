"""Search quality and confidence, beside BM25 and a text embedder. See docs/search.md."""

import json
import math
from collections.abc import Iterable, Sequence

import numpy as np

import baselines
import sets
import trials
from harness import Bench, mean_and_margin, print_table
from sets import Query, Set
from trials import Outcome

DEPTH = 10
SHOWN = ("words", "attention", "fingerprint", "embedding", "default", "with embedder")
LEVELS = {"high": 2, "medium": 1, "low": 0}
BM25, HYBRID = "BM25", "BM25 + MiniLM"

Scores = dict[str, list[float]]  # for each way of ranking, the nDCG of each query


def ndcg(ranking: Sequence[str], relevant: frozenset[str]) -> float:
    discounts = [1 / math.log2(rank + 2) for rank in range(DEPTH)]
    gain = sum(d for d, document in zip(discounts, ranking, strict=False) if document in relevant)
    return gain / sum(discounts[: len(relevant)])


def embed(bench: Bench, data: Set, texts: Iterable[str]) -> baselines.Scores:
    path = bench.work / f"{data.name}-texts.json"
    path.write_text(json.dumps(list(texts)))
    vectors = np.array([record["vector"] for record in bench.tool("embed", data.name, path)])
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def score_baselines(bench: Bench, data: Set) -> tuple[list[Query], Scores]:
    """The queries come scope by scope, as those of the trials do."""
    asked: list[Query] = []
    scores: Scores = {BM25: [], HYBRID: []}
    for scope, rows in data.scopes().items():
        queries = [query for query in data.queries if query.scope == scope]
        texts = [query.text for query in queries]
        words = baselines.bm25(rows, texts)
        documents = embed(bench, data, (f"{row['title']} {row['text']}" for row in rows))
        hybrid = baselines.fuse(words, embed(bench, data, texts) @ documents.T)
        for name, matrix in ((BM25, words), (HYBRID, hybrid)):
            orders = np.argsort(-matrix, kind="stable")[:, :DEPTH]
            for query, order in zip(queries, orders, strict=True):
                scores[name].append(ndcg([rows[i]["_id"] for i in order], query.relevant))
        asked += queries
    return asked, scores


def score(bench: Bench, data: Set, outcomes: Iterable[Outcome]) -> dict[str, Scores]:
    """Of the queries that chose no setting, and of all."""
    asked, scores = score_baselines(bench, data)
    for o in outcomes:
        if o.kind == "whole":
            scores.setdefault(o.way, []).append(ndcg(o.ranking, o.query.relevant))
    kept = [query.held_out for query in asked]
    return {
        "held out": {way: np.array(s)[kept].tolist() for way, s in scores.items()},
        "all": scores,
    }


def gain(scores: Scores, way: str, other: str) -> str:
    return mean_and_margin(np.subtract(scores[way], scores[other]).tolist())


def print_quality(results: dict[str, dict[str, Scores]]) -> None:
    ways = (BM25, HYBRID, *SHOWN)
    pairs = (("default", BM25), ("default", HYBRID), ("with embedder", HYBRID))
    for part in ("held out", "all"):
        chosen = {name: parts[part] for name, parts in results.items()}
        print_table(
            f"nDCG@10, {part}",
            ["Set", "Queries", *ways],
            ([n, len(s[BM25]), *(f"{np.mean(s[w]):.3f}" for w in ways)] for n, s in chosen.items()),
        )
        print_table(
            f"Differences, {part}",
            ["Set", *(f"{way} less {other}" for way, other in pairs)],
            ([name, *(gain(s, *pair) for pair in pairs)] for name, s in chosen.items()),
        )
    variants = list(trials.VARIANTS)
    print_table(
        "Less the default, held out",
        ["Set", *variants],
        (
            [n, *(gain(r["held out"], way, "default") for way in variants)]
            for n, r in results.items()
        ),
    )


def percent(flags: Sequence[bool]) -> str:
    return f"{100 * np.mean(flags):.1f}%" if flags else "none"


def levels(outcomes: Sequence[Outcome]) -> list[str]:
    """Of those that can be answered: each level's share, and how often it is right. Then the share
    of the others that get `high`."""
    cells = []
    for level in LEVELS.values():
        at = [(o.record["level"] == level, o.right) for o in outcomes if o.answerable]
        cells += [percent([hit for hit, _ in at]), percent([right for hit, right in at if hit])]
    unanswerable = [o.record["level"] == LEVELS["high"] for o in outcomes if not o.answerable]
    return [*cells, percent(unanswerable)]


def print_confidence(results: dict[str, list[Outcome]]) -> None:
    header = [cell for level in LEVELS for cell in (level, "right")] + ["high with no answer"]
    held = {name: [o for o in all_ if o.query.held_out] for name, all_ in results.items()}
    for way in ("default", "with embedder", "words"):
        rows = (
            [name, *levels([o for o in outcomes if o.way == way and o.kind in trials.FULL_SIZED])]
            for name, outcomes in held.items()
        )
        print_table(f"Confidence, {way}, held out", ["Set", *header], rows)
    pooled = [o for outcomes in held.values() for o in outcomes if o.way == "default"]
    print_table(
        "Confidence in small stores, default, held out",
        ["Documents", *header],
        ([n, *levels([o for o in pooled if o.kind == str(n)])] for n in trials.SMALL_SIZES),
    )


def main(bench: Bench) -> None:
    loaded = [sets.load(bench.data, name) for name in bench.sets]
    mixes = {way: trials.MIXES[way] for way in SHOWN}
    outcomes = {data.name: trials.run(bench, data, mixes, trials.VARIANTS) for data in loaded}
    print_quality({data.name: score(bench, data, outcomes[data.name]) for data in loaded})
    print_confidence(outcomes)
