"""`engram serve`: what HTTP adds to a search, and a crowd of clients."""

import http.client
import itertools
import json
import random
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from statistics import median
from urllib.parse import urlsplit

import numpy as np

from agents import N_MEMORIES, memories, questions, resident_bytes, stock
from harness import Bench, DataSet, Record, print_table, run
from packages import in_turns, spread

N_CLIENTS, SECONDS, N_QUERIES, ROUNDS = 64, 60, 100, 7


@contextmanager
def serving(bench: Bench, store: str) -> Iterator[tuple[str, int]]:
    """Its address, and its process."""
    options = ["--json", "--model", bench.model, "--threads", str(bench.threads), "--port", "0"]
    command = [bench.build / "engram", "serve", "--store", bench.place(store), *options]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield urlsplit(json.loads(process.stdout.readline())["listening"]).netloc, process.pid
        finally:
            process.terminate()


def post(link: http.client.HTTPConnection, path: str, body: Record) -> tuple[int, bytes, float]:
    data, start = json.dumps(body).encode(), time.perf_counter()
    link.request("POST", path, data)
    response = link.getresponse()
    return response.status, response.read(), (time.perf_counter() - start) * 1e3


def overhead(bench: Bench) -> None:
    bench.engram("packages", "add", bench.data / "xquad-en/corpus.jsonl")
    rows = DataSet.load(bench.data / "xquad-en").queries[:N_QUERIES]
    queries = [" ".join(row["text"].split()) for row in rows]
    table = []
    with serving(bench, "packages") as (address, _):
        for by in ("auto", "words"):

            def in_c(by: str = by) -> float:
                program = [bench.build / "bench/searching", bench.place("packages")]
                done = run([*program, str(bench.threads), by], text="\n".join(queries))
                return median(map(float, done.output.split()))

            def over_http(by: str = by) -> float:
                with closing(http.client.HTTPConnection(address)) as link:
                    replies = [post(link, "/v1/search", {"query": q, "by": by}) for q in queries]
                assert all(status == 200 for status, _, _ in replies)
                return median(ms for _, _, ms in replies)

            (c, _), (ours, _) = in_turns([in_c, over_http], ROUNDS)
            more = [b - a for a, b in zip(c, ours, strict=True)]
            table.append([by, f"{median(c):.2f}", f"{median(ours):.2f}", spread(more, "+.2f")])
    print_table("Milliseconds for a search", ["By", "C", "HTTP", "Difference"], table)


def crowd(bench: Bench) -> None:
    texts, queries = memories(bench), questions(bench)
    stock(bench, "crowd", texts)
    numbers = itertools.count(N_MEMORIES)
    stored: set[str] = set()
    outcomes: dict[str, list[tuple[int, float]]] = {"/v1/search": [], "/v1/documents": []}

    def visit(seed: int) -> None:
        choose = random.Random(seed)
        with closing(http.client.HTTPConnection(address)) as link:
            while time.monotonic() < end:
                path, body = "/v1/search", {"query": choose.choice(queries), "by": "words"}
                if choose.random() < 0.2:
                    n = next(numbers)
                    path, body = "/v1/documents", {"id": f"m{n}", "text": texts[n % len(texts)]}
                status, _, ms = post(link, path, dict(body))
                outcomes[path].append((status, ms))
                if status == 200 and "id" in body:
                    stored.add(body["id"])

    with serving(bench, "crowd") as (address, pid), ThreadPoolExecutor(N_CLIENTS) as pool:
        end, sizes = time.monotonic() + SECONDS, []
        visits = pool.map(visit, range(N_CLIENTS))
        for _ in range(6):
            time.sleep(SECONDS / 6)
            sizes.append(f"{resident_bytes(pid) / 2**20:.0f}")
        list(visits)
    lost = stored - {row["id"] for row in bench.engram("crowd", "list").records}
    rows = [
        [
            path,
            dict(Counter(s for s, _ in got)),
            *(f"{ms:.0f}" for ms in np.percentile([t for _, t in got], [50, 99])),
        ]
        for path, got in outcomes.items()
    ]
    print_table(
        f"{N_CLIENTS} clients for {SECONDS} s", ["Route", "Statuses", "p50, ms", "p99"], rows
    )
    print(f"\nLost writes: {len(lost)}. MiB, every {SECONDS // 6} s: {', '.join(sizes)}.")


def main(bench: Bench) -> None:
    overhead(bench)
    crowd(bench)
