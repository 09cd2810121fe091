"""What the tests of the cold tier share."""

from dataclasses import dataclass
from pathlib import Path

from cli import Argument, Engram, Record, documents, section

TEXTS = {name: section(name) for name in ("alpha", "beta", "gamma")}
QUESTION = "What is in alpha, beta and gamma?"
AT_ONCE = ("--warm-for", 0)


@dataclass
class Folder:
    """A cold store's objects, with the same methods as `Seaweed` has for its own."""

    root: Path

    def read(self, key: str) -> bytes:
        return (self.root / key).read_bytes()

    def write(self, key: str, data: bytes) -> None:
        (self.root / key).write_bytes(data)

    def remove(self, key: str) -> None:
        (self.root / key).unlink()

    def keys(self, folder: str) -> list[str]:
        paths = (self.root / folder).rglob("*")
        return [str(path.relative_to(self.root)) for path in paths if path.is_file()]


def fill(engram: Engram, *options: Argument) -> None:
    engram.add("-", *options, stdin=documents(TEXTS))


def freeze(engram: Engram, *options: Argument) -> None:
    fill(engram)
    assert engram.json("gc", *AT_ONCE, *options)["cooled"] == len(TEXTS)


def census(engram: Engram) -> tuple[int, int]:
    """The passages with warm KV, and those with cold."""
    stats = engram.stats()
    return stats["passages_with_kv"], stats["cold"]["passages"]


def restored_all(engram: Engram, answer: Record) -> bool:
    return answer["tokens"]["restored"] > engram.stats()["tokens"]
