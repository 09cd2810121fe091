"""Finding the shared libraries, and calling them."""

import os
import sys
from collections.abc import Callable
from ctypes import CDLL
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ._abi import PROTOTYPES, engram_error
from ._errors import BY_STATUS, EngramError

T = TypeVar("T")

_FOLDER = Path(os.environ.get("ENGRAM_LIBRARY_DIR") or Path(__file__).parent / "lib").resolve()


@cache
def _load(name: str) -> CDLL:
    try:
        return CDLL(str(_FOLDER / (name + (".0.dylib" if sys.platform == "darwin" else ".so.0"))))
    except OSError as error:
        advice = "install the wheel, or set ENGRAM_LIBRARY_DIR to a build's lib folder"
        raise ImportError(f"{error}; {advice}") from None


@cache
def function(name: str) -> Any:
    library = _load("libengram_vec" if name.startswith("vec_") else "libengram")
    return PROTOTYPES[name]((f"engram_{name}", library))


def version() -> str:
    return str(function("version")().decode())


def call(name: str, *arguments: object) -> None:
    """Calls a function that can fail, and raises its error."""
    error = engram_error()
    if status := function(name)(*arguments, error):
        raise BY_STATUS.get(status, EngramError)(error.message.decode(errors="replace"))


def collect(name: str, *arguments: object, visitor: Any, convert: Callable[[Any], T]) -> list[T]:
    """Calls a function that ends with a visitor, and returns what it visited."""
    items: list[T] = []
    errors: list[Exception] = []

    def visit(item: Any, _user: object) -> bool:
        try:
            items.append(convert(item.contents))
        except Exception as error:  # it cannot pass through C
            errors.append(error)
        return not errors

    call(name, *arguments, visitor(visit), None)
    if errors:
        raise errors[0]
    return items
