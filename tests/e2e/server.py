"""A real llama-server, for as long as a `with` block lasts.

Tests that use one are slow ones: the first of them installs or builds it.
"""

import json
import os
import re
import signal
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).parents[2] / "scripts"
INSTALLER = SCRIPTS / "second-llama.sh"
BUILDS = ("b9222", "pinned")
PATIENCE = 120  # seconds, for starting and for each request
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Refusal(Exception):
    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"llama-server answered {status}: {body}")
        self.status = status
        self.body = body


@dataclass(frozen=True)
class Server:
    url: str
    slots: Path  # where it saves slot files, and the only place it restores them from

    def request(self, path: str, body: Any = None) -> Any:
        return json.loads(self.fetch(path, None if body is None else json.dumps(body).encode()))

    def fetch(self, path: str, data: bytes | None = None, **headers: str) -> bytes:
        headers = {"Content-Type": "application/json"} | headers
        request = urllib.request.Request(self.url + path, data, headers)
        try:
            with DIRECT.open(request, timeout=PATIENCE) as reply:
                return reply.read()
        except urllib.error.HTTPError as error:
            with error:
                raise Refusal(error.code, error.read().decode()) from None

    def tokenize(self, text: str, **fields: Any) -> list[int]:
        """Adds no BOS, unless add_special is true."""
        return self.request("/tokenize", {"content": text} | fields)["tokens"]

    def complete(self, prompt: str | list[int], n_predict: int = 1, **fields: Any) -> Any:
        """Greedy, in slot 0. The reply has `tokens`, and the reuse in `timings.cache_n`."""
        usual = {"n_predict": n_predict, "temperature": 0, "id_slot": 0, "return_tokens": True}
        return self.request("/completion", {"prompt": prompt} | usual | fields)

    def save(self, name: str, slot: int = 0) -> Any:
        return self.request(f"/slots/{slot}?action=save", {"filename": name})

    def restore(self, name: str, slot: int = 0) -> Any:
        return self.request(f"/slots/{slot}?action=restore", {"filename": name})


@cache
def program(build: str = BUILDS[0]) -> Path:
    def ask(*command: str | Path) -> Path:
        return Path(subprocess.check_output(command, text=True).strip())

    if build == "pinned":
        return ask(SCRIPTS / "build-llama.sh", "--server")
    return ask(INSTALLER) / "bin" / "llama-server"


def wait_until_healthy(process: subprocess.Popen[bytes], log: Path, slots: Path) -> Server:
    """The server picks its own port and logs it, so no other program can take that port first."""
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(rb"listening on (http://127\.0\.0\.1:\d+)\s", log.read_bytes()):
            server = Server(found[1].decode(), slots)
            with suppress(Refusal):  # until the model is loaded
                assert server.request("/health") == {"status": "ok"}
                return server
        time.sleep(0.02)
    # A thread writes the log and the server exits without waiting for it, so it may be empty.
    end = "never became healthy" if process.returncode is None else f"exited {process.returncode}"
    raise RuntimeError(f"{process.args} {end}:\n{log.read_text(errors='replace')[-2000:]}")


@contextmanager
def plain_server(build: str, slots: Path, *flags: object, port: int = 0) -> Iterator[Server]:
    """It has the defaults that matter to a cache. Its log is kept beside the folder of slots."""
    slots.mkdir(parents=True, exist_ok=True)
    log = slots.with_name(slots.name + ".log")
    command = [program(build), "--threads", 1, "--no-warmup", "--fit", "off", "--offline", *flags]
    command += ["--host", "127.0.0.1", "--port", port]
    env = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=env | {"LLAMA_CACHE": str(slots.with_name("llama-cache"))},
            start_new_session=True,
        )
    try:
        yield wait_until_healthy(process, log, slots)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # a router has children
        process.wait()


def llama_server(model: Path, slots: Path, *flags: object) -> AbstractContextManager[Server]:
    """The second llama.cpp's. Without the last flag here, any request empties a restored slot."""
    usual = ["--model", model, "--slot-save-path", slots, "--no-cache-idle-slots"]
    return plain_server(BUILDS[0], slots, *usual, *flags)
