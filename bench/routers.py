"""Ways to choose a conversation's blocks for a message. Only the last, `search`, is in Engram."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import baselines
import sets
import talks
from harness import Bench
from talks import Talk

Numbers = NDArray[np.float64]
N_CONSIDERED = 48  # more blocks than any budget here has room for
NOVELTY = 0.3  # MMR's weight on being unlike the blocks already chosen
QUALITY = 1.5  # the DPP's exponent


@dataclass(frozen=True)
class Clues:
    """For one message. Each array has a row for each block, in order of time."""

    tokens: NDArray[np.int64]
    vectors: Numbers  # a text embedder's
    scores: dict[str, Numbers]
    seed: int

    def before(self, n: int) -> "Clues":
        scores = {name: values[:n] for name, values in self.scores.items()}
        return Clues(self.tokens[:n], self.vectors[:n], scores, self.seed)


def embed(bench: Bench, texts: Sequence[str]) -> Numbers:
    store = "talks-embedder"  # apart, since an embedder would join in the talks' searches
    seed = bench.write_rows("embedder.jsonl", [{"_id": 0, "text": "A store needs a document."}])
    bench.engram(store, "add", "--embedder", sets.EMBEDDER, seed)
    file = bench.work / "texts.json"
    file.write_text(json.dumps(texts))
    vectors = np.array([row["vector"] for row in bench.tool("embed", store, file)])
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def search(bench: Bench, talk: Talk, by: str) -> Numbers:
    """Blocks below the best few dozen all get the score of the last of those."""
    rows = ({"_id": i, "text": question.text} for i, question in enumerate(talk.questions))
    options = ["--space", f"chat:{talk.name}", "--by", by, "-k", str(2 * N_CONSIDERED)]
    queries = bench.write_rows("talk-queries.jsonl", rows)
    scores = []
    for result in bench.engram(talks.STORE, "search", "--queries", queries, *options).records:
        found = {hit["id"]: hit["score"] for hit in result["hits"]}
        scores.append([found.get(name, min(found.values())) for name in talk.ids()])
    return np.array(scores)


def gather(bench: Bench, talk: Talk) -> list[Clues]:
    """One for each of the talk's questions."""
    questions = [question.text for question in talk.questions]
    file = bench.work / "mean-keys.json"
    file.write_text(json.dumps([{"session": talk.name, "queries": questions}]))
    blocks, *sketched = bench.tool("mean_keys", talks.STORE, file)
    order = [blocks["ids"].index(name) for name in talk.ids()]
    vectors = embed(bench, [message.text for message in talk.messages] + questions)
    vectors, asked = vectors[: len(order)], vectors[len(order) :]
    signals = {
        "embedding": asked @ vectors.T,
        "shared": np.array([row["shared"] for row in sketched])[:, order],
        "layered": np.array([row["layered"] for row in sketched])[:, order],
        "words": baselines.bm25(
            [{"title": m.date(), "text": m.text} for m in talk.messages], questions
        ),
        "attention": search(bench, talk, "attention"),
        "search": search(bench, talk, "auto"),
    }
    tokens = np.array(blocks["tokens"])[order]
    return [
        Clues(
            tokens,
            vectors,
            {name: all_rows[i] for name, all_rows in signals.items()},
            i + len(talk.name),
        )
        for i in range(len(questions))
    ]


def by_score(name: str) -> Callable[[Clues], Iterable[int]]:
    return lambda clues: np.argsort(-clues.scores[name], kind="stable")[:N_CONSIDERED].tolist()


def shortlist(relevance: Numbers) -> tuple[list[int], Numbers]:
    """The best blocks, and their relevance on a scale from 0 to 1."""
    best = np.argsort(-relevance, kind="stable")[:N_CONSIDERED]
    values = relevance[best] - relevance[best].min()
    return best.tolist(), values / (values.max() + 1e-12)


def mmr(relevance: Numbers, vectors: Numbers) -> Iterator[int]:
    """Maximal marginal relevance."""
    best, worth = shortlist(relevance)
    likeness = vectors[best] @ vectors[best].T
    nearest = np.zeros(len(best))
    for _ in best:
        i = int(np.argmax((1 - NOVELTY) * worth - NOVELTY * nearest))
        yield best[i]
        worth[i] = -np.inf
        nearest = np.maximum(nearest, likeness[i])


def dpp(relevance: Numbers, vectors: Numbers) -> Iterator[int]:
    """The greedy mode of a determinantal point process: each block adds the most volume."""
    best, worth = shortlist(relevance)
    rest = vectors[best] * np.exp(QUALITY * worth)[:, None]
    for _ in best:
        lengths = np.linalg.norm(rest, axis=1)
        i = int(np.argmax(lengths))
        if lengths[i] < 1e-6:
            return
        yield best[i]
        rest = rest - np.outer(rest @ rest[i], rest[i]) / lengths[i] ** 2


def recency(clues: Clues) -> Numbers:
    return np.arange(len(clues.tokens), dtype=np.float64)


ROUTERS: dict[str, Callable[[Clues], Iterable[int]]] = {
    "Random": lambda c: (
        np.random.default_rng([c.seed, *c.tokens]).permutation(len(c.tokens)).tolist()
    ),
    "Recency": lambda c: range(len(c.tokens) - 1, -1, -1)[:N_CONSIDERED],
    "Recency with MMR": lambda c: mmr(recency(c), c.vectors),
    "Embedding": by_score("embedding"),
    "Mean key, shared": by_score("shared"),
    "Mean key, by layer": by_score("layered"),
    "BM25": by_score("words"),
    "Attention": by_score("attention"),
    "Attention with MMR": lambda c: mmr(c.scores["attention"], c.vectors),
    "Attention with DPP": lambda c: dpp(c.scores["attention"], c.vectors),
    "Search": by_score("search"),
}


def choose(router: str, clues: Clues, budget: int) -> list[int]:
    """The blocks that fit, taken in the router's order, and put in order of time."""
    chosen = []
    for block in ROUTERS[router](clues):
        if clues.tokens[block] <= budget:
            chosen.append(block)
            budget -= clues.tokens[block]
    return sorted(chosen)
