"""The Qwens that have only attention. RoPE pairs the halves of a head."""

from pathlib import Path

import gguf

from . import upstream
from .vocabularies import qwen_vocabulary
from .weights import CONTEXT, NARROW, Heads, Model


def with_biases(path: Path, architecture: str, template: str, seed: int, heads: Heads) -> Model:
    model = Model(path, architecture, qwen_vocabulary(), upstream.template(template), seed)
    model.transformer(heads)
    for block in model.blocks:
        model.attention_biases(block, heads)
    return model


def qwen2(path: Path) -> None:
    """Keys have a bias."""
    model = with_biases(path, "qwen2", "Qwen-Qwen2.5-7B-Instruct", 15, Heads(2, 1, 64))
    model.writer.add_rope_freq_base(1e6)
    model.finish()


def qwen2_yarn(path: Path) -> None:
    """YaRN stretches the context, and the template lets the model think."""
    model = with_biases(path, "qwen2", "Qwen-Qwen3-0.6B", 4, NARROW)
    model.writer.add_rope_scaling_type(gguf.RopeScalingType.YARN)
    model.writer.add_rope_scaling_factor(4)
    model.writer.add_rope_scaling_orig_ctx_len(CONTEXT // 4)
    model.finish()


def mrope(path: Path) -> None:
    """The text model of Qwen-VL. A position has several parts, and so has a cell of the cache."""
    model = with_biases(path, "qwen2vl", "MiMo-VL", 16, Heads(2, 2, 64))
    model.writer.add_rope_freq_base(1e6)
    model.writer.add_rope_dimension_sections([8, 12, 12, 0])
    model.finish()


def qwen3(path: Path) -> None:
    """Keys have a norm."""
    heads = Heads(4, 2, 128)
    model = Model(path, "qwen3", qwen_vocabulary(), upstream.template("Qwen-Qwen3-0.6B"), 17)
    model.transformer(heads)
    model.writer.add_rope_freq_base(1e6)
    for block in model.blocks:
        model.attention_norms(block, heads.size)
    model.finish()


def moe(path: Path) -> None:
    """Each token goes to two of four experts."""
    heads = Heads(4, 2, 64)
    model = Model(path, "qwen3moe", qwen_vocabulary(), upstream.template("Qwen3-Coder"), 18)
    model.shape(heads)
    model.mixture()
    model.writer.add_rope_freq_base(1e6)
    for block in model.blocks:
        model.attention(block, heads)
        model.attention_norms(block, heads.size)
        model.experts(block)
    model.finish()
