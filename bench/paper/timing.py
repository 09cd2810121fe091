"""What a fingerprint costs, in the process's CPU time: unlike the clock, it omits other work."""

import time
from statistics import median

import numpy as np
from numpy.typing import NDArray

from harness import print_table

from .models import FOREIGN, LARGE, SMALL
from .reading import Kind
from .study import Study
from .vectors import Fingerprint, fourier

LENGTHS = (64, 600, 6400)  # tokens
ROUNDS = 5


def extraction_ms(keys: NDArray[np.float16]) -> float:
    start = time.process_time()
    layers = keys.mean(axis=1, dtype=np.float32).reshape(1, len(keys), -1)
    fourier(layers, Fingerprint().bins)
    return 1e3 * (time.process_time() - start)


def extraction(study: Study) -> None:
    rows = []
    for model in (SMALL, LARGE, FOREIGN):
        reading = study.reading(model)
        # The time depends only on the keys' number, so documents are joined to make long texts.
        keys = np.concatenate(list(reading.tokens(Kind.KEYS, reading.band)), axis=1)
        texts = [keys[:, :length].copy() for length in LENGTHS]
        times = [median(extraction_ms(text) for _ in range(ROUNDS)) for text in texts]
        per_token = 1e3 * reading.cpu_seconds / reading.n_tokens
        rows.append([model, len(keys), *(f"{ms:.1f}" for ms in (*times, per_token))])
    header = ["Model", "Layers", *(f"{length} tokens" for length in LENGTHS), "Reading one token"]
    print_table("Extracting f0+f1 from the band, in NumPy; CPU ms", header, rows)
