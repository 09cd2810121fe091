"""Starting and stopping the proxy, and a server of its own."""

import os
import signal
import socket
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, wait_until
from hub import Hub
from rig import OPENER, Proxy, Rig, chat, conversation, evaluated, free_port
from server import Refusal, program


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("", 2, "needs --upstream URL, or --"),
        ("--upstream http://127.0.0.1:1", 2, "needs --slot-dir"),
        ("--upstream http://127.0.0.1:1 --slot-dir s -- x", 2, "not both"),
        ("--port 65536 -- x", 2, "up to 65535"),
        ("--upstream 127.0.0.1:1 --slot-dir s", 1, "takes a URL"),
        ("--port 0 --slot-dir file/slots -- x", 1, "the slot folder cannot be written: "),
        ("--port 0 -- ./absent", 1, "./absent: No such file"),
        ("--port 0 -- false", 1, "the server exited with status 1"),
    ],
)
def test_refusals(engram: Engram, arguments: str, status: int, words: str) -> None:
    engram.write("file", "")
    assert words in engram.run("proxy", *arguments.split(), status=status).err


def test_a_port_in_use_and_another_kind_of_server(engram: Engram, empty_hub: Hub) -> None:
    port = empty_hub.url.rpartition(":")[2]
    flags = ["proxy", "--upstream", f"{empty_hub.url}/v1/", "--slot-dir", "slots", "--port"]
    assert f"port {port}: Address already in use" in engram.fails(*flags, port)
    assert "does not seem to be llama-server" in engram.fails(*flags, 0)


def test_limits_and_leftovers(engram: Engram) -> None:
    left = engram.write("slots/engram-0123456789abcdef.7.slot", "of a proxy that was killed")
    theirs = engram.write("slots/engram-notes.slot", "the user's")
    flags = ("--upstream", f"http://127.0.0.1:{free_port()}", "--slot-dir", "slots")
    first, second = Proxy(engram, *flags, "--max-body", "1K"), Proxy(engram, *flags)
    try:
        assert first.url.startswith("http://127.0.0.1:") and not left.exists()
        second.stop()
        assert len(list(theirs.parent.glob("*.lock"))) == 1
        for size, status, words in ((1024, 502, "unreachable"), (1025, 413, "--max-body")):
            with pytest.raises(Refusal, match=words) as caught:
                first.http.fetch("/completion", b" " * size)
            assert caught.value.status == status
        with socket.create_connection(("127.0.0.1", int(first.url.rpartition(":")[2]))) as client:
            client.sendall(b"GET * HTTP/1.1\r\nHost: a\r\n\r\n")
            assert client.recv(12) == b"HTTP/1.1 400"
        assert first.metric("requests") == 1
    finally:
        second.stop()
        first.stop()
    assert list(theirs.parent.iterdir()) == [theirs]


@pytest.mark.slow
def test_a_server_that_cannot_save_is_named(rig: Rig, models: Path) -> None:
    flags = ["proxy", "--port", 0, "--upstream", f"http://127.0.0.1:{rig.port}", "--slot-dir"]
    for source in (("--model", models / "llama.gguf"), ("--models-dir", models)):
        rig.serve(*source, saving=False)
        assert f"with --slot-save-path {rig.slots}" in rig.engram.fails(*flags, rig.slots)
    rig.serve("--model", models / "llama.gguf")
    assert "give its --slot-save-path as --slot-dir" in rig.engram.fails(*flags, "elsewhere")

    proxy = rig.start_proxy()
    for flag in ("--slot-save-path", "--slots"):
        rig.serve(*rig.flags[:2], "--no-slots", saving=flag == "--slots")
        assert flag in rig.tell(conversation("a"))[1]["remark"]
    assert len(proxy.warnings) == 1


def is_ready(proxy: Proxy) -> bool:
    try:
        return bool(proxy.http.request("/health"))
    except Refusal:
        return False


def is_gone(url: str) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) != 0


@pytest.mark.slow
def test_a_server_of_its_own(rig: Rig, models: Path) -> None:
    """As llama-swap does it: the proxy is stopped the moment that its reply is done."""
    env = {name: value for name, value in rig.engram.env.items() if not name.startswith("LLAMA_")}
    env |= {"http_proxy": f"http://127.0.0.1:{free_port()}", "PATH": os.environ["PATH"]}
    command = [program(rig.build), "-m", models / "hybrid.gguf", "--threads", 1, "--offline"]
    messages, costs = conversation("a", 4), []
    for how in (signal.SIGTERM, signal.SIGINT, signal.SIGKILL):
        proxy = Proxy(replace(rig.engram, env=env), "--", *command, "--fit", "off")
        try:
            wait_until(lambda proxy=proxy: is_ready(proxy))
            chat(proxy.url, messages)
            if how == signal.SIGKILL:
                proxy.line(1)
        finally:
            proxy.stop(how)
        wait_until(lambda proxy=proxy: is_gone(proxy.upstream))
        costs.append(evaluated(proxy.line(1)))
    assert costs[0] > 700 and max(costs[1:]) <= OPENER
