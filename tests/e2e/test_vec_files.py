"""`engram vec`: the files that it reads, good and bad."""

import signal
from dataclasses import replace

import numpy as np
import pytest

from cli import Argument, Engram, finish
from vectors import build, fvecs, gaussian, nearest, save, search

VECTORS = gaussian(50)


def refused(engram: Engram, *arguments: Argument) -> str:
    """The error of a command that must fail, and leave every file as it was."""
    before = {path: path.read_bytes() for path in engram.folder.iterdir()}
    error = engram.fails("vec", *arguments)
    assert {path: path.read_bytes() for path in engram.folder.iterdir()} == before
    return error


def test_every_format_gives_the_same_results(engram: Engram) -> None:
    build(engram, VECTORS)
    expected = search(engram, VECTORS)
    names = [engram.write("v.fvecs", fvecs(VECTORS)).name]
    for i, dtype in enumerate(("<f2", ">f2", "<f4", ">f4", "<f8", ">f8")):
        names.append(save(engram, f"c{i}.npy", np.ascontiguousarray(VECTORS, dtype)))
        names.append(save(engram, f"f{i}.npy", np.asfortranarray(VECTORS, dtype)))
    with (engram.folder / "v3").open("wb") as file:
        np.lib.format.write_array(file, VECTORS, version=(3, 0))
    for name in [*names, "v3", "-"]:
        stdin = (engram.folder / names[-1]).read_bytes() if name == "-" else b""
        engram.json("vec", "build", name, "index", stdin=stdin)
        found = engram.json("vec", "search", "index", name, stdin=stdin)
        assert found.items() > expected.items(), name


def test_ids_as_people_save_them(engram: Engram) -> None:
    ids = [7, 120, 2**40 + 1]
    np.savetxt(engram.folder / "savetxt", ids, header="my ids")
    save(engram, "column.npy", np.array(ids, ">i8")[:, None])
    engram.write("powershell", "7\r\n120\r\n1099511627777\r\n".encode("utf-16"))
    engram.write("excel", '\ufeffid,\r\n"7",\r\n120,\r\n1099511627777,\r\n,\r\n')
    engram.write("pandas", "doc_id\n7.0\n120.0\n1099511627777.0\n")
    for name in ("savetxt", "column.npy", "powershell", "excel", "pandas"):
        build(engram, VECTORS[:3], "--ids", name)
        assert nearest(engram, VECTORS[:3]) == ids, name


def test_more_than_one_chunk(engram: Engram) -> None:
    vectors = gaussian(1100, 4096)  # a chunk is 1,024 of these
    ids = save(engram, "ids.npy", np.arange(1100) * 3)
    build(engram, np.asfortranarray(vectors), "--ids", ids, "--method", "scan")
    assert nearest(engram, vectors[[0, 1023, 1024, 1099]]) == [0, 3069, 3072, 3297]

    build(engram, vectors[:1])
    vectors[1050, 9] = np.nan
    bad = save(engram, "v.npy", vectors)
    for command in (["add"], ["search"], ["search", "--batch"]):
        error = refused(engram, *command, "index", bad)
        assert "v.npy: " in error and " 1050" in error


@pytest.mark.parametrize(("value", "words"), [(np.nan, "NaN"), (-np.inf, "infinit"), (0, "zero")])
def test_a_bad_row(engram: Engram, value: float, words: str) -> None:
    build(engram, VECTORS)
    vectors = VECTORS.copy()
    vectors[17] = value
    bad = save(engram, "bad.npy", vectors)
    for command in (["build", bad, "index"], ["add", "index", bad], ["search", "index", bad]):
        error = refused(engram, *command)
        assert "bad.npy: " in error and " 17" in error and words in error


def test_zero_is_a_vector_under_l2(engram: Engram) -> None:
    vectors = np.vstack([VECTORS, np.zeros((1, 48))])
    build(engram, vectors, "--metric", "l2")
    assert nearest(engram, vectors[50]) == [50]


