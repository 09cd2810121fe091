"""MCP's tools, through the official client."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import jsonschema
import pytest

from agent import MODERN, Agent, command, connected
from cli import Engram, numbered, sections, wait_until
from hub import REPO, Fault, Hub
from served import Served

TOOLS = ["remember", "search", "get", "ask", "index", "forget", "feedback", "status"]
FERRY = "The last ferry leaves at 21:40."


def await_reading(agent: Agent) -> None:
    wait_until(lambda: (s := agent("status"))["unread"] == 0 and not s["server"]["activity"])


@pytest.fixture
def agent(engram: Engram) -> Iterator[Agent]:
    (engram.folder / "notes").mkdir()
    with connected(command(engram, "--no-read", "--allow", "notes")) as made:
        yield made


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_every_tool_in_both_eras(engram: Engram, transport: str, mode: str) -> None:
    path = str(engram.write("notes/long.md", sections("alpha", "beta")))
    with ExitStack() as stack:
        server = command(engram, "--allow", "notes")
        if transport == "http":
            server = stack.enter_context(Served(engram, "--allow", "notes")).url + "/mcp"
        agent = stack.enter_context(connected(server, mode))
        assert agent.client.protocol_version == ("2025-11-25" if mode == "legacy" else MODERN)
        assert list(agent.tools()) == TOOLS
        assert agent("search", query="ferry") == {"confidence": "low", "hits": []}

        name = agent("remember", text=FERRY)["id"]
        assert engram.run("show", name).out == FERRY  # to another process, at once
        hit = {"id": name, "text": FERRY, "lines": [1, 1], "space": "default"}
        assert agent("search", query="ferry", by="words")["hits"] == [hit]

        assert agent("index", path=str(engram.folder / "notes"))["added"] == 1
        assert agent.progress == [(1, "adding: 0 of 1 files"), (2, "adding: 1 of 1 files")]
        (hit,) = agent("search", query="beta", by="words")["hits"]
        assert hit["id"] == path and "text" not in hit and len(hit["snippet"]) < 170
        assert agent("get", id=path, line=hit["lines"][0])["text"] == sections("beta")

        await_reading(agent)
        answer = agent("ask", question="When does the ferry leave?", max_tokens=4)
        assert answer["answer"] and name in [source["id"] for source in answer["sources"]]
        assert agent.progress[-1][1] == "answering"
        assert agent("feedback", query="ferry", id=name, verdict="wrong")["verdict"] == "wrong"
        assert agent.found("ferry") == [path, path]

        status = agent("status")
        assert status["documents"] == 2 and status["server"]["tokens_read"] > 100
        assert agent("forget", id=name) == {"removed": 1}
        assert "no such document" in agent.fails("get", id=name)


def test_tools_are_described(agent: Agent) -> None:
    tools = agent.tools()
    hints = {name: tool.annotations for name, tool in tools.items()}
    assert [n for n in TOOLS if hints[n].read_only_hint] == ["search", "get", "ask", "status"]
    assert [n for n in TOOLS if hints[n].destructive_hint] == ["index", "forget"]
    for tool in tools.values():
        assert tool.annotations.open_world_hint is False and tool.title and tool.description
        for schema in (tool.input_schema, tool.output_schema):
            jsonschema.Draft202012Validator.check_schema(schema)
        assert tool.output_schema["properties"]
        assert all(field["description"] for field in tool.input_schema["properties"].values())


def test_a_model_can_correct_its_arguments(agent: Agent) -> None:
    assert agent.fails("remember") == '"text" is required'
    assert "not blank" in agent.fails("remember", text=" \n")
    assert "fields: query, k, space" in agent.fails("search", q="ferry")
    assert "from 1 to 50" in agent.fails("search", query="ferry", k=0)
    assert "right|wrong|clear" in agent.fails("feedback", query="q", id="x", verdict="good")
    assert "such as 12h" in agent.fails("remember", text="x", expires="tomorrow")
    name = agent("remember", text=FERRY, title="", space=None, metadata='{"n": 7}')["id"]
    assert agent.found("ferry", k="3", where={"n": 7}) == [name]
    assert agent.found("ferry", where={"n": 8}) == []


def test_superseding_and_expiring(agent: Agent) -> None:
    old = agent("remember", text=FERRY)["id"]
    new = agent("remember", text="The last ferry leaves at 22:10.", supersedes=old)["id"]
    agent("remember", text="No ferry today.", expires="2001-01-01")
    assert agent.found("ferry") == [new]
    assert agent("get", id=old)["metadata"] == {"_superseded_by": new}


def test_a_long_text_comes_in_whole_characters(agent: Agent) -> None:
    text = "码头 🚢 " * 1500
    name, parts, offset = agent("remember", text=text)["id"], [], 0
    while offset is not None:
        part = agent("get", id=name, offset=offset)
        parts.append(part["text"])
        offset = part.get("next_offset")
    assert len(parts) == 3 and "".join(parts) == text
    assert agent.found("码头")[0] == name


def test_paths_are_confined(agent: Agent, engram: Engram) -> None:
    secret = engram.write("notes-private/secret.txt", "Hidden words.")
    notes = engram.write("notes/open.txt", "Open words.").parent
    (notes / "file-link.txt").symlink_to(secret)
    (notes / "folder-link").symlink_to(secret.parent)
    (notes / "inner-link.txt").symlink_to("open.txt")
    for path in (
        *(secret, secret.parent, engram.folder, "/", "-", "~", secret.with_name("absent")),
        *(notes / "file-link.txt", notes / "folder-link", notes / "folder-link/secret.txt"),
        *(f"{notes}/../notes-private", f"{notes}/absent/../../notes-private/secret.txt"),
    ):
        assert "outside the folders given with --allow" in agent.fails("index", path=str(path))
    result = agent("index", path=str(notes))
    assert (result["added"], result["skipped"]) == (2, 2)
    assert "file-link.txt: a link that leads out" in result["warnings"][0]
    assert agent.found("hidden") == []

    assert "no such document" in agent.fails("forget", id="notes")  # though it is a folder here
    engram.keep(secret)
    for folder in ("/", secret.parent):
        assert "no such document" in agent.fails("forget", id=str(folder))
    assert agent("forget", id=str(notes)) == {"removed": 2}


def test_nothing_can_be_indexed_unless_allowed(engram: Engram) -> None:
    with connected(command(engram)) as agent:
        assert "there are none" in agent.fails("index", path=str(engram.write("a.txt", "A.")))
    assert "nowhere: No such file" in engram.fails("mcp", "--allow", "nowhere")


def test_a_tilde_is_the_home_folder_without_a_shell(engram: Engram) -> None:
    engram.env["HOME"] = str(engram.write("home/notes/a.txt", "A.").parents[1])
    with connected(
        command(engram, "--no-read", "--store", "~/store", "--allow", "~/notes")
    ) as agent:
        assert agent("index", path="~/notes")["added"] == 1
        assert agent("get", id="~/notes/a.txt")["text"] == "A."
        assert agent("status")["store"] == str(engram.folder / "home/store")


def test_one_bad_file_does_not_fail_its_folder(agent: Agent, engram: Engram) -> None:
    engram.write("notes/good.txt", "Good.")
    result = agent("index", path=str(engram.write("notes/bad.jsonl", "{broken").parent))
    assert (result["added"], result["failed"]) == (1, 1) and "bad.jsonl:1" in result["warnings"][0]


def test_two_servers_lose_none_of_each_others_writes(engram: Engram) -> None:
    def write(stem: str) -> list[str]:
        with connected(command(engram)) as agent:
            names = [agent("remember", text=f"Note {word}.")["id"] for word in numbered(stem, 40)]
            await_reading(agent)
            return names

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(write, ("a", "b"))
    assert engram.ids() == sorted(first + second) and engram.stats()["unread"] == 0
    engram.check_store()


def test_words_work_until_the_model_has_come(engram: Engram) -> None:
    assert engram.model
    engram.add("-", "--id", "ferry", stdin=FERRY)
    with Hub() as hub:
        hub.files["tiny-Q8_0.gguf"] = engram.model.read_bytes()
        hub.faults["tiny-Q8_0.gguf"].append(Fault(cut_after=1000, hold=True))
        env = engram.env | {"HF_ENDPOINT": hub.url, "XDG_CACHE_HOME": str(engram.folder)}
        with connected(command(replace(engram, model=REPO, env=env))) as agent:
            result = agent("search", query="ferry")
            assert result["hits"] and "not on this machine yet" in result["warnings"][0]
            wait_until(lambda: agent("status")["server"]["activity"])
            name = agent("remember", text="The bus is late.")["id"]
            assert agent.found("bus") == [name]
            hub.release.set()
            await_reading(agent)
            assert "warnings" not in agent("search", query="bus")


def test_a_model_that_cannot_be_had_is_reported(engram: Engram) -> None:
    with connected(command(replace(engram, model="no/such"))) as agent:
        name = agent("remember", text=FERRY)["id"]
        wait_until(lambda: agent("status")["server"]["problem"])
        assert "no/such" in agent("status")["server"]["problem"]
        assert agent.found("ferry") == [name]


def test_an_idle_model_is_freed_and_comes_back(engram: Engram) -> None:
    engram.keep("-", "--id", "ferry", stdin=FERRY)  # for the server to find unread
    with connected(command(engram, "--idle", "1s")) as agent:
        await_reading(agent)
        wait_until(lambda: not agent("status")["server"]["model_loaded"])
        assert agent.found("boat", by="attention") == ["ferry"]
        wait_until(lambda: not agent("status")["server"]["model_loaded"])
