"""Holding conversations: through a pipe, and at a terminal."""

import os
import pty
import select
import signal
import subprocess
import termios
import time
from dataclasses import dataclass, field

from cli import PATIENCE, Argument, Engram, Record, json_lines, wait_until

WINDOW = 384
SHORT = ("--window", WINDOW, "--max-tokens", 8)
NOON = 1_700_049_600  # on 15 November 2023, in UTC
DAY = 86_400


def filler(n: int) -> list[tuple[str, str]]:
    return [(f"Small talk about topic{i} and the weather.", f"So it goes, {i}.") for i in range(n)]


def messages(turns: list[tuple[str, str]]) -> list[Record]:
    """A day passes between turns."""
    return [
        {"role": role, "content": text, "turn": i + 1, "time": NOON + i * DAY}
        for i, turn in enumerate(turns)
        for role, text in zip(("user", "assistant"), turn, strict=True)
    ]


def begin(engram: Engram, turns: list[tuple[str, str]], name: str = "default") -> None:
    engram.json("session", "import", name, "-", stdin=json_lines(*messages(turns)))


def say(engram: Engram, *lines: str, options: tuple[Argument, ...] = ()) -> list[Record]:
    outcome = engram.run("--json", "chat", *SHORT, *options, stdin="\n".join(lines))
    assert not outcome.warnings
    return outcome.records


def transcript(engram: Engram, name: str = "default") -> list[str]:
    return [row["content"] for row in engram.run("session", "export", name).records]


def recalled(turn: Record) -> list[str]:
    return [source["id"] for source in turn["sources"]]


def send(process: subprocess.Popen[bytes], line: str) -> None:
    assert process.stdin
    process.stdin.write(line.encode() + b"\n")
    process.stdin.flush()


@dataclass
class Terminal:
    """`engram chat`, with a pseudo-terminal for all three of its streams."""

    engram: Engram
    options: tuple[Argument, ...] = SHORT
    unread: bytes = b""
    pid: int = field(init=False)
    fd: int = field(init=False)

    def __enter__(self) -> "Terminal":
        command, env = self.engram.command("chat", *self.options), self.engram.environment()
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.execve(command[0], command, env | {"TERM": "xterm"})
        return self

    def __exit__(self, *_: object) -> None:
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        os.close(self.fd)

    def type(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def expect(self, text: str) -> str:
        """Returns what came before it."""
        deadline = time.monotonic() + PATIENCE
        while text.encode() not in self.unread:
            assert select.select([self.fd], [], [], deadline - time.monotonic())[0], self.unread
            self.unread += os.read(self.fd, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode(errors="replace")

    def prompt(self) -> str:
        """Waits until keys go to the editor, which is when the terminal stops echoing them."""
        before = self.expect("\n> ")
        wait_until(lambda: not termios.tcgetattr(self.fd)[3] & termios.ICANON)
        return before

    def status(self) -> int:
        _, status = os.waitpid(self.pid, 0)
        self.pid = 0
        return os.waitstatus_to_exitcode(status)
