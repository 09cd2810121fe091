"""The questions that answers.py asks, in groups that share one context."""

import random
from dataclasses import dataclass

from harness import DataSet, Record

SEED = 1
ONE_PASSAGE = 950  # bytes: a paragraph this short is not cut
QUESTIONS_PER_PARAGRAPH = 2


@dataclass(frozen=True)
class Group:
    """Passages, with the best hit's first, and questions about them."""

    passages: list[Record]  # "id", and "text" to pick one of a document's several
    questions: list[Record]  # "text", "answer", and "places": where its passages are in the list


def half_of(data: DataSet, parity: int) -> DataSet:
    """Every other article, with its questions."""
    titles = list(dict.fromkeys(row["title"] for row in data.corpus))[parity::2]
    corpus = [row for row in data.corpus if row["title"] in titles]
    ids = {row["_id"] for row in corpus}
    return DataSet(
        corpus, [q for q in data.queries if data.relevant[q["_id"]] & ids], data.relevant
    )


def question_of(query: Record, places: list[int]) -> Record:
    return {"text": query["text"], "answer": query["metadata"]["answers"][0], "places": places}


def in_every_place(data: DataSet, n_passages: int, n_groups: int) -> list[Group]:
    """Paragraphs of one article, and of others where it has too few, with questions on each."""
    chance = random.Random(SEED)
    short = [row for row in data.corpus if len(row["text"].encode()) <= ONE_PASSAGE]
    titles = list(dict.fromkeys(row["title"] for row in short))
    chance.shuffle(titles)
    short.sort(key=lambda row: titles.index(row["title"]))

    groups = []
    for first in range(0, n_groups * n_passages, n_passages):
        rows = chance.sample(short[first : first + n_passages], n_passages)
        questions = []
        for place, row in enumerate(rows):
            own = [query for query in data.queries if row["_id"] in data.relevant[query["_id"]]]
            chance.shuffle(own)
            questions += [question_of(q, [place]) for q in own[:QUESTIONS_PER_PARAGRAPH]]
        groups.append(Group([{"id": row["_id"]} for row in rows], questions))
    return groups


def in_pairs(group: Group) -> Group:
    """Join questions two by two: one on the first half of the passages, and one on the second."""
    chance = random.Random(SEED)
    middle = len(group.passages) // 2
    near = [q for q in group.questions if q["places"][0] < middle]
    far = [q for q in group.questions if q["places"][0] >= middle]
    chance.shuffle(far)
    pairs = [chance.sample(pair, 2) for pair in zip(near, far, strict=False)]
    joined = [
        {
            "text": f"{first['text']} {second['text']}",
            "answer": f"{first['answer']} and {second['answer']}",
            "places": first["places"] + second["places"],
        }
        for first, second in pairs
    ]
    return Group(group.passages, joined)


def without_half(pairs: Group, which: int) -> Group:
    """Leave each joined question with only one of its two passages."""
    middle = len(pairs.passages) // 2
    return Group(pairs.passages[:middle] if which else pairs.passages[middle:], pairs.questions)


def draw_queries(data: DataSet, n: int) -> list[Record]:
    """A smaller draw is the start of a larger one."""
    return random.Random(SEED).sample(data.queries, len(data.queries))[:n]


def as_found(query: Record, hits: list[Record]) -> Group:
    passages = [{"id": hit["id"], "text": hit["text"]} for hit in hits]
    return Group(passages, [question_of(query, [])])
