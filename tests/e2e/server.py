"""A real llama-server, of the second llama.cpp, for as long as a `with` block lasts.

Tests that use it are slow ones: the first of them installs it.
"""

import json
import os
import re
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

INSTALLER = Path(__file__).parents[2] / "scripts" / "second-llama.sh"
PATIENCE = 120  # seconds, for starting and for each request
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Refusal(Exception):
    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"llama-server answered {status}: {body}")
        self.status = status


@dataclass(frozen=True)
class Server:
    url: str
    slots: Path  # where it saves slot files, and the only place it restores them from

    def request(self, path: str, body: dict[str, Any] | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            self.url + path, data, {"Content-Type": "application/json"}
        )
        try:
            with DIRECT.open(request, timeout=PATIENCE) as reply:
                return json.load(reply)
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
def program() -> Path:
    prefix = subprocess.run([INSTALLER], check=True, stdout=subprocess.PIPE, text=True).stdout
    return Path(prefix.strip()) / "bin" / "llama-server"


def wait_until_healthy(process: subprocess.Popen[bytes], log: Path, slots: Path) -> Server:
    """The server picks its own port and logs it, so no other program can take that port first."""
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(rb"listening on (http://127\.0\.0\.1:\d+)\s", log.read_bytes()):
            server = Server(found[1].decode(), slots)
            assert server.request("/health") == {"status": "ok"}
            return server
        time.sleep(0.02)
    raise RuntimeError(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")


@contextmanager
def llama_server(model: Path, slots: Path, *flags: object) -> Iterator[Server]:
    """Flags override the few given here. The log is kept beside the folder of slots.

    Without --no-cache-idle-slots, a restored slot is emptied as soon as any request arrives.
    """
    slots.mkdir(parents=True, exist_ok=True)
    log = slots.with_name(slots.name + ".log")
    command = [program(), "--model", model, "--slot-save-path", slots, "--threads", 1]
    command += ["--no-cache-idle-slots", "--no-warmup", "--fit", "off", "--offline", *flags]
    command += ["--host", "127.0.0.1", "--port", 0]
    env = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env
        )
    try:
        yield wait_until_healthy(process, log, slots)
    finally:
        process.kill()
        process.wait()
