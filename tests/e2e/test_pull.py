"""`engram pull` against a hub that misbehaves."""

import json
import math
import os
import random
import resource
import signal
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

import tiny
from hub import REPO, Fault, Hub

FILE = "model-Q4_K_M.gguf"
SIZE = 300_000
CUT = 100_000
WHOLE = f"bytes=0-{SIZE - 1}"
REST = f"bytes={CUT}-{SIZE - 1}"


def gguf(seed: int = 0) -> bytes:
    return b"GGUF" + random.Random(seed).randbytes(SIZE - 4)


class Client:
    """Runs the command with a cache of its own, and none of the user's settings."""

    def __init__(self, hub: Hub, home: Path) -> None:
        self.home = home.resolve()
        self.folder = self.home / "cache/engram/models" / REPO
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("HF_") and not name.lower().endswith("_proxy")
        }
        self.env |= {"HF_ENDPOINT": hub.url, "XDG_CACHE_HOME": str(self.home / "cache")}

    def start(self, name: str = REPO, **options: Any) -> subprocess.Popen[str]:
        command = [os.path.abspath(os.environ["ENGRAM_BIN"]), "pull", name]
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=self.env, cwd=self.home, text=True, **pipes, **options)

    def pull(self, name: str = REPO) -> Path:
        return succeeds(self.start(name))

    def fails(self, name: str = REPO, **options: Any) -> str:
        process = self.start(name, **options)
        out, err = process.communicate(timeout=30)
        assert (process.returncode, out) == (1, ""), err
        assert not list(self.home.rglob("*.gguf"))
        message = err.splitlines()[-1]
        assert message.startswith("engram: ")
        return message

    def partial_files(self) -> list[Path]:
        return list(self.folder.glob(".partial-*/*"))

    def start_and_stall(self, hub: Hub) -> subprocess.Popen[str]:
        hub.faults[FILE] = [Fault(cut_after=CUT, hold=True)]
        process = self.start()
        wait_until(lambda: [path.stat().st_size for path in self.partial_files()] == [CUT])
        return process


def succeeds(process: subprocess.Popen[str]) -> Path:
    out, err = process.communicate(timeout=30)
    assert process.returncode == 0, err
    return Path(out.strip())


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def interrupt(process: subprocess.Popen[str], number: int = signal.SIGINT) -> None:
    process.send_signal(number)
    process.communicate(timeout=10)
    assert process.returncode != 0


@pytest.fixture
def hub() -> Iterator[Hub]:
    with Hub() as server:
        server.files = {FILE: gguf()}
        yield server


@pytest.fixture
def client(hub: Hub, tmp_path: Path) -> Client:
    return Client(hub, tmp_path)


# ---- Choosing


def test_fetches_once(hub: Hub, client: Client) -> None:
    path = client.pull()
    assert path == client.folder / "q4_k_m.gguf"
    assert path.read_bytes() == gguf()
    hub.requests.clear()
    assert client.pull() == client.pull(f"{REPO}:Q4_K_M") == path
    assert not hub.requests


def test_a_mirror_may_serve_only_the_branch(hub: Hub, client: Client) -> None:
    hub.revision = "main"
    assert client.pull().read_bytes() == hub.files[FILE]


def test_another_quantisation_leaves_the_default_alone(hub: Hub, client: Client) -> None:
    hub.files["model-Q8_0.gguf"] = gguf(1)
    assert "on offer: q4_k_m, q8_0" in client.fails(f"{REPO}:q4_k")
    assert client.pull(f"{REPO}:q8_0").read_bytes() == gguf(1)
    assert client.pull().read_bytes() == gguf()


def test_split_model(hub: Hub, client: Client) -> None:
    hub.files = {f"big/m-Q8_0-0000{i}-of-00003.gguf": gguf(i) for i in (3, 1, 2)}
    parts = [client.folder / f"q8_0-0000{i}-of-00003.gguf" for i in (1, 2, 3)]
    assert client.pull() == parts[0]
    parts[1].unlink()
    assert client.pull() == parts[0]
    assert [part.read_bytes() for part in parts] == [gguf(1), gguf(2), gguf(3)]


def test_missing_part_is_noticed_first(hub: Hub, client: Client) -> None:
    hub.files = {"m-Q8_0-00001-of-00002.gguf": gguf()}
    assert "00002-of-00002.gguf is missing" in client.fails()
    assert [request.subject for request in hub.requests] == ["info", "tree"]


def test_paging_stays_on_the_endpoint(hub: Hub, client: Client) -> None:
    hub.files = {f"{i}.txt": b"text" for i in range(4)} | hub.files
    hub.page_size = 2
    with Hub() as other:
        hub.link_base = other.url
        assert client.pull().read_bytes() == gguf()
        assert not other.requests
    assert len(hub.ranges("tree")) == 3


