"""From Python's values to the library's. Whatever C would misread is refused here."""

import json
import operator
import os
import time
from collections.abc import Mapping, Sequence
from ctypes import Array, c_char_p, pointer
from datetime import datetime, timedelta
from typing import Literal

from ._abi import SIGNALS, engram_ask_options, engram_search_options
from ._errors import InvalidError

StrPath = str | os.PathLike[str]
Signal = Literal["auto", "words", "attention", "fingerprint", "embedding"]
Where = Mapping[str, str | int | float | bool | None]

_SEED_FOR_ZERO = 2**31  # to the library, 0 means a random one


def _whole(encoded: bytes, what: str) -> bytes:
    if b"\0" in encoded:
        raise InvalidError(f"{what} holds a NUL character")
    return encoded


def text(value: str, what: str) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a str, not {type(value).__name__}")
    try:
        return _whole(value.encode(), what)
    except UnicodeEncodeError:
        raise InvalidError(f"{what} holds a lone surrogate") from None


def path(value: StrPath, what: str) -> bytes:
    """Also for what may be a path: a document's id, a model or a store."""
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{what} must be a str or a path, not {type(value).__name__}")
    try:
        return _whole(os.fsencode(value), what)
    except UnicodeEncodeError:
        raise InvalidError(f"{what} cannot be encoded as a file's name") from None


def optional_text(value: str | None, what: str) -> bytes | None:
    return None if value is None else text(value, what)


def optional_path(value: StrPath | None, what: str) -> bytes | None:
    return None if value is None else path(value, what)


def strings(values: Sequence[bytes]) -> Array[c_char_p]:
    return (c_char_p * len(values))(*values)


def count(value: int | None, what: str) -> int | None:
    """To the library 0 means the default, which a caller's 0 must not."""
    if value is None:
        return None
    if operator.index(value) < 1:
        raise InvalidError(f"{what} must be at least 1, not {value}")
    return operator.index(value)


def choice(value: str, names: Sequence[str], what: str) -> int:
    if value not in names:
        raise InvalidError(f"{what} must be one of {', '.join(names)}, not {value!r}")
    return names.index(value)


def expiry(value: datetime | timedelta | None) -> int | None:
    """In seconds since 1970."""
    if value is None:
        return None
    if isinstance(value, timedelta):
        seconds = time.time() + value.total_seconds()
    elif isinstance(value, datetime):
        try:
            seconds = value.timestamp()
        except (OverflowError, ValueError) as error:
            raise InvalidError(f"expires is out of range: {error}") from error
    else:
        raise TypeError(f"expires must be a datetime or a timedelta, not {type(value).__name__}")
    return max(int(seconds), 1)  # to the library, 0 means never


def metadata(value: Mapping[str, object] | None) -> bytes | None:
    if value is None:
        return None
    try:
        return text(json.dumps(dict(value), ensure_ascii=False, allow_nan=False), "metadata")
    except ValueError as error:
        raise InvalidError(f"metadata is not JSON: {error}") from None


def _condition(key: str, value: object) -> bytes:
    if "=" in key:
        raise InvalidError(f"a key in where cannot hold '=', as {key!r} does")
    if not isinstance(value, str | int | float | None):
        raise TypeError(f"where[{key!r}] must be a single value, not a {type(value).__name__}")
    return text(f"{key}={value if isinstance(value, str) else json.dumps(value)}", "where")


def searching(
    k: int | None, space: str | None, where: Where | None, by: Signal = "auto"
) -> engram_search_options:
    conditions = [_condition(key, value) for key, value in (where or {}).items()]
    return engram_search_options(
        k=count(k, "k"),
        space=optional_text(space, "space"),
        where=strings(conditions),
        n_where=len(conditions),
        by=choice(by, SIGNALS, "by"),
    )


def asking(
    search: engram_search_options,
    *,
    document: StrPath | None = None,
    reread: bool,
    think: bool,
    max_tokens: int | None,
    temperature: float,
    seed: int | None,
) -> engram_ask_options:
    return engram_ask_options(
        search=pointer(search),
        document=optional_path(document, "document"),
        reread=bool(reread),
        think=bool(think),
        max_tokens=count(max_tokens, "max_tokens"),
        temperature=float(temperature),
        seed=_SEED_FOR_ZERO if seed == 0 else seed and operator.index(seed),
    )
