"""The package engram-kv, as far as it runs without its dependencies.

Its EGR1 codec uses PyTorch only to hold arrays, so NumPy stands in. Its safetensors writer computes
with it, so those files are kept in tests/golden/engram-kv. With PyTorch installed,
`python engram_kv.py FOLDER` writes them.
"""

import functools
import importlib
import importlib.util
import json
import subprocess
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/engram-kv.sh"


class Tensor(np.ndarray):
    def to(self, dtype: Any) -> Any:
        return self.astype(dtype)

    def float(self) -> Any:
        return self.astype(np.float32)

    def numpy(self) -> Any:
        return np.asarray(self)


@functools.cache
def torch() -> Any:
    if importlib.util.find_spec("torch"):
        return importlib.import_module("torch")
    return SimpleNamespace(float16=np.float16, from_numpy=lambda array: array.view(Tensor))


@functools.cache
def load(name: str) -> Any:
    """One module, without the packages above it, which import everything."""
    root = Path(subprocess.check_output([SCRIPT], text=True).strip())
    for package in ("kvcos", "kvcos.core", "kvcos.engram"):
        empty = sys.modules.setdefault(package, ModuleType(package))
        empty.__path__ = [str(root / package.replace(".", "/"))]
    sys.modules["torch"] = torch()
    try:
        return importlib.import_module(f"kvcos.{name}")
    finally:
        if isinstance(torch(), SimpleNamespace):
            del sys.modules["torch"]


def decode(path: Path) -> Any:
    return load("engram.format").EigramDecoder().decode(path.read_bytes())


def encode(name: str, text: str, vector: Any = None, **fields: Any) -> bytes:
    """By default, as its memory server writes a summary."""

    def tensor(numbers: Any) -> Any:
        return None if numbers is None else torch().from_numpy(np.array(numbers, np.float32))

    usual = {
        **dict.fromkeys(("vec_perdoc", "vec_fcdb"), tensor(np.zeros(116))),
        **dict.fromkeys(("n_corpus", "scs", "margin_proof"), 0),
        "joint_center": tensor(np.zeros(128)),
        "corpus_hash": "0" * 32,
        "model_id": "sbert",
        "basis_rank": 116,
        "layer_range": (0, 0),
        "context_len": len(text),
        "l2_norm": 1.0,
        "task_description": text[:256],
        "cache_id": name,
        "vec_fourier": tensor(vector) if vector is not None and len(vector) == 2048 else None,
        "vec_fourier_v2": tensor(vector),
    }
    return bytes(load("engram.format").EigramEncoder().encode(**usual | fields))


def write_goldens(folder: Path) -> None:
    serializer = load("core.serializer").EngramSerializer()
    numbers = np.random.default_rng(1).normal(size=(2, 3, 2, 4, 32)).astype(np.float16)
    keys, values = torch().from_numpy(numbers[0] * 3), torch().from_numpy(numbers[1])
    figures = {}
    for method in load("core.types").CompressionMethod:
        path, text = folder / f"{method.value}.eng", f"Ferry times, kept as {method.value}."
        serializer.serialize(
            keys, values, "harbour", text, "tiny-llama", path, method, method.value
        )
        sides = serializer.deserialize(path)[:2]
        figures[method.value] = [side.double().square().mean().sqrt().item() for side in sides]
    (folder / "rms.json").write_text(json.dumps(figures, indent=1) + "\n")
    (folder / "summary.egr1").write_bytes(encode("monday", "The ferry leaves at nine.", [0.5] * 4))


if __name__ == "__main__":
    write_goldens(Path(sys.argv[1]))
