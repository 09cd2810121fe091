"""`engram search`."""

import os
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, json_lines, numbered, section, sections

ROWS = json_lines(
    {"_id": "ferry", "title": "Timetable", "text": "The ferry leaves the quay at nine."}
    | {"metadata": {"kind": "travel", "year": 2024, "tags": ["sea", "boat"]}},
    {"_id": "train", "text": "The train leaves at ten, after the ferry has docked at the pier."}
    | {"metadata": {"kind": "travel", "year": 2025, "by": {"name": "Zoë"}, "booked": True}},
    {"_id": "boiler", "text": "The plumber leaves the boiler running."}
    | {"metadata": {"kind": "house", "year": 2024, "note": 'a="b"\\', "cost": 0.1, "age": 7.0}},
)


@pytest.fixture
def notes(engram: Engram) -> Engram:
    engram.keep("-", stdin=ROWS)
    engram.keep("-", "--id", "cv", "--space", "work", stdin="The résumé leaves out the café.")
    return engram


def test_fields(notes: Engram) -> None:
    result = notes.json("search", "quay")
    (hit,) = result["hits"]
    assert hit.pop("score") > 0
    assert hit == {
        "id": "ferry",
        "space": "default",
        "title": "Timetable",
        "metadata": {"kind": "travel", "year": 2024, "tags": ["sea", "boat"]},
        "text": "The ferry leaves the quay at nine.",
        "snippet": "The ferry leaves the quay at nine.",
        "lines": [1, 1],
        "passage": 1,
    }
    assert result["confidence"] in ("low", "medium", "high")
    assert set(result["ms"]) == {"load", "query", "search", "total"}
    assert 0 <= result["probability"] <= 1
    assert set(result) == {"hits", "by", "confidence", "probability", "ms"}


def test_words(notes: Engram) -> None:
    assert notes.found("When does the ferry leave the quay?")[:2] == ["ferry", "train"]
    assert notes.found("DOCKING") == ["train"]
    assert notes.found("timetable") == ["ferry"]
    assert notes.found("resume") == notes.found(unicodedata.normalize("NFD", "café")) == ["cv"]
    assert len(notes.found("leaves")) == 4
    assert notes.found("leaves", "-k", 2) == notes.found("leaves")[:2]


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("渡轮每天九点从码头出发。", ["渡轮几点出发", "码头"]),
        ("猫はフェリーに乗りました。", ["フェリー", "ﾌｪﾘｰ", "猫"]),
        ("여객선은 아홉 시에 출발합니다.", ["여객선", "출발"]),
        ("เรือออกจากท่าเก้าโมง", ["เรือ"]),
        ("Το πλοίο φεύγει από τη Straße.", ["ΠΛΟΙΟ", "strasse"]),
        ("int parseHTTPHeader(char *raw_bytes);", ["parse_http_header", "headers", "rawBytes"]),
    ],
)
def test_words_in_any_script(notes: Engram, text: str, queries: list[str]) -> None:
    notes.keep("-", "--id", "other", stdin="天气很好。雨です。날씨 ฝนตก")
    notes.keep("-", "--id", "wanted", stdin="Nothing much here. " * 20 + text)
    for query in queries:
        hit = notes.json("search", query)["hits"][0]
        assert hit["id"] == "wanted" and text in hit["snippet"]
    notes.json("forget", "wanted")
    notes.check_store()


def test_a_whole_name_beats_its_parts(engram: Engram) -> None:
    texts = {"parts": "tokens max", "whole": "Set max_tokens to what the reply needs."}
    engram.keep("-", stdin=json_lines(*({"_id": k, "text": v} for k, v in texts.items())))
    assert engram.found("maxTokens") == ["whole", "parts"]


def test_no_match(notes: Engram) -> None:
    result = notes.json("search", "zeppelin")
    assert (result["hits"], result["confidence"]) == ([], "low")
    outcome = notes.run("search", "zeppelin")
    assert (outcome.out, outcome.err) == ("", "No passage matches.\n")


