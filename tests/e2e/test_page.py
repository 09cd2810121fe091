"""The page of `engram serve`, in Chromium."""

import re
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import pytest
from selenium.webdriver import Keys

from browser import CONTRASTS, Browser
from cli import Argument, Engram, json_lines, numbered, section, sections, wait_until
from hub import REPO, Fault, Hub
from served import EVENTS, Served, document
from tiers import TEXTS, freeze

pytestmark = pytest.mark.slow

FERRY = "The last ferry leaves the harbour at nine. Tickets are sold on board.\n"
HOSTILE = "<script>window.owned=1</script><img src=x onerror='window.owned=1'><u>&amp;</u>"
REFUSAL = r"Failed to load resource: the server responded with a status of "


class Visit(Protocol):
    def __call__(self, *options: Argument, expect: str = ..., program: Engram = ...) -> Served: ...


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with closing(Browser()) as made:
        yield made


@pytest.fixture
def serve(browser: Browser, engram: Engram) -> Iterator[Visit]:
    """Starts a server and opens its page. Afterwards, the page must have asked nothing of anyone
    else, and the console must hold nothing but what the test said to expect."""
    urls, expected = [], []
    with ExitStack() as servers:

        def visit(*options: Argument, expect: str = "", program: Engram = engram) -> Served:
            server = servers.enter_context(Served(program, *options))
            urls.append(server.url.rstrip("/") + "/")
            expected.extend([expect] if expect else [])
            browser.driver.get(server.url)
            return server

        browser.emulate()
        browser.driver.get("about:blank")
        browser.requests()
        yield visit
        browser.driver.get("about:blank")
        requests, complaints = browser.requests(), browser.complaints()
    assert urls[0] + "page.js" in requests
    assert [url for url in requests if not url.startswith((*urls, "data:"))] == []
    assert [text for text in complaints if not any(re.search(e, text) for e in expected)] == []


def await_reading(browser: Browser) -> None:
    browser.see("#state", "Ready, model loaded")


def await_reply(browser: Browser, place: str, n: int = 1) -> None:
    browser.until(lambda: len(browser.texts(f"{place} .reply[aria-busy=false]")) == n)


def test_dropped_files_are_read_and_fill_the_tiers(
    serve: Visit, browser: Browser, engram: Engram
) -> None:
    server = serve("--max-body", "64K", expect=REFUSAL + "(413|422)|net::ERR_CONNECTION_RESET")
    browser.see("#welcome")
    assert not browser.texts("#search-form") and browser.value("#warm meter") == 0
    engram.write("notes/deep/many.md", sections(*numbered("part", 12)))
    engram.write("notes/.env", "a secret")
    binary, large = engram.write("a.out", bytes(range(256))), engram.write("big", "word " * 20000)
    browser.drop(engram.write("ferry & co.txt", FERRY), engram.folder / "notes", binary, large)

    browser.see("#uploaded", "2 files stored · 2 refused · hidden ones left out")
    assert "binary" in browser.see("#uploads li", "a.out")
    assert "--max-body" in browser.see("#uploads li", "big")
    listed = server.call("GET", "/v1/documents")["documents"]
    assert [record["id"] for record in listed] == ["ferry & co.txt", "notes/deep/many.md"]
    await_reading(browser)
    assert [browser.value(f"#{tier} meter") for tier in ("text", "keys", "warm")] == [13] * 3
    held = server.stats()["bytes"]
    assert browser.value("#budget meter") == held["passage_kv"] + held["prefix_kv"] > 0
    assert browser.texts("#keys span") == ["All 13 passages, never evicted"]
    assert browser.texts("#search-form") and not browser.texts("#welcome, #activity")

    browser.driver.find_element("id", "files").send_keys(str(engram.folder / "ferry & co.txt"))
    assert browser.see("#uploads li", "unchanged").startswith("ferry & co.txt")
    browser.driver.find_element("id", "folder").send_keys(str(engram.folder / "notes"))
    browser.see("#uploaded", "1 file stored · hidden ones left out")
    assert browser.see("#uploads li", "unchanged").startswith("notes/deep/many.md")


