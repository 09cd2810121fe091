"""Make dense unit vectors from text, at any dimension and without a model.

Each chunk becomes a TF-IDF vector. Its leading LSA components and a random projection of the
remainder are scaled to a power-law spectrum and then rotated at random. Like real embeddings, the
result has a common mean, decaying variances and near neighbours that share a subject.

The output is seeded, but its last bits depend on the BLAS build.
"""

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from .arrays import Matrix, normalise
from .chunks import Split

SVD_SEED = 42
MAX_TERMS = 30_000
COMPONENTS = 256
SPECTRUM_OFFSET = 10  # component i has variance proportional to 1 / (i + offset)
FIT_ROWS = 120_000
SPECTRUM_ROWS = 10_000


def fit_projection(tfidf: csr_matrix, dim: int, rng: np.random.Generator) -> Matrix:
    """The (terms, dim) matrix that maps TF-IDF rows to dense vectors."""
    rank = min(COMPONENTS, dim // 2)
    topics = randomized_svd(tfidf, rank, n_iter=4, random_state=SVD_SEED)[2].T
    detail = rng.standard_normal((tfidf.shape[1], dim - rank), dtype=np.float32)
    detail -= topics @ (topics.T @ detail)
    projection = np.hstack([topics, detail])

    wanted = (np.arange(dim, dtype=np.float32) + SPECTRUM_OFFSET) ** -0.5
    projection *= wanted / (tfidf[:SPECTRUM_ROWS] @ projection).std(axis=0)

    q, r = np.linalg.qr(rng.standard_normal((dim, dim)))
    rotated: Matrix = projection @ (q * np.sign(np.diag(r))).astype(np.float32)
    return rotated


def embed(split: Split, dim: int, rng: np.random.Generator) -> tuple[Matrix, Matrix]:
    """The base's vectors and the queries'. The queries take no part in the fitting."""
    words = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english", dtype=np.float32)
    sample = words.fit_transform(split.base[:FIT_ROWS])
    terms = np.sort(np.argsort(-sample.getnnz(axis=0), kind="stable")[:MAX_TERMS])
    projection = fit_projection(sample[:, terms], dim, rng)

    def project(chunks: list[str]) -> Matrix:
        return normalise(words.transform(chunks)[:, terms] @ projection)

    return project(split.base), project(split.queries)
