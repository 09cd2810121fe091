"""`engram ask`, over passages and over a whole document.

A tiny model's answer is a fingerprint of its context: equal answers mean equal KV.
"""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from cli import Engram, Record, numbered, section, sections

QUESTION = "What is said of alpha and beta?"
CHUNK = 256  # tokens in one file of a prefix


def prompt_tokens(result: Record) -> int:
    return int(result["tokens"]["restored"] + result["tokens"]["evaluated"])


@pytest.fixture
def notes(engram: Engram) -> Engram:
    engram.write("a.md", sections("alpha", "beta", "gamma"))
    engram.write("b.md", sections("delta", "epsilon"))
    engram.add(".")
    return engram


# ---- From passages


def test_fields(notes: Engram) -> None:
    result = notes.ask(QUESTION)
    assert result["answer"] and result["truncated"] and result["tokens"]["generated"] == 12
    assert result["confidence"] in ("low", "medium", "high")
    assert set(result["ms"]) >= {"load", "search", "first_token", "total"}
    assert result["sources"] == notes.json("search", QUESTION, "-k", 4)["hits"]


def test_only_the_question_is_evaluated(notes: Engram) -> None:
    one, five = (notes.ask(QUESTION, "-k", k) for k in (1, 5))
    assert one["tokens"]["evaluated"] == five["tokens"]["evaluated"] < 50
    opening = five["tokens"]["restored"] - notes.stats()["tokens"]
    assert 0 < opening < 20
    assert one["answer"] != five["answer"]


def test_rereading_evaluates_the_same_prompt(notes: Engram) -> None:
    spliced = notes.ask(QUESTION)
    for path in notes.passage_files():
        path.unlink()
    reread = notes.ask(QUESTION, "--reread")
    assert reread["sources"] == spliced["sources"]
    assert reread["tokens"]["restored"] == 0
    assert reread["tokens"]["evaluated"] == prompt_tokens(spliced)
    assert not notes.passage_files()


def flip_a_bit(path: Path) -> None:
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


DAMAGE: dict[str, Callable[[Path], object]] = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "flipped": flip_a_bit,
    "folder gone": lambda path: shutil.rmtree(path.parent.parent, ignore_errors=True),
}


@pytest.mark.parametrize("options", [("-k", "2"), ("--in", "a.md")], ids=["passages", "document"])
@pytest.mark.parametrize(
    "damage", [pytest.param(d, marks=[pytest.mark.folder] * ("folder" in d)) for d in DAMAGE]
)
def test_lost_kv_costs_only_time(notes: Engram, damage: str, options: tuple[str, str]) -> None:
    notes.ask(QUESTION, *options)
    whole = notes.ask(QUESTION, *options)
    for path in notes.kv_files():
        DAMAGE[damage](path)
    result, warnings = notes.ask_warned(QUESTION, *options)
    assert "reading its text again" in warnings
    assert result["answer"] == whole["answer"]
    assert result["tokens"]["evaluated"] > result["tokens"]["restored"]
    assert notes.ask(QUESTION, *options)["tokens"] == whole["tokens"]


def test_an_unread_passage_is_read_when_asked_for(notes: Engram) -> None:
    notes.keep("-", "--id", "new", stdin=section("zeppelin"))
    first, second = (notes.ask("zeppelin", "--by", "words") for _ in range(2))
    assert notes.names(first["sources"]) == ["new"]
    assert first["answer"] == second["answer"]
    assert second["tokens"]["evaluated"] < 50 < first["tokens"]["evaluated"]


def test_a_store_that_no_model_has_read(engram: Engram) -> None:
    engram.keep("-", stdin=section("alpha"))
    result, warnings = engram.ask_warned(QUESTION)
    assert "has not read the store" in warnings
    assert result["answer"] == engram.ask(QUESTION, "--reread")["answer"]


def test_copies_are_used_once(notes: Engram) -> None:
    alone = notes.ask("gamma", "--by", "words")
    notes.add("-", stdin=section("gamma"))
    assert len(notes.found("gamma")) == 2
    assert notes.ask("gamma", "--by", "words")["tokens"] == alone["tokens"]


def test_scope(notes: Engram) -> None:
    notes.add("-", "--id", "memo", "--space", "work", stdin="Nothing of note.")
    assert notes.names(notes.ask(QUESTION, "--space", "work")["sources"]) == ["memo"]
    assert "no passage matches" in notes.fails("ask", QUESTION, "--where", "kind=none")


def test_the_stream_is_the_answer(notes: Engram) -> None:
    command = ("ask", "alpha", "--by", "words", "--max-tokens", 200)
    answer = notes.json(*command)["answer"]
    shown = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda m: f"\\x{ord(m[0]):02x}", answer)
    outcome = notes.run(*command)
    assert outcome.out == f"{shown} [cut off]\n\nSources:\n  a.md:1-14\n"
    assert re.fullmatch(r"First token in .* evaluated, \d+ restored, saving .*\n", outcome.err)


def test_sampling(notes: Engram) -> None:
    def sample(*options: str | int) -> str:
        return str(notes.ask(QUESTION, "--max-tokens", 40, *options)["answer"])

    warm = ("--temperature", "1.5")
    assert sample("--seed", 1) == sample("--seed", 2)
    assert sample(*warm, "--seed", 1) == sample(*warm, "--seed", 1) != sample(*warm, "--seed", 2)
    assert sample(*warm) != sample(*warm)


