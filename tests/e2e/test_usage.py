"""Help, wrong usage, and where the store is."""

import re
import shlex
from pathlib import Path

import pytest

from cli import Engram

COMMANDS = [
    *("add", "remember", "read", "search", "ask", "chat", "mcp", "serve", "proxy", "feedback"),
    *("similar", "list", "show", "forget", "export", "import", "copy", "backup", "inspect"),
    *("stats", "check", "gc", "pull", "eval"),
]
GROUPS = {
    "session": ["list", "show", "export", "import", "fork", "forget"],
    "vec": ["build", "add", "remove", "optimise", "search", "info"],
}


def listed(text: str) -> list[str]:
    return re.findall(r"^  ([a-z]+) +[A-Z]", text, re.M)


def test_overview(engram: Engram) -> None:
    text = engram.run("--help").out
    assert listed(text) == [*COMMANDS, *GROUPS]
    assert {group: listed(engram.run(group, "--help").out) for group in GROUPS} == GROUPS
    assert engram.run("help").out == engram.run("-h").out == text
    assert re.fullmatch(r"engram \d+\.\d+\.\d+\n", engram.run("--version").out)


@pytest.mark.parametrize(
    "command", COMMANDS + [f"{group} {word}" for group in GROUPS for word in GROUPS[group]]
)
def test_help(engram: Engram, command: str) -> None:
    text = engram.run(*command.split(), "--help").out
    assert text.startswith(f"Usage: engram {command} ")
    assert engram.run("help", *command.split()).out == text
    assert max(map(len, text.splitlines())) <= 100
    example = shlex.split(text.split("Example:\n")[1])
    assert example[: 2 + command.count(" ")] == ["engram", *command.split()]
    assert engram.run("--help", *example[1:]).out == text  # so it parses
    assert not engram.has_store()


def test_a_command_only_names_the_shared_options(engram: Engram) -> None:
    def named(*command: str) -> list[str]:
        text = engram.run(*command, "--help").out
        return text.split("`engram --help` explains:")[1].split("\n\n")[0].replace(",", "").split()

    assert named("search") == re.findall(r"^  (--\S+)", engram.run("--help").out, re.M)
    assert named("vec", "info") == ["--threads", "--json", "--help", "--version"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "no command"),
        ("recall", 'unknown command "recall"'),
        ("serach x", "did you mean search?"),
        ("lst", "did you mean list?"),
        ("sessions list", "did you mean session?"),
        ("vec bwild", '"vec bwild"; did you mean build?'),
        ("proxy llama-server -m model.gguf", "put -- before the server's command"),
        ("remember x --expires soon", "expires takes a time such as"),
        ("remember x --expires 2030-02-31", "expires takes a time such as"),
        ("remember x --expires 30-01-31", "expires takes a time such as"),
        ("remember x --metadata [1]", "takes a JSON object"),
        ("add - --watch", "not standard input"),
        ("serve --host 0.0.0.0", "needs a token"),
        ("serve --host example.org --token ''", "needs a token"),
        ("serve --token 'two words'", "without spaces"),
        ("serve --port 65536", "up to 65535"),
        ("serve --timeout 0", "--timeout cannot be 0"),
        ("mcp --idle soon", "--idle"),
        ("add", "add needs PATH"),
        ("add - notes.txt", "standard input must be added by itself"),
        ("add notes.txt --id memo", "only standard input takes an id"),
        ("list --reread", "unknown option --reread"),
        ("list everything", "takes no argument"),
        ("search two words", "put it in quotes"),
        ("search '-1 degrees'", "put -- before"),
        ("search x --queries q.jsonl", "not both"),
        ("search x -k", "-k needs a value"),
        ("search x -k 0", "a whole number"),
        ("search x -k 99999999999", "a whole number"),
        ("search x --by magic", "auto|words|attention"),
        ("search x --where year", "KEY=VALUE"),
        ("ask x --temperature -1", "a number from 0"),
        ("ask x --in a --where b=c", "--where cannot be used with --in"),
        ("chat hello", "takes no argument"),
        ("chat --window wide", "a whole number"),
        ("session", "session needs a command"),
        ("session fork holiday", "session fork needs NEW-NAME"),
        ("gc --kv-budget lots", "a size such as"),
        ("stats --json=yes", "takes no value"),
        ("eval", "eval needs DIR"),
        ("eval set --by words --by magic", "auto|words|attention"),
        ("eval set --report set/corpus.jsonl", "ends in .html"),
        ("eval set --within room=loft", "takes a key"),
        ("vec", "vec needs a command"),
        ("vec list", 'unknown command "vec list"'),
        ("'vec info' index", "unknown command"),
        ("vec build v.npy", "vec build needs INDEX"),
        ("vec build v.npy -", "INDEX must be a file"),
        ("vec build v.npy index --bits 3", "1|2|4"),
        ("vec build v.npy index --links 8", "--links needs --method hnsw"),
        ("vec build v.npy index --method scan --lists 8", "--lists needs --method ivf"),
        ("vec add index a.npy b.npy", "takes one VECTORS"),
        ("vec add index - --ids -", "only one file can be standard input"),
        ("vec remove index", "vec remove needs ID"),
        ("vec remove index 1 --ids ids.txt", "not both"),
        ("vec remove index 18446744073709551616", "is not an id"),
        ("vec search index q.npy --ef 9 --exhaustive", "cannot be used with"),
    ],
)
def test_wrong_usage(engram: Engram, line: str, words: str) -> None:
    outcome = engram.run(*shlex.split(line), status=2)
    message, advice = outcome.err.splitlines()
    assert words in message and "--help" in advice
    assert not outcome.out and not engram.has_store()


def test_ways_to_write_an_option(engram: Engram) -> None:
    for name in "abc":
        engram.keep("-", f"--id={name}", stdin="A ferry.")
    assert engram.found("ferry", "-k2") == engram.found("ferry", "-k", 2) == ["a", "b"]
    for size in ("1.5M", "1536kb", "1.5MiB", "1572864"):
        assert engram.json("--kv-budget", size, "stats")["bytes"]["kv_budget"] == 1572864


def test_where_the_store_is(engram: Engram) -> None:
    def place(*options: str) -> Path:
        return Path(engram.json("stats", *options)["store"])

    assert place("--store", "here") == engram.folder / "here"
    assert place() == engram.store
    engram.env |= {"ENGRAM_STORE": "", "HOME": str(engram.folder)}
    assert place() == engram.folder / ".local/share/engram"
    engram.env["XDG_DATA_HOME"] = str(engram.folder / "data")
    assert place() == engram.folder / "data/engram"
