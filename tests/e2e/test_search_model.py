"""`--search-model`: one model reads and searches, and another answers."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, counts, numbered, sections

QUESTION = "What is said of part3?"
N_PASSAGES = 6
TEXT = sections(*numbered("part", N_PASSAGES))


@pytest.fixture
def pair(engram: Engram, models: Path) -> Engram:
    """A store that remembers both, and a program that names neither."""
    shutil.copy(models / "llama.gguf", engram.folder / "small.gguf")
    engram.model = models / "llama3.gguf"
    engram.add("-", "--id", "a", "--search-model", "small.gguf", stdin=TEXT)
    return replace(engram, model=None)


def test_the_small_model_searches_as_it_would_alone(pair: Engram, models: Path) -> None:
    stats = pair.stats()
    assert (stats["model"], stats["unread"]) == (str(models / "llama3.gguf"), 0)
    assert stats["search_model"] == str(pair.folder / "small.gguf")
    alone = replace(pair, model="small.gguf", store=pair.folder / "alone")
    alone.add("-", "--id", "a", stdin=TEXT)
    expected = alone.explain(QUESTION)["hits"]
    assert pair.explain(QUESTION)["hits"] == expected
    assert pair.explain(QUESTION, "--model", "absent.gguf")["hits"] == expected


def test_the_large_model_keeps_kv_only_for_what_it_was_given(pair: Engram) -> None:
    before = set(pair.passage_files())
    first = pair.ask(QUESTION, "-k", 2)
    assert first["by"] == ["words", "attention"] and first["tokens"]["restored"] < 20
    assert len(set(pair.passage_files()) - before) == 2
    second = pair.ask(QUESTION, "-k", 2)
    assert second["answer"] == first["answer"]
    assert second["tokens"]["restored"] > second["tokens"]["evaluated"]
    assert second["answer"] != pair.ask(QUESTION, "-k", 2, "--model", "small.gguf")["answer"]


def test_a_new_answering_model_reads_nothing(pair: Engram, models: Path) -> None:
    before = pair.ask(QUESTION)
    other = models / "qwen2-yarn.gguf"
    assert counts(pair.json("read", "--model", other)) == {}
    assert pair.stats()["model"] == str(other)
    after = pair.ask(QUESTION)
    assert after["sources"] == before["sources"] and after["answer"] != before["answer"]


@pytest.mark.parametrize("name", ["mamba", "gpt2"])
def test_a_model_that_cannot_splice_gains_attention(pair: Engram, models: Path, name: str) -> None:
    pair.model = models / f"{name}.gguf"
    for _ in range(2):  # the second time, its self-test is remembered
        result, warnings = pair.ask_warned(QUESTION, "-k", 2)
        assert (result["by"], result["tokens"]["restored"]) == (["words", "attention"], 0)
        assert "evaluating the text instead" in warnings


def test_none_hands_the_reading_back(pair: Engram) -> None:
    outcome = pair.run("--json", "read", "--search-model", "none")
    assert outcome.record["passages_read"] == N_PASSAGES
    assert "takes over" in outcome.warnings and "small.gguf" in outcome.warnings
    assert pair.stats()["search_model"] is None
    (pair.folder / "small.gguf").unlink()
    assert pair.json("search", QUESTION)["by"] == ["words", "attention"]


def test_answers_outlive_the_search_model(pair: Engram) -> None:
    (pair.folder / "small.gguf").unlink()
    result, warnings = pair.ask_warned(QUESTION)
    assert "small.gguf" in warnings and result["by"] == ["words"] and result["answer"]
    assert "small.gguf" in pair.fails("search", QUESTION, "--search-model", "small.gguf")


@pytest.mark.parametrize("option", ["--model", "--search-model"])
def test_a_wrong_name_is_not_remembered(pair: Engram, option: str) -> None:
    assert "absent.gguf" in pair.fails("read", option, "absent.gguf")
    assert pair.ask(QUESTION)["by"] == ["words", "attention"]
