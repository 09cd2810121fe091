"""The drift with which `ask` mends spliced passages is measured once, and can be lost."""

from pathlib import Path

import pytest

import tiny
from cli import Engram, documents, sections
from families import weights

QUESTION = "What is said of alpha and beta?"
MEASURING = "studying splices"


def test_a_damaged_drift_is_measured_again(engram: Engram, tmp_path: Path) -> None:
    engram.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    engram.write("a.md", sections("alpha", "beta", "gamma"))
    assert MEASURING in engram.run("add", ".").err

    ask = ["ask", QUESTION, "--max-tokens", "12"]
    first = engram.run(*ask)
    assert MEASURING not in first.err

    memos = (tmp_path / "cache/engram/memos").iterdir()
    (drift,) = (path for path in memos if path.read_bytes().startswith(b"EDRF"))
    drift.write_bytes(drift.read_bytes()[:-1])
    assert MEASURING not in engram.run(*ask, "-k", "1").err  # one passage needs no mending
    again = engram.run(*ask)
    assert MEASURING in again.err and again.out == first.out
    assert MEASURING not in engram.run(*ask).err


def test_a_short_context_makes_do_with_fewer_passages(
    engram: Engram, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Reading them alone then needs a larger context than reading them in a row did."""
    monkeypatch.setattr(weights, "CONTEXT", 512)
    engram.model = tmp_path / "short.gguf"
    tiny.llama(engram.model)
    engram.add("-", stdin=documents({"a": "Alpha is first.", "b": "Beta is second."}))
    engram.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    outcome = engram.run("--json", "ask", QUESTION, "--max-tokens", 12)
    assert MEASURING in outcome.err and not outcome.warnings
    assert outcome.record["tokens"]["restored"] > engram.stats()["tokens"]
