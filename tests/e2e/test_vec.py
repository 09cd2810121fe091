"""`engram vec`: its answers, against NumPy's."""

import fcntl
import subprocess

import numpy as np
import pytest

from cli import Engram, finish
from vectors import build, exact, gaussian, nearest, recall, save, search

VECTORS, QUERIES = gaussian(600), gaussian(20, seed=1)
DEEP = ("--rerank-depth", 100)  # with --rerank float, enough to miss nothing


@pytest.mark.parametrize("metric", ["cosine", "ip", "l2"])
def test_metrics(engram: Engram, metric: str) -> None:
    vectors = VECTORS * np.linspace(0.5, 2, len(VECTORS), dtype="f4")[:, None]  # so they differ
    rows, scores = exact(vectors, QUERIES, metric)
    build(engram, vectors, "--metric", metric)
    assert recall(search(engram, QUERIES)["ids"], rows) > 0.8
    build(engram, vectors, "--metric", metric, "--rerank", "float")
    found = search(engram, QUERIES, *DEEP)
    assert found["ids"] == rows.tolist()
    assert np.allclose(found["scores"], scores, rtol=1e-5)
    assert not engram.has_store()


def test_more_bits_find_more(engram: Engram) -> None:
    def recall_with(*options: str) -> float:
        build(engram, VECTORS, *options)
        return recall(search(engram, QUERIES)["ids"], exact(VECTORS, QUERIES)[0])

    by_bits = [recall_with("--bits", bits) for bits in "124"]
    assert 0.2 < by_bits[0] < by_bits[1] < by_bits[2] < recall_with("--rerank", "sq8")


def test_rerank_depth(engram: Engram) -> None:
    build(engram, VECTORS, "--bits", 1, "--rerank", "float")
    rows = exact(VECTORS, QUERIES)[0]
    assert recall(search(engram, QUERIES, "--rerank-depth", 10)["ids"], rows) < 0.8
    assert search(engram, QUERIES, "--rerank-depth", 600, "--exhaustive")["ids"] == rows.tolist()


@pytest.mark.parametrize(
    ("method", "building", "narrow", "wide"),
    [
        ("ivf", ["--lists", 16], ["--probes", 1], ["--probes", 16]),
        ("hnsw", ["--links", 8, "--ef-build", 40], ["--ef", 10], ["--ef", 500]),
    ],
)
def test_breadth(
    engram: Engram, method: str, building: list[str], narrow: list[str], wide: list[str]
) -> None:
    info = build(engram, gaussian(5000), "--method", method, *building)
    assert (info["in_use"], info[building[0].lstrip("-")]) == (method, building[1])
    best = np.array(search(engram, QUERIES, "--exhaustive")["ids"])
    assert recall(search(engram, QUERIES, *narrow)["ids"], best) < 0.8
    assert recall(search(engram, QUERIES, *wide)["ids"], best) > 0.95


def test_options_that_do_nothing(engram: Engram) -> None:
    build(engram, VECTORS, "--method", "scan")
    for option in ("--probes", "--ef", "--rerank-depth"):
        outcome = engram.run("vec", "search", "index", "v.npy", "-k1", option, 20)
        assert f"{option} has no effect" in outcome.warnings


def test_batches_and_threads_change_nothing(engram: Engram) -> None:
    build(engram, VECTORS)
    alone = search(engram, QUERIES)
    assert search(engram, QUERIES, "--batch") == alone
    assert search(engram, QUERIES, "--batch", "--threads", 3) == alone


def test_k_above_the_rows(engram: Engram) -> None:
    build(engram, VECTORS[:7])
    found = search(engram, QUERIES, "-k", 2**31 - 1, "--batch")
    assert [sorted(ids) for ids in found["ids"]] == [list(range(7))] * len(QUERIES)


def test_ids_are_exact(engram: Engram) -> None:
    ids = [0, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1]
    build(engram, VECTORS[:5], "--ids", save(engram, "ids.npy", np.array(ids, "u8")))
    assert nearest(engram, VECTORS[:5]) == ids
    table = engram.run("vec", "search", "index", "v.npy", "-k1").out.splitlines()
    assert [int(line.split("\t")[1]) for line in table[1:]] == ids
    engram.run("vec", "remove", "index", 2**64 - 1, 2**53 + 1)
    assert sorted(search(engram, QUERIES[0])["ids"][0]) == [0, 2**63 - 1, 2**63]


