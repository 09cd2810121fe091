"""`remember`, and texts that are superseded or expire."""

from dataclasses import replace

import pytest

from cli import Argument, Engram, documents, json_lines, section

OLD, NEW = "Zoë lives in Paris.", "Zoë lives in Rome."


def remember(engram: Engram, text: str, *options: Argument) -> str:
    return str(engram.json("remember", text, "--no-read", *options)["id"])


def test_the_same_text_is_stored_once_and_verbatim(engram: Engram) -> None:
    text = '  Two spaces,\ta tab, "quotes" and <b>.\n\nA second paragraph.\n'
    first = engram.json("remember", text, "--title", "Odd", "--metadata", '{"n": 7}')
    assert first["status"] == "added" and engram.stats()["unread"] == 0
    again = engram.json("remember", text, "--title", "Odd", "--metadata", '{ "n":7 }')
    assert again == first | {"status": "unchanged"}
    assert engram.run("show", first["id"]).out == text
    assert engram.found("tab", "--where", "n=7") == [first["id"]]
    assert engram.run("remember", text, "--no-read").out.strip() not in ("", first["id"])


def test_what_is_superseded_is_kept_but_not_found(engram: Engram) -> None:
    old = engram.json("remember", OLD)["id"]
    engram.json("feedback", "Where does Zoë live?", old, "--right")
    new = engram.json("remember", NEW, "--supersedes", old)["id"]
    assert engram.found("Paris") == []
    assert engram.ranked("Where does Zoë live?") == [new]
    assert engram.ranked("Where does Zoë live?", "--with", "trajectory") == [new]
    assert engram.names(engram.ask("Does Zoë live in Paris?")["sources"]) == [new]
    shown = engram.json("show", old)
    assert (shown["text"], shown["metadata"]) == (OLD, {"_superseded_by": new})

    assert remember(engram, OLD, "--supersedes", new) == old
    assert engram.found("lives") == [old]
    engram.check_store()


def test_superseding_is_all_or_nothing(engram: Engram) -> None:
    path = engram.write("note.txt", OLD)
    engram.keep(path)
    assert "no such document" in engram.fails("remember", NEW, "--supersedes", "nothing")
    assert "change the file" in engram.fails("remember", NEW, "--supersedes", path)
    assert engram.ids() == ["note.txt"]


def test_a_text_expires(engram: Engram) -> None:
    day = remember(engram, "Park on level one.", "--expires", "1d")
    dated = remember(engram, "Park on level two.", "--expires", "2222-02-22")
    outcome = engram.run("--json", "remember", "Park on level three.", "--expires", "1999-12-31")
    assert outcome.record["expires"] == "1999-12-31T00:00:00Z" and "has passed" in outcome.warnings
    gone = outcome.record["id"]
    assert engram.json("show", dated)["metadata"] == {"_expires": 7956835200}
    assert sorted(engram.found("park")) == sorted([day, dated])
    assert engram.with_clock("+2d").found("park") == [dated]
    engram.json("gc")
    assert engram.json("show", gone)["text"] == "Park on level three."


def test_an_expiry_can_be_passed_on(engram: Engram) -> None:
    first = engram.json("remember", "--no-read", "One.", "--expires", "2222-02-22T00:30:00+01:00")
    second = engram.json("remember", "--no-read", "Two.", "--expires", first["expires"])
    assert first["expires"] == second["expires"] == "2222-02-21T23:30:00Z"


@pytest.mark.parametrize("k", [1, 3, 50])
def test_any_number_of_lapsed_leaders_are_passed_over(engram: Engram, k: int) -> None:
    rows = [
        {"_id": f"gone{i}", "text": "tide tide", "metadata": {"_expires": 1}} for i in range(300)
    ]
    unlapsed = [{"_expires": None}, {"_expires": "soon"}, {"_superseded_by": None, "expires": 1}]
    for i, metadata in enumerate(unlapsed):
        rows.append({"_id": f"kept{i}", "text": "tide" + " sand" * (i + 1), "metadata": metadata})
    engram.keep("-", stdin=json_lines(*rows))
    assert engram.found("tide", "-k", k) == ["kept0", "kept1", "kept2"][:k]


def test_an_end_travels_in_an_export(engram: Engram) -> None:
    new = remember(engram, NEW, "--supersedes", remember(engram, OLD))
    engram.json("export", "all.eng")
    other = replace(engram, store=engram.store.with_name("other"))
    other.run("import", "all.eng", "--no-read")
    assert (len(other.ids()), other.found("lives")) == (2, [new])


def test_a_dash_is_standard_input(engram: Engram) -> None:
    piped = engram.json("remember", "-", "--no-read", stdin=OLD.encode("utf-16"))
    assert piped["id"] == remember(engram, OLD)
    assert "limit of 9 bytes" in engram.fails("remember", "-", "--max-document", 9, stdin=OLD)
    assert "empty" in engram.fails("remember", "-")


def test_what_has_lapsed_is_no_rival_however_few_hits_are_wanted(engram: Engram) -> None:
    tides = "".join(section(f"part{i}") + "tide tide tide\n\n" for i in range(12))
    gone = {"_id": "gone", "text": section("gone") + "tide", "metadata": {"_expires": 1}}
    others = {f"other{i}": section(f"other{i}") for i in range(30)}
    engram.keep("-", stdin=documents({"tides": tides} | others) + json_lines(gone))
    few, many = (engram.explain("tide", "--by", "words", "-k", k) for k in (2, 30))
    assert engram.names(many["hits"]) == ["tides"] * len(many["hits"]) and len(many["hits"]) > 8
    assert few["margin"] == many["margin"]
