"""Each API through the proxy: the same replies as without it, and the same prompts."""

import json
import os
import random
import re
from pathlib import Path

import openai
import pytest

from cli import Record, with_real_model
from rig import LETTERS, OPENER, Rig, client_of, conversation, evaluated, go_on, prose, say
from server import Refusal, Server

pytestmark = pytest.mark.slow

SCHEMA = {
    "type": "object",
    "properties": {"zone": {"enum": ["north", "south"]}, "day": {"enum": [0.1, 2]}},
    "required": ["zone"],
}
TOOL = {"name": "tides", "description": "Looks up the tides.", "parameters": SCHEMA}
CALL = {"zone": "north", "day": 0.1}


def template(name: str) -> Path:
    return Path(os.environ["LLAMA_SOURCE"]) / "models" / "templates" / f"{name}.jinja"


def text(words: str, kind: str = "text") -> Record:
    return {"type": kind, "text": words}


def messages_body(stamp: str) -> Record:
    header = f"x-anthropic-billing-header: cc_version=2; cch={stamp};"
    thought = {"type": "thinking", "thinking": "Better look.", "signature": ""}
    call = {"type": "tool_use", "id": "c1", "name": "tides", "input": CALL}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": [text("High "), text("at 6.")]}
    return {
        "model": "any",
        "max_tokens": 1,
        "temperature": 0,
        "system": [text(header), text(prose("system", 300))],
        "tools": [{"name": "tides", "description": TOOL["description"], "input_schema": SCHEMA}],
        "messages": [
            say("user", prose(1, 200)),
            say("assistant", "Noted."),
            {"role": "user", "content": [text("When is "), text("the tide?")]},
            {"role": "assistant", "content": [thought, text("One moment."), call]},
            {"role": "user", "content": [result]},
        ],
    }


def responses_body(_: str) -> Record:
    call = {"call_id": "c1", "name": "tides", "arguments": json.dumps(CALL)}
    return {
        "model": "any",
        "max_output_tokens": 1,
        "temperature": 0,
        "instructions": prose("system", 300),
        "tools": [{"type": "function"} | TOOL],
        "input": [
            say("user", prose(1, 200)),
            {"type": "message", "role": "assistant", "content": [text("Noted.", "output_text")]},
            {
                "role": "user",
                "content": [text("When is ", "input_text"), text("it?", "input_text")],
            },
            {"type": "reasoning", "summary": [], "content": [text("Look.", "reasoning_text")]},
            {"type": "function_call"} | call,
            {"type": "function_call_output", "call_id": "c1", "output": "High at 6."},
        ],
    }


@pytest.mark.parametrize("name", ["qwen3", "hybrid"])
@pytest.mark.parametrize(
    ("path", "make"), [("/v1/messages", messages_body), ("/v1/responses", responses_body)]
)
def test_a_converted_request_has_the_servers_tokens(rig: Rig, models, name, path, make) -> None:
    rig.start(models / f"{name}.gguf", "--chat-template-file", template("Qwen-Qwen3-0.6B"))
    usage = rig.proxy.http.request(path, make("a5145"))["usage"]
    n_prompt = usage["input_tokens"] + usage.get("cache_read_input_tokens", 0)
    assert rig.proxy.line(1)["prompt_tokens"] == n_prompt

    proxy = rig.crash()
    proxy.http.fetch(path, json.dumps(make("00c0e") | {"stream": True}).encode())
    assert evaluated(proxy.line(1)) <= OPENER and not proxy.warnings

    with client_of(proxy.url) as client:
        for seed in (1, 2, 1):  # each evicts the one before
            client.responses.create(model="any", input=prose(seed, 600), max_output_tokens=1)
    assert evaluated(proxy.line(4)) <= OPENER


def test_a_template_may_drop_the_thoughts_of_many_tool_calls(rig: Rig, models: Path) -> None:
    rig.start(models / "hybrid.gguf", "--chat-template-file", template("Qwen-Qwen3-0.6B"))
    messages = conversation("a", 6)
    _, first = rig.tell(messages)
    call = {"type": "function", "function": {"name": "tides", "arguments": "{}"}}
    for i in range(4):
        thinking = say("assistant", "") | {"reasoning_content": prose(i, 9), "tool_calls": [call]}
        messages = [*messages, thinking, say("tool", prose(-i, 9))]
        rig.tell(messages)
    rig.crash()
    assert rig.tell(go_on(messages))[1]["reused_tokens"] >= first["prompt_tokens"] - OPENER


def without_what_varies(body: bytes) -> str:
    varying = r'"(id|created|timings|prompt_tokens_details)":("[^"]*"|\d+|{[^}]*})'
    return re.sub(varying, "", body.decode())


