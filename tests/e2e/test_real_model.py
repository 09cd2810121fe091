"""What only a trained model can show. It comes from the user's own cache, and is fetched once."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, Record, documents, json_lines, with_real_model

pytestmark = pytest.mark.real

QUESTION = "What is the lighthouse keeper's cat named?"
NAME = "Zorblat"
NOTES = {
    "cat": f"The lighthouse keeper has a cat named {NAME}. It sleeps on the stairs, and hunts "
    "moths around the lamp.",
    "car": "My automobile broke down on the highway, so a mechanic towed it to his garage and "
    "replaced the engine.",
    "bread": "Knead the flour with yeast and salt, let the dough rise, then bake the loaf in a "
    "hot oven.",
    "doctor": "The physician at the clinic examined her throat, and prescribed antibiotics "
    "against the infection.",
    "money": "Our bank raised the interest on every mortgage, so the monthly payments on the loan "
    "will grow.",
}
PARAPHRASES = {
    "car": "vehicle repair",
    "doctor": "Which medicine did that doctor give?",
    "bread": "How do I make bread?",
}


@pytest.fixture(scope="module")
def original(tmp_path_factory: pytest.TempPathFactory) -> Engram:
    engram = with_real_model(tmp_path_factory.mktemp("real").resolve())
    engram.run("add", "-", stdin=documents(NOTES))
    return engram


@pytest.fixture
def real(original: Engram, tmp_path: Path) -> Engram:
    return replace(original, store=shutil.copytree(original.store, tmp_path / "store"))


def ask(real: Engram, *options: str | int) -> tuple[str, dict[str, int], str]:
    result, warnings = real.ask_warned(QUESTION, "--max-tokens", 20, *options)
    return result["answer"], result["tokens"], warnings


def test_a_fact_comes_from_stored_kv(real: Engram) -> None:
    """With the stored text overwritten, nothing but the KV still holds the name."""
    real.sql(f"UPDATE passages SET text = replace(text, '{NAME}', 'Whiskers')")
    answer, tokens, warnings = ask(real)
    assert NAME in answer and not warnings
    assert tokens["evaluated"] < 35 and tokens["restored"] > 60


def test_the_default_codec_takes_under_a_third_of_f16(real: Engram) -> None:
    """These passages are short, so their headers and sinks count for more than they usually do."""
    stats = real.stats()
    f16_per_token = 30 * 2 * 192 * 2
    assert stats["bytes"]["passage_kv"] < stats["tokens"] * f16_per_token / 3.2


def test_a_fact_comes_from_a_saved_document(real: Engram) -> None:
    first, first_tokens, _ = ask(real, "--in", "cat")
    answer, tokens, warnings = ask(real, "--in", "cat")
    assert NAME in answer and answer == first and not warnings
    assert tokens["evaluated"] < 35
    assert tokens["evaluated"] + tokens["restored"] == first_tokens["evaluated"]


def test_the_fact_is_unknown_without_its_document(real: Engram) -> None:
    assert NAME not in ask(real, "--in", "car")[0]
    real.json("forget", "cat")
    assert NAME not in ask(real)[0]


@pytest.mark.parametrize("damage", ["deleted", "overwritten"])
def test_the_fact_outlives_its_kv(real: Engram, damage: str) -> None:
    for path in real.passage_files():
        if damage == "deleted":
            path.unlink()
        else:
            content = path.read_bytes()
            path.write_bytes(content[:200] + bytes(len(content) - 200))
    answer, _, warnings = ask(real, "-k", 2)
    assert NAME in answer and "reading its text again" in warnings


def search_all(real: Engram, *options: str) -> list[Record]:
    queries = documents(PARAPHRASES)
    return real.run("--json", "search", *options, "--queries", "-", stdin=queries).records


def winners(results: list[Record]) -> list[str]:
    return [hit["id"] for result in results for hit in result["hits"][:1]]


def test_attention_finds_a_paraphrase(real: Engram) -> None:
    for by in ("words", "attention", "auto"):
        assert winners(search_all(real, "--by", by)) == ([] if by == "words" else list(PARAPHRASES))


def test_values_alone_would_find_it(real: Engram) -> None:
    results = search_all(real, "--explain")
    best = [max(result["hits"], key=lambda hit: hit["parts"]["values"]) for result in results]
    assert real.names(best) == list(PARAPHRASES)


def test_the_attended_words_bear_on_the_question(real: Engram) -> None:
    """Which word leads depends on the CPU's rounding, but each question has its own."""

    def shares(question: str) -> Counter:
        hit = real.explain(question)["hits"][0]
        return Counter({part["word"]: part["share"] for part in hit["attended"]})

    drug, person = shares(PARAPHRASES["doctor"]), shares("Where does that doctor work?")
    assert sum(drug[word] - person[word] for word in ("prescribed", "antibiotics")) > 0.05
    assert sum(person[word] - drug[word] for word in ("physician", "clinic")) > 0.05


def test_an_embedder_finds_a_paraphrase(real: Engram) -> None:
    real.run("read", "--embedder", "all-minilm-l6-v2")
    for by in ("embedding", "auto"):
        results = search_all(real, "--by", by)
        assert winners(results) == list(PARAPHRASES) and "embedding" in results[0]["by"]


def test_a_reply_is_found_through_its_question(real: Engram) -> None:
    turns = {"asked": "When did you sign up for the pottery class?", "reply": "Last Tuesday."}
    real.add("-", stdin=json_lines(*({"_id": k, "text": v, "chat": 1} for k, v in turns.items())))
    real.add("-", "--id", "stray", stdin=turns["reply"])
    assert real.ranked("pottery class")[:2] == ["asked", "reply"]
