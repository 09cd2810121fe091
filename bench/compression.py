"""The codecs of passages' KV: their size, what they do to predictions, and their speed."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

import speed
from harness import Bench, DataSet, Record, print_table

PASSAGE = 512  # tokens that are coded
SEQUEL = 128  # ... and that are predicted from them
N_EXCERPTS = 4  # from each set
CHARACTERS = 4000  # enough for both
CODECS = ("f16", "int8", "hadamard:4,4,plain", "hadamard:5,3", "auto", "cold", "q8_0", "q4_0")
TIMED = ("f16", "int8", "auto", "cold")
ROUNDS = 5  # of a whole question


def texts(data: Path) -> dict[str, str]:
    books = sorted((data / "books").glob("*.txt"))
    return {
        "WikiText-2": (data / "wikitext-2-raw/wiki.test.raw").read_text(encoding="utf-8"),
        "Books": "".join(book.read_text(encoding="utf-8") for book in books),
        "German": "\n".join(row["text"] for row in DataSet.load(data / "xquad-de").corpus),
    }


def excerpts(data: Path, n: int, tuning: bool = False) -> list[Record]:
    """Evenly spaced through the second half of each set. Settings were chosen on the first."""
    rows = []
    for name, text in texts(data).items():
        for i in range(n):
            place = (i + 0.5) / n / 2 + (0 if tuning else 0.5)
            start = text.index(". ", int(place * len(text))) + 2
            rows.append({"set": name, "text": text[start : start + CHARACTERS].lstrip()})
    return rows


def measure(bench: Bench, codecs: Sequence[str], rows: list[Record]) -> list[Record]:
    plan = bench.work / "codecs.json"
    plan.write_text(
        json.dumps({"codecs": codecs, "passage": PASSAGE, "sequel": SEQUEL, "excerpts": rows})
    )
    return bench.tool("distortion", "codecs", plan)


def summarise(records: list[Record], codec: str, sets: Sequence[str]) -> list[str]:
    own = [row for row in records if row.get("codec") == codec]
    ratio = sum(row["plain"] for row in own) / sum(row["bytes"] for row in own)
    cosine = f"{np.mean([row['cosine'] for row in own]):.5f}" if "cosine" in own[0] else ""
    cells = []
    for name in sets:
        losses = [row["kl"] for row in own if row["set"] == name]
        margin = 1.96 * np.std(losses, ddof=1) / np.sqrt(len(losses))
        cells.append(f"{np.mean(losses):.4f} ± {margin:.4f}")
    return [f"`{codec}`", f"{ratio:.2f}x", cosine, *cells]


def report(records: list[Record], codecs: Sequence[str]) -> None:
    sets = list(dict.fromkeys(row["set"] for row in records if "set" in row))
    print_table(
        f"Mean KL over {SEQUEL} tokens, after {PASSAGE} coded ones",
        ["Codec", "Smaller than f16", "Cosine", *sets],
        [summarise(records, codec, sets) for codec in codecs],
    )
    print_table(
        "Codebooks",
        ["Codec", "Settled on", "Size", "KL on the built-in text", "f16's"],
        [
            [
                f"`{row['fitted']}`",
                row["as"],
                f"{row['bytes'] / 1024:.0f} KiB",
                f"{row['kl']:.4f}",
                f"{row['floor']:.4f}",
            ]
            for row in records
            if "fitted" in row
        ],
    )


def quality(bench: Bench) -> None:
    report(measure(bench, CODECS, excerpts(bench.data, N_EXCERPTS)), CODECS)


def decoding(bench: Bench, passages: list[str]) -> None:
    plan = bench.work / "decoding.json"
    plan.write_text(
        json.dumps({"codecs": TIMED, "passage": speed.PASSAGE_TOKENS - 1, "texts": passages})
    )
    rows = []
    for threads in sorted({1, bench.threads}):
        records = replace(bench, threads=threads).tool("decoding", "codecs", plan)
        for codec in TIMED:
            own = [row for row in records if row["codec"] == codec]
            rows.append(
                [
                    f"`{codec}`",
                    threads,
                    f"{median(row['decode'] for row in own):.1f} ms",
                    f"{median(row['decode'] / row['copy'] for row in own):.1f}x",
                    f"{median(row['decode'] / row['copy_to_new'] for row in own):.1f}x",
                    f"{median(row['encode'] / row['read'] for row in own):.1%}",
                ]
            )
    header = ["Codec", "Threads", "Decoding", "Of `memcpy`", "... into new memory"]
    print_table("Speed", [*header, "Encoding, as a share of reading"], rows)


def first_token(bench: Bench, passages: list[str]) -> None:
    corpus = bench.write_rows(
        "coded.jsonl", ({"_id": i, "text": t} for i, t in enumerate(passages))
    )
    ask = ["ask", speed.QUESTION, "--max-tokens", "1"]
    for codec in TIMED:
        bench.engram(f"coded-{codec}", "add", "--codec", codec, corpus)
    times: dict[str, list[float]] = {name: [] for name in (*TIMED, "reread")}
    for _ in range(ROUNDS):
        for codec in TIMED:
            times[codec].append(speed.first_token_ms(bench.engram(f"coded-{codec}", *ask)))
        times["reread"].append(speed.first_token_ms(bench.engram("coded-f16", *ask, "--reread")))
    reread = median(times.pop("reread"))
    print_table(
        f"First token, against {speed.duration(reread)} for rereading",
        ["Codec", "First token", "Sooner"],
        [
            [f"`{k}`", speed.duration(median(t)), speed.times(reread / median(t))]
            for k, t in times.items()
        ],
    )


def timing(bench: Bench) -> None:
    passages = [speed.excerpt(bench, i, speed.PASSAGE_TOKENS) for i in range(speed.N_PASSAGES)]
    decoding(bench, passages)
    first_token(bench, passages)


def main(bench: Bench) -> None:
    quality(bench)
    timing(bench)
