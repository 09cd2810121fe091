"""Each architecture, as its user meets it."""

from pathlib import Path

import pytest

import tiny
from cli import Engram, counts, numbered, section, sections

QUESTION = "What is said of alpha and beta?"
TEXT = sections("alpha", "beta", "gamma")  # longer than any tiny model's window

HYBRIDS = ["hybrid", "hybrid-mamba", "hybrid-window"]
UNSEARCHABLE = ["mamba", "rwkv", "gpt2"]
SPLICERS = [name for name in tiny.ARCHITECTURES if name not in HYBRIDS + UNSEARCHABLE]


def check_prefix(engram: Engram, *options: str) -> None:
    first, second = (engram.ask(QUESTION, "--in", "a", *options) for _ in range(2))
    assert first["answer"] == second["answer"] and first["tokens"]["restored"] == 0
    assert second["tokens"]["restored"] > 500 and second["tokens"]["evaluated"] < 60


def check_rereading(engram: Engram) -> None:
    result, warnings = engram.ask_warned(QUESTION)
    assert "evaluating the text instead" in warnings and result["tokens"]["restored"] == 0
    assert result["answer"] == engram.ask(QUESTION, "--reread")["answer"]


@pytest.mark.parametrize("name", SPLICERS)
def test_models_that_splice(engram: Engram, models: Path, name: str) -> None:
    engram.model = models / f"{name}.gguf"
    assert engram.add("-", "--id", "a", stdin=TEXT) == {"added": 1, "passages_read": 3}
    result = engram.ask(QUESTION)
    assert result["by"] == ["words", "attention"]
    assert result["tokens"]["restored"] > 5 * result["tokens"]["evaluated"]
    check_prefix(engram)


@pytest.mark.parametrize("name", HYBRIDS)
def test_hybrids_search_and_reread(engram: Engram, models: Path, name: str) -> None:
    engram.model = models / f"{name}.gguf"
    assert engram.add("-", "--id", "a", stdin=TEXT) == {"added": 1, "passages_read": 3}
    assert engram.stats()["passages_with_kv"] == 0
    found = engram.json("search", "nothing that is there", "--by", "attention")
    assert found["by"] == ["attention"] and len({hit["score"] for hit in found["hits"]}) == 3
    check_rereading(engram)
    check_prefix(engram)


@pytest.mark.parametrize("name", UNSEARCHABLE)
def test_the_others_have_words_and_fingerprints(engram: Engram, models: Path, name: str) -> None:
    engram.model = models / f"{name}.gguf"
    outcome = engram.run("--json", "add", "-", "--id", "a", stdin=TEXT)
    assert counts(outcome.record) == {"added": 1, "passages_read": 3}
    assert "cannot be spliced" in outcome.warnings and "only for fingerprints" in outcome.warnings

    found = engram.run("--json", "search", "beta").record
    assert (found["by"], [hit["text"] for hit in found["hits"]]) == (["words"], [section("beta")])
    assert "words" in engram.fails("search", "beta", "--by", "attention")
    for word in ("alpha", "beta", "gamma"):
        found = engram.json("search", section(word)[20:-20], "--by", "fingerprint")
        assert found["hits"][0]["text"] == section(word)
    check_rereading(engram)
    check_prefix(engram)
    assert "nothing to read" in engram.run("read", "--fingerprint", "none").warnings


@pytest.mark.parametrize("name", ["gemma4", "hybrid", "mamba"])
def test_a_text_that_grows_resumes_from_a_snapshot(engram: Engram, models: Path, name: str) -> None:
    engram.model = models / f"{name}.gguf"
    engram.run("add", "-", "--id", "a", "--no-read", stdin=TEXT)
    before = engram.ask(QUESTION, "--in", "a")["tokens"]["evaluated"]
    engram.run("add", "-", "--id", "a", "--no-read", stdin=TEXT + sections("delta", "epsilon"))
    resumed = engram.ask(QUESTION, "--in", "a")
    assert before - 256 - 60 < resumed["tokens"]["restored"] < before
    kept = sorted(path.stat().st_size for path in engram.kv_files())

    for path in engram.kv_files():
        path.write_bytes(path.read_bytes()[:-1])
    again, warnings = engram.ask_warned(QUESTION, "--in", "a")
    assert "reading its text again" in warnings and again["tokens"]["restored"] == 0
    assert again["answer"] == resumed["answer"]
    assert sorted(path.stat().st_size for path in engram.kv_files()) == kept
    engram.run("forget", "a")
    assert engram.kv_files() == []