@pytest.mark.real
def test_a_tool_call_comes_through_unchanged(tmp_path: Path) -> None:
    """The model knows no tools, but follows an example."""
    engram = with_real_model(tmp_path)
    function = {"name": "tides", "arguments": json.dumps(CALL)}
    example = [
        say("user", "Tides, north."),
        say("assistant", "") | {"tool_calls": [{"type": "function", "function": function}]},
    ]
    body = {
        "messages": [*example, *example, example[0]],
        "tools": [{"type": "function", "function": TOOL}],
        "tool_choice": "required",
        "parallel_tool_calls": False,
        "max_tokens": 60,
        "temperature": 0,
    }
    with Rig(engram, "pinned") as rig:
        flags = ["--chat-template-file", template("Qwen-Qwen2.5-7B-Instruct"), "--ctx-size", 1024]
        rig.start(engram.json("pull")["path"], *flags)
        for stream in (False, True):
            data = json.dumps(body | {"stream": stream}).encode()
            ours, theirs = (
                way.fetch("/v1/chat/completions", data) for way in (rig.proxy.http, rig.server)
            )
            assert b'"name":"tides"' in ours
            assert without_what_varies(ours) == without_what_varies(theirs)


def refusal(way: Server, path: str, data: bytes | None, **headers: str) -> tuple[int, str]:
    with pytest.raises(Refusal) as caught:
        way.fetch(path, data, **headers)
    return caught.value.status, caught.value.body


def test_a_malformed_request_gets_the_servers_own_answer(rig: Rig, models: Path) -> None:
    proxy = rig.start(models / "hybrid.gguf", "--ctx-size", 1024)
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    bodies = [
        *(b"", b"{", b"[]", b"{}", b'{"messages": 3, "input": 3}', b'{"prompt": "\xff"}'),
        json.dumps({"messages": [{"role": "user", "content": [image]}]}).encode(),
        json.dumps({"messages": conversation("long", 9), "prompt": [-7]}).encode(),
    ]
    for path in ("/v1/chat/completions", "/completion", "/v1/messages", "/v1/responses", "/a%2Fb"):
        for body in bodies:
            assert refusal(proxy.http, path, body) == refusal(rig.server, path, body), (path, body)
    assert proxy.http.request("/props") == rig.server.request("/props") and not proxy.warnings


def test_api_keys(rig: Rig, models: Path) -> None:
    proxy = rig.start(models / "llama.gguf", "--api-key", "sesame", "--metrics")
    assert "LLAMA_API_KEY" in proxy.warnings[0]
    fields = {"model": "any", "messages": conversation("a"), "max_tokens": 1}
    with client_of(proxy.url, "sesame") as client:
        client.chat.completions.create(**fields)
    assert proxy.line(1)["bytes_written"] > 0

    proxy = rig.crash()
    for key in ("sesame", "wrong"):
        with client_of(proxy.url, key) as client:
            try:
                assert client.chat.completions.create(**fields).timings["prompt_n"] == 1
                assert key == "sesame"
            except openai.AuthenticationError:
                assert key == "wrong"
    assert refusal(proxy.http, "/metrics", None)[0] == 401
    metrics = proxy.http.fetch("/metrics", **{"X-Api-Key": "sesame"}).decode()
    assert "\nllamacpp:prompt_tokens_total " in metrics
    assert "\nengram_proxy_requests_total 2\n" in metrics


def test_the_log_the_metrics_and_the_stats_agree(rig: Rig, models: Path) -> None:
    rig.start(models / "llama.gguf")
    lines = [rig.tell(conversation("a", 5))[1]]
    proxy = rig.crash()
    lines.append(rig.tell(conversation("a", 6))[1])
    for name in ("prompt_tokens", "reused_tokens", "restored_tokens"):
        assert proxy.metric(name) == lines[1][name] > 0
    assert proxy.metric("written_bytes") == lines[1]["bytes_written"]

    totals = rig.engram.stats()["proxy"]
    assert totals.pop("requests") == 2
    assert totals == pytest.approx({k: lines[0][k] + lines[1][k] for k in totals}, abs=0.002)
    assert f"2 requests: reused {totals['reused_tokens']} of" in rig.engram.run("stats").out


@pytest.mark.parametrize("name", ["llama", "qwen3"])
def test_a_growing_prompt_keeps_the_servers_tokens(rig: Rig, models: Path, name: str) -> None:
    """Only its end is tokenised again. Runs of one character are cut by where they began."""
    proxy = rig.start(models / f"{name}.gguf", "--ctx-size", 4096)
    pieces = [
        "é日本",
        " " * 401,
        "7" * 350,
        "=" * 333,
        "\n\n",
        "<|im_end|>",
        " un",
        "der",
        "a" * 300,
    ]
    chance, prompt, counts = random.Random(1), prose("start", 450), []
    for _ in range(12):
        prompt = prompt[: -chance.randint(1, 200)] + chance.choice(pieces) + prose(counts, 20)
        proxy.http.request("/completion", {"prompt": prompt, "n_predict": 0} | LETTERS)
        counts.append(len(rig.server.tokenize(prompt, add_special=True)))
    proxy.line(12)
    assert sorted(line["prompt_tokens"] for line in proxy.lines) == sorted(counts)
    assert not proxy.warnings  # a saved slot had the same ones
