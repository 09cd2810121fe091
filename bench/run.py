"""Run Engram's benchmarks, and print their results as Markdown. See docs/benchmarks.md."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import agents
import answers
import calibrate
import compression
import conversing
import crowd
import feedback
import fingerprints
import growth
import packages
import proxying
import retrieval
import routing
import scale
import scan
import serving
import sets
import soak
import speed
from harness import Bench

PARTS = {
    "first-token": speed.first_token,
    "throughput": speed.throughput,
    "words": scale.words,
    "memory": scale.memory,
    "growth": growth.main,
    "retrieval": retrieval.main,
    "feedback": feedback.main,
    "scan": scan.main,
    "fingerprints": fingerprints.main,
    "answers": answers.main,
    "codecs": compression.main,
    "chat": conversing.main,
    "routing": routing.main,
    "postgresql": serving.main,
    "proxy": proxying.main,
    "soak": soak.main,
    "mcp": agents.main,
    "http": crowd.main,
}
# These run only when asked for: the first needs `make wheel`, and the rest choose settings.
EXTRAS = {
    "packages": packages.main,
    "calibrate": calibrate.main,
    "tune-fingerprints": fingerprints.tune,
    "tune-routing": routing.tune,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="see docs/benchmarks.md")
    parser.add_argument("--only", action="append", choices=PARTS | EXTRAS, help="repeatable")
    parser.add_argument("--set", action="append", choices=sets.NAMES, help="repeatable")
    parser.add_argument("--model", default="smollm2-135m")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--work", type=Path, help="keep the stores here, to spare rereading them")
    args = parser.parse_args()
    args.set = args.set or sets.NAMES
    for name in ("books", "wikitext-2-raw", "locomo", "xquad-en", "xquad-de", *args.set):
        if not (args.data / name).is_dir():
            parser.error(f"{args.data} has no {name}/; docs/benchmarks.md says where to get it")
    return args


def main() -> None:
    args = parse_arguments()
    with TemporaryDirectory() as scratch:
        work = args.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        bench = Bench(args.build, args.data, work, args.model, args.threads, args.set)
        print(f"Model {bench.model}, {bench.threads} threads.")
        for name in args.only or PARTS:
            (PARTS | EXTRAS)[name](bench)


if __name__ == "__main__":
    main()
