"""llama.cpp's slot files: between two stores, and to and from a real llama-server."""

import struct
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, sections, with_real_model
from server import llama_server

QUESTION = "What is said of alpha and beta?"
TEXT = sections("alpha", "beta", "gamma")


def export(engram: Engram, path: Path, *options: str | int, document: str = "a") -> Path:
    engram.json("export", path, "--format", "slot", "--document", document, *options)
    return path


def tokens_of(slot: Path) -> list[int]:
    data = slot.read_bytes()
    return list(struct.unpack_from(f"<{struct.unpack_from('<I', data, 8)[0]}i", data, 12))


def with_tokens(slot: Path, tokens: list[int]) -> Path:
    data = bytearray(slot.read_bytes())
    struct.pack_into(f"<{len(tokens)}i", data, 12, *tokens)
    slot.with_name("changed.bin").write_bytes(data)
    return slot.with_name("changed.bin")


@pytest.fixture
def slot(engram: Engram) -> Path:
    """From another store, so that the fixture's own stays empty."""
    theirs = replace(engram, store=engram.folder / "theirs")
    theirs.keep("-", "--id", "a", stdin=TEXT)
    return export(theirs, engram.folder / "slot.bin")


def test_inspect_needs_no_model(engram: Engram, slot: Path) -> None:
    facts = replace(engram, model=None).json("inspect", slot)
    assert facts == {
        **{"format": "slot", "bytes": slot.stat().st_size, "kind": "slot", "version": 3},
        **{"tokens": len(tokens_of(slot)), "full_layers": 2, "sliding_layers": 0},
        **{"recurrent_layers": 0, "key_type": "f16", "value_type": "f16", "streams": 1},
        "transposed": False,
    }


@pytest.mark.parametrize("options", [(), ("--trust-kv", "--no-read")], ids=["read", "trusted"])
def test_a_slot_becomes_a_document_with_a_prefix(engram: Engram, slot: Path, options) -> None:
    expected = replace(engram, store=engram.folder / "theirs").ask(QUESTION, "--in", "a")
    outcome = engram.run("--json", "import", slot, "--document", "b", *options)
    assert ("Took the KV" if options else "left their KV") in outcome.err
    assert (outcome.record["tokens_read"] == 0) == bool(options)
    assert engram.found("beta") == ["b"]
    result = engram.ask(QUESTION, "--in", "b")
    assert (result["answer"], result["tokens"]) == (expected["answer"], expected["tokens"])
    again = export(engram, engram.folder / "again.bin", document="b")
    assert again.read_bytes() == slot.read_bytes()

    assert engram.json("import", slot, "--document", "b", *options)["unchanged"] == 1
    engram.json("forget", "--origin", slot)
    assert engram.ids() == [] and engram.sql("SELECT * FROM transcripts") == []
    assert engram.kv_bytes() < 20_000  # the opening's


def test_trusted_kv_goes_with_its_origin_though_a_document_shares_it(engram, slot) -> None:
    engram.keep("-", "--id", "a", stdin=TEXT)
    engram.run("import", slot, "--trust-kv", "--no-read")
    assert engram.ask(QUESTION, "--in", "a")["tokens"]["restored"] == len(tokens_of(slot))
    engram.run("forget", "--origin", slot)
    assert engram.ask(QUESTION, "--in", "a")["tokens"]["restored"] == 0


def test_what_was_computed_from_trusted_kv_goes_with_it(engram: Engram, slot: Path) -> None:
    engram.keep("-", "--id", "longer", stdin=TEXT + sections("delta", "epsilon"))
    engram.run("import", slot, "--trust-kv", "--no-read")
    assert engram.ask(QUESTION, "--in", "longer")["tokens"]["restored"] >= 256
    engram.run("forget", "--origin", slot)
    assert engram.kv_bytes() < 20_000  # the opening's


def test_kv_that_says_something_else(engram: Engram, slot: Path) -> None:
    tokens = tokens_of(slot)
    one_word = [*tokens[:100], tokens[100] + 1, *tokens[101:]]
    later_half = tokens[:256] + [token + 1 for token in tokens[256:]]
    for changed in (one_word, later_half):
        error = engram.fails("import", with_tokens(slot, changed), "--trust-kv")
        assert "not what this model makes of its tokens" in error
        assert not engram.has_store()

    engram.run("import", with_tokens(slot, one_word), "--document", "b")
    honest = export(engram, engram.folder / "honest.bin", document="b")
    assert tokens_of(honest) == one_word
    replace(engram, store=engram.folder / "third").run("import", honest, "--trust-kv", "--no-read")


