"""`engram add` with PDF, DOCX and EPUB, and all the formats from every direction. The C tests have
the details of those that are text."""

import os
import signal
import struct

import pytest

from cli import Engram, finish, section, wait_until
from samples import PRIVATE_KEY, archive, docx, epub, paragraph, pdf
from served import Served, document

FERRY = "The café ferry leaves at nine."
FILES = {
    "a.PDF": pdf(FERRY),
    "a.Docx": docx(paragraph(FERRY)),
    "a.epub": epub(f"<p>{FERRY}</p>"),
    "a.HTM": f"<!doctype html><p>{FERRY}".encode("utf-16"),
    "a.csv": f'"{FERRY}"\r\n'.encode("cp1252"),
    "a.json": b'["The caf\\u00e9 ferry leaves at nine."]',
}


def complaint(engram: Engram, name: str, content: str | bytes) -> str:
    """Of a file that gives no document."""
    engram.write(name, content)
    err = engram.run("add", "--no-read", name, status=1).err
    assert name in err and not engram.has_store()
    return err


@pytest.mark.parametrize("name", FILES)
def test_a_file_and_a_stream_read_alike(engram: Engram, name: str) -> None:
    engram.keep(engram.write(f"in/{name}", FILES[name]))
    engram.keep("-", "--id", name, stdin=FILES[name])
    assert [engram.run("show", id).out for id in (f"in/{name}", name)] == [FERRY + "\n"] * 2


def test_a_nameless_stream_is_known_by_its_content(engram: Engram) -> None:
    for name in ("a.PDF", "a.Docx", "a.epub", "a.HTM"):
        engram.keep("-", "--space", name, stdin=FILES[name])
    hits = engram.json("search", "--by", "words", "café")["hits"]
    assert hits and {hit["text"] for hit in hits} == {FERRY + "\n"} and len(engram.ids()) == 4


def test_rows_of_two_files_do_not_collide(engram: Engram) -> None:
    engram.write("a.csv", "id,text\n1,Apples.\n")
    engram.write("b.json", '[{"id": 1, "text": "Bananas."}]')
    engram.write("c.jsonl", '{"id": 1, "text": "Cherries."}')
    assert engram.keep(".") == {"added": 3}
    assert engram.ids() == ["a.csv#1", "b.json#1", "1"]
    assert engram.found("apples bananas", "--where", "id=1") != []
    engram.write("a.csv", "id,fruit\n1,Apples.\n")
    assert engram.keep(".") == {"added": 1, "removed": 1, "unchanged": 2}


# ---- PDF


def test_sources_have_page_numbers(engram: Engram) -> None:
    names = {2: "alpha", 3: "beta", 5: "gamma", 6: "delta"}
    engram.write("a.pdf", pdf(*(section(names[n]) if n in names else "" for n in range(1, 7))))
    engram.write("b.txt", "Plain\ftext has no pages, not even epsilon.")
    engram.add(".")
    for page, name in names.items():
        (hit,) = engram.json("search", "--by", "words", name)["hits"]
        before, after = hit["text"].strip().split(name)
        assert "\f" not in hit["snippet"]
        assert hit["pages"] == [page - before.count("\f"), page + after.count("\f")]
    assert "pages" not in engram.json("search", "--by", "words", "epsilon")["hits"][0]
    assert " (page 2)" in engram.run("search", "--by", "words", "alpha").out
    assert engram.ask("What?", "--in", "a.pdf")["sources"][0]["pages"] == [2, 6]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("Take 10-\n20 mg of anti-\nTNF.", "Take 10-\n20 mg of anti-\nTNF."),
        (
            "The fer-\nry is dé-\nçue by 5-\nfold -\nfares.",
            "The ferry is déçue by 5-\nfold -\nfares.",
        ),
        ("Item\tCost\nPipe\t900\nBolt\t12", "Item Cost\nPipe 900\nBolt 12"),
        ("³³ ²¹", "אב גג"),
    ],
)
def test_a_pdf_is_read_in_order(engram: Engram, page: str, text: str) -> None:
    engram.keep(engram.write("a.pdf", pdf(page)))
    shown = engram.json("show", "a.pdf")["text"]
    assert shown.replace("\u202b", "").replace("\u202c", "") == text + "\n"


