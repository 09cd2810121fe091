"""`engram feedback`, and what searches make of it."""

import os
from dataclasses import replace

import pytest

from cli import Engram, documents, json_lines, section, sections

QUESTION = "When does the island ferry leave the harbour?"
TEXTS = {
    "old": "The island ferry used to leave the harbour at nine.",
    "new": "From May the island ferry sails at ten.",
    "cafe": "Breakfast is served beside the harbour.",
    "boiler": "The plumber serviced our boiler.",
}
PARAPHRASES = [
    "when does the island ferry leave the harbour",
    "What time is the island ferry leaving the harbour?",
    "Please remind me when ferries leave the island's harbour.",
    "When does the island ferry depart the harbour?",
]
OTHER_QUESTIONS = [
    "Why does the island ferry leave the harbour?",
    "When is breakfast served at the harbour?",
    "ferry",
    "Who serviced the boiler?",
]


@pytest.fixture
def notes(engram: Engram) -> Engram:
    """An unread store, and a model that is not there: feedback needs none."""
    engram.keep("-", stdin=documents(TEXTS))
    assert engram.ranked(QUESTION) == ["old", "new", "cafe"]
    return replace(engram, model="absent.gguf")


def mark(engram: Engram, document: str, verdict: str, question: str = QUESTION) -> None:
    engram.json("feedback", question, document, f"--{verdict}")


def test_what_is_printed(notes: Engram) -> None:
    record = notes.json("feedback", QUESTION, "old", "--wrong")
    assert record == {"question": QUESTION, "id": "old", "space": "default", "verdict": "wrong"}
    assert notes.json("feedback", QUESTION, "old", "--clear")["verdict"] is None
    out = notes.run("feedback", QUESTION, "new", "--right").out
    assert out == "Marked new right for that question.\n"
    assert "Feedback     1 verdict\n" in notes.run("stats").out


def test_a_file_is_printed_by_its_id(notes: Engram) -> None:
    notes.keep(path := notes.write("a.md", "Alpha."))
    assert notes.json("feedback", QUESTION, "./a.md", "--right")["id"] == str(path)


def test_wrong_is_left_out_for_the_question_and_its_paraphrases(notes: Engram) -> None:
    assert {notes.ranked(question)[0] for question in PARAPHRASES} == {"old"}
    mark(notes, "old", "wrong")
    for question in (QUESTION, *PARAPHRASES):
        assert notes.ranked(question) == ["new", "cafe"], question


def test_right_comes_first_though_it_shares_no_word(notes: Engram) -> None:
    mark(notes, "boiler", "right")
    for question in (QUESTION, *PARAPHRASES):
        result = notes.explain(question)
        assert notes.names(result["hits"]) == ["boiler", "old", "new", "cafe"], question
        assert result["stages"] == ["history", "search"]
        # A new word may be a synonym, or may make it another question.
        assert result["confidence"] == ("medium" if "depart" in question else "high")


def test_only_the_first_hits_own_verdict_makes_it_sure(notes: Engram) -> None:
    mark(notes, "boiler", "right", PARAPHRASES[-1])
    mark(notes, "old", "right")
    result = notes.json("search", PARAPHRASES[-1])
    assert (notes.names(result["hits"])[:2], result["probability"]) == (["old", "boiler"], 0.5)


@pytest.mark.parametrize("by", ["auto", "words", "attention", "fingerprint"])
def test_verdicts_hold_by_any_signal_and_harm_no_other_question(engram: Engram, by: str) -> None:
    def search() -> list[list[dict[str, object]]]:
        queries = documents({question: question for question in (QUESTION, *OTHER_QUESTIONS)})
        outcome = engram.run("--json", "search", "--by", by, "--queries", "-", stdin=queries)
        return [result["hits"] for result in outcome.records]

    engram.add("-", stdin=documents(TEXTS))
    before = search()
    first, *middle, last = engram.names(before[0])
    mark(engram, first, "wrong")
    mark(engram, last, "right")
    after = search()
    assert engram.names(after[0]) == [last, *middle]
    assert after[1:] == before[1:]


def test_a_word_that_points_elsewhere_makes_another_question(engram: Engram) -> None:
    texts = {place: f"The wifi password of the {place} is secret." for place in ("home", "office")}
    home, office = (f"What is the wifi password of the {place}?" for place in texts)
    engram.keep("-", stdin=documents(texts))
    mark(engram, "home", "right", home)
    mark(engram, "office", "wrong", home)
    assert (engram.ranked(home), engram.ranked(office)) == (["home"], ["office", "home"])


def test_a_verdict_is_replaced_and_taken_back(notes: Engram) -> None:
    before = notes.json("search", QUESTION)["hits"]
    mark(notes, "cafe", "wrong")
    mark(notes, "cafe", "right")
    assert (notes.ranked(QUESTION)[0], notes.stats()["verdicts"]) == ("cafe", 1)
    mark(notes, "cafe", "clear")
    assert (notes.json("search", QUESTION)["hits"], notes.stats()["verdicts"]) == (before, 0)


def test_clearing_in_other_words_fails_and_gives_the_right_ones(notes: Engram) -> None:
    assert notes.fails("feedback", QUESTION, "old", "--clear").endswith("those very words")
    mark(notes, "old", "wrong")
    mark(notes, "cafe", "wrong", "Where is lunch?")
    error = notes.fails("feedback", QUESTION.lower(), "old", "--clear")
    assert error.endswith(f'only for "{QUESTION}"') and notes.stats()["verdicts"] == 2


