"""Fixtures. The environment gives:

ENGRAM_BIN           the program
LLAMA_SOURCE         the pinned source of llama.cpp, for its vocabularies and chat templates
ENGRAM_TEST_THREADS  optional: by default, one for a tiny model and every core for the real one
"""

import os
import signal
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

pytest.register_assert_rewrite("agent", "cli", "installed", "rig", "scenes", "served", "talk")

import tiny  # noqa: E402
from cli import Engram  # noqa: E402
from families.calm import Calm, write  # noqa: E402
from hub import Hub  # noqa: E402
from postgres import Postgres  # noqa: E402
from rig import Rig  # noqa: E402
from seaweed import Seaweed  # noqa: E402
from server import BUILDS  # noqa: E402


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--postgres", action="store_true", help="keep the stores in PostgreSQL")
    parser.addoption("--exhaustive", action="store_true", help="try every fault, and 1,000 kills")


def pytest_sessionstart() -> None:
    """A shell's background jobs ignore SIGINT, and so would every command that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["ENGRAM_LIBRARY_DIR"] = str(Path(os.environ["ENGRAM_BIN"]).resolve().parent / "lib")


@pytest.fixture
def exhaustive(request: pytest.FixtureRequest) -> bool:
    return bool(request.config.getoption("exhaustive"))


@pytest.fixture(scope="session")
def models(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("models").resolve()
    tiny.write_all(folder)
    return folder


@pytest.fixture(scope="session")
def calm(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write(Calm, tmp_path_factory.mktemp("calm") / "calm.gguf")


@pytest.fixture(scope="session")
def seaweed() -> Iterator[Seaweed]:
    with closing(Seaweed()) as service:
        yield service


@pytest.fixture
def s3(seaweed: Seaweed, engram: Engram) -> Seaweed:
    """It is running, whatever an earlier test did to it, and is the program's only endpoint."""
    seaweed.start()
    engram.env |= seaweed.env
    return seaweed


@pytest.fixture(scope="session")
def cluster() -> Iterator[Postgres]:
    with Postgres(["fsync=off", "full_page_writes=off"]) as server:
        yield server


@pytest.fixture
def postgres(cluster: Postgres) -> Iterator[Postgres]:
    yield cluster
    cluster.drop_databases()


@pytest.fixture(scope="session")
def empty_hub() -> Iterator[Hub]:
    with Hub() as hub:
        yield hub


@pytest.fixture(scope="session")
def private_env(tmp_path_factory: pytest.TempPathFactory, empty_hub: Hub) -> dict[str, str]:
    """None of the user's settings or files. Tests share the cache, so a model is studied once."""
    home = tmp_path_factory.mktemp("home")
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AWS_", "ENGRAM_", "HF_", "PG", "XDG_"))
        and not name.lower().endswith("_proxy")
    }
    return env | {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "HF_ENDPOINT": empty_hub.url,
    }


@pytest.fixture
def engram(
    tmp_path: Path, private_env: dict[str, str], models: Path, request: pytest.FixtureRequest
) -> Engram:
    """The program with a tiny Llama, an empty folder to work in, and no store yet."""
    root = tmp_path.resolve()
    (root / "work").mkdir()
    threads = os.environ.get("ENGRAM_TEST_THREADS", "1")
    server = request.getfixturevalue("postgres") if request.config.getoption("postgres") else None
    env, model = dict(private_env), models / "llama.gguf"
    return Engram(root / "work", root / "store", env, threads, model, server=server)


@pytest.fixture(params=BUILDS)
def rig(engram: Engram, request: pytest.FixtureRequest) -> Iterator[Rig]:
    """For a proxy, with each build of llama-server."""
    with Rig(engram, request.param) as made:
        yield made
