"""Input that is far past a limit is refused for that, and not for the memory that it would take."""

import os
import struct
from collections.abc import Callable
from dataclasses import replace

import pytest

from cli import Engram
from samples import docx, epub, paragraph
from served import Served

pytestmark = pytest.mark.slow  # which keeps them from sanitized builds, whose memory has no cap

GIB = 1 << 30
DOCUMENT, NESTING = "limit of 268435456 bytes", "256"


def capped(engram: Engram, mib: int = 64, feed: str = "") -> Engram:
    script = f'ulimit -d {mib << 10}; {feed or "exec"} "$@"'
    return replace(engram, wrapper=("sh", "-c", script, "sh"))


def npy_header(n: int, dim: int) -> bytes:
    text = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({n}, {dim}), }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode()


@pytest.mark.parametrize(
    ("command", "name", "start", "size", "words"),
    [
        ("add", "a.txt", b"Words. " * 20000, 5 * GIB, DOCUMENT),
        ("add", "a.html", b"<p>Words." * 20000, 5 * GIB, DOCUMENT),
        ("import", "a.engram", b"", 17 * GIB, "limit of 17179869184 bytes"),
        ("session import trip", "a.json", b"[", 5 * GIB, DOCUMENT),
        ("search --queries", "a.jsonl", b"{", 5 * GIB, DOCUMENT),
        ("vec build", "a.npy", npy_header(10**4, 10**5), 128 + 4 * 10**9, "65536"),
        ("vec build", "a.fvecs", struct.pack("<i", 10**5), 400004 * 10**4, "65536"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_vast_file(
    engram: Engram, command: str, name: str, start: bytes, size: int, words: str
) -> None:
    engram.write(name, start)
    os.truncate(engram.folder / name, size)
    rest = ["index"] if command == "vec build" else []
    assert words in capped(engram).run(*command.split(), name, *rest, status=1).err
    os.remove(engram.folder / name)


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("bomb.docx", lambda: docx(paragraph(" " * (257 << 20))), DOCUMENT),
        ("bomb.epub", lambda: epub("word " * 2**18, repeats=1000), DOCUMENT),
        ("deep.docx", lambda: docx("<w:p>" * 10**6), NESTING),
        ("deep.html", lambda: "<div>" * 10**6, NESTING),
        ("deep.json", lambda: "[" * 10**6, NESTING),
        ("deep.jsonl", lambda: '{"text": "a", "more": ' + "[" * 10**6, NESTING),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_small_file_that_would_be_vast(
    engram: Engram, name: str, make: Callable[[], str | bytes], words: str
) -> None:
    engram.write(name, make())
    assert words in capped(engram).run("add", name, status=1).err


@pytest.mark.parametrize("command", ["add", "remember"])
def test_a_pipe_that_never_ends(engram: Engram, command: str) -> None:
    """Only reading up to the limit can show that it is passed."""
    assert DOCUMENT in capped(engram, 600, "yes |").run(command, "-", status=1).err


def test_a_long_query(engram: Engram) -> None:
    engram.keep("-", stdin="A ferry.")
    assert "limit is 65536" in capped(engram).fails("search", "ferry " * 20000)


def test_a_vast_message(engram: Engram) -> None:
    flood = capped(engram, 160, f"head -c {GIB} /dev/zero |")
    assert "limit of 33554432 bytes" in flood.run("mcp", "--no-read").out
    with Served(capped(engram), "--no-read") as server:
        reply = server.send("POST", "/v1/documents", None, {"Content-Length": str(5 * GIB)})
        assert reply.status == 413
