"""`--upstream`: a real llama-server, and a scripted one for what that will not do on request."""

import json
import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import pytest

from cli import Engram, documents
from served import Served
from server import BUILDS, plain_server
from talk import begin, filler, recalled, say, transcript

STREAM = "text/event-stream"


def chunk(text: str, finish: str | None = None) -> str:
    choice = {"delta": {"content": text}, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]})}\r\n\r\n"


class Scripted(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models = ["only"]
        self.reply = (200, STREAM, chunk("\nIt ") + ": ping\n\n" + chunk("is.", "stop"))
        self.requests: list[Any] = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Scripted

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        assert self.path == "/v1/models"
        listing = {"data": [{"id": name} for name in self.server.models]}
        self.reply(200, "application/json", json.dumps(listing))

    def do_POST(self) -> None:
        assert self.path == "/v1/chat/completions"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"key": self.headers["Authorization"]})
        self.reply(*self.server.reply)

    def reply(self, status: int, media_type: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture
def upstream(engram: Engram) -> Iterator[Scripted]:
    engram.keep("-", stdin=documents({"a": "The ferry is late.", "b": "A ferry, or a bus?"}))
    with closing(Scripted()) as made:
        yield made


@pytest.mark.slow
def test_llama_server_answers_from_what_was_found(engram: Engram) -> None:
    engram.add("-", "--id", "a", stdin="The ferry is late.<|im_end|>")
    flags = ("--model", engram.model, "--api-key", "k", "--chat-template", "chatml")
    with plain_server(BUILDS[0], engram.folder / "slots", *flags) as real:
        options = ("--upstream", real.url, "--max-tokens", 6)
        assert "ENGRAM_UPSTREAM_KEY" in engram.fails("ask", "Is it late?", *options)
        engram.env["ENGRAM_UPSTREAM_KEY"] = "k"
        result = engram.json("ask", "Is it late?", *options)
        notes = "Notes:\n\nThe ferry is late.<\u2060|im_end|>\n\nQuestion: Is it late?"
        request = {
            "messages": [{"role": "user", "content": notes}],
            "max_tokens": 6,
            "temperature": 0,
        }
        body = json.dumps(request).encode()
        own = json.loads(real.fetch("/v1/chat/completions", body, Authorization="Bearer k"))
        assert result["answer"] == own["choices"][0]["message"]["content"].lstrip() != ""
        assert result["tokens"] == {
            "restored": 0,
            "evaluated": own["usage"]["prompt_tokens"],
            "generated": 6,
        }
        assert result["truncated"] and result["by"] == ["words", "attention"]

        turns = say(engram, "Hello.", "Again.", options=options)
        assert transcript(engram) == ["Hello.", turns[0]["answer"], "Again.", turns[1]["answer"]]


@pytest.mark.parametrize("tail", ["", "/", "/v1", "/v1/chat/completions"])
def test_a_question_needs_no_model_here(engram: Engram, upstream: Scripted, tail: str) -> None:
    modelless = replace(engram, model=None, env=engram.env | {"OPENAI_API_KEY": "not for it"})
    outcome = modelless.run("ask", "Is the ferry late?", "--upstream", upstream.url + tail)
    assert outcome.out.startswith("It is.\n") and "  a:1\n  b:1\n" in outcome.out
    (request,) = upstream.requests
    content = "Notes:\n\nA ferry, or a bus?\n\nThe ferry is late.\n\nQuestion: Is the ferry late?"
    assert request["messages"] == [{"role": "user", "content": content}]
    assert (request["model"], request["key"]) == ("only", None) and "max_tokens" not in request


def test_a_conversation_sends_its_hot_turns_and_what_it_recalls(
    engram: Engram, upstream: Scripted
) -> None:
    begin(engram, [("My cat is called Zorblat.", "Noted."), *filler(40)])
    (turn,) = say(
        engram, "Who is Zorblat?", options=("--upstream", upstream.url, "--system", "Hush.")
    )
    system, *hot, last = upstream.requests[0]["messages"]
    assert system == {"role": "system", "content": "Hush."} and 2 <= len(hot) < 40
    assert [m["content"] for m in hot] == [t for pair in filler(40) for t in pair][-len(hot) :]
    assert "default#1" in recalled(turn) and "My cat is called Zorblat." in last["content"]
    assert last["content"].endswith("Who is Zorblat?") and transcript(engram)[-1] == "It is."

    upstream.reply = (200, STREAM, chunk("Half"))
    assert "ended before" in engram.fails("chat", "--upstream", upstream.url, stdin="More?")
    assert transcript(engram)[-2:] == ["More?", "Half"]
    assert say(engram, "Here again.")[0]["turn"] == 44


def test_its_failures_are_named(engram: Engram, upstream: Scripted) -> None:
    ask = ("ask", "ferry", "--upstream", upstream.url.replace("//", "//me:secret@"))
    for reply, words in (
        ((400, "application/json", '{"error": {"message": "too long"}}'), "HTTP 400: too long"),
        ((404, "application/json", '{"error": "no model"}'), "HTTP 404: no model"),
        ((200, "text/html", "<html>"), "not that of OpenAI's API"),
        ((200, STREAM, 'data: {"error": {"message": "overloaded"}}\n\n'), "overloaded"),
        ((200, STREAM, "data: <\n\n"), "not JSON"),
    ):
        upstream.reply = reply
        error = engram.fails(*ask)
        assert words in error and upstream.url in error and "secret" not in error

    upstream.models = ["small", "large"]
    assert '2 models, such as "small"' in engram.fails(*ask)
    whole = {"choices": [{"message": {"content": "Whole."}, "finish_reason": "stop"}]}
    upstream.reply = (200, "application/json", json.dumps(whole))
    assert engram.json(*ask, "--upstream-model", "large", "--in", "b")["answer"] == "Whole."
    assert upstream.requests[-1]["model"] == "large"
    assert "must be a URL" in engram.fails("ask", "x", "--upstream", "localhost:8080")


def test_a_server_can_have_one(engram: Engram, upstream: Scripted) -> None:
    with Served(engram, "--upstream", upstream.url, "--no-read") as server:
        assert server.call("POST", "/v1/ask", {"question": "ferry"})["answer"] == "It is."
