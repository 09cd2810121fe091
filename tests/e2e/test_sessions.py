"""Listing, searching, forking, exporting, importing and forgetting conversations."""

import json
from dataclasses import replace

import pytest

from cli import Engram, json_lines
from talk import DAY, NOON, begin, filler, messages, say, transcript

TURNS = [("Where is Zoë’s café?", "By the ferry."), ("When does it open?", "At nine.\nOr ten.")]
ROWS = messages(TURNS)


@pytest.fixture
def engram(engram: Engram) -> Engram:
    engram.env["TZ"] = "UTC"
    return engram


def sessions(engram: Engram) -> list[tuple[str, int]]:
    return [
        (row["session"], row["turns"]) for row in engram.run("--json", "session", "list").records
    ]


def test_none_of_it_needs_a_model(engram: Engram) -> None:
    engram = replace(engram, model=None)
    assert sessions(engram) == [] and not engram.has_store()
    rows = [{"role": "system", "content": "Be terse."}, *ROWS]
    engram.json("session", "import", "trip", "-", stdin=json_lines(*rows))
    engram.json("session", "fork", "trip", "plan b")
    assert sessions(engram) == [("plan b", 2), ("trip", 2)]
    assert engram.run("session", "export", "plan b").records == rows
    shown = engram.run("session", "show", "trip").out
    assert shown.endswith("#2  2023-11-16 12:00  assistant\nAt nine.\nOr ten.\n\n")
    assert engram.json("session", "forget", "trip")["removed"] == 4
    assert sessions(engram) == [("plan b", 2)]
    engram.check_store()


def test_search_finds_turns_and_list_leaves_them_out(engram: Engram) -> None:
    begin(engram, TURNS, "trip")
    engram.keep("-", "--id", "timetable", stdin="The ferry leaves at six.")
    assert sorted(engram.found("ferry")) == ["timetable", "trip#1-reply"]
    assert engram.found("ferry", "--where", "conversation=trip") == ["trip#1-reply"]
    assert engram.found("open nine", "--where", "role=user", "--where", "date=2023-11-16") == [
        "trip#2"
    ]
    assert engram.ids() == ["timetable"]
    assert len(engram.ids("--space", "chat:trip")) == 4


def test_replies_and_questions_are_no_sources_unless_asked_for(engram: Engram) -> None:
    turns = [("When is the ferry? ", "The ferry goes at noon."), ("I hate the ferry.", "Oh.")]
    begin(engram, [*turns, ("ferry\uff1f", "Yes.")], "trip")
    engram.add("-", "--id", "timetable", stdin="The ferry leaves at six.")

    def sources(*options: str) -> set[str]:
        return set(engram.names(engram.ask("ferry", "-k", 9, *options)["sources"]))

    assert sources() == {"timetable", "trip#2"}
    said = {"trip#1", "trip#1-reply", "trip#2", "trip#3"}
    assert sources("--space", "chat:trip") >= said
    assert sources("--where", "conversation=trip") >= said


def test_a_fork_goes_its_own_way_and_reads_nothing_twice(engram: Engram) -> None:
    begin(engram, filler(5))
    engram.json("read")
    assert engram.json("session", "fork", "default", "b", "--turns", 3)["turns"] == 3
    assert engram.stats()["unread"] == 0
    assert say(engram, "Elsewhere.", options=("--session", "b"))[0]["turn"] == 4
    assert transcript(engram, "b")[:7] == [*transcript(engram)[:6], "Elsewhere."]
    assert len(transcript(engram)) == 10
    assert "already a conversation" in engram.fails("session", "fork", "default", "b")
    assert "ends at turn 5" in engram.fails("session", "fork", "default", "c", "--turns", 6)


def test_forgetting_leaves_no_kv(engram: Engram) -> None:
    say(engram, "Hello.", "Goodbye.", options=("--system", "A secret."))
    assert engram.json("session", "forget", "default")["removed"] == 4
    assert engram.sql("SELECT count(*) FROM sources") == [(0,)]
    assert len(engram.kv_files()) <= 1  # the template's own opening
    for command in ("show", "export", "forget"):
        assert 'no conversation "default"' in engram.fails("session", command, "default")
    assert say(engram, "Anew.")[0]["turn"] == 1
    engram.check_store()


def test_a_forgotten_message_leaves_no_trace_in_later_turns(engram: Engram) -> None:
    """The hot turns after it were computed from it."""
    first, second = say(engram, "A secret.", "Goodbye.")
    engram.json("forget", "default#1")
    assert transcript(engram) == [first["answer"], "Goodbye.", second["answer"]]
    assert engram.sql("SELECT count(*) FROM sources") == [(0,)]
    assert say(engram, "Again.")[0]["turn"] == 3


FORMS = {
    "array": json.dumps(ROWS, indent=2).encode(),
    "request": json.dumps({"model": "any", "messages": ROWS}, indent=1).encode(),
    "parts": json_lines(*(r | {"content": [{"text": r["content"]}]} for r in ROWS)).encode(),
    "windows": json_lines(*ROWS).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "powershell": json.dumps(ROWS, ensure_ascii=False).encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_messages(engram: Engram, form: str) -> None:
    engram.json("session", "import", "trip", engram.write("messages.json", FORMS[form]))
    assert engram.run("session", "export", "trip").records == ROWS


def test_speakers_need_not_take_turns(engram: Engram) -> None:
    roles = ["assistant", "user", "user", "assistant", "assistant"]
    rows = json_lines(*({"role": role, "content": "Hi."} for role in roles))
    engram.json("session", "import", "default", "-", stdin=rows)
    exported = engram.run("session", "export", "default").records
    assert [(row["role"], row["turn"]) for row in exported] == [
        *zip(roles, [1, 2, 3, 3, 4], strict=True)
    ]
    assert say(engram, "Hello.")[0]["turn"] == 5


def test_importing_adds_to_a_conversation_only_when_asked(engram: Engram) -> None:
    begin(engram, TURNS)
    more = json_lines({"role": "user", "content": "Thanks.", "time": NOON + 9 * DAY})
    assert "--append" in engram.fails("session", "import", "default", "-", stdin=more)
    assert engram.json("session", "import", "default", "-", "--append", stdin=more)["turns"] == 3


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ('{"role": "tool", "content": "x"}', '"role" must be'),
        ('{"role": "user"}', '"content" must be text'),
        ('{"role": "user", "content": [{"image_url": "x"}]}', "part 1"),
        ('{"role": "user", "content": "x", "time": 1700000000000}', "in seconds"),
        ('{"role": "user", "content": "x"', "JSON"),
        ("7", "not an object"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(engram: Engram, row: str, words: str) -> None:
    error = engram.fails("session", "import", "trip", "-", stdin=json_lines(*ROWS) + row)
    assert "line 5" in error and words in error
    assert sessions(engram) == []


def test_a_document_is_never_replaced_by_a_message(engram: Engram) -> None:
    engram.keep("-", "--id", "trip#2", "--space", "chat:trip", stdin="Mine.")
    error = engram.fails("session", "import", "trip", "-", stdin=json_lines(*ROWS))
    assert 'already has a document "trip#2"' in error
    assert engram.ids("--space", "chat:trip") == ["trip#2"] and sessions(engram) == []


def test_escapes_do_not_reach_a_terminal(engram: Engram) -> None:
    begin(engram, [("Look\x1b[2J", "here\x1b]0;x\x07")])
    assert "\x1b" not in engram.run("session", "show", "default").out
