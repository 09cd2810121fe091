"""Answer quality on xquad-en: with no context, from spliced KV, and from the same text reread."""

import hashlib
import json
import re
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness import Bench, DataSet, Record, mean_and_margin, print_table
from questions import (
    Group,
    as_found,
    draw_queries,
    half_of,
    in_every_place,
    in_pairs,
    without_half,
)

STORE = "answers"
WAYS = ("none", "reread", "unmended", "spliced")
BASELINES = ("none", "reread")  # which no change to splicing or codecs can affect
HELD_OUT = 1  # the half of the articles that no setting was chosen on

# By the number of passages.
N_SEARCHES = {3: 90, 8: 60}
N_CONTEXTS = {3: 20, 8: 8}

Numbers = NDArray[np.float64]


def normalise(answer: str) -> str:
    """As SQuAD compares answers: without case, punctuation or articles."""
    bare = answer.lower().translate(str.maketrans("", "", string.punctuation))
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", bare).split())


REPLY_MEASURES: dict[str, Callable[[Record], float]] = {
    "Exact match": lambda row: normalise(row["reply"]) == normalise(row["answer"]),
    "Reply contains it": lambda row: normalise(row["answer"]) in normalise(row["reply"]),
}


def try_groups(bench: Bench, groups: Sequence[Group], way: str, replies: bool) -> list[Record]:
    """Return a row for each question. Baselines are kept in the work folder for the next run."""
    jobs = [{"way": way, "replies": replies, **vars(group)} for group in groups]

    def place_of(job: Record) -> Path:
        name = hashlib.sha256(json.dumps([bench.model, job]).encode()).hexdigest()
        return bench.work / "answered" / name

    (bench.work / "answered").mkdir(exist_ok=True)
    missing = [job for job in jobs if way not in BASELINES or not place_of(job).exists()]
    file = bench.work / "groups.json"
    file.write_text(json.dumps(missing))
    results = iter(bench.tool("likelihood", STORE, file))
    for job in missing:
        place_of(job).write_text(json.dumps([q | next(results) for q in job["questions"]]))
    return [row for job in jobs for row in json.loads(place_of(job).read_text())]


@dataclass(frozen=True)
class Trial:
    """The same questions, answered in each way."""

    rows: dict[str, list[Record]]

    @staticmethod
    def run(bench: Bench, groups: Sequence[Group], replies: bool = False) -> "Trial":
        return Trial({way: try_groups(bench, groups, way, replies) for way in WAYS})

    def only(self, wanted: Callable[[list[int]], bool]) -> "Trial":
        return Trial({w: [r for r in rows if wanted(r["places"])] for w, rows in self.rows.items()})

    def values(self, way: str, measure: Callable[[Record], float]) -> Numbers:
        return np.array([measure(row) for row in self.rows[way]], float)

    def gain_kept(self, way: str, measure: Callable[[Record], float]) -> str:
        """A ratio of paired means, with its 95% interval by the delta method."""
        none = self.values("none", measure)
        gain, whole = self.values(way, measure) - none, self.values("reread", measure) - none
        share = gain.mean() / whole.mean()
        error = np.std(gain - share * whole, ddof=1) / np.sqrt(len(gain)) / abs(whole.mean())
        return f"{100 * share:.1f} ± {196 * error:.1f}%"

    def summary(self, measure: Callable[[Record], float]) -> list[object]:
        means = [f"{self.values(way, measure).mean():.2f}" for way in (*BASELINES, "spliced")]
        kept = [self.gain_kept(way, measure) for way in ("unmended", "spliced")]
        return [len(self.rows["none"]), *means, *kept]


def nll(row: Record) -> float:
    return float(row["nll"])


def search_for(bench: Bench, data: DataSet, k: int) -> list[Group]:
    queries = draw_queries(data, N_SEARCHES[k])
    file = bench.write_rows("asked.jsonl", queries)
    results = bench.engram(STORE, "search", "-k", str(k), "--queries", file).records
    return [as_found(query, found["hits"]) for query, found in zip(queries, results, strict=True)]


def cost_of_one_passage(bench: Bench, pairs: Sequence[Group], trial: Trial) -> str:
    """How much worse rereading does when each question loses one of its two passages."""
    halves = [without_half(group, index % 2) for index, group in enumerate(pairs)]
    with_one = np.array([nll(row) for row in try_groups(bench, halves, "reread", False)])
    return mean_and_margin((with_one - trial.values("reread", nll)).tolist())


def main(bench: Bench) -> None:
    data = half_of(DataSet.load(bench.data / "xquad-en"), HELD_OUT)
    bench.engram(STORE, "add", bench.write_rows("answers.jsonl", data.corpus))

    likelihoods, replies, controls = [], [], []
    for k, n_contexts in N_CONTEXTS.items():
        groups = in_every_place(data, k, n_contexts)
        pairs = [in_pairs(group) for group in groups]
        asked = Trial.run(bench, search_for(bench, data, k), replies=True)
        placed, paired = Trial.run(bench, groups), Trial.run(bench, pairs)
        cases = {
            "As `ask` finds and orders them": asked,
            "The right one in any place": placed,
            "The right one last": placed.only(lambda places: places == [0]),
            "Two are needed": paired,
        }
        likelihoods += [[k, name, *trial.summary(nll)] for name, trial in cases.items()]
        replies += [[k, name, *asked.summary(measure)] for name, measure in REPLY_MEASURES.items()]
        controls.append([k, cost_of_one_passage(bench, pairs, paired)])

    columns = ["Questions", "No context", "Reread", "Spliced", "Gain kept unmended", "Gain kept"]
    print_table("The gold answer's NLL per token", ["Passages", "Case", *columns], likelihoods)
    print_table("Replies, in `ask`'s order", ["Passages", "Measure", *columns], replies)
    print_table("Rereading without one of two passages", ["Passages", "NLL rises by"], controls)
