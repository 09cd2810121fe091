"""The routes of engram-kv, whose own models check the replies."""

import importlib.util
import random
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pytest

from cli import Engram
from served import Reply, Served

SCRIPT = Path(__file__).parents[2] / "scripts" / "engram-kv.sh"
FORM = {"Content-Type": "multipart/form-data; boundary=edge"}


@pytest.fixture(scope="module")
def schemas() -> Any:
    folder = Path(subprocess.check_output([SCRIPT], text=True).strip())
    spec = importlib.util.spec_from_file_location("schemas", folder / "kvcos/api/schemas.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.SearchResponse.model_rebuild(_types_namespace=vars(module))
    return module


@pytest.fixture
def server(engram: Engram) -> Iterator[Served]:
    with Served(engram, "--no-read") as made:
        yield made


def upload(server: Served, content: bytes, description: str, model: str = "m") -> Reply:
    query = urlencode({"agent_id": "me", "task_description": description, "model_id": model})
    head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.eng"\r\n\r\n'
    return server.send("POST", f"/v1/cache?{query}", head + content + b"\r\n--edge--\r\n", FORM)


def test_a_file_is_kept_whole_until_it_is_deleted(
    server: Served, engram: Engram, schemas: Any
) -> None:
    content = random.Random(1).randbytes(300_000) + b"\r\n--edg\r\n"
    stored = schemas.StoreResponse(**upload(server, content, "The harbour").json)
    assert (stored.size_bytes, stored.path) == (len(content), f"/v1/cache/{stored.cache_id}")
    stats = schemas.StatsResponse(**server.call("GET", "/v1/cache/stats"))
    assert (stats.total_size_bytes, stats.total_size_mb) == (len(content), 0.29)
    assert (stats.total_entries, stats.model_breakdown) == (1, {"m": 1})
    assert schemas.HealthResponse(**server.call("GET", "/v1/health")).index_entries == 1

    engram.json("gc", "--kv-budget", "0")
    copy = replace(engram, store=engram.store.with_name("copy"))
    engram.json("copy", copy.address)
    with Served(copy, "--no-read") as second:
        assert (
            server.send("GET", stored.path).body == second.send("GET", stored.path).body == content
        )
    engram.sql("UPDATE attachments SET bytes = x'00'")
    assert "damaged" in server.fails(500, "GET", stored.path)

    for existed in (True, False):
        assert server.call("DELETE", stored.path) == {
            "deleted": existed,
            "cache_id": stored.cache_id,
        }
    missing = server.send("GET", stored.path)
    assert missing.status == 404 and stored.cache_id in missing.json["detail"]
    assert engram.sql("SELECT * FROM attachments") == []


def test_a_search_goes_by_its_query(server: Served, schemas: Any) -> None:
    def search(query: str, **fields: Any) -> list[str]:
        request = schemas.SearchRequest(task_description=query, **fields).model_dump()
        found = schemas.SearchResponse(**server.call("POST", "/v1/cache/search", request))
        assert found.n_searched == 3
        return [result.task_description for result in found.results]

    for description, model in (("boiler repair", "a"), ("ferry times", "a"), ("ferry", "b")):
        upload(server, b"x", description, model)
    server.remember("A ferry, and its times, in a document that is no entry.")
    assert search("the boiler") == ["boiler repair"]
    assert search("ferry times") == ["ferry times", "ferry"]
    assert search("ferry times", top_k=1) == ["ferry times"]
    assert search("ferry times", model_id="b") == ["ferry"]
    assert search("ferry times", min_similarity=0.5) == ["ferry times"]


def test_an_empty_or_missing_file_is_refused(server: Served) -> None:
    assert upload(server, b"", "Nothing").status == 400
    assert "form" in server.fails(
        400, "POST", "/v1/cache?agent_id=a&task_description=b&model_id=c", b"x"
    )
    assert server.call("GET", "/v1/cache/stats")["total_entries"] == 0
