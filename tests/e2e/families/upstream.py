"""The vocabularies and chat templates that come with llama.cpp's source."""

import mmap
import os
import struct
from pathlib import Path
from typing import Any

from gguf import GGUFValueType

NUMBER_CODES = "BbHhIif?..Qqd"  # struct's, by GGUFValueType


def upstream(name: str) -> Path:
    return Path(os.environ["LLAMA_SOURCE"]) / "models" / name


def template(name: str) -> str:
    return upstream(f"templates/{name}.jinja").read_text(encoding="utf-8")


def read_array(file: mmap.mmap, kind: int, count: int) -> list[Any]:
    if kind == GGUFValueType.STRING:
        read = file.read
        return [read(int.from_bytes(read(8), "little")).decode() for _ in range(count)]
    layout = struct.Struct(f"<{count}{NUMBER_CODES[kind]}")
    return list(layout.unpack(file.read(layout.size)))


def read_value(file: mmap.mmap, kind: int) -> Any:
    if kind == GGUFValueType.ARRAY:
        return read_array(file, *struct.unpack("<IQ", file.read(12)))
    return read_array(file, kind, 1)[0]


def read_metadata(path: Path, last: str | None = None) -> dict[str, Any]:
    """gguf.GGUFReader makes an array of every string, and needs a minute for a large vocabulary."""
    fields = {}
    with path.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as file:
        for _ in range(struct.unpack("<16xQ", file.read(24))[0]):
            key = read_value(file, GGUFValueType.STRING).removeprefix("tokenizer.ggml.")
            fields[key] = read_value(file, read_value(file, GGUFValueType.UINT32))
            if key == last:
                break
    return fields


def read_tokenizer(name: str, last: str | None = None) -> dict[str, Any]:
    return read_metadata(upstream(f"ggml-vocab-{name}.gguf"), last)
