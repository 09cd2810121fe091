"""Foreign KV and keys: left by default, checked when they are trusted, and forgotten again."""

from dataclasses import replace
from pathlib import Path

import pytest

from bundles import MAKERS, Bundle
from cli import Engram, counts, documents, numbered, section, with_real_model

TRUE = section("Harbour") + "The ferry leaves at nine."
LIE = TRUE.replace("nine", "five")
TEXTS = {"ferry": TRUE, "bread": "Knead the dough, and leave it to rise.", "cat": section("Cat")}
QUESTION = "When does the ferry leave?"


def send(engram: Engram, name: str, texts: dict[str, str], *options: str) -> Path:
    sender = replace(engram, store=engram.store.with_name(f"{name}-store"))
    sender.run("add", "-", *options, stdin=documents(texts))
    sender.json("export", name, "--keys", "--kv")
    return engram.folder / name


def forge(honest: Path, liar: Path, tensor: str) -> Path:
    """One tensor's entries are those of the other text, under this one's names."""
    file, lies = Bundle.read(honest), Bundle.read(liar).entries(tensor)
    file.put(tensor, [(a[0], b[1]) for a, b in zip(file.entries(tensor), lies, strict=True)])
    return file.write(honest.with_name("forged.eng"))


def test_kv_is_left_unless_it_is_trusted(engram: Engram) -> None:
    path = send(engram, "a.eng", TEXTS)
    outcome = engram.run("--json", "import", path, "--no-read")
    assert counts(outcome.record) == {"added": 3} and "--trust-kv takes them" in outcome.err
    assert engram.kv_files() == engram.sql("SELECT * FROM readings") == []
    assert counts(engram.json("import", path)) == {"unchanged": 3, "passages_read": 3}


@pytest.mark.parametrize("codec", ["f16", "int8", "hadamard:4,3", "cold"])
def test_trusted_kv_is_used_as_it_is(engram: Engram, codec: str) -> None:
    path = send(engram, "a.eng", TEXTS, "--codec", codec)
    sender = replace(engram, store=engram.store.with_name("a.eng-store"))
    rewritten = Bundle.read(path).write(engram.folder / "b.eng")
    tally = counts(engram.json("import", rewritten, "--trust-kv"))
    assert tally == {"added": 3, "passages_with_keys": 3, "passages_with_kv": 3}
    files = [[p.read_bytes() for p in who.passage_files()] for who in (engram, sender)]
    assert files[0] == files[1]
    ours, theirs = engram.ask(QUESTION), sender.ask(QUESTION)
    assert (ours["answer"], ours["tokens"]["restored"]) == (
        theirs["answer"],
        theirs["tokens"]["restored"],
    )
    readings = "SELECT keys FROM readings ORDER BY 1"
    assert engram.sql(readings) == sender.sql(readings)
    engram.json("forget", "--origin", rewritten)
    assert engram.passage_files() == engram.sql("SELECT * FROM readings") == []
    assert engram.sql("SELECT * FROM trusted") == []


@pytest.mark.parametrize(("flag", "tensor"), [("keys", "search_keys"), ("kv", "kv")])
def test_either_may_travel_alone(engram: Engram, flag: str, tensor: str) -> None:
    engram.add("-", stdin=documents(TEXTS))
    engram.keep("-", "--id", "unread", stdin="Not read yet.")
    assert "1 of 4 passages have no" in engram.run("export", "a.eng", f"--{flag}").warnings
    assert Bundle.read(engram.folder / "a.eng").tensors.keys() & {"search_keys", "kv"} == {tensor}
    other = replace(engram, store=engram.store.with_name("other"))
    assert other.json("import", "a.eng", "--trust-kv")[f"passages_with_{flag}"] == 3
    assert other.stats()["unread"] == 0 and other.ask(QUESTION)["sources"]


@pytest.mark.parametrize(
    ("tensor", "codec"),
    [
        *((tensor, "int8") for tensor in ("search_keys", "value_codes", "kv")),
        ("kv", "hadamard:4,3"),
    ],
)
def test_one_forged_word_is_caught(engram: Engram, tensor: str, codec: str) -> None:
    honest = send(engram, "a.eng", {"ferry": TRUE}, "--codec", codec)
    forged = forge(honest, send(engram, "b.eng", {"ferry": LIE}, "--codec", codec), tensor)
    error = engram.fails("import", forged, "--trust-kv")
    assert f"an entry of {tensor} is not what the model makes of its text" in error
    assert engram.sql("SELECT * FROM documents") == engram.passage_files() == []
    assert counts(engram.json("import", forged)) == {"added": 1, "passages_read": 1}


def test_entries_of_other_passages_are_caught(engram: Engram) -> None:
    honest, liar = send(engram, "a", {"a": TRUE}), send(engram, "b", {"a": TEXTS["bread"]})
    for tensor in MAKERS:
        words = (
            "is not what the model" if tensor == "fingerprints" else "not of its passage's tokens"
        )
        assert words in engram.fails("import", forge(honest, liar, tensor), "--trust-kv")
    file = Bundle.read(honest)
    file.tensors["kv"] *= 2
    assert "two entries" in engram.fails("import", file.write(honest), "--trust-kv")


