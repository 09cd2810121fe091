"""engram.Memory, with the command as its witness."""

import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

import engram as package
from cli import PATIENCE, finish, numbered, section, sections, wait_until
from engram import (
    CancelledError,
    ClosedError,
    EngramError,
    EngramWarning,
    InvalidError,
    LimitError,
    Memory,
    ModelError,
    NotFoundError,
)
from samples import pdf

ROOT = Path(__file__).resolve().parents[2]
ENDLESS = 4000  # tokens; a tiny model never stops by itself

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def opener(engram, monkeypatch):
    """Opens the command's store, in the command's surroundings."""
    monkeypatch.chdir(engram.folder)
    for name in ("HOME", "XDG_CACHE_HOME", "HF_ENDPOINT"):
        monkeypatch.setenv(name, engram.env[name])
    return lambda **options: Memory(engram.store, **{"model": engram.model, "threads": 1} | options)


@pytest.fixture
def memory(opener):
    with opener() as opened:
        yield opened


@pytest.fixture
def stocked(memory):
    for year, name in enumerate(("ferry", "lease", "garden"), 2020):
        metadata = {"year": year, "open": name == "lease", "by": "Zoë"}
        memory.add_text(section(name), id=name, title=name.title(), metadata=metadata, read=False)
    memory.read()
    return memory


def start_python(engram, code):
    env = engram.environment() | {
        "PYTHONPATH": str(ROOT / "python"),
        "ENGRAM_LIBRARY_DIR": os.environ["ENGRAM_LIBRARY_DIR"],
    }
    opening = f"import engram; memory = engram.Memory(model={str(engram.model)!r}, threads=1)\n"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", opening + code], env=env, **pipes)


# ---- Documents


def test_files_are_added_shown_and_forgotten(memory, engram, caplog):
    path = engram.write("notes/é.md", sections("ferry", "lease"))
    engram.write("notes/photo.bin", bytes(range(256)))
    with caplog.at_level(logging.INFO, "engram"):
        tally = memory.add(Path("notes"), space="home")
    assert (tally.added, tally.skipped, tally.passages_read) == (1, 1, 2)
    assert "photo.bin" in caplog.text
    assert memory.add("notes", space="home").unchanged == 1

    [listed] = memory.list()
    assert (listed.id, listed.space, listed.passages, listed.text) == (str(path), "home", 2, None)
    assert abs(listed.modified.timestamp() - time.time()) < PATIENCE
    with pytest.warns(EngramWarning, match="empty"):
        assert memory.list(space="work") == []
    assert memory.show("notes/é.md").text == path.read_text()

    assert memory.forget(path).removed == 1
    assert engram.ids() == []
    with pytest.raises(NotFoundError, match=r"é\.md"):
        memory.show(path)


def test_every_file_that_fails_is_named_and_the_rest_are_stored(memory, engram):
    engram.write("good.md", section("good"))
    with pytest.raises(NotFoundError, match=r"(?s)first\.md.*second\.md"):
        memory.add("first.md", "good.md", "second.md")
    assert engram.ids() == ["good.md"]


def test_what_is_superseded_or_expired_is_kept_but_not_found(memory):
    for name, options in {
        "old": {},
        "new": {"supersedes": "old"},
        "soon": {"expires": timedelta(hours=1)},
        "past": {"expires": timedelta(hours=-1)},
        "ancient": {"expires": timedelta.min},
        "epoch": {"expires": datetime.fromtimestamp(0, timezone.utc)},
    }.items():
        memory.add_text(f"The {name} ferry.", id=name, **options)
    assert {hit.id for hit in memory.search("ferry")} == {"new", "soon"}
    assert len(memory.list()) == 6


def test_stats_follow_reading(memory, engram):
    memory.add_text(sections("a", "b"), id="note", read=False)
    assert (memory.stats().passages, memory.stats().unread, memory.stats().kv_bytes) == (2, 2, 0)
    tally, stats = memory.read(), memory.stats()
    assert (stats.store, stats.documents, stats.unread) == (str(engram.store), 1, 0)
    assert stats.tokens == tally.tokens_read > 0
    assert stats.kv_bytes > 0


