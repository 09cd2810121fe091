"""libengram_vec, over NumPy's arrays."""

import operator
import threading
import weakref
from ctypes import POINTER, c_float, c_size_t, c_uint64
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi, _arguments
from ._arguments import StrPath, choice, count
from ._errors import ClosedError, InvalidError
from ._library import call, function

Metric = Literal["cosine", "inner_product", "l2"]


class Neighbours(NamedTuple):
    """Best first, with a row for each query. Under "l2" a score is a squared distance."""

    ids: NDArray[np.uint64]
    scores: NDArray[np.float32]


def _floats(values: ArrayLike, what: str) -> NDArray[np.float32]:
    """The array itself, if C can read it as it is."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{what} must hold real numbers, not {array.dtype}")
    if array.ndim not in (1, 2):
        raise InvalidError(f"{what} must be a vector or a matrix, not of shape {array.shape}")
    return np.require(array, np.float32, ("C", "A"))


def _ids(values: ArrayLike, what: str) -> NDArray[np.uint64]:
    if isinstance(values, list | tuple | range | set | frozenset):
        # NumPy would make floats of a list that has ids on both sides of 2**63.
        numbers = [operator.index(cast(int, value)) for value in values]
        if not all(0 <= number < 2**64 for number in numbers):
            raise InvalidError(f"{what} must be from 0 to 2**64 - 1")
        return np.array(numbers, np.uint64)
    array = np.atleast_1d(values)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{what} must hold integers, not {array.dtype}")
    if array.ndim != 1:
        raise InvalidError(f"{what} must be a vector, not of shape {array.shape}")
    if array.dtype.kind == "i" and array.size and array.min() < 0:
        raise InvalidError(f"{what} must be from 0 to 2**64 - 1")
    unsigned = array.view(np.uint64) if array.dtype == np.int64 else array
    return np.require(unsigned, np.uint64, ("C", "A"))


def _address(array: NDArray[Any]) -> Any:
    """It keeps the array alive."""
    return array.ctypes.data_as(POINTER(c_float if array.dtype == np.float32 else c_uint64))


class VectorIndex:
    """Nearest neighbours among vectors that are kept at 4, 2 or 1 bits a dimension.

    C-contiguous float32 arrays are read where they lie, and others are converted first. Calls
    release the GIL, and any number of threads may make them at once.
    """

    def __init__(
        self,
        dim: int,
        *,
        metric: Metric = "cosine",
        bits: Literal[1, 2, 4] = 4,
        method: Literal["auto", "scan", "fitted", "ivf", "hnsw"] = "auto",
        rerank: Literal["none", "sq8", "float"] = "none",
        threads: int | None = None,
    ) -> None:
        """Makes an empty index in memory."""
        options = _abi.engram_vec_options(
            metric=choice(metric, _abi.METRICS, "metric"),
            bits=count(bits, "bits"),
            method=choice(method, _abi.METHODS, "method"),
            rerank=choice(rerank, _abi.RERANKS, "rerank"),
            n_threads=count(threads, "threads"),
        )
        if not 0 < operator.index(dim) < 2**32:
            raise InvalidError(f"a vector cannot have {dim} dimensions")
        self._start("vec_create", operator.index(dim), options)

    @classmethod
    def open(cls, path: StrPath, *, threads: int | None = None) -> "VectorIndex":
        """Maps a saved index. Changes reach the file only when saved."""
        options = _abi.engram_vec_options(n_threads=count(threads, "threads"))
        index = cls.__new__(cls)
        index._start("vec_open", _arguments.path(path, "path"), options)
        return index

    @property
    def dim(self) -> int:
        return int(self._describe().dim)

    @property
    def metric(self) -> Metric:
        return cast(Metric, _abi.METRICS[self._describe().metric])

    def __len__(self) -> int:
        return int(self._describe().n_rows)

    def add(self, vectors: ArrayLike, ids: ArrayLike | None = None) -> None:
        """Adds a vector or a matrix's rows, all or none. Ids follow the largest so far, or 0."""
        rows = np.atleast_2d(_floats(vectors, "vectors"))
        numbers = None if ids is None else _ids(ids, "ids")
        if numbers is not None and len(numbers) != len(rows):
            raise InvalidError(f"there are {len(rows)} vectors, but {len(numbers)} ids")
        named = None if numbers is None else _address(numbers)
        self._call("vec_add", _address(rows), *rows.shape, named, None)

    def remove(self, ids: ArrayLike) -> None:
        """Removes rows, all or none."""
        numbers = _ids(ids, "ids")
        self._call("vec_remove", _address(numbers), len(numbers))

    def search(
        self,
        queries: ArrayLike,
        k: int = 10,
        *,
        allowed: ArrayLike | None = None,
        probes: int | None = None,
        ef_search: int | None = None,
        exhaustive: bool = False,
    ) -> Neighbours:
        """Finds each query's best `k` rows, or all if they are fewer, among any ids `allowed`.

        A single vector gets vectors back, and a matrix matrices.
        """
        given = _floats(queries, "queries")
        rows = np.atleast_2d(given)
        options = _abi.engram_vec_search_options(
            n_probes=count(probes, "probes"),
            ef_search=count(ef_search, "ef_search"),
            exhaustive=bool(exhaustive),
        )
        if allowed is not None:
            numbers = _ids(allowed, "allowed")
            options.allowed, options.n_allowed = _address(numbers), len(numbers)
            options.restricted = True

        count(k, "k")
        width = min(operator.index(k), max(len(self), 1))
        ids = np.empty((*given.shape[:-1], width), np.uint64)
        scores = np.empty(ids.shape, np.float32)
        found = c_size_t()
        outputs = _address(ids), _address(scores), found
        self._call("vec_search", _address(rows), *rows.shape, width, options, *outputs)
        return Neighbours(ids[..., : found.value], scores[..., : found.value])

    def optimise(self) -> None:
        """Drops what is left of removed rows, and brings new ones under the index's method."""
        self._call("vec_optimise")

    def save(self, path: StrPath) -> None:
        """Writes the index, so that a crash leaves the old file or the new one."""
        self._call("vec_save", _arguments.path(path, "path"))

    def close(self) -> None:
        """Waits for any calls in progress, and frees the index. It does not save."""
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: self._n_calls == 0)
            self._finaliser()

    def __enter__(self) -> "VectorIndex":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, name: str, *arguments: object) -> None:
        self._handle = POINTER(_abi.engram_vec)()
        call(name, *arguments, self._handle)
        self._finaliser = weakref.finalize(self, function("vec_close"), self._handle)
        self._finaliser.atexit = False  # a daemon thread may still be searching
        self._idle = threading.Condition()
        self._n_calls = 0
        self._closed = False

    def _call(self, name: str, *arguments: object) -> None:
        with self._idle:
            if self._closed:
                raise ClosedError("the VectorIndex is closed")
            self._n_calls += 1
        try:
            call(name, self._handle, *arguments)
        finally:
            with self._idle:
                self._n_calls -= 1
                self._idle.notify_all()

    def _describe(self) -> _abi.engram_vec_info:
        info = _abi.engram_vec_info()
        self._call("vec_describe", info)
        return info