def test_each_type_of_cache_has_its_own_prefixes(engram: Engram, models: Path) -> None:
    engram.model = models / "qwen3.gguf"
    engram.add("-", "--id", "a", stdin=TEXT)
    sizes = []
    for kind in ("f16", "bf16", "q8_0", "q4_0"):
        before = engram.stats()["bytes"]["prefix_kv"]
        check_prefix(engram, "--cache-type", kind)
        sizes.append(engram.stats()["bytes"]["prefix_kv"] - before)
        spliced = engram.ask(QUESTION, "--cache-type", kind)
        assert spliced["by"] == ["words", "attention"] and spliced["tokens"]["evaluated"] < 60
    assert [size / sizes[0] for size in sizes] == pytest.approx([1, 1, 34 / 64, 18 / 64], abs=0.01)


def test_longrope_keeps_its_two_kinds_of_kv_apart(engram: Engram, models: Path) -> None:
    """The tiny Phi-3 takes other factors in a context of more than 2,048 tokens."""
    engram.model = models / "phi3.gguf"
    engram.add("-", "--id", "a", stdin=TEXT)
    engram.add("-", "--id", "b", stdin=TEXT + sections(*numbered("more", 9)))
    check_prefix(engram)
    first, second = (engram.ask(QUESTION, "--in", "b")["tokens"] for _ in range(2))
    assert first["restored"] == 0 and second["restored"] > 2048  # though it starts as "a" does

    result, warnings = engram.ask_warned(QUESTION, "-k", "15")
    assert "KV is different in a context of" in warnings and result["tokens"]["restored"] == 0
    assert result["by"] == ["words", "attention"]
    assert engram.ask(QUESTION, "-k", "7")["tokens"]["restored"] > 1000


def test_gpu_layers(engram: Engram) -> None:
    assert engram.json("inspect", "--gpu-layers", 0)["layers"]["gpu"] == 0
    has_gpu = engram.json("inspect")["layers"]["gpu"] > 0
    outcome = engram.run("--json", "inspect", "--gpu-layers", 1)
    assert outcome.record["layers"]["gpu"] == has_gpu
    assert ("finds no GPU" in outcome.warnings) != has_gpu
    assert "from 0" in engram.run("inspect", "--gpu-layers", "-1", status=2).err


@pytest.mark.parametrize("name", ["llama", "qwen3", "mla", "gemma3", "hybrid"])
def test_a_model_may_be_split_between_devices(engram: Engram, models: Path, name: str) -> None:
    """llama.cpp lends a CPU's layers to the GPU for a batch of 32 tokens, so the query is long."""
    engram.model = models / f"{name}.gguf"
    if engram.json("inspect")["layers"]["gpu"] == 0:
        pytest.skip("needs a GPU")

    def scores(*options: str) -> dict[str, float]:
        found = engram.json("search", section("beta")[:300], "--by", "attention", *options)
        return {hit["text"]: hit["score"] for hit in found["hits"]}

    engram.add("-", "--id", "a", stdin=TEXT)
    want = scores()
    assert len(set(want.values())) == 3
    for layers in ("0", "2"):
        assert scores("--gpu-layers", layers) == pytest.approx(want, abs=0.1)
        if name in SPLICERS:
            assert engram.ask(QUESTION, "--gpu-layers", layers)["tokens"]["evaluated"] < 60


@pytest.mark.parametrize(
    ("name", "token_bytes", "snapshot_bytes", "shown"),
    [
        ("phi3", 2 * 2 * 2 * 96 * 2, 0, "2 layers: 2 KV heads of 96, RoPE on 96"),
        ("mla", 2 * 192 * 2, 0, "1 latent of 192, RoPE on 64"),
        ("gemma4", 2 * 2 * 128 * 2, 32 * 2 * 2 * 4 * 64 * 2, "1 KV head of 128, RoPE on 32"),
        ("mamba", 0, 2 * 256 * (3 + 16) * 4, "fingerprints of its state"),
        ("gpt2", 2 * 2 * 128 * 2, 0, "cannot be spliced"),
    ],
)
def test_inspect(engram: Engram, models: Path, name, token_bytes, snapshot_bytes, shown) -> None:
    model = models / f"{name}.gguf"
    facts = engram.json("inspect", model)
    prefixes = facts["prefixes"]
    assert (prefixes["token_bytes"], prefixes["snapshot_bytes"]) == (token_bytes, snapshot_bytes)
    assert (facts["passages"] is not None) == facts["attention_search"] == (name in SPLICERS)
    printed = engram.run("inspect", model).out
    assert shown in printed and "KL of a prefix under 1e-06" in printed
    assert not engram.has_store()