def test_allow(engram: Engram) -> None:
    build(engram, VECTORS, "--rerank", "float")
    allowed = save(engram, "allow.npy", [*range(0, 600, 7), 7, 9999])
    found = search(engram, QUERIES, "--allow", allowed, *DEEP)
    assert found["ids"] == (exact(VECTORS[::7], QUERIES)[0] * 7).tolist()
    assert search(engram, QUERIES[:2], "--allow", engram.write("none", ""))["ids"] == [[], []]


def test_add_and_remove(engram: Engram) -> None:
    assert build(engram, VECTORS[:0], "--rerank", "float")["rows"] == 0
    assert search(engram, QUERIES[:1]) == {"ids": [[]], "scores": [[]]}
    for start in (0, 300):
        added = engram.json("vec", "add", "index", save(engram, "v.npy", VECTORS[start:][:300]))
        assert (added["added"], added["rows"]) == (300, start + 300)
    removed = engram.json("vec", "remove", "index", "--ids", save(engram, "x.npy", np.arange(100)))
    assert (removed["removed"], removed["rows"]) == (100, 500)
    assert (
        search(engram, QUERIES, *DEEP)["ids"] == (exact(VECTORS[100:], QUERIES)[0] + 100).tolist()
    )

    engram.json(
        "vec", "add", "index", save(engram, "v.npy", QUERIES[:2]), "--ids=-", stdin="5\n900"
    )
    engram.json("vec", "add", "index", save(engram, "v.npy", QUERIES[2]))
    assert nearest(engram, QUERIES[:3]) == [5, 900, 901]
    assert engram.json("vec", "info", "index")["next_id"] == 902
    assert engram.json("vec", "add", "index", "v.npy", "--ids=-", stdin=str(2**63))["next_id"] == (
        2**63 + 1
    )


def test_writers_take_turns(engram: Engram) -> None:
    build(engram, VECTORS)
    for process in [engram.start("vec", "add", "index", "v.npy") for _ in range(4)]:
        finish(process)
    assert engram.json("vec", "info", "index")["rows"] == 5 * len(VECTORS)


def test_building_waits_its_turn(engram: Engram) -> None:
    build(engram, VECTORS)
    with (engram.folder / "index").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        process = engram.start("vec", "build", save(engram, "w.npy", QUERIES), "index")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
    finish(process)
    assert engram.json("vec", "info", "index")["rows"] == len(QUERIES)


def test_optimising_erases_removed_rows(engram: Engram) -> None:
    build(engram, VECTORS, "--rerank", "float")
    secret = VECTORS[7].astype(np.float32).tobytes()
    engram.json("vec", "remove", "index", "7")
    assert secret in (engram.folder / "index").read_bytes()
    assert engram.json("vec", "optimise", "index")["rows"] == len(VECTORS) - 1
    assert secret not in (engram.folder / "index").read_bytes()


def test_info(engram: Engram) -> None:
    asked = {
        "metric": "l2",
        "bits": 2,
        "lane": "fh16",
        "rerank": "sq8",
        "method": "scan",
        "seed": 7,
    }
    built = build(engram, VECTORS, *(f"--{name}={value}" for name, value in asked.items()))
    info = engram.json("vec", "info", "index")
    assert built == info | {"added": 600}
    assert info.items() >= (asked | {"rows": 600, "dimensions": 48, "in_use": "scan"}).items()
    assert info["bytes"]["file"] == (engram.folder / "index").stat().st_size
    assert 0 < info["bytes"]["codes"] < info["bytes"]["file"]


def test_what_people_read(engram: Engram) -> None:
    def vec(*arguments: str) -> str:
        return engram.run("vec", *arguments).out

    save(engram, "v.npy", np.array([[3.0, 4.0], [0.0, 1.0]]))
    built = vec("build", "v.npy", "index", "--rerank=float")
    assert built.startswith("Indexed 2 vectors of 2 dimensions in ")
    table = "query\tid\tscore\n0\t0\t1\n0\t1\t0.8\n1\t1\t1\n1\t0\t0.8\n"
    assert vec("search", "index", "v.npy") == table
    assert vec("add", "index", "v.npy") == "Added 2 vectors; the index has 4.\n"
    assert vec("remove", "index", "0") == "Removed 1 vector; the index has 3.\n"
    assert vec("info", "index").startswith("Vectors     3\nDimensions  2\nMetric      cosine\n")
    ms = engram.json("vec", "search", "index", "v.npy")["ms"]
    assert ms.keys() == {"p50", "p99", "load", "total"} and ms["p50"] <= ms["p99"] <= ms["total"]
