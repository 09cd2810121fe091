"""A store in PostgreSQL: the note's gates beside bare SQL, and workers that share a backlog."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from statistics import median

from harness import Bench, Record, print_table
from postgres import Postgres

BACKLOG_BYTES, ROUNDS = 80_000, 2


def beside_bare(records: list[Record], job: str) -> list[str]:
    own = [record for record in records if record["job"] == job]
    ours, bare = (median(record[side] for record in own) for side in ("ours", "bare"))
    return [f"{ours:.3f}", f"{bare:.3f}", f"{ours / bare:.2f}x"]


def gates(bench: Bench, server: Postgres, real: str) -> None:
    def row(blocks: str, records: list[Record]) -> list[str]:
        size = median(record["size"] for record in records if record["job"] == "read")
        times = [*beside_bare(records, "read"), *beside_bare(records, "search")]
        return [blocks, f"{size / 1024:,.0f} KB", str(records[-1]["size"]), *times]

    n_real = bench.engram(real, "stats").records[0]["passages"]
    rows = [row(f"{n_real} real", bench.tool("gates", real, "0", "0"))]
    for n_blocks in (1000, 10_000):
        for size in (32 << 10, 128 << 10):
            records = bench.tool("gates", server.database("gates"), str(n_blocks), str(size))
            rows.append(row(f"{n_blocks:,}", records))
            server.drop_databases()
    header = ["Blocks", "Size", "Sketch", "Read", "Bare", "Ratio", "Top 5", "Bare", "Ratio"]
    print_table("Milliseconds in PostgreSQL", header, rows)


def read_backlog(bench: Bench, url: str, n_workers: int) -> tuple[float, int]:
    """Return tokens per second, from the first start to the last exit, and passages read twice."""
    book = (bench.data / "books/great-expectations.txt").read_text(encoding="utf-8")
    bench.engram(url, "add", "-", text="This has the model studied.")
    bench.engram(url, "add", "--no-read", "-", text=book[:BACKLOG_BYTES])
    n_unread = bench.engram(url, "stats").records[0]["unread"]
    worker = replace(bench, threads=1)
    start = time.perf_counter()
    with ThreadPoolExecutor(n_workers) as pool:
        tallies = list(pool.map(lambda _: worker.engram(url, "read").records[0], range(n_workers)))
    speed = sum(tally["tokens_read"] for tally in tallies) / (time.perf_counter() - start)
    return speed, sum(tally["passages_read"] for tally in tallies) - n_unread


def workers(bench: Bench, server: Postgres) -> None:
    runs = [
        (n, *read_backlog(bench, server.database((turn, n)), n))
        for turn in range(ROUNDS)
        for n in (1, 2)
    ]
    speeds = {n: median(speed for of, speed, _ in runs if of == n) for n in (1, 2)}
    rows = (
        [n, f"{speed:.0f}", f"{speed / speeds[1]:.2f}x", sum(t for of, _, t in runs if of == n)]
        for n, speed in speeds.items()
    )
    print_table("Workers of one thread", ["Workers", "Tokens/s", "Speed", "Read twice"], rows)


def main(bench: Bench) -> None:
    with Postgres() as server:
        workers(bench, server)
        gates(bench, server, server.database((0, 1)))
