"""The second llama.cpp: its installer, and its server, which other tests take as their judge."""

import shutil
import subprocess
import urllib.error
from pathlib import Path

import pytest

from server import INSTALLER, Refusal, llama_server

TEXT = "The keeper lit the lamp at dusk, and wrote the weather in his log. " * 6


def test_the_installer_says_what_it_needs(tmp_path: Path) -> None:
    for name in ("bash", "dirname", "uname"):
        (tmp_path / name).symlink_to(str(shutil.which(name)))
    env = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    done = subprocess.run([INSTALLER], env=env, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Put micromamba, mamba or conda on the PATH" in done.stderr


@pytest.mark.slow
def test_a_slot_outlives_its_server(models: Path, tmp_path: Path) -> None:
    model, slots = models / "qwen3.gguf", tmp_path / "slots"
    with llama_server(model, slots) as first:
        prefix, question = first.tokenize(TEXT), first.tokenize("Who lit it?")
        assert first.complete(prefix)["timings"]["cache_n"] == 0
        assert first.save("keeper")["n_saved"] == len(prefix)
        expected = first.complete(prefix + question, 8)["tokens"]
    with pytest.raises(urllib.error.URLError):
        first.request("/health")

    with llama_server(model, slots) as second:
        with pytest.raises(Refusal, match="400"):
            second.restore("missing")
        assert second.restore("keeper")["n_restored"] == len(prefix)
        reply = second.complete(prefix + question, 8)
    assert reply["timings"]["cache_n"] == len(prefix)
    assert len(expected) == 8
    assert reply["tokens"] == expected


@pytest.mark.slow
def test_a_server_that_cannot_start_is_named_with_its_status(tmp_path: Path) -> None:
    with (
        pytest.raises(RuntimeError, match=r"missing\.gguf.* exited 1:"),
        llama_server(tmp_path / "missing.gguf", tmp_path / "slots"),
    ):
        pass
