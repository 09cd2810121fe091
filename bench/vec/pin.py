"""Keep a mapped file in memory, as the peers' indexes are: some systems evict idle file pages."""

import ctypes
import os
import sys
from functools import cache
from pathlib import Path

import numpy as np


@cache
def pin(path: Path) -> object:
    """It lasts as long as the process."""
    mapped = np.memmap(path, mode="r")
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.mlock(ctypes.c_void_p(mapped.ctypes.data), ctypes.c_size_t(mapped.size)):
        reason = os.strerror(ctypes.get_errno())
        print(f"{path} is not locked in memory ({reason}); see `ulimit -l`", file=sys.stderr)
    return mapped