def test_a_pdf_without_text_is_named_for_what_it_is(engram: Engram) -> None:
    assert "a scanned PDF" in complaint(engram, "scan.pdf", pdf("", ""))
    assert "an encrypted PDF" in complaint(engram, "locked.pdf", pdf(FERRY, locked=True))
    assert "a damaged PDF" in complaint(engram, "cut.pdf", pdf(FERRY)[:40])
    err = engram.run("add", "-", "--id", "sent.pdf", stdin=pdf(""), status=1).err
    assert "sent.pdf: a scanned PDF" in err and "standard input" not in err
    engram.write("partly.pdf", pdf(FERRY, "", ""))
    assert "no text on 2 of its 3 pages" in engram.run("add", "--no-read", "partly.pdf").warnings


def test_a_pdf_that_is_read_only_in_part_is_named(engram: Engram) -> None:
    whole = pdf("First page.", "Second page.", "Third page.")
    at = whole.rindex(b"endstream")
    engram.write("a.pdf", whole[: at - 30] + b")" * 30 + whole[at:])
    warnings = engram.run("add", "--no-read", "a.pdf").warnings
    assert "a.pdf: a damaged PDF, of which text may be missing" in warnings
    assert engram.found("second") == ["a.pdf"] and engram.found("third") == []


def test_without_pdftotext_the_rest_is_added(engram: Engram) -> None:
    engram.env["PATH"] = str(engram.folder)
    engram.write("a.pdf", pdf(FERRY))
    engram.write("b.txt", FERRY)
    assert "poppler-utils" in engram.run("add", "--no-read", ".", status=1).err
    assert engram.ids() == ["b.txt"]


def test_a_pdftotext_that_hangs_ends_with_the_command(engram: Engram) -> None:
    stuck = engram.write("bin/pdftotext", "#!/bin/sh\necho $$ >new; mv new pid; exec sleep 600\n")
    stuck.chmod(0o755)
    engram.env["PATH"] = f"{stuck.parent}:{engram.env['PATH']}"
    process = engram.start("add", engram.write("a.pdf", pdf(FERRY)))
    wait_until((engram.folder / "pid").exists)
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    with pytest.raises(ProcessLookupError):
        os.kill(int((engram.folder / "pid").read_text()), 0)


# ---- DOCX and EPUB


def test_a_word_document(engram: Engram) -> None:
    def row(*cells: str) -> str:
        return f"<w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in cells)}</w:tr>"

    item = '<w:numPr><w:numId w:val="3"/></w:numPr>'
    body = (
        paragraph("Fähren", '<w:pStyle w:val="berschrift2"/>')
        + "<w:p><w:r><w:t>Fer</w:t></w:r><w:ins><w:r><w:t>ries</w:t><w:tab/></w:r></w:ins>"
        + "<w:del><w:r><w:br/><w:delText>never</w:delText></w:r></w:del>"
        + "<w:r><w:instrText>PAGE</w:instrText><w:t>run &amp; run.</w:t></w:r></w:p>"
        + paragraph("", item) + paragraph("One", item) + paragraph("Two", item)
        + f"<w:tbl>{row('Boat', 'Time', 'Note')}{row('Anna', '', 'late')}</w:tbl>"
    )  # fmt: skip
    styles = '<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>'
    engram.keep(engram.write("a.docx", docx(body, styles=styles, footnotes=paragraph("A note."))))
    assert engram.run("show", "a.docx").out == (
        "## Fähren\n\nFerries run & run.\n\n- One\n- Two\n\n"
        "Boat | Time | Note\nAnna | | late\n\nA note.\n"
    )


