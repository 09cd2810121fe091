"""Whether verdicts on some questions harm the others. See docs/search.md."""

import shutil
from collections.abc import Sequence

import numpy as np

import sets
from harness import Bench, print_table
from retrieval import ndcg
from sets import Query, Set

STORE = "feedback"


def rankings(bench: Bench, queries: Sequence[Query]) -> list[list[str]]:
    """By words, since verdicts act alike on every signal, and this one needs no reading."""
    rows = (
        {"_id": i, "text": q.text, "where": {"conversation_id": q.scope}}
        if q.scope != "default"
        else {"_id": i, "text": q.text}
        for i, q in enumerate(queries)
    )
    file = bench.write_rows("queries.jsonl", rows)
    results = bench.engram(STORE, "search", "--by", "words", "-k", "30", "--queries", file).records
    return [list(dict.fromkeys(hit["id"] for hit in result["hits"])) for result in results]


def scores(bench: Bench, queries: Sequence[Query]) -> list[float]:
    return [ndcg(r, q.relevant) for r, q in zip(rankings(bench, queries), queries, strict=True)]


def measure(bench: Bench, data: Set) -> list[object]:
    """Every other question's first hit gets its true verdict."""
    shutil.rmtree(bench.work / STORE, ignore_errors=True)
    bench.engram(STORE, "add", "--no-read", bench.write_rows("corpus.jsonl", data.corpus))
    judged, others = data.queries[::2], data.queries[1::2]
    before = scores(bench, others)
    verdicts = [(q, r[0]) for q, r in zip(judged, rankings(bench, judged), strict=True) if r]
    for query, first in verdicts:
        verdict = "--right" if first in query.relevant else "--wrong"
        bench.engram(STORE, "feedback", verdict, "--", query.text, first)

    wrong = [(query, first) for query, first in verdicts if first not in query.relevant]
    again = rankings(bench, [query for query, _ in wrong])
    n_found = sum(first in ranking for (_, first), ranking in zip(wrong, again, strict=True))
    change = np.subtract(scores(bench, others), before)
    counts = [len(verdicts), len(wrong), n_found, len(others), sum(change > 0), sum(change < 0)]
    return [data.name, *counts, f"{change.mean():+.4f}"]


def main(bench: Bench) -> None:
    header = ["Set", "Verdicts", "Wrong", "Still found", "Other questions", "Better", "Worse"]
    rows = (measure(bench, sets.load(bench.data, name)) for name in bench.sets)
    print_table("Feedback", [*header, "nDCG@10"], rows)
