"""What the tests of every kind of installation share."""

import json
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
QUESTION = "When does the last ferry leave?"
WARNINGS = ("-std=c11", "-Wall", "-Wextra", "-Werror")


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def package(pattern):
    """One that `make test-install` made."""
    [path] = Path(os.environ["ENGRAM_PACKAGES"]).glob(pattern)
    return path


def outside(folder):
    """Options that run a command in a folder, with a store there and no trace of the checkout."""
    env = {n: v for n, v in os.environ.items() if not n.startswith(("ENGRAM_", "PYTHON", "LD_"))}
    # Two tests run at once, and threads that spin would starve each other.
    env |= {"ENGRAM_STORE": str(folder / "store"), "OMP_WAIT_POLICY": "passive"}
    return {"cwd": folder, "env": env}


def write_example(page, language, path):
    path.write_text(re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)[1])
    return path


def add_and_ask(program, folder):
    """A page, so that libxml2 has to be found as well."""
    (folder / "ferry.html").write_text("<p>The last ferry leaves at 9:40 pm.\n")
    added = output(program, "add", "ferry.html", "--model", "smollm2-135m", **outside(folder))
    assert added == "Added 1 document. Read 1 passage.\n"
    result = json.loads(output(program, "ask", QUESTION, "--json", **outside(folder)))
    assert "9:40" in result["answer"]
    assert result["tokens"]["restored"] > 0


def run_readme_example(folder, *flags):
    """On the store that add_and_ask() left."""
    source = write_example("README.md", "c", folder / "example.c")
    output("cc", *WARNINGS, source, *flags, "-o", folder / "example")
    assert "9:40" in output(folder / "example", **outside(folder))


def pkg_config(prefix, name):
    """Flags to build with, and to find the library when run."""
    env = os.environ | {"PKG_CONFIG_LIBDIR": str(next(prefix.glob("lib*/pkgconfig")))}
    folder = output("pkg-config", "--variable=libdir", name, env=env).strip()
    return [
        *output("pkg-config", "--cflags", "--libs", name, env=env).split(),
        f"-Wl,-rpath,{folder}",
    ]


def assert_exports_just_its_header(library, header):
    declared = set(re.findall(r"^ENGRAM_API [^(]*?(\w+)\(", header.read_text(), re.M))
    symbols = output("nm", "-g" if library.suffix == ".dylib" else "-D", "--defined-only", library)
    assert {line.split()[-1].removeprefix("_") for line in symbols.splitlines()} == declared
    assert all(name.startswith("engram_") for name in declared)
