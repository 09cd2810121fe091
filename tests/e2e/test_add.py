"""`engram add`: what becomes a document, and what happens when it is added again."""

import json
import os
import re
import shutil
from dataclasses import replace

import pytest

from cli import Engram, counts, json_lines, numbered, section, sections
from samples import PRIVATE_KEY

FERRY = {"_id": "ferry", "text": "The ferry leaves at nine."}
BOILER = {"_id": "boiler", "text": "The boiler was serviced in May."}

# ---- Files and folders


def test_files_and_folders(engram: Engram) -> None:
    engram.write("notes/a.md", sections("alpha", "beta"))
    engram.write("notes/deep/er/b.c", "int main(void) { return 0; }\n")
    engram.write("c é.txt", "A loose file.")
    engram.write("notes-not/d.txt", "Left alone.")
    assert engram.add("notes", "c é.txt") == {"added": 3, "passages_read": 4}
    assert engram.ids() == ["c é.txt", "notes/a.md", "notes/deep/er/b.c"]
    assert engram.run("show", "notes/a.md").out == sections("alpha", "beta")
    assert engram.server or engram.store.stat().st_mode & 0o077 == 0


def test_every_path_to_a_file_is_one_document(engram: Engram) -> None:
    path = engram.write("notes/a.txt", "One text.")
    (engram.folder / "link").symlink_to("notes")
    assert engram.keep("notes/a.txt") == {"added": 1}
    for name in (path, "./notes/../notes//a.txt", "link/a.txt", "notes/", "link"):
        assert engram.keep(name) == {"unchanged": 1}
    assert engram.json("list")["id"] == str(path)


