"""What the proxy saves and restores, with real servers that have no flag but --slot-save-path."""

import signal
from pathlib import Path

import openai
import pytest

from cli import Engram, with_real_model
from rig import LETTERS, Rig, chat, conversation, evaluated, go_on, prose, say
from server import BUILDS

pytestmark = pytest.mark.slow

A_TURN = 60  # tokens of a short reply and a question, with their markup
SNAPSHOTS = "SELECT count(*) FROM branches WHERE bank = (SELECT max(bank) FROM branches)"


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("llama", ""),
        ("qwen2", "--parallel 2 --flash-attn off"),
        ("qwen3", "--parallel 1 -ctk q8_0 -ctv q4_0"),
        ("mla", "--cache-ram 0"),
        ("gemma3", ""),
        ("gemma3", "--parallel 1"),
        ("gemma4", "--swa-full"),
        ("hybrid", ""),
        ("hybrid-window", "--parallel 2 --swa-full"),
        ("mamba", ""),
    ],
)
def test_a_conversation_survives_a_crash(rig: Rig, models: Path, name: str, flags: str) -> None:
    rig.start(models / f"{name}.gguf", *flags.split())
    messages = conversation("a", 6)
    _, first = rig.tell(messages)
    assert first["reused_tokens"] == 0 and first["bytes_written"] > 0

    for _ in range(2):
        proxy = rig.crash()
        messages = go_on(messages)
        reply, line = rig.tell(messages)
        assert evaluated(line) <= A_TURN and line["restored_tokens"] == line["reused_tokens"]
        assert line["prompt_tokens"] == reply.usage.prompt_tokens and not proxy.warnings
    rig.check(reply, messages)
    assert [path.suffix for path in rig.slots.iterdir()] == [".lock"]


@pytest.mark.real
@pytest.mark.parametrize("build", BUILDS)
def test_the_real_model_says_what_it_would_have(tmp_path: Path, build: str) -> None:
    engram = with_real_model(tmp_path)
    notes = " ".join(f"Locker {i} holds {prose(i, 2)}" for i in range(30))
    first = [say("system", notes), say("user", "What does locker 7 hold?")]
    fields = {"max_tokens": 16, "grammar": ""}
    with Rig(engram, build) as rig:
        rig.serve("--model", engram.json("pull")["path"], "--ctx-size", 1024, "--threads", 2)
        said = chat(rig.server.url, first, **fields).choices[0].message.content
        second = [*first, say("assistant", said), say("user", "And locker 12?")]
        unstopped = chat(rig.server.url, second, **fields)

        rig.serve()
        rig.start_proxy()
        rig.tell(first, **fields)
        rig.crash()
        reply, line = rig.tell(second, **fields)
    assert reply.choices[0].message.content == unstopped.choices[0].message.content
    assert reply.timings["prompt_n"] == unstopped.timings["prompt_n"] == evaluated(line) < A_TURN
    assert line["seconds_saved"] > 0


def test_a_turn_adds_only_its_tokens_and_an_edit_keeps_what_came_before(rig, models) -> None:
    rig.start(models / "llama.gguf")
    messages = conversation("a", 5)
    _, first = rig.tell(messages)
    token_bytes = first["bytes_written"] / first["prompt_tokens"]
    _, second = rig.tell(go_on(messages))
    assert second["restored_tokens"] == 0 and evaluated(second) <= A_TURN
    assert 0 < second["bytes_written"] < token_bytes * (evaluated(second) + 10)
    assert rig.engram.kv_bytes() == first["bytes_written"] + second["bytes_written"]

    rig.crash()
    edited = [*messages[:5], say("user", messages[5]["content"][:200] + " But no."), *messages[6:]]
    before, after = (
        rig.server.tokenize(
            rig.server.request("/apply-template", {"messages": m})["prompt"], add_special=True
        )
        for m in (messages, edited)
    )
    reply, line = rig.tell(edited)
    assert line["reused_tokens"] == next(i for i, t in enumerate(after) if t != before[i])
    rig.check(reply, edited)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("llama", "--parallel 1 --cache-ram 0"),
        ("llama", ""),
        ("llama", "--cache-ram 0 --ctx-size 2048"),
        ("gemma3", "--parallel 1 --cache-ram 0"),
        ("hybrid", "--parallel 2"),
        ("hybrid", ""),
    ],
)
def test_agents_take_turns(rig: Rig, models: Path, name: str, flags: str) -> None:
    proxy = rig.start(models / f"{name}.gguf", *flags.split())
    system = prose("shared", 700)
    agents = [conversation(i, 1, system) for i in range(5)]
    for turn in range(3):
        for i in range(len(agents)):
            agents[i] = go_on(agents[i]) if turn else agents[i]
            reply = rig.ask(agents[i])
    proxy.line(15)
    costs = sorted(evaluated(line) for line in proxy.lines)
    assert costs[9] <= 2 * A_TURN and costs[13] < 250 and not proxy.warnings
    rig.check(reply, agents[-1])
    (stored,) = rig.engram.sql(
        "SELECT sum(length(tokens) / 4 - first) FROM branches WHERE bank = 0"
    )
    assert stored[0] < costs[14] + 5 * 300


