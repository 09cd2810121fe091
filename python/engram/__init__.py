"""A persistent, searchable memory for local language models, and an index of vectors."""

from ._chat import Chat
from ._errors import (
    CancelledError,
    ClosedError,
    ConflictError,
    CorruptError,
    DiskFullError,
    EngramError,
    EngramWarning,
    FileError,
    InvalidError,
    LimitError,
    ModelError,
    NetworkError,
    NotFoundError,
    OutOfMemoryError,
    UnsupportedError,
)
from ._library import version as _version
from ._memory import Memory
from ._results import Answer, Document, Hit, Hits, Progress, Stats, Tally, Turn
from ._stream import Stream
from ._vectors import Neighbours, VectorIndex

__version__ = _version()

__all__ = [
    "Answer",
    "CancelledError",
    "Chat",
    "ClosedError",
    "ConflictError",
    "CorruptError",
    "DiskFullError",
    "Document",
    "EngramError",
    "EngramWarning",
    "FileError",
    "Hit",
    "Hits",
    "InvalidError",
    "LimitError",
    "Memory",
    "ModelError",
    "Neighbours",
    "NetworkError",
    "NotFoundError",
    "OutOfMemoryError",
    "Progress",
    "Stats",
    "Stream",
    "Tally",
    "Turn",
    "UnsupportedError",
    "VectorIndex",
]

# Tracebacks and pickles then name a class as its users do.
for _name in __all__:
    globals()[_name].__module__ = __name__
