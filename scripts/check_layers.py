"""Check from the #include lines that each folder uses only the folders allowed to it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Every folder may also use itself and base. docs/architecture.md says what each is for.
USES = {
    "src/base": "",
    "src/vec": "",
    "src/net": "",
    "src/text": "",
    "src/kv": "vec",
    "src/exchange": "kv",
    "src/model": "net kv exchange",
    "src/sketch": "vec kv",
    "src/store": "net",
    "src/recall": "vec text sketch store",
    "src/memory": "vec net text kv exchange model sketch store recall",
    "app/eval": "text",
    "app/proxy": "net memory",
    "app/ops": "text exchange memory eval proxy",
    "app/service": "net memory ops",
    "app/mcp": "text ops service",
    "app/http": "net text memory ops service mcp",
    "app/cli": "ops eval mcp http",
    "app/manual": "cli ops",
    "app/launcher": "",
    "app": "cli",
}

# Libraries that one folder keeps to itself, and the headers that would let them out.
OWNERS = {
    r"llama\.h|ggml.*|gguf\.h|jinja/.*|model/(\w*internal|graph)\.h": "src/model",
    r"sqlite3\.h|libpq-fe\.h|store/(sql|backend|statement|\w*internal|\w+/\w+)\.h": "src/store",
    r"libxml/.*|zip\.h|text/formats/\w+\.h": "src/text",
    r"curl/.*": "src/net",
    r"microhttpd\.h": "app/proxy app/http",
}

INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)


def faults(path: Path, text: str) -> Iterator[str]:
    """`path` is relative to the root."""
    folder = "/".join(path.parent.parts[:2])
    if folder not in USES:
        yield f"{path}: {folder} is not a known layer"
        return
    allowed = {"engram.h", "engram_vec.h", "base", Path(folder).name, *USES[folder].split()}
    for quote, header in INCLUDE.findall(text):
        if quote == '"' and header.split("/")[0] not in allowed:
            yield f"{path}: {folder} may not include {header}"
        for pattern, owner in OWNERS.items():
            if re.fullmatch(pattern, header) and folder not in owner.split():
                yield f"{path}: only {owner} may include {header}"


def main() -> None:
    files = (path for top in ("src", "app") for path in (ROOT / top).rglob("*"))
    paths = [path for path in files if path.suffix in (".c", ".h", ".cpp")]
    found = [
        fault
        for path in sorted(paths)
        for fault in faults(path.relative_to(ROOT), path.read_text(encoding="utf-8"))
    ]
    if found:
        sys.exit("\n".join(found))
    print(f"layers: {len(paths)} files keep to theirs")


if __name__ == "__main__":
    main()
