"""HIGH and LOW, in cases that leave no doubt."""

import pytest

from cli import Engram, documents, with_real_model

CAUTION = "The memory may not hold the answer"
NOTES = {
    "cat": "The lighthouse keeper has a cat named Zorblat, which hunts moths around the lamp.",
    "car": "My car broke down on the motorway, so a mechanic towed it and replaced the engine.",
    "bread": "Knead the flour with yeast and salt, let the dough rise, then bake it in a hot oven.",
    "doctor": "The doctor examined her throat, and prescribed antibiotics against the infection.",
    "bank": "Our bank raised the interest on every mortgage, so the monthly payments will grow.",
    "ferry": "The island ferry leaves the north pier at nine, and returns before the tide turns.",
    "boiler": "A plumber serviced the boiler in May. Its pressure should read one and a half bar.",
    "garden": "Prune the apple trees in winter, and sow the beans once the frosts are over.",
    "choir": "The choir rehearses on Thursday evenings in the hall behind the old church.",
    "wifi": "The password of the office network is on a card in the top drawer of the desk.",
    "school": "Term starts in September, and the children will need new shoes and pencils.",
    "lease": "Either party may end the lease of the flat by giving two months' notice in writing.",
}
ANSWERED = {
    "cat": "What is the lighthouse keeper's cat named?",
    "ferry": "When does the island ferry leave the pier?",
    "choir": "Where does the choir rehearse on Thursdays?",
}
UNANSWERED = {
    "history": "Who won the battle of Marathon?",
    "physics": "What is the mass of an electron?",
    "geography": "How deep is the Pacific?",
}


@pytest.fixture(scope="module")
def real(tmp_path_factory: pytest.TempPathFactory) -> Engram:
    engram = with_real_model(tmp_path_factory.mktemp("confidence").resolve())
    engram.run("add", "-", "--embedder", "all-minilm-l6-v2", stdin=documents(NOTES))
    return engram


@pytest.mark.real
@pytest.mark.parametrize("options", [(), ("--embedder", "none")], ids=["embedder", "model alone"])
def test_high_where_there_is_an_answer_and_low_where_not(
    real: Engram, options: tuple[str, ...]
) -> None:
    queries = documents(ANSWERED | UNANSWERED)
    results = real.run("--json", "search", *options, "--queries", "-", stdin=queries).records
    assert [result["hits"][0]["id"] for result in results[:3]] == list(ANSWERED)
    assert [result["confidence"] for result in results] == ["high"] * 3 + ["low"] * 3


@pytest.mark.real
def test_one_stray_word_leaves_worse_than_even_odds(real: Engram) -> None:
    assert real.json("search", "Which old emperor founded Constantinople?")["probability"] < 0.5


@pytest.mark.real
def test_ask_cautions_only_at_low(real: Engram) -> None:
    assert CAUTION not in real.run("ask", ANSWERED["cat"], "--max-tokens", 1).out
    assert CAUTION in real.run("ask", UNANSWERED["history"], "--max-tokens", 1).out


@pytest.mark.real
def test_search_cautions_only_at_low(real: Engram) -> None:
    assert not real.run("search", ANSWERED["cat"]).err
    assert "No passage clearly fits" in real.run("search", UNANSWERED["history"]).err


def test_a_tie_between_different_documents_is_not_high(engram: Engram) -> None:
    texts = {hour: f"The island ferry leaves at {hour}." for hour in ("nine", "ten")}
    engram.keep("-", stdin=documents(NOTES | {"ferry": "None."} | texts))
    assert engram.json("search", "When does the island ferry leave?")["confidence"] != "high"


def test_a_document_that_the_user_chose_needs_no_caution(engram: Engram) -> None:
    engram.keep("-", stdin=documents(NOTES))
    assert CAUTION not in engram.run("ask", "Why?", "--in", "cat", "--max-tokens", 1).out
