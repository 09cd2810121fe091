"""`add --watch`."""

import json
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cli import Argument, Engram, Record, counts, documents, finish, sections
from samples import PRIVATE_KEY


@contextmanager
def watching(engram: Engram, *arguments: Argument) -> Iterator[Iterator[Record]]:
    process = engram.start("--json", "add", "--watch", *arguments)
    try:
        assert process.stdout
        yield (counts(json.loads(line)) for line in process.stdout)
    finally:
        process.terminate()
    assert not finish(process, -signal.SIGTERM).warnings


def test_a_folder_is_kept_current(engram: Engram) -> None:
    path = engram.write("notes/a.md", sections("alpha", "beta"))
    with watching(engram, "notes") as changes:
        assert [next(changes), next(changes)] == [{"added": 1}, {"passages_read": 2}]

        before = path.stat()
        edited = engram.write("edited", sections("alpha", "beta").replace("# beta", "# zeta"))
        os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
        edited.replace(path)
        assert [next(changes), next(changes)] == [{"updated": 1}, {"passages_read": 1}]
        assert (engram.found("zeta"), engram.found("beta")) == (["notes/a.md"], [])

        (engram.folder / "notes/deep").mkdir()
        path.rename(engram.folder / "notes/deep/b.md")
        assert next(changes) == {"added": 1, "removed": 1}
        assert (engram.ids(), engram.stats()["unread"]) == (["notes/deep/b.md"], 0)


def test_it_outlasts_an_empty_start_and_a_bad_file(engram: Engram) -> None:
    inside = replace(engram, store=engram.folder / "store")
    with watching(inside, ".", "--no-read") as changes:
        assert next(changes) == {}
        engram.write("../rows.jsonl", '{"_id": "a", "text": "One."}\n{broken\n').rename(
            engram.folder / "rows.jsonl"
        )
        assert next(changes) == {"failed": 1}
        engram.write("../rows.jsonl", '{"_id": "a", "text": "One."}\n').rename(
            engram.folder / "rows.jsonl"
        )
        assert next(changes) == {"added": 1}
        (engram.folder / "rows.jsonl").unlink()
        assert next(changes) == {"removed": 1}


def test_a_row_that_moves_to_another_file_is_not_lost(engram: Engram) -> None:
    old = engram.write("notes/old.jsonl", documents({"row": "One."}))
    with watching(engram, "notes", "--no-read") as changes:
        assert next(changes) == {"added": 1}
        engram.write("new", documents({"row": "Two."})).rename(old.with_name("new.jsonl"))
        assert next(changes) == {"failed": 1}
        old.unlink()
        assert next(changes) == {"added": 1, "removed": 1}
    assert engram.run("show", "row").out == "Two."


def test_a_path_that_is_not_there_is_refused(engram: Engram) -> None:
    assert "nowhere: No such file" in engram.fails("add", "--watch", "nowhere")


def test_it_skips_and_decodes_as_a_folder_is(engram: Engram) -> None:
    text = "Паром уходит в девять."
    engram.write("notes/a.txt", "First.")
    named = engram.write("named.env", "A=1")
    with watching(engram, "notes", named, "--no-read", "--encoding", "cp1251") as changes:
        assert next(changes) == {"added": 2}
        for name, content in {".plan": "Hidden.", "b.env": "A=1", "key.txt": PRIVATE_KEY}.items():
            engram.write("new", content).rename(engram.folder / "notes" / name)
        engram.write("new", text.encode("cp1251")).rename(engram.folder / "notes/old.txt")
        assert next(changes)["added"] == 1
        engram.write("new", "A=2").rename(named)
        assert next(changes) == {"updated": 1}
    assert engram.ids() == ["named.env", "notes/a.txt", "notes/old.txt"]
    assert engram.run("show", "notes/old.txt").out == text
