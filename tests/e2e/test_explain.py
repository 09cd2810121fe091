"""`--explain`. Engram.explain() itself checks that the parts add up."""

import re
from pathlib import Path

import pytest

from cli import Engram, documents, json_lines

QUESTION = "When does the ferry leave?"
TEXTS = {
    "ferry": "The ferry leaves the quay at nine; the ferry returns at five.",
    "train": "A train leaves Zürich's Hauptbahnhof, unbelievably punctually.",
    "boat": "渡轮每天九点从码头出发。",
}


@pytest.fixture
def notes(engram: Engram) -> Engram:
    engram.add("-", stdin=documents(TEXTS))
    return engram


def test_each_signal_has_its_part(notes: Engram, models: Path) -> None:
    notes.json("read", "--embedder", models / "bert.gguf")
    for by, names in {
        "auto": ["words", "attention", "values", "embedding"],
        "attention": ["attention", "values"],
        "words": ["words"],
        "fingerprint": ["fingerprint"],
        "embedding": ["embedding"],
    }.items():
        hit = notes.explain(QUESTION, "--by", by)["hits"][0]
        assert list(hit["parts"]) == names and all(hit["parts"].values())
        assert bool(hit["attended"]) == ("attention" in names)


def test_explaining_changes_nothing(notes: Engram) -> None:
    plain, explained = notes.json("search", QUESTION), notes.explain(QUESTION)
    for hit in explained["hits"]:
        del hit["parts"], hit["attended"]
    assert (explained["hits"], explained["probability"]) == (plain["hits"], plain["probability"])


def test_the_margin_is_over_the_next_document_that_is_no_copy(notes: Engram) -> None:
    notes.add("-", "--id", "copy", stdin=TEXTS["ferry"])
    result = notes.explain(QUESTION, "--by", "words")
    first, copy, rival = (hit["score"] for hit in result["hits"])
    assert first == copy and result["margin"] == pytest.approx(first - rival, abs=1e-3)


def test_attended_words_are_the_passages_own(notes: Engram) -> None:
    for hit in notes.explain(QUESTION)["hits"]:
        words, shares = zip(*((a["word"], a["share"]) for a in hit["attended"]), strict=True)
        whole = hit["text"] if hit["id"] == "boat" else re.findall(r"\w+", hit["text"])
        assert all(word and word in whole for word in words) and len(set(words)) == len(words) == 5
        assert list(shares) == sorted(shares, reverse=True) and 0 < sum(shares) <= 1.001


def test_as_text(notes: Engram) -> None:
    out = notes.run("search", QUESTION, "--explain", "-k", 1).out
    _, _, score, attended, course = out.splitlines()
    assert re.fullmatch(
        r"    score: words N, attention N, values N".replace("N", r"[+-]\S+"), score
    )
    assert re.fullmatch(r"    attended: (\w+ \d+%, ){4}\w+ \d+%", attended)
    assert re.fullmatch(
        r"Confidence \w+ \(\d+%\), margin \S+, attending to 3 passages\. Stages: search\.", course
    )


def test_ask_explains_its_sources(notes: Engram) -> None:
    assert notes.ask(QUESTION, "--explain")["sources"] == notes.explain(QUESTION)["hits"]
    assert "    attended: " in notes.run("ask", QUESTION, "--explain", "--max-tokens", 1).out


def test_attended_words_cannot_steer_a_terminal(engram: Engram) -> None:
    engram.add("-", stdin=json_lines({"_id": "trick", "text": "quay\x9b1m \x1b[2J\x07"}))
    attended = engram.run("search", "quay", "--explain").out.split("attended: ")[1]
    assert "quay" in attended and not set(attended) & set("\x1b\x9b\x07")
