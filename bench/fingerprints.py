"""Fingerprints: the same document across models, and after editing. See docs/fingerprints.md."""

import json
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness import Bench, Record, print_table
from paper import fcdb, maps
from paper.algebra import Array
from paper.outcome import Outcome

N_DOCUMENTS, N_FEW, N_QUERIES, N_TUNING = 2000, 200, 400, 400
N_WORDS = 48  # about 64 tokens
OTHER_MODEL = "smollm2-360m"
KINDS = ("fourier:v1", "fourier", "whitened")  # the last stays the store's, for the bridges
BRIDGES = ("ridge", "passages", "fcdb")
THRESHOLDS = (0.7, 0.8, 0.85, 0.9, 0.95)
MAPS: dict[str, maps.Strategy] = {
    "None": maps.direct,
    "FCDB": fcdb.fcdb,
    "Hierarchical FCDB": fcdb.hierarchical_fcdb,
    "Centred Procrustes": maps.centring(maps.procrustes),
    "Centred ridge": maps.centring(maps.ridge),
}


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
    for space, part in (("default", rows), ("few", rows[:N_FEW]), ("edited", copies)):
        path = bench.write_rows(f"{store}-{space}.jsonl", part)
        bench.engram(store, "add", path, "--space", space, "--no-read")
    bench.engram(store, "read")


def share(right: list[bool]) -> str:
    return f"{sum(right) / len(right):.3f} ({sum(right)} of {len(right)})"


def across_models(bench: Bench, rows: list[Record]) -> None:
    other = replace(bench, model=OTHER_MODEL)
    table = []
    for bridge in BRIDGES:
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
    """The share of edited copies grouped with their originals, and how many are misgrouped."""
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


def exported(bench: Bench, store: str) -> tuple[Array, Array]:
    """The default space's fingerprints and their model's anchors, by way of `engram export`."""
    path = bench.work / f"{store}.safetensors"
    bench.engram(store, "export", "--fingerprints", path, "--space", "default")
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])

    def tensor(name: str) -> Array:
        first, end = header[name]["data_offsets"]
        halves = np.frombuffer(data[start + first : start + end], np.float16)
        return halves.reshape(header[name]["shape"]).astype(np.float64)

    return tensor("fingerprints"), tensor("anchors")


def compare_maps(bench: Bench, rows: list[Record]) -> None:
    """The maps of bench/paper, on Engram's own fingerprints and anchors."""
    other = replace(bench, model=OTHER_MODEL)
    other.engram("tuning-other", "add", bench.write_rows("tuning-other.jsonl", rows))
    queries, source = exported(other, "tuning-other")
    targets, target = exported(bench, "tuning")
    table = []
    for name, fit in MAPS.items():
        outcome = Outcome(fit(maps.Anchors(source, target))(queries, targets))
        cosine = outcome.scores.diagonal().mean()
        table.append([name, f"{outcome.recall():.3f}", f"{outcome.margin():+.3f}", f"{cosine:.3f}"])
    print_table(
        f"The same document, sought by {OTHER_MODEL} among {len(rows)}",
        ["Map", "R@1", "Margin", "Cosine"],
        table,
    )


def tune(bench: Bench) -> None:
    """What the settings were chosen by, on documents that main() does not use."""
    rows = documents(bench.data, N_DOCUMENTS, N_TUNING)
    stock(bench, "tuning", rows, N_TUNING // 4)
    after_editing(bench, "tuning", rows, N_TUNING // 4)
    compare_maps(bench, rows)
