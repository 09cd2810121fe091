"""libengram_vec as a contender."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from .arrays import Matrix
from .binding import LANES, METHODS, RERANKS, EngramError, Index
from .contender import EF_SEARCH, Contender, Facts, Save, Search, probes
from .pin import pin

KERNELS = ("avx512", "avx2", "neon", "scalar")
DEFAULT_SEED = 42


@dataclass(frozen=True)
class Engram(Contender):
    binary: Path
    method: str = "auto"
    bits: int = 4
    lane: str = "Base"
    rerank: str = "none"
    seed: int = DEFAULT_SEED
    every_kernel: bool = False  # or else only the fastest
    breadths: tuple[int, ...] = EF_SEARCH

    library = "engram"

    @property
    def name(self) -> str:
        parts = {
            self.method: True,
            "1 bit" if self.bits == 1 else f"{self.bits} bits": self.bits != 4,
            self.lane: self.lane != "Base",
            f"{self.rerank} rerank": self.rerank != "none",
            f"seed {self.seed}": self.seed != DEFAULT_SEED,
        }
        return ", ".join(part for part, shown in parts.items() if shown)

    @property
    def version(self) -> str:
        return hashlib.sha256(self.binary.read_bytes()).hexdigest()[:12]

    @property
    def exhaustive(self) -> bool:
        """Whatever `auto` picks has to keep the recall of a scan."""
        return self.method not in ("ivf", "hnsw")

    def create(self, dim: int, threads: int) -> Index:
        return Index(
            self.binary,
            dim,
            n_threads=threads,
            bits=self.bits,
            method=METHODS.index(self.method),
            lane=LANES.index(self.lane),
            rerank=RERANKS.index(self.rerank),
            seed=self.seed,
        )

    def build(self, base: Matrix, threads: int) -> Save:
        index = self.create(base.shape[1], threads)
        index.add(base)
        return index.save

    def runs(self, kernels: str) -> bool:
        try:
            Index(self.binary, 64, kernels=kernels.encode())
        except EngramError:
            return False
        return True

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        index = Index(self.binary, path, n_threads=threads)
        pin(path)
        info = index.describe()
        if self.method == "hnsw":
            return {f"ef {ef}": index.searcher(ef_search=ef) for ef in self.breadths}
        if self.method == "ivf":
            sweep = {f"n_probes {n}": index.searcher(n_probes=n) for n in probes(info.n_lists)}
            return {**sweep, "default": index.searcher()}
        searches = {info.kernels.decode(): index.searcher()}
        for name in KERNELS:
            if self.every_kernel and name not in searches and self.runs(name):
                other = Index(self.binary, path, n_threads=threads, kernels=name.encode())
                searches[name] = other.searcher()
        return searches

    def describe(self, path: Path) -> Facts:
        info = Index(self.binary, path, n_threads=1).describe()
        remarks = {
            f"uses {METHODS[info.in_use]}": info.in_use != info.method,
            f"{info.n_components} components": info.n_components,
            f"{info.n_probes} of {info.n_lists} lists by default": info.n_lists,
        }
        remark = ", ".join(text for text, shown in remarks.items() if shown)
        if self.rerank == "none":
            return Facts(path.stat().st_size, remark=remark)
        return Facts(info.n_code_bytes, info.n_rerank_bytes, remark)
