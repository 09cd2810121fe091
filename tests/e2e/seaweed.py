"""A real S3 service on loopback: SeaweedFS. Tests that use it are slow ones, and may install it.

They look at its objects through its filer, and so not through the client that they test.
"""

import json
import os
import socket
import subprocess
import tempfile
import urllib.error
import urllib.request
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

from cli import wait_until
from server import DIRECT, PATIENCE, SCRIPTS

BUCKET = "engram"
KEY, READER, SECRET = "writer-key", "reader-key", "hush/hush+hush"
PARTS = ("master", "volume", "filer", "s3")
PORTS = [f"{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]


@cache
def program() -> Path:
    prefix = subprocess.check_output([SCRIPTS / "seaweedfs.sh"], text=True).strip()
    return Path(prefix, "bin", "weed")


def free_ports(n: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(n)]
        return [each.getsockname()[1] for each in sockets]


def identity(key: str, *actions: str) -> object:
    credentials = [{"accessKey": key, "secretKey": SECRET}]
    return {"name": key, "credentials": credentials, "actions": actions}


class Seaweed:
    def __init__(self) -> None:
        # Its Unix sockets need a shorter path than pytest's folders have.
        self.temporary = tempfile.TemporaryDirectory(prefix="weed")
        self.folder = Path(self.temporary.name)
        self.certificate = self.folder / "certificate.pem"
        names = [*PORTS, "s3.port.https"]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.url = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.secure_url = f"https://127.0.0.1:{self.ports['s3.port.https']}"
        self.env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
        }
        self.master: subprocess.Popen[bytes] | None = None
        self.process: subprocess.Popen[bytes] | None = None

        users = [identity(KEY, "Read", "Write", "List"), identity(READER, "Read", "List")]
        (self.folder / "users.json").write_text(json.dumps({"identities": users}))
        command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem"
        command += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(command.split(), cwd=self.folder, check=True, capture_output=True)

    def spawn(self, command: str, flags: dict[str, object]) -> subprocess.Popen[bytes]:
        home = str(self.folder)
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                [program(), command, "-ip=127.0.0.1", *(f"-{k}={v}" for k, v in flags.items())],
                cwd=home,
                env={"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def start(self) -> None:
        """Returns once it can store. It may be running already."""
        ports = dict(self.ports)
        port, grpc = ports.pop("master.port"), ports.pop("master.port.grpc")
        # The master holds no data, and takes 15 s to settle. So it outlives the rest.
        self.master = self.master or self.spawn(
            "master",
            {
                "mdir": ".",
                "port": port,
                "port.grpc": grpc,
                "telemetry": "false",
                "volumeSizeLimitMB": 64,
            },
        )
        self.process = self.process or self.spawn(
            "server",
            {
                "dir": self.folder,
                "master": "false",
                "master.peers": f"127.0.0.1:{port}.{grpc}",
                "master.telemetry": "false",
                "volume.max": 64,
                "filer.localSocket": self.folder / "filer.sock",
                "s3": "true",
                "s3.config": "users.json",
                "s3.localSocket": self.folder / "s3.sock",
                "s3.port.iceberg": 0,
                "s3.key.file": self.folder / "key.pem",
                "s3.cert.file": self.certificate,
                **ports,
            },
        )
        wait_until(self.is_ready)

    def is_ready(self) -> bool:
        for process in (self.master, self.process):
            assert process and process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with suppress(urllib.error.URLError, ConnectionError):
            DIRECT.open(f"{self.url}/status", timeout=PATIENCE).close()
            for _ in range(2):  # the very first write does not wait for the master to settle
                self.write("ready", bytes(4096))
            return True
        return False

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def close(self) -> None:
        self.kill()
        if self.master:
            self.master.kill()
            self.master.wait()
        for part in PARTS:  # no flag moves these
            port = self.ports[f"{part}.port.grpc"]
            Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)
        self.temporary.cleanup()

    def file(self, method: str, key: str, data: bytes | None = None, query: str = "") -> bytes:
        url = f"http://127.0.0.1:{self.ports['filer.port']}/buckets/{BUCKET}/{quote(key)}{query}"
        headers = {"Accept": "application/json", "Content-Type": "application/octet-stream"}
        request = urllib.request.Request(url, data, headers, method=method)
        with DIRECT.open(request, timeout=PATIENCE) as reply:
            return reply.read()

    def read(self, key: str) -> bytes:
        return self.file("GET", key)

    def write(self, key: str, data: bytes) -> None:
        self.file("PUT", key, data)

    def remove(self, key: str) -> None:
        self.file("DELETE", key)

    def keys(self, folder: str) -> list[str]:
        """Of all the objects under it."""
        is_folder = 1 << 31
        try:
            listing = json.loads(self.file("GET", f"{folder}/", query="?limit=10000"))
        except urllib.error.HTTPError as error:
            assert error.code == 404
            return []
        found = []
        for entry in listing["Entries"] or []:
            key = entry["FullPath"].removeprefix(f"/buckets/{BUCKET}/")
            found += self.keys(key) if entry["Mode"] & is_folder else [key]
        return found