def test_progress_is_followed_until_there_is_none(
    serve: Visit, browser: Browser, engram: Engram
) -> None:
    assert isinstance(engram.model, Path)
    model, name = engram.model.read_bytes(), "model-Q4_K_M.gguf"
    with Hub() as hub:
        hub.files[name] = model
        hub.faults[name].append(Fault(cut_after=len(model) // 2, hold=True))
        env = engram.env | {"HF_ENDPOINT": hub.url, "XDG_CACHE_HOME": str(engram.folder / "cache")}
        serve(program=replace(engram, model=REPO, env=env))
        browser.see("#welcome")
        browser.drop(engram.write("ferry.txt", FERRY))
        browser.see("#activity", "Downloading")
        browser.until(lambda: 0 < browser.value("#progress") <= 0.5)
        assert [browser.value(f"#{t} meter") for t in ("text", "keys")] == [1, 0]
        hub.release.set()
        await_reading(browser)
    assert browser.value("#keys meter") == 1 and not browser.texts("#activity")
    asked = "return performance.getEntriesByType('resource').length"
    before = browser.run(asked)
    time.sleep(1)  # two brisk polls
    assert browser.run(asked) == before


def test_the_cold_tier_is_shown(serve: Visit, browser: Browser, engram: Engram) -> None:
    freeze(engram)
    serve("--no-read")
    browser.see("#cold", f"{len(TEXTS)} passages")
    assert [browser.value(f"#{tier} meter") for tier in ("warm", "cold")] == [0, len(TEXTS)]


def test_a_search_marks_the_attended_words(serve: Visit, browser: Browser, engram: Engram) -> None:
    text = "Our last ferry leaves Oban harbour nightly. Crew sell tickets aboard."
    engram.add("-", "--id", "ferry", stdin=text)
    server = serve()
    browser.enter("#query", "last ferry")
    shown = browser.see("#verdict", "by words and attention")
    result = server.call("POST", "/v1/search", {"query": "last ferry", "explain": True})
    assert f"{result['confidence'].title()} confidence, {result['probability']:.0%}" in shown
    attended = {entry["word"] for entry in result["hits"][0]["attended"]}
    assert set(browser.texts("#hits mark")) == attended != {"last", "ferry"}
    assert browser.texts("#hits .excerpt") == [text]


def test_what_is_unread_is_marked_by_the_querys_words(
    serve: Visit, browser: Browser, engram: Engram
) -> None:
    text = sections(*numbered("part", 3)) + "Still water. " * 40 + FERRY + "今天渡轮停航。\n"
    text += "Its pier is shut.\n"
    engram.keep("-", "--id", "ferry", stdin=text + "filler " * 12000 + "the end")
    serve("--no-read")
    browser.see("#state", "passages unread")
    browser.enter("#query", "it the TICKET harbour (")
    browser.see("#verdict", "by words,")
    assert browser.texts("#hits li:first-child mark") == ["the", "harbour", "Tickets"]
    browser.enter("#query", "渡轮")
    browser.see("#hits mark", "渡轮")

    browser.click("#hits .link")
    assert "Tickets" in browser.see("#viewer mark") and "part0" not in browser.see("#viewer pre")
    browser.click("#earlier")
    browser.click("#later")
    assert browser.see("#viewer pre", "the end") == text + "filler " * 12000 + "the end"
    browser.click("#viewer form button")
    browser.enter("#query", "zeppelin")
    browser.see("#verdict", "Nothing was found")
    assert not browser.texts("#hits li")


def test_the_keyboard_is_enough(serve: Visit, browser: Browser, engram: Engram) -> None:
    engram.add("-", "--id", "ferry", stdin=FERRY)
    server = serve()
    browser.until(lambda: browser.has_focus("#query"))
    browser.press("ferry", Keys.ENTER)
    browser.see("#hits .link")
    browser.tab_to("#hits .link")
    browser.press(Keys.ENTER)
    browser.see("#viewer mark", FERRY.strip())
    browser.press(Keys.ESCAPE)
    browser.until(lambda: browser.has_focus("#hits .link"))
    browser.tab_to("#pick-files")

    def go(view: str, field: str) -> None:
        browser.tab_to(f"nav a[href='#{view}']")
        browser.press(Keys.ENTER)
        browser.until(lambda: browser.has_focus(field))

    go("ask", "#question")
    browser.press("When is the ferry?", Keys.ENTER)
    await_reply(browser, "#answer")
    result = server.call("POST", "/v1/ask", {"question": "When is the ferry?"})
    assert browser.see("#answer .words").split() == result["answer"].split()
    assert re.fullmatch(r"Saved [\d.]+ m?s of reading", browser.see("#answer .saved"))
    browser.see("#answer .verdict", f"{result['tokens']['restored']} tokens restored")
    assert browser.texts("#answer .link") == ["ferry"]

    go("chat", "#message")
    browser.press("When is the last ferry?", Keys.ENTER)
    await_reply(browser, "#turns")
    browser.tab_to("#turns summary")
    browser.press(Keys.ENTER)
    browser.see("#turns .link", "ferry")

    go("documents", "#documents-view")
    browser.tab_to("#shelf .danger")
    browser.press(Keys.ENTER)
    assert "ferry" in browser.confirm(False)
    server.call("GET", document("ferry"))
    browser.press(Keys.ENTER)
    browser.confirm(True)
    browser.until(lambda: not browser.texts("#shelf li"))
    server.fails(404, "GET", document("ferry"))


def test_markup_stays_text(serve: Visit, browser: Browser, engram: Engram) -> None:
    def check() -> None:
        assert browser.run("return window.owned") is None
        assert browser.run("return document.querySelectorAll('body script, img, u').length") == 0

    server = serve(expect=REFUSAL + "422")
    browser.see("#welcome")
    name = "<img src=x onerror='window.owned=1'>?#%.txt"
    row = {"_id": HOSTILE, "title": "<u>title</u>", "text": "ferry " + HOSTILE}
    rows = engram.write("rows.jsonl", json_lines(row))
    browser.drop(engram.write(name, "ferry " + HOSTILE), rows, engram.write("<u>.bin", b"\0"))
    browser.see("#uploaded", "2 files stored")
    browser.see("#uploads li", name)
    browser.see("#uploads li", "<u>.bin")
    await_reading(browser)
    browser.enter("#query", "ferry " + HOSTILE)
    browser.see("#hits .excerpt", HOSTILE)
    assert set(browser.texts("#hits .link")) == {name, "<u>title</u>"}
    browser.go("documents")
    for place, title in (("first", name), ("last", "<u>title</u>")):
        browser.click(f"#shelf li:{place}-child .link")
        browser.see("#viewer-title", title)
        browser.see("#viewer pre", HOSTILE)
        check()
        browser.press(Keys.ESCAPE)

    browser.go("chat")
    browser.enter("#name", HOSTILE)
    browser.enter("#message", HOSTILE)
    await_reply(browser, "#turns")
    browser.until(lambda: browser.value("#conversations") == HOSTILE)
    check()
    assert server.call("GET", "/v1/conversations")["conversations"][0]["session"] == HOSTILE


def test_a_conversation_is_resumed_and_forgotten(
    serve: Visit, browser: Browser, engram: Engram
) -> None:
    past = ({"role": "user", "content": FERRY}, {"role": "assistant", "content": HOSTILE})
    engram.run("session", "import", "a/trip", "-", stdin=json_lines(*past))
    browser.emulate(height=300)
    server = serve()
    browser.go("chat")
    browser.until(lambda: browser.run("return document.getElementById('conversations').length > 1"))
    browser.tab_to("#conversations")
    browser.press(Keys.DOWN)
    assert browser.see("#turns .words") == HOSTILE
    browser.enter("#message", "And the first?")
    await_reply(browser, "#turns")
    messages = server.call("GET", "/v1/conversations/a%2Ftrip")["messages"]
    shown = browser.texts("#turns .said, #turns .words")
    assert [text.split() for text in shown] == [m["content"].split() for m in messages]
    assert len(shown) == 4
    edges = "return document.getElementById(arguments[0]).getBoundingClientRect()"
    turns, form = browser.run(edges, "turns"), browser.run(edges, "chat-form")
    assert turns["top"] < 0 < turns["bottom"] <= form["top"] + 1 and form["bottom"] <= 301

    browser.click("#forget-chat")
    assert "a/trip" in browser.confirm(True)
    browser.see("#naming")
    assert server.call("GET", "/v1/conversations")["conversations"] == []
    assert not browser.texts("#turns *")


def test_documents_come_a_page_at_a_time(serve: Visit, browser: Browser, engram: Engram) -> None:
    names = [f"note{i:02}" for i in range(60)]
    engram.keep("-", stdin=json_lines(*({"_id": name, "text": name} for name in names)))
    serve("--no-read")
    browser.go("documents")
    browser.see("#more")
    assert browser.texts("#shelf .link") == names[:50]
    browser.click("#more")
    browser.until(lambda: not browser.texts("#more"))
    assert browser.texts("#shelf .link") == names


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_is_legible_on_a_phone(
    serve: Visit, browser: Browser, engram: Engram, scheme: str
) -> None:
    def check() -> None:
        widths = "return [innerWidth, document.documentElement.scrollWidth]"
        assert browser.run(widths) == [360, 360]
        contrasts = browser.run(CONTRASTS)
        assert [markup for ratio, _, markup in contrasts if ratio < 4.5] == []
        light_on_dark = [is_light for _, is_light, _ in contrasts]
        assert (sum(light_on_dark) > len(contrasts) / 2) == (scheme == "dark")

    browser.emulate(360, 740, scheme)
    serve(expect=REFUSAL + "422")
    browser.see("#welcome")
    check()
    long = "unbroken" * 20
    browser.drop(engram.write(long, FERRY + long * 2), engram.write(long + ".bin", b"\0"))
    await_reading(browser)
    browser.enter("#query", "last ferry")
    browser.see("#hits mark")
    check()
    browser.click("#hits .link")
    browser.see("#viewer mark")
    assert (
        browser.run("const e = document.getElementById('viewer-body'); return e.scrollWidth") < 360
    )
    check()
    browser.press(Keys.ESCAPE)
    browser.go("chat")
    browser.enter("#name", long)
    browser.enter("#message", long)
    await_reply(browser, "#turns")
    browser.see("#forget-chat")
    check()
    browser.go("documents")
    check()


def test_the_token_is_asked_for_and_kept(serve: Visit, browser: Browser, engram: Engram) -> None:
    engram.keep("-", "--id", "ferry", stdin=FERRY)
    serve("--token", "open-sesame", "--no-read", expect=REFUSAL + "401")
    browser.until(lambda: browser.has_focus("#token"))
    assert not browser.texts("#app") and browser.see("#refusal") == ""
    browser.press("wrong", Keys.ENTER)
    browser.see("#refusal", "did not accept")
    browser.press("open-sesame", Keys.ENTER)
    browser.see("#text", "1 passage")
    browser.driver.refresh()
    browser.enter("#query", "ferry")
    browser.see("#hits .link", "ferry")
    assert not browser.texts("#gate")
    kept = "return [Object.values(sessionStorage), localStorage.length, document.cookie]"
    assert browser.run(kept) == [["open-sesame"], 0, ""]


def test_a_busy_server_is_waited_for(serve: Visit, browser: Browser, engram: Engram) -> None:
    engram.add("-", "--id", "ferry", stdin=FERRY)
    engram.keep("-", "--id", "long", stdin=sections(*numbered("part", 12)))
    server = serve("--queue", 1, "--no-read", expect=REFUSAL + "429")
    browser.go("ask")
    with ExitStack() as rivals:
        body = {"question": "Why?", "max_tokens": 100000}

        def is_told_to_wait() -> bool:
            if server.stats()["server"]["waiting"] == 0:
                rivals.enter_context(closing(server.start("POST", "/v1/ask", body, EVENTS)))
            elif browser.texts("#ask-form button") == ["Ask"]:
                browser.enter("#question", "When is the ferry?")
            return any("busy" in text for text in browser.texts("#answer .verdict"))

        wait_until(is_told_to_wait)
    browser.see("#answer .verdict", "First token")
    assert server.count("/v1/ask", 429) > 0


def test_a_server_that_stalls_or_goes(serve: Visit, browser: Browser, engram: Engram) -> None:
    engram.add("-", "--id", "ferry", stdin=FERRY)
    server = serve(expect=REFUSAL + "503|net::ERR_(CONNECTION|EMPTY)")
    browser.go("ask")
    server.process.send_signal(signal.SIGSTOP)
    try:
        browser.enter("#question", "When is the ferry?")
        browser.see("#ask-form button", "Stop")
        browser.press(Keys.ESCAPE)
        browser.see("#answer .verdict", "Stopped")
    finally:
        server.process.send_signal(signal.SIGCONT)
    server.process.terminate()
    server.process.wait()

    browser.go("chat")
    browser.enter("#message", "Are you there?")
    browser.see("#turns .reply .problem", "not answering")
    browser.see("#problem", "keep trying")
    assert browser.value("#message") == "Are you there?"
    with Served(engram, "--port", server.port):
        browser.see("#state", "Ready")
        assert browser.texts("#problem") == [""]
        browser.driver.get("about:blank")


def test_a_failure_to_read_is_shown(serve: Visit, browser: Browser, engram: Engram) -> None:
    broken = replace(engram, model=engram.write("broken.gguf", "GGUF, but no more"))
    server = serve(program=broken)
    browser.see("#welcome")
    browser.drop(engram.write("a.md", section("alpha")))
    shown = browser.see("#problem", "found by its words")
    assert server.stats()["server"]["problem"][1:] in shown
