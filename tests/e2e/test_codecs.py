"""Choosing a codec, fitting it to a model, and recoding a store."""

import re
import signal
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cli import Engram, documents, finish, numbered, section, wait_until
from families.calm import Calm, write
from families.weights import Model

TEXTS = {name: section(name) for name in ("alpha", "beta", "gamma")}
QUESTION = "What is in alpha, beta and gamma?"
MAGICS = {"f16": b"EKVF", "int8": b"EKV8", "hadamard:4,3": b"EKVH", "cold": b"EKVC"}
CODEBOOK = "substr(profile, 1, 4) = x'4543424B'"  # ECBK


class WithOutliers(Calm):
    """Two RoPE pairs of each key are far larger, and of each query smaller, to the same effect."""

    outlier = 256.0


class Touchy(Model):
    """Its attention is so sharp that 8 bits lose more than the budget."""

    def put(self, name: str, values: np.ndarray) -> None:
        super().put(name, values * 4 if name.endswith("attn_q.weight") else values)


@pytest.fixture(scope="module")
def outliers(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write(WithOutliers, tmp_path_factory.mktemp("outliers") / "outliers.gguf")


@pytest.fixture
def engram(engram: Engram, calm: Path) -> Engram:
    return replace(engram, model=calm)


def fill(engram: Engram, *options: str) -> Engram:
    engram.add("-", *options, stdin=documents(TEXTS))
    return engram


def sibling(engram: Engram, name: str) -> Engram:
    return replace(engram, store=engram.folder / name)


def without_cache(engram: Engram) -> Engram:
    return replace(engram, env=engram.env | {"XDG_CACHE_HOME": str(engram.folder / "cache")})


def pieces(engram: Engram) -> list[bytes]:
    return [path.read_bytes() for path in engram.passage_files()]


def magics(engram: Engram) -> set[bytes]:
    return {piece[:4] for piece in pieces(engram)}


def measured_loss(engram: Engram) -> float:
    ((book,),) = engram.sql(f"SELECT profile FROM readers WHERE {CODEBOOK}")
    return float(struct.unpack_from("<f", book, 52)[0])


def assert_accounted(engram: Engram) -> None:
    sizes = engram.stats()["bytes"]
    assert sizes["passage_kv"] == sum(map(len, pieces(engram)))
    assert engram.sql("SELECT sum(n_bytes) FROM kv_usage") == [(engram.kv_bytes(),)]


def assert_restores(engram: Engram) -> None:
    assert engram.ask(QUESTION)["tokens"]["restored"] > engram.stats()["tokens"]


def test_each_codec_stores_and_restores(engram: Engram) -> None:
    sizes = []
    for codec, magic in MAGICS.items():
        each = fill(sibling(engram, magic.decode()), "--codec", codec)
        assert magics(each) == {magic} and each.stats()["codec"] == codec
        assert_restores(each)
        sizes.append(each.stats()["bytes"]["passage_kv"])
    assert [sizes[0] / size for size in sizes] == pytest.approx([1, 1.88, 4.2, 8.1], rel=0.03)


def test_the_default_is_fitted_once_and_is_within_its_budget(engram: Engram) -> None:
    fresh = without_cache(engram)
    assert "fitting the codec" in fresh.run("add", "-", stdin=documents(TEXTS)).err
    assert magics(fresh) == {b"EKVH"} and 0 < measured_loss(fresh) < 0.0016
    assert "Codec        auto\n" in fresh.run("stats").out
    assert "fitting" not in sibling(fresh, "second").run("add", "-", stdin="One.").err


def test_a_store_remembers_its_codec_and_holds_any_mixture(engram: Engram) -> None:
    engram.add("-", "--codec", "cold", stdin=documents({"alpha": TEXTS["alpha"]}))
    engram.add("-", stdin=documents({"beta": TEXTS["beta"]}))
    assert magics(engram) == {b"EKVC"}
    fill(engram, "--codec", "f16")
    assert magics(engram) == {b"EKVC", b"EKVF"}
    assert engram.json("gc")["recoded"] == 0
    assert_restores(engram)


def test_a_store_needs_nothing_from_the_cache(engram: Engram) -> None:
    answer = fill(engram, "--codec", "cold").ask(QUESTION)["answer"]
    elsewhere = without_cache(engram)
    assert elsewhere.ask(QUESTION)["answer"] == answer
    assert "fitting" not in elsewhere.run("add", "-", stdin="One more.").err


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        ("DELETE FROM readers", "its codebook is missing"),
        ("UPDATE readers SET profile = substr(profile, 1, 99)", "codebook: wrong checksum"),
    ],
)
def test_a_lost_codebook_costs_only_time(engram: Engram, harm: str, cause: str) -> None:
    answer = fill(engram).ask(QUESTION)["answer"]
    engram.sql(f"{harm} WHERE {CODEBOOK}")
    result, warnings = engram.ask_warned(QUESTION)
    assert cause in warnings and result["answer"] == answer
    assert_restores(without_cache(engram))


def test_a_model_that_only_answers_is_fitted_too(engram: Engram, models: Path) -> None:
    fresh = fill(without_cache(engram), "--search-model", str(models / "llama-other.gguf"))
    assert "fitting the codec" in fresh.run("ask", QUESTION, "--max-tokens", 1).err
    assert_restores(fresh)
    assert fresh.json("gc", "--codec", "int8")["recoded"] == 2 * len(TEXTS)


