"""Llama, and the other models in which every layer attends to everything."""

from pathlib import Path

import gguf
import numpy as np

from . import upstream
from .vocabularies import (
    deepseek_vocabulary,
    llama_vocabulary,
    mistral_vocabulary,
    phi_vocabulary,
    qwen_vocabulary,
)
from .weights import (
    BLOCKS,
    CHATML,
    CONTEXT,
    HEAD,
    HEADS,
    HIDDEN,
    KV_WIDTH,
    SHARPNESS,
    WIDTH,
    Heads,
    Model,
    Weights,
)


def llama(path: Path, seed: int = 1, template: str = CHATML) -> None:
    model = Model(path, "llama", llama_vocabulary(), template, seed)
    model.transformer()
    model.finish()


def llama_lora(path: Path) -> None:
    """An adapter for the first, which changes its last layer's values."""
    adapter = Weights(path, "llama", 5)
    adapter.writer.add_type(gguf.GGUFType.ADAPTER)
    adapter.writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    adapter.put(f"{BLOCKS[-1]}.attn_v.weight.lora_a", adapter.noise(4, WIDTH) / WIDTH**0.5)
    adapter.put(f"{BLOCKS[-1]}.attn_v.weight.lora_b", adapter.noise(KV_WIDTH, 4))
    adapter.finish()


def llama3(path: Path) -> None:
    """A tensor of factors slows the slow half of RoPE's pairs."""
    model = Model(path, "llama", llama_vocabulary(), CHATML, 3)
    model.transformer()
    model.writer.add_rope_freq_base(50_000)
    model.put("rope_freqs.weight", np.linspace(-3, 14, HEAD // 2).clip(1, 8))
    model.finish()


def mistral(path: Path) -> None:
    """Its files say "llama". As in Mistral Nemo, the heads do not add up to the model's width."""
    template = upstream.template("mistralai-Mistral-Nemo-Instruct-2407")
    model = Model(path, "llama", mistral_vocabulary(), template, 11)
    model.transformer(Heads(2, 1, 128))
    model.writer.add_rope_freq_base(1e6)
    model.writer.add_rope_dimension_count(128)
    model.finish()


def smollm3(path: Path) -> None:
    """The fourth layer has no RoPE, and nothing in the file says so."""
    template = upstream.template("HuggingFaceTB-SmolLM3-3B")
    model = Model(path, "smollm3", qwen_vocabulary("smaug-bpe"), template, 12, layers=4)
    model.transformer(Heads(4, 2, 64))
    model.writer.add_rope_freq_base(5e6)
    model.finish()


def phi3(path: Path) -> None:
    """Heads of 96 from one projection. LongRoPE has a gain, and factors that change with the size
    of the context. llama.cpp ignores the window."""
    heads, width = Heads(2, 2, 96), 192
    template = upstream.template("microsoft-Phi-3.5-mini-instruct")
    model = Model(path, "phi3", phi_vocabulary(), template, 13, width=width)
    model.writer.add_name("Phi-3")  # for which llama.cpp drops the white space after markup
    model.shape(heads)
    model.writer.add_sliding_window(CONTEXT)
    model.writer.add_rope_dimension_count(heads.size)
    model.writer.add_rope_scaling_orig_ctx_len(CONTEXT // 2)
    model.writer.add_rope_scaling_attn_factors(1.19)
    model.put("rope_factors_short.weight", np.linspace(1, 2.8, heads.size // 2))
    model.put("rope_factors_long.weight", np.geomspace(1.08, 64, heads.size // 2))
    gains = np.repeat([SHARPNESS / 1.19, SHARPNESS / 1.19, 1], width)[:, None]
    for block in model.blocks:
        model.norm(f"{block}.attn_norm")
        model.put(f"{block}.attn_qkv.weight", model.noise(3 * width, width) * gains / width**0.5)
        model.linear(f"{block}.attn_output", width, width, model.gain)
        model.norm(f"{block}.ffn_norm")
        model.linear(f"{block}.ffn_up", width, 2 * HIDDEN)
        model.linear(f"{block}.ffn_down", HIDDEN, width)
    model.finish()


def mla(path: Path) -> None:
    """DeepSeek caches no values, and one key: a latent, then a part that YaRN rotates."""
    n_heads, latent, rotated, plain, rank = 2, 128, 64, 64, 64
    template = upstream.template("deepseek-ai-DeepSeek-V3.1")
    model = Model(path, "deepseek2", deepseek_vocabulary(), template, 14)
    model.shape(Heads(n_heads, 1, WIDTH // n_heads))
    model.writer.add_key_length(latent + rotated)
    model.writer.add_value_length(latent)
    model.writer.add_key_length_mla(plain + rotated)
    model.writer.add_value_length_mla(plain)
    model.writer.add_q_lora_rank(rank)
    model.writer.add_kv_lora_rank(latent)
    model.writer.add_rope_dimension_count(rotated)
    model.writer.add_rope_scaling_type(gguf.RopeScalingType.YARN)
    model.writer.add_rope_scaling_factor(4)
    model.writer.add_rope_scaling_orig_ctx_len(CONTEXT // 4)
    model.writer.add_rope_scaling_yarn_log_mul(0.1)
    model.mixture()
    model.writer.add_leading_dense_block_count(1)
    model.writer.add_expert_shared_count(1)
    for block in model.blocks:
        model.norm(f"{block}.attn_norm")
        model.linear(f"{block}.attn_q_a", WIDTH, rank)
        model.norm(f"{block}.attn_q_a_norm", rank)
        model.linear(f"{block}.attn_q_b", rank, n_heads * (plain + rotated), 1.2 * SHARPNESS)
        model.linear(f"{block}.attn_kv_a_mqa", WIDTH, latent + rotated)
        model.norm(f"{block}.attn_kv_a_norm", latent)
        model.put(f"{block}.attn_k_b.weight", model.noise(n_heads, latent, plain) / latent**0.5)
        model.put(f"{block}.attn_v_b.weight", model.noise(n_heads, plain, latent) / latent**0.5)
        model.linear(f"{block}.attn_output", n_heads * plain, WIDTH, model.gain)
    dense, sparse = model.blocks
    model.feed_forward(dense)
    model.experts(sparse)
    model.linear(f"{sparse}.ffn_gate_shexp", WIDTH, HIDDEN)
    model.linear(f"{sparse}.ffn_up_shexp", WIDTH, HIDDEN)
    model.linear(f"{sparse}.ffn_down_shexp", HIDDEN, WIDTH)
    model.finish()


def gpt2(path: Path) -> None:
    """Positions are added to the embeddings, so no rotation can move a passage."""
    model = Model(path, "gpt2", llama_vocabulary(), CHATML, 7)
    model.writer.add_feed_forward_length(HIDDEN)
    model.writer.add_head_count(HEADS)
    model.writer.add_layer_norm_eps(1e-5)
    model.put("position_embd.weight", model.noise(CONTEXT, WIDTH))
    model.bias("output_norm")
    for block in BLOCKS:
        for name in ("attn_norm", "ffn_norm"):
            model.norm(f"{block}.{name}")
            model.bias(f"{block}.{name}")
        for name, n_in, n_out, gain in (
            ("attn_qkv", WIDTH, 3 * WIDTH, SHARPNESS),
            ("attn_output", WIDTH, WIDTH, 2),
            ("ffn_up", WIDTH, HIDDEN, 1),
            ("ffn_down", HIDDEN, WIDTH, 1),
        ):
            model.linear(f"{block}.{name}", n_in, n_out, gain)
            model.bias(f"{block}.{name}", n_out)
    model.finish()