@pytest.mark.parametrize("flags", ["", "--ctx-checkpoints 0", "--swa-full"])
def test_snapshots_are_few_and_an_edit_goes_back_to_one(rig: Rig, models, flags: str) -> None:
    proxy = rig.start(models / "gemma3.gguf", *flags.split())
    turns = [conversation("a", 3)]
    for _ in range(5):
        rig.tell(turns[-1])
        turns.append(go_on(turns[-1]))
    assert rig.engram.sql(SNAPSHOTS) == [(5,)]  # the system prompt, and two turns with replies
    assert evaluated(proxy.lines[-1]) <= 2 * A_TURN and len(proxy.warnings) <= 1

    rig.crash()
    rig.tell(turns[5])
    rig.crash()
    for messages, most in ((turns[5], A_TURN), (turns[0], 550)):
        edited = [*messages[:-1], say("user", "Something else.")]
        reply, line = rig.tell(edited)
        assert evaluated(line) <= most
    rig.check(reply, edited)


@pytest.mark.parametrize("name", ["llama", "hybrid"])
def test_raw_prompts(rig: Rig, models: Path, name: str) -> None:
    rig.start(models / f"{name}.gguf")
    text = prose("raw", 900)
    tokens = rig.server.tokenize(text, add_special=True)
    rig.proxy.http.request("/completion", {"prompt": text, "n_predict": 0} | LETTERS)
    rig.proxy.line(1)
    for path, prompt in (("/v1/completions", [text]), ("/completion", tokens + tokens[5:15])):
        proxy = rig.crash()
        proxy.http.request(path, {"prompt": prompt, "n_predict": 0, "id_slot": 2} | LETTERS)
        assert proxy.line(1)["restored_tokens"] >= len(tokens) - 1
    assert "id_task" in rig.server.request("/slots")[2]


def test_each_model_and_setting_has_its_own_kv(rig: Rig, models: Path) -> None:
    """The proxy stays up while the server changes under it."""
    llama = ("--model", models / "llama.gguf")
    proxy = rig.start(models / "llama.gguf")
    messages = conversation("a", 4)
    rig.tell(messages)
    others = [
        ("--model", models / "llama-other.gguf"),
        (*llama, "--rope-freq-base", 20000),
        (*llama, "--cache-type-k", "q8_0"),
    ]
    for flags in others:
        rig.serve(*flags)
        assert rig.tell(messages)[1]["reused_tokens"] == 0
    for flags in ((*llama, "--parallel", 2), others[1]):
        rig.serve(*flags)
        reply, line = rig.tell(messages)
        assert evaluated(line) == 1
    rig.check(reply, messages)
    assert not proxy.warnings


def test_adapters(rig: Rig, models: Path) -> None:
    rig.start(models / "llama.gguf", "--lora", models / "llama-lora.gguf")
    messages = conversation("a", 4)
    adapted, _ = rig.tell(messages)
    rig.proxy.http.request("/lora-adapters", [{"id": 0, "scale": 0}])
    plain, line = rig.tell(messages)
    assert line["reused_tokens"] == 0 and plain.choices[0] != adapted.choices[0]
    rig.check(plain, messages)

    longer = go_on(messages)
    _, line = rig.tell(longer, lora=[{"id": 0, "scale": 0.5}])
    assert line["bytes_written"] == 0 and "adapters" in line["remark"]
    assert rig.tell(longer, lora=[{"id": 0, "scale": 0.5}])[0].timings["prompt_n"] == 1
    rig.check(rig.tell(longer)[0], longer)

    for flags in ((), ("--model", models / "llama.gguf")):
        rig.crash(*flags)
        reply, line = rig.tell(messages)
        assert evaluated(line) == 1
        rig.check(reply, messages)


def test_a_router_swaps_models(rig: Rig, models: Path) -> None:
    folder = rig.engram.folder / "models"
    folder.mkdir()
    for name in ("llama", "hybrid"):
        (folder / f"{name}.gguf").symlink_to(models / f"{name}.gguf")
    rig.serve("--models-dir", folder, "--models-max", 1)
    proxy = rig.start_proxy()
    messages = conversation("a", 4)
    for model in ("llama", "hybrid"):
        rig.ask(messages, model=model)
    for model in ("llama", "hybrid"):
        reply = rig.ask(go_on(messages), model=model)
    assert evaluated(proxy.line(3)) <= A_TURN and evaluated(proxy.line(4)) <= A_TURN
    rig.check(reply, go_on(messages), model="hybrid")
    assert not proxy.warnings


def test_work_from_before_the_proxy_and_just_before_its_end_is_kept(rig: Rig, models) -> None:
    rig.serve("--model", models / "llama.gguf")
    early, late = conversation("early", 4), conversation("late", 4)
    chat(rig.server.url, early)
    proxy = rig.start_proxy()
    rig.ask(late)
    proxy.stop(signal.SIGINT)
    assert len(proxy.lines) == 1 and not list(rig.slots.iterdir())
    rig.serve()
    rig.start_proxy()
    assert [evaluated(rig.tell(messages)[1]) for messages in (early, late)] == [1, 1]


