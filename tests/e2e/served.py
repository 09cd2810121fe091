"""`engram serve`, and a plain client of it."""

import http.client
import json
import signal
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

from cli import PATIENCE, Argument, Engram, Record, assert_no_sanitizer_report, wait_until

EVENTS = {"Accept": "text/event-stream"}


def document(name: object) -> str:
    return "/v1/documents/" + quote(str(name), safe="")


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


def events(response: http.client.HTTPResponse) -> Iterator[tuple[str, Any]]:
    assert response.headers["Content-Type"] == "text/event-stream", response.read()
    name = ""
    for line in response:
        if line.startswith(b"event: "):
            name = line[7:].decode().strip()
        if line.startswith(b"data: "):
            yield name, json.loads(line[6:])


class Served:
    def __init__(self, engram: Engram, *options: Argument) -> None:
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = engram.start("--json", "serve", "--port", 0, *options, errors=self.errors)
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line, self.log
        self.url: str = json.loads(line)["listening"]
        self.port = urlsplit(self.url).port
        self.headers: dict[str, str] = {}
        if "--token" in options:
            self.headers["Authorization"] = f"Bearer {options[options.index('--token') + 1]}"

    def __enter__(self) -> "Served":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self.process.poll() is None:
                self.process.terminate()
                assert self.process.wait(PATIENCE) == -signal.SIGTERM, self.log
            assert_no_sanitizer_report(self.log)
        finally:
            self.process.kill()
            self.process.communicate()
            self.errors.close()

    @property
    def log(self) -> str:
        with open(f"/dev/fd/{self.errors.fileno()}", "rb") as errors:
            errors.seek(0)
            return errors.read().decode()

    def start(
        self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None
    ) -> http.client.HTTPConnection:
        """The body is sent as JSON, unless it is bytes."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection.request(method, path, data, self.headers | (headers or {}))
        return connection

    def send(
        self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None
    ) -> Reply:
        with closing(self.start(method, path, body, headers)) as connection:
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def call(self, method: str, path: str, json: Any = None) -> Any:
        reply = self.send(method, path, json)
        assert reply.status == 200, reply.body
        return reply.json

    def fails(self, status: int, method: str, path: str, body: Any = None) -> str:
        reply = self.send(method, path, body)
        assert reply.status == status, reply.body
        return str(reply.json["error"]["message"])

    def stream(self, path: str, body: Record) -> list[tuple[str, Any]]:
        with closing(self.start("POST", path, body, EVENTS)) as connection:
            return list(events(connection.getresponse()))

    def remember(self, text: str, **fields: Any) -> str:
        return str(self.call("POST", "/v1/documents", {"text": text, **fields})["id"])

    def found(self, query: str, **fields: Any) -> list[str]:
        result = self.call("POST", "/v1/search", {"query": query, "by": "words", **fields})
        return [hit["id"] for hit in result["hits"]]

    def stats(self) -> Any:
        return self.call("GET", "/v1/stats")

    def await_reading(self) -> None:
        def is_done() -> bool:
            stats = self.stats()
            assert stats["server"]["problem"] is None
            return stats["unread"] == 0 and stats["server"]["activity"] is None

        wait_until(is_done)

    def metrics(self) -> dict[str, float]:
        lines = self.send("GET", "/metrics").body.decode().splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in pairs}

    def count(self, route: str, status: int = 200) -> float:
        name = f'engram_requests_total{{method="POST",route="{route}",status="{status}"}}'
        return self.metrics().get(name, 0)
