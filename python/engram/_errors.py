"""One exception for each of the library's statuses."""


class EngramError(Exception):
    """The base of Engram's exceptions."""


class OutOfMemoryError(EngramError, MemoryError):
    """The library could not allocate memory."""


class FileError(EngramError, OSError):
    """A file could not be read or written."""


class DiskFullError(FileError):
    """There is no room on the disk."""


class CorruptError(EngramError):
    """Stored or downloaded bytes are damaged."""


class InvalidError(EngramError, ValueError):
    """An argument or an input file is malformed."""


class NotFoundError(EngramError, LookupError):
    """There is no such file, document, row or model, or nothing is stored yet."""


class LimitError(EngramError, ValueError):
    """The input passes a limit, which the message names."""


class UnsupportedError(EngramError):
    """The input is well-formed, but beyond this version."""


class NetworkError(EngramError, ConnectionError):
    """A download or a remote store failed."""


class ModelError(EngramError):
    """llama.cpp could not load or run the model."""


class CancelledError(EngramError):
    """The call was stopped, since its Memory or its Stream was closed."""


class ConflictError(EngramError):
    """Another writer is in the way, or came first."""


class ClosedError(EngramError, ValueError):
    """The object is closed, or belongs to the process that this one was forked from."""


class EngramWarning(RuntimeWarning):
    """Something went wrong, and Engram did something else instead."""


BY_STATUS: dict[int, type[EngramError]] = {
    1: OutOfMemoryError,
    2: FileError,
    3: DiskFullError,
    4: CorruptError,
    5: InvalidError,
    6: NotFoundError,
    7: LimitError,
    8: UnsupportedError,
    9: NetworkError,
    10: ModelError,
    11: CancelledError,
    12: ConflictError,
}