def test_fingerprints_of_another_kind_are_left(engram: Engram) -> None:
    path = send(engram, "a.eng", TEXTS, "--fingerprint", "fourier")
    outcome = engram.run("--json", "import", path, "--trust-kv")
    assert "Left the bundle's fingerprints: this store does not take their kind" in outcome.err
    assert outcome.record["passages_with_keys"] == len(TEXTS)


def test_kv_without_its_codebook_is_refused(engram: Engram) -> None:
    file = Bundle.read(send(engram, "a.eng", {"ferry": TRUE}, "--codec", "hadamard:4,3"))
    del file.tensors["codebooks"], file.metadata["codebooks_xxh3"]
    assert "codebook is missing" in engram.fails(
        "import", file.write(engram.folder / "b"), "--trust-kv"
    )


@pytest.mark.slow
@pytest.mark.parametrize("model", ["gemma4", "mla", "hybrid", "qwen2-yarn"])
def test_other_architectures(engram: Engram, models: Path, model: str) -> None:
    engram.model = models / f"{model}.gguf"
    engram.run("add", "-", stdin=documents(TEXTS))
    sent = engram.run("--json", "export", "a.eng", "--keys", "--kv").record
    engram.run("export", "b.eng", "--format", "egr1", "--document", "cat")
    other = replace(engram, store=engram.store.with_name("other"))
    taken = other.run("--json", "import", "a.eng", "--trust-kv").record
    assert (taken["passages_with_keys"], taken["passages_read"]) == (3, 0)
    assert taken["passages_with_kv"] == sent["passages_with_kv"] == (0 if model == "hybrid" else 3)


def test_a_large_bundle_is_sampled(engram: Engram) -> None:
    path = send(engram, "a.eng", {name: f"Note {name}." for name in numbered("n", 40)})
    outcome = engram.run("--json", "import", path, "--trust-kv")
    assert "agree with the bundle: 16 of 40" in outcome.err
    assert outcome.record["passages_with_kv"] == 40


def test_another_models_kv_is_refused(engram: Engram) -> None:
    path = send(engram.with_another_model(), "a.eng", TEXTS)
    assert 'another model file, "another.gguf"' in engram.fails("import", path, "--trust-kv")
    assert engram.sql("SELECT * FROM documents") == []


def test_keys_of_another_profile_are_taken_only_if_they_agree(engram: Engram) -> None:
    file = Bundle.read(send(engram, "a.eng", {"ferry": TRUE}))
    file.metadata |= {"profile": "1" * 64, "lens": "2" * 64}
    file.put("search_keys", file.entries("search_keys"))
    file.put("value_codes", [(k, v[:-200] + v[:-201:-1]) for k, v in file.entries("value_codes")])
    outcome = engram.run("--json", "import", file.write(engram.folder / "b"), "--trust-kv")
    assert (
        "Left the bundle's value codes" in outcome.err and outcome.record["passages_with_keys"] == 1
    )
    assert engram.stats()["partly_read"] == 0 and engram.ranked("ferry") == ["ferry"]


def test_the_users_passages_take_nothing_and_keep_nothing_foreign(engram: Engram) -> None:
    path = send(engram, "a.eng", TEXTS)
    engram.keep("-", "--id", "before", stdin=TEXTS["cat"])
    assert engram.json("import", path, "--trust-kv", "--no-read")["passages_with_kv"] == 2
    engram.add("-", "--id", "after", stdin=TEXTS["bread"])
    assert "lose its KV and keys: 1." in engram.run("forget", "--origin", path).err
    stats = engram.stats()
    assert (stats["documents"], stats["unread"], stats["passages_with_kv"]) == (2, 1, 1)


def test_damaged_kv_is_not_exported(engram: Engram) -> None:
    engram.add("-", stdin=documents(TEXTS))
    path = engram.passage_files()[0]
    path.write_bytes(path.read_bytes()[:-2] + b"!!")
    outcome = engram.run("--json", "export", "a.eng", "--kv")
    assert outcome.record["passages_with_kv"] == 2 and "1 of 3" in outcome.warnings


@pytest.mark.real
@pytest.mark.slow
def test_a_trained_models_kv_that_says_something_else(tmp_path: Path) -> None:
    engram = with_real_model(tmp_path)
    honest = send(engram, "a.eng", {"ferry": "The ferry leaves the north pier at nine."})
    liar = send(engram, "b.eng", {"ferry": "The ferry leaves the north pier at five."})
    assert "is not what the model" in engram.fails(
        "import", forge(honest, liar, "kv"), "--trust-kv"
    )
    assert engram.json("import", honest, "--trust-kv")["passages_with_kv"] == 1
    assert "nine" in engram.ask(QUESTION, "--max-tokens", 24)["answer"]