def test_options_reach_the_library(opener, engram):
    with opener(keep_kv=False, max_query_bytes=8, max_document_bytes=2000, gpu_layers=0) as memory:
        memory.add_text(section("ferry"), id="ferry")
        assert engram.passage_files() == []
        with pytest.raises(LimitError):
            memory.search("nine bytes")
        with pytest.raises(LimitError):
            memory.add_text("word " * 500, id="long")


# ---- Searching and asking


@pytest.mark.parametrize("by", ["auto", "words", "attention"])
def test_search_finds_what_the_command_does(stocked, engram, by):
    hits = stocked.search("lease water", k=2, by=by)
    theirs = engram.json("search", "lease water", "-k", 2, "--by", by)
    assert (len(hits), hits.confidence) == (2, theirs["confidence"])
    for hit, their in zip(hits, theirs["hits"], strict=True):
        assert (hit.id, hit.text, list(hit.lines)) == (their["id"], their["text"], their["lines"])
        assert hit.score == pytest.approx(their["score"], abs=1e-3)
    assert pickle.loads(pickle.dumps(hits)) == hits


def test_where_and_space_narrow_a_search(stocked):
    [hit] = stocked.search("water", where={"year": 2022, "by": "Zoë"})
    assert (hit.title, hit.metadata) == ("Garden", {"year": 2022, "open": False, "by": "Zoë"})
    assert [hit.id for hit in stocked.search("water", where={"open": True})] == ["lease"]
    stocked.add_text(section("boat"), id="boat", space="other")
    assert [hit.id for hit in stocked.search("water", space="other")] == ["boat"]


def test_feedback(stocked):
    def found():
        return [hit.id for hit in stocked.search("ferry water")]

    before = found()
    stocked.feedback("ferry water", before[0], "wrong")
    assert before[0] not in found()
    stocked.feedback("ferry water", before[0], "none")
    assert found() == before
    stocked.feedback("ferry water", before[-1], "right")
    assert found()[0] == before[-1]


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({"k": 2}, ["-k", 2]),
        ({"reread": True}, ["--reread"]),
        ({"document": "lease"}, ["--in", "lease"]),
        ({"temperature": 2, "seed": 7}, ["--temperature", 2, "--seed", 7]),
    ],
)
def test_ask_answers_as_the_command_does(stocked, engram, options, arguments):
    engram.ask("Which ferry?", *arguments)  # so that both find the same KV stored
    answer = stocked.ask("Which ferry?", max_tokens=12, **options)
    theirs = engram.ask("Which ferry?", *arguments)
    assert str(answer) == theirs["answer"]
    assert [hit.id for hit in answer.sources] == [hit["id"] for hit in theirs["sources"]]
    assert answer.tokens_restored == theirs["tokens"]["restored"]
    assert (answer.tokens_generated, answer.truncated) == (12, True)


def test_an_upstream_is_asked_in_the_models_place(stocked, opener, empty_hub):
    with (
        opener(upstream=empty_hub.url, upstream_model="large") as memory,
        pytest.raises(EngramError, match=f"{empty_hub.url}/v1: HTTP 501"),
    ):
        memory.ask("Which ferry?")


@pytest.mark.parametrize("seed", [0, 2**32 - 1])
def test_the_least_and_greatest_seeds_are_repeatable(stocked, seed):
    first, second = (
        stocked.ask("Which?", max_tokens=12, temperature=5, seed=seed) for _ in range(2)
    )
    assert first.text == second.text


def test_a_stream_is_its_answer_in_pieces(stocked):
    stream = stocked.ask_stream("Which ferry?", max_tokens=12)
    pieces = [piece for piece in stream if stocked.stats()]  # a call from within does not hang
    assert len(pieces) > 1
    assert (
        "".join(pieces) == stream.result().text == stocked.ask("Which ferry?", max_tokens=12).text
    )


def test_a_stream_keeps_its_memory_open(stocked, opener):
    stream = opener().ask_stream("Which ferry?", max_tokens=12)
    gc.collect()
    assert stream.result().tokens_generated == 12


def test_a_stream_raises_its_error_each_time(memory):
    stream = memory.ask_stream("Which ferry?")
    for _ in range(2):
        with pytest.raises(NotFoundError):
            stream.result()


def test_a_warning_blames_the_callers_line(stocked, engram):
    for path in engram.passage_files():
        path.write_bytes(b"damage")
    with pytest.warns(EngramWarning) as caught:
        assert stocked.ask("Which ferry?", max_tokens=2).text
    assert caught[0].filename == __file__