def test_the_last_conversation_is_back_before_it_is_asked_for(rig: Rig, models: Path) -> None:
    rig.start(models / "llama.gguf")
    rig.tell(conversation("earlier", 4))
    _, last = rig.tell(conversation("last", 2))
    rig.crash()
    assert 0 <= rig.server.save("seen.bin")["n_saved"] - last["prompt_tokens"] < 6


def test_damage_and_a_small_budget_cost_only_time(rig: Rig, models: Path) -> None:
    rig.start(models / "llama.gguf")
    messages = conversation("a", 7)
    _, first = rig.tell(messages)
    (key,) = rig.engram.sql("SELECT key FROM kv ORDER BY worth DESC LIMIT 1 OFFSET 3")[0]
    (path,) = (path for path in rig.engram.kv_files() if path.name == key.hex())
    path.write_bytes(path.read_bytes()[:-1] + b"?")

    proxy = rig.crash()
    reply, line = rig.tell(messages)
    assert line["reused_tokens"] == 3 * 256 and "evaluated and stored again" in proxy.warnings[0]
    rig.check(reply, messages)
    rig.crash()
    assert evaluated(rig.tell(messages)[1]) == 1

    rig.proxy.stop()
    budget = first["bytes_written"] * 2 // 3
    proxy = rig.start_proxy("--kv-budget", budget)
    other = conversation("b", 7)
    rig.tell(other)
    assert rig.engram.kv_bytes() <= budget and "budget" in proxy.warnings[0]
    rig.crash()
    assert rig.tell(other)[1]["reused_tokens"] in (512, 768)


@pytest.mark.parametrize("name", ["llama", "hybrid"])
def test_a_restore_that_brings_nothing_is_not_paid_for_again(rig: Rig, models, name: str) -> None:
    rig.start(models / f"{name}.gguf")
    messages = conversation("a", 4)
    rig.tell(messages)
    proxy = rig.crash(*rig.flags, "--no-cache-prompt")
    lines = [rig.tell(go_on(messages))[1] for _ in range(3)]
    (warning,) = proxy.warnings
    assert "--no-cache-prompt" in warning and "does not reuse" in lines[-1]["remark"]

    rig.serve(*rig.flags[:-1])
    assert evaluated(rig.tell(go_on(messages))[1]) <= A_TURN


def test_a_window_beside_a_recurrent_state_needs_a_flag(engram: Engram, models: Path) -> None:
    with Rig(engram, "pinned") as rig:
        rig.start(models / "hybrid-window.gguf")
        rig.tell(conversation("a"))
        proxy = rig.crash()
        assert rig.tell(go_on(conversation("a")))[1]["reused_tokens"] == 0
        assert "--swa-full" in proxy.warnings[0]


@pytest.mark.parametrize("name", ["gemma3", "hybrid"])
def test_the_last_message_can_be_edited_at_first_sight(rig: Rig, models: Path, name: str) -> None:
    rig.start(models / f"{name}.gguf")
    messages = conversation("a", 8)
    rig.tell(messages)
    edited = [*messages[:-1], say("user", "Something else.")]
    reply, line = rig.tell(edited)
    assert evaluated(line) <= A_TURN
    rig.check(reply, edited)


def test_a_prompt_that_is_too_long_loses_nothing(rig: Rig, models: Path) -> None:
    proxy = rig.start(models / "llama.gguf", "--parallel", 1, "--ctx-size", 1024)
    rig.ask(conversation("a", 2))
    with pytest.raises(openai.BadRequestError, match="exceeds the available context"):
        rig.ask(conversation("a", 9))
    proxy.line(2)
    rig.crash()
    assert evaluated(rig.tell(conversation("a", 2))[1]) == 1


def test_kv_that_was_shifted_is_not_stored(rig: Rig, models: Path) -> None:
    rig.start(models / "llama.gguf", "--parallel", 1, "--cache-reuse", 16)
    whole = conversation("a", 5)
    shortened = [whole[0], *whole[3:]]
    rig.tell(whole)
    for messages in (shortened, go_on(shortened)):
        _, line = rig.tell(messages)
        assert evaluated(line) <= 200 and line["bytes_written"] == 0 and "shifted" in line["remark"]
    assert rig.tell(conversation("b"))[1]["bytes_written"] > 0
    rig.crash("--model", models / "llama.gguf")
    rig.check(rig.ask(shortened), shortened)


def test_kv_that_a_client_restores_is_used_and_not_stored(rig: Rig, models: Path) -> None:
    messages = conversation("a", 4)
    rig.serve("--model", models / "llama-other.gguf", "--parallel", 1)
    chat(rig.server.url, messages)
    rig.server.save("theirs.bin")
    proxy = rig.start(models / "llama.gguf", "--parallel", 1)
    rig.tell(conversation("a", 0))
    proxy.http.restore("theirs.bin")
    _, line = rig.tell(messages)
    assert evaluated(line) == 1 and line["bytes_written"] == 0
