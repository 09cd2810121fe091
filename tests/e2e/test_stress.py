"""Kills at random moments, and crowds. Nothing that was acknowledged may be lost.

Without --exhaustive there are fewer kills and rounds.
"""

import random
import signal
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

import talk
import vectors
from cli import PATIENCE, Argument, Engram, documents, section
from scenes import assert_no_orphans, find_damage
from served import Served, document

pytestmark = pytest.mark.slow

N_WORKERS = 8
Content = tuple[str, ...] | int  # a subject's texts, or the rows of the index


@dataclass
class Job:
    command: tuple[Argument, ...]
    subject: str = ""  # the first word of each text that it changes
    outcome: Content = ()
    stdin: str = ""


class Ledger:
    """Makes up jobs, and knows all that each subject might hold after them."""

    def __init__(self, engram: Engram, seed: int) -> None:
        self.engram, self.chance, self.stem = engram, random.Random(seed), f"w{seed}"
        self.possible: dict[str, set[Content]] = defaultdict(lambda: {()})
        self.n_made = 0

    def compose(self, subject: str, n: int) -> tuple[str, ...]:
        """The last passage is common to all, so its KV is shared."""
        self.n_made += 1
        return tuple(
            f"{subject} {i}\n\n{section(f'v{self.n_made}')}{section('common')}" for i in range(n)
        )

    def pick(self) -> str:
        return f"{self.stem}x{self.chance.randrange(4)}"

    def add(self) -> Job:
        subject = self.pick()
        texts = self.compose(subject, self.chance.randint(1, 3))
        rows = documents({f"{subject}-{i}": text for i, text in enumerate(texts)})
        options = self.chance.choice(((), ("--no-read",)))
        return Job(("add", self.engram.write(f"{subject}.jsonl", rows), *options), subject, texts)

    def forget(self) -> Job:
        subject = self.pick()
        if () in self.possible[subject]:
            return self.add()
        return Job(("forget", f"{subject}.jsonl"), subject)

    def gc(self) -> Job:
        return Job(("gc", "--warm-for", self.chance.choice(("0", "1d"))))

    def import_(self) -> Job:
        subject, theirs = "imported", ("--store", self.engram.folder / "theirs")
        texts = tuple(f"{subject} text {i}." for i in range(3))
        if not (self.engram.folder / "theirs.eng").exists():
            self.engram.add(*theirs, "-", stdin=documents({text: text for text in texts}))
            self.engram.json("export", *theirs, "theirs.eng", "--keys", "--kv")
        if self.possible[subject] == {texts}:
            return Job(("forget", "--origin", "theirs.eng"), subject)
        return Job(("import", "theirs.eng", "--trust-kv"), subject, texts)

    def chat(self) -> Job:
        self.n_made += 1
        message = f"{self.stem}said{self.n_made} to you"
        return Job(("chat", *talk.SHORT), message.split()[0], (message,), message)

    def grow_index(self) -> Job:
        before = self.engram.json("vec", "info", "index")["rows"]
        assert before in self.possible["index"]
        self.possible["index"] = {before}
        n = self.chance.choice((10, 300))
        name = vectors.save(self.engram, "more.npy", vectors.gaussian(n, seed=before))
        return Job(("vec", "add", "index", name), "index", before + n)

    def note(self, job: Job, is_acknowledged: bool) -> None:
        if is_acknowledged:
            self.possible[job.subject].clear()
        self.possible[job.subject].add(job.outcome)

    def audit(self) -> None:
        texts: dict[int, str] = defaultdict(str)
        for document_id, text in self.engram.sql(
            "SELECT document, text FROM passages ORDER BY document, ordinal"
        ):
            texts[document_id] += text
        found = defaultdict(list)
        for text in sorted(texts.values()):
            found[text.split(" ")[0]].append(text)
        for subject in self.possible.keys() - {"", "index"}:
            assert tuple(found[subject]) in self.possible[subject], subject
            self.possible[subject] = {tuple(found[subject])}