def test_hostile_names_stay_in_the_cache(hub: Hub, client: Client) -> None:
    hostile = ["../../../../x-Q4_K_M.gguf", f"{client.home}/x-Q4_K_M.gguf", "\x1b[2J-Q4_K_M.gguf"]
    hub.files = dict.fromkeys(hostile, gguf(1)) | {"a b/?#%é-Q8_0.gguf": gguf()}
    path = client.pull()
    assert path.read_bytes() == gguf()
    assert list(client.home.rglob("*.gguf")) == [path]


# ---- Failures that pass


def test_resumes_a_cut_connection(hub: Hub, client: Client) -> None:
    hub.faults[FILE] = [Fault(cut_after=CUT)]
    assert client.pull().read_bytes() == gguf()
    assert hub.ranges(FILE) == [WHOLE, REST]


def test_outlasts_many_cuts(hub: Hub, client: Client) -> None:
    hub.faults[FILE] = [Fault(cut_after=1000)] * 6
    assert client.pull().read_bytes() == gguf()


def test_server_ignores_range(hub: Hub, client: Client) -> None:
    hub.faults[FILE] = [Fault(cut_after=CUT), Fault(ignore_range=True)]
    assert client.pull().read_bytes() == gguf()
    assert hub.ranges(FILE) == [WHOLE, REST]


def test_gives_up_on_a_stalled_connection(hub: Hub, client: Client) -> None:
    client.env["HF_HUB_DOWNLOAD_TIMEOUT"] = "1"
    hub.faults[FILE] = [Fault(cut_after=0, hold=True)]
    assert client.pull().read_bytes() == gguf()


def test_retries(hub: Hub, client: Client) -> None:
    hub.faults |= {"info": [Fault(500)], "tree": [Fault(cut_after=9)], FILE: [Fault(429)]}
    assert client.pull().read_bytes() == gguf()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_resumes_after_a_signal(hub: Hub, client: Client, number: int) -> None:
    interrupt(client.start_and_stall(hub), number)
    assert not list(client.home.rglob("*.gguf"))
    assert client.pull().read_bytes() == gguf()
    assert hub.ranges(FILE) == [WHOLE, REST]


def test_never_resumes_another_file(hub: Hub, client: Client) -> None:
    interrupt(client.start_and_stall(hub))
    hub.files[FILE] = gguf(1)
    assert client.pull().read_bytes() == gguf(1)
    assert hub.ranges(FILE) == [WHOLE, WHOLE]
    assert not client.partial_files()


def test_replaces_a_damaged_start(hub: Hub, client: Client) -> None:
    interrupt(client.start_and_stall(hub))
    client.partial_files()[0].write_bytes(bytes(CUT))
    assert client.pull().read_bytes() == gguf()
    assert hub.ranges(FILE) == [WHOLE, REST, WHOLE]


def test_concurrent_pulls_share_one_download(hub: Hub, client: Client) -> None:
    first = client.start_and_stall(hub)
    second, impatient = client.start(), client.start()
    for process in (second, impatient):
        assert process.stderr and any("waiting" in line for line in process.stderr)
    interrupt(impatient)
    hub.release.set()
    assert succeeds(first) == succeeds(second)
    assert hub.ranges(FILE) == [WHOLE, REST]


# ---- Failures that last


def test_wrong_checksum(hub: Hub, client: Client) -> None:
    hub.faults[FILE] = [Fault(corrupt=True)]
    assert "checksum mismatch" in client.fails()
    assert not client.partial_files()


def test_not_a_gguf(hub: Hub, client: Client) -> None:
    hub.files[FILE] = b"<html>"
    assert f"{FILE}: not a GGUF file" in client.fails()


@pytest.mark.parametrize(
    ("subject", "status", "words"),
    [
        ("info", 404, "no such repository"),
        ("info", 401, "needs HF_TOKEN"),
        (FILE, 403, "accept its terms"),
        (FILE, 404, f"has no {FILE}"),
    ],
)
def test_refusals(hub: Hub, client: Client, subject: str, status: int, words: str) -> None:
    hub.faults[subject] = [Fault(status)]
    message = client.fails()
    assert REPO in message and words in message


def test_a_spent_quota_is_waited_for_unless_that_is_too_long(hub: Hub, client: Client) -> None:
    hub.faults["info"] = [Fault(503, renewal=999), Fault(429, renewal=1), Fault(429, renewal=999)]
    _, err = client.start().communicate(timeout=30)
    assert "HTTP 503; trying again\n" in err and "HTTP 429; trying again in 1 s" in err
    assert "set HF_TOKEN for a higher limit" in err and len(hub.requests) == 3


