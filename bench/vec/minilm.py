"""Embed text with all-MiniLM-L6-v2: the mean of its last layer, at unit length."""

import sys

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

from .arrays import Matrix, normalise

MODEL = "Xenova/all-MiniLM-L6-v2"  # the same weights in ONNX, which spares installing PyTorch
DIM = 384
MAX_TOKENS = 256
BATCH = 16


def embed(texts: list[str]) -> Matrix:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.truncation, tokenizer.padding = Truncation(max_length=MAX_TOKENS), None
    encode = tokenizer.compile().encode
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokens = [encode(text).ids for text in texts]
    lengths = np.array([len(row) for row in tokens])
    vectors = np.empty((len(texts), DIM), np.float32)
    for length in np.unique(lengths):  # rows of one length need no padding
        print(f"Embedded {(lengths < length).sum():,} of {len(texts):,}", end="\r", file=sys.stderr)
        rows = np.flatnonzero(lengths == length)
        for batch in np.split(rows, range(BATCH, len(rows), BATCH)):
            ids = np.array([tokens[row] for row in batch], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[batch] = session.run(None, inputs)[0].mean(axis=1)
    print(file=sys.stderr)
    return normalise(vectors)
