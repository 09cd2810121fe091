"""The libraries that a user could install instead, each at the best settings found for it.

All the vectors have unit length, so L2 and the inner product rank alike, and each index takes the
one under which it did better.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import rabitqlib
import turbovec
import usearch.index

from .arrays import Ids, Matrix
from .contender import EF_BUILD, EF_SEARCH, Contender, K, Save, Search, probes

SEED = 42


def sample(base: Matrix, rows: int) -> Matrix:
    return base[:rows]  # the data sets are already in random order


class Peer(Contender):
    @property
    def version(self) -> str:
        return metadata.version(self.library)


@dataclass(frozen=True)
class Turbovec(Peer):
    """Its threads are set by RAYON_NUM_THREADS, once for a process."""

    bits: int = 4
    calibrated: bool = True

    library = "turbovec"
    exhaustive = True

    @property
    def name(self) -> str:
        return f"{self.bits} bits" + (", calibrated" if self.calibrated else "")

    def build(self, base: Matrix, threads: int) -> Save:
        index = turbovec.TurboQuantIndex(base.shape[1], self.bits)
        if self.calibrated:
            index.calibrate(sample(base, 16_384))  # better than the 1,024 rows that it asks for
        index.add(base, chunk_size=0)  # faster than its default
        return lambda path: index.write(str(path))

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        index = turbovec.TurboQuantIndex.load(str(path))
        index.prepare()
        return {"": lambda queries: index.search(queries, K, chunk_size=0)[1]}


@dataclass(frozen=True)
class Faiss(Peer):
    """An index by its factory string."""

    factory: str
    breadths: tuple[int, ...] = EF_SEARCH
    seed: int | None = None  # of a product quantiser's k-means

    library = "faiss-cpu"

    @property
    def name(self) -> str:
        return self.factory + ("" if self.seed is None else f", seed {self.seed}")

    @property
    def exhaustive(self) -> bool:
        return "IVF" not in self.factory and "HNSW" not in self.factory

    @staticmethod
    def unwrap(index: Any) -> Any:
        if isinstance(index, faiss.IndexRefine):
            index = faiss.downcast_index(index.base_index)
        if isinstance(index, faiss.IndexPreTransform):
            index = faiss.downcast_index(index.index)
        return index

    def build(self, base: Matrix, threads: int) -> Save:
        faiss.omp_set_num_threads(threads)
        by_distance = any(part in self.factory for part in ("IVF", "RaBitQ", "SQ4", "PQ16"))
        metric = faiss.METRIC_L2 if by_distance else faiss.METRIC_INNER_PRODUCT
        index = faiss.index_factory(base.shape[1], self.factory, metric)
        inner = self.unwrap(index)
        if self.factory.endswith("SQ4"):
            # Sixteen even steps fit a Gaussian best over this range; the default is min to max.
            inner.sq.rangestat, inner.sq.rangestat_arg = faiss.ScalarQuantizer.RS_meanstd, 2.6
        if "HNSW" in self.factory:
            inner.hnsw.efConstruction = EF_BUILD
        if self.seed is not None:
            inner.pq.cp.seed = self.seed
            inner.do_polysemous_training = False  # slow, and of use only to another kind of search
        index.train(sample(base, max(16_384, 64 * getattr(inner, "nlist", 0))))
        index.add(base)
        return lambda path: faiss.write_index(index, str(path))

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        faiss.omp_set_num_threads(threads)
        index = faiss.read_index(str(path))
        inner = self.unwrap(index)
        if "RaBitQfs" in self.factory:
            inner.qb = 4  # as exact as the default of 8 bits, and no slower

        def search(queries: Matrix) -> Ids:
            ids: Ids = index.search(queries, K)[1]
            return ids

        def search_with(owner: Any, knob: str, value: int, queries: Matrix) -> Ids:
            setattr(owner, knob, value)
            return search(queries)

        def sweep(owner: Any, knob: str, values: Sequence[int]) -> dict[str, Search]:
            return {f"{knob} {n}": partial(search_with, owner, knob, n) for n in values}

        if "IVF" in self.factory:
            return sweep(inner, "nprobe", probes(inner.nlist))
        if "HNSW" in self.factory:
            return sweep(inner.hnsw, "efSearch", self.breadths)
        if "Refine" in self.factory:
            return sweep(index, "k_factor", (2, 4, 8, 16, 32))
        return {"": search}


@dataclass(frozen=True)
class RabitqIvf(Peer):
    lists: int
    bits: int = 4

    library = "rabitqlib"

    @property
    def name(self) -> str:
        return f"{'one list' if self.exhaustive else f'IVF{self.lists}'}, {self.bits} bits"

    @property
    def exhaustive(self) -> bool:
        return self.lists == 1

    def build(self, base: Matrix, threads: int) -> Save:
        index = rabitqlib.IvfIndex(base.shape[1], self.lists, nbits=self.bits, seed=SEED)
        index.add(base, num_threads=threads)
        return lambda path: index.save(path)

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        index = rabitqlib.IvfIndex.load(path)

        def search(n: int, accurate: bool, queries: Matrix) -> Ids:
            ids: Ids = index.search(queries, K, n, high_accuracy=accurate, num_threads=threads)[0]
            return ids

        # Its default for 4 bits, tables of 16 bits, is slower and seldom finds more.
        counts = probes(self.lists)
        searches: dict[str, Search] = {f"nprobe {n}": partial(search, n, False) for n in counts}
        searches[f"nprobe {counts[-1]}, high accuracy"] = partial(search, counts[-1], True)
        return searches


@dataclass(frozen=True)
class RabitqGraph(Peer):
    """HNSW, or SymphonyQG, which keeps the neighbours' sign bits beside each row."""

    symphony: bool = False
    bits: int = 4

    library = "rabitqlib"

    @property
    def name(self) -> str:
        return f"{'SymphonyQG32' if self.symphony else 'HNSW16'}, {self.bits} bits"

    @property
    def kind(self) -> Any:
        return rabitqlib.SymqgIndex if self.symphony else rabitqlib.HnswIndex

    def build(self, base: Matrix, threads: int) -> Save:
        index = self.kind(base.shape[1], nbits=self.bits, ef_construction=EF_BUILD, seed=SEED)
        index.add(base, num_threads=threads)
        return lambda path: index.save(path)

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        index = self.kind.load(path)

        def search(ef: int, queries: Matrix) -> Ids:
            ids: Ids = index.search(queries, K, ef, num_threads=threads)[0]
            return ids

        return {f"ef {ef}": partial(search, ef) for ef in EF_SEARCH}


@dataclass(frozen=True)
class Usearch(Peer):
    dtype: str

    library = "usearch"

    @property
    def name(self) -> str:
        return f"HNSW16, {self.dtype}"

    def build(self, base: Matrix, threads: int) -> Save:
        index = usearch.index.Index(
            ndim=base.shape[1], metric="cos", dtype=self.dtype, expansion_add=EF_BUILD
        )
        index.add(np.arange(len(base)), base, threads=threads)
        return lambda path: index.save(path)

    def open(self, path: Path, threads: int) -> dict[str, Search]:
        index: Any = usearch.index.Index.restore(path)

        def search(ef: int, queries: Matrix) -> Ids:
            index.expansion_search = ef
            return np.atleast_2d(index.search(queries, K, threads=min(threads, len(queries))).keys)

        return {f"ef {ef}": partial(search, ef) for ef in EF_SEARCH}
