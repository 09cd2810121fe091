"""libengram_vec, built anew: for Arm, and with ThreadSanitizer."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ON_ARM = platform.machine() in ("aarch64", "arm64")

pytestmark = pytest.mark.slow


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(folder, compiler, flags, inputs, settings=()):
    """Builds the library in a folder, and a program with it."""
    settings = [f"-DCMAKE_C_COMPILER={compiler}", f"-DCMAKE_C_FLAGS={' '.join(flags)}", *settings]
    output("cmake", "-S", ROOT, "-B", folder, "-DENGRAM_VEC_ONLY=ON", *settings)
    parts = ["engram_vec", "engram_codes", "engram_plain"]
    output("cmake", "--build", folder, "--target", *parts, "--parallel", str(os.cpu_count()))
    # With fused multiply-adds, the program itself would draw other vectors.
    common = ["-std=c11", "-O2", "-ffp-contract=off", "-D_GNU_SOURCE", "-Iinclude", "-Isrc"]
    libraries = [folder / f"lib{part}.a" for part in parts]
    program = folder / "program"
    output(
        compiler, *common, *flags, *inputs, *libraries, "-lm", "-pthread", "-o", program, cwd=ROOT
    )
    return program


def digest(folder, *command):
    """The kernels' name, the answers and the files of tests/programs/vec_digest.c."""
    folder.mkdir()
    kernels, *answers = output(*command, cwd=folder).splitlines()
    return kernels, answers, {path.name: path.read_bytes() for path in folder.iterdir()}


def build_for_arm(folder, architecture):
    """Returns the command that runs the program."""
    flags, source = [f"-march={architecture}"], "tests/programs/vec_digest.c"
    if ON_ARM:
        return [build(folder, "cc", flags, [source])]

    # The header alone, since the others beside it are for this machine.
    headers = folder / "headers"
    headers.mkdir(parents=True)
    include = output("pkg-config", "--variable=includedir", "libxxhash").strip()
    shutil.copy(Path(include) / "xxhash.h", headers)
    settings = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        f"-DXXHASH_INCLUDE_DIR={headers}",
        "-DENGRAM_WERROR=ON",
    ]
    program = build(folder, "aarch64-linux-gnu-gcc", flags, [source, "-static"], settings)
    return ["qemu-aarch64", "-cpu", "max" if "dotprod" in architecture else "cortex-a53", program]


@pytest.mark.parametrize("architecture", ["armv8-a", "armv8.2-a+dotprod"])
def test_neon_gives_the_same_answers_and_files(tmp_path, monkeypatch, architecture):
    if not ON_ARM and platform.system() != "Linux":
        pytest.skip("qemu-user needs Linux")
    cpu = Path("/proc/cpuinfo")
    if ON_ARM and "dotprod" in architecture and cpu.exists() and "asimddp" not in cpu.read_text():
        pytest.skip("this CPU lacks the dot-product extension")

    monkeypatch.delenv("ENGRAM_KERNELS", raising=False)
    kernels, answers, files = digest(tmp_path / "arm", *build_for_arm(tmp_path / "b", architecture))
    monkeypatch.setenv("ENGRAM_KERNELS", "scalar")
    ours = Path(os.environ["ENGRAM_BIN"]).parent / "tests/vec_digest"
    _, our_answers, our_files = digest(tmp_path / "ours", ours)

    assert kernels == "neon"
    assert answers and answers == our_answers
    assert files and files.keys() == our_files.keys()
    assert [name for name in files if files[name] != our_files[name]] == []


def test_threads_do_not_race(tmp_path):
    cmocka = output("pkg-config", "--cflags", "--libs", "cmocka").split()
    inputs = ["tests/unit/test_vec_threads.c", "tests/unit/support.c", '-DGOLDEN_DIR=""', *cmocka]
    program = build(tmp_path, "cc", ["-fsanitize=thread", "-g"], inputs)
    output(program, env={**os.environ, "TSAN_OPTIONS": "halt_on_error=1"})
