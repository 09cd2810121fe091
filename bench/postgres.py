"""A real PostgreSQL server on loopback, for the tests and the benchmarks."""

import hashlib
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psycopg

from servers import ROOT, free_port

PASSWORD = "sesame-4f1c"
PATIENCE = 60  # seconds
INSTALLER = ROOT / "scripts/postgresql.sh"


def shorten(name: object) -> str:
    return "d" + hashlib.sha256(str(name).encode()).hexdigest()[:12]


class Postgres:
    """A new cluster, whose superuser is `engram`. `settings` are each NAME=VALUE."""

    def __init__(self, settings: Sequence[str] = ()) -> None:
        self.bin = Path(subprocess.check_output(INSTALLER, text=True).strip()) / "bin"
        self.folder = Path(tempfile.mkdtemp(prefix="engram-postgres."))
        self.port = free_port()
        self.databases: set[str] = set()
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

    def connect(self, url: str) -> psycopg.Connection[Any]:
        return psycopg.connect(url, autocommit=True, options="-c search_path=engram,public")

    def load(self, url: str, dump: Path) -> None:
        psql = [str(self.bin / "psql"), "--no-psqlrc", "-v", "ON_ERROR_STOP=1"]
        subprocess.run([*psql, "--file", str(dump), url], check=True, stdout=subprocess.DEVNULL)

    def sql(self, url: str, statement: str, *values: object) -> list[Any]:
        with self.connect(url) as link:
            cursor = link.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    def database(self, name: object, options: str = "") -> str:
        """The URL of the database that stands for a name. It is made when first asked for."""
        short = shorten(name)
        if short not in self.databases:
            self.sql(self.url("postgres"), f"CREATE DATABASE {short} {options}")
            self.databases.add(short)
        return self.url(short)

    def copy_database(self, original: object, name: object) -> None:
        """It replaces any that stood for the name."""
        self.sql(self.url("postgres"), f"DROP DATABASE IF EXISTS {shorten(name)} WITH (FORCE)")
        self.databases.discard(shorten(name))
        self.database(original)
        self.database(name, f"TEMPLATE {shorten(original)}")

    def drop_databases(self) -> None:
        while self.databases:
            self.sql(self.url("postgres"), f"DROP DATABASE {self.databases.pop()} WITH (FORCE)")
