"""Measure libengram_vec beside its peers, and print the results as Markdown."""

import argparse
import json
import os
import platform
import re
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from harness import print_table

from .datasets import Shelf
from .roster import Binaries
from .sections import SEARCH_SETS, SECTIONS, Bench
from .targets import Results, summary

PEERS = ("turbovec", "faiss-cpu", "rabitqlib", "usearch")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def parse() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(prog="vec", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a folder with books/")
    add("--only", action="append", choices=SECTIONS, help="repeatable (default: all)")
    add("--set", action="append", choices=SEARCH_SETS, help="to search; repeatable (default: all)")
    add("--threads", action="append", type=positive, help="repeatable (default: 1 and 2)")
    add("--rounds", type=positive, default=7, help="of timing (default: %(default)s)")
    add("--without", type=pattern, metavar="REGEX", help="leave out indexes, as in 'engram hnsw'")
    add("--slow", action="store_true", help="add the peers that take hours in all to build")
    add("--prepare", action="store_true", help="build and find the recall, but time nothing")
    add("--build", type=Path, default=Path("build"))
    add("--work", type=Path, default=cache / "engram/bench-vec", help="(default: %(default)s)")
    add("--out", type=Path, help="for results.json and the plots (default: WORK/results)")
    args = parser.parse_args()
    if not (args.data / "books").is_dir():
        parser.error(f"{args.data} has no books/; docs/benchmarks.md says where to get it")
    for binary in vars(Binaries.under(args.build)).values():
        if not binary.exists():
            parser.error(f"{binary} is missing; `make bench-vec` builds it")
    return args


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return found[1] if found else platform.machine()


def main() -> None:
    args = parse()
    bench = Bench(
        Shelf(args.data / "books", args.work),
        Binaries.under(args.build),
        out=args.out or args.work / "results",
        data_sets=list(dict.fromkeys(args.set or SEARCH_SETS)),
        threads=sorted(set(args.threads or (1, 2))),
        rounds=0 if args.prepare else args.rounds,
        without=args.without,
        slow=args.slow,
    )
    bench.out.mkdir(parents=True, exist_ok=True)
    setup = ", ".join([processor(), *(f"{name} {metadata.version(name)}" for name in PEERS)])
    if args.without:
        setup += f"; without the indexes that match `{args.without.pattern}`"
    print(f"{setup}.")
    for name in dict.fromkeys(args.only or SECTIONS):
        SECTIONS[name](bench)
    if args.prepare:
        return

    kept = {name: getattr(bench, name) for name in ("points", "lanes", "encodings")}
    record = json.dumps({"setup": setup, **kept}, default=asdict, indent=1)
    (bench.out / "results.json").write_text(record + "\n")
    rows = summary(Results(bench.points, bench.encodings))
    print_table("Targets", ["Target", "Case", "Measured", "Met"], rows)
    print(f"\nThe plots and results.json are in {bench.out}.")


if __name__ == "__main__":
    main()
