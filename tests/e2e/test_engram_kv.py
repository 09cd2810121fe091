"""The files of the ENGRAM paper and of its package, which itself writes and reads them here."""

import json
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import engram_kv
from cli import Engram, counts, json_lines, section
from server import llama_server

GOLDEN = Path(__file__).parent.parent / "golden/engram-kv"
RMS = json.loads((GOLDEN / "rms.json").read_text())
LONG = "Le café du port ouvre tôt. " * 30
FERRY = "The ferry leaves the north pier at nine."


def keep(engram: Engram, path: str | Path) -> tuple[dict[str, int], str]:
    outcome = engram.run("--json", "import", "--no-read", path)
    return counts(outcome.record), outcome.err


# ---- EGR1


@pytest.mark.parametrize("dim", [0, 384, 2048])
def test_its_certificates_are_read(engram: Engram, dim: int) -> None:
    path = engram.write("a.eng", engram_kv.encode("day", FERRY, np.ones(dim) if dim else None))
    facts = engram.json("inspect", path)
    assert (facts["format"], facts["id"], facts["model"]) == ("egr1", "day", "sbert")
    assert (facts["description"], facts["dimensions"]) == (FERRY, dim)
    assert not engram.has_store()
    tally, said = keep(engram, path)
    assert tally == {"added": 1} and "Left its vectors" in said and "only the first" not in said
    assert engram.found("pier") == ["day"]


def test_a_character_that_it_split_is_dropped(engram: Engram) -> None:
    path = engram.write("a.eng", engram_kv.encode("day", "a" + "é" * 300))
    assert "only the first 128 of the text's 301 characters" in keep(engram, path)[1]
    assert engram.json("show", "day")["text"] == "a" + "é" * 127


def test_its_malformed_file_for_small_heads_is_refused(engram: Engram) -> None:
    short = engram_kv.torch().from_numpy(np.zeros(58, np.float32))
    path = engram.write("a.eng", engram_kv.encode("day", FERRY, vec_perdoc=short, vec_fcdb=short))
    assert f"at byte {path.stat().st_size}: cut short" in engram.fails("import", path)


def test_it_reads_our_certificates(engram: Engram) -> None:
    name = "é" * 40 + "/notes.md"
    engram.keep("-", "--id", name, stdin=LONG)
    said = engram.run("export", "a.eng", "--format", "egr1", "--document", name).err
    assert "only the end of the id" in said
    theirs = engram_kv.decode(engram.folder / "a.eng")
    assert name.endswith(theirs["cache_id"]) and len(theirs["cache_id"].encode()) == 63
    assert LONG.startswith(theirs["task_description"]) and theirs["context_len"] == len(LONG)
    assert theirs["model_id"] == "llama.gguf"
    for version in ("vec_fourier", "vec_fourier_v2"):
        bins = np.asarray(theirs[version]).reshape(2, -1)
        assert np.allclose(np.linalg.norm(bins, axis=1), 1, atol=1e-2) and bins.min() >= 0
    assert not np.array_equal(theirs["vec_fourier"], theirs["vec_fourier_v2"])

    del theirs["version"]
    created = theirs.pop("created_at").encode()
    again = engram_kv.load("engram.format").EigramEncoder().encode(**theirs)
    assert again[:37] + created + again[56:] == (engram.folder / "a.eng").read_bytes()


# ---- Its safetensors


@pytest.mark.parametrize("compression", RMS)
def test_every_compression_is_decoded(engram: Engram, compression: str) -> None:
    facts = engram.json("inspect", GOLDEN / f"{compression}.eng")
    assert (facts["format"], facts["compression"]) == ("engram-kv", compression)
    assert [facts[k] for k in ("layers", "kv_heads", "tokens", "head_size")] == [3, 2, 4, 32]
    assert [facts["key_rms"], facts["value_rms"]] == pytest.approx(RMS[compression], rel=1e-4)
    assert "Left its KV" in keep(engram, GOLDEN / f"{compression}.eng")[1]
    assert engram.found("ferry") == [compression]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"engram_version": "0.2.0"}, 'version "0.2.0"'),
        ({"compression": "zip"}, 'unknown compression "zip"'),
        ({"compression": "fp16"}, "layer_0_keys: expected F16"),
        ({"n_layers": "4"}, "it has no layer_3_keys"),
        ({"context_len": "4000000000"}, "in the shape that the metadata gives"),
        ({"head_dim": "-1"}, "head_dim is not a number"),
        ({}, "layer_2_values: a number is not finite"),
    ],
)
def test_unsound_kv_is_refused(engram: Engram, change: dict[str, str], words: str) -> None:
    tensors = load_file(GOLDEN / "int8.eng")
    tensors["layer_2_values_scale"] = np.full((2, 4), np.inf, np.float16)
    with safe_open(GOLDEN / "int8.eng", "numpy") as file:
        save_file(tensors, engram.folder / "a.eng", file.metadata() | change)
    error = engram.fails("import", "a.eng")
    assert words in error and "a.eng: at byte " in error
    assert not engram.has_store()


