"""The proxy beside a bare llama-server. See docs/proxy.md."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from harness import Bench, Record, print_table
from servers import ROOT, Reply, Service, both, from_llama, server

CONTEXT = ("--ctx-size", 8192)
REPLY_TOKENS = 32
N_AGENTS, N_TURNS = 8, 4
ROUNDS = 5
LETTERS = "root ::= [a-z ]{900}"  # for a random model, whose bytes need not be UTF-8
QUESTIONS = ("Who is speaking at the end?", "And where are they?")


def say(role: str, content: str) -> Record:
    return {"role": role, "content": content}


class Book:
    """Stretches of a novel, none of them twice."""

    def __init__(self, bench: Bench) -> None:
        text = (bench.data / "books/great-expectations.txt").read_text(encoding="utf-8")
        self.words = iter(text.split()[5000:])

    def take(self, n_words: int) -> str:
        return " ".join(next(self.words) for _ in range(n_words))

    def conversation(self, n_turns: int) -> list[Record]:
        """About 330 tokens a turn."""
        messages = [say("system", self.take(220))]
        for _ in range(n_turns):
            messages += [say("user", self.take(180)), say("assistant", self.take(60))]
        return [*messages, say("user", QUESTIONS[0])]


def go_on(messages: list[Record], reply: Reply, question: str = QUESTIONS[1]) -> list[Record]:
    return [*messages, say("assistant", reply.text), say("user", question)]


def fresh(bench: Bench, store: str) -> str:
    shutil.rmtree(bench.work / store, ignore_errors=True)
    return store


def real_model(bench: Bench, name: str = "") -> Path:
    return Path(bench.engram("none", "pull", name or bench.model).records[0]["path"])


def tiny_models(bench: Bench) -> Path:
    folder = bench.work / "tiny-models"
    if not folder.exists():
        env = os.environ | {"LLAMA_SOURCE": from_llama("--source")}
        subprocess.run([sys.executable, ROOT / "tests/e2e/tiny.py", folder], check=True, env=env)
    return folder


@contextmanager
def either(bench: Bench, store: str, *flags: object) -> Iterator[Service]:
    """Bare, if there is no store."""
    with both(bench, store, *flags) if store else server(bench, *flags) as service:
        yield service


def n_evaluated(line: Record) -> int:
    return int(line["prompt_tokens"] - line["reused_tokens"])


def restart(bench: Bench) -> None:
    flags = ("--model", real_model(bench), *CONTEXT)
    first = Book(bench).conversation(12)
    with server(bench, *flags) as bare:
        second = go_on(first, bare.chat(first, REPLY_TOKENS))
        unstopped = bare.chat(second, REPLY_TOKENS)
    with both(bench, fresh(bench, "restart"), *flags) as ours:
        ours.chat(first, REPLY_TOKENS)
        ours.lines(1)
    reread, preloaded, restored = [], [], []
    for _ in range(ROUNDS):  # each is killed before it can save the second turn
        with server(bench, *flags) as bare:
            reread.append(bare.chat(second, REPLY_TOKENS))
        with both(bench, "restart", *flags) as ours:
            preloaded.append(ours.chat(second, REPLY_TOKENS))
        with both(bench, "restart", *flags) as ours:
            ours.chat(first[-1:], 1)
            restored.append(ours.chat(second, REPLY_TOKENS))

    middle = len(first) // 2
    edited = [*first[:middle], say(first[middle]["role"], "Never mind."), *first[middle + 1 :]]
    with both(bench, "restart", *flags) as ours:
        after_edit = ours.chat(edited, 1)

    def first_ms(replies: list[Reply]) -> float:
        return median(reply.first_ms for reply in replies)

    ways = {
        "Never stopped": [unstopped],
        "Bare": reread,
        "Proxy": preloaded,
        "Proxy, after another request": restored,
    }
    print_table(
        f"A turn at {unstopped.n_prompt} tokens, after a kill",
        ["Server", "Evaluated", "First token", "Sooner", "The same reply"],
        [
            [
                name,
                max(reply.n_evaluated for reply in replies),
                f"{first_ms(replies):.0f} ms",
                f"{first_ms(reread) / first_ms(replies):.0f}x",
                "Yes" if all(reply.text == unstopped.text for reply in replies) else "No",
            ]
            for name, replies in ways.items()
        ],
    )
    print(
        f"\nEdited in the middle: {after_edit.timings['cache_n']} of {after_edit.n_prompt} reused."
    )


def swap(bench: Bench) -> None:
    """A router with room for one model goes to another and back."""
    folder = bench.work / fresh(bench, "router")
    folder.mkdir()
    tiny = {name: tiny_models(bench) / f"{name}.gguf" for name in ("hybrid", "gemma3", "llama")}
    for name, path in (tiny | {"real": real_model(bench)}).items():
        (folder / f"{name}.gguf").symlink_to(path.resolve())
    rows = []
    for name, n_turns in (("real", 12), ("hybrid", 7), ("gemma3", 7)):
        first, cells = Book(bench).conversation(n_turns), []
        grammar = "" if name == "real" else LETTERS
        for store in ("", fresh(bench, "swap")):
            with either(bench, store, "--models-dir", folder, "--models-max", 1, *CONTEXT) as way:
                way.model = name
                second = go_on(first, way.chat(first, REPLY_TOKENS, grammar=grammar))
                way.model = "llama"
                way.chat(first[-1:], 1, grammar=LETTERS)
                way.model = name
                reply = way.chat(second, 1, grammar=grammar)
                n = n_evaluated(way.lines(3)[2]) if store else reply.n_evaluated
            cells += [n, f"{reply.first_ms / 1e3:.2f} s"]
        rows.append([name, reply.n_prompt, *cells])
    header = ["Model", "Prompt", "Bare evaluates", "First token", "Proxy evaluates", "First token"]
    print_table("After a swap, with loading the model", header, rows)


def agents(bench: Bench) -> None:
    flags = ("--model", real_model(bench), *CONTEXT, "--parallel", 1, "--cache-ram", 0)
    rows = []
    for store in ("", fresh(bench, "agents")):
        book, replies = Book(bench), []
        system = say("system", book.take(2350))
        chats = [[system, say("user", book.take(90))] for _ in range(N_AGENTS)]
        with either(bench, store, *flags) as way:
            for i in [*range(N_AGENTS)] * N_TURNS:
                replies.append(way.chat(chats[i], 16))
                chats[i] = go_on(chats[i], replies[-1], book.take(90))
            lines = way.lines(len(replies)) if store else []
        n_prompt, n_new = sum(r.n_prompt for r in replies), sum(r.n_evaluated for r in replies)
        seconds = sum(reply.ms for reply in replies) / 1e3
        rows.append(
            ["Proxy" if store else "Bare", n_new, f"{1 - n_new / n_prompt:.1%}", f"{seconds:.0f} s"]
        )
    print_table(
        f"{N_AGENTS} agents, {n_prompt} prompt tokens",
        ["Server", "Evaluated", "Reused", "Time"],
        rows,
    )
    written = [line["bytes_written"] / 2**20 for line in lines]
    print(f"\nStored: {written[0]:.1f} MiB at first, then at most {max(written[1:]):.1f} MiB.")


def overhead(bench: Bench) -> None:
    flags = ("--model", real_model(bench), *CONTEXT)
    book = Book(bench)
    start = book.conversation(12)
    cases: dict[str, dict[str, list[Reply]]] = {}
    with server(bench, *flags) as bare, both(bench, fresh(bench, "overhead"), *flags) as ours:
        ways, n_sent = {"bare": bare, "ours": ours}, 0

        def ask_both(case: str, messages: list[Record], max_tokens: int) -> Reply:
            nonlocal n_sent
            for name, way in ways.items():
                reply = way.chat(messages, max_tokens)
                cases.setdefault(case, {}).setdefault(name, []).append(reply)
            n_sent += 1
            ours.lines(n_sent)
            return reply

        for _ in range(ROUNDS):
            ask_both("A miss of 700 tokens", book.conversation(1), REPLY_TOKENS)
        short = book.conversation(0)
        for size, messages in (("500", short), ("4K", start)):
            reply = ask_both("", messages, 1)
            for _ in range(2 * ROUNDS + 1):
                messages = go_on(messages, reply)
                reply = ask_both(f"A slot hit at {size}", messages, 16)

    def outside(replies: list[Reply]) -> float:
        return median(reply.unexplained_ms for reply in replies)

    rows = []
    for case in filter(None, cases):
        whole = median(reply.ms for reply in cases[case]["bare"])
        added = outside(cases[case]["ours"]) - outside(cases[case]["bare"])
        rows.append([case, f"{whole:.0f} ms", f"{added:.1f} ms", f"{added / whole:.1%}"])
    print_table("Added time", ["Request", "Bare", "Added", "Share"], rows)


def main(bench: Bench) -> None:
    for part in (restart, swap, agents, overhead):
        part(bench)
