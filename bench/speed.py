"""The first token, against rereading and against the floor; reading and generating speed."""

import json
import os
import sys
from statistics import median

from harness import Bench, Record, Run, print_table

QUESTION = (
    "What does the narrator say about the weather, and how do the other people "
    "there respond to it?"
)  # 20 tokens
N_PASSAGES, PASSAGE_TOKENS = 4, 256
DOCUMENT_TOKENS = (1024, 4096, 7680)
ROUNDS = 7
READING_ROUNDS, GENERATING_ROUNDS = 5, 15


def excerpt(bench: Bench, index: int, n_tokens: int) -> str:
    """A stretch of a novel, with its lines unwrapped."""
    book = (bench.data / "books/great-expectations.txt").read_text(encoding="utf-8")
    source = bench.work / "excerpt.txt"
    source.write_text(" ".join(book[50_000 * (index + 1) :][:50_000].split()), encoding="utf-8")
    return str(bench.tool("excerpt", "none", source, str(n_tokens))[0]["text"])


def first_token_ms(run: Run) -> float:
    return float(run.records[0]["ms"]["first_token"])


def duration(ms: float) -> str:
    return f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1e3:.1f} s"


def times(ratio: float) -> str:
    return f"{ratio:.1f}x" if ratio < 10 else f"{ratio:.0f}x"


def uncached(bench: Bench, store: str, ask: list[str]) -> str:
    """The first token once the operating system has had to forget the KV files."""
    if sys.platform != "linux":
        return "not measured"
    os.sync()
    for path in (bench.work / store).glob("kv/*/*"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return duration(first_token_ms(bench.engram(store, *ask)))


def compare(bench: Bench, store: str, document: str, reread_rounds: int) -> list[str]:
    """Each round is a new process. Figures are medians, though a long reread has one round."""
    ask = ["ask", QUESTION, "--max-tokens", "1", *(["--in", document] if document else [])]
    bench.engram(store, *ask)  # the first use of a document stores its prefix
    restored: list[Run] = []
    reread: list[Run] = []
    floors: list[Record] = []
    singles: list[Record] = []
    for turn in range(ROUNDS):
        restored.append(bench.engram(store, *ask))
        floors += bench.tool("floor", store, QUESTION, document, "0")
        singles += bench.tool("floor", store, QUESTION, document, "1")
        if turn < reread_rounds:
            reread.append(bench.engram(store, *ask, "--reread"))

    tokens = restored[0].records[0]["tokens"]
    ours, theirs = (median(map(first_token_ms, runs)) for runs in (restored, reread))
    our_wall, their_wall = (median(run.seconds for run in runs) for runs in (restored, reread))
    of_floor = median(row["first_token"] / row["floor"] for row in floors)
    one_token = median(row["first_token"] for row in singles)
    return [
        "`ask --in`" if document else "`ask`",
        f"{tokens['restored']} + {tokens['evaluated']}",
        duration(ours),
        duration(theirs),
        times(theirs / ours),
        times(theirs / one_token),
        f"{our_wall:.2f} s, {their_wall / our_wall:.1f}x",
        f"{of_floor:.2f}x",
        uncached(bench, store, ask),
    ]


def first_token(bench: Bench) -> None:
    passages = ({"_id": i, "text": excerpt(bench, i, PASSAGE_TOKENS)} for i in range(N_PASSAGES))
    bench.engram("passages", "add", bench.write_rows("passages.jsonl", passages))
    rows = [compare(bench, "passages", "", 3)]

    documents = ({"_id": n, "text": excerpt(bench, i, n)} for i, n in enumerate(DOCUMENT_TOKENS))
    bench.engram("documents", "add", "--no-read", bench.write_rows("documents.jsonl", documents))
    rows += [compare(bench, "documents", str(n), 3 if n < 2048 else 1) for n in DOCUMENT_TOKENS]
    header = ["Command", "Restored + evaluated", "First token", "`--reread`", "Sooner"]
    header += ["With one new token", "Whole process", "Of the floor", "KV not in memory"]
    print_table("First token", header, rows)


def throughput(bench: Bench) -> None:
    passages = bench.work / "throughput.json"
    passages.write_text(json.dumps([excerpt(bench, i, 160 + 16 * i) for i in range(6)]))
    counts = str(READING_ROUNDS), str(GENERATING_ROUNDS)
    jobs: dict[str, list[Record]] = {}
    for turn in bench.tool("throughput", "throughput", passages, *counts):
        jobs.setdefault(turn["job"], []).append(turn)

    rows = []
    for job, turns in jobs.items():
        speeds = [f"{median(turn[who] for turn in turns):.1f}" for who in ("engram", "llama")]
        rows.append([job, *speeds, f"{median(t['engram'] / t['llama'] for t in turns):.2f}x"])
    print_table("Tokens per second", ["Job", "Engram", "llama.cpp", "Median ratio of a pair"], rows)
