"""Texts as TF-IDF weights of their words, reduced by a truncated SVD."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats
from coterie.engine.tasks import report_progress
from coterie.features.text import build_vocabulary, count_words, tokenize_text

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def fit_word_vectors(
    texts: Sequence[str], dimensions: int
) -> tuple[list[str], Floats, Floats, Floats] | None:
    """Return the vocabulary, its inverse document frequencies, the directions and the vectors of `texts`.

    None if the words are too few.
    """
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    documents = list(map(tokenize_text, texts))
    report_progress(0.3)
    vocabulary, idf = build_vocabulary(documents)
    if min(len(vocabulary), len(documents)) < 2:
        return None
    weights = _compute_tf_idf(documents, vocabulary, idf)
    directions = randomized_svd(weights, min(dimensions, *weights.shape), random_state=0)[2]
    report_progress(0.6)
    return vocabulary, idf, directions, normalize(weights @ directions.T, copy=False)


def encode_texts(texts: Sequence[str], vocabulary: list[str], idf: Floats, directions: Floats) -> Floats:
    """Return unit vectors, so that long and short texts on one subject are close. An unknown text is zero."""
    from sklearn.preprocessing import normalize

    return normalize(
        _compute_tf_idf(list(map(tokenize_text, texts)), vocabulary, idf) @ directions.T, copy=False
    )


def _compute_tf_idf(documents: list[list[str]], vocabulary: list[str], idf: Floats) -> csr_matrix:
    from sklearn.preprocessing import normalize

    weights = count_words(documents, vocabulary)
    weights.data = (1 + np.log(weights.data)) * idf[weights.indices]
    return normalize(weights, copy=False)
