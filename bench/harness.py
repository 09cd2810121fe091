"""What the benchmarks share: running Engram, reading data sets, and printing tables."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

Record = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """A finished process."""

    output: str
    seconds: float
    peak_bytes: int

    @property
    def records(self) -> list[Record]:
        return [json.loads(line) for line in self.output.splitlines()]


def run(command: Sequence[str | Path], interrupt_at: str = "", text: str = "") -> Run:
    """Run a command on a text to its successful end, or until its stderr matches a pattern."""
    with TemporaryFile("w+") as given, TemporaryFile("w+") as output:
        given.write(text)
        given.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=given, stdout=output, stderr=subprocess.PIPE, text=True
        )
        errors = ""
        for line in process.stderr or ():
            errors += line
            if interrupt_at and re.match(interrupt_at, line):
                os.kill(process.pid, signal.SIGINT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        # A warning means that something other than the intended path was measured.
        if process.returncode != (-signal.SIGINT if interrupt_at else 0) or "warning:" in errors:
            raise SystemExit(f"{command[0]} failed:\n{errors}")
        output.seek(0)
        return Run(
            output.read(), seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        )


@dataclass(frozen=True)
class Bench:
    """Where things are, and how Engram is to be run."""

    build: Path
    data: Path
    work: Path
    model: str
    threads: int
    sets: Sequence[str] = ()  # of those for retrieval

    def place(self, store: str) -> str | Path:
        return store if "://" in store else self.work / store

    def engram(
        self, store: str, *arguments: str | Path, interrupt_at: str = "", text: str = ""
    ) -> Run:
        options = ["--json", "--model", self.model, "--threads", str(self.threads)]
        program = self.build / "engram"
        return run(
            [program, "--store", self.place(store), *options, *arguments], interrupt_at, text
        )

    def tool(self, name: str, store: str, *arguments: str | Path) -> list[Record]:
        """Run one of the C programs beside this file."""
        common: list[str | Path] = [self.place(store), self.model, str(self.threads)]
        return run([self.build / "bench" / name, *common, *arguments]).records

    def write_rows(self, name: str, rows: Iterable[Record]) -> Path:
        path = self.work / name
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return path


@dataclass(frozen=True)
class DataSet:
    """A retrieval set in BEIR's layout."""

    corpus: list[Record]
    queries: list[Record]
    relevant: dict[str, set[str]]

    @staticmethod
    def load(folder: Path) -> "DataSet":
        def lines(name: str) -> list[str]:
            return (folder / name).read_text(encoding="utf-8").strip().split("\n")

        relevant: dict[str, set[str]] = {}
        for line in lines("qrels.tsv")[1:]:
            query, document, _ = line.split("\t")
            relevant.setdefault(query, set()).add(document)
        corpus, queries = (
            [json.loads(line) for line in lines(name)] for name in ("corpus.jsonl", "queries.jsonl")
        )
        return DataSet(corpus, queries, relevant)


def mean_and_margin(values: Sequence[float]) -> str:
    """The mean, with the half-width of its 95% confidence interval."""
    margin = 1.96 * np.std(values, ddof=1) / np.sqrt(len(values))
    return f"{np.mean(values):+.3f} ± {margin:.3f}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
