"""What every index in a comparison offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .arrays import Ids, Matrix

K = 10
EF_BUILD = 100  # Engram's default, given to every graph
EF_SEARCH = (10, 16, 32, 64, 128, 256, 512)

Search = Callable[[Matrix], Ids]  # each query's best K rows, best first
Save = Callable[[Path], object]


def probes(lists: int) -> list[int]:
    """How many of an IVF index's lists to search: from a few, doubling, up to all or 512."""
    most = min(lists, 512)
    return [most >> shift for shift in range(7, -1, -1) if most >> shift > 1] or [1]


@dataclass(frozen=True)
class Facts:
    n_bytes: int  # that a search needs in memory
    n_disk_bytes: int = 0  # that stay on disk, besides
    remark: str = ""


class Contender(ABC):
    """A way to index unit vectors. It is a plain value, so that it can pass to a child process."""

    @property
    @abstractmethod
    def library(self) -> str: ...

    @property
    @abstractmethod
    def name(self) -> str:
        """Names the saved index too, so it must tell apart all that are built differently."""

    @property
    @abstractmethod
    def version(self) -> str:
        """A saved index is built again when this changes."""

    @property
    def exhaustive(self) -> bool:
        """Whether it stands for a search of every row, and so is timed in batches too."""
        return False

    @property
    def label(self) -> str:
        return f"{self.library} {self.name}"

    @abstractmethod
    def build(self, base: Matrix, threads: int) -> Save: ...

    @abstractmethod
    def open(self, path: Path, threads: int) -> dict[str, Search]:
        """A search for each setting that is worth timing, by the setting's name."""

    def describe(self, path: Path) -> Facts:
        return Facts(path.stat().st_size)
