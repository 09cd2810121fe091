"""The Debian package, installed by dpkg under a root of its own, and its choice of back end."""

import json
import platform
import re
import shutil
import subprocess

import pytest

from installed import (
    ROOT,
    add_and_ask,
    assert_exports_just_its_header,
    output,
    outside,
    package,
    pkg_config,
    run_readme_example,
)

# The oldest CPU of each architecture: on x86-64 it has neither AVX nor SSE4.
OLDEST = {"x86_64": ("qemu64", "x64"), "aarch64": ("cortex-a53", "armv8.0_1")}

pytestmark = pytest.mark.install


def dpkg(root, *arguments):
    options = [f"--root={root}", f"--log={root}/log", "--force-not-root", "--force-bad-path"]
    return subprocess.run(["dpkg", *options, *arguments], capture_output=True, text=True)


def make_root(root, status):
    for folder in ("info", "updates"):
        (root / "var/lib/dpkg" / folder).mkdir(parents=True)
    (root / "var/lib/dpkg/status").write_text(status)
    return root


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """dpkg is told of this machine's other packages, so it checks the dependencies."""
    records = output("dpkg-query", "--status").split("\n\n")
    status = "\n\n".join(record for record in records if not record.startswith("Package: engram\n"))
    root = make_root(tmp_path_factory.mktemp("root"), status)
    done = dpkg(root, "--install", package("*.deb"))
    assert done.returncode == 0, done.stderr[-2000:]
    return root / "usr"


def test_the_command_and_the_readme_work_with_a_real_model(prefix, tmp_path):
    add_and_ask(prefix / "bin/engram", tmp_path)
    run_readme_example(tmp_path, *pkg_config(prefix, "engram"))
    for name in ("engram", "engram_vec"):
        assert_exports_just_its_header(prefix / f"lib/lib{name}.so", prefix / f"include/{name}.h")


def test_debians_shells_and_man_find_its_files(prefix):
    assert (prefix / "share/zsh/vendor-completions/_engram").is_file()
    assert (prefix / "share/bash-completion/completions/engram").is_file()
    assert "EXIT STATUS" in output("man", "-M", prefix / "share/man", "engram")


def test_it_asks_for_its_libraries_and_is_removed_whole(tmp_path):
    root = make_root(tmp_path, "")
    refusal = dpkg(root, "--install", package("*.deb")).stderr
    for library in ("libsqlite3-0", "libgomp1", "libmicrohttpd12", "libxml2"):
        assert f"engram depends on {library}" in refusal
    assert (root / "usr/bin/engram").exists()
    assert dpkg(root, "--purge", "engram").returncode == 0
    assert not (root / "usr").exists()


def test_each_cpu_gets_the_best_back_end_that_it_runs(prefix, tmp_path, models):
    cpu, baseline = OLDEST[platform.machine()]
    emulated = [f"qemu-{platform.machine()}", "-cpu", cpu]
    copy = shutil.copytree(prefix, tmp_path / "usr", symlinks=True)
    options = outside(tmp_path)
    options["env"] |= {"XDG_CACHE_HOME": str(tmp_path)}
    command = [copy / "bin/engram", "--model", models / "llama.gguf", "--threads", "1", "--json"]
    ask = [*command, "ask", "When?", "--max-tokens", "2"]

    def back_end(*command):
        """Each is loaded to be asked how well it suits, and then the winner again."""
        env = options["env"] | {"LD_DEBUG": "files"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        assert json.loads(done.stdout)["tokens"]["restored"] > 0
        return re.findall(r"calling init: \S*/libggml-cpu-(\S+)\.so", done.stderr)[-1]

    output(*command, "add", "-", input="The ferry leaves at nine.", **options)
    assert back_end(*ask) == output(ROOT / "scripts/list-cpus.sh", "few").split()[-1]

    added = output(*emulated, *command, "add", "-", input="The bus leaves at ten.", **options)
    assert json.loads(added)["passages_read"] == 1
    assert back_end(*emulated, *ask) == baseline

    (copy / f"lib/engram/libggml-cpu-{baseline}.so").unlink()
    refused = subprocess.run([*emulated, *ask], capture_output=True, text=True, **options)
    assert refused.returncode == 1
    assert "no llama.cpp back end for this CPU" in refused.stderr
