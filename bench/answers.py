"""Answer quality on xquad-en: with no context, from spliced KV, and from the same text reread."""

import json
import random
import re
import string
from collections.abc import Callable, Sequence

import numpy as np

from harness import Bench, DataSet, Record, mean_and_margin, print_table

N_QUESTIONS = 200
N_PARAGRAPHS = 3
SEED = 1
WAYS = ("none", "spliced", "reread")


def make_groups(data: DataSet, places: Sequence[int]) -> list[Record]:
    """Draw paragraphs, each with all its questions and two others of its article.

    The right paragraph takes each of `places` in turn; 0 is the best hit's, last in the prompt.
    """
    chance = random.Random(SEED)
    groups: list[Record] = []
    wanted = N_QUESTIONS
    for paragraph in chance.sample(data.corpus, len(data.corpus)):
        own = [query for query in data.queries if paragraph["_id"] in data.relevant[query["_id"]]]
        siblings = [
            row["_id"]
            for row in data.corpus
            if row["title"] == paragraph["title"] and row is not paragraph
        ]
        documents = chance.sample(siblings, N_PARAGRAPHS - 1)
        documents.insert(places[len(groups) % len(places)], paragraph["_id"])
        questions = [{"text": q["text"], "answer": q["metadata"]["answers"][0]} for q in own]
        groups.append({"documents": documents, "questions": questions[:wanted]})
        wanted -= len(questions)
        if wanted <= 0:
            break
    return groups


def normalise(answer: str) -> str:
    """As SQuAD compares answers: without case, punctuation or articles."""
    bare = answer.lower().translate(str.maketrans("", "", string.punctuation))
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", bare).split())


MEASURES: dict[str, Callable[[Record], float]] = {
    "Gold answer's NLL per token": lambda row: row["nll"],
    "Exact match": lambda row: normalise(row["reply"]) == normalise(row["answer"]),
    "Reply contains it": lambda row: normalise(row["answer"]) in normalise(row["reply"]),
}


def compare(bench: Bench, data: DataSet, places: Sequence[int], title: str) -> None:
    groups = bench.work / "groups.json"
    groups.write_text(json.dumps(make_groups(data, places)))
    results = bench.tool("likelihood", "xquad-en", groups)

    rows = []
    for name, measure in MEASURES.items():
        none, spliced, reread = (
            np.array([measure(row) for row in results if row["way"] == way], float) for way in WAYS
        )
        kept = (spliced - none).mean() / (reread - none).mean()
        means = [f"{values.mean():.3f}" for values in (none, spliced, reread)]
        rows.append([name, *means, mean_and_margin((spliced - reread).tolist()), f"{kept:.0%}"])
    print_table(
        f"Answers to {len(results) // len(WAYS)} questions, {title}",
        ["Measure", "No context", "Spliced", "Reread", "Spliced less reread", "Gain kept"],
        rows,
    )


def main(bench: Bench) -> None:
    data = DataSet.load(bench.data / "xquad-en")
    bench.engram("xquad-en", "add", bench.write_rows("xquad-en.jsonl", data.corpus))
    compare(bench, data, [0], "the right paragraph last")
    compare(bench, data, range(N_PARAGRAPHS), "the right paragraph in each place by turns")
