"""Imputing missing values in scaled number columns. Arrays hold one table column a row."""

from typing import TypedDict

import numpy as np

from coterie.arrays import Floats
from coterie.engine.tasks import report_progress
from coterie.features.scaling import compute_quantiles, sample_rows

NEIGHBOUR_COUNT = 5
MAX_DONORS = 2_000
"""Values are imputed from at most this many rows, which keeps the time linear and the state small."""
BATCH_ROWS = 5_000


class ImputationState(TypedDict):
    medians: Floats
    donors: Floats
    """The rows among which neighbours are sought; empty under the other strategies."""


def fit_imputation(columns: Floats, strategy: str) -> ImputationState:
    """Fit a median for every column, since new rows may have missing values where these have none."""
    medians = compute_quantiles(sample_rows(columns), [0.5])[:, 0]
    is_incomplete = np.isnan(columns).any(axis=1)
    medians[is_incomplete] = compute_quantiles(columns[is_incomplete], [0.5])[:, 0]
    rows = columns.shape[1]
    count = min(rows, MAX_DONORS) if strategy == "neighbours" else 0
    donors = np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
    return {"medians": medians, "donors": np.ascontiguousarray(columns[:, donors].T)}


def impute_missing(state: ImputationState, columns: Floats) -> None:
    is_missing = np.isnan(columns)
    if not is_missing.any():
        return
    if state["donors"].size:
        from sklearn.impute import KNNImputer

        donor_columns = np.flatnonzero(~np.isnan(state["donors"]).all(axis=0))
        imputer = KNNImputer(n_neighbors=NEIGHBOUR_COUNT).fit(state["donors"][:, donor_columns])
        rows = np.flatnonzero(is_missing.any(axis=0))
        for start in range(0, len(rows), BATCH_ROWS):
            report_progress(start / len(rows))
            cells = np.ix_(donor_columns, rows[start : start + BATCH_ROWS])
            columns[cells] = imputer.transform(columns[cells].T).T
        is_missing = np.isnan(columns)
    np.copyto(columns, state["medians"][:, None], where=is_missing)
