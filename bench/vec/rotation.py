"""The FlashHadamard note's rotation, in NumPy and apart from Engram's."""

import numpy as np
from scipy.linalg import hadamard

from .arrays import Matrix


class Rotation:
    """Permutes, flips signs and transforms blocks, leaving unit rows with coordinates of RMS 1."""

    def __init__(self, dim: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.order = rng.permutation(dim)
        self.signs = rng.choice(np.array([-1, 1], np.float32), dim)
        # A Hadamard matrix is the Kronecker product of two small ones.
        self.blocks: list[tuple[Matrix, Matrix]] = []
        for bit in reversed(range(dim.bit_length())):
            if dim >> bit & 1:
                left, right = (hadamard(1 << n, np.float32) for n in (bit // 2, bit - bit // 2))
                self.blocks.append((left, right * (dim / (1 << bit)) ** 0.5))

    def __call__(self, rows: Matrix) -> Matrix:
        out: Matrix = rows.take(self.order, axis=1) * self.signs
        start = 0
        for left, right in self.blocks:
            block = out[:, start : start + len(left) * len(right)]
            block[:] = (left @ block.reshape(-1, len(left), len(right)) @ right).reshape(
                block.shape
            )
            start += block.shape[1]
        return out