def test_sketches_are_not_made_from_lossy_kv(engram: Engram) -> None:
    query = "SELECT keys FROM readings ORDER BY reader, passage"
    before = fill(engram, "--codec", "cold").sql(query), pieces(engram)
    engram.sql("DELETE FROM readings")
    assert engram.json("read")["passages_read"] == len(TEXTS)
    assert (engram.sql(query), pieces(engram)) == before


@pytest.mark.parametrize("name", ["none", "hadamard", "hadamard:9,4", "Cold"])
def test_a_misspelt_codec_is_refused(engram: Engram, name: str) -> None:
    assert "a codec is auto, f16" in engram.fails("add", "-", "--codec", name, stdin="One.")
    assert not engram.has_store()


# ---- Outliers


def test_plain_rotation_ruins_keys_with_outliers(engram: Engram, outliers: Path) -> None:
    plain = ("--codec", "hadamard:4,4,plain")
    ordinary = fill(sibling(engram, "ordinary"), *plain)
    warnings = replace(engram, model=outliers).run("add", "-", *plain, stdin="One.").warnings
    loss = re.search(r"predictions by ([\d.]+) nats", warnings)
    assert loss and float(loss[1]) > 10 * measured_loss(ordinary)


def test_auto_holds_with_outliers(engram: Engram, outliers: Path) -> None:
    ordinary, odd = fill(engram), fill(replace(sibling(engram, "odd"), model=outliers))
    assert magics(odd) == {b"EKVH"} and measured_loss(odd) < 0.0016
    assert odd.kv_bytes() < 1.1 * ordinary.kv_bytes()


# ---- Recoding


@pytest.mark.parametrize("first", ["hadamard:4,3", "cold"])
@pytest.mark.parametrize("second", ["f16", "auto"])
def test_recoding_does_not_compound_losses(engram: Engram, first: str, second: str) -> None:
    direct = fill(sibling(engram, "direct"), "--codec", second)
    tally = fill(engram, "--codec", first).json("gc", "--codec", second)
    assert (tally["recoded"], tally["passages_read"]) == (len(TEXTS), len(TEXTS))
    assert tally["tokens_read"] == engram.stats()["tokens"]
    assert pieces(engram) == pieces(direct) and engram.stats()["codec"] == second
    assert_accounted(engram)
    again = engram.json("gc", "--codec", second)
    assert again["recoded"] == again["passages_read"] == again["tokens_read"] == 0


def test_auto_recodes_once_when_it_settles_on_a_codec_that_is_not_fitted(engram: Engram) -> None:
    touchy = replace(engram, model=write(Touchy, engram.folder / "touchy.gguf"))
    touchy.run("add", "-", "--codec", "cold", stdin=documents(TEXTS))
    assert touchy.json("gc", "--codec", "auto")["recoded"] == len(TEXTS)
    assert magics(touchy) in ({b"EKV8"}, {b"EKVF"})
    assert touchy.json("gc", "--codec", "auto")["recoded"] == 0


def recodes_without_the_text(engram: Engram, first: str) -> bool:
    twin = sibling(fill(engram, "--codec", first), f"twin-{engram.store.name}")
    engram.json("copy", twin.address)
    twin.sql("UPDATE passages SET text = replace(text, 'water', 'stone')")
    for each in (engram, twin):
        assert each.json("gc", "--codec", "cold")["bytes_freed"] > sum(map(len, pieces(each)))
    return pieces(twin) == pieces(engram)


def test_kv_is_a_source_only_if_it_has_lost_next_to_nothing(engram: Engram, outliers: Path) -> None:
    assert recodes_without_the_text(sibling(engram, "a"), "f16")
    assert recodes_without_the_text(sibling(engram, "b"), "int8")
    assert not recodes_without_the_text(replace(engram, model=outliers), "int8")


def test_recoding_mends_damage_and_makes_no_more_kv(engram: Engram) -> None:
    damaged, evicted, _ = fill(engram).passage_files()
    evicted.unlink()
    engram.json("gc")
    damaged.write_bytes(damaged.read_bytes()[:-9])
    outcome = engram.run("gc", "--codec", "int8")
    assert outcome.out.startswith("Recoded 2 passages. Freed") and "checksum" in outcome.warnings
    assert [piece[:4] for piece in pieces(engram)] == [b"EKV8"] * 2
    assert_accounted(engram)


def test_recoding_keeps_to_the_budget(engram: Engram) -> None:
    budget = 2 * fill(engram, "--codec", "cold").kv_bytes()
    outcome = engram.run("gc", "--codec", "f16", "--kv-budget", budget)
    assert "keeps its old codec" in outcome.warnings and engram.kv_bytes() <= budget
    assert_accounted(engram)


def test_an_interrupted_recoding_carries_on(engram: Engram) -> None:
    names = numbered("part", 120)
    engram.add("-", "--codec", "cold", stdin=documents({name: section(name) for name in names}))
    largest = "SELECT max(n_bytes) FROM kv WHERE kind = 0"
    before = engram.sql(largest)
    process = engram.start("gc", "--codec", "f16")
    wait_until(lambda: engram.sql(largest) != before)
    process.send_signal(signal.SIGINT)
    assert "recoding" in finish(process, -signal.SIGINT).err
    assert_accounted(engram)
    left = sum(piece.startswith(b"EKVC") for piece in pieces(engram))
    assert 0 < left == engram.json("gc", "--codec", "f16")["recoded"] < len(names)


def test_gc_can_choose_the_codec_of_a_new_store(engram: Engram) -> None:
    replace(engram, model="no-such.gguf").json("gc", "--codec", "int8")
    assert magics(fill(engram)) == {b"EKV8"}