def test_dimensions(engram: Engram) -> None:
    build(engram, VECTORS)
    narrow = save(engram, "narrow.npy", VECTORS[:, :40])
    for command in ("add", "search"):
        error = refused(engram, command, "index", narrow)
        assert "narrow.npy: " in error and "48" in error and "40" in error

    wide = save(engram, "wide.npy", gaussian(2, 65537))
    error = refused(engram, "build", wide, "index")
    assert "wide.npy: " in error and "--max-dim" in error
    engram.json("vec", "build", wide, "index", "--max-dim", 65537)
    assert engram.json("vec", "info", "index")["dimensions"] == 65537


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("70\n71\n70\n", "ids: duplicate id 70, in rows 0 and 2"),
        ("70\n71\n49\n", "row 2 has a duplicate id: 49"),
        ("70\n71\n", "ids: expected an id for each row of three.npy, which has 3; found 2"),
        ("70\n1.23457E+11\n72\n", 'ids: line 2: "1.23457E+11" is not an id'),
        ("70\n7\x1b[2J\n72\n", r"7\x1b[2J"),
        ("PK\3\4\0\0\0\1\2", "ids: ids must be in .npy, or in text"),
    ],
)
def test_bad_ids(engram: Engram, text: str, words: str) -> None:
    build(engram, VECTORS)
    three = save(engram, "three.npy", VECTORS[:3])
    assert words in refused(engram, "add", "index", three, "--ids", engram.write("ids", text).name)


def test_removing_what_is_not_there(engram: Engram) -> None:
    build(engram, VECTORS)
    assert "id 50" in refused(engram, "remove", "index", 3, 50)
    assert "id 3 is given twice" in refused(engram, "remove", "index", 3, 3)


def test_files_that_hold_no_vectors(engram: Engram) -> None:
    build(engram, VECTORS)
    engram.write("cut.npy", (engram.folder / "v.npy").read_bytes()[:-1])
    engram.write("cut.fvecs", fvecs(VECTORS)[:-1])
    np.savez(engram.folder / "v.npz", VECTORS)
    np.savetxt(engram.folder / "v.csv", VECTORS, delimiter=",")
    cases = {
        "cut.npy": "cut short",
        "cut.fvecs": "row 49: cut short",
        "v.npz": "this is a zip archive",
        "v.csv": "this is text",
        "index": "not a .npy or .fvecs file",
        "missing": "No such file",
        save(engram, "int.npy", np.ones((2, 48), "i8")): "the array holds integers",
        save(engram, "cube.npy", np.ones((2, 3, 48))): "the array is 3-D",
        save(engram, "vast.npy", np.full((2, 48), 1e300)): "row 0: 1e+300 is beyond",
    }
    for name, words in cases.items():
        assert f"{name}: {words}" in refused(engram, "add", "index", name)


def test_a_damaged_index(engram: Engram) -> None:
    build(engram, VECTORS)
    whole = (engram.folder / "index").read_bytes()
    flipped = bytearray(whole)
    flipped[-100] ^= 1
    for content in (whole[: len(whole) // 2], bytes(flipped), b""):
        engram.write("index", content)
        for command, *rest in (["info"], ["search", "v.npy"], ["add", "v.npy"], ["remove", "1"]):
            assert refused(engram, command, "index", *rest).startswith("engram: index: ")


def test_only_an_index_is_replaced(engram: Engram) -> None:
    other = save(engram, "other.npy", VECTORS)
    assert "other.npy: " in refused(engram, "build", save(engram, "v.npy", VECTORS), other)


def test_a_missing_folder_is_found_first(engram: Engram) -> None:
    bad = save(engram, "v.npy", np.zeros((1, 48)))
    assert "nowhere: No such file" in refused(engram, "build", bad, "nowhere/index")


def test_a_full_disk(engram: Engram) -> None:
    size = build(engram, VECTORS)["bytes"]["file"]
    many = save(engram, "many.npy", gaussian(2000))
    cramped = replace(engram, max_file_size=size + 100)
    assert "too large" in refused(cramped, "add", "index", many)
    assert "too large" in refused(cramped, "build", many, "index")


def test_ctrl_c(engram: Engram) -> None:
    build(engram, VECTORS)
    process = engram.start("vec", "add", "index", "-")
    assert process.stdin
    process.stdin.write(fvecs(gaussian(5000)))  # more than a pipe holds, so the command is reading
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    assert engram.json("vec", "info", "index")["rows"] == len(VECTORS)
