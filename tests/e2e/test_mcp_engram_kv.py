"""`mcp --compat engram-kv`."""

import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from agent import Agent, command, connected
from cli import Engram, section, sections

GOLDEN = Path(__file__).parent.parent / "golden"
NEEDED = object()
ARGUMENTS = {
    "write_session_engram": {"session_summary": NEEDED, "session_id": "", "domain": "engram"},
    "get_last_session": {},
    "retrieve_relevant_sessions": {"query": NEEDED, "k": 3},
    "get_relevant_context": {"query": NEEDED, "k": 5, "project": ""},
    "list_indexed": {"project": ""},
    "index_knowledge": {"source_path": NEEDED, "project": "engram", "force": False},
}


@pytest.fixture
def agent(engram: Engram) -> Iterator[Agent]:
    with connected(command(engram, "--compat", "engram-kv", "--no-read", "--allow", ".")) as made:
        yield made


def test_the_tools_take_that_packages_arguments(agent: Agent) -> None:
    schemas = {name: tool.input_schema for name, tool in agent.tools().items()}
    assert {
        tool: {
            name: NEEDED if name in schema["required"] else field["default"]
            for name, field in schema["properties"].items()
        }
        for tool, schema in schemas.items()
    } == ARGUMENTS


def test_sessions(agent: Agent, engram: Engram) -> None:
    assert agent("get_last_session") == {"status": "no sessions stored"}
    assert agent("retrieve_relevant_sessions", query="tide") == []
    long = sections("tide", "moon") + "NEXT: the tide, and Zoë."
    stored = agent("write_session_engram", session_summary=long, session_id="z")
    assert stored == {"stored": "z", "session_id": "z", "fp_source": "engram", "chars": len(long)}
    names = [agent("write_session_engram", session_summary=t)["session_id"] for t in ("A.", "B.")]
    assert len(set(names)) == 2 and names[1].startswith("session_")
    agent("index_knowledge", source_path=str(engram.write("tide.md", "The tide, the tide.")))

    last = agent("get_last_session")
    assert abs(last.pop("stored_at") - time.time()) < 600
    assert last == {"session_id": names[1], "terminal_state": "B.", "fp_source": "engram"}
    (found,) = agent("retrieve_relevant_sessions", query="tide")
    assert 0 < found.pop("similarity") <= 1
    assert found == {"session_id": "z", "terminal_state": long, "fp_source": "engram"}


def test_files_that_fail_are_named(agent: Agent, engram: Engram) -> None:
    folder = engram.write("docs/sea.md", "The sea.").parent
    engram.write("docs/rows.jsonl", '{"text": "One."}\n{"text": \n')
    result = agent("index_knowledge", source_path=str(folder))
    assert result["files_indexed"] == 1 and "rows.jsonl" in result["warnings"][0]


def test_knowledge(agent: Agent, engram: Engram) -> None:
    path = engram.write("docs/sea.md", sections("tide", "moon"))
    for i in range(30):
        agent("write_session_engram", session_summary="moon moon", session_id=str(i))
    result = agent("index_knowledge", source_path=str(path.parent), project="sea")
    assert time.strptime(result.pop("date"), "%Y-%m-%d")
    assert result == {
        **{"source": str(path.parent), "project": "sea", "dry_run": False, "incremental": True},
        **{"files_found": 1, "files_indexed": 1, "files_skipped": 0, "chunks_written": 2},
    }
    again = agent("index_knowledge", source_path=str(path), project="sea")
    assert (again["files_skipped"], again["chunks_written"]) == (1, 0)
    agent("index_knowledge", source_path=str(engram.write("other.md", "The moon.")))
    assert "outside the folders" in agent("index_knowledge", source_path="/")["error"]

    (found,) = agent("get_relevant_context", query="moon", k=1, project="sea")
    assert 0 <= found.pop("similarity") <= 1
    assert found == {
        **{"content": section("moon"), "source_path": str(path), "project": "sea"},
        **{"chunk": "2/2", "headers": ["moon"], "fp_source": "engram"},
    }
    assert len(agent("get_relevant_context", query="moon")) == 2
    assert agent("list_indexed")["projects"] == ["engram", "sea"]
    assert agent("list_indexed", project="sea") == {
        **{"total_sources": 1, "total_chunks": 2, "projects": ["sea"]},
        "files": [{"path": "sea.md", "project": "sea", "chunks": 2, "size": path.stat().st_size}],
    }
