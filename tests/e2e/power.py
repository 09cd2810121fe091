"""What a power cut could leave, worked out from a journal of all that a program did to a disk.

Only what POSIX promises is kept. A file's bytes and size are safe once it has been synced, and a
name once its folder has been, so a file can be synced and still be lost. Of the rest, any sectors
and any changes of name may have reached the disk, in any order, though a rename is never torn.
What a failed sync should have written never arrives, as on Linux, even if a later sync succeeds.
"""

import random
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

SECTOR = 512

# The bytes of each file, by its relative path. A folder has None, and comes before its contents.
Image = dict[str, bytes | None]

# Whether one unsynced change, which is to "data" or to "names", reached the disk.
Luck = Callable[[str], bool]


def photograph(root: Path) -> Image:
    return {
        str(path.relative_to(root)): None if path.is_dir() else path.read_bytes()
        for path in sorted(root.rglob("*"))
    }


def restore(root: Path, image: Image) -> None:
    shutil.rmtree(root)
    root.mkdir()
    for name, content in image.items():
        if content is None:
            (root / name).mkdir()
        else:
            (root / name).write_bytes(content)


@dataclass
class Event:
    kind: str
    path: PurePath
    number: int  # an offset or a size
    n_printed: int  # the bytes of standard output by then
    data: bytes


@dataclass
class File:
    synced: bytes = b""
    pending: list[tuple[int, bytes | None]] = field(default_factory=list)  # None sets the size

    def write(self, at: int, data: bytes) -> None:
        while data:
            n = SECTOR - at % SECTOR
            self.pending.append((at, data[:n]))
            at, data = at + n, data[n:]

    def left(self, luck: Luck) -> bytes:
        if not self.pending:
            return self.synced
        content = bytearray(self.synced)
        for at, data in self.pending:
            if luck("data"):
                content += bytes(max(0, at - len(content)))
                content[at : None if data is None else at + len(data)] = data or b""
        return bytes(content)


@dataclass
class Folder:
    synced: dict[str, "File | Folder"] = field(default_factory=dict)
    pending: list[dict[str, "File | Folder | None"]] = field(default_factory=list)  # None removes

    def left(self, luck: Luck) -> dict[str, "File | Folder"]:
        names: dict[str, File | Folder | None] = dict(self.synced)
        for change in self.pending:
            if luck("names"):
                names |= change
        return {name: node for name, node in names.items() if node}


def everything(_: str) -> bool:
    return True


def nothing(_: str) -> bool:
    return False


def by_chance(seed: int) -> Luck:
    """The odds vary, since a write of many sectors is seldom whole at even odds."""
    chance = random.Random(seed)
    odds = {"data": chance.choice((0.1, 0.5, 0.9, 0.99)), "names": chance.choice((0.5, 0.9))}
    return lambda kind: chance.random() < odds[kind]


def fates(seed: int) -> dict[str, Luck]:
    return {
        "only the process died": everything,
        "all that was unsynced was lost": nothing,
        "unsynced data was lost": lambda kind: kind == "names",
        "unsynced names were lost": lambda kind: kind == "data",
        **{f"some was lost, with seed {n}": by_chance(n) for n in (2 * seed, 2 * seed + 1)},
    }


class Disk:
    def __init__(self, image: Image) -> None:
        self.root = Folder()
        for name, content in image.items():
            path = PurePath(name)
            self.folder(path.parent).synced[path.name] = (
                Folder() if content is None else File(content)
            )

    def folder(self, path: PurePath) -> Folder:
        found = self.find(path)
        assert isinstance(found, Folder), path
        return found

    def find(self, path: PurePath) -> File | Folder:
        return self.folder(path.parent).left(everything)[path.name] if path.name else self.root

    def apply(self, event: Event) -> None:
        path = event.path
        if path.name.endswith(" (deleted)"):
            return
        names = self.folder(path.parent).pending
        match event.kind, None if event.kind in ("create", "mkdir") else self.find(path):
            case "create", _:
                names.append({path.name: File()})
            case "mkdir", _:
                names.append({path.name: Folder()})
            case "unlink", _:
                names.append({path.name: None})
            case "rename", node:
                target = PurePath(event.data.decode())
                assert target.parent == path.parent
                names.append({path.name: None, target.name: node})
            case "write", File() as file:
                file.write(event.number, event.data)
            case "truncate", File() as file:
                file.pending.append((event.number, None))
            case "sync", (File() | Folder()) as node:
                node.synced, node.pending = node.left(everything), []
            case "failed sync", File() as file:
                file.pending = []
            case "failed sync", Folder():
                pass
            case _:
                raise AssertionError(event)

    def image(self, luck: Luck) -> Image:
        def walk(folder: Folder, prefix: str) -> Iterator[tuple[str, bytes | None]]:
            for name, node in sorted(folder.left(luck).items()):
                yield prefix + name, node.left(luck) if isinstance(node, File) else None
                if isinstance(node, Folder):
                    yield from walk(node, f"{prefix}{name}/")

        return dict(walk(self.root, ""))


def replay(image: Image, events: list[Event]) -> Disk:
    disk = Disk(image)
    for event in events:
        disk.apply(event)
    return disk