def test_signals(notes: Engram) -> None:
    assert "no model has read" in notes.fails("search", "ferry", "--by", "attention")
    notes.json("read")
    words, attention, both = (
        notes.json("search", "plumber", "--by", by) for by in ("words", "attention", "auto")
    )
    assert (words["by"], len(words["hits"])) == (["words"], 1)
    assert (attention["by"], len(attention["hits"])) == (["attention"], 4)
    assert (both["by"], len(both["hits"])) == (["words", "attention"], 4)
    for result in (attention, both):
        scores = [hit["score"] for hit in result["hits"]]
        assert scores == sorted(set(scores), reverse=True)
    assert notes.json("search", "plumber")["hits"] == both["hits"]
    assert notes.json("search", "quay", "--by", "attention")["hits"] != attention["hits"]


@pytest.mark.parametrize("by", ["words", "attention", "auto"])
def test_scopes(notes: Engram, by: str) -> None:
    def within(*scope: str) -> set[str]:
        return set(notes.names(notes.json("search", "leaves", "--by", by, *scope)["hits"]))

    notes.json("read")
    assert within("--space", "work") == {"cv"}
    assert within("--space", "default", "--where", "year=2024") == {"ferry", "boiler"}
    assert within("--where", "year=2024", "--where", "kind=travel") == {"ferry"}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("tags=boat", "ferry"),
        ("by.name=Zoë", "train"),
        (unicodedata.normalize("NFD", "by.name=Zoë"), "train"),
        ("booked=true", "train"),
        ('note=a="b"\\', "boiler"),
        ("cost=0.1", "boiler"),
        ("age=7", "boiler"),
        ("age=7.0", "boiler"),
    ],
)
def test_conditions(notes: Engram, condition: str, expected: str) -> None:
    assert notes.found("leaves", "--where", condition) == [expected]


@pytest.mark.parametrize("scope", [("--space", "nowhere"), ("--where", "kind=' OR 1=1 --")])
def test_an_empty_scope_is_pointed_out(notes: Engram, scope: tuple[str, str]) -> None:
    outcome = notes.run("--json", "search", "leaves", *scope)
    assert outcome.record["hits"] == []
    assert "no document" in outcome.warnings


def test_a_file_of_queries(notes: Engram) -> None:
    notes.json("read")
    queries = json_lines(
        {"_id": "q1", "text": "plumber"},
        {"_id": 2.0, "text": "leaves", "where": {"year": 2025.0}},
        {"id": "q3", "text": "leaves", "where": ["kind=travel", "year=2024"]},
        {"_id": 2**64, "text": "plumber"},
    )
    notes.write("queries.jsonl", queries)
    results = notes.run("--json", "search", "--queries", "queries.jsonl").records
    assert [result["query_id"] for result in results] == ["q1", "2", "q3", str(2**64)]
    assert [notes.names(result["hits"]) for result in results[1:3]] == [["train"], ["ferry"]]
    assert results[0]["hits"] == results[3]["hits"] == notes.json("search", "plumber")["hits"]
    assert notes.run("search", "--queries", "-", stdin=queries).out.startswith("# q1\n")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("{oops", "line 2: "),
        ('{"_id": "q2"}', 'line 2: a query needs an "_id" and a "text"'),
        ('{"_id": "q2", "text": "ferry", "where": 3}', 'line 2: "where" must be'),
    ],
)
def test_a_bad_query_stops_them_all(notes: Engram, row: str, words: str) -> None:
    queries = json_lines({"_id": "q1", "text": "ferry"}) + row
    outcome = notes.run("search", "--queries", "-", stdin=queries, status=1)
    assert words in outcome.error and not outcome.out


def test_lines_and_snippets(engram: Engram) -> None:
    lines = sections("alpha", "beta", "gamma").splitlines(keepends=True)
    lines[25] = "The spare key\thangs behind the barometer.\n"
    engram.write("a.md", "".join(lines))
    engram.keep("a.md")
    (hit,) = engram.json("search", "barometer key")["hits"]
    first, last = hit["lines"]
    assert (first, last) == (16, 29)
    assert hit["text"].strip() == "".join(lines[first - 1 : last]).strip()
    snippet = hit["snippet"]
    assert "The spare key hangs behind the barometer." in snippet
    assert snippet[:3] == snippet[-3:] == "..." and len(snippet) < 170
    source, shown = engram.run("search", "barometer key").out.splitlines()
    assert source.startswith("a.md:16-29  (") and shown.strip() == snippet


