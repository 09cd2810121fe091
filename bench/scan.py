"""What a search costs beyond the model's pass over the query, as a store grows."""

import shutil
from collections.abc import Sequence
from statistics import median

import sets
from harness import Bench, Record, print_table

SOURCE = "xquad-en"
COPIES = (1, 4, 8, 24, 240)  # the last two are about 1M and 10M tokens
N_QUERIES, N_PROCESSES = 200, 9


def grow(bench: Bench, corpus: Sequence[Record], copies: range) -> None:
    """Adds copies under other titles, which makes them other passages, and lends them keys."""
    rows = (
        {"_id": f"{row['_id']}-{copy}", "title": f"{row['title']} {copy}", "text": row["text"]}
        for copy in copies
        for row in corpus
    )
    bench.engram("tiled", "add", "--no-read", bench.write_rows(f"tiled-{copies.stop}.jsonl", rows))
    bench.tool("tile", "tiled")


def medians(results: Sequence[Record]) -> tuple[float, float]:
    """The model's pass, and all the rest of the search."""
    times = [result["ms"] for result in results]
    return median(t["query"] for t in times), median(t["search"] - t["query"] for t in times)


def measure(bench: Bench, queries: Sequence[str]) -> list[str]:
    file = bench.write_rows("queries.jsonl", ({"_id": i, "text": q} for i, q in enumerate(queries)))
    search = ("search", "--embedder", "none")
    model, usual = medians(bench.engram("tiled", *search, "--queries", file).records)
    _, exact = medians(bench.engram("tiled", *search, "--queries", file, "--exact").records)
    first = [
        bench.engram("tiled", *search, "--explain", q).records[0] for q in queries[:N_PROCESSES]
    ]
    stats = bench.engram("tiled", "stats").records[0]
    sizes = [f"{n:,}" for n in (stats["tokens"], stats["passages"], first[0]["examined"])]
    return [*sizes, *(f"{ms:.1f}" for ms in (model, usual, exact, medians(first)[1]))]


def main(bench: Bench) -> None:
    data = sets.load(bench.data, SOURCE)
    sets.read(bench, data)
    shutil.rmtree(bench.work / "tiled", ignore_errors=True)
    (bench.work / "tiled").mkdir()
    shutil.copy(bench.work / SOURCE / "engram.db", bench.work / "tiled")
    bench.engram("tiled", "gc")  # the copy has no KV

    queries = [query.text for query in data.queries[:: len(data.queries) // N_QUERIES]]
    rows = []
    for start, stop in zip((1, *COPIES), COPIES, strict=False):
        if stop > start:
            grow(bench, data.corpus, range(start, stop))
        rows.append(measure(bench, queries[:N_QUERIES]))
    shutil.rmtree(bench.work / "tiled")
    header = ["Tokens", "Passages", "Examined", "The model's pass", "The rest", "With `--exact`"]
    print_table("Search in tiled keys, ms", [*header, "A process's first"], rows)