def test_retries_are_bounded(hub: Hub, client: Client) -> None:
    hub.faults["info"] = [Fault(503)] * 9
    assert "HTTP 503" in client.fails()
    assert len(hub.requests) == 5


def test_no_network(hub: Hub, client: Client) -> None:
    hub.server_close()
    assert "check the network" in client.fails()


def test_withheld_checksum(hub: Hub, client: Client) -> None:
    hub.overrides = {"lfs": {"oid": "*" * 64}}
    assert "gives no checksum" in client.fails()


def test_too_large_for_the_disk(hub: Hub, client: Client) -> None:
    hub.overrides = {"size": 2**60}
    assert "MB are needed" in client.fails()
    assert not hub.ranges(FILE)


def test_runs_out_of_room(hub: Hub, client: Client) -> None:
    def limit_file_size() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (CUT, CUT))

    assert "File too large" in client.fails(preexec_fn=limit_file_size)
    assert client.pull().read_bytes() == gguf()
    assert hub.ranges(FILE) == [WHOLE, REST]


# ---- Settings


def test_token_does_not_follow_a_redirect(hub: Hub, client: Client) -> None:
    client.env["HF_TOKEN"] = "made-up"
    with Hub() as storage:
        storage.files = hub.files
        hub.faults[FILE] = [Fault(302, location=storage.url)]
        assert client.pull().read_bytes() == gguf()
    assert {request.authorization for request in hub.requests} == {"Bearer made-up"}
    assert [request.authorization for request in storage.requests] == [None]


def test_proxy(hub: Hub, client: Client) -> None:
    with Hub() as proxy:
        proxy.files = hub.files
        client.env["http_proxy"] = proxy.url
        assert client.pull().read_bytes() == gguf()
    assert not hub.requests


# ---- Converting

INDEX = "model.safetensors.index.json"
MATRICES = [f"self_attn.{x}_proj" for x in "qkvo"] + [
    f"mlp.{x}_proj" for x in ("gate", "up", "down")
]
SHARDS = {
    "outer.safetensors": {"model.embed_tokens.weight": [3, 32], "model.norm.weight": [32]},
    "layer.safetensors": {f"model.layers.0.{name}.weight": [32, 32] for name in MATRICES}
    | {f"model.layers.0.{name}_layernorm.weight": [32] for name in ("input", "post_attention")},
}


def safetensors(shapes: dict[str, list[int]]) -> bytes:
    header, size = {}, 0
    for name, shape in shapes.items():
        end = size + 4 * math.prod(shape)
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [size, end]}
        size = end
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + struct.pack("<f", 0.5) * (size // 4)


def tiny_llama(**changes: object) -> dict[str, bytes]:
    config = {
        "model_type": "llama",
        "vocab_size": 3,
        "max_position_embeddings": 64,
        "num_hidden_layers": 1,
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_attention_heads": 2,
        "tie_word_embeddings": True,
    }
    model = {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}
    documents = {
        "config.json": config | changes,
        "tokenizer.json": {"pre_tokenizer": {"type": "ByteLevel"}, "model": model},
        "tokenizer_config.json": {"eos_token": "b", "chat_template": "the old template"},
        INDEX: {"weight_map": {name: path for path in SHARDS for name in SHARDS[path]}},
    }
    files = {path: json.dumps(document).encode() for path, document in documents.items()}
    files |= {path: safetensors(shapes) for path, shapes in SHARDS.items()}
    return files | {"chat_template.jinja": b"the new template"}


def test_converts_and_removes_the_weights(hub: Hub, client: Client) -> None:
    hub.files = tiny_llama()
    hub.faults["layer.safetensors"] = [Fault(ignore_range=True)] * 3
    content = client.pull().read_bytes()
    assert content.startswith(b"GGUF") and b"the new template" in content
    assert sorted(os.listdir(client.folder)) == [".lock", "default", "q8_0", "q8_0.gguf"]
    assert client.pull(f"{REPO}:F16").stat().st_size > len(content)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model_type": "gemma"}, "architecture gemma"),
        ({"intermediate_size": 64}, "expected the shape [64, 32]"),
    ],
)
def test_refuses_before_the_weights(
    hub: Hub, client: Client, changes: dict[str, object], words: str
) -> None:
    hub.files = tiny_llama(**changes)
    assert words in client.fails()
    for path in SHARDS:
        assert f"bytes=0-{len(hub.files[path]) - 1}" not in hub.ranges(path)


def test_small_files_are_verified(hub: Hub, client: Client) -> None:
    hub.files = tiny_llama()
    hub.faults["config.json"] = [Fault(corrupt=True)]
    assert "config.json: checksum mismatch" in client.fails()


