"""The connection to PostgreSQL is cut at each request of a command, and at each reply.

Without --exhaustive, each sweep takes a seeded sample of its cases.
"""

from collections.abc import Iterator
from contextlib import closing

import pytest

from cli import Engram
from outage import ServerStage
from postgres import Postgres
from scenes import SCENES
from sweeping import choose, sweep

pytestmark = pytest.mark.slow

SAMPLE = 4


@pytest.fixture
def stage(engram: Engram, postgres: Postgres) -> Iterator[ServerStage]:
    with closing(ServerStage(engram, postgres)) as made:
        yield made


@pytest.mark.parametrize("name", ["first add", "add", "forget", "import", "chat"])
def test_a_lost_connection(stage: ServerStage, name: str, exhaustive: bool) -> None:
    """The command fails and says why, or connects again and does its work just once."""
    scene, statuses = SCENES[name](stage), set()

    def attempt(turn: int) -> None:
        scene.reset()
        run = stage.run_and_lose(turn, *scene.command, stdin=scene.stdin)
        statuses.add(run.status)
        assert run.status == 0 or (run.status == 1 and "PostgreSQL" in run.err), run.err
        scene.judge(is_acknowledged=run.status == 0)

    attempt(0)
    turns = list(range(1, stage.relay.n_turns + 1))
    failures = sweep(choose(turns, None if exhaustive else SAMPLE), attempt)
    assert not failures, "\n".join(failures)
    assert 1 in statuses
