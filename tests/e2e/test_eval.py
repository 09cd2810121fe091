"""eval: its figures, its store, its checks of input, and its report."""

import math
import random
import re
import signal
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cli import WORDS, Engram, Record, finish, json_lines, numbered, section, sections, wait_until

CORPUS = [
    {"_id": "ferry", "title": "Ferry", "text": "The ferry leaves at nine.", "town": "Oban"},
    {"_id": "bus", "text": "The bus meets the ferry at the pier in summer.", "town": "Mull"},
    {"_id": "boiler", "text": "The boiler was serviced in May.", "town": "Mull"},
]
QUERIES = [
    {"_id": "q1", "text": "ferry", "metadata": {"town": "Mull"}},
    {"_id": "q2", "text": "boiler", "town": "Mull"},
    {"_id": "unjudged", "text": ""},
]
QRELS = "query-id\tcorpus-id\tscore\nq1\tbus\t1\nq2\tboiler\t1\n"
METRICS = ("recall_1", "recall_10", "ndcg_10", "mrr_10")


def write_set(
    engram: Engram,
    corpus: Sequence[Record] = CORPUS,
    queries: Sequence[Record] = QUERIES,
    qrels: str = QRELS,
    name: str = "set",
) -> None:
    engram.write(f"{name}/corpus.jsonl", json_lines(*corpus))
    engram.write(f"{name}/queries.jsonl", json_lines(*queries))
    engram.write(f"{name}/qrels.tsv", qrels)


def by_words(engram: Engram, *options: str) -> Record:
    return engram.json("eval", "set", "--by", "words", *options)


def figures(record: Record, by: str = "words") -> list[float]:
    return [record["by"][by][metric] for metric in METRICS]


# ---- Figures


def test_figures_of_a_small_set_need_no_model(engram: Engram) -> None:
    write_set(engram)
    record = by_words(replace(engram, model="absent.gguf"))
    assert (record["documents"], record["queries"], record["model"]) == (3, 2, None)
    assert list(record["by"]) == ["words"] and record["by"]["words"]["over_words"] is None
    assert figures(record) == pytest.approx([0.5, 1, 0.815465, 0.75])
    table = engram.run("eval", "set", "--by", "words").out
    assert re.search(r"^words +0\.500 +1\.000 +0\.815 +0\.750 ", table, re.M)
    assert record["store"] in table


def score(ranking: list[str], grades: dict[str, int]) -> list[float]:
    def dcg(gains: list[int]) -> float:
        return sum(gain / math.log2(rank) for rank, gain in enumerate(gains[:10], 2))

    relevant = {name: grade for name, grade in grades.items() if grade > 0}
    ranks = [rank for rank, name in enumerate(ranking[:10], 1) if name in relevant]
    gained = dcg([relevant.get(name, 0) for name in ranking])
    return [
        ranks.count(1) / len(relevant),
        len(ranks) / len(relevant),
        gained / dcg(sorted(relevant.values(), reverse=True)),
        1 / ranks[0] if ranks else 0,
    ]


def test_every_figure_follows_from_what_search_finds(engram: Engram) -> None:
    chance = random.Random(5)
    names, n, t = numbered("d", 24), 31, 2.042272
    corpus = [{"_id": name, "text": " ".join(chance.choices(WORDS, k=9))} for name in names]
    corpus[0]["text"] = sections("one", "two", "three")
    queries = [{"_id": f"q{i}", "text": " ".join(chance.sample(WORDS, 3))} for i in range(n)]
    grades = [dict(zip(chance.sample(names, 6), (3, 2, 1, 1, 0, -1), strict=True)) for _ in queries]
    rows = [f"q{i} 0 {name} {grade}\n" for i in range(n) for name, grade in grades[i].items()]
    write_set(engram, corpus, queries, "".join(rows))
    record = engram.json("eval", "set")
    assert list(record["by"]) == ["words", "attention", "fingerprint", "auto"]
    assert record["model"] == str(engram.model)

    engram.add("set/corpus.jsonl")
    scores = {}
    for by, got in record["by"].items():
        options = ("--queries", "set/queries.jsonl", "-k", 99, "--by", by)
        results = engram.run("--json", "search", *options).records
        rankings = [list(dict.fromkeys(hit["id"] for hit in each["hits"])) for each in results]
        scores[by] = list(map(score, rankings, grades))
        for m, metric in enumerate(METRICS):
            assert got[metric] == pytest.approx(sum(row[m] for row in scores[by]) / n, abs=1e-6)
            gains = [a[m] - b[m] for a, b in zip(scores[by], scores["words"], strict=True)]
            mean, margin = statistics.mean(gains), t * statistics.stdev(gains) / math.sqrt(n)
            want = {"mean": mean, "low": mean - margin, "high": mean + margin}
            assert by == "words" or got["over_words"][metric] == pytest.approx(want, abs=1e-6)
        for level in ("high", "medium", "low"):
            right = [scores[by][i][0] > 0 for i in range(n) if results[i]["confidence"] == level]
            want = {"queries": len(right), "share": len(right) / n}
            want["right"] = statistics.mean(right) if right else None
            assert got["confidence"][level] == pytest.approx(want, abs=1e-6)
        assert 0 < got["ms"]["p50"] <= got["ms"]["p95"]
    assert scores["attention"] != scores["words"]


