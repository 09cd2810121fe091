"""Conversations: the window, recall, and what survives."""

import json
import signal
from pathlib import Path

import pytest

import tiny
from cli import Engram, documents, finish, json_lines, wait_until, with_real_model
from talk import SHORT, WINDOW, Terminal, begin, filler, messages, recalled, say, send, transcript

SAFE = ("The code for the zebrawood safe is 4711.", "Noted.")
ABOUT_SAFE = "What is the code for the zebrawood safe?"
REREADERS = ["hybrid", "hybrid-mamba", "hybrid-window", "mamba", "rwkv", "gpt2"]
ENDLESS = ("--window", 2048, "--max-tokens", 1000)


def in_window(turn: dict[str, dict[str, int]]) -> int:
    return sum(turn["tokens"][kind] for kind in ("restored", "evaluated", "generated"))


def test_a_conversation_is_the_same_in_one_process_or_many(engram: Engram) -> None:
    lines = ["Hello there.", "How are you?", "And the family?"]
    together = say(engram, *lines, options=("--session", "one"))
    apart = [say(engram, line, options=("--session", "many"))[0] for line in lines]
    assert [(turn["session"], turn["turn"]) for turn in apart] == [("many", n) for n in (1, 2, 3)]
    assert [turn["answer"] for turn in together] == [turn["answer"] for turn in apart]
    assert transcript(engram, "many")[::2] == lines
    assert transcript(engram, "many")[1::2] == [turn["answer"] for turn in apart]
    (alone,) = say(engram, lines[2], options=("--session", "new"))
    assert alone["answer"] != apart[2]["answer"]
    engram.check_store()


def test_resuming_evaluates_nothing_old(engram: Engram) -> None:
    begin(engram, filler(40))
    say(engram, "Hello.")
    kv = {path: path.stat().st_ino for path in engram.kv_files()}
    assert say(engram) == []
    assert {path: path.stat().st_ino for path in engram.kv_files()} == kv
    (turn,) = say(engram, "Hello.")
    (first,) = say(engram, "Hello.", options=("--session", "new"))
    assert turn["tokens"]["evaluated"] == first["tokens"]["evaluated"]
    assert WINDOW / 2 < turn["tokens"]["restored"] < WINDOW


def test_nor_does_it_for_a_model_that_thinks(engram: Engram, models: Path) -> None:
    engram.model = models / "qwen3.gguf"
    say(engram, "Hello.", "Again.", options=("--think",))
    kv = engram.kv_files()
    say(engram, options=("--think",))
    assert engram.kv_files() == kv


def test_the_window_and_its_kv_stay_bounded(engram: Engram) -> None:
    lines = [message for message, _ in filler(30)]
    assert all(in_window(turn) <= WINDOW for turn in say(engram, *lines[:15]))
    before = engram.stats()["bytes"]["prefix_kv"]
    assert all(in_window(turn) <= WINDOW for turn in say(engram, *lines[15:]))
    stats = engram.stats()
    assert 0 < stats["bytes"]["prefix_kv"] < 1.2 * before
    assert (stats["documents"], stats["unread"], stats["passages_with_kv"]) == (60, 0, 60)


@pytest.mark.parametrize("name", tiny.ARCHITECTURES)
def test_an_old_turn_comes_back(engram: Engram, models: Path, name: str) -> None:
    engram.model = models / f"{name}.gguf"
    begin(engram, [SAFE, *filler(30)])
    outcome = engram.run("--json", "chat", *SHORT, "--by", "words", "-k", 1, stdin=ABOUT_SAFE)
    turn = outcome.record
    assert recalled(turn) == ["default#1"] and in_window(turn) <= WINDOW
    assert ("will be evaluated from its text" in outcome.warnings) == (name in REREADERS)
    new = turn["tokens"]["evaluated"] - turn["tokens"]["recalled"] * (name in REREADERS)
    assert 0 < new < 70 < turn["tokens"]["restored"]


def test_blocks_come_in_time_order_with_their_dates(engram: Engram) -> None:
    engram.env["TZ"] = "UTC"
    begin(engram, [("The zebrawood safe: 1234.", "Good."), SAFE, *filler(30)])
    options = ("--by", "words", "-k", 2)
    (turn,) = say(engram, ABOUT_SAFE, options=options)
    assert [(source["id"], source["title"]) for source in turn["sources"]] == [
        ("default#1", "15 November 2023, user"),
        ("default#2", "16 November 2023, user"),
    ]
    engram.json("session", "fork", "default", "again", "--turns", 32)
    shown = engram.run("chat", *SHORT, *options, "--session", "again", stdin=ABOUT_SAFE)
    assert f"recalled again#2 (16 November 2023, user): {SAFE[0]}\n" in shown.err
    assert "recalled" not in shown.out


