"""The principal components of a sparse matrix of variable genes."""

from typing import Any

import numpy as np

MAX_FITTED_ROWS = 20_000
"""Components are estimated from at most this many evenly spaced cells."""
MAX_COVARIANCE_COLUMNS = 4000
BATCH_ROWS = 2000


def compute_components(logs: Any, count: int) -> np.ndarray:
    """Return up to `count` principal directions of the CSR array `logs`, one a column, as float32."""
    from scipy.linalg import eigh
    from sklearn.decomposition import PCA

    sample = logs[:: -(-logs.shape[0] // MAX_FITTED_ROWS)]
    row_count, column_count = sample.shape
    count = max(1, min(count, row_count - 1, column_count))
    if column_count > MAX_COVARIANCE_COLUMNS:
        return PCA(count, svd_solver="arpack", random_state=0).fit(sample).components_.T.astype(np.float32)
    # Dense products of a few rows at a time are several times faster than an iterative sparse solver.
    means = sample.mean(axis=0, dtype=float).astype(np.float32)
    scatter = np.zeros((column_count, column_count), np.float32)
    for start in range(0, row_count, BATCH_ROWS):
        centred = sample[start : start + BATCH_ROWS].toarray().astype(np.float32, copy=False) - means
        scatter += centred.T @ centred
    directions = eigh(scatter, subset_by_index=(column_count - count, column_count - 1))[1][:, ::-1]
    # An eigenvector's sign is arbitrary, so its largest entry is made positive.
    return directions * np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(count)])
