"""Hatchling's hook that builds Engram and lays it out in a wheel.

ENGRAM_BUILD names a configured build folder to use. Otherwise one is made, with CMAKE_FLAGS.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def run(*command: str | Path) -> None:
    # pip's isolation would reach the Python that fetches llama.cpp.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, check=True, env=env)


def private_name(soname: str) -> str:
    """A process has one library of each name, and llama-cpp-python may bring another libllama."""
    return "libengram-" + soname.removeprefix("lib")


def lay_out(staged: Path, package: Path, version: str) -> None:
    """A wheel can hold no links, so each library has only the name that it is loaded by."""
    lib, program = package / "lib", package / f"bin-{version}" / "engram"
    lib.mkdir(parents=True)
    program.parent.mkdir()
    shutil.copy(staged / "bin/engram", program)
    shutil.copytree(staged / "include", package / "include")

    for path in staged.glob("lib*/libengram*.so.0"):
        shutil.copy(path, lib)
    renames = []
    for path in staged.glob("lib*/engram/*"):
        if path.match("*.so.0"):
            shutil.copy(path, lib / private_name(path.name))
            run("patchelf", "--set-soname", private_name(path.name), lib / private_name(path.name))
            renames += ["--replace-needed", path.name, private_name(path.name)]
        elif path.match("*.so") and not path.is_symlink():  # a back end
            shutil.copy(path, lib)
    for path in (program, *lib.iterdir()):
        run("patchelf", *renames, path)
        run("patchelf", "--set-rpath", "$ORIGIN/../lib", path)


class Hook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("To work on the package in place, see docs/python.md.")
        root = Path(self.root)
        if sys.platform != "linux":
            raise SystemExit("The wheel is for Linux. Elsewhere, see docs/python.md.")

        self._scratch = TemporaryDirectory()
        scratch = Path(self._scratch.name)
        build = Path(os.environ.get("ENGRAM_BUILD") or scratch / "build")
        if not os.environ.get("ENGRAM_BUILD"):
            run("cmake", "-S", root, "-B", build, *shlex.split(os.environ.get("CMAKE_FLAGS", "")))
        staged, package = scratch / "staged", scratch / "engram"
        run(root / "packaging/stage.sh", build, staged)
        lay_out(staged, package, self.metadata.version)

        platform = sysconfig.get_platform().replace("-", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        build_data["force_include"][str(package)] = "engram"
        build_data["shared_scripts"][str(build / "engram_launcher")] = "engram"
        for folder in ("share/man", "share/bash-completion", "share/zsh"):
            build_data["shared_data"][str(staged / folder)] = folder
        licence = staged / "share/doc/engram/LICENSE.llama.cpp"
        build_data["force_include"][str(licence)] = "engram/licences/llama.cpp"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
