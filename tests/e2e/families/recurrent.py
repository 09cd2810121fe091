"""Models with a recurrent state and no attention. Part of the state fades slowly."""

from pathlib import Path

import numpy as np

from . import upstream
from .vocabularies import llama_vocabulary, rwkv_vocabulary
from .weights import BLOCKS, CHATML, HIDDEN, WIDTH, Model


def mamba(path: Path) -> None:
    """A recurrent state, and no attention at all."""
    inner, state, kernel, rank = 2 * WIDTH, 16, 4, 8
    model = Model(path, "mamba", llama_vocabulary(), CHATML, 6)
    model.writer.add_feed_forward_length(0)
    model.writer.add_head_count(0)
    model.writer.add_layer_norm_rms_eps(1e-5)
    model.writer.add_ssm_conv_kernel(kernel)
    model.writer.add_ssm_inner_size(inner)
    model.writer.add_ssm_state_size(state)
    model.writer.add_ssm_time_step_rank(rank)
    for block in BLOCKS:
        model.norm(f"{block}.attn_norm")
        model.linear(f"{block}.ssm_in", WIDTH, 2 * inner)
        model.linear(f"{block}.ssm_conv1d", kernel, inner)
        model.bias(f"{block}.ssm_conv1d", inner)
        model.linear(f"{block}.ssm_x", inner, rank + 2 * state)
        model.linear(f"{block}.ssm_dt", rank, inner)
        model.bias(f"{block}.ssm_dt", inner)
        model.put(f"{block}.ssm_a", -np.tile(np.geomspace(0.01, 1, state), (inner, 1)))
        model.put(f"{block}.ssm_d", np.ones(inner))
        model.linear(f"{block}.ssm_out", inner, WIDTH)
    model.finish()


def rwkv_time_mix(model: Model, prefix: str, rank: int) -> None:
    # The decay (w) is slight, and so is the rate (a) at which a new key erases old ones.
    offsets = {"w": np.resize(np.linspace(-9, -3, 16), WIDTH), "a": -3, "v": 0}
    for name, offset in offsets.items():
        model.put(f"{prefix}_{name}0.weight", np.zeros(WIDTH) + offset)
    for name in "wavg":
        model.linear(f"{prefix}_{name}1", WIDTH, rank)
        model.linear(f"{prefix}_{name}2", rank, WIDTH)
    model.put(f"{prefix}_lerp_fused.weight", model.random.uniform(size=(6, 1, 1, WIDTH)))
    for name, gain in (("k_k", 1), ("k_a", 0.5), ("r_k", 0.05), ("ln", 1)):
        model.norm(f"{prefix}_{name}", gain=gain)
    model.bias(f"{prefix}_ln")
    for name in ("key", "value", "receptance", "output"):
        model.linear(f"{prefix}_{name}", WIDTH, WIDTH)


def rwkv(path: Path) -> None:
    """RWKV-7 keeps a matrix for each head, and the last token's inputs."""
    rank = 16
    model = Model(path, "rwkv7", rwkv_vocabulary(), upstream.template("llama-cpp-rwkv-world"), 21)
    model.writer.add_feed_forward_length(HIDDEN)
    model.writer.add_head_count(0)
    model.writer.add_layer_norm_eps(1e-5)
    model.writer.add_wkv_head_size(64)
    model.writer.add_decay_lora_rank(rank)
    model.writer.add_iclr_lora_rank(rank)
    model.writer.add_value_residual_mix_lora_rank(rank)
    model.writer.add_gate_lora_rank(rank)
    model.put("output_norm.bias", np.zeros(WIDTH))
    norms = [f"{block}.{name}" for block in model.blocks for name in ("attn_norm", "attn_norm_2")]
    for name in ("token_embd_norm", *norms):
        model.norm(name)
        model.put(f"{name}.bias", np.zeros(WIDTH))
    for block in model.blocks:
        rwkv_time_mix(model, f"{block}.time_mix", rank)
        model.put(f"{block}.channel_mix_lerp_k.weight", model.random.uniform(size=WIDTH))
        model.linear(f"{block}.channel_mix_key", WIDTH, HIDDEN)
        model.linear(f"{block}.channel_mix_value", HIDDEN, WIDTH, 0.5)
    model.finish()
