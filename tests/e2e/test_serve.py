"""The REST routes of `engram serve`."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import pytest

from cli import Engram, documents, numbered, sections, wait_until
from served import EVENTS, Served, document, events

FERRY = "The last ferry leaves at 21:40."


@pytest.fixture
def server(engram: Engram) -> Iterator[Served]:
    with Served(engram, "--allow", ".") as made:
        yield made


def test_a_documents_life(server: Served, engram: Engram) -> None:
    name = "a/b c?d#é+%41"
    fields = {"id": name, "title": "Boats", "space": "trip", "metadata": {"n": [7]}}
    assert server.remember(FERRY, **fields) == name
    assert server.call("GET", document(name) + "?space=trip") == engram.json("show", name)
    assert server.call("GET", document(name) + "?offset=4&limit=4")["text"] == "last"
    assert server.found("ferry", where={"n": 7}, space="trip") == [name]
    assert server.call("DELETE", document(name))["removed"] == 1
    assert "no such document" in server.fails(404, "GET", document(name))
    assert server.found("ferry") == []


def test_documents_are_listed_in_pages(server: Served, engram: Engram) -> None:
    assert server.call("GET", "/v1/documents") == {"documents": []}
    engram.keep("-", stdin=documents(dict.fromkeys(numbered("d", 6), "Text.")))
    first = server.call("GET", "/v1/documents?limit=3")
    second = server.call("GET", f"/v1/documents?limit=3&offset={first['next_offset']}")
    assert first["documents"] + second["documents"] == engram.run("--json", "list").records
    assert "next_offset" not in second


def test_files_and_paths(server: Served, engram: Engram) -> None:
    assert server.call("POST", "/v1/files?name=caf%C3%A9.txt", "Café\r\n".encode("utf-16"))["added"]
    assert server.call("GET", document("café.txt"))["text"] == "Café\n"
    rows = documents({"a": "One.", "b": "Two."}).encode()
    assert server.call("POST", "/v1/files?name=rows.jsonl&space=rows", rows)["added"] == 2
    binary = server.send("POST", "/v1/files?name=x.bin", bytes(range(256)))
    assert binary.status == 422 and "binary" in binary.json["warnings"][0]
    as_form = {"Content-Type": "multipart/form-data; boundary=x"}
    form = server.send("POST", "/v1/files?name=form.txt", b"--x\r\n\r\nText.\r\n--x--", as_form)
    assert form.status == 400 and "--data-binary" in form.json["error"]["message"]
    assert server.call("POST", "/v1/paths", {"path": str(engram.write("n.md", "Note."))})["added"]
    assert "--allow" in server.fails(403, "POST", "/v1/paths", {"path": str(engram.folder.parent)})
    assert engram.ids() == ["n.md", "café.txt", "a", "b"]


def test_what_is_added_is_read_and_answers_as_on_the_command_line(
    server: Served, engram: Engram
) -> None:
    server.remember(sections("alpha", "beta"), id="long")
    server.remember(FERRY, id="ferry")
    server.await_reading()
    alone = replace(engram, env=engram.env | {"XDG_CACHE_HOME": str(engram.folder)})
    found = server.call("POST", "/v1/search", {"query": "ferry", "explain": True})
    assert found["by"] == ["words", "attention"]
    assert found["hits"] == alone.explain("ferry")["hits"]

    question = {"question": "When?", "max_tokens": 12, "k": 2}
    *pieces, (last, result) = [e for e in server.stream("/v1/ask", question) if e[0] != "progress"]
    assert last == "result" and {name for name, _ in pieces} == {"answer"} and len(pieces) > 1
    assert "".join(piece["text"] for _, piece in pieces) == result["answer"]
    assert result["answer"] == server.call("POST", "/v1/ask", question)["answer"]
    assert result["answer"] == alone.ask("When?", "-k", 2)["answer"]

    metrics = server.metrics()
    assert (
        metrics['engram_answer_tokens_total{kind="restored"}'] == 2 * result["tokens"]["restored"]
    )
    assert (metrics["engram_documents"], metrics["engram_model_loaded"]) == (2, 1)
    assert metrics["engram_read_tokens_total"] == server.stats()["tokens"]
    wait_until(lambda: server.count("/v1/ask") == 2)
    assert server.send("POST", "/v1/ask", {"question": "x", "in": "none"}, EVENTS).status == 404


def test_reading_gives_way_to_a_question(server: Served, engram: Engram) -> None:
    engram.add("-", "--id", "ferry", stdin=FERRY)
    server.remember(sections(*numbered("part", 3000)))
    wait_until(lambda: server.stats()["server"]["activity"])
    assert "attention" in server.call("POST", "/v1/search", {"query": "ferry"})["by"]
    unread = server.stats()["unread"]
    assert unread > 0
    wait_until(lambda: server.stats()["unread"] < unread)


def test_a_conversation(server: Served, engram: Engram) -> None:
    path = "/v1/conversations/our%2Ftrip"
    first = server.call(
        "POST", path + "/messages", {"message": "Hi.", "system": "Be brief.", "max_tokens": 4}
    )
    *_, (_, second) = server.stream(path + "/messages", {"message": "And?", "max_tokens": 4})
    assert (second["session"], second["turn"]) == ("our/trip", 2)
    assert second["tokens"]["restored"] > first["tokens"]["restored"]
    said = [message["content"] for message in server.call("GET", path)["messages"]]
    assert said == ["Be brief.", "Hi.", first["answer"], "And?", second["answer"]]
    assert server.call("GET", "/v1/conversations") == {
        "conversations": [engram.json("session", "list")]
    }
    assert server.call("DELETE", path)["removed"] == 4
    server.fails(404, "GET", path)


def test_a_client_that_leaves_stops_its_reply(server: Served) -> None:
    body = {"message": "Go on.", "max_tokens": 2000}
    with closing(server.start("POST", "/v1/conversations/c/messages", body, EVENTS)) as connection:
        response = connection.getresponse()
        next(event for event in events(response) if event[0] == "answer")
        response.close()
    wait_until(lambda: server.count("/v1/conversations/{name}/messages") == 1)
    assert 0 < server.metrics()['engram_answer_tokens_total{kind="generated"}'] < 1000


def test_a_field_that_has_no_effect_is_named(server: Served) -> None:
    server.remember(FERRY, id="ferry")
    question = {"question": "When?", "in": "ferry", "max_tokens": 1}
    assert "warnings" not in server.call("POST", "/v1/ask", question | {"explain": False})
    result = server.call("POST", "/v1/ask", question | {"where": {"n": 7}})
    assert result["warnings"] == ['"where" has no effect together with "in"']


@pytest.mark.folder
def test_a_damaged_store_is_not_blamed_on_an_upload(engram: Engram) -> None:
    engram.keep("-", "--id", "ferry", stdin=FERRY)
    ((page, size),) = engram.sql(
        "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'documents'"
    )
    with (engram.store / "engram.db").open("r+b") as catalogue:
        catalogue.seek((page - 1) * size)
        catalogue.write(b"\xff" * size)
    with Served(engram, "--no-read") as server:
        assert "engram.db" in server.fails(500, "POST", "/v1/files?name=a.md", b"Sound text.")


def test_export_and_import(server: Served, engram: Engram) -> None:
    server.remember(FERRY, id="ferry", metadata={"n": 7})
    bundle = server.send("GET", "/v1/export").body
    assert engram.json("inspect", engram.write("all.eng", bundle))["documents"] == 1
    server.call("DELETE", document("ferry"))
    assert server.fails(400, "POST", "/v1/import?name=cut", bundle[:-40]).startswith("cut: ")
    assert server.call("POST", "/v1/import?name=all.eng", bundle)["added"] == 1
    shown = server.call("GET", document("ferry"))
    assert (shown["text"], shown["metadata"], shown["origins"]) == (
        FERRY,
        {"n": 7},
        ["upload:all.eng"],
    )
    assert server.call("DELETE", document("upload:all.eng"))["removed"] == 1


def test_bad_requests_name_their_fault(server: Served) -> None:
    server.remember(FERRY)
    for status, method, path, body, words in (
        (400, "POST", "/v1/search", b"{", "not valid JSON"),
        (400, "POST", "/v1/search", [], "must be a JSON object"),
        (400, "POST", "/v1/search", {}, '"query" is required'),
        (400, "POST", "/v1/search", {"query": "x", "k": "3"}, '"k" must be a whole number'),
        (400, "POST", "/v1/search", {"query": "a\0b"}, "NUL"),
        (400, "POST", "/v1/search", {"query": "x", "queries": "a.jsonl"}, "not among the fields"),
        (400, "POST", "/v1/ask", {"question": "x", "upstream": "x"}, "not among the fields"),
        (400, "POST", "/v1/search?query=x", {}, "go in its body"),
        (400, "GET", "/v1/documents?limit=1&limit=2", None, "given twice"),
        (400, "GET", "/v1/documents/%FF", None, "UTF-8"),
        (400, "GET", "/v1/documents/a%00b", None, "NUL"),
        (404, "GET", "/v1/nothing", None, "no such route"),
        (405, "PUT", "/v1/documents", None, "takes GET, POST"),
        (413, "POST", "/v1/search", {"query": "x" * 70000}, "the limit is 65536"),
        (413, "POST", "/v1/search", b"[" * 300, "nested deeper"),
    ):
        assert words in server.fails(status, method, path, body)
    for encoding in ("utf-8-sig", "utf-16"):
        assert server.call("POST", "/v1/search", json.dumps({"query": "ferry"}).encode(encoding))[
            "hits"
        ]


def test_a_model_that_another_process_chose_is_followed(engram: Engram) -> None:
    engram.add("-", stdin=FERRY)
    other = engram.with_another_model()
    with Served(replace(engram, model=None)) as server:
        server.call("POST", "/v1/search", {"query": "ferry"})
        other.run("read")
        server.remember("The bus is late.")
        server.await_reading()
        assert server.stats()["model"] == str(other.model)
