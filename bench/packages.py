"""What Python and the wheel cost, against C and a native build. See docs/python.md.

It installs the wheel that `make wheel` left in the build's dist/.
"""

import json
import resource
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from harness import Bench, DataSet, print_table, run

ROUNDS = 9
N_QUERIES = 40
N_READ = 10  # documents in each round of reading
N_STARTS = 200

# searching.c, in Python.
SEARCHING = """
import sys, time, engram
with engram.Memory(sys.argv[1], threads=int(sys.argv[2])) as memory:
    for query in sys.stdin.read().splitlines():
        start = time.perf_counter()
        memory.search(query, by=sys.argv[3])
        print((time.perf_counter() - start) * 1000)
"""


def install_wheel(bench: Bench) -> Path:
    wheels = list((bench.build / "dist").glob("*.whl"))
    if len(wheels) != 1:
        raise SystemExit(f"{bench.build}/dist must hold one wheel; run `make wheel`")
    venv = bench.work / "wheel"
    subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
    run([venv / "bin/pip", "install", "--quiet", *wheels])
    return venv / "bin"


def in_turns(
    sides: Sequence[Callable[[], float]], rounds: int
) -> list[tuple[list[float], list[float]]]:
    """Each side's figures and CPU seconds, after a round to warm up. The lead alternates."""
    results: list[tuple[list[float], list[float]]] = [([], []) for _ in sides]
    for turn in range(-1, rounds):
        for side, (figures, seconds) in list(zip(sides, results, strict=True))[
            :: (-1) ** (turn % 2)
        ]:
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            figure = side()
            if turn >= 0:
                figures.append(figure)
                seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return results


def spread(values: Sequence[float], form: str) -> str:
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def searching(bench: Bench, data: DataSet, wheel: Path) -> None:
    bench.engram("packages", "add", bench.data / "xquad-en/corpus.jsonl")
    queries = "".join(" ".join(q["text"].split()) + "\n" for q in data.queries[:N_QUERIES])
    # Both sides use the same library.
    python: list[str | Path] = ["env", f"ENGRAM_LIBRARY_DIR={bench.build}/lib", wheel / "python"]

    def side(by: str, *program: str | Path) -> Callable[[], float]:
        command = [*program, bench.place("packages"), str(bench.threads), by]
        return lambda: median(map(float, run(command, text=queries).output.split()))

    rows = []
    for by in ("auto", "words"):
        sides = [side(by, bench.build / "bench/searching"), side(by, *python, "-c", SEARCHING)]
        (c, _), (ours, _) = in_turns(sides, ROUNDS)
        more = [b - a for a, b in zip(c, ours, strict=True)]
        rows.append([by, f"{median(c):.2f}", f"{median(ours):.2f}", spread(more, "+.2f")])
    print_table("Milliseconds for a search", ["By", "C", "Python", "Difference"], rows)


def reading(bench: Bench, data: DataSet, wheel: Path) -> None:
    corpus, store = bench.write_rows("some.jsonl", data.corpus[:N_READ]), bench.work / "reading"

    def side(program: Path) -> Callable[[], float]:
        def read() -> float:
            shutil.rmtree(store, ignore_errors=True)
            options = ["--json", "--model", bench.model, "--threads", str(bench.threads)]
            done = run([program, "--store", store, *options, "add", corpus])
            return float(json.loads(done.output)["tokens_read"] / done.seconds)

        return read

    sides = [side(bench.build / "engram"), side(wheel / "engram")]
    (native, native_cpu), (ours, our_cpu) = in_turns(sides, ROUNDS)
    ratios = [b / a for a, b in zip(native, ours, strict=True)]
    by_cpu = [a / b for a, b in zip(native_cpu, our_cpu, strict=True)]
    row = [f"{median(native):.0f}", f"{median(ours):.0f}", spread(ratios, ".2f")]
    header = ["Native", "Wheel", "Ratio", "By CPU time"]
    print_table("Tokens read in a second", header, [[*row, spread(by_cpu, ".2f")]])


def starting(bench: Bench, wheel: Path) -> None:
    def side(program: Path) -> Callable[[], float]:
        return lambda: run([program, "--version"]).seconds * 1000

    times = in_turns([side(bench.build / "engram"), side(wheel / "engram")], N_STARTS)
    row = [f"{median(figures):.1f}" for figures, _ in times]
    print_table("Milliseconds for `engram --version`", ["Native", "Wheel"], [row])


def main(bench: Bench) -> None:
    data, wheel = DataSet.load(bench.data / "xquad-en"), install_wheel(bench)
    searching(bench, data, wheel)
    reading(bench, data, wheel)
    starting(bench, wheel)
