"""What the library hands back, copied into Python's own objects."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from ctypes import POINTER
from dataclasses import dataclass, fields
from datetime import datetime, timezone
from typing import Any, Literal, TypeVar, cast, overload

from . import _abi
from ._library import call, function

T = TypeVar("T")
Confidence = Literal["low", "medium", "high"]


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A passage. `id`, `space`, `title` and `metadata` are its document's."""

    id: str
    space: str
    title: str
    metadata: dict[str, Any]
    text: str
    lines: tuple[int, int]  # the first and the last, from 1
    score: float  # comparable within one search only
    pages: tuple[int, int] | None = None  # the first and the last, in a PDF


@dataclass(frozen=True, kw_only=True)
class Hits(Sequence[Hit]):
    """A sequence of passages, with the probability that the first is right."""

    hits: tuple[Hit, ...]
    confidence: Confidence
    probability: float

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | Sequence[Hit]:
        return self.hits[index]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)


@dataclass(frozen=True, kw_only=True)
class Answer:
    """An answer or a reply. `str()` gives its text."""

    text: str
    sources: Hits
    truncated: bool  # it was cut off, as at max_tokens
    tokens_restored: int
    tokens_evaluated: int
    tokens_generated: int

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, kw_only=True)
class Document:
    """A stored document. `Memory.list` leaves `text` None."""

    id: str
    space: str
    title: str
    metadata: dict[str, Any]
    text: str | None
    passages: int
    modified: datetime


@dataclass(frozen=True, kw_only=True)
class Turn:
    """A message of a conversation, and its reply."""

    message: str
    reply: str
    time: datetime


@dataclass(frozen=True, kw_only=True)
class Tally:
    """What a call did. The first four count documents, and `skipped` files and folders."""

    added: int
    updated: int
    unchanged: int
    removed: int
    skipped: int
    passages_read: int
    tokens_read: int
    bytes_freed: int


@dataclass(frozen=True, kw_only=True)
class Stats:
    """The size of a store. `unread` counts passages, and `tokens` those of the rest."""

    store: str
    model: str
    documents: int
    passages: int
    unread: int
    tokens: int
    text_bytes: int
    kv_bytes: int
    kv_budget: int


@dataclass(frozen=True, kw_only=True)
class Progress:
    """`total` may be an estimate, and equals `done` at the end."""

    activity: str
    done: int
    total: int
    unit: str


def decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, timezone.utc)


def _labels(item: _abi.engram_hit | _abi.engram_document) -> dict[str, Any]:
    return {
        "id": os.fsdecode(item.id),
        "space": decode(item.space),
        "title": decode(item.title),
        "metadata": json.loads(decode(item.metadata)),
    }


def _hit(item: _abi.engram_hit) -> Hit:
    lines = (item.first_line, item.last_line)
    pages = (item.first_page, item.last_page) if item.first_page else None
    return Hit(**_labels(item), text=decode(item.text), lines=lines, score=item.score, pages=pages)


def hits(result: _abi.engram_result) -> Hits:
    return Hits(
        hits=tuple(_hit(item.contents) for item in result.hits[: result.n_hits]),
        confidence=cast(Confidence, _abi.CONFIDENCES[result.confidence]),
        probability=result.probability,
    )


def answer(result: _abi.engram_result) -> Answer:
    return Answer(
        text=decode(result.answer),
        sources=hits(result),
        truncated=result.truncated,
        tokens_restored=result.n_restored,
        tokens_evaluated=result.n_evaluated,
        tokens_generated=result.n_generated,
    )


def fetch(name: str, *arguments: object, convert: Callable[[_abi.engram_result], T]) -> T:
    """Calls a function that makes an engram_result, and releases that."""
    result = POINTER(_abi.engram_result)()
    call(name, *arguments, result)
    try:
        return convert(result.contents)
    finally:
        function("result_free")(result)


def document(item: _abi.engram_document) -> Document:
    text = None if item.text is None else decode(item.text)
    return Document(
        **_labels(item), text=text, passages=item.n_passages, modified=_time(item.modified)
    )


def turn(item: _abi.engram_turn) -> Turn:
    return Turn(message=decode(item.message), reply=decode(item.reply), time=_time(item.time))


def tally(counts: _abi.engram_tally) -> Tally:
    return Tally(**{field.name: getattr(counts, f"n_{field.name}") for field in fields(Tally)})


def stats(item: _abi.engram_stats) -> Stats:
    return Stats(
        store=os.fsdecode(item.store),
        model=os.fsdecode(item.model),
        documents=item.n_documents,
        passages=item.n_passages,
        unread=item.n_unread,
        tokens=item.n_tokens,
        text_bytes=item.n_text_bytes,
        kv_bytes=item.n_passage_kv_bytes + item.n_prefix_kv_bytes,
        kv_budget=item.kv_budget,
    )