def test_snippets_end_between_characters(engram: Engram) -> None:
    engram.keep("-", stdin="あ" * 150 + "、 東京 、" + "い" * 150)
    (hit,) = engram.json("search", "東京")["hits"]
    assert "東京" in hit["snippet"] and hit["snippet"].strip(".") in hit["text"]


def test_unread_passages_are_found_among_the_read(engram: Engram) -> None:
    engram.add("-", "--id", "old", stdin=sections(*numbered("part", 5)))
    engram.keep("-", "--id", "new", stdin=section("zeppelin"))
    outcome = engram.run("--json", "search", "zeppelin")
    assert outcome.record["by"] == ["words", "attention"]
    assert outcome.record["hits"][0]["id"] == "new"
    assert "1 of 6 passages are unread" in outcome.warnings


def test_words_outlive_the_model(notes: Engram, models: Path) -> None:
    copy = notes.write("copy.gguf", (models / "llama.gguf").read_bytes())
    notes = replace(notes, model=None)
    notes.json("read", "--model", copy)
    copy.unlink()
    outcome = notes.run("--json", "search", "plumber")
    assert notes.names(outcome.record["hits"]) == ["boiler"]
    assert "copy.gguf" in outcome.warnings and "by words alone" in outcome.warnings


def test_damaged_search_keys_are_made_again(notes: Engram) -> None:
    notes.json("read")
    notes.sql("UPDATE readings SET keys = substr(keys, 2) WHERE id = 1")
    outcome = notes.run("--json", "search", "plumber")
    assert "damaged" in outcome.warnings and len(outcome.record["hits"]) == 4
    assert notes.json("read")["passages_read"] == 1
    assert len(notes.json("search", "plumber", "--by", "attention")["hits"]) == 4


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"a" OR NEAR(', []),
        ('"quay" OR NEAR(', ["ferry"]),
        ("quay NOT nine", ["ferry"]),
        ("quay AND plumber", ["boiler", "ferry"]),
        ("title:plumber", ["boiler"]),
        ("plum*", []),
        ("-quay ^", ["ferry"]),
        ("quay'; DROP TABLE words; --", ["ferry"]),
        ('"', []),
        ("%s%n{}()\\", []),
    ],
)
def test_a_query_has_no_operators(notes: Engram, query: str, expected: list[str]) -> None:
    assert sorted(notes.found(query)) == expected


def test_refused_queries(notes: Engram) -> None:
    long = " ".join(numbered("w", 12_000)) + " quay"
    assert "the query is empty" in notes.fails("search", " ")
    assert "not UTF-8" in notes.fails("search", os.fsdecode(b"caf\xe9"))
    assert "the limit is 65536" in notes.fails("search", long)
    assert notes.found("quay " * 14_000, "--max-query", "100K") == ["ferry"]


def test_terminal_escapes_are_shown_and_not_sent(engram: Engram) -> None:
    trick = "\x1b[2J\x9b1m\x07"
    text = f"A quay {trick} and some more words, so that this is plainly text."
    engram.write(f"name{trick}.txt", text)
    engram.write(f"empty{trick}.txt", "")
    engram.write("rows.jsonl", json_lines({"_id": f"id{trick}", "title": trick, "text": text}))
    outcomes = [
        engram.run("add", ".", "--space", trick),
        engram.run("list"),
        engram.run("search", "quay"),
        engram.run("search", "--queries", "-", stdin=json_lines({"_id": trick, "text": "quay"})),
        engram.run("ask", "quay", "--max-tokens", 1),
        engram.run("show", trick, status=1),
        engram.run(trick, status=2),
    ]
    for outcome in outcomes:
        printed = outcome.out + outcome.err
        assert r"\x1b[2J\x9b1m\x07" in printed and not set(printed) & set("\x1b\x9b\x07")
    assert engram.run("show", f"id{trick}").out == text
