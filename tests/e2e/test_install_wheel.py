"""The wheel, and pip's own build from a git URL."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from installed import (
    ROOT,
    add_and_ask,
    assert_exports_just_its_header,
    output,
    outside,
    package,
    run_readme_example,
    write_example,
)

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
INSTALL = ("install", "--no-compile")
# What every manylinux system has.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|z|gcc_s|stdc\+\+))\.so.*")

pytestmark = pytest.mark.install


def make_venv(folder, requirement):
    output(sys.executable, "-m", "venv", "--without-pip", folder)
    output(*PIP, "--python", folder / "bin/python", *INSTALL, requirement, cwd=folder)
    return folder


def module_in(venv):
    return next(venv.glob("lib/*/site-packages/engram"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return make_venv(tmp_path_factory.mktemp("wheel") / "a [venv]", package("*.whl"))


@pytest.fixture(scope="module")
def git(tmp_path_factory):
    """From a repository of the checkout's files as they are now, which is then deleted."""
    folder = tmp_path_factory.mktemp("git")
    output("git", "init", "-q", folder / "source")
    git = ["git", f"--git-dir={folder}/source/.git", f"--work-tree={ROOT}"]
    output(*git, "add", "--all", cwd=ROOT)
    author = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    output(*git, *author, "commit", "-qm", "Test", cwd=ROOT)
    venv = make_venv(folder / "venv", f"git+file://{folder}/source")
    shutil.rmtree(folder / "source")
    return venv


@pytest.mark.parametrize("source", ["git", "wheel"])
def test_the_command_the_module_and_the_readme_work_with_a_real_model(source, request, tmp_path):
    venv = request.getfixturevalue(source)
    add_and_ask(venv / "bin/engram", tmp_path)
    script = write_example("README.md", "python", tmp_path / "example.py")
    assert "9:40" in output(venv / "bin/python", "-W", "error", script, **outside(tmp_path))

    module = module_in(venv)
    lib, include = module / "lib", module / "include"
    run_readme_example(tmp_path, f"-I{include}", lib / "libengram.so.0", f"-Wl,-rpath,{lib}")
    for name in ("engram", "engram_vec"):
        assert_exports_just_its_header(lib / f"lib{name}.so.0", include / f"{name}.h")
    assert len(list(lib.glob("libggml-cpu-*.so"))) > 1
    assert not (lib / "libggml-cpu.so").exists()


def test_the_manuals_python_runs_and_type_checks(wheel, tmp_path):
    add_and_ask(wheel / "bin/engram", tmp_path)
    (tmp_path / "notes").mkdir()
    shutil.copy(tmp_path / "ferry.html", tmp_path / "notes")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    (tmp_path / "manual.py").write_text("\n".join(blocks))
    python = wheel / "bin/python"
    assert "9:40" in output(python, "-W", "error", "manual.py", **outside(tmp_path))

    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python]
    output(*mypy, "manual.py", **outside(tmp_path))


def test_the_wheel_holds_every_library_but_the_systems_own_with_its_licence(wheel):
    assert "-py3-none-manylinux_" in package("*.whl").name
    module = module_in(wheel)
    listing = output("ldd", *module.glob("bin-*/engram"), *module.glob("lib/*"))
    found = dict(re.findall(r"^\t(\S+) => (.*)", listing, re.M))
    outsiders = [name for name, path in found.items() if not path.startswith(str(wheel))]
    assert [name for name in outsiders if not SYSTEM.fullmatch(name)] == []
    # Nor could one be taken for another package's copy of llama.cpp.
    assert [name for name in found if name.startswith(("libllama", "libggml"))] == []

    names = zipfile.ZipFile(package("*.whl")).namelist()
    for licence in ("llama.cpp", "libsqlite3-0", "libtinfo6"):
        assert f"engram/licences/{licence}" in names


@pytest.mark.parametrize("scheme", ["user", "target", "pipx"])
def test_the_command_needs_no_python_however_it_is_installed(scheme, tmp_path):
    home, env = tmp_path / "home", dict(os.environ)
    if scheme == "user":  # which no virtual environment allows
        python = Path(sysconfig.get_config_var("BINDIR")) / f"python3.{sys.version_info.minor}"
        env |= {"PYTHONUSERBASE": str(home), "PIP_BREAK_SYSTEM_PACKAGES": "1"}
        command = [*PIP, "--python", python, *INSTALL, "--no-deps", "--ignore-installed", "--user"]
    elif scheme == "target":
        command = [*PIP, *INSTALL, "--no-deps", "--target", home]
    else:
        env |= {f"PIPX_{n.upper()}_DIR": str(home / n) for n in ("bin", "man", "completion")}
        env |= {"PIPX_HOME": str(tmp_path / "pipx")}
        command = [sys.executable, "-m", "pipx", "install"]
    output(*command, package("*.whl"), env=env)

    program = home / "bin/engram"
    assert program.read_bytes().startswith(b"\x7fELF")
    assert output(program, "--version", env={}).startswith("engram ")
    assert (home / ("man" if scheme == "pipx" else "share/man") / "man1/engram.1").is_file()


def test_a_copy_of_the_command_says_why_it_cannot_run(wheel, tmp_path):
    (tmp_path / "bin").mkdir()
    copy = shutil.copy(wheel / "bin/engram", tmp_path / "bin")
    done = subprocess.run([copy, "--version"], capture_output=True, text=True)
    assert done.returncode == 127
    assert "link to it" in done.stderr
