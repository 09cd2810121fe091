"""As much of engram_vec.h as the benchmark needs."""

import ctypes
import os
from ctypes import (
    POINTER,
    byref,
    c_bool,
    c_char,
    c_char_p,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Ids, Matrix
from .contender import K, Search

# The enums, in the header's order.
METHODS = ("auto", "scan", "fitted", "ivf", "hnsw")
LANES = ("Base", "FH-16")
RERANKS = ("none", "sq8", "float")


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Error(ctypes.Structure):
    _fields_ = (("code", c_int), ("message", c_char * 1024))


class Sized(ctypes.Structure):
    """A struct that starts with its own size."""

    def __init__(self, **values: object) -> None:
        super().__init__(size=ctypes.sizeof(self), **values)


class Options(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("kernels", c_char_p),
        *fields(c_uint32, "n_threads max_dim"),
        ("lock", c_bool),
        *fields(c_uint32, "bits metric method lane rerank"),
        *fields(c_uint32, "n_lists n_links ef_build seed"),
    )


class SearchOptions(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("allowed", c_void_p),
        ("n_allowed", c_size_t),
        *fields(c_bool, "restricted exhaustive"),
        *fields(c_uint32, "n_probes ef_search n_rerank"),
    )


class Info(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("kernels", c_char_p),
        *fields(c_uint64, "n_rows n_code_bytes n_rerank_bytes"),
        *fields(c_uint32, "dim bits seed metric lane rerank method in_use"),
        *fields(c_uint32, "n_components n_lists n_probes n_links"),
    )


class EngramError(Exception):
    pass


@cache
def load(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path))
    pointer, size = c_void_p, c_size_t
    signatures: dict[str, list[Any]] = {
        "create": [size, pointer, pointer],
        "open": [c_char_p, pointer, pointer],
        "save": [pointer, c_char_p],
        "add": [pointer, pointer, size, size, pointer, pointer],
        "search": [pointer, pointer, size, size, size, *[pointer] * 4],
        "describe": [pointer, pointer],
    }
    for name, arguments in signatures.items():
        getattr(library, f"engram_vec_{name}").argtypes = [*arguments, POINTER(Error)]
    library.engram_vec_close.argtypes = [pointer]
    library.engram_vec_close.restype = None
    return library


class Index:
    """A new index of this dimension, or the one that is saved at this path."""

    def __init__(self, library: Path, source: int | Path, **options: object) -> None:
        self.handle, self.error = c_void_p(), Error()
        self.library = load(library)
        rest = byref(Options(**options)), byref(self.handle)
        if isinstance(source, Path):
            self.call("open", os.fsencode(source), *rest)
        else:
            self.call("create", source, *rest)

    def __del__(self) -> None:
        if self.handle:
            self.library.engram_vec_close(self.handle)

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, f"engram_vec_{name}")(*arguments, self.error):
            raise EngramError(self.error.message.decode())

    def add(self, rows: Matrix) -> None:
        rows = np.ascontiguousarray(rows, np.float32)
        self.call("add", self.handle, rows.ctypes.data, *rows.shape, None, None)

    def save(self, path: Path) -> None:
        self.call("save", self.handle, os.fsencode(path))

    def describe(self) -> Info:
        info = Info()
        self.call("describe", self.handle, byref(info))
        return info

    def searcher(self, **options: int) -> Search:
        """What can be is done beforehand, since a small search takes only microseconds."""
        function = self.library.engram_vec_search
        settings, n_found = byref(SearchOptions(**options)), byref(c_size_t())

        def search(queries: Matrix) -> Ids:
            queries = np.ascontiguousarray(queries, np.float32)
            n, dim = queries.shape
            ids = np.empty((n, K), np.int64)
            source, out = queries.ctypes.data, ids.ctypes.data
            if function(self.handle, source, n, dim, K, settings, out, None, n_found, self.error):
                raise EngramError(self.error.message.decode())
            return ids

        return search