def test_a_long_document_takes_one_place(engram: Engram) -> None:
    long = {"_id": "long", "text": sections(*(f"ferry ferry {i}" for i in range(170)))}
    write_set(engram, [long, {"_id": "bus", "text": section("ferry")}], qrels="q1\tbus\t1\n")
    assert figures(by_words(engram)) == pytest.approx([0, 1, 0.63093, 0.5])


def test_where_and_within_narrow_a_search(engram: Engram) -> None:
    write_set(engram)
    assert figures(by_words(engram, "--within", "town")) == [1, 1, 1, 1]
    write_set(engram, queries=[QUERIES[0] | {"where": {"town": "Mull"}}, QUERIES[1]])
    assert figures(by_words(engram)) == [1, 1, 1, 1]

    write_set(engram, queries=[query | {"where": {"town": "Oban"}} for query in QUERIES])
    outcome = engram.run("--json", "eval", "set", "--by", "words", "--within", "town")
    assert figures(outcome.record) == [0, 0, 0, 0]
    assert outcome.warnings.count("no document meets those conditions") == 1
    assert re.search(r"queries.jsonl: line 1: .* 2 in all", outcome.warnings)


def test_within_a_nested_number(engram: Engram) -> None:
    corpus = [row | {"metadata": {"at": {"year": len(row["_id"])}}} for row in CORPUS]
    query = QUERIES[0] | {"metadata": {"at": {"year": 3.0}}}
    write_set(engram, corpus, [query], "q1\tbus\t1\n")
    assert figures(by_words(engram, "--within", "at.year")) == [1, 1, 1, 1]


def test_ids_match_however_they_are_written(engram: Engram) -> None:
    corpus = [{"_id": 7, "text": "ferry"}, {"_id": "e\u0301", "text": "bus"}]
    queries = [{"_id": "e\u0301", "text": "ferry"}, {"id": 7.0, "text": "bus"}]
    write_set(engram, corpus, queries, "\u00e9\t7\t1\n7\t\u00e9\t1\n")
    record = by_words(engram)
    assert record["queries"] == 2 and figures(record) == [1, 1, 1, 1]


def test_one_query_has_no_interval(engram: Engram) -> None:
    write_set(engram, qrels="q1\tbus\t1\n")
    record = engram.json("eval", "set", "--by", "auto", "--report", "r.html")
    assert list(record["by"]) == ["words", "auto"]
    assert record["by"]["auto"]["over_words"]["ndcg_10"]["low"] is None
    assert "nan" not in (engram.folder / "r.html").read_text().replace(str(engram.folder), "")


def test_splits(engram: Engram) -> None:
    write_set(engram)
    (engram.folder / "set/qrels.tsv").unlink()
    engram.write("set/qrels/dev.tsv", "q2\tboiler\t1\n")
    assert "neither qrels.tsv nor qrels/test.tsv" in engram.fails("eval", "set")
    engram.write("set/qrels/test.tsv", QRELS)
    assert by_words(engram)["queries"] == 2
    assert by_words(engram, "--split", "dev")["queries"] == 1
    assert "qrels/train.tsv" in engram.fails("eval", "set", "--split", "train")


