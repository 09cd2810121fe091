"""`engram mcp` beside basic-memory, with the same memories and the same plain client.

The peer is installed without its semantic search, which spares it an embedding model.
"""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from harness import Bench, DataSet, Record, print_table

INSTALLER = Path(__file__).parent.parent / "scripts" / "basic-memory.sh"
N_MEMORIES, N_CALLS, N_STARTS = 10_000, 200, 5


def memories(bench: Bench) -> list[str]:
    """LoCoMo's turns, and then the sentences of SciFact's abstracts."""
    turns, abstracts = (DataSet.load(bench.data / name).corpus for name in ("locomo", "scifact"))
    texts = [turn["text"] for turn in turns]
    texts += [part for row in abstracts for part in re.split(r"(?<=\.) (?=[A-Z])", row["text"])]
    return list(dict.fromkeys(texts))


def questions(bench: Bench) -> list[str]:
    queries = DataSet.load(bench.data / "locomo").queries[:N_CALLS]
    return [re.sub(r"\W+", " ", query["text"]).strip() for query in queries]


def resident_bytes(pid: int) -> int:
    return 1024 * int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)]))


@dataclass
class Session:
    process: subprocess.Popen[bytes]

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method: str, params: Record) -> Record:
        self.send(id=1, method=method, params=params)
        for line in self.process.stdout or ():
            reply = json.loads(line)
            if "id" in reply:
                if "result" not in reply or reply["result"].get("isError"):
                    raise SystemExit(f"{method} failed: {reply}")
                return dict(reply["result"])
        raise SystemExit(f"{self.process.args!r} ended")


@dataclass
class Server:
    name: str
    command: list[str | Path]
    env: dict[str, str]
    remember: Callable[[int, str], Record]
    search: Callable[[str], Record]

    @contextmanager
    def started(self) -> Iterator[Session]:
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(
            self.command, env=self.env, stdin=pipe, stdout=pipe, stderr=quiet
        ) as process:
            session = Session(process)
            client = {"name": "bench", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            session.ask("initialize", hello)
            session.send(method="notifications/initialized")
            try:
                yield session
            finally:
                process.kill()


def stock(bench: Bench, store: str, texts: list[str]) -> None:
    shutil.rmtree(bench.work / store, ignore_errors=True)
    rows = ({"_id": f"m{i}", "text": text} for i, text in enumerate(texts[:N_MEMORIES]))
    bench.engram(store, "add", "--no-read", bench.write_rows("memories.jsonl", rows))


def engram(bench: Bench, name: str, texts: list[str], *flags: str) -> Server:
    store = "agents" + "".join(flags)
    stock(bench, store, texts)
    options = ["--model", bench.model, "--threads", str(bench.threads), *flags]
    return Server(
        name,
        [bench.build / "engram", "mcp", "--store", bench.place(store), *options],
        dict(os.environ),
        lambda _, text: {"name": "remember", "arguments": {"text": text}},
        lambda query: {"name": "search", "arguments": {"query": query, "by": "words", "k": 10}},
    )


def basic_memory(bench: Bench, texts: list[str]) -> Server:
    program = subprocess.check_output([INSTALLER], text=True).strip()
    home, indexed = bench.work / "basic-memory", bench.work / "basic-memory-indexed"
    settings = {"HOME": home / "notes", "CONFIG_DIR": home, "NO_PROMOS": 1}
    settings |= {"AUTO_UPDATE": "false"}
    env = os.environ | {f"BASIC_MEMORY_{name}": str(value) for name, value in settings.items()}
    shutil.rmtree(home, ignore_errors=True)
    if indexed.exists():  # which takes it minutes
        shutil.copytree(indexed, home)
    else:
        (home / "notes").mkdir(parents=True)
        for i, text in enumerate(texts[:N_MEMORIES]):
            (home / f"notes/m{i}.md").write_text(text, encoding="utf-8")
        subprocess.run([program, "reindex", "--search"], env=env, check=True, capture_output=True)
        shutil.copytree(home, indexed)

    def remember(number: int, text: str) -> Record:
        arguments = {"title": f"m{number}", "content": text, "directory": "new"}
        return {"name": "write_note", "arguments": arguments}

    def search(query: str) -> Record:
        return {"name": "search_notes", "arguments": {"query": query, "search_type": "text"}}

    return Server("basic-memory", [program, "mcp"], env, remember, search)


def time_calls(session: Session, calls: list[Record]) -> tuple[str, list[str]]:
    times, replies = [], []
    for call in calls:
        start = time.perf_counter()
        replies.append(json.dumps(session.ask("tools/call", call)))
        times.append((time.perf_counter() - start) * 1e3)
    return f"{median(times):.2f} ({np.percentile(times, 99):.1f})", replies


def await_quiet(pid: int) -> None:
    """The peer checks its files after it has started, and is not to be timed meanwhile."""
    before = None
    while before != (now := subprocess.check_output(["ps", "-o", "time=", "-p", str(pid)])):
        before = now
        time.sleep(5)


def measure(server: Server, texts: list[str], queries: list[str], settles: bool) -> list[str]:
    seconds, sizes = [], []
    for _ in range(N_STARTS):
        start = time.perf_counter()
        with server.started() as session:
            seconds.append(time.perf_counter() - start)
            sizes.append(resident_bytes(session.process.pid))
    with server.started() as session:
        await_quiet(session.process.pid) if settles else time.sleep(5)
        numbers = range(N_MEMORIES, N_MEMORIES + N_CALLS)
        writing, _ = time_calls(session, [server.remember(i, texts[i]) for i in numbers])
        if settles:
            await_quiet(session.process.pid)
        searching, replies = time_calls(session, [server.search(query) for query in queries])
        after = resident_bytes(session.process.pid)
    n_found = sum(bool(re.search(r"\bm\d+\b", reply)) for reply in replies)
    return [
        *(server.name, f"{median(seconds) * 1e3:.1f}", f"{median(sizes) / 2**20:.1f}"),
        *(writing, searching, f"{n_found / len(replies):.0%}", f"{after / 2**20:.0f}"),
    ]


def main(bench: Bench) -> None:
    texts, queries = memories(bench), questions(bench)
    rows = [
        measure(engram(bench, "Engram, with --no-read", texts, "--no-read"), texts, queries, True),
        measure(engram(bench, "Engram, while it reads", texts), texts, queries, False),
        measure(basic_memory(bench, texts), texts, queries, True),
    ]
    header = ["Server", "Handshake, ms", "MiB then", "Remember, ms (p99)", "Search, ms (p99)"]
    print_table(f"MCP with {N_MEMORIES} memories", [*header, "Found any", "MiB at the end"], rows)
