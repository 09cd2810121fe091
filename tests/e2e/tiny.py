"""Tiny models with random weights and real vocabularies, one for each kind of architecture.

    LLAMA_SOURCE=$(scripts/build-llama.sh --source) python tiny.py FOLDER

They talk nonsense, but the nonsense depends on every token of the prompt and on their order. They
never choose a control token, so an answer always runs to its limit. The embedders know no meanings
either, but put texts close together that share their words.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from gguf import PoolingType

from families.embedders import bert, qwen2_embedder
from families.gemma import gemma2, gemma3, gemma4
from families.hybrids import hybrid, hybrid_mamba, hybrid_window
from families.llama import gpt2, llama, llama3, llama_lora, mistral, mla, phi3, smollm3
from families.qwen import moe, mrope, qwen2, qwen2_yarn, qwen3
from families.recurrent import mamba, rwkv
from families.upstream import read_metadata, read_tokenizer
from families.vocabularies import llama_vocabulary, qwen_vocabulary
from families.weights import CHATML, Model

__all__ = [
    "ARCHITECTURES",
    "CHATML",
    "MODELS",
    "Model",
    "llama",
    "llama_vocabulary",
    "qwen_vocabulary",
    "read_metadata",
    "read_tokenizer",
    "write_all",
]

# One of each architecture that continues text.
ARCHITECTURES: dict[str, Callable[[Path], None]] = {
    "llama": llama,
    "llama3": llama3,
    "mistral": mistral,
    "smollm3": smollm3,
    "phi3": phi3,
    "qwen2": qwen2,
    "qwen2-yarn": qwen2_yarn,
    "qwen3": qwen3,
    "moe": moe,
    "mrope": mrope,
    "gemma2": gemma2,
    "gemma3": gemma3,
    "gemma4": gemma4,
    "mla": mla,
    "hybrid": hybrid,
    "hybrid-mamba": hybrid_mamba,
    "hybrid-window": hybrid_window,
    "mamba": mamba,
    "rwkv": rwkv,
    "gpt2": gpt2,
}

MODELS = ARCHITECTURES | {
    "llama-other": lambda path: llama(path, seed=2),
    "llama-lora": llama_lora,
    "bert": bert,
    "bert-other": lambda path: bert(path, seed=9, width=96),
    "bert-reranker": lambda path: bert(path, width=32, pooling=PoolingType.RANK),
    "qwen2-embedder": qwen2_embedder,
}


def write_all(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, write in MODELS.items():
        write(folder / f"{name}.gguf")


if __name__ == "__main__":
    if len(sys.argv) != 2 or "LLAMA_SOURCE" not in os.environ:
        sys.exit(__doc__)
    write_all(Path(sys.argv[1]))
