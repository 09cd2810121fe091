"""Stores that cannot be written to: in a read-only folder, on a read-only mount, on a full disk."""

import errno
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from cli import Engram, documents, numbered, section
from power import photograph
from scenes import assert_no_orphans
from served import Served, document

TEXTS = {name: section(name) for name in ("alpha", "beta", "gamma")}
WRITERS = [("add", "-"), ("forget", "alpha"), ("gc",), ("feedback", "Why?", "alpha", "--right")]


def assert_can_be_read(engram: Engram) -> None:
    assert engram.found("alpha") == ["alpha"] and len(engram.ranked("alpha")) == len(TEXTS)
    assert engram.run("show", "beta").out == TEXTS["beta"]
    assert engram.ask_warned("What is alpha?")[0]["tokens"]["restored"] > 0
    assert engram.stats()["documents"] == len(engram.ids()) == len(TEXTS)
    engram.run("check")


# ---- A read-only folder


def set_modes(store: Path, folders: int, files: int) -> None:
    for path in (store, *store.rglob("*")):
        path.chmod(folders if path.is_dir() else files)


@contextmanager
def read_only(engram: Engram) -> Iterator[Engram]:
    """Root gives up its right to ignore permissions."""
    humble = ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")
    before = photograph(engram.store)
    set_modes(engram.store, 0o500, 0o400)
    try:
        yield replace(engram, wrapper=humble if os.geteuid() == 0 else ())
    finally:
        set_modes(engram.store, 0o700, 0o600)
    assert photograph(engram.store) == before


def test_a_read_only_folder(engram: Engram) -> None:
    engram.store = engram.store.with_name("100% odd? #1")
    engram.add("-", stdin=documents(TEXTS))
    with read_only(engram) as guest:
        assert_can_be_read(guest)
        guest.json("backup", "copy")
        for command in WRITERS:
            assert "the store is read-only" in guest.fails(*command, stdin="More.")


@pytest.mark.parametrize("has_index", [True, False], ids=["with its index", "alone"])
def test_a_log_in_a_read_only_folder_is_heeded(engram: Engram, has_index: bool) -> None:
    """As in a snapshot of a store that was in use."""
    engram.keep("-", stdin="Before the log began.")
    snapshot = replace(engram, store=engram.store.with_name("snapshot"))
    with closing(sqlite3.connect(engram.store / "engram.db")) as db:
        db.execute("SELECT * FROM documents").fetchall()
        engram.keep("-", "--id", "late", stdin="A zeppelin.")
        subprocess.run(["cp", "-R", engram.store, snapshot.store], check=True)
    assert b"zeppelin" not in (snapshot.store / "engram.db").read_bytes()
    if not has_index:
        (snapshot.store / "engram.db-shm").unlink()
    with read_only(snapshot) as guest:
        assert guest.found("zeppelin") == ["late"]


def test_an_old_store_in_a_read_only_folder(engram: Engram) -> None:
    shutil.copytree(Path(__file__).parents[1] / "golden/store-v2", engram.store)
    with read_only(engram) as guest:
        assert guest.found("pressure") == ["boiler"]


# ---- Real mounts, in a namespace of the test's own