def test_numbers_in_word_keep_their_values(engram: Engram) -> None:
    def run(text: str, properties: str = "") -> str:
        return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"

    def symbol(font: str, code: str) -> str:
        return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'

    def math(name: str, *parts: str) -> str:
        return f'<m:{name} xmlns:m="math">{"".join(parts)}</m:{name}>'

    def fraction(above: str, below: str) -> str:
        return math("f", math("num", run(above)), math("den", run(below)))

    up = '<w:vertAlign w:val="superscript"/>'
    bars = math("dPr", '<m:begChr m:val="|"/><m:endChr m:val="|"/>')
    cases = {
        "10^-12 m": run("10") + run("-1", up) + run("2", up) + run(" m"),
        "10^6": run("10") + run("6", '<w:rStyle w:val="Up"/>'),
        "1st": run("1") + run("st", up),
        "16": run("1") + run("6", f"<w:rPrChange><w:rPr>{up}</w:rPr></w:rPrChange>"),
        "5 μg": run("5 ") + symbol("Symbol", "F06D") + run("g"),
        "≤∑\ufffd": symbol("Symbol", "00A3") + symbol("Symbol", "F0E5") + symbol("Other", "F06D"),
        "±2 μm": run("\uf0b12 m", '<w:rFonts w:ascii="Symbol"/>') + run("m"),
        "3 1/2 x": run("3") + fraction("1", "2") + run("x"),
        "(a+1)/(2b)": fraction("a+1", "2b"),
        "(a+b)^2": math("sSup", math("e", math("d", math("e", run("a+b")))), math("sup", run("2"))),
        "|x|_1": math("d", bars, math("e", run("x"))) + math("sub", run("1")) + math("sup"),
        "2√3": run("2") + math("rad", math("deg"), math("e", run("3"))),
        "√(3; 8)": math("rad", math("deg", run("3")), math("e", run("8"))),
    }
    body = "".join(f"<w:p>{runs}</w:p>" for runs in cases.values())
    styles = f'<w:style w:styleId="Up"><w:name w:val="Up"/><w:rPr>{up}</w:rPr></w:style>'
    engram.keep(engram.write("a.docx", docx(body, styles=styles)))
    assert engram.json("show", "a.docx")["text"].strip().split("\n\n") == list(cases)


def test_what_word_keeps_outside_its_runs_of_text(engram: Engram) -> None:
    def choice(result: str) -> str:
        entries = "".join(f'<w:listEntry w:val="{group}"/>' for group in ("A", "B", "AB"))
        return (
            f"<w:p><w:r><w:fldChar><w:ddList>{result}{entries}</w:ddList></w:fldChar></w:r></w:p>"
        )

    merged = f'<w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>{paragraph("Total")}</w:tc>'
    body = (
        choice('<w:result w:val="2"/>')
        + choice("")
        + '<w:p><w:r><e:symEx xmlns:e="emoji" e:char="1F60A"/></w:r></w:p>'
        + f"<w:tbl><w:tr>{merged}<w:tc>{paragraph('6')}</w:tc></w:tr></w:tbl>"
    )
    engram.keep(engram.write("a.docx", docx(body, **{"diagrams/data1": paragraph("A step.")})))
    assert engram.run("show", "a.docx").out == "AB\n\nA\n\n😊\n\nTotal | | 6\n\nA step.\n"


def test_an_embedded_document_is_not_lost_silently(engram: Engram) -> None:
    engram.write("a.docx", docx(paragraph("Cover.") + "<w:altChunk/>"))
    assert "a.docx: an embedded document" in engram.run("add", "--no-read", "a.docx").warnings


def test_a_book(engram: Engram) -> None:
    book = epub("<h1>One</h1><p>First&nbsp;words.</p>", "Second.", encrypted="fonts/a.otf")
    engram.keep(engram.write("a.epub", book))
    shown = engram.json("show", "a.epub")
    assert (shown["title"], shown["text"]) == ("The Harbour", "# One\n\nFirst words.\n\nSecond.\n")


