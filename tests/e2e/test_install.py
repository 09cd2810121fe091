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


def test_the_manuals_example_builds_and_runs(prefix, env, tmp_path, models):
    source = tmp_path / "example.c"
    source.write_text(re.search(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1])
    lib = next(prefix.glob("lib*"))
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{prefix}/include", f"-L{lib}"]
    output("cc", *flags, source, "-lengram", f"-Wl,-rpath,{lib}", "-o", tmp_path / "example")
    assert output(tmp_path / "example", models / "llama.gguf", env=env).endswith("(from ferry)\n")


def test_the_library_exports_just_what_its_header_declares(prefix):
    header = (prefix / "include/engram.h").read_text()
    declared = set(re.findall(r"^ENGRAM_API [^(]*?(\w+)\(", header, re.M))
    library = next(prefix.glob("lib*/libengram.*"))
    symbols = output("nm", "-g" if library.suffix == ".dylib" else "-D", "--defined-only", library)
    assert {line.split()[-1].removeprefix("_") for line in symbols.splitlines()} == declared
