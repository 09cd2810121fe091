"""Tiny models with random weights and real vocabularies, one for each kind of architecture.

    LLAMA_SOURCE=$(scripts/build-llama.sh --source) python tiny.py FOLDER

They talk nonsense, but the nonsense depends on every token of the prompt and on their order. They
never choose a control token, so an answer always runs to its limit. The embedders know no meanings
either, but put texts close together that share their words.
"""

import os
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import gguf
import numpy as np
from gguf import PoolingType, TokenType

LAYERS = 2
BLOCKS = [f"blk.{i}" for i in range(LAYERS)]
WIDTH = 128
HEADS = 4
KV_HEADS = 2
HEAD = WIDTH // HEADS
KV_WIDTH = KV_HEADS * HEAD
HIDDEN = 128
CONTEXT = 4096
BERT_CONTEXT = 256
COMMON_TOKENS = 4000  # a whole vocabulary takes longer to load than a test takes to run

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

# ---- Vocabularies


def upstream(name: str) -> Path:
    return Path(os.environ["LLAMA_SOURCE"]) / "models" / name


def read_value(file: BinaryIO, kind: int) -> Any:
    def number(code: str) -> Any:
        return struct.unpack("<" + code, file.read(struct.calcsize(code)))[0]

    if kind == gguf.GGUFValueType.STRING:
        return file.read(number("Q")).decode()
    if kind == gguf.GGUFValueType.ARRAY:
        item_kind = number("I")
        return [read_value(file, item_kind) for _ in range(number("Q"))]
    return number("BbHhIif?..Qqd"[kind])


def read_metadata(path: Path) -> dict[str, Any]:
    """gguf.GGUFReader makes an array of every string, and needs a minute for a large vocabulary."""
    fields = {}
    with path.open("rb") as file:
        for _ in range(struct.unpack("<16xQ", file.read(24))[0]):
            key = read_value(file, gguf.GGUFValueType.STRING).removeprefix("tokenizer.ggml.")
            fields[key] = read_value(file, read_value(file, gguf.GGUFValueType.UINT32))
    return fields


def read_tokenizer(name: str) -> dict[str, Any]:
    return read_metadata(upstream(f"ggml-vocab-{name}.gguf"))


@dataclass
class Vocabulary:
    tokens: list[str]
    types: list[int]
    scores: list[float] = field(default_factory=list)  # SentencePiece has these
    merges: list[str] = field(default_factory=list)  # ... and byte-level BPE these

    def extend(self, kind: TokenType, *names: str) -> None:
        self.tokens += names
        self.types += [kind.value] * len(names)
        if self.scores:
            self.scores += [0.0] * len(names)

    def write(self, writer: gguf.GGUFWriter) -> None:
        writer.add_token_list(self.tokens)
        writer.add_token_types(self.types)
        if "[CLS]" in self.tokens:
            writer.add_tokenizer_model("bert")  # the special tokens have their usual ids
            return
        writer.add_eos_token_id(self.tokens.index("<|im_end|>"))
        writer.add_add_bos_token(bool(self.scores))
        if self.scores:
            writer.add_tokenizer_model("llama")
            writer.add_token_scores(self.scores)
        else:
            writer.add_tokenizer_model("gpt2")
            writer.add_tokenizer_pre("qwen2")
            writer.add_token_merges(self.merges)
            writer.add_bos_token_id(self.tokens.index("<|endoftext|>"))


@cache
def llama_vocabulary() -> Vocabulary:
    """Single characters come last in SentencePiece, and every longer token is built from them."""
    whole = read_tokenizer("llama-spm")
    kept = [
        i
        for i, token in enumerate(whole["tokens"])
        if i < COMMON_TOKENS or token == "▁" or (len(token) == 1 and token.isascii())
    ]
    cut = Vocabulary(*([whole[key][i] for i in kept] for key in ("tokens", "token_type", "scores")))
    cut.extend(TokenType.CONTROL, "<|im_start|>", "<|im_end|>")
    return cut