def test_says_what_it_skips(engram: Engram) -> None:
    skipped = {
        "image.png": (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        "blank.txt": (" \n\n", "empty"),
        "log.jsonl": ('{"level": "info"}\n', 'JSON Lines without a "text" field'),
        "secret.key": ("hush", "ignored by git's rules"),
    }
    for name, (content, _) in skipped.items():
        engram.write(name, content)
    engram.write(".gitignore", "*.key\nout/\n.gitignore\n")
    engram.write("out/made.txt", "Generated.")
    engram.write(".git/HEAD", "ref: refs/heads/main")
    engram.write("kept.txt", "Kept.")
    engram.write(".notes/a.txt", "Hidden.")
    (engram.folder / "elsewhere").symlink_to("out")
    (engram.folder / "dangling").symlink_to("nowhere")

    outcome = engram.run("add", "--no-read", ".")
    assert dict(re.findall(r"^skipped (.*?): (.*)$", outcome.err, re.M)) == {
        **{name: reason for name, (_, reason) in skipped.items()},
        ".gitignore": "ignored by git's rules",
        "out": "ignored by git's rules",
        ".git": "version control",
        ".notes": "hidden",
        "elsewhere": "link to a folder",
        "dangling": "broken link",
    }
    assert outcome.out == "Added 1 document, 10 skipped.\n"
    assert engram.ids() == ["kept.txt"]


def test_loops_and_pipes_are_named_and_the_rest_is_added(engram: Engram) -> None:
    for name in ("a/notes.txt", "b/notes.txt", "b/-dash é.TXT"):
        engram.write(name, f"The text of {name}.")
    os.mkfifo(engram.folder / "a/pipe")
    (engram.folder / "a/up").symlink_to("..")
    (engram.folder / "a/self").symlink_to("self")
    outcome = engram.run("add", "--no-read", ".", status=1)
    for words in ("a/pipe: a pipe", "a/up: a link loop", "a/self: a link loop", "3 could not"):
        assert words in outcome.err
    assert engram.ids() == ["a/notes.txt", "b/-dash é.TXT", "b/notes.txt"]
    inside = replace(engram, folder=engram.folder / "b")
    assert inside.keep("--", "-dash é.TXT") == {"unchanged": 1}
    assert "a pipe" in engram.run("add", "--no-read", "a/notes.txt", "a/pipe", status=1).err


def test_secrets_are_skipped_unless_named(engram: Engram) -> None:
    secrets = {".env": "A=1", "prod.env": "A=2", "id_rsa": "Hush.", "deploy.txt": PRIVATE_KEY}
    for name, text in secrets.items():
        engram.write(name, text)
    engram.write("cloud.json", json.dumps({"private_key": PRIVATE_KEY}))
    engram.write("guide.md", "A key starts with -----BEGIN PRIVATE KEY----- and goes on.")
    (engram.folder / "innocent.txt").symlink_to(".env")
    outcome = engram.run("add", "--no-read", ".")
    assert outcome.err.count(": looks like a secret") == 5 and ".env: hidden" in outcome.err
    assert engram.ids() == ["guide.md"]
    assert engram.keep(*secrets) == {"added": 4}


def test_an_encoding_settles_what_is_ambiguous(engram: Engram) -> None:
    text = "Паром уходит в девять часов."
    engram.write("in/old.txt", text.encode("cp1251"))
    engram.write("in/new.txt", text)
    engram.write("in/image.png", b"\x89PNG\r\n\x1a\n\0\0")
    assert "old.txt:1: neither" in (err := engram.run("add", "--no-read", "in", status=1).err)
    assert "--encoding" in err
    assert engram.keep("in", "--encoding", "cp1251") == {"added": 1, "unchanged": 1, "skipped": 1}
    assert engram.run("show", "in/old.txt").out == text
    engram.keep("-", "--id", "accident", "--encoding", "latin-1", stdin="é")
    assert engram.run("show", "accident").out == "Ã©"
    assert "klingon" in engram.run("add", "in", "--encoding", "klingon", status=2).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_another_encoding_is_the_same_document(engram: Engram, encoding: str) -> None:
    text = "The café opens at nine.\nIt’s by the quay.\n"
    engram.write("a.txt", text)
    engram.keep("a.txt")
    engram.write("a.txt", text.replace("\n", "\r\n").encode(encoding))
    assert engram.keep("a.txt") == {"unchanged": 1}


def test_bad_files_do_not_stop_the_good(engram: Engram) -> None:
    engram.write("in/a.txt", "First.")
    engram.write("in/b.jsonl", json_lines(FERRY) + '{"_id": "cut", "text": "Hal')
    engram.write("in/c.txt", "Déjà vu, naïve café\n".encode() + b"\xff\n")
    engram.write("in/d.txt", "Last.")
    outcome = engram.run("--json", "add", "in", "absent.txt", status=1)
    assert counts(outcome.record) == {"added": 2, "failed": 3, "passages_read": 2}
    for words in ("b.jsonl:2: ", "c.txt", "absent.txt: No such file"):
        assert words in outcome.err
    assert "3 could not be added" in outcome.error
    assert engram.ids() == ["in/a.txt", "in/d.txt"]


@pytest.mark.folder
@pytest.mark.parametrize("place", ["store", "."])
def test_a_store_inside_the_folder_is_left_out(engram: Engram, place: str) -> None:
    engram.store = (engram.folder / place).resolve()
    engram.write("a.txt", "The only document.")
    engram.write("engram.db.md", "Notes on the catalogue.")
    assert engram.add(".")["added"] == 2
    outcome = engram.run("--json", "add", ".")
    assert counts(outcome.record) == {"unchanged": 2, "skipped": 1}
    assert "the store itself" in outcome.err
    engram.check_store()


# ---- Standard input


def test_text_from_standard_input_is_named_by_its_content(engram: Engram) -> None:
    assert engram.add("-", stdin="One.") == {"added": 1, "passages_read": 1}
    assert engram.keep("-", stdin="Two.") == {"added": 1}
    assert engram.keep("-", stdin="One.") == {"unchanged": 1}
    ids = engram.ids()
    assert all(re.fullmatch("stdin-[0-9a-f]{12}", name) for name in ids)
    assert {engram.run("show", name).out for name in ids} == {"One.", "Two."}


def test_an_id_for_standard_input(engram: Engram) -> None:
    assert engram.keep("-", "--id", "memo", stdin="Old.") == {"added": 1}
    assert engram.keep("-", "--id", "memo", stdin="New.") == {"updated": 1}
    assert engram.run("show", "memo").out == "New."
    assert engram.found("old") == []


def test_streamed_rows_without_ids_do_not_collide(engram: Engram) -> None:
    first = json_lines(FERRY, {"text": "One."}, {"text": "Two."})
    assert "ids of their own" in engram.run("add", "-", "--id", "memo", stdin=first, status=1).err
    assert engram.keep("-", stdin=first) == {"added": 3}
    assert engram.keep("-", stdin=json_lines(BOILER, {"text": "Three."})) == {"added": 2}
    assert engram.keep("-", stdin="One.") == {"unchanged": 1}


def test_other_json_on_standard_input_is_text(engram: Engram) -> None:
    text = '{"name": "settings", "text": "large"}\n'
    engram.keep("-", "--id", "settings", stdin=text)
    assert engram.run("show", "settings").out == text


# ---- JSON Lines


def test_rows(engram: Engram) -> None:
    rows = json_lines(
        {"_id": "a", "title": "Boiler", "text": "Serviced.", "metadata": {"room": "loft"}, "y": 7},
        {"id": 12, "text": "Numbered."},
        {"text": "Nameless."},
        {"_id": "bare", "title": "Lighthouse", "text": ""},
    )
    engram.write("rows.jsonl", rows)
    assert engram.add("rows.jsonl") == {"added": 4, "passages_read": 4}
    assert engram.ids() == ["rows.jsonl#3", "12", "a", "bare"]
    shown = engram.json("show", "a")
    assert (shown["title"], shown["text"]) == ("Boiler", "Serviced.")
    assert shown["metadata"] == {"room": "loft", "y": 7}
    assert engram.found("lighthouse") == ["bare"]


def test_one_id_twice_in_a_file(engram: Engram) -> None:
    engram.write("rows.jsonl", json_lines(FERRY, BOILER, FERRY))
    assert engram.keep("rows.jsonl") == {"added": 2}
    engram.write("rows.jsonl", json_lines(FERRY | {"text": "Ten."}, FERRY | {"text": "Eleven."}))
    outcome = engram.run("add", "rows.jsonl", status=1)
    assert 'two different rows have the id "ferry"' in outcome.err
    assert engram.ids() == ["boiler", "ferry"]
    assert engram.run("show", "ferry").out == FERRY["text"]


def test_one_id_in_two_files(engram: Engram) -> None:
    first = engram.write("a.jsonl", json_lines({"_id": 1, "text": "Apples."}))
    engram.write("b.jsonl", json_lines({"_id": 1, "text": "Bananas."}))
    outcome = engram.run("add", "--no-read", "a.jsonl", "b.jsonl", status=1)
    assert f'the id "1" belongs to a different document, from {first}' in outcome.err
    assert engram.keep("b.jsonl", "--space", "other") == {"added": 1}
    assert engram.run("show", "1", "--space", "default").out == "Apples."
    assert engram.run("show", "1", "--space", "other").out == "Bananas."


# ---- Adding again


def test_a_file_never_overwrites_the_only_copy_of_a_text(engram: Engram) -> None:
    engram.keep("-", "--id", "1", stdin="The only copy.")
    engram.write("rows.jsonl", json_lines({"_id": 1, "text": "A row."}))
    assert "belongs to a different document" in engram.run("add", "rows.jsonl", status=1).err
    assert engram.json("show", "1")["text"] == "The only copy."


def test_a_row_lasts_while_any_file_holds_it(engram: Engram) -> None:
    for name in "ab":
        engram.write(f"{name}.jsonl", json_lines({"_id": "x", "text": "Shared."}))
    engram.keep(".")
    engram.write("b.jsonl", json_lines({"_id": "y", "text": "Other."}))
    assert engram.keep("b.jsonl") == {"added": 1}
    (engram.folder / "a.jsonl").unlink()
    assert engram.keep(".") == {"unchanged": 1, "removed": 1}
    assert engram.ids() == ["y"]


def test_a_row_can_move_to_another_file_and_change(engram: Engram) -> None:
    other = {"_id": "y", "text": "Other."}
    engram.write("todo.jsonl", json_lines({"_id": "x", "text": "Open."}, other))
    engram.keep(".")
    engram.write("todo.jsonl", json_lines(other))
    engram.write("archive.jsonl", json_lines({"_id": "x", "text": "Done."}))
    engram.keep(".")
    assert engram.json("show", "x")["text"] == "Done."


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unmounted_disk_is_not_a_deletion(engram: Engram, mount_point_stays: bool) -> None:
    engram.write("here.txt", "Here.")
    away = engram.write("disk/away.txt", "Away.")
    engram.keep(".")
    engram.sql("UPDATE origins SET device = device + 1 WHERE path LIKE '%away.txt'")
    away.unlink()
    if not mount_point_stays:
        away.parent.rmdir()
    assert engram.keep(".") == {"unchanged": 1}
    assert engram.ids() == ["disk/away.txt", "here.txt"]


def test_a_marker_in_a_mount_point_is_not_the_disk(engram: Engram) -> None:
    away = engram.write("disk/away.txt", "Away.")
    engram.keep("disk")
    engram.sql("UPDATE origins SET device = device + 1")
    away.unlink()
    engram.write("disk/NOT_MOUNTED", "The disk is not mounted.")
    assert engram.keep("disk") == {"added": 1}


def test_a_renumbered_disk_is_known_by_its_other_files(engram: Engram) -> None:
    engram.write("kept.txt", "Kept.")
    deleted = [engram.write(name, "Deleted.") for name in ("deleted.txt", "folder/deleted.txt")]
    engram.keep(".")
    engram.sql("UPDATE origins SET device = device + 1")
    for file in deleted:
        file.unlink()
    deleted[1].parent.rmdir()
    assert engram.keep(".") == {"unchanged": 1, "removed": 2}


def test_a_link_is_dropped_when_it_is_deleted_but_not_while_it_is_broken(engram: Engram) -> None:
    target = engram.write("away/a.txt", "Away.")
    link = engram.write("in/here.txt", "Here.").with_name("link.txt")
    link.symlink_to(target)
    engram.keep("in")
    target.unlink()
    assert engram.keep("in") == {"unchanged": 1, "skipped": 1}
    link.unlink()
    assert engram.keep("in") == {"unchanged": 1, "removed": 1}


def test_only_changed_passages_are_read_again(engram: Engram) -> None:
    names = numbered("part", 6)
    engram.write("a.md", sections(*names))
    assert engram.add("a.md") == {"added": 1, "passages_read": 6}
    before = set(engram.passage_files())
    assert engram.add("a.md") == {"unchanged": 1}

    engram.write("a.md", sections("preface", *names[:2], *names[3:]))
    assert engram.add("a.md") == {"updated": 1, "passages_read": 1}
    after = set(engram.passage_files())
    assert len(before - after) == len(after - before) == 1
    assert len(engram.kv_files()) == 6 + 1  # and the opening of the prompt
    assert engram.found("part2") == []
    assert engram.json("search", "part0", "-k", 1)["hits"][0]["lines"][0] == 16
    engram.check_store()


@pytest.mark.parametrize(("old", "new"), [("a", "z"), ("z", "a")])
def test_a_renamed_file_is_not_read_again(engram: Engram, old: str, new: str) -> None:
    path = engram.write(f"{old}.md", sections("alpha", "beta"))
    rows = engram.write(f"{old}.jsonl", json_lines(FERRY))
    engram.add(".")
    before = engram.kv_files()
    path.rename(path.with_stem(new))
    rows.rename(rows.with_stem(new))
    assert engram.add(".") == {"added": 1, "removed": 1, "unchanged": 1}
    assert engram.ids() == [f"{new}.md", "ferry"]
    assert engram.kv_files() == before


def test_copies_are_read_once(engram: Engram) -> None:
    for name in "abc":
        engram.write(f"{name}.md", section("alpha"))
    assert engram.add(".") == {"added": 3, "passages_read": 1}
    assert engram.add("a.md", "--space", "other") == {"added": 1}


def test_rows_that_are_gone_are_dropped(engram: Engram) -> None:
    engram.write("rows.jsonl", json_lines(FERRY, BOILER, {"_id": "key", "text": "Under the mat."}))
    engram.add("rows.jsonl")
    engram.write("rows.jsonl", json_lines(BOILER | {"room": "loft"}, FERRY))
    assert engram.add("rows.jsonl") == {"updated": 1, "unchanged": 1, "removed": 1}
    assert engram.ids() == ["boiler", "ferry"]
    assert len(engram.passage_files()) == 2


def test_files_that_are_gone_are_dropped(engram: Engram) -> None:
    for name in ("in/kept", "in/deleted", "in/emptied", "in/sub/deep", "in-not/deleted"):
        engram.write(name, f"The text of {name}.")
    engram.write("in/sub/rows.jsonl", json_lines(FERRY))
    engram.keep("in", "in-not")
    engram.keep("in/deleted", "--space", "other")
    for name in ("in/deleted", "in-not/deleted"):
        (engram.folder / name).unlink()
    shutil.rmtree(engram.folder / "in/sub")
    engram.write("in/emptied", "")
    assert engram.keep("in") == {"unchanged": 1, "removed": 4, "skipped": 1}
    assert engram.ids("--space", "default") == ["in-not/deleted", "in/kept"]
    assert engram.ids("--space", "other") == ["in/deleted"]


def test_a_file_and_a_folder_trade_places(engram: Engram) -> None:
    path = engram.write("plans", "All in one file.")
    engram.keep(".")
    path.unlink()
    engram.write("plans/may.txt", "Now in a folder.")
    assert engram.keep(".") == {"added": 1, "removed": 1}
    shutil.rmtree(path)
    engram.write("plans", "One file again.")
    assert engram.keep(".") == {"added": 1, "removed": 1}
    assert engram.ids() == ["plans"]


def test_a_file_that_breaks_keeps_its_old_text(engram: Engram) -> None:
    engram.write("rows.jsonl", json_lines(FERRY, BOILER))
    engram.keep(".")
    engram.write("rows.jsonl", json_lines(FERRY | {"text": "Changed."}) + "{oops\n")
    assert "rows.jsonl:2: " in engram.run("add", "--no-read", ".", status=1).err
    assert engram.ids() == ["boiler", "ferry"]
    assert engram.found("changed") == []
    engram.check_store()


def test_the_store_remembers_its_model(engram: Engram) -> None:
    assert engram.model
    engram.write("a.txt", "First.")
    engram.write("b.txt", "Second.")
    engram.add("a.txt", "--model", os.path.relpath(engram.model, engram.folder))
    elsewhere = replace(engram, model=None, folder=engram.folder.parent)
    assert elsewhere.add("work/b.txt") == {"added": 1, "passages_read": 1}
    assert elsewhere.stats()["model"] == str(engram.model)


@pytest.mark.folder
def test_a_failure_of_the_store_is_not_taken_for_a_files(engram: Engram) -> None:
    engram.keep("-", "--id", "first", stdin="First.")
    engram.sql(
        "CREATE TRIGGER fault BEFORE INSERT ON documents WHEN new.name LIKE '%c.md'"
        " BEGIN SELECT RAISE(ABORT, 'out of order'); END"
    )
    paths = [engram.write(f"{name}.md", f"{name} text") for name in "bcd"]
    outcome = engram.run("add", "--no-read", "absent.md", *paths, status=1)
    assert "out of order" in outcome.error and "the rest were" not in outcome.err
    assert engram.ids() == ["b.md", "first"]
