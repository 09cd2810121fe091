"""`--embedder`. The tiny embedders put texts close together that share their words."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, counts, documents
from talk import say

TEXTS = {
    "ferry": "The ferry leaves the quay at nine.",
    "boiler": "A plumber serviced our boiler in May.",
    "bread": "Knead flour with yeast and salt.",
}
ALL_SIGNALS = ["words", "attention", "embedding"]


@pytest.fixture
def notes(engram: Engram, models: Path) -> Engram:
    shutil.copy(models / "bert.gguf", engram.folder)
    engram.add("-", "--embedder", "bert.gguf", stdin=documents(TEXTS))
    return engram


def nearest(engram: Engram, query: str) -> str:
    return engram.ranked(query, "--by", "embedding")[0]


def test_the_store_remembers_its_embedder_from_any_folder(notes: Engram) -> None:
    elsewhere = replace(notes, folder=notes.folder.parent)
    assert elsewhere.stats()["embedder"] == str(notes.folder / "bert.gguf")
    assert elsewhere.json("search", "plumber")["by"] == ALL_SIGNALS
    assert [nearest(elsewhere, text) for text in TEXTS.values()] == list(TEXTS)


@pytest.mark.parametrize(
    "option", [("--embedder", "none"), ("--codec", "f16"), ("--fingerprint", "fourier")]
)
def test_a_chat_leaves_the_stores_choices_alone(notes: Engram, option: tuple[str, str]) -> None:
    def choices() -> list[object]:
        names = "'embedder', 'codec', 'fingerprint'"
        return sorted(notes.sql(f"SELECT name, value FROM settings WHERE name IN ({names})"))

    before = choices()
    say(notes, "Hello there.", options=option)
    assert choices() == before != []


def test_searching_by_embedding_needs_no_other_model(notes: Engram) -> None:
    result = replace(notes, model="absent.gguf").json("search", TEXTS["bread"], "--by", "embedding")
    assert result["by"] == ["embedding"]
    assert result["hits"][0]["score"] == pytest.approx(1, abs=0.05)


def test_embeddings_follow_the_text(notes: Engram) -> None:
    size = notes.stats()["bytes"]["vectors"]
    notes.keep("-", "--id", "cat", stdin="Her cat hunts moths.")
    outcome = notes.run("--json", "search", "cat")
    assert outcome.record["hits"][0]["id"] == "cat"
    assert "1 of 4 passages have no embedding" in outcome.warnings
    assert notes.json("read")["passages_read"] == 1
    assert nearest(notes, "cat hunts moths") == "cat"
    notes.json("forget", "cat")
    assert notes.stats()["bytes"]["vectors"] == size


@pytest.mark.parametrize("name", ["bert-other", "qwen2-embedder"])
def test_a_change_of_embedder_rereads_nothing_else(notes: Engram, models: Path, name: str) -> None:
    other = ("--embedder", models / f"{name}.gguf")
    before = notes.json("search", "plumber")["hits"]
    assert "has not read this store" in notes.fails("search", "x", "--by", "embedding", *other)
    assert "without the embedder" in notes.run("search", "plumber", *other).warnings

    tally = notes.json("read", *other)
    assert (tally["passages_read"], tally["tokens_read"]) == (3, 0)
    assert nearest(notes, TEXTS["boiler"]) == "boiler"
    assert notes.json("search", "plumber")["hits"] != before
    assert counts(notes.json("read", "--embedder", "bert.gguf")) == {}
    assert notes.json("search", "plumber")["hits"] == before


def test_none_is_for_one_search_or_for_good(notes: Engram) -> None:
    without = notes.json("search", "plumber", "--embedder", "none")
    assert without["by"] == ["words", "attention"]
    assert notes.json("search", "plumber")["by"] == ALL_SIGNALS
    notes.json("read", "--embedder", "none")
    assert notes.stats()["embedder"] is None
    assert notes.json("search", "plumber")["hits"] == without["hits"]
    assert "has no embedder" in notes.fails("search", "plumber", "--by", "embedding")


def test_an_earlier_embedders_work_is_kept_until_the_text_goes(notes: Engram) -> None:
    size = notes.stats()["bytes"]["vectors"]
    notes.json("read", "--embedder", "none")
    notes.json("gc")
    assert notes.stats()["bytes"]["vectors"] == size
    assert counts(notes.json("read", "--embedder", "bert.gguf")) == {}
    notes.json("read", "--embedder", "none")
    for name in TEXTS:
        notes.json("forget", name)
    assert notes.stats()["bytes"]["vectors"] == 0


@pytest.mark.parametrize("option", ["--embedder", "--search-model", "--fingerprint"])
def test_only_reading_makes_a_choice_the_stores(notes: Engram, option: str) -> None:
    before = notes.sql("SELECT * FROM settings WHERE name != 'generation'")
    outcome = notes.run("add", "-", "--no-read", option, "none", stdin="Her cat hunts moths.")
    assert f"{option} has no effect" in outcome.warnings and "engram read" in outcome.warnings
    assert notes.sql("SELECT * FROM settings WHERE name != 'generation'") == before


def test_search_outlives_the_embedders_file(notes: Engram) -> None:
    (notes.folder / "bert.gguf").unlink()
    outcome = notes.run("--json", "search", "plumber")
    assert outcome.record["by"] == ["words", "attention"]
    assert "bert.gguf" in outcome.warnings and "without the embedder" in outcome.warnings
    assert "bert.gguf" in notes.fails("search", "plumber", "--by", "embedding")
    assert "bert.gguf" in notes.fails("search", "plumber", "--embedder", "bert.gguf")


def test_the_embedder_outlives_the_models_file(notes: Engram, models: Path) -> None:
    notes = replace(notes, model=None)
    copy = Path(shutil.copy(models / "llama.gguf", notes.folder))
    notes.json("read", "--model", copy)
    copy.unlink()
    outcome = notes.run("--json", "search", "plumber")
    assert outcome.record["by"] == ["words", "embedding"]
    assert "searching without attention" in outcome.warnings


@pytest.mark.folder
def test_a_damaged_embedding_is_made_again(notes: Engram) -> None:
    before = notes.json("search", "ferry")["hits"]
    notes.sql("UPDATE readings SET keys = substr(keys, 2) WHERE id = 1")  # embedding comes first
    outcome = notes.run("--json", "search", "ferry")
    assert "embeddings are damaged" in outcome.warnings
    assert outcome.record["hits"][0]["id"] == "ferry"
    assert notes.json("read")["passages_read"] == 1
    # It is now embedded alone, and a GPU's rounding depends on the batch.
    if notes.json("inspect")["layers"]["gpu"]:
        before = [hit | {"score": pytest.approx(hit["score"], abs=1e-3)} for hit in before]
    assert notes.json("search", "ferry")["hits"] == before


@pytest.mark.parametrize("name", ["llama.gguf", "bert-reranker.gguf", "absent.gguf"])
def test_what_is_no_embedder_is_not_remembered(notes: Engram, models: Path, name: str) -> None:
    assert name in notes.fails("read", "--embedder", models / name)
    assert notes.json("search", "plumber")["by"] == ALL_SIGNALS


def test_an_embedder_is_no_model(notes: Engram) -> None:
    assert "embed" in notes.fails("read", "--model", "bert.gguf")
    assert notes.stats()["model"] == str(notes.model)


def test_reading_says_how_to_do_without_an_embedder_that_has_gone(notes: Engram) -> None:
    (notes.folder / "bert.gguf").unlink()
    assert "--embedder none" in notes.fails("add", "-", "--id", "cat", stdin="A cat.")
    assert "--embedder none" not in notes.fails("read", "--embedder", "absent.gguf")
    assert notes.json("read", "--embedder", "none")["passages_read"] == 1
