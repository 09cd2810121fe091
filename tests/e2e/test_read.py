"""The model's reading: put off, interrupted, and shared between processes."""

import re
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, counts, finish, json_lines, numbered, sections, wait_until
from hub import Hub

LONG = 80  # passages: many batches, so that a signal lands among them


def test_reading_can_wait(engram: Engram, empty_hub: Hub) -> None:
    empty_hub.requests.clear()
    modelless = replace(engram, model=None)
    engram.write("a.md", sections("alpha", "beta", "gamma"))
    assert modelless.keep("a.md") == {"added": 1}
    assert modelless.json("search", "beta")["by"] == ["words"]
    assert (modelless.stats()["unread"], modelless.stats()["model"]) == (3, None)
    assert not empty_hub.requests and not engram.kv_files()

    assert engram.run("read").out == "Read 3 passages.\n"
    assert engram.stats()["unread"] == 0
    assert modelless.json("search", "beta")["by"] == ["words", "attention"]
    assert engram.run("read").out == "Read 0 passages.\n"


def test_progress_goes_to_standard_error(engram: Engram) -> None:
    engram.write("a.md", sections("alpha", "beta"))
    outcome = engram.run("--json", "add", "a.md")
    n_tokens = outcome.record["tokens_read"]
    assert n_tokens == engram.stats()["tokens"] > 2 * 12 * 11
    assert f"reading: {n_tokens} tokens to go\n" in outcome.err
    assert re.search(rf"reading: {n_tokens} tokens in [\d.]+ m?s, \d+ tokens/s\n", outcome.err)
    assert "\r" not in outcome.err


@pytest.mark.folder
def test_progress_shows_the_time_left(engram: Engram) -> None:
    """A log gets a line every ten seconds, so each look at the clock is made to take that long."""
    engram.write("a.md", sections(*numbered("part", 20)))
    engram.add("-", stdin="This has the model studied.")
    err = engram.with_clock("@2030-01-01 00:00:00 i10,0").run("add", "a.md").err
    assert re.search(r"^reading: \d+% of \d+ tokens, \d+ tokens/s, [\d.]+ \w+ left$", err, re.M)


def test_a_model_is_studied_once(engram: Engram, tmp_path: Path) -> None:
    engram.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    assert "studying the model" in engram.run("add", "-", stdin="One.").err
    second = replace(engram, store=tmp_path / "second")
    assert "studying the model" not in second.run("add", "-", stdin="One.").err


def start_reading(engram: Engram) -> subprocess.Popen[bytes]:
    """Returns once a batch has been kept."""
    engram.write("a.md", sections(*numbered("part", LONG)))
    engram.keep("a.md")
    process = engram.start("add", "a.md")
    wait_until(lambda: engram.sql("SELECT 1 FROM readings") or process.poll() is not None)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_a_signal_loses_only_the_batch_in_hand(engram: Engram, number: signal.Signals) -> None:
    process = start_reading(engram)
    process.send_signal(number)
    outcome = finish(process, -number)
    if number == signal.SIGINT:
        assert "`engram read` will finish" in outcome.error

    engram.check_store()
    stats = engram.stats()
    assert 0 < stats["unread"] < LONG
    assert stats["passages_with_kv"] == LONG - stats["unread"]
    assert engram.found(f"part{LONG - 1}") == ["a.md"]
    assert counts(engram.json("read")) == {"passages_read": stats["unread"]}
    engram.json("gc")
    assert len(engram.kv_files()) == LONG + 1


@pytest.mark.parametrize("pause", [0, 0.5], ids=["at work", "waiting for a row"])
def test_an_interrupted_stream_adds_nothing(engram: Engram, pause: float) -> None:
    engram.keep("-", "--id", "first", stdin="Already here.")
    process = engram.start("add", "--no-read", "-")
    assert process.stdin
    # This is more than a pipe holds, so the program has started on it when the write returns.
    process.stdin.write(
        json_lines(*({"id": i, "text": "word " * 200} for i in range(400))).encode()
    )
    process.stdin.flush()
    time.sleep(pause)
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    assert engram.ids() == ["first"]


@pytest.mark.parametrize("n_rows", [400, 10_000], ids=["in memory", "in a file"])
def test_an_open_pipe_holds_up_no_writer(engram: Engram, n_rows: int) -> None:
    rows = [
        {"id": f"r{i}", "title": f"T{i}", "text": f"row{i}" + " " * 1000} for i in range(n_rows)
    ]
    process = engram.start("--json", "add", "--no-read", "-")
    assert process.stdin
    process.stdin.write(json_lines(*rows).encode())
    process.stdin.flush()
    assert engram.keep("-", "--id", "quick", stdin="Meanwhile.") == {"added": 1}
    assert finish(process).record["added"] == n_rows
    for row in (rows[0], rows[n_rows // 2], rows[-1]):
        shown = engram.json("show", row["id"])
        assert (shown["title"], shown["text"]) == (row["title"], row["text"])


def test_forgetting_a_document_while_it_is_read(engram: Engram) -> None:
    process = start_reading(engram)
    engram.json("forget", "a.md")
    finish(process)
    stats = engram.stats()
    assert stats["passages"] == stats["tokens"] == stats["passages_with_kv"] == 0
    assert len(engram.kv_files()) == 1


def test_two_processes_make_one_store(engram: Engram) -> None:
    for name in "ab":
        engram.write(f"{name}.md", sections(*numbered(name, 8)))
    engram.write("both.md", sections("alpha", "beta"))
    processes = [engram.start("--json", "add", f"{name}.md", "both.md") for name in "ab"]
    tallies = [finish(process).record for process in processes]
    assert sorted((tally["added"], tally["unchanged"]) for tally in tallies) == [(1, 1), (2, 0)]
    stats = engram.stats()
    assert (stats["passages"], stats["unread"], stats["passages_with_kv"]) == (18, 0, 18)
    assert stats["bytes"]["passage_kv"] + stats["bytes"]["prefix_kv"] == engram.kv_bytes()
    engram.check_store()
