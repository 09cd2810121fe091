"""`engram list`, `show`, `forget`, `stats` and `gc`, and the budget for KV."""

import pytest

from cli import Engram, counts, json_lines, numbered, section, sections
from postgres import PASSWORD

QUESTION = "What is said of part0?"


def test_list(engram: Engram) -> None:
    text = sections("alpha", "beta")
    engram.write("z.md", text)
    engram.keep("z.md", "--space", "home")
    engram.keep("-", "--space", "work", stdin=json_lines({"_id": "a", "title": "T", "text": "é"}))
    home, work = engram.run("--json", "list").records
    assert (home["space"], home["bytes"], home["passages"]) == ("home", len(text), 2)
    assert work.pop("modified") > 1_700_000_000
    assert work == {
        "id": "a",
        "space": "work",
        "title": "T",
        "metadata": {},
        "bytes": 2,
        "passages": 1,
    }
    assert engram.ids("--space", "home") == ["z.md"]
    assert engram.run("list", "--space", "work").out == "work\t      2 B     1 passage   a\n"


def test_show_gives_back_a_lost_file(engram: Engram) -> None:
    text = "\n\n  " + sections(*numbered("part", 4)) + "\ttrailing é  "
    path = engram.write("gone/a.md", text)
    engram.keep("gone")
    path.unlink()
    path.parent.rmdir()
    for name in (path, "gone/a.md", "./gone/a.md"):
        assert engram.run("show", name).out == text
    assert "gone: no such document" in engram.fails("show", "gone")


def test_an_id_in_two_spaces(engram: Engram) -> None:
    for space in ("home", "work"):
        engram.keep("-", "--id", "memo", "--space", space, stdin=f"For {space}.")
    for command in (["show"], ["forget"], ["ask", "Why?", "--in"]):
        assert 'in the spaces "home" and "work"' in engram.fails(*command, "memo")
    assert "no such document in that space" in engram.fails("forget", "memo", "--space", "play")
    assert engram.run("forget", "memo", "--space", "home").out == "Forgot 1 document.\n"
    assert engram.run("show", "memo").out == "For work."


def test_an_id_is_found_however_its_accents_are_typed(engram: Engram) -> None:
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    engram.keep("-", stdin=json_lines({"_id": decomposed, "text": "Old."}))
    assert engram.run("show", decomposed).out == "Old."
    assert engram.keep("-", "--id", decomposed, stdin="New.") == {"updated": 1}
    assert engram.run("show", composed).out == "New."


def test_forget_takes_all_that_was_made(engram: Engram) -> None:
    engram.add("-", "--id", "kept", stdin=section("alpha"))
    engram.ask(QUESTION, "--in", "kept")
    files, stats = engram.kv_files(), engram.stats()
    secret = engram.write("secret.md", sections("xyzzyplugh", "beta"))
    engram.add(secret)
    engram.ask(QUESTION, "--in", secret)
    grown = engram.kv_bytes()

    tally = engram.json("forget", "secret.md")
    assert (tally["removed"], tally["bytes_freed"]) == (1, grown - engram.kv_bytes())
    assert engram.kv_files() == files
    after = engram.stats()
    del after["bytes"]["kv_budget"], stats["bytes"]["kv_budget"]  # follows the disk's free space
    assert after == stats
    assert engram.found("xyzzyplugh") == [] and secret.exists()
    engram.check_store()
    engram.json("gc")
    assert not any(b"zzyplugh" in path.read_bytes() for path in engram.store.glob("engram.db*"))


def test_forget_spares_what_another_document_shares(engram: Engram) -> None:
    for name in "ab":
        engram.add("-", "--id", name, stdin=sections("alpha", "beta"))
        engram.ask(QUESTION, "--in", name)
    files = engram.kv_files()
    engram.json("forget", "a")
    assert engram.kv_files() == files
    engram.json("forget", "b")
    assert len(engram.kv_files()) == 1  # the opening of the prompt, which is no document's


def test_forget_a_folder_or_a_file_of_rows(engram: Engram) -> None:
    for name in ("in/a.txt", "in/sub/b.txt", "in.txt", "in0/c.txt", "in-not/d.txt"):
        engram.write(name, f"The text of {name}.")
    engram.write("rows.jsonl", json_lines(*({"_id": i, "text": "A row."} for i in range(3))))
    engram.keep(".")
    assert counts(engram.json("forget", "in/")) == {"removed": 2}
    assert counts(engram.json("forget", "1")) == {"removed": 1}
    assert counts(engram.json("forget", "rows.jsonl")) == {"removed": 2}
    assert "no such document" in engram.fails("forget", "i")
    assert "empty" in engram.fails("forget", "")
    assert engram.ids() == ["in-not/d.txt", "in.txt", "in0/c.txt"]


