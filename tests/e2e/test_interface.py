"""Programs that were written for one release keep working with the next."""

from collections.abc import Callable, Iterator

import pytest

import interface
from cli import Engram


@pytest.mark.parametrize(
    "survey", [interface.of_c, interface.of_commands, interface.of_http, interface.of_mcp]
)
def test_an_interface_only_grows(engram: Engram, survey: Callable[[Engram], Iterator[str]]) -> None:
    interface.assert_recorded(survey.__name__.removeprefix("of_"), survey(engram))
