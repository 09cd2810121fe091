"""What only a store on a server has: workers, outages and passwords.

`pytest --postgres` runs the other tests of stores there too.
"""

import os
import re
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from cli import Engram, documents, finish, json_lines, numbered, sections, wait_until
from postgres import PASSWORD, Postgres
from talk import SHORT, begin, filler, say, send, transcript
from test_golden import check_ends_and_attachments

pytestmark = pytest.mark.slow

LONG = 120  # passages: many batches
GOLDEN = Path(__file__).parent.parent / "golden"
C_TESTS = ["store_budget", "store_cold", "store_context", "store_words", "memory_conversation"]


@pytest.fixture
def engram(engram: Engram, postgres: Postgres) -> Engram:
    return replace(engram, server=postgres)


@pytest.fixture
def mortal(engram: Engram) -> Iterator[Engram]:
    """With a server to itself, at PostgreSQL's own settings."""
    with Postgres() as server:
        yield replace(engram, server=server)


def elsewhere(engram: Engram) -> Engram:
    """As another host, which shares nothing but the server."""
    home = engram.folder.with_name("other-home")
    home.mkdir()
    return replace(engram, folder=home, env=engram.env | {"XDG_CACHE_HOME": str(home)})


def count(engram: Engram, rows: str) -> int:
    return engram.sql(f"SELECT count(*) FROM {rows}")[0][0]


def leave_a_backlog(engram: Engram) -> None:
    engram.add("-", "--id", "first", stdin="This has the model studied.")
    engram.keep("-", "--id", "long", stdin=sections(*numbered("part", LONG)))


def start_worker(engram: Engram) -> subprocess.Popen[bytes]:
    """Returns once it has kept a batch, and has another in hand."""
    before = count(engram, "readings")
    worker = engram.start("--json", "read")
    wait_until(lambda: count(engram, "readings") > before and count(engram, "leases") > 0)
    return worker


@pytest.mark.parametrize("name", C_TESTS)
def test_the_c_tests_of_stores(engram: Engram, name: str) -> None:
    program = Path(os.environ["ENGRAM_BIN"]).with_name("tests") / f"test_{name}"
    subprocess.run(program, env=os.environ | {"ENGRAM_TEST_POSTGRES": engram.address}, check=True)
    assert engram.has_store()


def test_both_back_ends_rank_alike(engram: Engram) -> None:
    folder = replace(engram, server=None)
    rows = json_lines(
        {"_id": "ferry", "title": "Ferries", "text": "The ferry leaves; ferries left. 码头"},
        {"_id": "code", "text": "parseHeaders() leaves a café", "metadata": {"tags": ["a", 1]}},
        {"_id": "long", "text": sections("alpha", "ferry")},
    )
    for each in (engram, folder):
        each.add("-", stdin=rows)
    for query in (["leaving ferries"], ["CAFE headers 码头"], ["leaves", "--where", "tags=1"]):
        for by in ("words", "auto"):
            ours, theirs = (e.json("search", *query, "--by", by)["hits"] for e in (engram, folder))
            assert ours == theirs != []


def test_version_1_opens(engram: Engram, postgres: Postgres) -> None:
    postgres.load(engram.address, GOLDEN / "postgres-v1.sql")
    modelless = replace(engram, model=None)
    assert modelless.found("servicing", "--where", "room=loft") == ["boiler"]
    assert modelless.found("Where is the boat?") == ["ferry"]
    assert transcript(modelless, "trip")[-2:] == ["Is Zoë’s cat called Zorblat?", "It is."]
    assert modelless.json("check")["warm"] == {"checked": 1, "damaged": 0, "mended": 0}
    assert engram.add("-", "--id", "key", stdin="Lost.") == {"added": 1, "passages_read": 4}
    assert say(engram, "Hello.", options=("--session", "trip"))[0]["turn"] == 2
    engram.check_store()


def test_version_1_is_upgraded_only_by_its_owner(engram: Engram, postgres: Postgres) -> None:
    postgres.load(engram.address, GOLDEN / "postgres-v1.sql")
    engram.sql(f"DROP ROLE IF EXISTS clerk; CREATE ROLE clerk LOGIN PASSWORD '{PASSWORD}'")
    engram.sql("GRANT pg_read_all_data, pg_write_all_data TO clerk")
    clerk = ("--store", re.sub(r"//[^:]*", "//clerk", engram.address))
    engram.keep(*clerk, "-", "--id", "key", stdin="Lost.")
    assert engram.json(*clerk, "forget", "boiler")["removed"] == 1
    assert engram.sql("SELECT version FROM catalogue") == [(1,)]
    assert engram.found("lost") == ["key"]
    assert engram.sql("SELECT version FROM catalogue") == [(2,)]
    assert engram.json(*clerk, "forget", "key")["removed"] == 1


