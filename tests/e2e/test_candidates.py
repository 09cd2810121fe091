"""The candidate stage, which spares a large store the scan of all its keys."""

import random
from pathlib import Path

import pytest

from cli import WORDS, Engram, documents, json_lines, numbered

N_PASSAGES = 200
N_SAMPLED = 32  # at most, besides the candidates, to put their scores on the whole store's scale
QUERY = "the zeppelin over the river"


@pytest.fixture
def many(engram: Engram) -> Engram:
    choose = random.Random(1).choices
    texts = {name: " ".join(choose(WORDS, k=6)) for name in numbered("note", N_PASSAGES)}
    engram.add("-", stdin=documents(texts | {"note101": "A zeppelin over the river."}))
    return engram


def test_a_small_store_is_scanned_whole(many: Engram) -> None:
    usual = many.explain(QUERY)
    assert usual["examined"] == N_PASSAGES
    for option in (("--exact",), ("--candidates", N_PASSAGES)):
        assert many.explain(QUERY, *option)["hits"] == usual["hits"]


@pytest.mark.parametrize("by", ["auto", "attention"])
def test_only_candidates_are_examined(many: Engram, by: str) -> None:
    result = many.explain(QUERY, "--candidates", 5, "--by", by, "-k", N_PASSAGES)
    assert 5 <= result["examined"] <= 5 + N_SAMPLED
    attended = [hit["id"] for hit in result["hits"] if hit["attended"]]
    assert "note101" in attended and len(attended) <= result["examined"]


def test_the_best_passage_is_among_the_candidates(many: Engram, models: Path) -> None:
    assert many.ranked(QUERY, "--candidates", 1)[0] == many.ranked(QUERY, "--exact")[0] == "note101"
    many.json("read", "--embedder", models / "bert.gguf")
    assert many.ranked(QUERY, "--candidates", 1)[0] == "note101"


def test_the_turn_after_a_good_one_is_examined(many: Engram) -> None:
    turns = {"asked": "Who piloted the airship?", "answered": "Mrs Quill did."}
    many.add(
        "-",
        stdin=json_lines(
            *({"_id": k, "text": v, "metadata": {"chat": 1}} for k, v in turns.items())
        ),
    )
    hits = many.explain("airship", "--candidates", 2)["hits"]
    assert [bool(hit["attended"]) for hit in hits if hit["id"] in turns] == [True, True]


def test_fingerprints_make_up_for_words_that_match_nothing(many: Engram) -> None:
    assert many.explain("airship", "--candidates", 50)["examined"] > 50


def test_each_query_of_a_file_gets_its_own_candidates(many: Engram) -> None:
    queries = {"first": "stone table music", "second": QUERY}
    options = ("--candidates", 5, "--queries", "-")
    _, second = many.run("--json", "search", *options, stdin=documents(queries)).records
    assert second["hits"] == many.json("search", QUERY, "--candidates", 5)["hits"]


def test_an_unread_passage_can_win_over_the_candidates(many: Engram) -> None:
    many.keep("-", "--id", "new", stdin="An airship, at last.")
    hits = many.run("--json", "search", "airship", "--candidates", 5).record["hits"]
    assert hits[0]["id"] == "new"


@pytest.mark.parametrize("options", [("--candidates", 0), ("--candidates", 5, "--exact")])
def test_wrong_usage(engram: Engram, options: tuple[str | int, ...]) -> None:
    assert "--candidates" in engram.run("search", QUERY, *options, status=2).err
