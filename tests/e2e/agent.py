"""Clients of `engram mcp`: the official one, and one that writes the messages itself."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters

from cli import PATIENCE, Argument, Engram, Record, finish

MODERN = "2026-07-28"
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Agent:
    """The client checks each result against its tool's schema."""

    def __init__(self, portal: BlockingPortal, client: Client) -> None:
        self.portal, self.client = portal, client
        self.progress: list[tuple[float, str | None]] = []

    def tools(self) -> dict[str, Any]:
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def use(self, tool: str, arguments: Record) -> Any:
        async def note(progress: float, _total: float | None, message: str | None) -> None:
            self.progress.append((progress, message))

        self.progress = []
        return self.portal.call(self.client.call_tool, tool, arguments, PATIENCE, note)

    def __call__(self, tool: str, **arguments: Any) -> Any:
        result = self.use(tool, arguments)
        assert not result.is_error, result.content
        value = json.loads(result.content[0].text)
        assert result.structured_content in (value, {"result": result.content[0].text})
        return value

    def fails(self, tool: str, **arguments: Any) -> str:
        result = self.use(tool, arguments)
        assert result.is_error
        return str(result.content[0].text)

    def found(self, query: str, **arguments: Any) -> list[str]:
        return [hit["id"] for hit in self("search", query=query, **arguments)["hits"]]


@contextmanager
def connected(server: StdioServerParameters | str, mode: str = "auto") -> Iterator[Agent]:
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, mode=mode)) as client,
    ):
        yield Agent(portal, client)


def command(engram: Engram, *options: Argument) -> StdioServerParameters:
    program, *arguments = engram.command("mcp", *options)
    return StdioServerParameters(
        command=program, args=arguments, env=engram.environment(), cwd=engram.folder
    )


def request(number: Any, method: str, **params: Any) -> Record:
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def call(number: Any, tool: str, **arguments: Any) -> Record:
    return request(number, "tools/call", name=tool, arguments=arguments)


def cancellation(number: Any) -> Record:
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}


class Wire:
    def __init__(self, engram: Engram, *options: Argument) -> None:
        self.process = engram.start("mcp", *options)

    def __enter__(self) -> "Wire":
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        if failure:
            self.process.kill()
        else:
            assert finish(self.process).out == ""

    def send(self, message: Any) -> None:
        assert self.process.stdin
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())

    def ask(self, message: Any) -> Any:
        self.send(message)
        return self.receive()

    def status(self) -> Any:
        reply = self.ask(call("status", "status"))
        assert reply["id"] == "status"
        return reply["result"]["structuredContent"]
