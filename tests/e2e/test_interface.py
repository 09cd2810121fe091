"""Programs that were written for one release keep working with the next."""

import subprocess
from collections.abc import Callable, Iterator

import pytest

import interface
from cli import Engram


@pytest.mark.parametrize(
    "survey", [interface.of_c, interface.of_commands, interface.of_http, interface.of_mcp]
)
def test_an_interface_only_grows(engram: Engram, survey: Callable[[Engram], Iterator[str]]) -> None:
    interface.assert_recorded(survey.__name__.removeprefix("of_"), survey(engram))


def test_a_new_field_cannot_hide_in_an_older_callers_padding() -> None:
    """Its `size` would cover the field, whose bytes it never set."""
    source = ["#include <engram_vec.h>"]
    for name, fields in interface.structs():
        last = fields[-1].split()[-1].lstrip("*")
        end = f"offsetof({name}, {last}) + sizeof ((({name} *)0)->{last})"
        if fields[0] == "size_t size":
            source.append(f'_Static_assert({end} == sizeof({name}), "{name} ends in padding");')
    assert len(source) > 10
    compiler = ["cc", "-fsyntax-only", f"-I{interface.HEADERS[0].parent}", "-x", "c", "-"]
    subprocess.run(compiler, input="\n".join(source), text=True, check=True)
