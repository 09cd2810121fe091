"""KV in PostgreSQL, for the tests that look at it or damage it."""

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from postgres import Postgres


@dataclass(frozen=True, order=True)
class Blob:
    """A row of KV, with the methods that tests use on a file of it."""

    name: str
    url: str = field(compare=False)
    server: Postgres = field(compare=False)

    def run(self, statement: str, *values: object) -> list[Any]:
        key = bytes.fromhex(self.name)
        return self.server.sql(self.url, f"{statement} WHERE key = %s", *values, key)

    def read_bytes(self) -> bytes:
        return bytes(self.run("SELECT bytes FROM blobs")[0][0])

    def write_bytes(self, data: bytes) -> None:
        self.run("UPDATE blobs SET bytes = %s", bytes(data))

    def unlink(self) -> None:
        self.run("DELETE FROM blobs")

    def stat(self) -> SimpleNamespace:
        ((size, version),) = self.run("SELECT length(bytes), xmin FROM blobs")
        return SimpleNamespace(st_size=size, st_ino=version)
