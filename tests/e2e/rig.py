"""A proxy in front of a real llama-server, and a client for them."""

import json
import random
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import openai
import pytest

from cli import PATIENCE, WORDS, Argument, Engram, Record, assert_no_sanitizer_report, wait_until
from server import Server, plain_server

# A random model's bytes need not be UTF-8, and b9222 fails on those that are not.
LETTERS = {"grammar": "root ::= [a-z ]{900}"}
OPENER = 16  # tokens at most, with which a template begins a reply


def prose(seed: object, n_words: int) -> str:
    return " ".join(random.Random(str(seed)).choices(WORDS, k=n_words)) + "."


def say(role: str, content: str) -> Record:
    return {"role": role, "content": content}


def conversation(name: object, n_turns: int = 2, system: str = "") -> list[Record]:
    """About 120 tokens a turn, and then a short question."""
    messages = [say("system", system or prose((name, "system"), 300))]
    for i in range(n_turns):
        messages += [say("user", prose((name, i), 80)), say("assistant", prose((i, name), 30))]
    return [*messages, say("user", prose((name, "last"), 12))]


def go_on(messages: list[Record], reply: str = "") -> list[Record]:
    """The next turn. Without the real reply, it is as if the template had rewritten that."""
    n = len(messages)
    return [*messages, say("assistant", reply or prose(n, 10)), say("user", prose(-n, 12))]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Proxy:
    """`engram proxy`, with all that it has printed so far. Its errors go to a file and not through
    a second pipe, so a test that has seen a line or a reply also sees the warnings before it."""

    def __init__(self, engram: Engram, *arguments: Argument) -> None:
        with tempfile.NamedTemporaryFile(suffix=".log", dir=engram.folder, delete=False) as log:
            self.process = engram.start("--json", "proxy", "--port", 0, *arguments, errors=log)
        self.log = Path(log.name)
        self.lines: list[Record] = []
        self.url = ""
        self.reader = threading.Thread(target=self.read_out)
        self.reader.start()
        wait_until(lambda: self.url or self.process.poll() is not None)
        assert self.url, self.errors
        self.http = Server(self.url, Path())

    def read_out(self) -> None:
        for record in map(json.loads, self.process.stdout):
            if "listening" in record:
                self.upstream, self.url = record["upstream"], record["listening"]
            else:
                self.lines.append(record)

    @property
    def errors(self) -> str:
        return self.log.read_bytes().decode(errors="replace")

    @property
    def warnings(self) -> list[str]:
        return [line for line in self.errors.split("\n") if line.startswith("engram: warning: ")]

    def line(self, number: int) -> Record:
        """Counted from 1. A request's line comes once its KV is stored."""
        wait_until(lambda: len(self.lines) >= number or self.process.poll() is not None)
        return self.lines[number - 1]

    def metric(self, name: str) -> float:
        prefix = f"engram_proxy_{name}_total "
        lines = self.http.fetch("/metrics").decode().splitlines()
        (value,) = (line.removeprefix(prefix) for line in lines if line.startswith(prefix))
        return float(value)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        try:
            self.process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise
        self.reader.join()
        assert_no_sanitizer_report(self.errors)


def client_of(url: str, key: str = "none") -> openai.OpenAI:
    direct = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, http_client=direct)


def chat(url: str, messages: list[Record], model: str = "any", **fields: Any) -> Any:
    with client_of(url) as client:
        return client.chat.completions.create(
            model=model,
            messages=messages,
            temperature=0,
            max_tokens=fields.pop("max_tokens", 6),
            logprobs=True,
            top_logprobs=8,
            extra_body=LETTERS | fields,
        )


def first_odds(reply: Any) -> dict[int, float]:
    return {top.id: top.logprob for top in reply.choices[0].logprobs.content[0].top_logprobs}


def assert_same_odds(reply: Any, expected: Any) -> None:
    """Batches of other sizes round differently. Another prompt's KV moves these by several nats."""
    token, odds = max(first_odds(expected).items(), key=lambda item: item[1])
    assert first_odds(reply).get(token) == pytest.approx(odds, abs=0.25)


class Rig(ExitStack):
    """The server keeps its port when it is started again."""

    def __init__(self, engram: Engram, build: str) -> None:
        super().__init__()
        self.engram, self.build = engram, build
        self.slots = engram.folder / "slots"
        self.port = free_port()
        self.serving = self.enter_context(ExitStack())

    def serve(self, *flags: object, saving: bool = True) -> None:
        """Kills any server that there is. Without flags, the new one has the same."""
        self.flags = flags or self.flags
        self.serving.close()
        folder = ["--slot-save-path", self.slots] if saving else []
        self.server = self.serving.enter_context(
            plain_server(self.build, self.slots, *folder, *self.flags, port=self.port)
        )

    def start_proxy(self, *arguments: Argument, upstream: str = "") -> Proxy:
        upstream = upstream or f"http://127.0.0.1:{self.port}"
        self.proxy = Proxy(
            self.engram, "--upstream", upstream, "--slot-dir", self.slots, *arguments
        )
        self.callback(self.proxy.stop)
        return self.proxy

    def start(self, model: Path, *flags: object) -> Proxy:
        self.serve("--model", model, *flags)
        return self.start_proxy()

    def crash(self, *flags: object) -> Proxy:
        """Kills both, and starts them again."""
        self.proxy.stop(signal.SIGKILL)
        self.serve(*flags)
        return self.start_proxy()

    def ask(self, messages: list[Record], **fields: Any) -> Any:
        return chat(self.proxy.url, messages, **fields)

    def tell(self, messages: list[Record], **fields: Any) -> tuple[Any, Record]:
        """Asks, and waits for that request's line. There may be no other without one."""
        n = len(self.proxy.lines)
        return self.ask(messages, **fields), self.proxy.line(n + 1)

    def check(self, reply: Any, messages: list[Record], **fields: Any) -> None:
        """Against the server evaluating all of it."""
        assert_same_odds(reply, chat(self.server.url, messages, cache_prompt=False, **fields))


def evaluated(line: Record) -> int:
    return line["prompt_tokens"] - line["reused_tokens"]
