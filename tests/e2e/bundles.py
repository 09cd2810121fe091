"""Taking bundles apart and putting them together, by docs/formats.md alone."""

import hashlib
import json
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash
from safetensors import safe_open
from safetensors.numpy import save_file

from cli import Record

MAKERS = {
    "search_keys": "profile",
    "value_codes": "lens",
    "fingerprints": "space",
    "kv": "identity",
}


def chain(digest: bytes, *parts: bytes) -> bytes:
    for part in parts:
        digest = hashlib.sha256(digest + part).digest()
    return digest


@dataclass
class Bundle:
    metadata: dict[str, str]
    tensors: dict[str, bytes]

    @classmethod
    def read(cls, path: Path) -> "Bundle":
        with safe_open(path, "numpy") as file:
            names = file.keys()
            return cls(file.metadata(), {name: file.get_tensor(name).tobytes() for name in names})

    def write(self, path: Path) -> Path:
        meta = self.metadata
        makers = [bytes.fromhex(meta[key]) for key in ("identity", "profile", "lens", "space")]
        meta["checksum"] = chain(makers[0], meta["model"].encode(), *makers[1:]).hex()
        meta |= {f"{k}_xxh3": xxhash.xxh3_64_hexdigest(v) for k, v in self.tensors.items()}
        save_file({k: np.frombuffer(v, np.uint8) for k, v in self.tensors.items()}, path, meta)
        return path

    def rows(self) -> list[Record]:
        return [json.loads(line) for line in self.tensors["documents"].split(b"\n")[:-1]]

    def entries(self, tensor: str) -> list[tuple[bytes, bytes]]:
        data, found = self.tensors[tensor], []
        while data:
            name, size = struct.unpack_from("<32sQ", data)
            found.append((name, data[40 : 40 + size]))
            data = data[40 + size :]
        return found

    def put(self, tensor: str, entries: list[tuple[bytes, bytes]]) -> None:
        """Seals each entry anew, as that of the passage that it is listed under."""
        self.tensors[tensor] = b""
        for name, entry in entries:
            body = chain(bytes.fromhex(self.metadata[MAKERS[tensor]]), name) + entry[48:]
            sealed = entry[:8] + struct.pack("<Q", xxhash.xxh3_64_intdigest(body)) + body
            self.tensors[tensor] += struct.pack("<32sQ", name, len(sealed)) + sealed
