"""A tiny Llama that codecs harm no more than they do a trained model."""

from pathlib import Path

import numpy as np

from families.vocabularies import llama_vocabulary
from families.weights import CHATML, HEAD, Model


class Calm(Model):
    """Its attention counts for less, so that an error in KV costs what it does a trained model."""

    outlier = 1.0

    def put(self, name: str, values: np.ndarray) -> None:
        if name.endswith("attn_output.weight"):
            values /= 8
        for part, factor in (("attn_k.weight", self.outlier), ("attn_q.weight", 1 / self.outlier)):
            if name.endswith(part):
                values.reshape(-1, HEAD, self.width)[:, -4:] *= factor
        super().put(name, values)


def write(kind: type[Model], path: Path) -> Path:
    model = kind(path.resolve(), "llama", llama_vocabulary(), CHATML, 1)
    model.transformer()
    model.finish()
    return path.resolve()
