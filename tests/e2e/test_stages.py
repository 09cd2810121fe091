"""What follows the signals in a search: neighbours, metadata and the trajectory."""

import pytest

from cli import Engram, Record, documents, json_lines, numbered, section

TURNS = {"asked": "Did you ever see the zeppelin?", "answered": "Yes, last Tuesday."}
CHORES = {"bins": "Put out the bins.", "milk": "We need milk.", "rent": "Pay the rent."}


def parts(result: Record, name: str) -> dict[str, float]:
    """Of each document that has this part."""
    return {hit["id"]: hit["parts"][name] for hit in result["hits"] if name in hit["parts"]}


def turns(texts: dict[str, str], **metadata: object) -> str:
    return json_lines(*({"_id": k, "text": v, "metadata": metadata} for k, v in texts.items()))


# ---- Neighbours


def test_a_turn_gains_from_the_one_before(engram: Engram) -> None:
    engram.add("-", stdin=turns(TURNS, chat=1) + documents(CHORES))
    result = engram.explain("zeppelin")
    gains = parts(result, "neighbours")
    assert result["hits"][0]["id"] == "asked" and gains["answered"] > 0
    assert not gains.keys() & CHORES.keys()
    assert not parts(engram.explain("zeppelin", "--by", "attention"), "neighbours")


def test_a_document_marked_wrong_lends_nothing(engram: Engram) -> None:
    engram.add("-", stdin=turns(TURNS, chat=1) + documents(CHORES))
    engram.json("feedback", "zeppelin", "asked", "--wrong")
    assert not parts(engram.explain("zeppelin"), "neighbours")


def test_a_superseded_document_lends_nothing(engram: Engram) -> None:
    engram.add("-", stdin=turns(TURNS, chat=1) + documents(CHORES))
    before = parts(engram.explain("zeppelin"), "neighbours")["answered"]
    engram.json("remember", "Something else.", "--supersedes", "asked")
    assert parts(engram.explain("zeppelin"), "neighbours").get("answered", 0) < before / 4


def test_documents_with_nothing_in_common_are_not_neighbours(engram: Engram) -> None:
    engram.add("-", stdin=documents(TURNS | CHORES))
    assert not parts(engram.explain("zeppelin"), "neighbours")


def test_a_long_passage_stands_alone(engram: Engram) -> None:
    speech = TURNS | {"answered": section("one") + "And so on. " * 15}
    engram.add("-", stdin=turns(speech, chat=1) + documents(CHORES))
    assert engram.stats()["passages"] == 5
    assert "answered" not in parts(engram.explain("zeppelin"), "neighbours")


# ---- Metadata


@pytest.fixture
def diary(engram: Engram) -> Engram:
    """Only metadata tells these apart."""
    entries = {
        "first": {"who": "Ann", "date": "2023-07-01"},
        "second": {"who": "Zoë", "date": "2023-08-05T14:30:00"},
        "third": {"who": "Bob", "date": "9 May, 2024"},
    }
    rows = ({"_id": k, "text": "We went sailing.", "metadata": v} for k, v in entries.items())
    engram.keep("-", stdin=json_lines(*rows))
    return engram


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("When did Bob go sailing?", "third"),
        ("Where was ZOE's sailing trip?", "second"),
        ("Who went sailing on Aug 5th?", "second"),
        ("sailing in May", "third"),
        ("sailing in 2024", "third"),
    ],
)
def test_metadata_that_the_query_mentions_counts(diary: Engram, query: str, expected: str) -> None:
    result = diary.explain(query)
    assert list(parts(result, "metadata")) == [expected] == diary.names(result["hits"][:1])
    assert result["stages"] == ["search", "metadata"]


def test_metadata_counts_beside_the_model(diary: Engram) -> None:
    diary.json("read")
    assert diary.ranked("When did Bob go sailing?")[0] == "third"


def test_when_metadata_has_no_part(diary: Engram) -> None:
    for search in (
        ("sailing on some date",),
        ("Bob sailing", "--without", "metadata"),
        ("Bob sailing", "--by", "words"),
    ):
        result = diary.explain(*search)
        assert (result["hits"][0]["id"], result["stages"]) == ("first", ["search"])


# ---- The trajectory

QUERY = "zeppelin"


@pytest.fixture
def unsure(engram: Engram) -> Engram:
    """Two wrong answers make any search for the query a doubtful one."""
    engram.add("-", stdin=documents({name: section(name) for name in numbered("part", 8)}))
    for name in ("part0", "part1"):
        engram.json("feedback", QUERY, name, "--wrong")
    return engram


def test_the_trajectory_is_taken_when_asked_for_and_keeps_the_first_hit(unsure: Engram) -> None:
    usual, corrected = unsure.explain(QUERY), unsure.explain(QUERY, "--with", "trajectory")
    assert set(corrected["stages"]) - set(usual["stages"]) == {"trajectory"}
    assert not parts(usual, "trajectory") and len(set(parts(corrected, "trajectory").values())) > 2
    assert corrected["hits"][0]["id"] == usual["hits"][0]["id"]
    assert (len(corrected["hits"]), corrected["probability"]) == (6, usual["probability"])


def test_a_sure_result_is_not_corrected(unsure: Engram) -> None:
    unsure.json("feedback", QUERY, "part2", "--right")
    assert "trajectory" not in unsure.explain(QUERY, "--with", "trajectory")["stages"]


def test_the_trajectory_needs_fingerprints(unsure: Engram) -> None:
    outcome = unsure.run("--json", "search", QUERY, "--with", "trajectory", "--fingerprint", "none")
    assert "needs whitened fingerprints" in outcome.warnings
    assert outcome.record["hits"] == unsure.json("search", QUERY)["hits"]


@pytest.mark.parametrize("option", [("--with", "luck"), ("--without", "search")])
def test_stages_that_cannot_be_chosen(engram: Engram, option: tuple[str, str]) -> None:
    assert option[0] in engram.run("search", "ferry", *option, status=2).err
