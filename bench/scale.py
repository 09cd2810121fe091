"""Large inputs: a word search in 100,000 passages, and the memory that `add` needs."""

import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import Bench, Record, print_table, run

N_PASSAGES, PASSAGE_CHARS = 100_000, 300
ROUNDS = 21
QUERIES = ("harpoon", "whale ship captain", "letter marriage father money house")
LARGEST_DOCUMENT = 255 << 20
MIB = 1 << 20


def books(bench: Bench) -> list[str]:
    paths = sorted((bench.data / "books").glob("*.txt"))
    return [path.read_text(encoding="utf-8") for path in paths]


TEXT = "(SELECT text FROM passages WHERE id = terms.rowid)"


def chunks(bench: Bench) -> Iterator[Record]:
    for number, text in enumerate(books(bench)):
        for start in range(0, len(text), PASSAGE_CHARS):
            yield {"_id": f"{number}:{start}", "text": text[start : start + PASSAGE_CHARS]}


def words(bench: Bench) -> None:
    rows = bench.write_rows("chunks.jsonl", itertools.islice(chunks(bench), N_PASSAGES))
    bench.engram("chunks", "add", "--no-read", rows)
    shell: list[str | Path] = ["sqlite3", bench.work / "chunks/engram.db"]

    table = []
    for query in QUERIES:
        match = "FROM terms WHERE terms MATCH '" + " OR ".join(query.split()) + "'"
        times = [
            (
                bench.engram("chunks", "search", query, "--by", "words").seconds,
                run([*shell, f"SELECT rowid, {TEXT} {match} ORDER BY rank LIMIT 10"]).seconds,
            )
            for _ in range(ROUNDS)
        ]
        ours, theirs = (1e3 * median(column) for column in zip(*times, strict=True))
        n_matches = run([*shell, f"SELECT count(*) {match}"]).output.strip()
        table.append([query, n_matches, f"{ours:.1f}", f"{theirs:.1f}", f"{ours - theirs:+.1f}"])
    print_table(
        f"`search --by words` in {N_PASSAGES:,} passages: whole process, ms",
        ["Query", "Matches", "Engram", "`sqlite3`", "Difference"],
        table,
    )


def memory(bench: Bench) -> None:
    """Reading it all would take days, so `add` is interrupted once the model is well under way."""
    document = bench.work / "largest.txt"
    with document.open("wb") as file:
        for path in itertools.cycle(sorted((bench.data / "books").glob("*.txt"))):
            if file.tell() + path.stat().st_size > LARGEST_DOCUMENT:
                break
            file.write(path.read_bytes())

    model = Path(bench.engram("largest", "pull", bench.model).records[0]["path"]).stat().st_size
    shutil.rmtree(bench.work / "largest", ignore_errors=True)
    added = bench.engram("largest", "add", document, interrupt_at=r"reading: \d+% of")
    print_table(
        "Peak memory of `add`, MiB",
        ["Input", "Peak", "Model", "Beyond the model"],
        [
            [
                n // MIB
                for n in (
                    document.stat().st_size,
                    added.peak_bytes,
                    model,
                    added.peak_bytes - model,
                )
            ]
        ],
    )
    shutil.rmtree(bench.work / "largest")
    document.unlink()
