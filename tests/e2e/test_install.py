"""`make install`, and the manual's C example against what it installs."""

import os
import re
from pathlib import Path

import pytest

from installed import (
    ROOT,
    WARNINGS,
    add_and_ask,
    assert_exports_just_its_header,
    output,
    outside,
    pkg_config,
    run_readme_example,
    write_example,
)

CONSUMER = """
cmake_minimum_required(VERSION 3.20)
project(consumer C)
find_package(engram 0.1 REQUIRED)
add_executable(readme readme.c)
target_link_libraries(readme PRIVATE engram::engram)
add_executable(vectors vectors.c)
target_link_libraries(vectors PRIVATE engram::engram_vec)
"""

pytestmark = pytest.mark.install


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
    source = write_example(f"docs/{page}", "c", folder / "example.c")
    output("cc", *WARNINGS, source, *pkg_config(prefix, library), "-o", folder / "example")
    return folder / "example"


def test_the_manuals_example_builds_and_runs(prefix, env, tmp_path, models):
    example = build_example(prefix, "library.md", "engram", tmp_path)
    assert output(example, models / "llama.gguf", env=env).endswith("(from ferry)\n")


def test_the_example_of_vector_search_builds_and_runs(prefix, tmp_path):
    example = build_example(prefix, "vectors.md", "engram_vec", tmp_path)
    (tmp_path / "empty").mkdir()
    assert output(example, cwd=tmp_path / "empty").splitlines()[-1].startswith("nearest: ")


def test_the_command_the_readme_and_cmake_work_with_a_real_model(prefix, tmp_path):
    add_and_ask(prefix / "bin/engram", tmp_path)
    run_readme_example(tmp_path, *pkg_config(prefix, "engram"))

    (tmp_path / "CMakeLists.txt").write_text(CONSUMER)
    write_example("README.md", "c", tmp_path / "readme.c")
    write_example("docs/vectors.md", "c", tmp_path / "vectors.c")
    output("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    output("cmake", "--build", "build", cwd=tmp_path)
    assert "9:40" in output("build/readme", **outside(tmp_path))
    assert output("build/vectors", cwd=tmp_path).startswith("nearest: 30")


@pytest.mark.parametrize("name", ["engram", "engram_vec"])
def test_a_library_exports_just_what_its_header_declares(prefix, name):
    library = next(prefix.glob(f"lib*/lib{name}.*"))
    assert_exports_just_its_header(library, prefix / f"include/{name}.h")


def test_vector_search_needs_only_the_c_library(prefix):
    library = next(prefix.glob("lib*/libengram_vec.*"))
    if library.suffix == ".dylib":
        needed = set(re.findall(r"^\t.*/(\w+)", output("otool", "-L", library), re.M))
        assert needed == {"libengram_vec", "libSystem"}
    else:
        needed = set(re.findall(r"NEEDED +([a-z]+)", output("objdump", "-p", library)))
        assert {"libc"} <= needed <= {"libc", "libm", "libpthread", "ld"}
