"""engram.VectorIndex."""

import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engram import ClosedError, CorruptError, InvalidError, NotFoundError, VectorIndex

ROWS = np.random.default_rng(1).standard_normal((2000, 64), np.float32)
QUERIES = np.random.default_rng(2).standard_normal((20, 64), np.float32)


@pytest.fixture
def index():
    with VectorIndex(64, threads=1) as made:
        made.add(ROWS)
        yield made


@pytest.mark.parametrize("metric", ["cosine", "inner_product", "l2"])
def test_reranked_scores_are_numpys(metric):
    index = VectorIndex(64, metric=metric, rerank="float")
    index.add(ROWS)
    products = QUERIES @ ROWS.T
    exact = {
        "inner_product": products,
        "cosine": products / np.outer(*(np.linalg.norm(m, axis=1) for m in (QUERIES, ROWS))),
        "l2": np.square(QUERIES[:, None] - ROWS).sum(axis=2),
    }[metric]
    ids, scores = index.search(QUERIES, 3, exhaustive=True)
    assert (index.dim, index.metric, ids.dtype, scores.dtype) == (64, metric, "uint64", "float32")
    np.testing.assert_array_equal(ids, np.argsort(exact if metric == "l2" else -exact)[:, :3])
    np.testing.assert_allclose(scores, np.take_along_axis(exact, ids.astype(int), 1), rtol=1e-4)


@pytest.mark.parametrize(
    ("method", "options", "arguments"),
    [("ivf", {"probes": 2}, ["--probes", 2]), ("hnsw", {"ef_search": 10}, ["--ef", 10])],
)
def test_files_and_answers_are_the_commands(engram, method, options, arguments):
    np.save(engram.folder / "rows.npy", ROWS)
    np.save(engram.folder / "queries.npy", QUERIES)
    engram.json("vec", "build", "rows.npy", "theirs", "--method", method, "--bits", 2)
    expected = engram.json("vec", "search", "theirs", "queries.npy", *arguments)["ids"]

    index = VectorIndex(64, method=method, bits=2)
    index.add(ROWS)
    index.save(engram.folder / "ours")
    assert engram.json("vec", "search", "ours", "queries.npy", *arguments)["ids"] == expected
    with VectorIndex.open(engram.folder / "theirs") as opened:
        assert opened.search(QUERIES, **options).ids.tolist() == expected
        assert opened.search(QUERIES).ids.tolist() != expected


def test_shapes_follow_the_queries_and_the_rows():
    index = VectorIndex(64)
    assert index.search(QUERIES).ids.shape == (20, 0)
    index.add(ROWS[:2])
    index.add(ROWS[2])
    assert index.search(QUERIES, 10**15).scores.shape == (20, 3)
    assert index.search(ROWS[2], 1).ids.tolist() == [2]
    assert index.search(QUERIES[:0], 2).ids.shape[0] == 0


def test_ids_use_all_64_bits_and_can_be_removed_or_allowed():
    index, ids = VectorIndex(64), [1, 2**63 + 1, 2**64 - 2]
    index.add(ROWS[:3], ids)
    assert index.search(ROWS[:3], 1).ids[:, 0].tolist() == ids
    assert index.search(ROWS[0], allowed={ids[1], 99}).ids.tolist() == [ids[1]]
    assert index.search(ROWS[0], allowed=[]).ids.tolist() == []
    with pytest.raises(NotFoundError):
        index.remove([1, 5])
    index.remove(np.int32(1))
    index.optimise()
    assert sorted(index.search(ROWS[0]).ids.tolist()) == ids[1:]


def test_any_layout_or_type_of_array_gives_the_same_answer(index):
    unaligned = np.frombuffer(b"." + QUERIES.tobytes(), np.float32, offset=1).reshape(20, 64)
    strided = np.repeat(QUERIES, 2, axis=1)[:, ::2]
    forms = [QUERIES.astype(">f4"), QUERIES.astype(float), np.asfortranarray(QUERIES)]
    for form in [*forms, QUERIES.tolist(), unaligned, strided]:
        np.testing.assert_array_equal(index.search(form).ids, index.search(QUERIES).ids)


