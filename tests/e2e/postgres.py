"""A real PostgreSQL server on loopback, for the tests and the benchmarks.

As a program, it runs a command with the server's URL in ENGRAM_TEST_POSTGRES.
"""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PASSWORD = "sesame-4f1c"
PATIENCE = 60  # seconds
INSTALLER = Path(__file__).resolve().parents[2] / "scripts/postgresql.sh"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Postgres:
    """A new cluster, whose superuser is `engram`. `settings` are each NAME=VALUE."""

    def __init__(self, settings: Sequence[str] = ()) -> None:
        self.bin = Path(subprocess.check_output(INSTALLER, text=True).strip()) / "bin"
        self.folder = Path(tempfile.mkdtemp(prefix="engram-postgres."))
        self.port = free_port()
        self.settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", *settings]
        self.owner: dict[str, Any] = {"cwd": self.folder}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            user = pwd.getpwnam("nobody")
            self.owner |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)

    def __enter__(self) -> "Postgres":
        options = ["--username=engram", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        # Where the database's own order of text is not that of its bytes, more can go wrong.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
        command = [str(self.bin / "initdb"), *options, *locale, "data"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self.owner)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        """After a kill, it refuses to start until the last of the old processes has gone."""
        command = [str(self.bin / "postgres"), "-D", "data", "-p", str(self.port)]
        command += [f"--{setting}" for setting in self.settings]
        ready = [str(self.bin / "pg_isready"), "--quiet", "--dbname", self.url("postgres")]
        log = self.folder / "log"
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with log.open("a") as file:
                self.process = subprocess.Popen(command, stderr=file, **self.owner)
            while self.process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.05)
                if subprocess.run(ready).returncode == 0:
                    return
        self.process.kill()
        raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")

    def kill(self) -> None:
        """SIGKILL, for the server and each of its processes."""
        self.process.send_signal(signal.SIGSTOP)
        subprocess.run(["pkill", "-KILL", "-P", str(self.process.pid)], check=True)
        self.process.kill()
        self.process.wait()

    def url(self, database: str) -> str:
        return f"postgresql://engram:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def psql(self, url: str) -> list[str]:
        options = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "-v", "ON_ERROR_STOP=1"]
        return [str(self.bin / "psql"), *options, url]

    def sql(self, url: str, script: str) -> list[str]:
        """A line for each row, with | between its columns."""
        script = f"SET search_path = engram, public; SET client_min_messages = error; {script}"
        return subprocess.check_output(self.psql(url), input=script, text=True).splitlines()

    def new_database(self, options: str = "") -> str:
        name = f"d{secrets.token_hex(6)}"
        self.sql(self.url("postgres"), f"CREATE DATABASE {name} {options}")
        return self.url(name)


if __name__ == "__main__":
    with Postgres(["fsync=off"]) as server:
        shared = {"ENGRAM_TEST_POSTGRES": server.url("postgres"), "ENGRAM_TEST_PSQL": str(server.bin / "psql")}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | shared).returncode)