def test_a_hot_correction_is_repeated_after_what_it_corrects(engram: Engram) -> None:
    correction = ("The code for the zebrawood safe is now 9000.", "Right.")
    begin(engram, [SAFE, *filler(30), correction])
    (turn,) = say(engram, ABOUT_SAFE, options=("--by", "words", "-k", 2))
    assert recalled(turn) == ["default#1", "default#32"]


def test_the_best_of_many_come_last_with_what_may_correct_them(engram: Engram) -> None:
    others = [(f"The zebrawood safe weighs {i} stone.", "Quite.") for i in range(1, 6)]
    same_day, hot = (f"Zebrawood safe: now {code}." for code in (5000, 9000))
    rows = messages([SAFE, (same_day, "Oh."), *others, *filler(60), (hot, "Ah.")])
    rows[2]["time"] = rows[0]["time"]
    engram.json("session", "import", "default", "-", stdin=json_lines(*rows))
    (turn,) = say(engram, ABOUT_SAFE, options=("--by", "words", "--window", 1024))
    best = max(source["score"] for source in turn["sources"])
    assert [hit["id"] for hit in turn["sources"] if hit["score"] > 0.8 * best] == ["default#1"]
    assert recalled(turn) == [f"default#{number}" for number in (3, 4, 5, 6, 7, 1, 2, 68)]


def test_nothing_is_recalled_that_the_window_has(engram: Engram) -> None:
    begin(engram, [*filler(30), SAFE])
    (turn,) = say(engram, ABOUT_SAFE, options=("--by", "words", "-k", 1))
    assert (recalled(turn), turn["tokens"]["recalled"]) == ([], 0)


def test_recall_can_be_reread(engram: Engram) -> None:
    begin(engram, [SAFE, *filler(30)])
    engram.json("session", "fork", "default", "fork")
    (ours,) = say(engram, ABOUT_SAFE, options=("--by", "words"))
    (plain,) = say(engram, ABOUT_SAFE, options=("--by", "words", "--reread", "--session", "fork"))
    assert plain["tokens"]["evaluated"] - ours["tokens"]["evaluated"] == ours["tokens"]["recalled"]
    assert ours["tokens"]["recalled"] > 0


def test_documents_are_drawn_on_only_when_asked(engram: Engram) -> None:
    engram.add("-", "--space", "home", stdin=documents({"safe": SAFE[0], "cat": "It sleeps."}))
    begin(engram, [SAFE], "other")
    assert recalled(say(engram, ABOUT_SAFE)[0]) == []
    (turn,) = say(engram, ABOUT_SAFE, options=("--space", "home", "--by", "words"))
    assert recalled(turn) == ["safe"]


def test_the_system_prompt_is_kept_until_changed(engram: Engram) -> None:
    def answers(name: str, *systems: str) -> list[str]:
        options = [("--session", name, *(("--system", s) if s else ())) for s in systems]
        return [say(engram, "Hello.", options=option)[0]["answer"] for option in options]

    kept = answers("a", "Be terse.", "")
    assert kept == answers("b", "Be terse.", "Be terse.") != answers("c", "", "")
    changed = answers("d", "Be terse.", "Speak like a pirate.")
    assert changed[0] == kept[0] and changed[1] != kept[1]
    assert transcript(engram, "d")[0] == "Speak like a pirate."


def test_lost_kv_costs_only_time(engram: Engram) -> None:
    begin(engram, [SAFE, *filler(30)])
    say(engram)
    for path in engram.kv_files():
        path.write_bytes(path.read_bytes()[:-1])
    outcome = engram.run("--json", "chat", *SHORT, "--by", "words", "-k", 1, stdin=ABOUT_SAFE)
    assert recalled(outcome.record) == ["default#1"] and outcome.warnings
    assert say(engram, "Thanks.", options=("--by", "words"))[0]["tokens"]["evaluated"] < 40


def test_another_model_takes_over(engram: Engram) -> None:
    say(engram, "Hello there.", "How are you?")
    (turn,) = say(engram.with_another_model(), "And the family?")
    assert turn["turn"] == 3 and turn["tokens"]["restored"] > 40


# ---- Input


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_piped_text_as_windows_saves_it(engram: Engram, encoding: str) -> None:
    engram.run("chat", *SHORT, stdin="Zoë’s café\r\n\r\n \r\nÀ bientôt".encode(encoding))
    assert transcript(engram)[::2] == ["Zoë’s café", "À bientôt"]


