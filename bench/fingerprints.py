"""Fingerprints: the same document across models, and after editing. See docs/fingerprints.md."""

import argparse
import os
import random
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Bench, Record, print_table

N_DOCUMENTS, N_FEW, N_QUERIES = 2000, 200, 400
N_WORDS = 48  # about 64 tokens
OTHER_MODEL = "smollm2-360m"
KINDS = ("fourier:v1", "fourier", "whitened")
THRESHOLDS = (0.7, 0.8, 0.85, 0.9, 0.95)


def excerpts(text: str) -> list[str]:
    """The start of each paragraph that is long enough."""
    paragraphs = (paragraph.split() for paragraph in re.split(r"\n\s*\n", text))
    return [" ".join(words[:N_WORDS]) for words in paragraphs if len(words) >= N_WORDS]


def documents(data: Path, first: int, count: int) -> list[Record]:
    """From one fixed order, in which Wikipedia and the novels alternate."""
    wiki = (data / "wikitext-2-raw/wiki.test.raw").read_text(encoding="utf-8")
    wiki = re.sub(r" @(.)@ ", r"\1", wiki.replace("\n", "\n\n"))
    wiki = re.sub(r" (?=[,.;:)]|'s)|(?<=\() ", "", wiki)
    novels = (path.read_text(encoding="utf-8") for path in sorted(data.glob("books/*.txt")))
    sources = [sorted(set(excerpts(text))) for text in (wiki, "\n\n".join(novels))]
    for source in sources:
        random.Random(0).shuffle(source)
    return [{"_id": str(i), "text": sources[i % 2][i // 2]} for i in range(first, first + count)]


def edited(rows: list[Record], vocabulary: list[str]) -> list[Record]:
    """Every document with a tenth of its words replaced, dropped or given a neighbour."""
    result = []
    for row in rows:
        chance = random.Random(row["_id"])
        words = row["text"].split()
        for i in chance.sample(range(len(words)), round(len(words) / 10)):
            new = chance.choice(vocabulary)
            words[i] = chance.choice([new, "", f"{words[i]} {new}"])
        result.append({"_id": row["_id"], "text": " ".join(filter(None, words))})
    return result


def stock(bench: Bench, store: str, rows: list[Record], n_edited: int) -> None:
    vocabulary = [word for row in rows for word in row["text"].split()]
    copies = edited(rows[:n_edited], vocabulary)
    bench.engram(store, "add", bench.write_rows(f"{store}.jsonl", rows), "--no-read")
    bench.engram(
        store,
        "add",
        bench.write_rows(f"{store}-few.jsonl", rows[:N_FEW]),
        "--space",
        "few",
        "--no-read",
    )
    bench.engram(
        store, "add", bench.write_rows(f"{store}-edited.jsonl", copies), "--space", "edited"
    )


def share(right: list[bool]) -> str:
    return f"{sum(right) / len(right):.3f} ({sum(right)} of {len(right)})"


def across_models(bench: Bench, rows: list[Record]) -> None:
    other = replace(bench, model=OTHER_MODEL)
    table = []
    for bridge in ("ridge", "fcdb"):
        table.append([bridge])
        for space, n in (("few", N_FEW), ("default", N_QUERIES)):
            queries = bench.write_rows("queries.jsonl", rows[:n])
            search = ("search", "--by", "fingerprint", "-k", "1", "--space", space)
            results = other.engram(
                "prints", *search, "--bridge", bridge, "--queries", queries
            ).records
            table[-1].append(share([r["hits"][0]["id"] == r["query_id"] for r in results]))
    print_table(
        f"The same document, sought by {OTHER_MODEL}: R@1",
        ["Bridge", f"Among {N_FEW}", f"Among {N_DOCUMENTS:,}"],
        table,
    )


def duplicates(bench: Bench, store: str, threshold: float, n_edited: int) -> str:
    """The edited copies that are grouped with their originals, and the documents grouped wrongly."""
    groups = bench.engram(store, "similar", "--duplicates", "--threshold", str(threshold)).records
    leaders = {
        (d["space"], d["id"]): g["duplicates"][0]["id"] for g in groups for d in g["duplicates"]
    }
    found = sum(
        leader == leaders.get(("default", name))
        for (space, name), leader in leaders.items()
        if space == "edited"
    )
    wrong = sum(space == "default" and leader != name for (space, name), leader in leaders.items())
    return f"{found / n_edited:.3f} / {wrong}"


def after_editing(bench: Bench, store: str, rows: list[Record], n_edited: int) -> None:
    recalls, groupings = [], []
    for kind in KINDS:
        bench.engram(store, "read", "--fingerprint", kind)
        right = []
        for row in rows[:n_edited]:
            similar = ("similar", row["_id"], "--from", "edited", "--space", "default", "-k", "1")
            (best,) = bench.engram(store, *similar).records[0]["similar"]
            right.append(best["id"] == row["_id"])
        recalls.append([kind, share(right)])
        groupings.append([kind, *(duplicates(bench, store, t, n_edited) for t in THRESHOLDS)])
    print_table(
        f"After editing a tenth of the words, among {len(rows):,}", ["Kind", "R@1"], recalls
    )
    print_table(
        "`similar --duplicates`: share of edited copies found / documents wrongly grouped",
        ["Kind", *map(str, THRESHOLDS)],
        groupings,
    )


def main(bench: Bench) -> None:
    rows = documents(bench.data, 0, N_DOCUMENTS)
    stock(bench, "prints", rows, N_QUERIES)
    after_editing(bench, "prints", rows, N_QUERIES)
    across_models(bench, rows)


def tune(bench: Bench) -> None:
    """On documents that no reported figure comes from."""
    rows = documents(bench.data, N_DOCUMENTS, 400)
    stock(bench, "tuning", rows, 100)
    after_editing(bench, "tuning", rows, 100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with books/ and wikitext-2-raw/")
    parser.add_argument("--tune", action="store_true", help="use the documents kept for settings")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--work", type=Path, help="keep the stores here, to spare rereading them")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        work = args.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        (tune if args.tune else main)(
            Bench(args.build, args.data, work, "smollm2-135m", args.threads)
        )
