"""Repeat the ENGRAM paper's experiments, and print the results as Markdown."""

import argparse
import os
from pathlib import Path

from . import cka, corpus, crossing, domains, same_model, stability, timing
from .models import Models
from .study import Study

SECTIONS = {
    "vectors": same_model.forms,
    "bins": same_model.bins,
    "power-law": same_model.power_law,
    "domains": domains.domains,
    "strategies": crossing.strategies,
    "anchors": crossing.anchors,
    "stability": stability.stability,
    "cka": cka.cka,
    "extraction": timing.extraction,
}
ENGRAM, DUMP = "engram", "bench/paper_dump"


def parse() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(prog="paper", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help=f"a folder with books/ and {corpus.WIKITEXT}")
    add("--only", action="append", choices=SECTIONS, help="repeatable (default: all)")
    add("--converter-python", type=Path, help="one that can run llama.cpp's converter")
    add("--build", type=Path, default=Path("build"))
    add("--work", type=Path, default=cache / "engram/bench-paper", help="(default: %(default)s)")
    add("--out", type=Path, help="for the plots (default: WORK/results)")
    args = parser.parse_args()
    for pattern in ("books/*.txt", corpus.WIKITEXT):
        if not any(args.data.glob(pattern)):
            parser.error(f"{args.data} has no {pattern}; docs/paper.md says where to get it")
    for program in (ENGRAM, DUMP):
        if not (args.build / program).exists():
            parser.error(f"{args.build / program} is missing; `make bench-paper` builds it")
    return args


def main() -> None:
    args = parse()
    build, out = args.build.resolve(), args.out or args.work / "results"
    for folder in (args.work, out):
        folder.mkdir(parents=True, exist_ok=True)
    models = Models(build / ENGRAM, args.work, args.converter_python)
    study = Study(corpus.load(args.data), models, build / DUMP, args.work, out)
    for name in dict.fromkeys(args.only or SECTIONS):
        SECTIONS[name](study)
    print(f"\nThe plots are in {out}.")


if __name__ == "__main__":
    main()
