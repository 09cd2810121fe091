"""The proxy among clients that crowd in or leave, and servers that change."""

import json
import random
import socket
import sqlite3
import struct
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import openai
import pytest

from cli import PATIENCE, Record, wait_until
from rig import (
    LETTERS,
    Proxy,
    Rig,
    assert_same_odds,
    chat,
    client_of,
    conversation,
    evaluated,
    go_on,
    prose,
    say,
)
from server import Refusal

pytestmark = pytest.mark.slow

Hook = Callable[[str, bytes], None]

ENDLESS = {"prompt": prose("long", 500), "ignore_eos": True, "logit_bias": [["a", 100]]}


def is_working(rig: Rig) -> bool:
    return any(slot["is_processing"] for slot in rig.server.request("/slots"))


def sent(proxy: Proxy, request: Record) -> socket.socket:
    body = json.dumps(request).encode()
    head = f"POST /completion HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n\r\n"
    client = socket.create_connection(("127.0.0.1", int(proxy.url.rpartition(":")[2])))
    client.sendall(head.encode() + body)
    return client


@pytest.mark.parametrize("stream", [False, True])
def test_hanging_up_cancels_and_what_was_read_is_kept(rig: Rig, models: Path, stream: bool) -> None:
    proxy = rig.start(models / "llama.gguf", "--parallel", 1, "--ctx-size", 200_000)
    with sent(proxy, ENDLESS | {"stream": stream}) as running:
        wait_until(lambda: is_working(rig))
        sent(proxy, ENDLESS).close()  # while it waits for the slot
        if stream:
            assert running.recv(12) == b"HTTP/1.1 200"
    assert [proxy.line(n)["status"] for n in (1, 2)] == [None, None] and not is_working(rig)
    assert rig.server.request("/slots")[0]["next_token"][0]["n_decoded"] < 3000

    reply = rig.crash().http.request("/completion", ENDLESS | {"n_predict": 0})
    assert reply["timings"]["prompt_n"] == 1


def test_a_prefill_that_is_cancelled_is_kept(rig: Rig, models: Path) -> None:
    proxy = rig.start(models / "hybrid-mamba.gguf", "--parallel", 1, "--batch-size", 32)
    request = ENDLESS | {"prompt": prose("longer", 3000), "n_predict": 0}
    before = rig.server.request("/slots")[0]["id_task"]
    with sent(proxy, request):
        wait_until(lambda: rig.server.request("/slots")[0]["id_task"] != before)
    assert proxy.line(1)["bytes_written"] > 0
    rig.crash().http.request("/completion", request)
    assert rig.proxy.line(1)["restored_tokens"] >= 32


@pytest.mark.parametrize(
    ("name", "flags"), [("llama", ""), ("gemma3", "--parallel 2"), ("hybrid", "--cache-ram 0")]
)
def test_a_crowd_gets_its_own_replies(rig: Rig, models: Path, name: str, flags: str) -> None:
    proxy = rig.start(models / f"{name}.gguf", *flags.split())
    system = prose("shared", 150)

    def talk(number: int) -> list:
        chance, said = random.Random(number), []
        messages = conversation(number, 1, system)
        for _ in range(6):
            if chance.random() < 0.3:
                with client_of(proxy.url) as client:
                    client.chat.completions.create(
                        model="any", messages=messages, stream=True, max_tokens=30
                    ).close()
            said.append((messages, rig.ask(messages)))
            messages = go_on(messages[:-2] if chance.random() < 0.2 and said[1:] else messages)
        return said

    with ThreadPoolExecutor(8) as pool:
        talks = list(pool.map(talk, range(8)))
    # Beyond the shared prompt, reuse depends on timing: a tiny model's KV is seldom worth a wait.
    assert proxy.metric("reused_tokens") > 0.3 * proxy.metric("prompt_tokens")
    assert not [warning for warning in proxy.warnings if "--ctx-checkpoints" not in warning]
    proxy.stop()
    for messages, reply in (turn for said in talks for turn in said[1::2]):
        rig.check(reply, messages)


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_prompt_that_the_slot_ends_with_is_sent_again(rig: Rig, models, is_saved: bool) -> None:
    """b9222 aborts if it has to take a recurrent state back by one token."""
    proxy = rig.start(models / "hybrid.gguf", "--parallel", 1, "--cache-ram", 0)
    messages = conversation("a", 3)
    (rig.tell if is_saved else rig.ask)(messages, max_tokens=1)
    reply = rig.ask(messages)
    assert proxy.line(2)["reused_tokens"] > 300 and not proxy.warnings
    rig.check(reply, messages)


def test_a_restored_slot_is_not_rewound_to_another_conversation(rig: Rig, models: Path) -> None:
    """b9222 keeps a slot's checkpoints through a restore, and would use them for a rewind."""
    rig.start(models / "hybrid-mamba.gguf", "--parallel", 1, "--cache-ram", 0)
    ours = conversation("ours", 5)
    for messages in (ours, conversation("theirs", 0), go_on(ours)):
        rig.ask(messages)
    edited = [*ours[:3], ours[-1]]
    rig.check(chat(rig.server.url, edited), edited)


@pytest.mark.parametrize("is_direct", [False, True])
def test_a_restored_window_is_not_rewound(rig: Rig, models: Path, is_direct: bool) -> None:
    rig.start(models / "gemma3.gguf", "--swa-full", "--parallel", 1, "--cache-ram", 0)
    messages = conversation("a")
    rig.tell(messages)
    proxy = rig.crash()
    assert rig.tell(messages)[1]["restored_tokens"] > 0
    edited = [*messages[:-1], say("user", messages[-1]["content"][:-20])]
    if is_direct:
        proxy.stop()
    rig.check(chat(rig.server.url if is_direct else proxy.url, edited), edited)


