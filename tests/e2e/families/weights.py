"""A GGUF file in the making, and the layers that many architectures share."""

from pathlib import Path
from typing import NamedTuple

import gguf
import numpy as np

from .vocabularies import Vocabulary

LAYERS = 2
BLOCKS = [f"blk.{i}" for i in range(LAYERS)]
WIDTH = 128
HEADS = 4
KV_HEADS = 2
HEAD = WIDTH // HEADS
KV_WIDTH = KV_HEADS * HEAD
HIDDEN = 128
CONTEXT = 4096
WINDOW = 32
EXPERTS = 4

# Queries and keys each have this spread, so attention's scores have its square. Any more, and
# rounding the KV to int8 would change the predictions far more than it does a trained model's.
SHARPNESS = 1.5
LOGIT_SPREAD = 3.0

CHATML = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)


class Heads(NamedTuple):
    """llama.cpp rotates a quantised cache only if the size is a multiple of 64."""

    queries: int
    kv: int
    size: int


NARROW = Heads(HEADS, KV_HEADS, HEAD)


class Weights:
    """What all the architectures share."""

    def __init__(self, path: Path, architecture: str, seed: int, layers: int = LAYERS) -> None:
        self.random = np.random.default_rng(seed)
        self.writer = gguf.GGUFWriter(path, architecture)
        self.writer.add_block_count(layers)
        self.blocks = [f"blk.{i}" for i in range(layers)]
        self.width = WIDTH

    def noise(self, *shape: int) -> np.ndarray:
        return self.random.standard_normal(shape)

    def put(self, name: str, values: np.ndarray) -> None:
        self.writer.add_tensor(name, values.astype(np.float32))

    def norm(self, name: str, width: int = 0, gain: float = 1) -> None:
        self.put(f"{name}.weight", np.full(width or self.width, gain))

    def bias(self, name: str, width: int = 0) -> None:
        self.put(f"{name}.bias", self.noise(width or self.width) / 2)

    def linear(self, name: str, n_in: int, n_out: int, gain: float = 1) -> None:
        self.put(f"{name}.weight", self.noise(n_out, n_in) * gain / n_in**0.5)

    def finish(self) -> None:
        self.writer.write_header_to_file()
        self.writer.write_kv_data_to_file()
        self.writer.write_tensors_to_file()
        self.writer.close()


class Model(Weights):
    """One that continues text."""

    output_norm = "output_norm"

    def __init__(
        self,
        path: Path,
        architecture: str,
        vocabulary: Vocabulary,
        template: str,
        seed: int,
        layers: int = LAYERS,
        width: int = WIDTH,
    ) -> None:
        super().__init__(path, architecture, seed, layers)
        self.width = width
        self.gain = 2 * LAYERS / layers  # of attention: each layer magnifies the rounding below it
        self.writer.add_context_length(CONTEXT)
        self.writer.add_embedding_length(width)
        self.writer.add_chat_template(template)
        vocabulary.write(self.writer)
        self.embeddings(vocabulary)

    def embeddings(self, vocabulary: Vocabulary) -> None:
        output = self.noise(len(vocabulary.tokens), self.width) * LOGIT_SPREAD / self.width**0.5
        output[vocabulary.unspoken()] = 0
        self.put("output.weight", output)
        self.put("token_embd.weight", self.noise(len(vocabulary.tokens), self.width))
        self.norm(self.output_norm)

    def shape(self, heads: Heads, kv_by_layer: list[int] | None = None) -> None:
        self.writer.add_feed_forward_length(HIDDEN)
        self.writer.add_head_count(heads.queries)
        self.writer.add_head_count_kv(kv_by_layer or heads.kv)
        self.writer.add_layer_norm_rms_eps(1e-5)
        if heads.queries * heads.size != self.width:
            self.writer.add_key_length(heads.size)
            self.writer.add_value_length(heads.size)

    def attention(self, block: str, heads: Heads) -> None:
        self.norm(f"{block}.attn_norm")
        self.linear(f"{block}.attn_q", self.width, heads.queries * heads.size, SHARPNESS)
        self.linear(f"{block}.attn_k", self.width, heads.kv * heads.size, SHARPNESS)
        self.linear(f"{block}.attn_v", self.width, heads.kv * heads.size)
        self.linear(f"{block}.attn_output", heads.queries * heads.size, self.width, self.gain)

    def attention_biases(self, block: str, heads: Heads) -> None:
        self.bias(f"{block}.attn_q", heads.queries * heads.size)
        self.bias(f"{block}.attn_k", heads.kv * heads.size)
        self.bias(f"{block}.attn_v", heads.kv * heads.size)

    def attention_norms(self, block: str, size: int) -> None:
        """The keys' gains are uneven, so that keys taken before their norm point elsewhere."""
        self.norm(f"{block}.attn_q_norm", size, SHARPNESS)
        self.put(f"{block}.attn_k_norm.weight", self.random.uniform(0.5, 1.4, size) * SHARPNESS)

    def feed_forward(self, block: str, norm: str = "ffn_norm") -> None:
        self.norm(f"{block}.{norm}")
        self.linear(f"{block}.ffn_gate", self.width, HIDDEN)
        self.linear(f"{block}.ffn_up", self.width, HIDDEN)
        self.linear(f"{block}.ffn_down", HIDDEN, self.width)

    def mixture(self) -> None:
        self.writer.add_expert_count(EXPERTS)
        self.writer.add_expert_used_count(2)
        self.writer.add_expert_feed_forward_length(HIDDEN)

    def experts(self, block: str) -> None:
        """They are much alike, since the least rounding can send a token to another one."""
        self.norm(f"{block}.ffn_norm")
        self.linear(f"{block}.ffn_gate_inp", self.width, EXPERTS, 2)
        inward, outward = (HIDDEN, self.width), (self.width, HIDDEN)
        for name, shape in (("gate", inward), ("up", inward), ("down", outward)):
            each = self.noise(*shape) + self.noise(EXPERTS, *shape) / 8
            self.put(f"{block}.ffn_{name}_exps.weight", each / shape[1] ** 0.5)

    def transformer(self, heads: Heads = NARROW) -> None:
        """Writes the layers that Llama has."""
        self.shape(heads)
        for block in self.blocks:
            self.attention(block, heads)
            self.feed_forward(block)