# ---- Its folder


def put(engram: Engram, path: str, name: str, text: str, **sidecar: str) -> None:
    engram.write(f"home/{path}.eng", engram_kv.encode(name, text, np.ones(384)))
    fields = {"cache_id": name, "task_description": text[:500], "fp_source": "sbert", **sidecar}
    engram.write(f"home/{path}.eng.meta.json", json.dumps(fields))


@pytest.fixture
def home(engram: Engram) -> Path:
    kept, lost = str(engram.write("kept.md", "A secret word: walrus.")), "/no/such/notes.md"
    put(engram, "sessions/monday", "monday", FERRY, domain="travel")
    put(engram, "sessions/tuesday", "tuesday", LONG)
    put(engram, "sessions/blank", "blank", "")
    put(engram, "knowledge/p/kept_2025-01-01", "p/kept", "Old boiler.", source_path=kept)
    put(engram, "knowledge/p/kept_2025-02-01", "p/kept", "New boiler.", source_path=kept)
    put(engram, "knowledge/p/kept_2024-01-01", "p/kept", "A namesake.", source_path=lost)
    engram.write("home/data/llama/harbour/2025-01-01/a.eng", (GOLDEN / "int8.eng").read_bytes())
    engram.write("home/index/knowledge.faiss", b"\0")
    engram.write("home/manifest.json", "{}")
    return engram.folder / "home"


def test_its_folder_is_imported_with_an_account(engram: Engram, home: Path) -> None:
    assert engram.json("inspect", home) == {
        "format": "engram-kv-folder",
        **{"summaries": 2, "chunks": 2, "kv_caches": 1, "cut_short": 1, "outdated": 1},
        **{"without_text": 1, "with_vectors": 6, "other_files": 2},
        "sources": [str(engram.folder / "kept.md")],
        "lost_sources": ["/no/such/notes.md"],
    }
    tally, said = keep(engram, home)
    assert tally == {"added": 5, "skipped": 2}
    for words in ("sessions: 2.", "500 characters at most: 1.", "no longer exist: 1.", "kept.md"):
        assert words in said
    assert engram.json("show", "p/kept")["text"] == "New boiler."
    assert engram.found("namesake") == ["knowledge/p/kept_2024-01-01.eng"]
    cut = engram.json("show", "tuesday")
    assert cut["text"] == LONG[:500] and cut["metadata"]["cut"]
    assert engram.found("ferry", "--where", "domain=travel") == ["monday"]
    assert engram.found("walrus") == []
    assert keep(engram, "home/")[0] == {"unchanged": 5, "skipped": 2}
    assert engram.json("forget", "--origin", "home")["removed"] == 5


def test_links_in_the_folder_are_not_followed(engram: Engram, home: Path) -> None:
    engram.write("outside/a.eng", engram_kv.encode("outside", "A walrus."))
    secret = engram.write("secret.json", json.dumps({"task_description": "A walrus. " * 20}))
    (home / "sessions/a.eng").symlink_to(engram.folder / "outside/a.eng")
    (home / "knowledge/more").symlink_to(engram.folder / "outside")
    (home / "sessions/monday.eng.meta.json").unlink()
    (home / "sessions/monday.eng.meta.json").symlink_to(secret)
    assert "links and other files: 5." in keep(engram, home)[1]
    assert engram.found("walrus") == [] and engram.found("pier") == ["monday"]


@pytest.mark.parametrize("name", ["monday.eng", "monday.eng.meta.json"])
def test_one_damaged_file_stops_the_folder(engram: Engram, home: Path, name: str) -> None:
    path = home / "sessions" / name
    path.write_bytes(path.read_bytes()[:-1])
    assert "home: sessions/monday.eng: " in engram.fails("import", home)
    assert not engram.has_store()
    shutil.rmtree(home)
    assert "not engram-kv's folder" in engram.fails("import", ".")


# ---- The paper's version 1.2


