"""similar, bridges, export and import."""

import hashlib
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import gguf
import numpy as np
import pytest

from cli import Argument, Engram, Record, counts, json_lines, numbered, section, sections

TEXTS = {
    "ferry": "The ferry leaves the north pier at nine, and returns before the tide turns at four.",
    "bread": "Knead flour with yeast and salt; let it rise overnight, then bake in a hot oven.",
    "loan": "Our bank raised its interest on every mortgage, so monthly payments will grow by 3%.",
    "cat": "She keeps a grey cat, which sleeps upstairs all day and hunts moths around her lamp.",
}
EDITED = TEXTS["ferry"].replace("nine", "ten")
ROWS = json_lines(*({"_id": k, "text": v} for k, v in (TEXTS | {"ferry2": EDITED}).items()))


@pytest.fixture
def notes(engram: Engram) -> Engram:
    """A store that the tiny Llama has read, and a program that names no model."""
    engram.add("-", stdin=ROWS)
    return replace(engram, model=None)


@pytest.fixture(scope="session")
def twin(models: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Random models have nothing in common. This one has the Llama's values, in another order."""
    path = tmp_path_factory.mktemp("twin").resolve() / "twin.gguf"
    shutil.copy(models / "llama.gguf", path)
    for tensor in gguf.GGUFReader(path, "r+").tensors:
        if tensor.name.endswith("attn_v.weight"):
            tensor.data[:] = np.random.default_rng(0).permutation(np.array(tensor.data))
    return path


def similar(engram: Engram, *arguments: Argument) -> list[Record]:
    return engram.json("similar", *arguments)["similar"]


def nearest(engram: Engram, *arguments: Argument) -> tuple[str, bool]:
    best = similar(engram, *arguments)[0]
    assert best["score"] > 0.7
    return best["id"], best["bridged"]


def groups(engram: Engram, *arguments: Argument) -> list[list[str]]:
    records = engram.run("--json", "similar", "--duplicates", *arguments).records
    return [engram.names(record["duplicates"]) for record in records]


def found(engram: Engram, text: str, *arguments: Argument) -> str:
    return engram.json("search", "--by", "fingerprint", text, *arguments)["hits"][0]["id"]


def elsewhere(engram: Engram, model: Path | None = None) -> Engram:
    return replace(engram, store=engram.store.with_name("other"), model=model)


def forget_memos(engram: Engram) -> None:
    engram.env["XDG_CACHE_HOME"] = str(engram.folder / os.urandom(4).hex())


# ---- similar


def test_similar_needs_no_model(notes: Engram) -> None:
    notes.sql("UPDATE settings SET value = '/gone.gguf' WHERE name = 'model'")
    listed = similar(notes, "ferry")
    assert listed[0] | {"score": 1} == {
        "id": "ferry2",
        "space": "default",
        "title": "",
        "score": 1,
        "imported": False,
        "bridged": False,
    }
    scores = [document["score"] for document in listed]
    assert len(scores) == 4 and scores == sorted(scores, reverse=True)
    assert similar(notes, "ferry", "-k", 2) == listed[:2]
    assert similar(notes, "ferry", "--threshold", 0.8) == listed[:1]
    assert notes.run("similar", "ferry", "-k", 1).out == f" {scores[0]:.2f}  ferry2\n"
    assert "no such document" in notes.fails("similar", "nothing")


def test_spaces(notes: Engram) -> None:
    notes.add("-", "--space", "work", stdin=json_lines({"_id": "cat", "text": TEXTS["ferry"]}))
    assert "say which" in notes.fails("similar", "cat")
    assert nearest(notes, "cat", "--from", "work", "--space", "default") == ("ferry", False)
    assert [d["score"] for d in similar(notes, "ferry", "--space", "work")] == [1]
    assert groups(notes) == [["ferry", "ferry2", "cat"]]
    assert groups(notes, "--threshold", 1) == [["ferry", "cat"]]
    assert groups(notes, "--space", "work") == [[]]
    assert "nothing to compare" in notes.run("similar", "ferry", "--space", "wrok").warnings


def test_a_store_of_two(engram: Engram) -> None:
    engram.add("-", "--id", "a", stdin=TEXTS["ferry"])
    assert similar(engram, "a") == []
    engram.add("-", "--id", "b", stdin=TEXTS["bread"])
    assert engram.run("similar", "--duplicates").err == "No documents are duplicates.\n"
    engram.add("-", "--id", "b", stdin=EDITED)
    assert groups(engram) == [["a", "b"]]


def test_long_documents(engram: Engram) -> None:
    parts = numbered("part", 70)
    engram.write("a.md", sections(*parts))
    engram.write("b.md", sections(*reversed(parts), "extra"))
    engram.write("c.md", sections(*numbered("other", 70)))
    engram.write("d.md", section(parts[3]))
    engram.add(".")
    assert engram.names(similar(engram, "a.md"))[0] == "b.md"
    assert groups(engram, "--threshold", 0.98) == [["a.md", "b.md"]]


def test_unread_and_damaged_passages(notes: Engram) -> None:
    notes.keep("-", "--id", "new", stdin=TEXTS["cat"] + " Really.")
    assert nearest(notes, "new") == ("cat", False)
    assert "run `engram read`" in notes.run("similar", "cat").warnings
    notes.sql(
        "UPDATE readings SET keys = x'00' WHERE n_tokens = 0 AND passage ="
        " (SELECT digest FROM passages WHERE text LIKE 'Knead%')"
    )
    assert "damaged" in notes.run("similar", "cat").warnings
    assert counts(notes.json("read"))["passages_read"] >= 1
    assert len(similar(notes, "cat")) == 5


@pytest.mark.parametrize(
    "arguments",
    [
        ["similar"],
        ["similar", "a", "--duplicates"],
        ["similar", "--duplicates", "-k", "3"],
        ["similar", "--duplicates", "--threshold", "0"],
        ["similar", "--duplicates", "--threshold", "90"],
        ["similar", "a", "--bridge", "rope"],
        ["export", "file", "--fingerprints", "--format", "bundle"],
        ["export", "--fingerprints", "-"],
        ["import", "-"],
    ],
)
def test_wrong_usage(engram: Engram, arguments: list[str]) -> None:
    engram.run(*arguments, status=2)


# ---- Kinds


@pytest.mark.parametrize("model", ["llama", "gemma3", "gpt2"])
@pytest.mark.parametrize("kind", ["whitened", "fourier", "fourier:v1:f1+f2:1-1"])
def test_kinds(engram: Engram, models: Path, model: str, kind: str) -> None:
    engram.model = models / f"{model}.gguf"
    engram.run("add", "-", "--fingerprint", kind, stdin=ROWS)
    assert similar(engram, "ferry")[0]["id"] == "ferry2"
    assert found(engram, TEXTS["loan"]) == "loan"


def test_a_kind_is_remembered_and_can_be_turned_off(engram: Engram) -> None:
    engram.add("-", "--fingerprint", "none", stdin=ROWS)
    engram.add("-", "--id", "more", stdin="More.")
    assert engram.stats()["bytes"]["vectors"] == 0
    assert "turned off" in engram.fails("similar", "ferry")
    assert "`engram read --fingerprint fourier`" in engram.fails(
        "similar", "ferry", "--fingerprint", "fourier:v2:all"
    )
    engram.run("read", "--fingerprint", "fourier")
    fourier = similar(engram, "ferry")
    engram.run("read", "--fingerprint", "whitened")
    assert (
        similar(engram, "ferry") != fourier == similar(engram, "ferry", "--fingerprint", "fourier")
    )


def test_a_wrong_kind_changes_nothing(engram: Engram) -> None:
    assert "f0 to f7" in engram.fails("add", "-", "--fingerprint", "fourier:f9", stdin=ROWS)
    assert not engram.has_store()
    assert "layers are 0-1" in engram.fails("add", "-", "--fingerprint", "fourier:8-24", stdin=ROWS)
    engram.run("read")
    assert nearest(engram, "ferry") == ("ferry2", False)


def test_a_recurrent_model_takes_them_from_its_state(engram: Engram, models: Path) -> None:
    engram.model = models / "mamba.gguf"
    engram.run("add", "-", stdin=ROWS)
    assert similar(engram, "ferry")[0]["id"] == "ferry2"


@pytest.mark.folder
def test_a_store_of_the_last_release(engram: Engram) -> None:
    shutil.copytree(Path(__file__).parent.parent / "golden/store-v2", engram.store)
    assert "run `engram read`" in engram.fails("similar", "--duplicates")
    assert "run `engram read`" in engram.fails("search", "boiler", "--by", "fingerprint")
    engram.run("read")
    assert len(similar(engram, engram.ids()[-1])) == len(engram.ids()) - 1


# ---- Bridges


def test_another_model_crosses_a_bridge(notes: Engram, twin: Path) -> None:
    other = replace(notes, model=twin)
    assert nearest(other, "ferry") == ("ferry2", True)
    assert [found(other, text) for text in TEXTS.values() if text != TEXTS["ferry"]] == [*TEXTS][1:]
    assert similar(other, "ferry", "--bridge", "fcdb")[0]["score"] < 0.7  # it aligns nothing
    assert notes.stats()["model"].endswith("llama.gguf")


def test_the_stores_model_is_needed_only_once(engram: Engram, models: Path, twin: Path) -> None:
    own = engram.model = engram.folder / "own.gguf"
    shutil.copy(models / "llama.gguf", own)
    forget_memos(engram)
    engram.add("-", stdin=ROWS)
    other = replace(engram, model=twin)
    own.unlink()
    message = other.fails("similar", "ferry")
    assert "own.gguf took the store's fingerprints" in message and "--bridge passages" in message
    shutil.copy(models / "llama-other.gguf", own)
    assert "has changed" in other.fails("similar", "ferry")
    shutil.copy(models / "llama.gguf", own)
    first = similar(other, "ferry")
    own.unlink()
    forget_memos(engram)
    assert similar(other, "ferry") == first


def test_the_stores_own_passages_can_be_the_anchors(notes: Engram, twin: Path) -> None:
    notes.sql("UPDATE printers SET model = '/gone.gguf'")
    forget_memos(notes)
    other, bridge = replace(notes, model=twin), ("--bridge", "passages")
    vectors = "SELECT count(*) FROM readings WHERE n_tokens = 0"
    first = similar(other, "ferry", *bridge)
    assert (first[0]["id"], first[0]["bridged"]) == ("ferry2", True)
    assert notes.sql(vectors) == [(10,)]
    assert similar(other, "ferry", *bridge) == first
    notes.sql("UPDATE readings SET keys = x'00' WHERE id = (SELECT max(id) FROM readings)")
    assert similar(other, "ferry", *bridge) == first
    assert notes.sql("SELECT * FROM readings WHERE keys = x'00'") == []
    assert found(other, TEXTS["loan"], *bridge) == "loan"

    for name in TEXTS:
        notes.run("forget", name)
    assert notes.sql(vectors) == [(2,)]
    assert "too few passages" in other.fails("search", "ferry", "--by", "fingerprint", *bridge)


def test_passages_of_two_models(notes: Engram, twin: Path) -> None:
    notes.run("read", "--model", twin)
    notes.sql(
        "DELETE FROM readings"
        " WHERE reader = (SELECT reader FROM printers ORDER BY turn DESC LIMIT 1)"
        " AND passage = (SELECT digest FROM passages WHERE text LIKE '%nine%')"
    )
    assert nearest(notes, "ferry2") == ("ferry", True)
    assert nearest(notes, "ferry") == ("ferry2", True)


# ---- Sharing


def split(path: Path) -> tuple[Record, dict[str, bytes]]:
    """Safetensors, by its definition."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    spans = {k: v["data_offsets"] for k, v in header.items() if k != "__metadata__"}
    return header, {k: data[start + a : start + b] for k, (a, b) in spans.items()}


def rewrite(path: Path, old: bytes = b"", new: bytes = b"", **metadata: str) -> None:
    """Changes ids or metadata, and sets the checksum as the manual specifies it."""
    header, tensors = split(path)
    tensors["ids"] = tensors["ids"].replace(old, new)
    meta = header["__metadata__"]
    meta |= metadata
    digest = bytes.fromhex(meta["space"])
    for part in (meta["kind"].encode(), *tensors.values()):
        digest = hashlib.sha256(digest + part).digest()
    meta["checksum"] = digest.hex()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + b"".join(tensors.values()))


@pytest.fixture
def exported(notes: Engram) -> Path:
    assert notes.json("export", "--fingerprints", "a.st") == {"path": "a.st", "exported": 5}
    return notes.folder / "a.st"


def test_the_file_holds_no_text(exported: Path) -> None:
    header, tensors = split(exported)
    assert header["__metadata__"]["model"] == "llama.gguf"
    assert header["fingerprints"]["shape"] == [5, 64]
    assert tensors["ids"] == b"bread\0cat\0ferry\0ferry2\0loan\0"
    assert b"pier" not in exported.read_bytes()


@pytest.mark.parametrize("bridged", [False, True])
def test_imports_are_matched(
    notes: Engram, exported: Path, models: Path, twin: Path, bridged: bool
) -> None:
    other = elsewhere(notes, twin if bridged else models / "llama.gguf")
    other.add("-", "--id", "mine", stdin=TEXTS["cat"])
    assert counts(other.json("import", exported)) == {"added": 5}
    assert counts(other.json("import", exported)) == {"unchanged": 5}
    assert nearest(other, "mine") == ("cat", bridged)
    assert nearest(other, "cat") == ("mine", bridged)
    assert similar(other, "mine")[0]["imported"]
    assert other.ids("--space", "imported") == ["bread", "cat", "ferry", "ferry2", "loan"]
    assert "no text" in other.fails("show", "cat")
    assert "no text" in other.fails("ask", "Who?", "--in", "cat")
    assert "no text" in other.fails("feedback", "Who?", "cat", "--right")
    assert other.found("cat") == ["mine"]
    assert other.json("export", "--fingerprints", "b.st")["exported"] == 1

    assert other.json("forget", "cat")["removed"] == 1
    assert other.json("forget", exported)["removed"] == 4
    assert (
        other.sql("SELECT * FROM imports")
        == other.sql("SELECT * FROM printers WHERE reader = 0")
        == []
    )
    other.check_store()


def test_imports_alone_are_compared_and_kept_up_to_date(notes: Engram, exported: Path) -> None:
    other = elsewhere(notes)
    other.run("import", exported)
    assert other.stats()["bytes"]["vectors"] == notes.stats()["bytes"]["vectors"]
    assert groups(other) == [["ferry", "ferry2"]]
    assert "only imported fingerprints" in other.fails("search", "ferry")
    notes.run("forget", "loan")
    notes.add("-", "--id", "cat", stdin="A dog.")
    notes.run("export", "--fingerprints", exported)
    assert counts(other.json("import", exported)) == {"unchanged": 3, "updated": 1, "removed": 1}


def test_an_imported_file_is_forgotten_as_it_is_listed(engram: Engram) -> None:
    engram.add(engram.write("cat.md", TEXTS["cat"]))
    engram.run("export", "--fingerprints", "a.st")
    other = elsewhere(engram)
    other.run("import", "a.st")
    assert other.run("list").out.endswith(" cat.md\n")
    assert other.json("forget", "cat.md")["removed"] == 1


def test_an_import_gives_way_to_a_namesake_with_text(notes: Engram, exported: Path) -> None:
    notes.run("import", exported)
    assert notes.json("show", "cat")["text"] == TEXTS["cat"]
    notes.json("feedback", "Who hunts?", "cat", "--right")
    assert notes.ask("Who hunts?", "--in", "cat")["sources"][0]["space"] == "default"
    assert similar(notes, "cat")[0]["imported"]
    assert not similar(notes, "cat", "--from", "imported")[0]["imported"]
    assert "say which" in notes.fails("forget", "cat")


def test_imports_of_another_kind_are_not_compared(notes: Engram, exported: Path) -> None:
    notes.run("read", "--fingerprint", "fourier")
    notes.run("import", exported)
    outcome = notes.run("--json", "similar", "ferry", "--from", "default")
    assert "they are whitened, and not fourier" in outcome.warnings
    assert not any(document["imported"] for document in outcome.record["similar"])


def test_an_import_is_all_or_nothing(notes: Engram, exported: Path) -> None:
    other = elsewhere(notes)
    other.keep("-", "--id", "loan", "--space", "imported", stdin="Mine.")
    assert "another space" in other.fails("import", exported)
    rewrite(exported, b"cat\0ferry\0", b"cat\0bread\0")
    assert "two documents have the id" in other.fails("import", exported, "--space", "new")
    assert other.ids() == ["loan"]
    assert other.sql("SELECT * FROM printers") == []


def test_bad_files_are_refused(notes: Engram, exported: Path) -> None:
    other, sound = elsewhere(notes), exported.read_bytes()
    for metadata, words in [
        ({"version": "2"}, 'version "2"'),
        ({"format": "pt"}, "not of Engram's"),
        ({"anchor_texts": "0" * 64}, "its anchors"),
        ({"kind": "wavelet"}, "no kind of fingerprint"),
    ]:
        exported.write_bytes(sound)
        rewrite(exported, **metadata)
        assert words in other.fails("import", exported)
    for data, words in [
        (sound[:-1], "bytes, found"),
        (sound.replace(b"bread", b"broad"), "checksum"),
        (b"", "not a safetensors"),
        (ROWS.encode(), "not a safetensors"),
    ]:
        exported.write_bytes(data)
        assert words in other.fails("import", exported)
    assert "No such file" in other.fails("import", "nothing")
    assert not other.has_store()


def test_export_follows_a_link_and_keeps_permissions(notes: Engram, exported: Path) -> None:
    assert exported.stat().st_mode & 0o777 == 0o600
    before, link = exported.read_bytes(), notes.folder / "link"
    exported.chmod(0o640)
    link.symlink_to(exported)
    notes.run("forget", "cat")
    notes.run("export", "--fingerprints", link)
    assert link.is_symlink() and exported.read_bytes() != before
    assert exported.stat().st_mode & 0o777 == 0o640


def test_export_refuses_to_lose_anything(notes: Engram) -> None:
    mine = notes.write("notes.md", "Mine.")
    assert "not replaced" in notes.fails("export", "--fingerprints", mine)
    assert mine.read_text() == "Mine."
    notes.keep("-", "--id", "cat", "--space", "work", stdin="Unread.")
    assert "several spaces" in notes.fails("export", "--fingerprints", "a.st")
    assert "run `engram read`" in notes.fails("export", "--fingerprints", "a.st", "--space", "work")
    assert "nothing to export" in notes.fails("export", "--fingerprints", "a.st", "--space", "x")
    assert not (notes.folder / "a.st").exists()


@pytest.mark.real
def test_a_trained_models_fingerprints_carry_meaning(tmp_path: Path) -> None:
    env = {name: value for name, value in os.environ.items() if name != "ENGRAM_STORE"}
    threads = os.environ.get("ENGRAM_TEST_THREADS")
    engram = Engram(tmp_path, tmp_path / "store", env, threads, "smollm2-135m")
    boat = {
        "_id": "boat",
        "text": "A ship sails from this harbour each morning, across a calm sea.",
    }
    engram.run("add", "-", stdin=ROWS + json_lines(boat))
    assert similar(engram, "boat")[0]["id"].startswith("ferry")
    assert found(engram, "debt, credit, finance") == "loan"
    assert found(engram, "dough recipe") == "bread"
    assert groups(engram) == [["ferry", "ferry2"]]
