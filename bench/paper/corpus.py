"""The texts: documents in domains, other views of each, and anchors to fit maps on."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

WIKITEXT = "wikitext-2-raw/wiki.test.raw"
DOMAINS = {  # a name, and the article's title
    "Poetry": "Du Fu",
    "Warships": "Ironclad warship",
    "Fossils": "Temnospondyli",
    "Baseball": "Clayton Kershaw",
    "Weather": "2003 Pacific typhoon season",
    "Battle": "Battle of Dürenstein",
    "Sculpture": "Olmec colossal heads",
    "Film": "American Beauty ( 1999 film )",
    "Emperor": "Nero",
    "City": "Manila",
}
PER_DOMAIN = 20
DOMAIN_OF = np.repeat(np.arange(len(DOMAINS)), PER_DOMAIN)  # by document
SIZES = (2, 5, 10, 20, 50, 100, 200)  # of the corpora that are drawn from the documents
N_ANCHORS = 200
WORDS = 46  # about 64 tokens
NEUTRAL = (
    "This is a short piece of ordinary writing. It is not about anything in particular, and it "
    "names no person, place or time. Some things are said in it, and then some other things are "
    "said, in the usual way, until it comes to an end."
)


@dataclass(frozen=True)
class Corpus:
    documents: list[str]  # domain after domain
    edited: list[str]  # each document, with a tenth of its words replaced
    halves: list[str]  # the words that follow each document in its article
    anchors: list[str]  # in turn from the other articles and from novels
    neutral: list[str]


def articles(path: Path) -> dict[str, list[str]]:
    """Each article's words, without its headings or the spaces that WikiText adds."""
    _, *parts = re.split(r"(?m)^ = ([^=].*) = $", path.read_text(encoding="utf-8"))
    found = {}
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        text = re.sub(r"(?m)^ = .*$", "", body)
        text = re.sub(r" @(.)@ ", r"\1", text)
        text = re.sub(r'" (.*?) "', r'"\1"', text)
        found[title] = re.sub(r" (?=[.,;:!?%)\]'])|(?<=[(\[$]) ", "", text).split()
    return found


def draw(words: list[str], length: int, count: int, rng: np.random.Generator) -> list[list[str]]:
    """Stretches that do not overlap."""
    starts = rng.choice(len(words) // length, count, replace=False) * length
    return [words[start : start + length] for start in starts]


def edit(words: list[str], others: list[str], rng: np.random.Generator) -> list[str]:
    edited = list(words)
    for place in rng.choice(len(words), round(len(words) / 10), replace=False):
        edited[place] = others[rng.integers(len(others))]
    return edited


def load(data: Path) -> Corpus:
    rng = np.random.default_rng(0)
    rest = articles(data / WIKITEXT)
    wholes = [
        whole
        for title in DOMAINS.values()
        for whole in draw(rest.pop(title), 2 * WORDS, PER_DOMAIN, rng)
    ]
    others = [word for words in rest.values() for word in words]
    books = sorted((data / "books").glob("*.txt"))
    novels = [word for book in books for word in book.read_text(encoding="utf-8").split()]
    anchors = [draw(words, WORDS, N_ANCHORS // 2, rng) for words in (others, novels)]
    return Corpus(
        documents=[" ".join(whole[:WORDS]) for whole in wholes],
        edited=[" ".join(edit(whole[:WORDS], others, rng)) for whole in wholes],
        halves=[" ".join(whole[WORDS:]) for whole in wholes],
        anchors=[" ".join(words) for pair in zip(*anchors, strict=True) for words in pair],
        neutral=[NEUTRAL],
    )
