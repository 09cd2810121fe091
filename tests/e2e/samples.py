"""Small files in the formats that `add` reads."""

import base64
import io
import zipfile

KEY_BODY = base64.b64encode(bytes(range(48))).decode()
PRIVATE_KEY = "".join(
    (f"-----{word} PRIVATE KEY-----\n{body}")
    for word, body in (("BEGIN", KEY_BODY + "\n"), ("END", ""))
)
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def pdf(*pages: str, locked: bool = False) -> bytes:
    """An empty page is a picture, as a scanner makes them. No password opens a locked file.
    A tab moves to the next column, and ¹, ² and ³ are the first three Hebrew letters."""
    kids = " ".join(f"{4 + 2 * i} 0 R" for i in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 595 842]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</BaseEncoding/WinAnsiEncoding"
        "/Differences[185/afii57664 178/afii57665/afii57666]>>"
        f"/FirstChar 32/LastChar 255/Widths[{'500 ' * 224}]>>",
    ]
    for page in pages:
        lines = "".join(f"T* [({line})] TJ " for line in page.splitlines())
        lines = lines.replace("\t", ") -9000 (")
        picture = "595 0 0 842 0 0 cm BI /W 1 /H 1 /CS/G /BPC 8 ID x EI"
        content = f"BT /F 10 Tf 12 TL 50 800 Td {lines}ET" if page else picture
        objects += [
            f"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    lock = f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>"
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R{lock if locked else ''}>>"
    return f"{text}{table}{trailer}\nstartxref\n{len(text)}\n%%EOF\n".encode("cp1252")


def archive(members: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as made:
        for name, text in members.items():
            made.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def paragraph(text: str, properties: str = "") -> str:
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"


def docx(body: str, prologue: str = "", **parts: str) -> bytes:
    parts = {"document": f"<w:body>{body}</w:body>"} | parts
    return archive(
        {f"word/{k}.xml": f"{prologue}<w:part {WORD}>{xml}</w:part>" for k, xml in parts.items()}
    )


def epub(*chapters: str, encrypted: str = "", repeats: int = 1) -> bytes:
    """The chapters are stored and listed backwards, so that only the spine gives their order."""
    numbers = range(len(chapters))
    items = [f'<item id="c{i}" href="../text/part%20{i}&amp;.xhtml"/>' for i in reversed(numbers)]
    spine = "".join(f'<itemref idref="c{i}"/>' for i in numbers) * repeats
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
        "book/all.opf": '<package xmlns:dc="dc"><dc:title>The Harbour</dc:title>'
        f"<manifest>{''.join(items)}</manifest><spine>{spine}</spine></package>",
    }
    for i in reversed(numbers):
        head = '<?xml version="1.0"?><html><head><title/></head>'
        members[f"text/part {i}&.xhtml"] = f"{head}<body>{chapters[i]}</body></html>"
    if encrypted:
        reference = f'<CipherReference URI="{encrypted}"/>'
        members["META-INF/encryption.xml"] = f"<encryption>{reference}</encryption>"
    return archive(members)
