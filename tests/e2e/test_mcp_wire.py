"""MCP's messages, as its transports carry them."""

import json
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from agent import ENVELOPE, MODERN, Wire, call, cancellation, request
from cli import PATIENCE, Engram, Record, wait_until
from served import Served

ACCEPT = {"Accept": "application/json, text/event-stream"}
VERSION = "io.modelcontextprotocol/protocolVersion"


def modern(message: Record, **meta: object) -> Record:
    return message | {"params": message["params"] | {"_meta": ENVELOPE | meta}}


def headers_of(message: Record) -> dict[str, str]:
    named = {"Mcp-Name": message["params"]["name"]} if "name" in message["params"] else {}
    return ACCEPT | {"MCP-Protocol-Version": MODERN, "Mcp-Method": message["method"]} | named


def test_the_handshake_needs_no_store_and_no_model(engram: Engram) -> None:
    with Wire(engram, "--model", "missing.gguf") as wire:
        for asked in ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "1999", MODERN):
            result = wire.ask(request(1, "initialize", protocolVersion=asked))["result"]
            offered = asked if asked[:4] in ("2024", "2025") else "2025-11-25"
            assert (result["protocolVersion"], result["capabilities"]) == (offered, {"tools": {}})
        wire.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        assert wire.ask(request("a", "ping")) == {"jsonrpc": "2.0", "id": "a", "result": {}}
        for method in ("server/discover", "tools/list"):
            result = wire.ask(modern(request(2, method)))["result"]
            assert result["resultType"] == "complete" and result["ttlMs"] > 0
            assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "engram"
    assert not engram.has_store()


def test_faulty_messages_get_their_codes_and_end_nothing(engram: Engram) -> None:
    with Wire(engram, "--max-body", "10K") as wire:
        for message, code in (
            (b"{broken", -32700),
            (b'"\xff"', -32700),
            (b"[" * 300 + b"]" * 300, -32700),
            (b"x" * 200_000, -32600),
            (7, -32600),
            ([], -32600),
            ({"id": 1, "method": "ping"}, -32600),
            (request(None, "ping"), -32600),
            (request(1, "resources/list"), -32601),
            (modern(request(1, "ping")), -32601),
            (call(1, "recall"), -32602),
            (request(1, "tools/call", name="status", arguments=[]), -32602),
            (request(1, "server/discover"), -32602),
            (request(1, "tools/list", _meta={VERSION: MODERN}), -32602),
        ):
            assert wire.ask(message)["error"]["code"] == code, message
        error = wire.ask(modern(request(1, "tools/list"), **{VERSION: "2099-01-01"}))["error"]
        assert (error["code"], error["data"]["requested"]) == (-32022, "2099-01-01")
        assert MODERN in error["data"]["supported"]
        wire.send(b"\r")
        assert (
            wire.ask(b"\xef\xbb\xbf" + json.dumps(request(9, "ping")).encode() + b"\r")["id"] == 9
        )


def test_a_batch(engram: Engram) -> None:
    with Wire(engram, "--no-read") as wire:
        batch = [
            call(1, "remember", text="Tide."),
            cancellation(77),
            call(2, "search", query="tide"),
        ]
        stored, found = (reply["result"]["structuredContent"] for reply in wire.ask(batch))
        assert found["hits"][0]["id"] == stored["id"]


@pytest.mark.folder
def test_a_cancelled_call_stops_and_is_not_answered(engram: Engram) -> None:
    engram.keep("-", "--id", "first", stdin="First.")
    with Wire(engram, "--no-read") as wire:
        with engram.locked():
            wire.send(call(1, "remember", text="One."))
            wire.send(call(2, "remember", text="Two."))
            wait_until(lambda: wire.status()["server"]["waiting"] == 1)
            wire.send(call(3, "remember", text="Three."))
            wait_until(lambda: wire.status()["server"]["waiting"] == 2)
            wire.send(cancellation(1))
            wire.send(cancellation(2))
            wait_until(lambda: wire.status()["server"]["waiting"] == 0)
        reply = wire.receive()
    assert reply["id"] == 3
    assert engram.ids() == ["first", reply["result"]["structuredContent"]["id"]]