def test_archives_that_cannot_be_read(engram: Engram) -> None:
    locked = epub("Text.", encrypted="text/part%200&amp;.xhtml")
    assert "an encrypted EPUB" in complaint(engram, "drm.epub", locked)
    assert "encrypted" in complaint(engram, "locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0")
    assert "cut short" in complaint(engram, "cut.docx", FILES["a.Docx"][:-30])
    assert "not well-formed" in complaint(engram, "bad.docx", docx(paragraph("Half.") + "<w:p>"))
    assert "other.zip: binary" in complaint(engram, "other.zip", archive({"a.txt": FERRY}))


def test_no_entity_is_expanded_or_fetched(engram: Engram) -> None:
    private = engram.write("private.txt", "swordfish")
    dtd = engram.write("private.dtd", '<!ENTITY e "swordfish">')
    inner = '<!DOCTYPE d [<!ENTITY e "sword&#102;ish">]>'
    outer = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{private.as_uri()}">]>'
    for prologue in (inner, outer):
        assert "entities" in complaint(engram, "a.docx", docx(paragraph("A &e;."), prologue))
    linked = f'<!DOCTYPE d SYSTEM "{dtd.as_uri()}">'
    engram.write("in/a.docx", docx(paragraph("Kept &e;."), linked))
    engram.write("in/a.html", f"{outer}<p>Kept &e;.")
    assert engram.keep("in") == {"added": 2}
    assert engram.found("swordfish") == []


# ---- Limits


def claiming(data: bytes, size: int) -> bytes:
    """An archive whose last member claims another size."""
    at = data.rindex(b"PK\1\2") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def test_limits_are_named(engram: Engram) -> None:
    large, deep = "once unpacked: larger than the limit of 268435456", "limit of 256 levels"
    spaces = docx(paragraph(" " * 2**20))
    cases = {
        "bomb.docx": (claiming(spaces, 2**30), large),
        "liar.docx": (claiming(spaces, 1000), "larger than it claims"),
        "repeats.epub": (epub("word " * 2**18, repeats=1000), large),
        "deep.docx": (docx("<w:p>" * 300 + "</w:p>" * 300), deep),
        "deep.epub": (epub("<div>" * 300), deep),
        "deep.html": ("<div>" * 10**6, deep),
        "deep.json": ("[" * 10**6, deep),
    }
    for name, (content, words) in cases.items():
        assert words in complaint(engram, name, content)
    engram.write("a.pdf", pdf(section("long")))
    err = engram.run("add", "a.pdf", "--max-document", 100, status=1).err
    assert "a.pdf: larger than the limit of 100 bytes" in err


# ---- A server's clients


def test_uploads_and_paths(engram: Engram) -> None:
    text = "Паром уходит в девять."
    with Served(engram, "--no-read", "--allow", engram.folder) as server:
        assert server.call("POST", "/v1/files?name=report.pdf", pdf("Cover.", FERRY))["added"]
        assert server.call("POST", "/v1/search", {"query": "ferry"})["hits"][0]["pages"] == [1, 2]
        assert "odd.txt:1: " in server.fails(
            400, "POST", "/v1/files?name=odd.txt", text.encode("koi8-r")
        )
        server.call("POST", "/v1/files?name=odd.txt&encoding=koi8-r", text.encode("koi8-r"))
        path = engram.write("old.txt", text.encode("cp1251"))
        server.call("POST", "/v1/paths", {"path": str(path), "encoding": "cp1251"})
        assert [server.call("GET", document(id))["text"] for id in ("odd.txt", path)] == [text] * 2

        for secret in (engram.write(".env", "A=1"), engram.write("key.txt", PRIVATE_KEY)):
            reply = server.send("POST", "/v1/paths", {"path": str(secret)})
            assert "looks like a secret" in reply.json["warnings"][0]
        assert server.stats()["documents"] == 3
