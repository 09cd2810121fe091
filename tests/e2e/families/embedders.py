"""Models that embed a text. Those that share their words come out close together."""

from pathlib import Path

import numpy as np
from gguf import PoolingType

from .vocabularies import bert_vocabulary, qwen_vocabulary
from .weights import BLOCKS, CHATML, HEADS, HIDDEN, WIDTH, Model, Weights

BERT_CONTEXT = 256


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