def test_the_langchain_retriever(stocked):
    from langchain_retriever import EngramRetriever

    retriever = EngramRetriever(memory=stocked, k=2)
    chain = retriever | (lambda found: [(d.metadata["source"], d.page_content) for d in found])
    queries = ["ferry water", "lease water"]
    expected = [[(hit.id, hit.text) for hit in stocked.search(query, k=2)] for query in queries]
    assert chain.batch(queries) == expected
    assert retriever.invoke("garden")[0].metadata["year"] == 2022


# ---- Conversations


def test_a_chat_replies_as_the_command_does_and_resumes(memory, engram):
    messages = ["I am Ada.", "I live in Leeds.", "Who am I?"]
    with memory.chat("ours", system="Be brief.", max_tokens=6) as chat:
        assert chat.turns() == []
        replies = [chat.say(messages[0]).text, "".join(chat.say_stream(messages[1]))]
    with memory.chat("ours", max_tokens=6) as chat:
        replies.append(chat.say(messages[2]).text)
        assert [turn.message for turn in chat.turns()] == messages

    arguments = ["--session", "theirs", "--system", "Be brief.", "--max-tokens", 6]
    theirs = engram.run("--json", "chat", *arguments, stdin="\n".join(messages)).records
    assert replies == [record["answer"] for record in theirs]
    assert memory.chats() == ["ours", "theirs"]
    memory.forget_chat("theirs")
    assert memory.chats() == ["ours"]


def test_a_chat_draws_on_a_space_and_leaves_no_turn_unread(stocked, opener):
    with opener() as memory, memory.chat(space="default", max_tokens=2) as chat:
        assert "lease" in [hit.id for hit in chat.say("What of the lease?").sources]
    assert stocked.stats().unread == 0


def test_a_stopped_reply_is_stored_and_the_chat_goes_on(memory):
    chat = memory.chat(max_tokens=ENDLESS)
    with chat.say_stream("Go on.") as stream:
        next(stream)
    assert stream.result().tokens_generated < 2000  # of the 2,048 that it has room for
    assert [turn.message for turn in chat.turns()] == ["Go on."]
    assert next(chat.say_stream("And again."))


# ---- Stopping


def test_closing_a_stream_stops_its_answer_and_no_other_call(stocked):
    with stocked.ask_stream("Which ferry?", max_tokens=ENDLESS) as stream:
        next(stream)
    with pytest.raises(CancelledError):
        stream.result()
    for _ in range(100):  # before, during and after the work
        with closing(stocked.ask_stream("Which ferry?", k=1, max_tokens=1)) as stream:
            next(stream)
        assert stocked.search("ferry", by="words")


def test_progress_runs_on_the_callers_thread_and_can_stop_the_call(opener):
    def stop(progress):
        assert threading.current_thread() is threading.main_thread()
        if progress.activity == "reading" and progress.done:
            raise ZeroDivisionError(progress.unit)

    with opener(on_progress=stop) as memory:
        with pytest.raises(ZeroDivisionError, match="tokens"):
            memory.add_text(sections(*numbered("part", 400)), id="long")
        assert 0 < memory.stats().unread < 400


def test_ctrl_c_stops_a_call_and_leaves_the_memory_usable(engram):
    engram.keep("-", stdin=sections(*numbered("part", 400)))
    code = """
try:
    print("reading", flush=True)
    memory.read()
except KeyboardInterrupt:
    print(memory.stats().unread > 0, len(memory.search("part7", by="words")))
"""
    process = start_python(engram, code)
    assert process.stdout.readline() == b"reading\n"
    wait_until(engram.passage_files)
    process.send_signal(signal.SIGINT)
    assert finish(process).out == "True 1\n"


def test_python_may_exit_during_a_call(stocked, engram):
    code = f"stream = memory.ask_stream('Which?', max_tokens={ENDLESS}); next(stream)"
    assert finish(start_python(engram, code)).err == ""


def test_a_forked_child_is_refused_and_does_not_hang(stocked, engram):
    code = """
import os, warnings
warnings.simplefilter("ignore", DeprecationWarning)
memory.stats()
if os.fork() == 0:
    try:
        memory.stats()
    except engram.ClosedError as error:
        print(error)
else:
    os.wait()
    print(memory.stats().documents)
"""
    child, parent = finish(start_python(engram, code)).out.splitlines()
    assert "fork" in child
    assert parent == "3"


