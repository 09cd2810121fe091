"""Models whose first and third layers are recurrent, and whose second and fourth attend."""

from pathlib import Path

import numpy as np

from . import upstream
from .vocabularies import granite_vocabulary, lfm_vocabulary, qwen_vocabulary
from .weights import WIDTH, WINDOW, Heads, Model

LAYERS = 4
KERNEL = 4
STATE = 32
STATE_HEADS = 4
FADING = -np.geomspace(0.001, 0.05, STATE_HEADS)  # about the share lost with each token


class Hybrid(Model):
    @property
    def recurrent(self) -> list[str]:
        return self.blocks[::2]

    @property
    def attending(self) -> list[str]:
        return self.blocks[1::2]

    def state_space(self, inner: int, groups: int) -> None:
        self.writer.add_ssm_conv_kernel(KERNEL)
        self.writer.add_ssm_inner_size(inner)
        self.writer.add_ssm_state_size(STATE)
        self.writer.add_ssm_time_step_rank(STATE_HEADS)
        self.writer.add_ssm_group_count(groups)


class Liquid(Hybrid):
    output_norm = "token_embd_norm"


def delta_net(model: Hybrid, block: str, inner: int, groups: int) -> None:
    mixed = 2 * groups * STATE + inner
    model.norm(f"{block}.attn_norm")
    model.linear(f"{block}.attn_qkv", WIDTH, mixed)
    model.linear(f"{block}.attn_gate", WIDTH, inner)
    model.linear(f"{block}.ssm_conv1d", KERNEL, mixed)
    model.bias(f"{block}.ssm_dt", STATE_HEADS)
    model.put(f"{block}.ssm_a", FADING)
    model.linear(f"{block}.ssm_alpha", WIDTH, STATE_HEADS)
    model.linear(f"{block}.ssm_beta", WIDTH, STATE_HEADS)
    model.norm(f"{block}.ssm_norm", STATE)
    model.linear(f"{block}.ssm_out", inner, WIDTH)


def hybrid(path: Path) -> None:
    """Qwen 3.5: gated delta nets, and gated attention that rotates a quarter of each head with
    interleaved M-RoPE."""
    heads, inner, groups = Heads(4, 2, 64), STATE_HEADS * STATE, 2
    template = upstream.template("Qwen3.5-4B")
    model = Hybrid(path, "qwen35", qwen_vocabulary("qwen35"), template, 22, LAYERS)
    model.shape(heads)
    model.state_space(inner, groups)
    model.writer.add_full_attention_interval(2)
    model.writer.add_rope_freq_base(1e7)
    model.writer.add_rope_dimension_count(heads.size // 4)
    model.writer.add_rope_dimension_sections([3, 3, 2, 0])
    for block in model.recurrent:
        delta_net(model, block, inner, groups)
    for block in model.attending:
        model.norm(f"{block}.attn_norm")
        model.linear(f"{block}.attn_q", WIDTH, 2 * heads.queries * heads.size)  # and their gates
        model.linear(f"{block}.attn_k", WIDTH, heads.kv * heads.size)
        model.linear(f"{block}.attn_v", WIDTH, heads.kv * heads.size)
        model.linear(f"{block}.attn_output", heads.queries * heads.size, WIDTH, 3)
        model.attention_norms(block, heads.size)
    for block in model.blocks:
        model.feed_forward(block, norm="post_attention_norm")
    model.finish()


def mamba2(model: Hybrid, block: str, inner: int) -> None:
    mixed = inner + 2 * STATE
    model.norm(f"{block}.attn_norm")
    model.linear(f"{block}.ssm_in", WIDTH, inner + mixed + STATE_HEADS)
    model.linear(f"{block}.ssm_conv1d", KERNEL, mixed)
    model.bias(f"{block}.ssm_conv1d", mixed)
    model.bias(f"{block}.ssm_dt", STATE_HEADS)
    model.put(f"{block}.ssm_a", FADING[:, None])
    model.put(f"{block}.ssm_d", np.ones((STATE_HEADS, 1)))
    model.norm(f"{block}.ssm_norm", inner)
    model.linear(f"{block}.ssm_out", inner, WIDTH)


def hybrid_mamba(path: Path) -> None:
    """Granite 4: Mamba-2, and attention that knows no positions."""
    heads, inner = Heads(2, 1, 64), 2 * WIDTH
    template = upstream.template("ibm-granite-granite-4.0")
    model = Hybrid(path, "granitehybrid", granite_vocabulary(), template, 23, LAYERS)
    model.shape(heads, [0, heads.kv] * 2)
    model.state_space(inner, groups=1)
    model.writer.add_rope_scaling_finetuned(False)  # Granite's switch for RoPE
    for block in model.recurrent:
        mamba2(model, block, inner)
    for block in model.attending:
        model.attention(block, heads)
    for block in model.blocks:
        model.feed_forward(block)
    model.finish()


def hybrid_window(path: Path) -> None:
    """LFM2 with a window: the cache for global layers is there, and holds none. The state is that
    of a short convolution, so the model as a whole looks back only two windows."""
    heads, kernel = Heads(2, 1, 64), 3
    model = Liquid(path, "lfm2", lfm_vocabulary(), upstream.template("LFM2.5-Instruct"), 24, LAYERS)
    model.shape(heads, [0, heads.kv] * 2)
    model.writer.add_shortconv_l_cache(kernel)
    model.writer.add_sliding_window(2 * WINDOW)
    model.writer.add_rope_freq_base(1e6)
    for block in model.recurrent:
        model.norm(f"{block}.attn_norm")
        model.linear(f"{block}.shortconv.in_proj", WIDTH, 3 * WIDTH)
        model.linear(f"{block}.shortconv.conv", kernel, WIDTH)
        model.linear(f"{block}.shortconv.out_proj", WIDTH, WIDTH, 0.5)
    for block in model.attending:
        model.attention(block, heads)
        model.attention_norms(block, heads.size)
    for block in model.blocks:
        model.feed_forward(block)
    model.finish()