def test_index_cannot_name_outside_files(hub: Hub, client: Client) -> None:
    hub.files = tiny_llama() | {INDEX: b'{"weight_map": {"a": "../x"}}', "../x": b"x"}
    assert "names a file that the repository lacks" in client.fails()


# ---- Converting an embedder

WEIGHTS = "model.safetensors"
SPECIALS = ["[UNK]", "[CLS]", "[SEP]"]


def modules(*classes: str) -> list[dict[str, str]]:
    return [
        {"type": f"sentence_transformers.models.{name}", "path": f"{i}_{name}" if i else ""}
        for i, name in enumerate(classes)
    ]


def bert_shapes() -> dict[str, list[int]]:
    tables = {"word": 4, "position": 64, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": [n, 32] for name, n in tables.items()}
    matrices = [f"attention.self.{name}" for name in ("query", "key", "value")]
    matrices += [f"{name}.dense" for name in ("attention.output", "intermediate", "output")]
    norms = ["attention.output.LayerNorm", "output.LayerNorm"]
    for name in ["embeddings.LayerNorm", *(f"encoder.layer.0.{x}" for x in matrices + norms)]:
        shapes[f"{name}.weight"] = [32] if name.endswith("Norm") else [32, 32]
        shapes[f"{name}.bias"] = [32]
    return shapes


def tiny_bert(changes: dict[str, object]) -> dict[str, bytes]:
    """A change replaces a whole file, and None removes it."""
    ids = {token: i for i, token in enumerate([*SPECIALS, "a"])}
    documents: dict[str, object] = {
        "config.json": json.loads(tiny_llama(model_type="bert", vocab_size=4)["config.json"]),
        "tokenizer.json": {
            "normalizer": {"type": "BertNormalizer"},
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
            "model": {"vocab": ids, "unk_token": "[UNK]", "continuing_subword_prefix": "##"},
            "added_tokens": [{"id": ids[x], "content": x, "special": True} for x in SPECIALS],
        },
        "tokenizer_config.json": {"model_max_length": int(1e30)},
        "modules.json": modules("Transformer", "Pooling", "Normalize"),
        "1_Pooling/config.json": {"pooling_mode_cls_token": True},
        "sentence_bert_config.json": {"max_seq_length": 16},
    }
    files = {path: json.dumps(x).encode() for path, x in (documents | changes).items() if x}
    return files | {WEIGHTS: safetensors(bert_shapes())}


def test_converts_an_embedder(hub: Hub, client: Client) -> None:
    hub.files = tiny_bert({})
    assert client.pull(f"{REPO}:q8_0").name == "q8_0.gguf"
    path = client.pull()
    assert path.name == "f16.gguf"
    metadata = tiny.read_metadata(path)
    assert (metadata["bert.context_length"], metadata["bert.pooling_type"]) == (16, 2)


def test_an_embedder_need_not_state_its_length(hub: Hub, client: Client) -> None:
    hub.files = tiny_bert({"sentence_bert_config.json": None})
    assert tiny.read_metadata(client.pull())["bert.context_length"] == 64


def test_modules_make_no_difference_to_llama(hub: Hub, client: Client) -> None:
    hub.files = tiny_bert({}) | tiny_llama()
    del hub.files[WEIGHTS]
    assert client.pull().name == "q8_0.gguf"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"modules.json": None}, "not a sentence embedder"),
        ({"modules.json": modules("Transformer", "Pooling", "Dense")}, "models.Dense"),
        ({"1_Pooling/config.json": None}, "without 1_Pooling/config.json"),
        (
            {
                "config_sentence_transformers.json": {
                    "default_prompt_name": "q",
                    "prompts": {"q": "Q:"},
                }
            },
            'puts "Q:" before every text',
        ),
    ],
)
def test_refuses_an_embedder_before_the_weights(
    hub: Hub, client: Client, changes: dict[str, object], words: str
) -> None:
    hub.files = tiny_bert(changes)
    assert words in client.fails()
    assert not hub.ranges(WEIGHTS)


@pytest.mark.real
def test_minilm() -> None:
    """It goes to the user's own cache. test_memory_minilm.c checks what it computes."""
    paths = {
        subprocess.check_output([os.environ["ENGRAM_BIN"], "pull", name], text=True).strip()
        for name in ("all-minilm-l6-v2", "all-MiniLM-L6-v2:f16")
    }
    (path,) = map(Path, paths)
    metadata = tiny.read_metadata(path)
    assert (metadata["bert.context_length"], metadata["bert.pooling_type"]) == (256, 1)
    words = slice(999, None)  # they follow the special and unused tokens
    assert metadata["tokens"][words] == tiny.read_tokenizer("bert-bge")["tokens"][words]
