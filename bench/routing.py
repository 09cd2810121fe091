"""Routers at an equal budget of tokens: for finding evidence, answering, and continuing a text."""

from collections.abc import Sequence

import numpy as np

import routers
import talks
from harness import Bench, Record, mean_and_margin, print_table
from talks import Talk

BUDGET = 512
DEFAULT, TAIL, FULL = "`chat`", "The tail alone", "The full context"
LEAD = 'The answer is "'  # small models tend to restate the question

BOOKS = (
    *("bleak-house", "dracula", "emma", "little-women", "middlemarch", "moby-dick"),
    *("the-moonstone", "vanity-fair", "war-and-peace", "wuthering-heights"),
)
TUNING_BOOKS = ("tom-jones", "north-and-south", "little-dorrit", "great-expectations")
N_EXCERPTS, N_BOOK_TURNS = 3, 14
OPENING_BYTES, N_OPENING_QUESTIONS = 11_000, 25

WHOLE_WINDOW = 4096
MARKUP = 10  # tokens that the chat template adds to a turn


def evidence(bench: Bench, all_talks: Sequence[Talk]) -> None:
    found: dict[str, list[float]] = {}
    spent: dict[str, list[int]] = {}
    for talk in all_talks:
        labels = talk.labels()
        jobs = [
            {"session": talk.name, "window": talks.WINDOW, "message": q.text}
            for q in talk.questions
        ]
        rows = zip(
            talk.questions, routers.gather(bench, talk), talks.reply(bench, jobs), strict=True
        )
        for question, clues, ours in rows:
            choices = {name: routers.choose(name, clues, BUDGET) for name in routers.ROUTERS}
            choices[DEFAULT] = [list(labels).index(name) for name in ours["recalled"]]
            for name, blocks in choices.items():
                hits = {talk.messages[block].label for block in blocks} & question.evidence
                found.setdefault(name, []).append(len(hits) / len(question.evidence))
                spent.setdefault(name, []).append(int(clues.tokens[blocks].sum()))
    table = (
        [
            name,
            f"{np.mean(spent[name]):.0f}",
            f"{np.mean(shares):.3f}",
            mean_and_margin(np.subtract(shares, found["BM25"]).tolist()),
        ]
        for name, shares in found.items()
    )
    title = f"LoCoMo's evidence within {BUDGET} tokens, for {len(found['BM25'])} questions"
    print_table(title, ["Router", "Tokens", "Recall", "Over BM25"], table)


def jobs_for(talk: Talk, clues: routers.Clues, message: str) -> dict[str, Record]:
    """The tail is the last turn. Each router may add the budget to it."""
    turns, ids = talk.turns(), talk.ids()
    n_older = turns.index(turns[-1])
    ways: dict[str, Record] = {
        FULL: {"hot": turns[-1], "blocks": []},
        TAIL: {"hot": 1, "blocks": []},
    }
    for name in routers.ROUTERS:
        blocks = routers.choose(name, clues.before(n_older), BUDGET)
        ways[name] = {"hot": 1, "blocks": [ids[block] for block in blocks]}

    # The latest turns need not come back as blocks: they can simply stay hot.
    costs = np.bincount(turns, clues.tokens - talks.TITLE_TOKENS)[1:] + MARKUP
    ways["Recency"] = {"hot": 1 + int((np.cumsum(costs[-2::-1]) <= BUDGET).sum()), "blocks": []}
    ways[DEFAULT] = {"budget": int(costs[-1]) + BUDGET}
    common = {"session": talk.name, "window": WHOLE_WINDOW, "message": message}
    return {name: way | common for name, way in ways.items()}


def surprises(bench: Bench, all_talks: Sequence[Talk], lead: str) -> dict[str, list[float]]:
    """By router, the true reply's negative log-likelihood for each question."""
    jobs: dict[str, list[Record]] = {}
    for talk in all_talks:
        for question, clues in zip(talk.questions, routers.gather(bench, talk), strict=True):
            for name, job in jobs_for(talk, clues, question.text).items():
                jobs.setdefault(name, []).append(job | {"lead": lead, "gold": question.answer})
    # The full context goes first, so that hot turns have seen all before them, as in real use.
    return {name: [row["nll"] for row in talks.reply(bench, some)] for name, some in jobs.items()}


def report(title: str, nll: dict[str, list[float]], groups: Sequence[str]) -> None:
    """Questions of one group share a text, so the intervals are over the groups' means."""

    def paired(first: str, second: str) -> str:
        gains = np.subtract(nll[first], nll[second])
        return mean_and_margin(
            [gains[np.equal(groups, group)].mean() for group in dict.fromkeys(groups)]
        )

    tail, full = np.mean(nll[TAIL]), np.mean(nll[FULL])
    rows = (
        [
            name,
            f"{np.mean(values):.3f}",
            f"{(tail - np.mean(values)) / (tail - full):.0%}",
            paired(name, "Random"),
            paired(name, "Recency"),
        ]
        for name, values in nll.items()
    )
    print_table(title, ["Router", "NLL", "Gap recovered", "Less random's", "Less recency's"], rows)


def excerpts(bench: Bench, books: Sequence[str]) -> list[Talk]:
    return [talks.book(bench, name, i, N_BOOK_TURNS) for name in books for i in range(N_EXCERPTS)]


def continuing(bench: Bench, names: Sequence[str] = BOOKS) -> None:
    books = excerpts(bench, names)
    talks.store(bench, books)
    title = f"Continuing {len(names)} books, at {N_EXCERPTS} places in each"
    report(title, surprises(bench, books, ""), [talk.name for talk in books])


def answering(bench: Bench) -> None:
    held_out = [talk for talk in talks.locomo(bench) if talk.questions[0].held_out]
    openings = [talks.opening_of(talk, OPENING_BYTES, N_OPENING_QUESTIONS) for talk in held_out]
    talks.store(bench, held_out + openings)
    evidence(bench, held_out)
    questions = [talk.name + question.text for talk in openings for question in talk.questions]
    report(
        f"Answering {len(questions)} of LoCoMo's questions",
        surprises(bench, openings, LEAD),
        questions,
    )


def tune(bench: Bench) -> None:
    """The other conversations and books, on which the constants of route.c are chosen."""
    continuing(bench, TUNING_BOOKS)
    tuning = [talk for talk in talks.locomo(bench) if not talk.questions[0].held_out]
    talks.store(bench, tuning)
    evidence(bench, tuning)


def main(bench: Bench) -> None:
    answering(bench)
    continuing(bench)
