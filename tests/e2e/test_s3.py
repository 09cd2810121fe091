"""A cold store in S3: signing in, long listings, and a service that fails. test_tiers.py has the
rest."""

import os
import select
import signal
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from cli import Engram, documents, finish, numbered, wait_until
from seaweed import BUCKET, KEY, READER, SECRET, Seaweed
from tiers import AT_ONCE, QUESTION, TEXTS, census, freeze, restored_all

pytestmark = pytest.mark.slow

N = len(TEXTS)
STORED, ANNOUNCED = 0, 1


class Line(socketserver.ThreadingTCPServer):
    """A connection to the service that can be listened to, and that hangs up on its first calls."""

    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), Call)
        self.port, self.n_to_drop, self.heard = port, 0, b""
        self.url = f"http://127.0.0.1:{self.server_address[1]}"


class Call(socketserver.BaseRequestHandler):
    server: Line

    def handle(self) -> None:
        line, near = self.server, self.request
        if line.n_to_drop > 0:
            line.n_to_drop -= 1
            return
        with closing(socket.create_connection(("127.0.0.1", line.port))) as far, suppress(OSError):
            while data := (end := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                line.heard += data if end is near else b""
                (far if end is near else near).sendall(data)


@pytest.fixture
def line(s3: Seaweed, engram: Engram) -> Iterator[Line]:
    with Line(s3.ports["s3.port"]) as made:
        threading.Thread(target=made.serve_forever, args=(0.01,)).start()
        engram.env["AWS_ENDPOINT_URL_S3"] = made.url
        yield made
        made.shutdown()


@pytest.fixture
def prefix(s3: Seaweed, engram: Engram) -> str:
    return engram.folder.parent.name


def cold(prefix: str) -> tuple[str, str]:
    return "--cold", f"s3://{BUCKET}/{prefix}"


def having(engram: Engram, **variables: str) -> Engram:
    return replace(engram, env=engram.env | variables)


def test_a_service_that_is_killed_in_mid_write(engram: Engram, s3: Seaweed, prefix: str) -> None:
    def count(state: int) -> int:
        return engram.sql(f"SELECT count(*) FROM cold WHERE state = {state}")[0][0]

    texts = {name: f"A note on {name}." for name in numbered("topic", 200)}
    engram.add("-", stdin=documents(texts))
    gc = engram.start("gc", *AT_ONCE, *cold(prefix))
    wait_until(lambda: count(STORED) >= 3)
    assert s3.process
    os.kill(s3.process.pid, signal.SIGSTOP)
    wait_until(lambda: count(ANNOUNCED) == 1)
    s3.kill()
    assert f"the cold store: S3 at {s3.url}/{BUCKET}/" in finish(gc, status=1).error
    n_warm, n_cold = census(engram)
    assert n_warm + n_cold == len(texts) and n_warm > 0

    s3.start()
    assert engram.json("check")["cold"] == {"checked": n_cold, "damaged": 0, "mended": 0}
    assert engram.json("gc")["cooled"] == n_warm
    assert len(s3.keys(prefix)) == len(texts) and census(engram) == (0, len(texts))


def test_answers_come_from_text_while_it_is_down(engram: Engram, s3: Seaweed, prefix: str) -> None:
    def assert_answers() -> None:
        answer, warnings = engram.ask_warned(QUESTION, "--kv-budget", 0)
        assert len(answer["sources"]) == N and not restored_all(engram, answer)
        assert warnings.count(f"S3 at {s3.url}") == 1 and "text is read again" in warnings

    freeze(engram, *cold(prefix))
    assert s3.process
    os.kill(s3.process.pid, signal.SIGSTOP)  # it takes connections, and says nothing
    try:
        assert_answers()
    finally:
        s3.kill()
    assert_answers()
    chat = engram.run("--json", "chat", "--max-tokens", 4, stdin="One.\nTwo.\nThree.")
    assert len(chat.records) == 3 and chat.warnings.count("no KV goes cold") == 1
    assert "a later `gc` will remove" in engram.run("forget", "alpha").warnings

    s3.start()
    engram.json("gc")
    assert len(s3.keys(prefix)) == engram.stats()["passages"]
    assert engram.json("check")["cold"]["damaged"] == 0


def test_failures_that_pass_are_retried(engram: Engram, line: Line, prefix: str) -> None:
    line.n_to_drop = 3
    freeze(engram, *cold(prefix))
    line.n_to_drop = 1
    assert restored_all(engram, engram.ask(QUESTION)) and line.n_to_drop == 0


def test_listings_are_paged(engram: Engram, s3: Seaweed, line: Line, prefix: str) -> None:
    freeze(engram, *cold(prefix))
    folder = s3.keys(prefix)[0][:-64]
    for name in numbered("-sorts-first", 1000):
        s3.write(folder + name, b"?")
    s3.write(folder + "f" * 64, b"?")
    engram.json("gc")
    assert b"continuation-token=" in line.heard
    assert len(s3.keys(prefix)) == 1000 + N and census(engram) == (0, N)


def test_the_variables_reach_the_request(engram: Engram, line: Line, prefix: str) -> None:
    having(engram, AWS_DEFAULT_REGION="eu-west-2").json("gc", *cold(prefix))
    having(engram, AWS_DEFAULT_REGION="eu-west-2", AWS_REGION="ap-south-1").json("gc")
    assert line.heard.count(b"/eu-west-2/s3/") == line.heard.count(b"/ap-south-1/s3/") == 1
    refusal = having(engram, AWS_SESSION_TOKEN="forged-token").run("gc", status=1)
    assert b"x-amz-security-token: forged-token\r\n" in line.heard and "forged" not in refusal.err
    assert SECRET.encode() not in line.heard


def test_a_certificate_has_to_be_trusted(engram: Engram, s3: Seaweed, prefix: str) -> None:
    secure = having(engram, AWS_ENDPOINT_URL=s3.secure_url)
    assert "certificate" in secure.fails("gc", *cold(prefix))
    freeze(having(secure, AWS_CA_BUNDLE=str(s3.certificate)))
    assert len(s3.keys(prefix)) == N


def test_refusals_name_their_cause_and_no_secret(engram: Engram, s3: Seaweed, prefix: str) -> None:
    freeze(engram, *cold(prefix))
    for variables, words in (
        ({"AWS_SECRET_ACCESS_KEY": "hush-wrong"}, "403 SignatureDoesNotMatch; check the AWS keys"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
        ({"AWS_SESSION_TOKEN": "hush\r\nx: y"}, "holds a line break"),
        ({"AWS_ENDPOINT_URL": s3.url.replace("//", "//me:hush@")}, "with no user or query"),
    ):
        error = having(engram, **variables).run("gc", status=1).err
        assert words in error and "hush" not in error
    assert "create the bucket" in engram.fails("gc", "--cold", "s3://absent")
    kept = engram.run("--json", "stats").out.encode() + (engram.store / "engram.db").read_bytes()
    assert SECRET.encode() not in kept and KEY.encode() not in kept and census(engram) == (0, N)


def test_a_key_that_can_only_read_still_answers(engram: Engram, prefix: str) -> None:
    freeze(engram, *cold(prefix))
    reader = having(engram, AWS_ACCESS_KEY_ID=READER)
    options = ("--space", "default", "--max-tokens", 4)
    chat = reader.run("--json", "chat", *options, stdin="Hello.\nalpha beta gamma")
    assert "AccessDenied" in chat.warnings and "text is read again" not in chat.warnings
    assert set(TEXTS) & {source["id"] for source in chat.records[1]["sources"]}
