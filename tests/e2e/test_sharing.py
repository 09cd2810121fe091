"""Bundles and certificates: what travels, how it merges, and how it is undone."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from bundles import Bundle
from cli import Engram, Record, counts, documents, json_lines, sections
from hub import Fault, Hub
from talk import begin

GOLDEN = Path(__file__).parent.parent / "golden"
FERRY = "The ferry leaves the north pier at nine."
ROWS = [
    {"_id": "café", "title": "Zoë’s", "text": 'Say "hi"\\\n\x01', "metadata": {"a": [1.5, None]}},
    {"_id": "ferry", "title": "", "text": FERRY, "metadata": {}},
    {"_id": "ferry again", "title": "", "text": FERRY, "metadata": {}},
    {"_id": "long", "title": "", "text": sections("a", "b", "c"), "metadata": {}},
    {"_id": "title only", "title": "Boiler", "text": "", "metadata": {}},
]


def person(engram: Engram, name: str) -> Engram:
    return replace(engram, store=engram.store.with_name(name))


def bundle(engram: Engram, name: str, **texts: str) -> Path:
    sender = person(engram, f"{name}-{hash(str(texts))}")
    sender.keep("-", stdin=documents(texts))
    sender.run("export", name)
    return engram.folder / name


def take(engram: Engram, *arguments: str | Path) -> Record:
    return counts(engram.json("import", "--no-read", *arguments))


def texts(engram: Engram) -> dict[str, str]:
    listed = engram.run("--json", "list").records
    return {d["id"]: engram.json("show", d["id"], "--space", d["space"])["text"] for d in listed}


# ---- Bundles


def test_a_space_travels_whole(engram: Engram) -> None:
    engram.keep("-", "--space", "notes", stdin=json_lines(*ROWS))
    engram.keep("-", "--id", "private", stdin="Not for sharing.")
    assert engram.json("export", "a.eng", "--space", "notes")["exported"] == 5
    assert Bundle.read(engram.folder / "a.eng").rows() == ROWS
    facts = person(engram, "nobody").json("inspect", "a.eng")
    assert (facts["format"], facts["documents"], facts["passages_with_kv"]) == ("bundle", 5, 0)
    assert re.search(r"^Passages with KV +0\nKV +0 B$", engram.run("inspect", "a.eng").out, re.M)
    assert not person(engram, "nobody").has_store()

    other = person(engram, "other")
    assert counts(other.json("import", "a.eng")) == {"added": 5, "passages_read": 6}
    assert counts(other.json("import", "a.eng")) == {"unchanged": 5}
    query = "SELECT name, digest, title, metadata FROM documents WHERE name != 'private' ORDER BY 1"
    assert other.sql(query) == engram.sql(query)
    assert other.json("show", "long")["origins"] == [str(engram.folder / "a.eng")]
    assert other.ask("When does the ferry leave?")["tokens"]["restored"] > 0
    other.check_store()


def test_spaces_are_kept_apart(engram: Engram) -> None:
    engram.keep("-", "--id", "a", stdin="One.")
    engram.keep("-", "--id", "a", "--space", "work", stdin="Two.")
    engram.run("export", "all.eng")
    engram.run("export", "one.eng", "--document", "a", "--space", "work")
    for arguments, spaces in [
        (["all.eng"], ["imported", "imported/work"]),
        (["all.eng", "--space", "default"], ["default", "work"]),
        (["one.eng", "--space", "x"], ["x"]),
    ]:
        other = person(engram, spaces[0])
        take(other, *arguments)
        assert [d["space"] for d in other.run("--json", "list").records] == spaces


def test_what_the_user_has_is_not_added_again_or_taken_away(engram: Engram) -> None:
    engram.keep(engram.write("mine.md", FERRY))
    path = bundle(engram, "a.eng", theirs=FERRY, bread="Knead it.")
    assert take(engram, path) == {"added": 1, "unchanged": 1}
    assert engram.found("ferry") == ["mine.md"]
    for command in (["forget", "--origin"], ["forget"]):
        take(engram, path)
        assert counts(engram.json(*command, "a.eng")) == {"removed": 1, "unchanged": 1}
        assert engram.ids() == ["mine.md"] and "origins" not in engram.json("list")
    assert "nothing in the store came from" in engram.fails("forget", "--origin", "a.eng")
    engram.check_store()


def test_a_document_from_two_origins_outlasts_either(engram: Engram) -> None:
    take(engram, bundle(engram, "a.eng", ferry=FERRY, a="One."))
    assert take(engram, bundle(engram, "b.eng", boat=FERRY, b="Two.")) == {
        "added": 1,
        "unchanged": 1,
    }
    engram.json("forget", "--origin", "a.eng")
    assert texts(engram) == {"b": "Two.", "ferry": FERRY}
    engram.json("forget", "--origin", "b.eng")
    assert engram.sql("SELECT * FROM documents") == engram.sql("SELECT * FROM origins") == []


def test_the_users_own_document_is_never_overwritten(engram: Engram) -> None:
    engram.keep("-", stdin=documents({"todo": "Mine.", "same": "Ours."}))
    take(engram, bundle(engram, "a.eng", todo="Theirs.", same="Ours."), "--space", "default")
    path = bundle(engram, "a.eng", todo="Theirs, edited.", same="Changed.")
    assert take(engram, path, "--space", "default") == {"updated": 1, "added": 1}
    assert {re.sub("~[0-9a-f]{6}$", "~", k): v for k, v in texts(engram).items()} == {
        **{"todo": "Mine.", "todo~": "Theirs, edited."},
        **{"same": "Ours.", "same~": "Changed."},
    }
    engram.json("forget", "--origin", path)
    assert texts(engram) == {"todo": "Mine.", "same": "Ours."}


def test_imported_text_outlasts_its_file(engram: Engram) -> None:
    path = bundle(engram, "a.eng", ferry=FERRY)
    take(engram, path, "--space", "default")
    take(engram, bundle(engram, "a.eng", bread="Knead it."), "--space", "default")
    path.unlink()
    engram.write("notes.md", "Notes.")
    engram.add(".")
    engram.run("export", "--fingerprints", path, "--space", "default")
    engram.run("forget", "notes.md")
    assert "another space" in engram.fails("import", path, "--space", "default")
    engram.keep(engram.write("a.eng", "Now it is text."))
    assert engram.json("forget", ".")["removed"] == 1
    assert engram.ids() == ["bread", "ferry"]


def test_forgetting_a_path_reaches_what_was_imported_under_it(engram: Engram) -> None:
    for name in ("notes/a.md", "notes/deep/b.md", "notes2/c.md"):
        engram.write(name, f"This is {name}.")
    engram.write("rows.csv", "id,text\n1,One.\n2,Two.\n")
    sender = person(engram, "sender")
    sender.keep(".")
    sender.run("export", "all.eng")
    take(engram, "all.eng")
    engram.write("notes/a.md", "Edited.")
    engram.keep("notes/a.md")

    for path in ("notes/a.md", "notes"):
        assert "say which" in engram.fails("forget", path)
    lines = engram.run("search", "edited deep").out.splitlines()
    assert sorted(" in imported" in line for line in lines[::2]) == [False, True]
    assert engram.json("forget", "notes", "--space", "imported")["removed"] == 2
    assert engram.json("forget", "rows.csv")["removed"] == 2
    assert sorted(engram.ids()) == ["notes/a.md", "notes2/c.md"]


def test_an_import_is_all_or_nothing(engram: Engram) -> None:
    engram.keep("-", "--id", "mine", stdin="Mine.")
    file = Bundle.read(bundle(engram, "a.eng", a="One."))
    first = file.tensors["documents"]
    for line, words in [
        (b'{"_id":"a","text":"Two."}\n', 'two documents have the id "a"'),
        (b'{"_id":"","text":"Two."}\n', "id must be"),
        (b'{"_id":"b"}\n', "expected a document's _id and text"),
        (b'{"_id":"b","text":"","metadata":[]}\n', "not a JSON object"),
        (b'{"_id":"b","text":"\xff"}\n', "at byte "),
        (b'{"_id":"b","text":"Two."}', "runs past the end of documents"),
        (b'{"_id":"b","text":"%s"}\n' % (b"x" * 2000), "limit of 1024 bytes"),
    ]:
        file.tensors["documents"] = first + line
        assert words in engram.fails("import", file.write(engram.folder / "b"), "--max-document=1K")
        assert engram.ids() == ["mine"]


def test_bad_bundles_are_refused_with_cause_and_offset(engram: Engram) -> None:
    sound = bundle(engram, "a.eng", ferry=FERRY).read_bytes()
    for data, words in [
        (sound[:-1], f"at byte {len(sound) - 1}: cut short"),
        (sound[:100], "at byte 100: cut short"),
        (sound + b"!", f"at byte {len(sound)}: too long"),
        (sound.replace(b"nine", b"five"), "at byte 4096: the 91 bytes of documents are damaged"),
        (sound.replace(b'"version":"1"', b'"version":"2"'), 'at byte 8: a bundle of version "2"'),
        (sound[:5] + b"\1" + sound[6:], "at byte 0: the header is larger than the limit"),
    ]:
        for command in ("import", "inspect"):
            assert f"b.eng: {words}" in engram.fails(command, engram.write("b.eng", data).name)
    assert "limit of 1024 bytes" in engram.fails("import", "a.eng", "--max-file", "1K")
    assert "No such file" in engram.fails("inspect", "c.eng")
    assert "does not take --document" in engram.fails("import", "a.eng", "--document", "x")
    assert not engram.has_store()


def test_export_replaces_only_its_like_and_leaves_nothing_behind(engram: Engram) -> None:
    engram.keep("-", "--id", "a", stdin=sections(*"abcdefgh") * 20)
    assert "not replaced" in engram.fails("export", engram.write("notes.md", "Mine."))
    for arguments, words in [
        (["--kv"], "run `engram read`"),
        (["--int8"], "does not take --int8"),
        (["--format", "certificate"], "name it with --document"),
        (["--document", "b"], "no such document"),
        (["--space", "x"], "nothing to export"),
    ]:
        assert words in engram.fails("export", "a.eng", *arguments)
    assert "too large" in replace(engram, max_file_size=65536).fails("export", "a.eng")
    assert [path.name for path in engram.folder.iterdir()] == ["notes.md"]


# ---- URLs


def test_a_url_is_imported_and_its_secrets_are_not_kept(engram: Engram) -> None:
    engram.env["HF_TOKEN"] = "hubsecret"
    with Hub() as hub:
        engram.env["HF_ENDPOINT"] = hub.url
        hub.files["/a.eng"] = bundle(engram, "a.eng", ferry=FERRY).read_bytes()
        assert engram.json("inspect", f"{hub.url}/a.eng")["documents"] == 1
        assert [request.authorization for request in hub.requests] == [None]

        url = hub.url.replace("//", "//ann:secret@") + "/a.eng?signature=secret#secret"
        hub.faults["/a.eng"] = [Fault(cut_after=4100), Fault(status=503)]
        outcome = engram.run("import", "--no-read", url)
        assert outcome.warnings.count("trying again") == 2
        errors = [
            engram.fails("import", url.replace("a.eng", "b.eng")),
            engram.fails("import", url, "--max-file", "4K"),
        ]
    assert "HTTP 404" in errors[0] and "limit of 4096 bytes" in errors[1]
    (origin,) = engram.json("list")["origins"]
    assert origin.startswith(f"{hub.url}/a.eng?")
    errors.append(engram.fails("forget", url.replace("a.eng", "b.eng")))
    assert "secret" not in origin + outcome.err + "".join(errors)
    assert engram.json("forget", "--origin", url)["removed"] == 1
    assert "nothing in the store came from " + origin in engram.fails("forget", "--origin", origin)
    assert not list(Path(engram.env["XDG_CACHE_HOME"]).glob("engram/downloads/*"))


# ---- Certificates


@pytest.mark.parametrize("form", ["f16", "int8"])
def test_a_certificate_finds_its_document(engram: Engram, form: str) -> None:
    engram.add("-", stdin=json_lines(*ROWS))
    flags = ["--int8"] if form == "int8" else []
    engram.run("export", "a.eng", "--format", "certificate", "--document", "café", *flags)
    facts = engram.json("inspect", "a.eng")
    assert (facts["type"], facts["model"], facts["kind"]) == (form, "llama.gguf", "whitened")
    assert (facts["title"], facts["metadata"]) == (ROWS[0]["title"], ROWS[0]["metadata"])
    assert facts["bytes"] < 1024 and b"Say" not in (engram.folder / "a.eng").read_bytes()

    assert counts(engram.json("import", "a.eng")) == {"added": 1}
    assert counts(engram.json("import", "a.eng")) == {"unchanged": 1}
    best = engram.json("similar", "café")["similar"][0]
    assert best["imported"] and best["score"] > 0.99
    assert engram.json("forget", "--origin", "a.eng")["removed"] == 1


@pytest.mark.parametrize(
    ("sizes", "form", "lost"),
    [((700, 100), "f16", ""), ((750, 100), "int8", ""), ((800, 100), "int8", "metadata"),
     ((900, 100), "int8", "title")],
)  # fmt: skip
def test_what_does_not_fit_a_certificate(
    engram: Engram, sizes: tuple[int, int], form: str, lost: str
) -> None:
    row = {"_id": "a", "text": FERRY, "title": "t" * sizes[0], "metadata": {"k": "m" * sizes[1]}}
    engram.add("-", stdin=json_lines(row, {"_id": "i" * 900, "text": FERRY}))
    outcome = engram.run("export", "a.eng", "--format", "certificate", "--document", "a")
    facts = engram.json("inspect", "a.eng")
    assert facts["bytes"] < 1024 and facts["type"] == form
    assert ("f16 would not fit" in outcome.err) == (form == "int8")
    for field in ("title", "metadata"):
        assert (facts[field] != row[field]) == (field in outcome.warnings) == (field == lost)
    assert "limit of 1023" in engram.fails(
        "export", "b", "--format=certificate", "--document", "i" * 900
    )


def test_conversations_are_exported_only_when_named(engram: Engram) -> None:
    begin(engram, [("My PIN is 1234.", "Noted.")], "secret")
    engram.add("-", "--id", "ferry", stdin=FERRY)
    outcome = engram.run("--json", "export", "all.eng", "--keys", "--kv")
    assert "Conversations are left out" in outcome.err
    assert [outcome.record[n] for n in ("exported", "passages_with_keys")] == [1, 1]
    assert engram.json("export", "all.st", "--fingerprints")["exported"] == 1
    assert engram.json("export", "chat.eng", "--space", "chat:secret")["exported"] == 2


@pytest.mark.folder
def test_importing_a_certificate_again_mends_it(engram: Engram) -> None:
    engram.json("import", GOLDEN / "certificate-f16-v1.bin")
    engram.sql("UPDATE imports SET vector = x'00'")
    assert engram.run("--json", "check", status=1).record["text"]["damaged"] == 1
    engram.json("import", GOLDEN / "certificate-f16-v1.bin")
    assert engram.json("check")["text"] == {"checked": 1, "damaged": 0, "mended": 0}


def test_a_certificate_of_another_model_needs_that_models_anchors(engram: Engram) -> None:
    sender = person(engram, "sender").with_another_model()
    sender.add("-", stdin=documents({"theirs": FERRY, "more": "Knead it."}))
    sender.run("export", "a.eng", "--format", "certificate", "--document", "theirs")
    sender.run("export", "--fingerprints", "all.st")
    engram.add("-", stdin=documents({"a": FERRY, "b": "Bread."}))
    engram.run("import", "a.eng")
    assert "no anchors" in engram.run("similar", "a").warnings
    engram.run("import", "all.st", "--space", "all")
    engram.run("import", "a.eng")
    assert engram.json("similar", "a", "--space", "imported")["similar"][0]["bridged"]


@pytest.mark.parametrize(
    "name", ["bundle-v1", "certificate-f16-v1", "certificate-int8-v1", "paper-v1.2", "egr1-v1"]
)
def test_golden_files_are_imported(engram: Engram, name: str) -> None:
    assert take(engram, GOLDEN / f"{name}.bin") == {"added": 1}
    assert engram.ids() == ["ferry"]