def test_a_model_without_attention_to_search_by(engram: Engram, models: Path) -> None:
    write_set(engram)
    engram.model = models / "mamba.gguf"
    outcome = engram.run("--json", "eval", "set")
    assert list(outcome.record["by"]) == ["words", "fingerprint"]
    assert "found by their words" in outcome.warnings
    assert "only by words" in engram.fails("eval", "set", "--by", "auto")


def test_an_embedder_is_scored_alone_and_with_the_rest(engram: Engram, models: Path) -> None:
    write_set(engram)
    assert "has no embedder" in engram.fails("eval", "set", "--by", "embedding")
    record = engram.json("eval", "set", "--embedder", models / "bert.gguf")
    assert list(record["by"]) == ["words", "attention", "fingerprint", "embedding", "auto"]
    assert figures(record, "embedding")[1] == 1
    assert engram.json("eval", "set")["embedder"] == str(models / "bert.gguf")
    record = engram.json("eval", "set", "--embedder", "none")
    assert "embedding" not in record["by"] and record["embedder"] is None


def test_an_embedder_helps_a_model_without_attention(engram: Engram, models: Path) -> None:
    write_set(engram)
    engram.model = models / "mamba.gguf"
    record = engram.run("--json", "eval", "set", "--embedder", models / "bert.gguf").record
    assert list(record["by"]) == ["words", "fingerprint", "embedding", "auto"]


def test_a_stage_can_be_left_out(engram: Engram) -> None:
    corpus = [{"_id": town, "text": "A ferry.", "town": town} for town in ("Oban", "Mull")]
    write_set(engram, corpus, [{"_id": "q1", "text": "Mull ferry"}], "q1\tMull\t1\n")
    assert figures(engram.json("eval", "set"), "auto")[0] == 1
    assert figures(engram.json("eval", "set", "--without", "metadata"), "auto")[0] == 0


# ---- The store


def test_the_users_store_is_left_alone(engram: Engram) -> None:
    write_set(engram)
    alone = by_words(engram)
    assert not engram.has_store()
    assert Path(alone["store"]).parent == Path(engram.env["XDG_CACHE_HOME"], "engram/eval")

    engram.keep("-", "--id", "mine", stdin="Ferry, ferry, boiler, boiler.")
    named = by_words(engram, "--store", str(engram.store))
    assert Path(named["store"]).parent == engram.store / "eval"
    assert figures(named) == figures(alone) and engram.ids() == ["mine"]

    write_set(engram, name="other/set")
    assert engram.json("eval", "other/set", "--by", "words")["store"] != alone["store"]


def test_a_set_is_read_once_and_follows_its_edits(engram: Engram) -> None:
    write_set(engram)
    first = engram.run("--json", "eval", "set")
    second = replace(engram, model=None).run("--json", "eval", "./set/")
    assert "reading" in first.err and "reading" not in second.err
    assert figures(second.record, "auto") == figures(first.record, "auto")
    assert not replace(engram, store=Path(first.record["store"])).kv_files()
    write_set(engram, CORPUS[1:])
    assert figures(by_words(engram)) == [1, 1, 1, 1]


def test_an_interruption_keeps_what_was_read(engram: Engram) -> None:
    write_set(engram, [*CORPUS, {"_id": "long", "text": sections(*numbered("part", 150))}])
    kept = replace(engram, store=Path(by_words(engram)["store"]))
    process = engram.start("eval", "set", "--report", "r.html")
    wait_until(lambda: kept.sql("SELECT 1 FROM readings") or process.poll() is not None)
    process.send_signal(signal.SIGINT)
    assert f"kept in {kept.store}" in finish(process, -signal.SIGINT).error
    assert 0 < kept.stats()["unread"] < 153
    assert not list(engram.folder.glob("r.html*"))
    assert "auto" in engram.json("eval", "set")["by"]


# ---- Faults in the input