def test_refusals(engram: Engram, models: Path, slot: Path) -> None:
    data, tokens = slot.read_bytes(), tokens_of(slot)
    cut = engram.write("cut.bin", data[:-100])
    assert f"at byte {len(data) - 100}: cut short" in engram.fails("import", cut)
    assert "has no token 999999" in engram.fails("import", with_tokens(slot, [999_999]))
    nan = engram.write("nan.bin", data[:-2] + b"\xff\x7f")
    assert "not finite" in engram.fails("import", nan, "--trust-kv")
    assert "--cache-type" in engram.fails("import", slot, "--trust-kv", "--cache-type", "q8_0")
    assert f"{len(tokens)} tokens are too many" in engram.fails("import", slot, "--context", 300)
    assert "another model" in replace(engram, model=models / "qwen3.gguf").fails("import", slot)
    twin = replace(engram, model=models / "llama-other.gguf")
    assert "not what this model makes" in twin.fails("import", slot, "--trust-kv")
    assert not engram.has_store()

    engram.keep("-", "--id", "a", stdin=TEXT)
    wanted = ("export", "out.bin", "--format", "slot", "--document", "a")
    assert "2 or 3" in engram.fails(*wanted, "--slot-version", 4)
    assert "transposed" in engram.fails(*wanted, "--transposed", "--cache-type", "q8_0")
    assert "too long" in engram.fails(*wanted, "--context", 300)
    assert not (engram.folder / "out.bin").exists()


@pytest.mark.parametrize(
    ("name", "words"), [("hybrid", "state is unchecked"), ("mamba", "only by reading them all")]
)
def test_what_a_sample_cannot_check_is_said(engram: Engram, models: Path, name, words) -> None:
    engram.model = models / f"{name}.gguf"
    engram.keep("-", "--id", "a", stdin=TEXT)
    slot = export(engram, engram.folder / "slot.bin")
    status = int(name == "mamba")
    assert words in engram.run("import", slot, "--trust-kv", "--no-read", status=status).err


def check_server(engram: Engram, model: Path, flags: str, options: str) -> None:
    """Each way: the server goes on from our slot as it would by itself, and we take its own."""
    slots, cache = engram.folder / "slots", options.split() if "cache" in options else []
    engram.keep("-", "--id", "a", stdin=TEXT)
    with llama_server(model, slots, "--ctx-size", 2048, *flags.split()) as server:
        ours = export(engram, slots / "ours.bin", "--slot-version", 2, *options.split())
        tokens = tokens_of(ours)
        prompt = tokens + tokens[20:30]
        server.restore("ours.bin")
        restored = server.complete(prompt, n_probs=5)
        assert (restored["timings"]["cache_n"], restored["timings"]["prompt_n"]) == (
            len(tokens),
            10,
        )
        direct = server.complete(prompt, n_probs=1, cache_prompt=False)
        assert direct["timings"]["cache_n"] == 0
        (best,) = direct["completion_probabilities"][0]["top_logprobs"]
        top = {
            t["id"]: t["logprob"] for t in restored["completion_probabilities"][0]["top_logprobs"]
        }
        assert top[best["id"]] == pytest.approx(best["logprob"], abs=0.7 if "q4" in flags else 0.2)
        server.save("theirs.bin")

    other = replace(engram, store=engram.folder / "other")
    other.run("import", slots / "theirs.bin", "--document", "b", "--trust-kv", "--no-read", *cache)
    assert other.ask(QUESTION, "--in", "b", *cache)["tokens"]["restored"] == len(prompt)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags", "options"),
    [
        ("llama", "--parallel 2", "--streams 2"),
        ("qwen2", "--flash-attn off", "--transposed"),
        ("qwen3", "-ctk q8_0 -ctv q8_0", "--cache-type q8_0"),
        ("mistral", "-ctk q4_0 -ctv q4_0", "--cache-type q4_0"),
        ("mla", "", ""),
        ("gemma4", "", ""),
        ("hybrid", "", ""),
    ],
)
def test_with_a_real_server(engram: Engram, models: Path, name, flags, options) -> None:
    engram.model = models / f"{name}.gguf"
    check_server(engram, engram.model, flags, options)


@pytest.mark.slow
@pytest.mark.real
def test_with_a_real_server_and_a_real_model(tmp_path: Path) -> None:
    engram = with_real_model(tmp_path)
    check_server(engram, Path(engram.json("pull")["path"]), "", "")