def test_stats(engram: Engram) -> None:
    text = sections("alpha", "beta")
    n_tokens = engram.json("add", "-", stdin=text)["tokens_read"]
    engram.keep("-", stdin="Unread.")
    passage_bytes = sum(path.stat().st_size for path in engram.passage_files())
    stats = engram.json("stats", "--kv-budget", "3M")
    assert 0 < stats["bytes"].pop("vectors") < stats["bytes"].pop("search_keys") < passage_bytes
    assert set(stats.pop("proxy").values()) == {0}
    assert stats.pop("cold")["place"] is None
    assert stats == {
        "store": engram.address.replace(f":{PASSWORD}", ""),
        "model": str(engram.model),
        "search_model": None,
        "embedder": None,
        "codec": "auto",
        "verdicts": 0,
        "documents": 2,
        "passages": 3,
        "unread": 1,
        "partly_read": 0,
        "tokens": n_tokens,
        "passages_with_kv": 2,
        "bytes": {
            "text": len(text) + len("Unread."),
            "passage_kv": passage_bytes,
            "prefix_kv": engram.kv_bytes() - passage_bytes,
            "kv_budget": 3 << 20,
        },
    }
    assert "Passages     3, of which 1 unread\n" in engram.run("stats").out


# ---- The budget


def test_reading_keeps_to_the_budget(engram: Engram) -> None:
    outcome = engram.run("add", "-", "--kv-budget", "200K", stdin=sections(*numbered("part", 10)))
    assert outcome.warnings.count("budget") == 1
    stats = engram.stats()
    assert 100 << 10 < engram.kv_bytes() <= 200 << 10
    assert stats["unread"] == 0 < stats["passages_with_kv"] < 10
    assert len(engram.json("search", QUESTION, "--by", "attention")["hits"]) == 10


def test_a_new_prefix_displaces_one_that_was_used_before(engram: Engram) -> None:
    for name in "ab":
        engram.keep("-", "--id", name, stdin=sections(*numbered(name, 3)))
    for _ in range(3):
        engram.ask(QUESTION, "--in", "a")
    engram.json("gc", "--kv-budget", engram.kv_bytes() * 5 // 4)
    assert engram.ask(QUESTION, "--in", "b")["tokens"]["restored"] == 0
    assert engram.ask(QUESTION, "--in", "b")["tokens"]["restored"] > 400


def test_no_budget_at_all(engram: Engram) -> None:
    engram.add("-", stdin=sections(*numbered("part", 3)))
    expected = engram.ask(QUESTION)["answer"]
    engram.json("gc", "--kv-budget", 0)
    result, warnings = engram.ask_warned(QUESTION)
    assert "budget" in warnings
    assert result["answer"] == expected and not engram.kv_files()


def test_gc_trims_the_least_used_and_keeps_the_budget(engram: Engram) -> None:
    engram.add("-", stdin=sections(*numbered("part", 10)))
    used = engram.ask("part0", "--by", "words")["tokens"]
    before = engram.kv_bytes()
    freed = engram.json("gc", "--kv-budget", "120K")["bytes_freed"]
    assert 0 < engram.kv_bytes() <= 120 << 10 and freed >= before - engram.kv_bytes()
    assert engram.ask("part0", "--by", "words")["tokens"] == used

    engram.run("add", "-", stdin=sections(*numbered("more", 4)))
    assert engram.kv_bytes() <= engram.stats()["bytes"]["kv_budget"] == 120 << 10
    assert engram.stats()["passages"] == 14


def test_neither_kind_crowds_the_other_out(engram: Engram) -> None:
    budget = 600 << 10
    engram.json("gc", "--kv-budget", budget)
    engram.run("add", "-", "--id", "a", stdin=sections(*numbered("part", 14)))
    assert engram.stats()["bytes"]["passage_kv"] > 0.8 * budget
    engram.ask_warned(QUESTION, "--in", "a")
    engram.run("add", "-", stdin=sections(*numbered("more", 14)))
    used = engram.stats()["bytes"]
    assert min(used["passage_kv"], used["prefix_kv"]) > budget / 4
    assert engram.kv_bytes() <= budget
    assert engram.ask_warned(QUESTION, "--in", "a")[0]["tokens"]["restored"] > 0


@pytest.mark.folder
def test_gc_squares_the_files_with_the_catalogue(engram: Engram) -> None:
    engram.add("-", stdin=sections("alpha", "beta", "gamma"))
    lost, cut, sound = engram.passage_files()
    lost.unlink()
    cut.write_bytes(b"cut")
    strays = [sound.with_suffix(".a1B2c3"), sound.with_name(sound.name[:-8] + "0" * 8)]
    foreign = sound.with_name("notes.txt")
    for path in (*strays, foreign):
        path.write_bytes(b"left behind")
    assert engram.json("gc")["bytes_freed"] >= len("cut") + 2 * len("left behind")
    assert not any(path.exists() for path in (cut, *strays)) and foreign.exists()
    assert engram.passage_files() == [sound] and engram.stats()["passages_with_kv"] == 1
    assert len(engram.ask(QUESTION)["sources"]) == 3


def test_a_piped_table_is_forgotten_by_its_name(engram: Engram) -> None:
    engram.keep("-", "--id", "p.csv", stdin="Just a line.")
    engram.keep("-", "--id", "p.csv", stdin="id,text\n1,One\n2,Two\n")
    for name in ("bug", "bug#1", "p.csv2"):
        engram.keep("-", "--id", name, stdin=f"About {name}.")
    assert engram.json("forget", "p.csv")["removed"] == 3
    assert engram.json("forget", "bug")["removed"] == 1
    assert engram.ids() == ["bug#1", "p.csv2"]