def test_judgements_that_cannot_be_met(engram: Engram) -> None:
    extra = "q2\tlost\t1\nq8\tbus\t1\nq9\tbus\t1\nunjudged\tbus\t0\nq1\tgone\t0\n"
    write_set(engram, qrels=QRELS + extra)
    outcome = engram.run("--json", "eval", "set", "--by", "words")
    assert 'qrels.tsv: line 4: the document "lost" is not in corpus.jsonl;' in outcome.warnings
    assert 'line 5: the query "q8" is not in queries.jsonl, like 1 more' in outcome.warnings
    assert 'line 7: the query "unjudged" has no relevant document' in outcome.warnings
    assert outcome.record["queries"] == 2 and figures(outcome.record)[1] == 0.75


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("qrels.tsv", QRELS + "q1\tferry\tyes\n", "qrels.tsv: line 4: expected a grade"),
        ("qrels.tsv", "bus\tq1\t1\n", 'line 1: the query "bus" is not in queries.jsonl'),
        ("qrels.tsv", "q1\ttram\t1\n", 'line 1: the document "tram" is not in corpus.jsonl'),
        ("qrels.tsv", "q1\tbus\t0\n", "has no relevant document"),
        ("qrels.tsv", "unjudged\tbus\t1\n", "queries.jsonl: line 3: the query is empty"),
        ("queries.jsonl", json_lines(*QUERIES) + "{\n", "queries.jsonl: line 4: "),
        ("queries.jsonl", json_lines(*QUERIES, {"_id": "q1", "text": "x"}), "line 4: a different"),
        ("corpus.jsonl", json_lines(*CORPUS) + "{\n", "corpus.jsonl:4: "),
        ("corpus.jsonl", json_lines(*CORPUS, {"text": "x"}), 'corpus.jsonl:4: the row has no "_'),
        ("corpus.jsonl", json_lines(*CORPUS, {"_id": "bus", "text": "x"}), "jsonl:4: a different"),
        ("corpus.jsonl", json_lines({"_id": "bus", "body": "x"}), "corpus.jsonl: JSON Lines with"),
        ("corpus.jsonl", "", "corpus.jsonl: empty"),
    ],
    ids=range(12),
)
def test_faults_are_found_before_the_model_is_needed(
    engram: Engram, name: str, content: str, words: str
) -> None:
    write_set(engram)
    engram.write(f"set/{name}", content)
    assert words in replace(engram, model="absent.gguf").fails("eval", "set")


def test_faults_in_the_arguments(engram: Engram) -> None:
    write_set(engram, queries=[QUERIES[0], {"_id": "q2", "text": "boiler"}])
    assert "absent: No such file" in engram.fails("eval", "absent")
    assert "expected a folder" in engram.fails("eval", "set/corpus.jsonl")
    assert "no document has the metadata" in engram.fails("eval", "set", "--within", "twon")
    assert "line 2: the query has no metadata" in engram.fails("eval", "set", "--within", "town")
    (engram.folder / "folder.html").mkdir()
    for report in ("absent/r.html", "folder.html"):
        assert report in engram.fails("eval", "set", "--store", "here", "--report", report)
    assert not (engram.folder / "here").exists()


# ---- The report


def test_the_report_stands_alone_and_shows_the_figures(engram: Engram) -> None:
    name = "<script>&\"'"
    write_set(engram, name=name)
    record = engram.json("eval", name, "--report", "r.html")
    text = (engram.folder / "r.html").read_text()
    page = ElementTree.fromstring(text)
    assert page.findtext(".//h1") == f"Search quality on {name}"
    assert not re.search(r"<script|<link|src=|href=|url\(|@import|://", text)
    assert len(page.findall(".//svg")) == 5

    rows = {row[0].text: [cell.text for cell in row[1:5]] for row in page.iter("tr")}
    bars = [float(bar.attrib["width"]) for bar in page.findall(".//svg")[0].iter("rect")]
    for i, by in enumerate(record["by"]):
        assert rows[by] == [f"{figure:.3f}" for figure in figures(record, by)]
        assert [bar / max(bars) for bar in bars[i :: len(record["by"])]] == pytest.approx(
            figures(record, by), abs=1e-3
        )


def test_a_report_is_replaced_whole_or_not_at_all(engram: Engram) -> None:
    write_set(engram)
    old = engram.write("r.html", "old")
    old.chmod(0o640)
    engram.fails("eval", "absent", "--report", "r.html")
    assert old.read_text() == "old"
    with old.open() as reader:
        by_words(engram, "--report", "r.html")
        assert reader.read() == "old"
    assert old.read_text().endswith("</html>\n") and old.stat().st_mode & 0o777 == 0o640
    assert list(engram.folder.glob("r.html*")) == [old]