def test_arrays_are_not_copied(tmp_path):
    """NumPy reports its allocations to tracemalloc, and the library does not."""
    np.save(tmp_path / "rows.npy", np.tile(ROWS, (25, 1)))
    rows, ids = np.load(tmp_path / "rows.npy", mmap_mode="r"), np.arange(50_000)
    index = VectorIndex(64, method="scan")
    tracemalloc.start()
    try:
        index.add(rows, ids)
        adding = tracemalloc.get_traced_memory()[1]
        found = index.search(rows[:2000], 10, allowed=ids[:100])
        searching = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert adding < ids.nbytes / 4
    assert 1 <= searching / (found.ids.nbytes + found.scores.nbytes) < 1.25


def test_the_gil_is_released():
    """With no switches forced, this thread can run during the add only if that lets go of it."""
    index, overlapped = VectorIndex(64, method="hnsw", threads=1), False
    rows = np.random.default_rng(3).standard_normal((5000, 64), np.float32)
    adder = threading.Thread(target=index.add, args=(rows,))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        adder.start()
        while adder.is_alive() and not overlapped:
            overlapped = index._n_calls == 1 and len(index) == 0
    finally:
        sys.setswitchinterval(interval)
    adder.join()
    assert overlapped


def test_closing_waits_for_other_threads_searches(index):
    expected, searching = index.search(QUERIES).ids, threading.Barrier(4)

    def search():
        searching.wait()
        while True:
            np.testing.assert_array_equal(index.search(QUERIES).ids, expected)

    with ThreadPoolExecutor(3) as pool:
        searches = [pool.submit(search) for _ in range(3)]
        searching.wait()
        index.search(ROWS)
        index.close()
    assert [type(each.exception()) for each in searches] == [ClosedError] * 3


@pytest.mark.parametrize(
    ("use", "error", "words"),
    [
        (lambda i: i.add(ROWS[:, :5]), InvalidError, "64"),
        (lambda i: i.add(ROWS[None]), InvalidError, "shape"),
        (lambda i: i.add(ROWS * 1j), TypeError, "real numbers"),
        (lambda i: i.add(ROWS * np.nan), InvalidError, "."),
        (lambda i: i.add(ROWS[:2], [5000]), InvalidError, "2 vectors, but 1 ids"),
        (lambda i: i.add(ROWS[0], [-1]), InvalidError, "from 0"),
        (lambda i: i.add(ROWS[0], np.array([-1])), InvalidError, "from 0"),
        (lambda i: i.add(ROWS[0], np.array([5000.5])), TypeError, "integers"),
        (lambda i: i.remove([1.0]), TypeError, "integer"),
        (lambda i: i.search(ROWS[0], 0), InvalidError, "at least 1"),
        (lambda i: i.search(ROWS[0, :5]), InvalidError, "64"),
        (lambda i: i.save("a\0b"), InvalidError, "NUL"),
        (lambda i: VectorIndex(-1), InvalidError, "-1 dimensions"),
        (lambda i: VectorIndex(8, bits=3), InvalidError, "bits"),
        (lambda i: VectorIndex.open("/nonexistent"), NotFoundError, "nonexistent"),
    ],
)
def test_bad_arguments_are_refused_and_change_nothing(index, use, error, words):
    with pytest.raises(error, match=words):
        use(index)
    assert len(index) == len(ROWS)


def test_a_damaged_file_is_refused(index, tmp_path):
    index.save(tmp_path / "index")
    (tmp_path / "cut").write_bytes((tmp_path / "index").read_bytes()[:-100])
    with pytest.raises(CorruptError, match="cut"):
        VectorIndex.open(tmp_path / "cut")
