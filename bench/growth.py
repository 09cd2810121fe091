"""How the time and memory of each command grow with the store. No model runs."""

import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import Bench, Record, print_table, run
from scale import MIB, chunks

SIZES = (10_000, 100_000, 1_000_000)
STORE = "growth"
ROUNDS = 5
RARE = "quokka"  # in ten passages, whatever the size


def passages(bench: Bench, n: int) -> Iterator[Record]:
    """The books over and over, with a number that makes each passage a different one."""
    for i, chunk in enumerate(itertools.islice(itertools.cycle(chunks(bench)), n)):
        yield {"_id": str(i), "text": f"{chunk['text']} {i if i % (n // 10) else RARE}"}


def measure(bench: Bench, *arguments: str | Path, rounds: int = ROUNDS) -> str:
    """A "{}" in an argument is the round's number. GNU time forks the command, whose peak would
    otherwise start from this process's."""
    peak = bench.work / "peak"
    start: list[str | Path] = ["time", "--format=%M", f"--output={peak}", bench.build / "engram"]
    start += ["--store", bench.place(STORE)]
    seconds, peaks = [], []
    for i in range(rounds):
        seconds.append(run([*start, *(str(a).format(i + 1) for a in arguments)]).seconds)
        peaks.append(int(peak.read_text()) << 10)
    return f"{1e3 * median(seconds):,.0f} ms, {max(peaks) // MIB} MiB"


def column(bench: Bench, n: int) -> dict[str, str]:
    shutil.rmtree(bench.work / STORE, ignore_errors=True)
    rows = bench.write_rows("growth.jsonl", passages(bench, n))
    cells = {
        "`add --no-read` of them all": measure(bench, "add", "--no-read", rows, rounds=1),
        "`remember` one more": measure(bench, "remember", "--no-read", "Note number {}."),
        "Opening, to `show` one": measure(bench, "show", "{}"),
        "`search`, a word in 10 passages": measure(bench, "search", "--by=words", RARE),
        "`search`, words in 3% of them": measure(
            bench, "search", "--by=words", "whale ship captain"
        ),
        "`list` them all": measure(bench, "list"),
        "`stats`": measure(bench, "stats"),
        "`forget` one": measure(bench, "forget", "{}"),
        "`check`": measure(bench, "check", rounds=1),
        "The catalogue": f"{(bench.work / STORE / 'engram.db').stat().st_size // MIB} MiB",
    }
    shutil.rmtree(bench.work / STORE)
    rows.unlink()
    return cells


def main(bench: Bench) -> None:
    columns = [column(bench, n) for n in SIZES]
    print_table(
        "Time and peak memory of a whole process, by the passages in the store",
        ["", *(f"{n:,}" for n in SIZES)],
        [[name, *(cells[name] for cells in columns)] for name in columns[0]],
    )
