"""Running llama-server, bare or behind the proxy, and chatting with it."""

import http.client
import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import Bench, Record

ROOT = Path(__file__).resolve().parent.parent
PATIENCE = 600  # seconds, after which something has hung


@cache
def from_llama(option: str) -> str:
    return subprocess.check_output([ROOT / "scripts/build-llama.sh", option], text=True).strip()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Refused(Exception):
    """The first argument is the status."""


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    odds: dict[int, float]  # of the first token, if they were asked for
    timings: Record
    first_ms: float
    ms: float

    @property
    def n_evaluated(self) -> int:
        return int(self.timings["prompt_n"])

    @property
    def unexplained_ms(self) -> float:
        """The time outside the server's own count, which varies far less than the whole."""
        return self.ms - float(self.timings["prompt_ms"] + self.timings["predicted_ms"])

    @property
    def n_prompt(self) -> int:
        return int(self.timings["cache_n"]) + self.n_evaluated


@dataclass
class Service:
    port: int
    process: subprocess.Popen[bytes]
    output: Path
    model: str = "any"  # for a router

    @contextmanager
    def call(self, path: str, body: Record | None = None) -> Iterator[http.client.HTTPResponse]:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as link:
            link.request(
                "POST" if body else "GET", path, json.dumps(body).encode() if body else None
            )
            with link.getresponse() as response:
                if response.status != 200:
                    raise Refused(response.status, response.read())
                yield response

    def chat(self, messages: list[Record], max_tokens: int, **fields: object) -> Reply:
        body = {"model": self.model, "messages": messages, "max_tokens": max_tokens}
        body |= {"temperature": 0, "stream": True, "ignore_eos": True, **fields}
        text, first, event = "", 0.0, {}
        odds: dict[int, float] = {}
        start = time.perf_counter()
        with self.call("/v1/chat/completions", body) as response:
            for line in response:
                if not line.startswith(b"data: {"):
                    continue
                event = json.loads(line[6:])
                if "error" in event:
                    raise Refused(500, line)
                for choice in event["choices"]:
                    first = first or time.perf_counter()
                    delta = choice["delta"]
                    text += delta.get("content") or delta.get("reasoning_content") or ""
                    if not odds and choice.get("logprobs"):
                        top = choice["logprobs"]["content"][0]["top_logprobs"]
                        odds = {token["id"]: token["logprob"] for token in top}
        if "timings" not in event:
            raise ConnectionError("the reply was cut short")
        times = (1e3 * (moment - start) for moment in (first, time.perf_counter()))
        return Reply(text, event["model"], odds, event["timings"], *times)

    def lines(self, n: int) -> list[Record]:
        """A proxy's first n lines, each of which comes once its request's KV is stored."""
        deadline = time.monotonic() + PATIENCE
        while len(lines := self.output.read_text().split("\n")[1:-1]) < n:
            if time.monotonic() > deadline:
                raise SystemExit(f"the proxy has logged {len(lines)} of {n} requests")
            time.sleep(0.02)
        return [json.loads(line) for line in lines[:n]]


@contextmanager
def running(command: list[object], port: int, output: Path) -> Iterator[Service]:
    """It is killed at the end, without warning."""
    with output.open("wb") as out, output.with_suffix(".err").open("wb") as err:
        words = [*map(str, command), "--port", str(port)]
        process = subprocess.Popen(words, stdout=out, stderr=err, start_new_session=True)
    try:
        service = Service(port, process, output)
        while process.poll() is None:
            with suppress(OSError, Refused), service.call("/health"):
                break
            time.sleep(0.02)
        else:
            raise SystemExit(output.with_suffix(".err").read_text(errors="replace"))
        yield service
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def server(bench: Bench, *flags: object, port: int = 0) -> Iterator[Service]:
    slots = bench.work / "slots"
    slots.mkdir(exist_ok=True)
    command = [from_llama("--server"), "--threads", bench.threads, "--offline", "--fit", "off"]
    port = port or free_port()
    with running(
        [*command, "--slot-save-path", slots, *flags], port, slots.with_name(f"{port}.log")
    ) as made:
        yield made


@contextmanager
def proxy(bench: Bench, store: str, upstream: Service) -> Iterator[Service]:
    command: list[object] = [
        bench.build / "engram",
        "--json",
        "--store",
        bench.work / store,
        "proxy",
    ]
    command += ["--upstream", f"http://127.0.0.1:{upstream.port}"]
    with running(
        [*command, "--slot-dir", bench.work / "slots"], free_port(), bench.work / "proxy.log"
    ) as made:
        while not made.output.read_bytes():  # until it has checked the server
            time.sleep(0.01)
        yield made


@contextmanager
def both(bench: Bench, store: str, *flags: object) -> Iterator[Service]:
    with server(bench, *flags) as upstream, proxy(bench, store, upstream) as made:
        yield made
