"""Who may use `engram serve`, how much, and how it stops."""

import http.client
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from cli import PATIENCE, Engram, numbered, wait_until
from served import Served

pytestmark = pytest.mark.folder


def status_on(connection: socket.socket) -> int:
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status


def begin(server: Served, *headers: str) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", server.port or 0), PATIENCE)
    lines = ["POST /v1/documents HTTP/1.1", "Host: localhost", *headers, "", ""]
    connection.sendall("\r\n".join(lines).encode())
    return connection


def test_only_this_machines_own_pages_are_served(engram: Engram) -> None:
    with Served(engram) as server:
        assert server.url.startswith("http://127.0.0.1:")
        for headers, status in (
            ({"Host": "localhost:1"}, 200),
            ({"Host": "[::1]:8082"}, 200),
            ({"Origin": server.url}, 200),
            ({"Sec-Fetch-Site": "none"}, 200),
            ({"Host": "rebound.test", "Origin": "http://rebound.test"}, 403),
            ({"Host": "127.0.0.1.rebound.test"}, 403),
            ({"Origin": "null"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": server.url + ".elsewhere.test"}, 403),
            ({"Sec-Fetch-Site": "cross-site"}, 403),
        ):
            assert server.send("GET", "/v1/stats", None, headers).status == status, headers
        assert server.send("GET", "/", None, {"Sec-Fetch-Site": "cross-site"}).status == 200
        refused = server.send("POST", "/v1/documents", {"text": "x"}, {"Origin": "http://a.test"})
        assert refused.status == 403 and not engram.has_store()


def test_a_token_guards_all_but_the_page(engram: Engram) -> None:
    with Served(engram, "--token", "s3cret") as server:
        assert server.send("GET", "/v1/stats", None, {"Host": "box.test"}).status == 200
        assert server.send("GET", "/v1/stats", None, {"Origin": "http://a.test"}).status == 403
        for wrong in ("", "s3cret", "Bearer s3cre", "Bearer s3crets", "Basic s3cret"):
            server.headers = {"Authorization": wrong}
            for method, path in (("GET", "/metrics"), ("GET", "/v1/health"), ("POST", "/mcp")):
                reply = server.send(method, path)
                assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert server.call("GET", "/openapi.json")["security"] == [{"token": []}]
        assert server.send("GET", "/").status == 200


def test_a_large_body_is_refused_however_it_comes(engram: Engram) -> None:
    with Served(engram, "--max-body", "1K", "--no-read") as server:
        assert server.remember("x" * 1000)
        assert "--max-body" in server.fails(413, "POST", "/v1/documents", {"text": "x" * 1024})
        for headers in (
            ["Content-Length: 2000", "Expect: 100-continue"],
            ["Content-Length: 99999"],
        ):
            with begin(server, *headers) as connection:
                assert status_on(connection) == 413
        with begin(server, "Transfer-Encoding: chunked") as connection:
            connection.sendall((b"200\r\n" + b"x" * 512 + b"\r\n") * 9 + b"0\r\n\r\n")
            assert status_on(connection) == 413


def test_what_is_slow_is_timed_out(engram: Engram) -> None:
    engram.keep("-", "--id", "first", stdin="First.")
    with Served(engram, "--timeout", "1s", "--no-read") as server:
        with (
            begin(server, "Content-Length: 9") as silent,
            begin(server, "Content-Length: 999") as slow,
        ):
            slow.settimeout(0.05)
            while True:
                with suppress(TimeoutError):
                    slow.recv(1, socket.MSG_PEEK)
                    break
                slow.sendall(b" ")
            assert (status_on(slow), status_on(silent)) == (408, 408)
        with engram.locked():
            assert "--timeout" in server.fails(408, "POST", "/v1/documents", {"text": "Late."})
        assert engram.ids() == ["first"] and server.remember("In time.")


def test_a_full_queue_refuses_and_sigterm_finishes_what_is_in_hand(engram: Engram) -> None:
    engram.keep("-", "--id", "first", stdin="First.")
    with Served(engram, "--queue", 2, "--no-read") as server:
        with engram.locked():
            held = [server.start("POST", "/v1/documents", {"text": t, "id": t}) for t in "abc"]
            wait_until(lambda: server.stats()["server"]["waiting"] == 2)
            reply = server.send("POST", "/v1/documents", {"text": "d"})
            assert (reply.status, reply.headers["Retry-After"]) == (429, "1")
            assert server.found("first") == ["first"]
            server.process.terminate()
            wait_until(lambda: server.send("GET", "/v1/stats").status == 503)
        for connection in held:
            with closing(connection):
                assert connection.getresponse().status == 200
        assert server.process.wait(PATIENCE) == -signal.SIGTERM
    assert engram.ids() == ["a", "b", "c", "first"]


def test_a_crowd_loses_no_write(engram: Engram) -> None:
    with Served(engram) as server:

        def visit(word: str) -> str:
            name = server.remember(f"About {word}.")
            assert server.found(word) == [name]
            return name

        with ThreadPoolExecutor(32) as pool:
            names = list(pool.map(visit, numbered("word", 200)))
        server.process.kill()
        server.process.wait()
    assert engram.ids() == sorted(names)
    engram.check_store()


def test_a_port_that_is_taken_is_named(engram: Engram) -> None:
    with Served(engram) as server:
        assert f"port {server.port}: Address already in use" in engram.fails(
            "serve", "--port", server.port or 0
        )