def test_version_2_opens(engram: Engram, postgres: Postgres) -> None:
    postgres.load(engram.address, GOLDEN / "postgres-v2.sql")
    check_ends_and_attachments(engram)


def test_what_is_not_ours_is_left_alone(engram: Engram) -> None:
    engram.sql("CREATE SCHEMA engram; CREATE TABLE engram.mine(n integer)")
    assert "is not a store" in engram.fails("add", "-", stdin="One.")
    engram.sql("DROP TABLE engram.mine")
    engram.keep("-", stdin="One.")
    engram.sql("UPDATE catalogue SET version = 99")
    assert "newer" in engram.fails("list")


def test_gc_squares_the_blobs_with_the_catalogue(engram: Engram) -> None:
    engram.add("-", stdin=sections("alpha", "beta", "gamma"))
    lost, cut, sound = engram.passage_files()
    lost.unlink()
    cut.write_bytes(b"cut")
    engram.sql("INSERT INTO blobs VALUES(x'00', x'0000')")
    assert engram.json("gc")["bytes_freed"] == len("cut") + 2
    assert engram.passage_files() == [sound] and engram.stats()["passages_with_kv"] == 1


def test_eval_keeps_its_own_store_off_the_server(engram: Engram) -> None:
    engram.write("set/corpus.jsonl", documents({"a": "A ferry."}))
    engram.write("set/queries.jsonl", documents({"q": "ferry"}))
    engram.write("set/qrels.tsv", "query-id\tcorpus-id\tscore\nq\ta\t1\n")
    result = engram.json("eval", "set", "--by", "words", "--store", engram.address)
    assert result["store"].startswith(engram.env["XDG_CACHE_HOME"]) and not engram.has_store()


# ---- Several hosts


def test_workers_share_the_backlog(engram: Engram) -> None:
    leave_a_backlog(engram)
    workers = [engram.start("--json", "read") for _ in range(3)]
    shares = [finish(worker).record["passages_read"] for worker in workers]
    assert sum(shares) == LONG and sorted(shares)[1] > 0
    assert engram.stats()["unread"] == count(engram, "leases") == 0


def test_a_killed_workers_passages_are_taken_over(engram: Engram) -> None:
    leave_a_backlog(engram)
    victim = start_worker(engram)
    victim.send_signal(signal.SIGSTOP)
    survivor = engram.start("read")
    victim.kill()
    finish(victim, -signal.SIGKILL)
    finish(survivor)
    stats = engram.stats()
    assert (stats["unread"], stats["passages_with_kv"]) == (0, LONG + 1)
    engram.check_store()


def test_a_lease_is_waited_for_until_it_expires(engram: Engram, postgres: Postgres) -> None:
    leave_a_backlog(engram)
    with postgres.connect(engram.address) as hung:
        hung.execute("SELECT pg_advisory_lock(1164863346, pg_backend_pid())")
        hung.execute(
            "INSERT INTO leases SELECT digest, CAST(value AS bigint), pg_backend_pid(), 'infinity'"
            " FROM passages, settings WHERE text LIKE '# part7\n%' AND name = 'reader'"
        )
        worker = engram.start("--json", "read")
        wait_until(lambda: engram.stats()["unread"] == 1)
        assert worker.poll() is None
        hung.execute("UPDATE leases SET expires = now()")
        assert finish(worker).record["passages_read"] == LONG


def test_a_conversation_resumes_on_another_host(engram: Engram) -> None:
    other = elsewhere(engram)
    for name in ("here", "there"):
        begin(engram, filler(30), name)
        say(engram, "Hello.", options=("--session", name))
    (here,) = say(engram, "What about topic3?", options=("--session", "here"))
    (there,) = say(other, "What about topic3?", options=("--session", "there"))
    assert here["tokens"]["evaluated"] == there["tokens"]["evaluated"] < there["tokens"]["restored"]
    assert transcript(engram, "there")[-2:] == ["What about topic3?", there["answer"]]


def test_writers_at_once_do_not_interleave(engram: Engram) -> None:
    say(engram, "Hello.")
    chats = [engram.start("--json", "chat", *SHORT) for _ in range(2)]
    for writer, chat in zip("AB", chats, strict=True):
        send(chat, "\n".join(f"{writer} says {i}." for i in range(5)))
    shown = [chat.communicate()[0].count(b"\n") for chat in chats]
    rows = engram.run("session", "export", "default").records[2:]
    writers = "".join(row["content"][0] for row in rows if row["role"] == "user")
    assert re.fullmatch("A*B*|B*A*", writers) and 5 <= sum(shown) <= len(writers)