def time_to_run(engram: Engram, *command: Argument) -> float:
    start = time.monotonic()
    engram.run(*command)
    return time.monotonic() - start


def test_kills_at_random_moments(engram: Engram, exhaustive: bool) -> None:
    engram.add("-", stdin="A first text.")
    vectors.build(engram, vectors.gaussian(1200), "--rerank", "sq8")
    ledger, kills = Ledger(engram, 0), Counter[Argument]()
    ledger.possible["index"] = {1200}
    makers = (*2 * (ledger.add, ledger.forget), ledger.gc, ledger.import_, ledger.chat)
    loading = min(time_to_run(engram, "--version") for _ in range(5))
    spans: dict[Argument, float] = defaultdict(lambda: loading)  # of each command's work

    while kills.total() < (1000 if exhaustive else 40):
        job = ledger.chance.choice((*makers, ledger.grow_index))()
        process, verb = engram.start("--json", *job.command), job.command[0]
        assert process.stdin
        process.stdin.write(job.stdin.encode())
        process.stdin.close()
        process.stdin = None
        time.sleep(loading + ledger.chance.uniform(0, spans[verb]))
        process.kill()
        out, err = process.communicate(timeout=PATIENCE)
        assert process.returncode in (0, -signal.SIGKILL), err
        kills[verb] += process.returncode != 0
        ledger.note(job, is_acknowledged=bool(out))
        # The span settles where a fifth of the runs finish, so kills fall all through the work.
        spans[verb] *= 1.1 if process.returncode else 1.1**-4

        if ledger.chance.random() < 0.3:  # otherwise the next command has to do the recovering
            find_damage(engram.run("--json", "check", status=None))
            ledger.audit()

    print(dict(kills))
    ledger.grow_index()
    vectors.search(engram, vectors.gaussian(1), "--exhaustive")
    assert_all_is_well(engram, [ledger])


def assert_all_is_well(engram: Engram, ledgers: list[Ledger]) -> None:
    for command in ("read", "gc", "check"):
        engram.run(command)
    assert engram.stats()["unread"] == 0
    assert_no_orphans(engram)
    for ledger in ledgers:
        ledger.audit()


def in_a_crowd(work: Callable[[int], None]) -> None:
    with ThreadPoolExecutor(N_WORKERS) as pool:
        list(pool.map(work, range(N_WORKERS)))


def test_a_crowd_of_processes(engram: Engram, exhaustive: bool) -> None:
    """They also race to make the store."""
    ledgers = [Ledger(engram, seed) for seed in range(N_WORKERS)]

    def work(number: int) -> None:
        ledger = ledgers[number]
        engram.run("add", "-", stdin="Something to find.")
        for _ in range(60 if exhaustive else 4):
            job = ledger.chance.choice((ledger.add, ledger.forget, ledger.forget, ledger.gc))()
            engram.run(*job.command)
            ledger.note(job, is_acknowledged=True)
            subject = job.subject or ledger.pick()
            (texts,) = ledger.possible[subject]
            assert isinstance(texts, tuple) and len(engram.found(subject)) == len(texts)
            engram.run(*ledger.chance.choice((("search",), ("ask", "--max-tokens", 1))), "common")

    in_a_crowd(work)
    assert_all_is_well(engram, ledgers)


def test_a_crowd_of_clients(engram: Engram, exhaustive: bool) -> None:
    """The server is killed in the end, while it may still be reading."""
    kept = []

    def work(number: int) -> None:
        for turn in range(12 if exhaustive else 2):
            name = served.remember(f"note{number}x{turn}\n\n{section('common')}")
            assert served.found(f"note{number}x{turn}") == [name]
            served.stream("/v1/ask", {"question": "What is common?", "max_tokens": 2})
            served.metrics()
            if turn % 2:
                served.call("DELETE", document(name))
            else:
                kept.append(name)

    with Served(engram) as served:
        in_a_crowd(work)
        served.process.kill()
        served.process.wait()
    assert sorted(engram.ids()) == sorted(kept)
    assert_all_is_well(engram, [])