@pytest.mark.folder
def test_it_ends_with_its_input_whatever_is_in_hand(engram: Engram) -> None:
    line = json.dumps(call(1, "remember", text="One."))
    assert "added" in engram.run("mcp", "--no-read", stdin=line).out
    with engram.locked():
        assert engram.run("mcp", stdin=line.replace("One", "Two")).out == ""
        batch = [call(i, "remember", text="Three.") for i in range(200)]
        assert engram.run("mcp", stdin=json.dumps(batch)).out == ""


def test_it_ends_though_its_output_is_not_read(engram: Engram) -> None:
    engram.keep("-", "--id", "long", stdin="word " * 100_000)
    with engram.start("mcp", "--no-read") as process:
        assert process.stdin
        process.stdin.write(json.dumps(call(1, "get", id="long", limit=500_000)).encode())
        process.stdin.close()
        assert process.wait(PATIENCE) == 0


def test_it_ends_with_its_client_though_the_pipe_stays_open(engram: Engram) -> None:
    with subprocess.Popen(
        [
            sys.executable,
            "-c",
            "import subprocess, sys; subprocess.run(sys.argv[1:])",
            *engram.command("mcp"),
        ],
        env=engram.environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as client:
        assert client.stdin and client.stdout
        client.stdin.write(json.dumps(request(1, "ping")).encode() + b"\n")
        client.stdin.flush()
        assert client.stdout.readline()
        client.send_signal(signal.SIGKILL)
        assert client.stdout.read() == b""


# ---- Over HTTP


def test_statuses_and_headers(engram: Engram) -> None:
    with Served(engram) as server:

        def outcome(message: object, headers: dict[str, str]) -> tuple[int, int | None]:
            reply = server.send("POST", "/mcp", message, headers)
            return reply.status, reply.json.get("error", {}).get("code")

        status = modern(call(1, "status"))
        assert outcome(status, headers_of(status)) == (200, None)
        for header in ("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"):
            assert outcome(status, headers_of(status) | {header: "other"}) == (400, -32020)
            lacking = {name: text for name, text in headers_of(status).items() if name != header}
            assert outcome(status, lacking) == (400, -32020)
        assert outcome(call(1, "status"), headers_of(status)) == (400, -32602)
        unknown = modern(request(1, "prompts/list"))
        assert outcome(unknown, headers_of(unknown)) == (404, -32601)
        assert outcome(request(1, "prompts/list"), ACCEPT) == (200, -32601)
        assert outcome(request(1, "ping"), {"MCP-Protocol-Version": "1999"}) == (400, -32022)
        assert outcome(b"{", ACCEPT) == (400, -32700)
        assert outcome(request(1, "ping"), {"Origin": "http://elsewhere.test"})[0] == 403
        accepted = server.send("POST", "/mcp", cancellation(1), ACCEPT)
        assert (accepted.status, accepted.body) == (202, b"")
        assert [server.send(method, "/mcp").status for method in ("GET", "DELETE")] == [405, 405]


@pytest.mark.folder
def test_each_era_cancels_in_its_own_way(engram: Engram) -> None:
    engram.keep("-", "--id", "first", stdin="First.")
    with Served(engram, "--no-read") as server:

        def begin() -> dict[str, str]:
            reply = server.send("POST", "/mcp", request(0, "initialize"), ACCEPT)
            return ACCEPT | {"Mcp-Session-Id": reply.headers["Mcp-Session-Id"]}

        def await_waiting(n: int) -> None:
            wait_until(lambda: server.stats()["server"]["waiting"] == n)

        ours, theirs = begin(), begin()
        with engram.locked():
            kept = [server.start("POST", "/mcp", call(1, "remember", text=t), theirs) for t in "AB"]
            await_waiting(1)
            with closing(server.start("POST", "/mcp", call(1, "remember", text="C"), ours)) as c:
                await_waiting(2)
                server.send("POST", "/mcp", cancellation(1), ours)
                reply = c.getresponse()
                assert (reply.status, reply.read()) == (200, b"")
                assert reply.headers["Content-Type"] == "text/event-stream"
            message = modern(call(1, "remember", text="D"))
            with closing(server.start("POST", "/mcp", message, headers_of(message))):
                await_waiting(2)
                for connection in kept:
                    connection.close()
            await_waiting(1)
        server.process.terminate()
        server.process.wait(PATIENCE)
    assert sorted(engram.run("show", name).out for name in engram.ids()) == ["A", "B", "First."]