def test_closing_cancels_what_runs_and_what_waits(stocked):
    chat = stocked.chat()
    streams = [stocked.ask_stream("Which?", max_tokens=ENDLESS) for _ in range(2)]
    next(streams[0])
    stocked.close()
    for stream in streams:
        with pytest.raises(CancelledError):
            stream.result()
    for use in (stocked.stats, chat.turns, lambda: chat.say("Hello.")):
        with pytest.raises(ClosedError):
            use()
    chat.close()
    stocked.close()


def test_a_closed_chat_is_refused(memory):
    with memory.chat() as chat:
        pass
    for use in (chat.turns, lambda: chat.say("Hello.")):
        with pytest.raises(ClosedError, match="Chat"):
            use()


def test_a_memory_that_is_dropped_ends_its_thread(opener):
    before = set(threading.enumerate())
    opener().add_text("The ferry.", id="ferry", read=False)
    assert set(threading.enumerate()) <= before


def test_threads_may_share_a_memory(stocked):
    def work(i):
        stocked.add_text(f"note{i}", id=f"note{i}", space="notes")
        answer = stocked.ask("Which ferry?", space="default", max_tokens=4)
        return answer.text, stocked.search(f"note{i}", by="words")[0].id

    text = stocked.ask("Which ferry?", space="default", max_tokens=4).text
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(12))) == [(text, f"note{i}") for i in range(12)]


# ---- Refusals


@pytest.mark.parametrize(
    ("use", "error", "words"),
    [
        (lambda m: m.add_text("a\0b", id="x"), InvalidError, "text holds a NUL"),
        (lambda m: m.add_text("a", id="x\0y"), InvalidError, "id holds a NUL"),
        (lambda m: m.add_text("\ud800", id="x"), InvalidError, "surrogate"),
        (lambda m: m.add_text(b"a", id="x"), TypeError, "str, not bytes"),
        (lambda m: m.add_text("a", id="x", metadata={"n": float("nan")}), InvalidError, "JSON"),
        (lambda m: m.add_text("a", id="x", expires=datetime.min), InvalidError, "out of range"),
        (lambda m: m.add_text("a", id="x", expires=60), TypeError, "timedelta"),
        (lambda m: m.add("a\0b"), InvalidError, "NUL"),
        (lambda m: m.add(["a", "b"]), TypeError, "not list"),
        (lambda m: m.search("a\0b"), InvalidError, "query holds a NUL"),
        (lambda m: m.search("a", k=0), InvalidError, "at least 1"),
        (lambda m: m.search("a", k=2**32 + 1), InvalidError, "out of range for k"),
        (lambda m: m.search("a", k=1.5), TypeError, "integer"),
        (lambda m: m.search("a", by="luck"), InvalidError, "one of auto, words"),
        (lambda m: m.search("a", where={"a=b": "c"}), InvalidError, "'='"),
        (lambda m: m.search("a", where={"a": [1]}), TypeError, "single value"),
        (lambda m: m.ask("a", seed=-1), InvalidError, "out of range for seed"),
        (lambda m: m.search("a"), NotFoundError, "."),
    ],
)
def test_bad_arguments_are_refused_and_store_nothing(memory, engram, use, error, words):
    with pytest.raises(error, match=words):
        use(memory)
    assert not engram.has_store()


def test_a_bad_model_or_option_raises(opener, engram):
    with pytest.raises(InvalidError, match="luck"):
        opener(codec="luck")
    broken = engram.write("broken.gguf", engram.model.read_bytes()[:100_000])
    with opener(model=broken) as memory, pytest.raises(ModelError, match=r"broken\.gguf"):
        memory.add_text("The ferry.", id="ferry")


def test_the_version_is_the_commands(engram):
    assert engram.run("--version").out == f"engram {package.__version__}\n"


def test_pages_and_encodings(memory, engram):
    engram.write("a.pdf", pdf("", "The ferry.", "The boat."))
    engram.write("b.txt", "Паром уходит.".encode("koi8-r"))
    memory.add(".", encoding="koi8-r", read=False)
    assert [memory.search(word, by="words")[0].pages for word in ("ferry", "паром")] == [
        (2, 3),
        None,
    ]