@cache
def qwen_vocabulary() -> Vocabulary:
    """The 256 bytes come first, and then one token for each merge."""
    whole = read_tokenizer("qwen2")
    cut = Vocabulary(
        whole["tokens"][:COMMON_TOKENS],
        whole["token_type"][:COMMON_TOKENS],
        merges=whole["merges"][: COMMON_TOKENS - 256],
    )
    cut.extend(TokenType.CONTROL, "<|endoftext|>", "<|im_start|>", "<|im_end|>")
    cut.extend(TokenType.USER_DEFINED, "<think>", "</think>")
    return cut


@cache
def bert_vocabulary() -> Vocabulary:
    """Single characters come first. Those that continue a word are scattered among the rest."""
    whole = read_tokenizer("bert-bge")
    kept = [i for i, token in enumerate(whole["tokens"]) if i < COMMON_TOKENS or len(token) == 1]
    return Vocabulary(*([whole[key][i] for i in kept] for key in ("tokens", "token_type")))


# ---- Architectures


class Weights:
    """A file in the making, with what all the architectures share."""

    def __init__(self, path: Path, architecture: str, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.writer = gguf.GGUFWriter(path, architecture)
        self.writer.add_block_count(LAYERS)

    def noise(self, *shape: int) -> np.ndarray:
        return self.random.standard_normal(shape)

    def put(self, name: str, values: np.ndarray) -> None:
        self.writer.add_tensor(name, values.astype(np.float32))

    def norm(self, name: str, width: int = WIDTH) -> None:
        self.put(f"{name}.weight", np.ones(width))

    def bias(self, name: str, width: int = WIDTH) -> None:
        self.put(f"{name}.bias", self.noise(width) / 2)

    def linear(self, name: str, n_in: int, n_out: int, gain: float = 1) -> None:
        self.put(f"{name}.weight", self.noise(n_out, n_in) * gain / n_in**0.5)

    def finish(self) -> None:
        self.writer.write_header_to_file()
        self.writer.write_kv_data_to_file()
        self.writer.write_tensors_to_file()
        self.writer.close()


class Model(Weights):
    """One that continues text."""

    def __init__(
        self, path: Path, architecture: str, vocabulary: Vocabulary, template: str, seed: int
    ) -> None:
        super().__init__(path, architecture, seed)
        self.writer.add_context_length(CONTEXT)
        self.writer.add_embedding_length(WIDTH)
        self.writer.add_chat_template(template)
        vocabulary.write(self.writer)

        output = self.noise(len(vocabulary.tokens), WIDTH) * LOGIT_SPREAD / WIDTH**0.5
        output[np.isin(vocabulary.types, (TokenType.CONTROL, TokenType.UNKNOWN))] = 0
        self.put("output.weight", output)
        self.put("token_embd.weight", self.noise(len(vocabulary.tokens), WIDTH))
        self.norm("output_norm")

    def transformer(self) -> None:
        """Writes the layers that Llama has."""
        self.writer.add_feed_forward_length(HIDDEN)
        self.writer.add_head_count(HEADS)
        self.writer.add_head_count_kv(KV_HEADS)
        self.writer.add_layer_norm_rms_eps(1e-5)
        for block in BLOCKS:
            self.norm(f"{block}.attn_norm")
            self.linear(f"{block}.attn_q", WIDTH, WIDTH, SHARPNESS)
            self.linear(f"{block}.attn_k", WIDTH, KV_WIDTH, SHARPNESS)
            self.linear(f"{block}.attn_v", WIDTH, KV_WIDTH)
            self.linear(f"{block}.attn_output", WIDTH, WIDTH, 2)
            self.norm(f"{block}.ffn_norm")
            self.linear(f"{block}.ffn_gate", WIDTH, HIDDEN)
            self.linear(f"{block}.ffn_up", WIDTH, HIDDEN)
            self.linear(f"{block}.ffn_down", HIDDEN, WIDTH)


def llama(path: Path, seed: int = 1, template: str = CHATML) -> None:
    model = Model(path, "llama", llama_vocabulary(), template, seed)
    model.transformer()
    model.finish()


def llama3(path: Path) -> None:
    """A tensor of factors slows the slow half of RoPE's pairs."""
    model = Model(path, "llama", llama_vocabulary(), CHATML, 3)
    model.transformer()
    model.writer.add_rope_freq_base(50_000)
    model.put("rope_freqs.weight", np.linspace(-3, 14, HEAD // 2).clip(1, 8))
    model.finish()


def qwen2_yarn(path: Path) -> None:
    """RoPE pairs the halves of a head, keys have a bias, and the template lets the model think."""
    template = upstream("templates/Qwen-Qwen3-0.6B.jinja").read_text(encoding="utf-8")
    model = Model(path, "qwen2", qwen_vocabulary(), template, 4)
    model.transformer()
    model.writer.add_rope_scaling_type(gguf.RopeScalingType.YARN)
    model.writer.add_rope_scaling_factor(4)
    model.writer.add_rope_scaling_orig_ctx_len(CONTEXT // 4)
    for block in BLOCKS:
        model.bias(f"{block}.attn_q")
        model.bias(f"{block}.attn_k", KV_WIDTH)
        model.bias(f"{block}.attn_v", KV_WIDTH)
    model.finish()


def gemma3(path: Path) -> None:
    """The first layer sees only a window, and the second sees everything."""
    model = Model(path, "gemma3", llama_vocabulary(), CHATML, 5)
    model.transformer()
    model.writer.add_sliding_window(32)
    model.writer.add_sliding_window_pattern(LAYERS)
    for block in BLOCKS:
        model.put(f"{block}.attn_q_norm.weight", np.full(HEAD, SHARPNESS))
        model.put(f"{block}.attn_k_norm.weight", np.full(HEAD, SHARPNESS))
        for name in ("post_attention_norm", "post_ffw_norm"):
            model.put(f"{block}.{name}.weight", np.full(WIDTH, WIDTH**0.5))  # as embeddings are
    model.finish()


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


def bert(
    path: Path, seed: int = 8, width: int = WIDTH, pooling: PoolingType = PoolingType.MEAN
) -> None:
    """Positions and layers change a token only a little, so the words decide the embedding."""
    vocabulary = bert_vocabulary()
    model = Weights(path, "bert", seed)
    vocabulary.write(model.writer)
    model.writer.add_context_length(BERT_CONTEXT)
    model.writer.add_embedding_length(width)
    model.writer.add_feed_forward_length(HIDDEN)
    model.writer.add_head_count(HEADS)
    model.writer.add_layer_norm_eps(1e-12)
    model.writer.add_causal_attention(False)
    model.writer.add_pooling_type(pooling)
    model.writer.add_token_type_count(1)
    model.put("token_embd.weight", model.noise(len(vocabulary.tokens), width))
    model.put("position_embd.weight", model.noise(BERT_CONTEXT, width) / 4)
    norms = [f"{block}.{part}_output_norm" for block in BLOCKS for part in ("attn", "layer")]
    for name in ("token_embd_norm", *norms):
        model.norm(name, width)
        model.put(f"{name}.bias", np.zeros(width))
    for block in BLOCKS:
        for name in ("attn_q", "attn_k", "attn_v", "attn_output"):
            model.linear(f"{block}.{name}", width, width, 0.5)
        model.linear(f"{block}.ffn_up", width, HIDDEN, 0.5)
        model.linear(f"{block}.ffn_down", HIDDEN, width, 0.25)
    model.finish()


def qwen2_embedder(path: Path) -> None:
    """A decoder: it has a KV cache, puts no tokens around a text, and pools the last token."""
    model = Model(path, "qwen2", qwen_vocabulary(), CHATML, 10)
    model.transformer()
    model.writer.add_pooling_type(PoolingType.LAST)
    model.finish()


MODELS: dict[str, Callable[[Path], None]] = {
    "llama": llama,
    "llama-other": lambda path: llama(path, seed=2),
    "llama3": llama3,
    "qwen2-yarn": qwen2_yarn,
    "gemma3": gemma3,
    "mamba": mamba,
    "gpt2": gpt2,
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
