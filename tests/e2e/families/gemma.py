"""The Gemmas. Some layers see only a window, and have a cache of their own."""

from pathlib import Path

import numpy as np

from . import upstream
from .vocabularies import Vocabulary, gemma2_vocabulary, gemma4_vocabulary, llama_vocabulary
from .weights import CHATML, HEAD, LAYERS, LOGIT_SPREAD, SHARPNESS, WIDTH, WINDOW, Heads, Model


class Tied(Model):
    """One matrix is both the embeddings and the output."""

    def embeddings(self, vocabulary: Vocabulary) -> None:
        """The last norm flips signs, or each token would predict itself. It also hides a few
        channels, where the control tokens can differ and yet never be chosen."""
        hidden = WIDTH // 4
        rows = self.noise(len(vocabulary.tokens), WIDTH) * LOGIT_SPREAD / WIDTH**0.5
        rows[vocabulary.unspoken(), hidden:] = 0
        self.put("token_embd.weight", rows)
        self.put("output_norm.weight", np.sign(self.noise(WIDTH)) * (np.arange(WIDTH) >= hidden))

    def post_norms(self, block: str) -> None:
        """llama.cpp scales the embeddings up to LOGIT_SPREAD, and these match that."""
        self.norm(f"{block}.post_attention_norm", gain=LOGIT_SPREAD * self.gain / 2)
        self.norm(f"{block}.post_ffw_norm", gain=LOGIT_SPREAD / 2)


def gemma2(path: Path) -> None:
    """The first and third layers see a window. Scores and logits have soft caps that bite."""
    template = upstream.template("google-gemma-2-2b-it")
    model = Tied(path, "gemma2", gemma2_vocabulary(), template, 19, layers=4)
    model.transformer(Heads(2, 1, 128))  # CUDA caps the scores of no narrower head
    model.writer.add_sliding_window(2 * WINDOW)
    model.writer.add_attn_logit_softcapping(10)
    model.writer.add_final_logit_softcapping(30)
    for block in model.blocks:
        model.post_norms(block)
    model.finish()


def gemma3(path: Path) -> None:
    """The first layer sees only a window, and the second sees everything."""
    model = Model(path, "gemma3", llama_vocabulary(), CHATML, 5)
    model.transformer()
    model.writer.add_sliding_window(WINDOW)
    model.writer.add_sliding_window_pattern(LAYERS)
    for block in model.blocks:
        for name in ("attn_q_norm", "attn_k_norm"):
            model.norm(f"{block}.{name}", HEAD, SHARPNESS)
        for name in ("post_attention_norm", "post_ffw_norm"):
            model.norm(f"{block}.{name}", gain=WIDTH**0.5)  # as embeddings are
    model.finish()


def gemma4_attention(model: Tied, block: str, heads: Heads, projections: str) -> None:
    model.norm(f"{block}.attn_norm")
    model.linear(f"{block}.attn_q", WIDTH, heads.queries * heads.size)
    model.norm(
        f"{block}.attn_q_norm", heads.size, SHARPNESS / heads.size**0.5
    )  # scores' only scale
    for name in projections:
        model.linear(f"{block}.attn_{name}", WIDTH, heads.kv * heads.size)
    if projections:
        model.norm(f"{block}.attn_k_norm", heads.size, SHARPNESS)
    model.linear(f"{block}.attn_output", heads.queries * heads.size, WIDTH)


def gemma4(path: Path) -> None:
    """Windows alternate with global layers. Those have one large KV head, rotate a quarter of its
    pairs, and make values with the keys' projection. The last two layers borrow their KV."""
    local, wide = Heads(4, 4, 64), Heads(4, 1, 128)
    layers = [(local, "kv"), (wide, "k"), (local, "kv"), (wide, "k"), (local, ""), (wide, "")]
    template = upstream.template("google-gemma-4-31B-it")
    model = Tied(path, "gemma4", gemma4_vocabulary(), template, 20, layers=len(layers))
    model.shape(wide, [heads.kv for heads, _ in layers])
    model.writer.add_key_length_swa(local.size)
    model.writer.add_value_length_swa(local.size)
    model.writer.add_sliding_window(WINDOW)
    model.writer.add_sliding_window_pattern([heads is local for heads, _ in layers])
    model.writer.add_shared_kv_layers(2)
    model.writer.add_embedding_length_per_layer_input(0)
    model.writer.add_final_logit_softcapping(30)
    model.writer.add_rope_freq_base(1e6)
    model.writer.add_rope_freq_base_swa(1e4)
    model.writer.add_rope_dimension_count(wide.size)
    model.writer.add_rope_dimension_count_swa(local.size)
    model.put("rope_freqs.weight", np.repeat([1, 1e30, 1e30, 1e30], wide.size // 8))
    for block, (heads, projections) in zip(model.blocks, layers, strict=True):
        gemma4_attention(model, block, heads, projections)
        model.feed_forward(block)
        model.post_norms(block)
    model.finish()