def test_waiting_for_one_slot_keeps_no_one_from_another(rig: Rig, models: Path) -> None:
    proxy = rig.start(models / "llama.gguf", "--parallel", 2, "--ctx-size", 200_000)
    with sent(proxy, ENDLESS | {"id_slot": 0}):
        wait_until(lambda: is_working(rig))
        with sent(proxy, ENDLESS | {"id_slot": 0}):
            for name in "ab":
                rig.ask(conversation(name))
            assert proxy.metric("requests") == 2


def test_an_unreachable_upstream_and_its_return(rig: Rig, models: Path) -> None:
    proxy = rig.start_proxy()
    messages = conversation("a")
    with pytest.raises(openai.InternalServerError, match="is unreachable") as caught:
        rig.ask(messages)
    assert (caught.value.status_code, caught.value.type) == (502, "upstream_unreachable")
    assert "cannot be checked yet" in proxy.warnings[0] and proxy.line(1)["status"] == 502

    rig.serve("--model", models / "llama.gguf", "--ctx-size", 200_000)
    assert rig.tell(messages)[1]["bytes_written"] > 0
    with client_of(proxy.url) as client:
        fields = {"extra_body": {"ignore_eos": True}, "max_tokens": 100_000, "stream": True}
        stream = client.chat.completions.create(model="any", messages=messages[-1:], **fields)
        rig.serve()
        with pytest.raises(Exception, match=r"incomplete|Connection"):
            list(stream)
    assert proxy.line(3)["status"] == 502 and evaluated(rig.tell(messages)[1]) == 1


def test_a_store_that_another_process_holds_delays_no_reply(rig: Rig, models: Path) -> None:
    proxy = rig.start(models / "llama.gguf", "--parallel", 1)
    with closing(sqlite3.connect(rig.engram.store / "engram.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        for i in range(10):
            rig.ask(conversation(i, 0))
        assert not rig.engram.kv_files()
    proxy.line(10)
    assert rig.engram.kv_files() and any("still waiting" in line for line in proxy.warnings)


@contextmanager
def meddled_with(rig: Rig, before: Hook, after: Hook = lambda *_: None) -> Iterator[str]:
    """The real server, with something done around each request."""

    class Handler(BaseHTTPRequestHandler):
        def relay(self) -> None:
            data = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
            before(self.path, data)
            try:
                status, body = 200, rig.server.fetch(self.path, data)
            except Refusal as refusal:
                status, body = refusal.status, refusal.body.encode()
            after(self.path, data)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body)
                if body.endswith(b"[DONE]\n\n"):
                    self.rfile.read()  # so the client hangs up before the body has ended

        do_GET = do_POST = relay

        def do_HEAD(self) -> None:
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", self.headers["Origin"])
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_unknown_dialect_is_stored_whole(rig: Rig, models: Path) -> None:
    """The server's slot files are made to claim a version that does not exist yet."""

    def shifter(action: str, by: int) -> Hook:
        def shift(path: str, data: bytes) -> None:
            if f"action={action}" in path:
                with (rig.slots / json.loads(data)["filename"]).open("r+b") as file:
                    magic, version = struct.unpack("<4sI", file.read(8))
                    file.seek(0)
                    file.write(struct.pack("<4sI", magic, version + by))

        return shift

    rig.serve("--model", models / "llama.gguf")
    future = meddled_with(rig, shifter("restore", -100), shifter("save", 100))
    proxy = rig.start_proxy(upstream=rig.enter_context(future))
    messages = conversation("a", 4)
    rig.tell(messages)
    assert {path.read_bytes()[:4] for path in rig.engram.kv_files()} == {b"ESLT"}

    rig.serve()
    reply, line = rig.tell(go_on(messages))
    assert line["restored_tokens"] > 700 and evaluated(line) <= 60
    assert_same_odds(reply, chat(rig.server.url, go_on(messages), cache_prompt=False))
    (warning,) = proxy.warnings
    assert "stored whole" in warning


@pytest.mark.parametrize("ending", ["reply", "refusal", "hanging up"])
def test_a_stream_is_kept_alive_during_a_long_prefill(rig: Rig, models: Path, ending: str) -> None:
    may_go_on = threading.Event()
    may_go_on.set()

    def hold(path: str, _: bytes) -> None:
        if path.startswith("/completion"):
            may_go_on.wait(PATIENCE)

    rig.serve("--model", models / "gemma3.gguf")
    proxy = rig.start_proxy(upstream=rig.enter_context(meddled_with(rig, hold)))
    rig.callback(may_go_on.set)
    may_go_on.clear()
    fields = {"repeat_last_n": -5} if ending == "refusal" else LETTERS
    with client_of(proxy.url) as client:
        stream = client.chat.completions.create(
            **{"model": "any", "messages": conversation("a"), "max_tokens": 3, "stream": True},
            extra_body=fields,
            extra_headers={"Origin": "http://localhost"},
        )
        assert stream.response.headers["Access-Control-Allow-Origin"] == "http://localhost"
        if ending == "hanging up":
            stream.close()
            wait_until(lambda: proxy.metric("requests") == 1)
        may_go_on.set()
        if ending == "reply":
            assert list(stream)[-1].timings["predicted_n"] == 3
        if ending == "refusal":
            with pytest.raises(openai.APIError, match="repeat_last_n"):
                list(stream)
    assert proxy.line(1)["status"] == {"reply": 200, "refusal": 400}.get(ending)