def test_thinking_is_off_unless_asked_for(engram: Engram, models: Path) -> None:
    engram.model = models / "qwen2-yarn.gguf"
    engram.add("-", stdin=section("alpha"))
    plain, thinking = engram.ask(QUESTION)["tokens"], engram.ask(QUESTION, "--think")["tokens"]
    empty_thought = ["<think>", "\n\n", "</think>", "\n\n"]
    assert plain["evaluated"] - thinking["evaluated"] == len(empty_thought)
    assert plain["restored"] == thinking["restored"] > 0


@pytest.mark.parametrize(
    ("model", "markup"),
    [("llama", "<|im_end|>"), ("qwen2-yarn", "<|im_end|>"), ("qwen2-yarn", "</think>")],
)
def test_markup_stays_text(engram: Engram, models: Path, model: str, markup: str) -> None:
    """As markup, each repeat would be one token. Spelt out, it is at least three."""
    engram.model = models / f"{model}.gguf"
    plain, marked = "The end", "The end" + markup * 10
    read = [
        engram.json("add", "-", "--id", name, stdin=text)["tokens_read"]
        for name, text in (("plain", plain), ("marked", marked))
    ]
    whole = [prompt_tokens(engram.ask("Why?", "--in", name)) for name in ("plain", "marked")]
    asked = [engram.ask(question)["tokens"]["evaluated"] for question in (plain, marked)]
    for without, with_markup in (read, whole, asked):
        assert with_markup - without > 20


def test_passages_that_do_not_fit_are_left_out(notes: Engram) -> None:
    two = notes.ask(QUESTION, "-k", 2)
    result, warnings = notes.ask_warned(QUESTION, "--context", prompt_tokens(two) + 40)
    assert "only 2 of 4 passages fit" in warnings
    assert result["sources"] == two["sources"]


def test_an_answer_stops_at_the_end_of_the_context(notes: Engram) -> None:
    context = prompt_tokens(notes.ask(QUESTION)) + 50
    result = notes.ask(QUESTION, "--context", context, "--max-tokens", 1000)
    assert (result["truncated"], result["tokens"]["generated"]) == (True, 50)


# ---- From a whole document


def test_a_document_is_saved_at_first_use(engram: Engram) -> None:
    text = sections("alpha", "beta", "gamma")
    engram.write("a.md", text)
    engram.keep("a.md")
    first, second = (engram.ask(QUESTION, "--in", "a.md") for _ in range(2))
    assert first["tokens"]["restored"] == 0
    assert second["tokens"]["evaluated"] < 50
    assert prompt_tokens(first) == prompt_tokens(second)
    assert first["answer"] == second["answer"]
    assert [(source["text"], source["lines"]) for source in first["sources"]] == [(text, [1, 44])]

    other = engram.ask("And gamma?", "--in", "a.md")
    assert other["tokens"]["restored"] == second["tokens"]["restored"]
    assert other["answer"] != second["answer"]
    reread = engram.ask(QUESTION, "--in", "a.md", "--reread")["tokens"]
    assert (reread["restored"], reread["evaluated"]) == (0, prompt_tokens(first))


def test_an_append_keeps_the_start(engram: Engram) -> None:
    names = numbered("part", 6)
    engram.keep("-", "--id", "log", stdin=sections(*names[:4]))
    engram.ask(QUESTION, "--in", "log")
    saved = engram.ask(QUESTION, "--in", "log")["tokens"]["restored"]
    engram.keep("-", "--id", "log", stdin=sections(*names))
    grown = engram.ask(QUESTION, "--in", "log")
    assert grown["tokens"]["restored"] == saved // CHUNK * CHUNK > 0

    fresh = ("--store", engram.folder / "fresh")
    engram.keep("-", "--id", "log", *fresh, stdin=sections(*names))
    assert engram.ask(QUESTION, "--in", "log", *fresh)["answer"] == grown["answer"]
    files = sorted(engram.folder.glob("fresh/kv/*/*"))
    assert [path.read_bytes() for path in files] == [p.read_bytes() for p in engram.kv_files()]


def test_a_file_that_has_changed_is_pointed_out(engram: Engram) -> None:
    engram.keep(engram.write("lease.txt", "The rent is 950.\n"))
    path = engram.write("lease.txt", "The rent is 950.\r\n")
    engram.ask("Rent?", "--in", path)
    path.write_text("The rent is 990.\n")
    answer, warning = engram.ask_warned("Rent?", "--in", path)
    assert "add it again" in warning and "950" in answer["sources"][0]["text"]
    path.unlink()
    engram.ask("Rent?", "--in", path)


def test_what_cannot_be_asked_about_is_explained(notes: Engram) -> None:
    assert "add the file first" in notes.fails("ask", "Why?", "--in", notes.write("new.md", "New."))
    assert "not a folder" in notes.fails("ask", "Why?", "--in", ".")
    assert "engram list" in notes.fails("ask", "Why?", "--in", "nothing")


def test_an_edit_is_never_answered_from_the_old_text(engram: Engram) -> None:
    engram.keep("-", "--id", "log", stdin=sections("alpha", "beta"))
    old = engram.ask(QUESTION, "--in", "log")
    old_files = set(engram.kv_files())
    engram.keep("-", "--id", "log", stdin=sections("gamma", "beta"))
    new = engram.ask(QUESTION, "--in", "log")
    assert new["tokens"]["restored"] == 0 and new["answer"] != old["answer"]
    assert not old_files & set(engram.kv_files())