def paper(
    numbers: list[float], order: str = "<", magic: bytes = b"ENGR", model: str = "a"
) -> bytes:
    fields = struct.pack(f"{order}BBHHH{len(numbers)}e", 1, 2, 7, 28, len(numbers) // 2, *numbers)
    return magic + fields + json.dumps({"model_name": model, "domain_tags": ["law"]}).encode()


def test_the_papers_files_meet_only_their_own_kind(engram: Engram) -> None:
    files = {
        "little": paper([9, 1, 1, 1]),
        "big": paper([9, 1, 2, 1], ">"),
        "number": paper([1, 1, 9, 1], magic=b"RGNE"),
        "stranger": paper([9, 1, 1, 1], model="b"),
    }
    for name, data in files.items():
        facts = engram.json("inspect", engram.write(name, data))
        assert [facts[k] for k in ("architecture", "layers", "head_size")] == [7, 28, 2]
        assert keep(engram, name)[0] == {"added": 1}
    assert engram.names(engram.json("similar", "little")["similar"]) == ["big", "number"]
    engram.add("-", stdin=json_lines({"_id": "a", "text": FERRY}, {"_id": "b", "text": LONG}))
    outcome = engram.run("--json", "similar", "a")
    assert engram.names(outcome.record["similar"]) == ["b"] and "left out" in outcome.warnings


def test_the_papers_format_is_written(engram: Engram) -> None:
    row = {"_id": "a", "title": "T", "text": section("a"), "metadata": {"tags": ["law"]}}
    engram.keep("-", stdin=json_lines(row))
    engram.run("export", "a.eng", "--format", "paper", "--document", "a")
    data = (engram.folder / "a.eng").read_bytes()
    magic, major, minor, _, layers, dim = struct.unpack_from("<4sBBHHH", data)
    assert (magic, major, minor) == (b"ENGR", 1, 2) and layers > 1
    numbers = np.frombuffer(data, "<f2", 2 * dim, 12)
    assert numbers.min() >= 0 and not np.array_equal(numbers[:dim], numbers[dim:])
    metadata = json.loads(data[12 + 4 * dim :])
    assert (metadata["model"], metadata["domain_tags"]) == ("llama.gguf", ["law"])
    assert metadata["token_count"] > 100 and len(data) < 1024
    assert keep(engram, "a.eng")[0] == {"added": 1}
    assert engram.json("list", "--space", "imported")["title"] == "T"


def cached_keys(slot: bytes, n_layers: int, n_tokens: int, width: int) -> np.ndarray:
    """Each layer's keys follow their type, f16, and the size of a row."""
    label, layers, at = struct.pack("<iQ", 1, 2 * width), [], 0
    for _ in range(n_layers):
        at = slot.index(label, at) + len(label)
        layers.append(np.frombuffer(slot, "<f2", n_tokens * width, at).reshape(n_tokens, width))
        at += layers[-1].nbytes
    return np.array(layers, np.float64)


@pytest.mark.slow
def test_fingerprints_are_of_the_keys_that_a_server_caches(engram: Engram) -> None:
    text = section("a")
    engram.keep("-", "--id", "a", stdin=text)
    for name in ("paper", "egr1"):
        engram.run("export", name, "--format", name, "--document", "a")
    facts, egr1 = engram.json("inspect", "paper"), engram_kv.decode(engram.folder / "egr1")
    n_layers, dim = facts["layers"], facts["head_size"]
    with llama_server(Path(str(engram.model)), engram.folder / "slots") as server:
        tokens = server.tokenize(text, add_special=True)
        server.complete(tokens)
        assert server.save("a")["n_saved"] == len(tokens) == facts["metadata"]["token_count"]
    slot, width = (server.slots / "a").read_bytes(), len(egr1["vec_fourier"]) // 2
    means = cached_keys(slot, n_layers, len(tokens), width).mean(axis=1)

    def bins(keys: np.ndarray) -> np.ndarray:
        return np.abs(np.fft.fft(keys, axis=0))[:2]

    def unit(rows: np.ndarray) -> np.ndarray:
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    ours = np.frombuffer((engram.folder / "paper").read_bytes(), "<f2", 2 * dim, 12)
    for found, wanted in [
        (ours, bins(means.reshape(n_layers, -1, dim).mean(axis=1))),
        (egr1["vec_fourier"], unit(bins(means))),
        (egr1["vec_fourier_v2"], unit(bins(unit(means)))),
    ]:
        assert np.linalg.norm(np.asarray(found) - wanted.ravel()) < 0.01 * np.linalg.norm(wanted)
