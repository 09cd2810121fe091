"""Models that share a store, and what tells them apart."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import tiny
from cli import Engram, sections

QUESTION = "What is said of alpha and beta?"
TEXT = sections("alpha", "beta", "gamma")


def kv_contents(engram: Engram) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in engram.kv_files()}


def test_two_models_share_a_store_and_no_kv(engram: Engram, models: Path) -> None:
    other = replace(engram, model=models / "llama-other.gguf")
    engram.add("-", "--id", "a", stdin=TEXT)
    ours = engram.ask(QUESTION)
    engram.ask(QUESTION, "--in", "a")

    result, warnings = other.ask_warned(QUESTION)
    assert "has not read" in warnings
    assert (result["by"], result["tokens"]["restored"]) == (["words"], 0)
    assert other.ask(QUESTION, "--in", "a")["tokens"]["restored"] == 0
    assert engram.stats()["model"] == str(engram.model)

    outcome = other.run("--json", "read")
    assert outcome.record["passages_read"] == 3 and "takes over" in outcome.warnings
    stats = engram.stats()
    assert (stats["model"], stats["passages_with_kv"]) == (str(other.model), 6)
    again = engram.ask(QUESTION)
    assert (again["answer"], again["tokens"]) == (ours["answer"], ours["tokens"])
    assert other.ask(QUESTION)["answer"] != ours["answer"]


@pytest.mark.parametrize("options", [(), ("--in", "a")], ids=["passages", "document"])
def test_foreign_kv_under_our_names(engram: Engram, models: Path, options: tuple[str, ...]) -> None:
    other = replace(engram, model=models / "llama-other.gguf", store=engram.folder / "other")
    for each in (engram, other):
        each.add("-", "--id", "a", "--codec", "int8", stdin=TEXT)
        each.ask(QUESTION, *options)
    expected = engram.ask(QUESTION, *options)["answer"]
    by_size = {path.stat().st_size: path for path in other.kv_files()}
    for path in engram.kv_files():
        shutil.copyfile(by_size[path.stat().st_size], path)

    result, warnings = engram.ask_warned(QUESTION, *options)
    assert "reading its text again" in warnings
    assert result["answer"] == expected and result["tokens"]["restored"] < 20


def test_a_model_is_known_by_its_content(engram: Engram, models: Path) -> None:
    engram.add("-", stdin=TEXT)
    engram.model = shutil.copyfile(models / "llama.gguf", engram.folder / "model.gguf")
    assert engram.json("read")["passages_read"] == 0

    stamp = shutil.copy2(engram.model, engram.folder / "stamp")
    shutil.copyfile(models / "llama-other.gguf", engram.model)
    shutil.copystat(stamp, engram.model)
    assert engram.run("--json", "read").record["passages_read"] == 3


def test_a_template_that_prints_the_date(engram: Engram) -> None:
    engram.model = engram.folder / "dated.gguf"
    tiny.llama(engram.model, template="{{ strftime_now('Today is %d %B %Y.') }}" + tiny.CHATML)
    first = engram.with_clock("@2031-03-04 12:00:00")
    second = replace(engram, store=engram.folder / "second").with_clock("@2032-11-25 12:00:00")
    for day in (first, second):
        day.add("-", "--id", "a", stdin=TEXT)
        day.ask(QUESTION, "--in", "a")
    assert second.json("list")["modified"] - first.json("list")["modified"] > 365 * 86400
    assert kv_contents(first) == kv_contents(second) != {}

    later = replace(second, store=first.store)
    for options in ((), ("--in", "a")):
        assert later.ask(QUESTION, *options)["tokens"]["evaluated"] < 50


def test_a_vocabulary_that_cannot_spell_every_character(engram: Engram) -> None:
    whole = tiny.llama_vocabulary()
    kept = [t.replace("<0x", "<unused") if t >= "<0x80>" else t for t in whole.tokens]
    types = [1 if t.startswith("<unused") else k for t, k in zip(kept, whole.types, strict=True)]
    engram.model = engram.folder / "no-bytes.gguf"
    vocabulary = replace(whole, tokens=kept, types=types)
    model = tiny.Model(engram.model, "llama", vocabulary, tiny.CHATML, 1)
    model.transformer()
    model.finish()
    engram.add("-", "--id", "a", stdin="The 🦔 sleeps.")
    engram.add("-", "--id", "b", stdin="The   sleeps.")
    first, second = (engram.ask("Who is 🦔?", "--in", name) for name in "ab")
    assert first["answer"] == second["answer"] != ""
    assert engram.run("show", "a").out == "The 🦔 sleeps."
