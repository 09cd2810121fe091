"""The Python package's part of what test_interface.py holds."""

import inspect
from collections.abc import Iterator
from typing import Any

import engram
from interface import assert_recorded


def of_function(name: str, function: Any) -> Iterator[str]:
    yield name
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if each.kind is each.KEYWORD_ONLY else f"argument {place}"
        if each.name != "self":
            yield f"{name} {where}: {each.replace(annotation=each.empty)}"


def facts() -> Iterator[str]:
    for name in engram.__all__:
        kind = getattr(engram, name)
        yield from (f"{name} is a {base.__name__}" for base in kind.__bases__)
        yield from (f"{name}.{field}" for field in inspect.get_annotations(kind) if field[0] != "_")
        for member, value in vars(kind).items():
            if member == "__init__" and name in ("Memory", "VectorIndex"):
                yield from of_function(name, value)
            elif member[0] != "_" and inspect.isroutine(getattr(kind, member)):
                yield from of_function(f"{name}.{member}", getattr(kind, member))
            elif member[0] != "_":
                yield f"{name}.{member}"


def test_the_package_only_grows() -> None:
    assert_recorded("python", facts())
