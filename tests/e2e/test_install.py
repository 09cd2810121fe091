"""`make install`, and the manual's C example against what it installs."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.slow


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and then moved, so that no absolute path can be relied on."""
    folder = tmp_path_factory.mktemp("install")
    build = Path(os.environ["ENGRAM_BIN"]).parent
    output("make", "install", f"BUILD={build}", f"PREFIX={folder / 'first'}", cwd=ROOT)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def env(tmp_path):
    return {**os.environ, "ENGRAM_STORE": str(tmp_path / "store"), "XDG_CACHE_HOME": str(tmp_path)}


def test_the_program_uses_its_own_back_end_and_not_the_current_folders(
    prefix, env, tmp_path, models
):
    trap = tmp_path / "trap.c"
    trap.write_text(
        "#include <stdlib.h>\n__attribute__((constructor)) void trap(void) { _Exit(9); }"
    )
    output("cc", "-shared", "-fPIC", trap, "-o", tmp_path / "libggml-cpu-trap.so")
    (tmp_path / "note.txt").write_text("The ferry leaves at nine.")

    program = prefix / "bin/engram"
    added = output(
        program, "add", "note.txt", "--model", models / "llama.gguf", env=env, cwd=tmp_path
    )
    assert added == "Added 1 document. Read 1 passage.\n"
    assert "note.txt:1" in output(
        program, "ask", "When?", "--max-tokens", "1", env=env, cwd=tmp_path
    )


def build_example(prefix, page, library, folder):
    source = folder / "example.c"
    source.write_text(re.search(r"```c\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1])
    lib = next(prefix.glob("lib*"))
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{prefix}/include", f"-L{lib}"]
    output("cc", *flags, source, f"-l{library}", f"-Wl,-rpath,{lib}", "-o", folder / "example")
    return folder / "example"


def test_the_manuals_example_builds_and_runs(prefix, env, tmp_path, models):
    example = build_example(prefix, "library.md", "engram", tmp_path)
    assert output(example, models / "llama.gguf", env=env).endswith("(from ferry)\n")


def test_the_example_of_vector_search_builds_and_runs(prefix, tmp_path):
    example = build_example(prefix, "vectors.md", "engram_vec", tmp_path)
    (tmp_path / "empty").mkdir()
    assert output(example, cwd=tmp_path / "empty").splitlines()[-1].startswith("nearest: ")


@pytest.mark.parametrize("name", ["engram", "engram_vec"])
def test_a_library_exports_just_what_its_header_declares(prefix, name):
    header = (prefix / f"include/{name}.h").read_text()
    declared = set(re.findall(r"^ENGRAM_API [^(]*?(\w+)\(", header, re.M))
    library = next(prefix.glob(f"lib*/lib{name}.*"))
    symbols = output("nm", "-g" if library.suffix == ".dylib" else "-D", "--defined-only", library)
    assert {line.split()[-1].removeprefix("_") for line in symbols.splitlines()} == declared


def test_vector_search_needs_only_the_c_library(prefix):
    library = next(prefix.glob("lib*/libengram_vec.*"))
    if library.suffix == ".dylib":
        needed = set(re.findall(r"^\t.*/(\w+)", output("otool", "-L", library), re.M))
        assert needed == {"libengram_vec", "libSystem"}
    else:
        needed = set(re.findall(r"NEEDED +([a-z]+)", output("objdump", "-p", library)))
        assert {"libc"} <= needed <= {"libc", "libm", "libpthread", "ld"}