@dataclass
class Mount:
    engram: Engram  # which runs inside, where its store is the mount
    root: Path  # as it is seen from outside

    def fill(self) -> None:
        filler = os.open(self.root / "filler", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        with pytest.raises(OSError) as full:
            while True:
                os.write(filler, bytes(1 << 16))
        os.close(filler)
        assert full.value.errno == errno.ENOSPC and shutil.disk_usage(self.root).free == 0


@contextmanager
def mounted(engram: Engram, *how: str | Path) -> Iterator[Mount]:
    point = engram.store.with_name("mount")
    point.mkdir()
    script = 'mount "$@" && echo && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *how, point]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout and holder.stdout.readline()
        enter = ("nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials")
        inside = replace(engram, store=point, wrapper=enter)
        yield Mount(inside, Path(f"/proc/{holder.pid}/root{point}"))


@pytest.fixture
def namespaces(exhaustive: bool) -> None:
    trial = subprocess.run("unshare --map-root-user --mount true", shell=True, capture_output=True)
    if trial.returncode != 0:
        (pytest.fail if exhaustive else pytest.skip)(f"no mount namespace: {trial.stderr!r}")


@pytest.fixture
def disk(engram: Engram, namespaces: None) -> Iterator[Mount]:
    """A store with KV, on a disk of its own that is full to the last byte."""
    engram.add("-", stdin=documents(TEXTS))
    with mounted(engram, "-t", "tmpfs", "-o", "size=16m,nr_inodes=100", "tmpfs") as mount:
        shutil.copytree(engram.store, mount.root, dirs_exist_ok=True)
        mount.fill()
        yield mount


def test_a_read_only_mount_follows_a_writer_outside(engram: Engram, namespaces: None) -> None:
    engram.add("-", stdin=documents(TEXTS))
    with mounted(engram, "--bind", "-o", "ro", engram.store) as mount:
        assert_can_be_read(mount.engram)
        assert "the store is read-only" in mount.engram.fails("forget", "alpha")
        with Served(mount.engram, "--no-read") as served:
            assert served.found("zeppelin") == []
            engram.keep("-", "--id", "late", stdin="A zeppelin.")
            assert served.found("zeppelin") == ["late"]
            engram.json("forget", "late")
            assert served.stats()["documents"] == len(TEXTS)


@pytest.mark.parametrize("is_bound", [True, False])
def test_files_are_dropped_only_while_their_disk_is_mounted(
    engram: Engram, namespaces: None, is_bound: bool
) -> None:
    how = ("--bind", engram.folder) if is_bound else ("-t", "tmpfs", "tmpfs")
    point = engram.store.with_name("mount")
    with mounted(engram, *how) as mount:
        inside = replace(mount.engram, store=engram.store)
        for name in ("README", "kept", "deleted"):
            (mount.root / name).write_text(f"The {name} file.")
        assert inside.keep(point) == {"added": 3}
        (mount.root / "deleted").unlink()
        assert inside.keep(point) == {"unchanged": 2, "removed": 1}
    (point / "README").write_text("The disk is away.")
    assert engram.keep(point) == {"updated": 1}


def test_a_full_disk_is_read_and_takes_nothing_more(disk: Mount) -> None:
    assert_can_be_read(disk.engram)
    assert "the disk is full" in disk.engram.fails("add", "-", stdin="More.")
    assert_can_be_read(disk.engram)


def test_a_disk_that_has_room_but_no_more_files(disk: Mount) -> None:
    (disk.root / "filler").unlink()
    for name in numbered("empty", os.statvfs(disk.root).f_favail):
        (disk.root / name).touch()
    assert_can_be_read(disk.engram)
    assert "the disk is full" in disk.engram.fails("add", "-", stdin="More.")
    assert disk.engram.json("forget", "alpha")["removed"] == 1


@pytest.mark.parametrize("lacking", ["reserve", "kv"])
def test_forgetting_on_a_full_disk(disk: Mount, lacking: str) -> None:
    """Either can make the room, and the reserve is then taken again."""
    if lacking == "kv":
        shutil.rmtree(disk.root / "kv")
    else:
        (disk.root / "engram.db-reserve").unlink()
        next(disk.root.glob("kv/*/*")).write_bytes(bytes(1 << 19))  # as a real model's would be
    for name in ("alpha", "beta"):
        disk.fill()
        assert disk.engram.json("forget", name)["removed"] == 1
        assert not any(name.encode() in path.read_bytes() for path in disk.root.glob("engram.db*"))
    disk.fill()
    disk.engram.json("gc")
    disk.engram.json("check")
    assert disk.engram.ids() == ["gamma"]


def test_a_disk_that_fills_and_is_cleared_under_a_server(disk: Mount, engram: Engram) -> None:
    with Served(disk.engram) as served:
        assert served.found("alpha") == ["alpha"]
        assert "full" in served.send("POST", "/v1/documents", {"text": "More."}).body.decode()
        os.truncate(disk.root / "filler", (disk.root / "filler").stat().st_size - (2 << 20))

        kept = []
        for name in numbered("note", 1000):
            if (
                served.send("POST", "/v1/documents", {"id": name, "text": section(name)}).status
                != 200
            ):
                break
            kept.append(name)
        assert 0 < len(kept) < 1000 and served.found(kept[-1]) == [kept[-1]]
        served.call("DELETE", document("alpha"))
    (disk.root / "filler").unlink()
    assert sorted(disk.engram.ids()) == sorted(["beta", "gamma", *kept])
    disk.engram.json("gc")
    disk.engram.json("check")
    shutil.rmtree(engram.store)
    shutil.copytree(disk.root, engram.store)
    assert_no_orphans(engram)
