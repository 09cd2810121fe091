"""Run Engram's benchmarks, and print their results as Markdown. See docs/benchmarks.md."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import answers
import retrieval
import scale
import speed
from harness import Bench

PARTS = {
    "first-token": speed.first_token,
    "throughput": speed.throughput,
    "words": scale.words,
    "memory": scale.memory,
    "retrieval": retrieval.main,
    "answers": answers.main,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with books/, locomo/ and xquad-en/")
    parser.add_argument("--only", action="append", choices=PARTS, help="repeatable (default: all)")
    parser.add_argument("--model", default="smollm2-135m")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--work", type=Path, help="keep the stores here, to spare rereading them")
    args = parser.parse_args()
    for name in ("books", "locomo", "xquad-en"):
        if not (args.data / name).is_dir():
            parser.error(f"{args.data} has no {name}/; docs/benchmarks.md says where to get it")

    with TemporaryDirectory() as scratch:
        bench = Bench(args.build, args.data, args.work or Path(scratch), args.model, args.threads)
        bench.work.mkdir(parents=True, exist_ok=True)
        print(f"Model {bench.model}, {bench.threads} threads.")
        for name in args.only or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