def test_a_questions_own_verdict_holds_and_otherwise_the_latest(notes: Engram) -> None:
    mark(notes, "cafe", "wrong")
    mark(notes, "cafe", "right", PARAPHRASES[1])
    assert "cafe" not in notes.ranked(QUESTION)
    assert notes.ranked(PARAPHRASES[2])[0] == "cafe"


def test_a_question_that_keeps_going_wrong_is_doubted(notes: Engram) -> None:
    mark(notes, "new", "wrong")
    mark(notes, "cafe", "wrong")
    doubted = notes.json("search", QUESTION)
    assert (notes.names(doubted["hits"]), doubted["confidence"]) == (["old"], "low")
    trusted = notes.json("search", QUESTION, "--without", "history")
    assert trusted["probability"] > doubted["probability"]


def test_either_stage_can_be_left_out(notes: Engram) -> None:
    mark(notes, "old", "wrong")
    mark(notes, "boiler", "right")
    assert notes.explain(QUESTION)["stages"] == ["history", "search", "constraints"]
    assert notes.ranked(QUESTION, "--without", "history") == ["new", "cafe"]
    assert notes.ranked(QUESTION, "--without", "constraints")[:2] == ["boiler", "old"]
    assert notes.ranked(QUESTION, "--without", "history", "--without", "constraints")[0] == "old"


def test_a_verdict_is_on_the_whole_document(notes: Engram) -> None:
    notes.keep("-", "--id", "long", stdin=sections("pier", "ferry", "tide", "island ferry"))
    mark(notes, "long", "right")
    first, second, *_ = notes.json("search", QUESTION)["hits"]
    assert (first["text"], second["id"]) == (section("island ferry"), "old")
    mark(notes, "long", "wrong")
    assert "long" not in notes.ranked(QUESTION)


def test_a_lifted_passage_keeps_what_its_neighbours_gave_it(notes: Engram) -> None:
    turns = {"asked": "Is there a zeppelin?", "answered": "Yes, on Tuesdays."}
    notes.keep("-", stdin=json_lines(*({"_id": k, "text": v, "chat": 1} for k, v in turns.items())))
    mark(notes, "answered", "right", "zeppelin")
    assert set(notes.explain("zeppelin")["hits"][0]["parts"]) == {"words", "neighbours", "history"}


def test_a_verdict_outlives_an_edit_and_not_its_document(notes: Engram) -> None:
    path = notes.write("times.md", "The island ferry leaves the harbour at eight.")
    notes.keep(path)
    mark(notes, "./times.md", "wrong")
    path.write_text("The island ferry leaves the harbour at seven.")
    assert notes.keep(path) == {"updated": 1}
    notes.json("gc")
    assert "times.md" not in notes.ranked(QUESTION)

    notes.json("forget", path)
    assert notes.stats()["verdicts"] == 0
    notes.keep(path)
    assert notes.ranked(QUESTION)[0] == "times.md"


def test_right_does_not_reach_outside_the_scope(notes: Engram) -> None:
    row = {"_id": "new", "text": "Nothing sails.", "year": 2025}
    notes.keep("-", "--space", "work", stdin=json_lines(row))
    notes.keep("-", "--space", "work", stdin=json_lines({"_id": "x", "text": "Ferry", "year": 1}))
    assert "in the spaces" in notes.fails("feedback", QUESTION, "new", "--right")
    notes.json("feedback", QUESTION, "new", "--right", "--space", "work")
    assert notes.json("search", QUESTION)["hits"][0]["text"] == row["text"]
    assert notes.ranked(QUESTION, "--space", "default") == ["old", "new", "cafe"]
    assert notes.ranked(QUESTION, "--where", "year=1") == ["x"]


def test_ask_is_given_what_is_right_and_not_what_is_wrong(engram: Engram) -> None:
    engram.add("-", stdin=documents(TEXTS))
    mark(engram, "old", "wrong")
    mark(engram, "boiler", "right")
    first, *others = engram.names(engram.ask(QUESTION)["sources"])
    assert (first, set(others)) == ("boiler", {"new", "cafe"})


def test_every_document_may_be_wrong(engram: Engram) -> None:
    engram.add("-", "--id", "old", stdin=TEXTS["old"])
    mark(engram, "old", "wrong")
    result = engram.explain(QUESTION, "--with", "trajectory")
    assert (result["hits"], result["confidence"]) == ([], "low")


def test_refusals(notes: Engram) -> None:
    for verdicts in ((), ("--right", "--wrong")):
        assert "one of --right" in notes.run("feedback", QUESTION, "old", *verdicts, status=2).err
    assert "needs DOCUMENT" in notes.run("feedback", QUESTION, "--right", status=2).err
    assert "no such document" in notes.fails("feedback", QUESTION, "lost", "--right")
    for question, words in (
        (" ", "empty"),
        (os.fsdecode(b"\xe9"), "UTF-8"),
        ("a" * 70_000, "limit"),
    ):
        assert words in notes.fails("feedback", question, "old", "--right")
    assert notes.stats()["verdicts"] == 0

    nowhere = replace(notes, store=notes.folder / "nowhere")
    assert "is empty" in nowhere.fails("feedback", QUESTION, "old", "--right")
    assert not nowhere.has_store()


def test_ask_says_when_feedback_leaves_nothing(engram: Engram) -> None:
    engram.add("-", "--id", "old", stdin=TEXTS["old"])
    mark(engram, "old", "wrong")
    assert engram.fails("ask", QUESTION).endswith("leaving out what was marked wrong")
