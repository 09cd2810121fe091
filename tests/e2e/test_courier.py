"""The command line's `search` and `ask`, while `serve` runs on their store."""

import secrets
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, sections, wait_until
from served import Served


@pytest.fixture
def notes(engram: Engram) -> Engram:
    engram.add(engram.write("a.md", sections("alpha", "beta")), engram.write("b.md", "Gamma."))
    return engram


def test_the_server_does_the_work_and_nothing_else_differs(notes: Engram) -> None:
    commands = (
        ("search", "alpha", "-k", 2, "--explain"),
        ("search", "alpha", "--where", "n=7"),
        ("ask", "What is beta?", "--max-tokens", 8),
        ("ask", "What is it?", "--in", "b.md", "--max-tokens", 8),
    )
    alone = [notes.run(*command) for command in commands]
    failure = notes.fails("ask", "x", "--space", "none")
    with Served(replace(notes, folder=notes.folder.parent), "--token", "s3cret") as server:
        for command, expected in zip(commands, alone, strict=True):
            outcome = notes.run(*command)
            assert (outcome.out, outcome.warnings) == (expected.out, expected.warnings)
        assert notes.fails("ask", "x", "--space", "none") == failure
        assert notes.json("search", "alpha")["ms"]["load"] == 0
        wait_until(lambda: (server.count("/v1/search"), server.count("/v1/ask")) == (3, 2))


def test_what_the_server_would_do_otherwise_stays_here(notes: Engram) -> None:
    with Served(notes) as server:
        assert notes.found("gamma") == ["b.md"]
        assert notes.json("search", "gamma", "--context", 512)["ms"]["load"] > 0
        assert notes.run("search", "x", "--where", "n=1", "--where", "n=2").warnings
        assert "not UTF-8" in notes.fails("search", "\udcff")
        assert "not read this store" in notes.with_another_model().run("search", "x").warnings
        assert not server.stats()["server"]["model_loaded"]


def test_a_server_that_refuses_or_is_gone_is_done_without(notes: Engram) -> None:
    with Served(notes, "--max-body", 5) as server:
        outcome = notes.run("search", "gamma")
        assert "b.md" in outcome.out and "going on without it" in outcome.warnings
        with Served(notes) as second:
            assert "another server has this store" in second.log
        server.process.send_signal(signal.SIGSTOP)
        assert "it does not answer" in notes.run("search", "gamma").warnings
        server.process.kill()
        server.process.wait()
        assert notes.json("search", "gamma")["ms"]["load"] > 0


def test_the_token_does_not_outlive_the_server(notes: Engram) -> None:
    def holders() -> list[Path]:
        cache = Path(notes.environment().get("XDG_CACHE_HOME", Path.home() / ".cache"))
        return [path for path in cache.glob("engram/*/*.json") if token in path.read_text()]

    token = secrets.token_hex()
    with Served(notes, "--token", token):
        assert len(holders()) == 1
    assert holders() == []
