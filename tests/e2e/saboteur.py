"""Running the program with tests/saboteur/ preloaded."""

import json
import os
import struct
import subprocess
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

from cli import PATIENCE, Argument, Engram, Outcome, finish
from power import Event, Image, photograph, restore


class Target(IntEnum):
    DISK = 0
    OURS = 1
    PARSERS = 2
    SQLITE = 3


@dataclass(frozen=True)
class Fault:
    target: Target = Target.DISK
    nth: int = 0  # from 1, so by default nothing fails
    persists: bool = False


@dataclass
class Run(Outcome):
    events: list[Event]
    n_calls: tuple[int, ...]  # for each target
    n_unfreed: int


class Stage:
    """Commands whose work on `disk` is recorded. Each has a process that forks for every run."""

    def __init__(self, engram: Engram) -> None:
        self.folder = engram.folder.with_name("stage")
        self.disk = self.folder / "disk"
        self.disk.mkdir(parents=True)
        # Two folders down, since a new store has to make its parents too.
        self.engram = replace(engram, store=self.disk / "data/store")
        self.servers: dict[tuple[Argument, ...], subprocess.Popen[bytes]] = {}

    def close(self) -> None:
        for server in self.servers.values():
            finish(server)

    def photograph(self) -> Image:
        return photograph(self.disk)

    def restore(self, image: Image) -> None:
        restore(self.disk, image)

    def start(self, *command: Argument) -> subprocess.Popen[bytes]:
        env = self.engram.env | {
            "LD_PRELOAD": f"{os.environ['ENGRAM_LIBRARY_DIR']}/libsaboteur.so",
            "SABOTEUR_STAGE": str(self.folder),
            "SQLITE_TMPDIR": str(self.disk),
        }
        return replace(self.engram, env=env).start("--json", *command)

    def run(self, *command: Argument, stdin: str = "", fault: Fault | None = None) -> Run:
        if command not in self.servers:
            self.servers[command] = self.start(*command)
        server, fault = self.servers[command], fault or Fault()
        assert server.stdin and server.stdout
        (self.folder / "in").write_text(stdin)
        server.stdin.write(struct.pack("4I", fault.target, fault.nth, fault.persists, PATIENCE))
        server.stdin.flush()
        (status,) = struct.unpack("i", server.stdout.read(4))

        out, err = ((self.folder / name).read_text(errors="replace") for name in ("out", "err"))
        assert os.WIFEXITED(status), f"killed by signal {os.WTERMSIG(status)}: {err}"
        *events, last = self.read_journal()
        n_calls = struct.unpack(f"{len(Target)}I", last.data)
        return Run(os.WEXITSTATUS(status), out, err, events, n_calls, last.number)

    def succeed(self, *command: Argument, stdin: str = "") -> Run:
        run = self.run(*command, stdin=stdin)
        assert run.status == 0, run.err
        return run

    def read_journal(self) -> list[Event]:
        def within(path: str) -> str:
            return path.removeprefix(str(self.disk)).lstrip("/")

        events = []
        with open(self.folder / "journal", "rb") as journal:
            while line := journal.readline():
                kind, path, number, n_printed, size = json.loads(line)
                data = journal.read(size)
                if kind == "rename":
                    data = within(data.decode()).encode()
                events.append(Event(kind, Path(within(path)), number, n_printed, data))
        return events
