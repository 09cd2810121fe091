"""A model hub on the loopback interface, which fails in whatever way a test asks for."""

import hashlib
import json
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

REPO = "owner/model"
COMMIT = "c0ffee" + "0" * 34


@dataclass
class Fault:
    """What goes wrong with one response."""

    status: int = 0
    location: str = ""
    cut_after: int | None = None  # bytes of the body, after which the connection closes
    hold: bool = False  # ... or stays silent, until Hub.release is set
    ignore_range: bool = False
    corrupt: bool = False
    renewal: int = 0  # seconds until the quota of requests is renewed


@dataclass
class Request:
    subject: str  # "info", "tree" or a file's path
    range: str | None
    authorization: str | None


def describe(path: str, content: bytes) -> dict[str, object]:
    blob = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    entry: dict[str, object] = {"type": "file", "path": path, "size": len(content), "oid": blob}
    if path.endswith((".gguf", ".safetensors")):
        entry["lfs"] = {"oid": hashlib.sha256(content).hexdigest()}
    return entry


class Hub(ThreadingHTTPServer):
    """Serves `files` as REPO. Each request for a subject uses up the first of its `faults`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files: dict[str, bytes] = {}
        self.faults: dict[str, list[Fault]] = defaultdict(list)
        self.revision = COMMIT  # the only one that it serves
        self.page_size = 1000
        self.overrides: dict[str, object] = {}  # laid over each entry of the listing
        self.link_base = self.url
        self.requests: list[Request] = []
        self.release = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self) -> None:
        self.release.set()
        self.shutdown()
        super().server_close()

    def ranges(self, subject: str) -> list[str | None]:
        return [request.range for request in self.requests if request.subject == subject]


class Handler(BaseHTTPRequestHandler):
    server: Hub

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        path = unquote(urlsplit(self.path).path)
        hub = self.server
        api = {f"/api/models/{REPO}": "info", f"/api/models/{REPO}/tree/{hub.revision}": "tree"}
        subject = api.get(path) or path.removeprefix(f"/{REPO}/resolve/{hub.revision}/")
        hub.requests.append(Request(subject, self.headers["Range"], self.headers["Authorization"]))
        self.fault = hub.faults[subject].pop(0) if hub.faults[subject] else Fault()

        if self.fault.status:
            headers = {"Location": self.fault.location + self.path}
            headers["RateLimit"] = f'"api";r=0;t={self.fault.renewal}'
            self.reply(self.fault.status, b"refused", headers)
        elif subject == "info":
            self.reply(200, json.dumps({"sha": COMMIT}).encode(), {})
        elif subject == "tree":
            self.send_page()
        elif subject in hub.files:
            self.send_file(hub.files[subject])
        else:
            self.reply(404, b"not found", {})

    def send_page(self) -> None:
        hub, url = self.server, urlsplit(self.path)
        start = int(parse_qs(url.query).get("cursor", ["0"])[0])
        end = start + hub.page_size
        page = [describe(*file) | hub.overrides for file in list(hub.files.items())[start:end]]
        link = f'<{hub.link_base}{url.path}?recursive=true&cursor={end}>; rel="next"'
        self.reply(200, json.dumps(page).encode(), {"Link": link} if end < len(hub.files) else {})

    def send_file(self, content: bytes) -> None:
        if self.fault.corrupt:
            content = content[:-1] + bytes([content[-1] ^ 1])
        if self.fault.ignore_range or not self.headers["Range"]:
            self.reply(200, content, {})
            return
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        headers = {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
        self.reply(206, content[first : last + 1], headers)

    def reply(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        with suppress(ConnectionError):  # the client hangs up once it has what it wants
            self.send_response(status)
            for name, value in {"Content-Length": str(len(body)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: self.fault.cut_after])
        if self.fault.hold:
            self.server.release.wait()