def test_a_message_that_cannot_fit_is_refused_and_not_stored(engram: Engram) -> None:
    error = engram.fails("chat", *SHORT, stdin="Hello.\n" + "word " * WINDOW)
    assert "line 2" in error and f"too long for a window of {WINDOW} tokens" in error
    assert len(transcript(engram)) == 2
    assert "the limit is 10" in engram.fails("chat", "--max-query", 10, stdin="x" * 11)
    assert "not text" in engram.fails("chat", stdin=bytes(range(256)))
    assert "one line" in engram.fails("chat", "--session", "a\nb")


def test_a_window_ends_with_the_context(engram: Engram) -> None:
    outcome = engram.run("chat", "--window", 500, "--context", 256, stdin="Hello.")
    assert "ends at 256 tokens" in outcome.warnings


# ---- Interruptions


def test_each_reply_is_durable_once_shown(engram: Engram) -> None:
    process = engram.start("--json", "chat", *SHORT)
    send(process, "Hello.")
    assert process.stdout
    shown = json.loads(process.stdout.readline())
    process.kill()
    finish(process, -signal.SIGKILL)
    assert transcript(engram) == ["Hello.", shown["answer"]]
    assert say(engram, "Again.")[0]["turn"] == 2
    engram.check_store()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_reply_that_is_cut_short(engram: Engram, number: int) -> None:
    process = engram.start("chat", *ENDLESS)
    send(process, "Hello.")
    assert process.stdout
    process.stdout.read(1)
    process.send_signal(number)
    finish(process, -number)
    assert len(transcript(engram)) == (1 if number == signal.SIGKILL else 2)
    assert say(engram, "Again.")[0]["turn"] == 2


def test_two_writers_cannot_interleave(engram: Engram) -> None:
    behind = engram.start("--json", "chat", *SHORT)
    send(behind, "First.")
    assert behind.stdout
    behind.stdout.readline()
    say(engram, "Second.")
    assert "another writer has changed" in finish(behind, 1, "Stale.\n").error
    assert transcript(engram)[::2] == ["First.", "Second."]


# ---- At a terminal


def test_lines_are_edited_and_remembered(engram: Engram) -> None:
    with Terminal(engram) as terminal:
        terminal.expect('Beginning "default"')
        for keys in ("ello, Zoë!\x01H\r", "\x1b[A\x7f?\r", "Dropped\x03", "\r", "Two \\\rlines\r"):
            terminal.prompt()
            terminal.type(keys)
        terminal.prompt()
        terminal.type("\x04")
        assert terminal.status() == 0
    assert transcript(engram)[::2] == ["Hello, Zoë!", "Hello, Zoë?", "Two \nlines"]
    assert engram.stats()["unread"] == 0


def test_slash_quit_leaves_only_at_a_terminal(engram: Engram) -> None:
    with Terminal(engram) as terminal:
        terminal.expect("With --space default")
        terminal.prompt()
        terminal.type("/quit\r")
        assert terminal.status() == 0
    say(engram, "/quit")
    assert transcript(engram)[::2] == ["/quit"]


def test_ctrl_c_stops_only_the_reply(engram: Engram) -> None:
    say(engram, "Hello.")
    with Terminal(engram, ENDLESS) as terminal:
        terminal.expect('Resuming "default" after turn 1')
        for _ in range(2):
            terminal.prompt()
            terminal.type("Go on.\r")
            terminal.expect("Go on.\r\n")
            terminal.expect("e")
            terminal.type("\x03")
            terminal.expect("[cut off]")
        terminal.prompt()
        wait_until(lambda: engram.stats()["unread"] == 0)  # in the pause
        terminal.type("\x04")
        assert terminal.status() == 0
    assert len(transcript(engram)) == 6


def test_a_refused_message_does_not_end_the_chat(engram: Engram) -> None:
    with Terminal(engram, (*SHORT, "--max-query", 10)) as terminal:
        terminal.prompt()
        terminal.type("Far too long a line.\r")
        assert "the limit is 10" in terminal.prompt()
        terminal.type("Short.\r")
        terminal.prompt()
    assert transcript(engram)[0] == "Short."


@pytest.mark.real
def test_a_real_model_answers_from_a_recalled_turn(tmp_path: Path) -> None:
    engram = with_real_model(tmp_path)
    others = [
        ("Is it going to rain?", "Take an umbrella, just in case."),
        ("Suggest a dinner.", "Try pasta with tomatoes and basil."),
        ("What is seven times six?", "Forty-two."),
        ("Name a large planet.", "Jupiter is the largest."),
        ("I went running today.", "Well done. Remember to stretch."),
        ("Who wrote Emma?", "Jane Austen wrote it."),
    ]
    begin(engram, [("My cat is named Zorblat.", "What a fine name."), *others])
    options = ("--window", 160, "--max-tokens", 16)
    turn = engram.run("--json", "chat", *options, stdin="What is my cat named?").record
    assert "default#1" in recalled(turn) and "Zorblat" in turn["answer"]