# ---- Outages


def test_a_server_that_is_killed_in_mid_write(mortal: Engram) -> None:
    assert mortal.server
    say(mortal, "Remember this.")
    leave_a_backlog(mortal)
    worker = start_worker(mortal)
    before = mortal.ids(), mortal.stats()["unread"]
    mortal.server.kill()
    assert "PostgreSQL" in finish(worker, 1).error
    assert "cannot connect to PostgreSQL" in mortal.fails("list")

    mortal.server.start()
    assert mortal.ids() == before[0] and 0 < mortal.stats()["unread"] <= before[1]
    assert transcript(mortal)[0] == "Remember this."
    mortal.json("read")
    assert mortal.json("check")["warm"] == {"checked": LONG + 3, "damaged": 0, "mended": 0}
    mortal.check_store()


def test_a_chat_outlives_a_restart_between_turns(mortal: Engram) -> None:
    assert mortal.server
    say(mortal, "First.")
    chat = mortal.start("--json", "chat", *SHORT)
    send(chat, "Second.")
    wait_until(lambda: len(transcript(mortal)) == 4 and mortal.stats()["unread"] == 0)
    idle = "pg_stat_activity WHERE application_name = 'engram' AND state = 'idle'"
    wait_until(lambda: count(mortal, f"{idle} AND state_change < now() - interval '1 s'"))
    mortal.server.kill()
    mortal.server.start()
    finish(chat, stdin="Third.\n")
    assert transcript(mortal)[::2] == ["First.", "Second.", "Third."]


def test_a_stream_that_loses_its_server_adds_nothing(engram: Engram) -> None:
    engram.keep("-", "--id", "first", stdin="Already here.")
    engram.sql(
        "CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END'"
    )
    engram.sql(
        "CREATE TRIGGER midway BEFORE INSERT ON documents FOR EACH ROW"
        " WHEN (NEW.name = 'last') EXECUTE FUNCTION hang_up()"
    )
    rows = documents(dict.fromkeys([*numbered("row", 400), "last"], "word " * 200))
    assert "PostgreSQL" in engram.fails("add", "--no-read", "-", stdin=rows)
    assert engram.ids() == ["first"]


# ---- Signing in


def test_no_password_is_shown(engram: Engram) -> None:
    url = engram.address
    bare = url.replace(f":{PASSWORD}", "")
    engram.keep("-", stdin="One.")
    for given, status, words in (
        (url, 0, bare),
        (f"{bare}?password={PASSWORD}&sslpassword={PASSWORD}", 0, bare),
        (url.replace(PASSWORD, f"{PASSWORD}x"), 1, "password authentication failed"),
        (url.replace(PASSWORD, f"x/{PASSWORD}"), 1, "write @ as %40"),
        (url.replace(PASSWORD, f"x@{PASSWORD}"), 1, "write @ as %40"),
        (url.replace(PASSWORD, f"{PASSWORD}%zz"), 1, "percent-encoding"),
        (f"{bare}?password=x&{PASSWORD}", 1, "percent-encoding"),
        (url.replace("postgresql", "mysql"), 1, "a local folder or a postgresql:// URL"),
        (f"{url}x", 1, "does not exist"),
    ):
        outcome = engram.run("stats", "--store", given, status=status)
        assert words in outcome.out + outcome.err and PASSWORD not in outcome.out + outcome.err
    by_variable = replace(engram, env=engram.env | {"PGPASSWORD": PASSWORD})
    assert by_variable.json("stats", "--store", bare)["documents"] == 1


def test_rights_that_are_lacking_are_named(engram: Engram, postgres: Postgres) -> None:
    engram.sql(f"DROP ROLE IF EXISTS guest; CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'")
    guest = ("--store", engram.address.replace("//engram:", "//guest:"))
    assert "CREATE EXTENSION vector" in engram.fails("add", "-", *guest, stdin="One.")
    engram.add("-", "--id", "ferry", stdin="The ferry leaves at nine.")
    engram.sql("GRANT pg_read_all_data TO guest")
    assert engram.ranked("ferry", *guest) == ["ferry"]
    assert engram.ask_warned("When?", *guest)[0]["tokens"]["restored"] > engram.stats()["tokens"]
    assert "permission denied" in engram.fails("read", *guest)

    ascii_only = postgres.database(
        "ascii", "ENCODING SQL_ASCII LOCALE_PROVIDER libc TEMPLATE template0"
    )
    assert "createdb --encoding UTF8" in engram.fails("list", "--store", ascii_only)
