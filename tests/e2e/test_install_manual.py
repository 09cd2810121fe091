"""The man page against --help, and the completions in real shells."""

import os
import pty
import re
import select
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from cli import PATIENCE
from installed import output

BUILD = Path(os.environ["ENGRAM_BIN"]).parent

# Ctrl-T prints the line as it stands, and clears it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        f"source {BUILD}/engram.bash; show() {{ echo \"<<$READLINE_LINE>\"'>'; READLINE_LINE=; }}; "
        "bind -x '\"\\C-t\": show'",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        "fpath=($PWD/functions $fpath); autoload compinit; compinit -uD; bindkey -e; "
        "show() { print -r \"<<$BUFFER>\"'>'; BUFFER=; }; zle -N show; bindkey '^T' show",
    ),
}

pytestmark = pytest.mark.install


def helps(*group):
    """Each command's name, and its help."""
    listing = output(BUILD / "engram", *group, "--help").split("Commands:\n")[1].split("\n\n")[0]
    for line in listing.splitlines():
        words = [*group, line.split()[0]]
        text = output(BUILD / "engram", *words, "--help")
        yield from helps(*words) if "\nCommands:\n" in text else [(" ".join(words), text)]


def options_in(text):
    return re.findall(r"^  (--?[a-z][a-z0-9-]*) ", text, re.M)


def shared_options():
    return options_in(output(BUILD / "engram", "--help"))


def test_the_man_page_has_every_command_and_option_and_no_warning():
    env = os.environ | {"MANWIDTH": "200", "LC_ALL": "C.UTF-8"}
    command = ["man", "--warnings=w", "--local-file", BUILD / "engram.1"]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    assert "@" not in done.stdout.splitlines()[-1]

    commands, shared = done.stdout.split("\nOPTIONS\n")
    sections = [" ".join(text.split()) for text in re.split(r"\n   (?=engram )", commands)[1:]]
    for name, text in helps():
        [section] = [each for each in sections if each.startswith(f"engram {name} ")]
        for paragraph in text.split("\n\n")[1:3]:
            assert " ".join(paragraph.split()) in section
        assert section.endswith(" ".join(text.split("Example:")[1].split()))
        assert [option for option in options_in(text) if f" {option} " not in section] == []
    assert [option for option in shared_options() if option not in shared] == []


@contextmanager
def terminal(command, folder):
    """Gives a function that types keys, and returns what is shown up to the next >>."""
    ours, theirs = pty.openpty()
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "vt100", "COLUMNS": "200"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(["setsid", "--ctty", *command], cwd=folder, env=env, **streams)
    os.close(theirs)

    def press(keys):
        os.write(ours, keys.encode())
        shown = b""
        while b">>" not in shown:
            assert select.select([ours], [], [], PATIENCE)[0], shown
            shown += os.read(ours, 4096)
        return shown.decode()

    try:
        yield press
    finally:
        process.kill()
        process.wait()
        os.close(ours)


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, tmp_path_factory):
    """Gives the line that Tab makes of another."""
    folder = tmp_path_factory.mktemp("shell")
    (folder / "functions").mkdir()
    shutil.copy(BUILD / "engram.zsh", folder / "functions/_engram")
    (folder / "my notes.md").touch()
    command, setup = SHELLS[request.param]
    with terminal(command, folder) as press:
        press(f"{setup}; echo '>''>'\n")
        yield lambda line: re.findall("<<(.*)>>", press(f"engram {line}\t\x14"))[-1][7:].rstrip()


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("sea", "search"),
        ("--threads 2 --json sea", "--threads 2 --json search"),
        ("--store search ad", "--store search add"),
        ("--store=search ad", "--store=search add"),
        ("vec opt", "vec optimise"),
        ("--kv-b", "--kv-budget"),
        ("search --expl", "search --explain"),
        ("search add --expl", "search add --explain"),
        ("add --expl", "add --expl"),
        ("ask --kv-b", "ask --kv-budget"),
        ("vec info --kv-b", "vec info --kv-b"),
        ("vec info --jso", "vec info --json"),
        ("search --by att", "search --by attention"),
        ("search --by=att", "search --by=attention"),
        ("search --space my", "search --space my"),
        ("ask --in my", r"ask --in my\ notes.md"),
        ("ask --in=my", r"ask --in=my\ notes.md"),
        ("add my", r"add my\ notes.md"),
        ("add --no-read my", r"add --no-read my\ notes.md"),
        ("add -- --no-r", "add -- --no-r"),
    ],
)
def test_tab_completes(complete, typed, expected):
    assert complete(typed) == expected


def test_tab_knows_every_command_and_its_own_options(complete):
    shared = shared_options()
    for name, text in helps():
        own = options_in(text)
        options = own + shared
        for word in own:
            if sum(option.startswith(word[:-1]) for option in options) == 1:
                assert complete(f"{name} {word[:-1]}") == f"{name} {word}"
