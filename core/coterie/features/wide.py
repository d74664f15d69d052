"""The extra steps of `scale="auto"` for more columns than rows. Arrays hold one table column a row.

Two things hide the clusters there. Counts vary with each row's sampling depth. And thousands of noise
columns, equally weighted, outweigh the few hundred that carry a signal.
"""

import numpy as np

from coterie.arrays import Bools, Floats
from coterie.features.ordering import compute_column_order

MIN_COLUMNS = 100
MIN_ROWS = 8
"""With fewer, no signal can be told from chance."""
MAX_SAMPLE_ROWS = 400
"""Components are estimated from this many evenly spaced rows."""
MIN_QUARTILE_RATIO = 3
"""Counts of different things differ widely: their means' upper quartile is this many times the lower.
Ratings, genotypes and flags do not."""
ITERATIONS, FOLDS = 3, 10
FALSE_DISCOVERY_RATE = 0.05
MIN_SIGNAL_COLUMNS = 10
"""Noise alone lets a column or two pass now and then."""
NOISE_SHARE = 0.1
"""The total weight of the noise columns, relative to that of the signal columns."""


def is_wide(columns: Floats) -> bool:
    return len(columns) > max(columns.shape[1], MIN_COLUMNS - 1) and columns.shape[1] >= MIN_ROWS


def compute_typical_counts(columns: Floats) -> Floats | None:
    """Return each column's mean, if the cells are counts."""
    non_missing = columns[~np.isnan(columns)]
    if non_missing.min() < 0 or np.mean(non_missing % 1 == 0) < 0.5:
        return None
    means = np.nanmean(columns, axis=1)
    lower, upper = np.quantile(means, [0.25, 0.75])
    return means if upper > MIN_QUARTILE_RATIO * lower else None


def normalize_depth(typical: Floats, columns: Floats) -> None:
    """Divide each row by its depth: how it compares with the typical row, in all columns that are not rare
    alike, so that a few huge ones do not decide."""
    weights = 1 / (typical + np.median(typical))
    is_missing = np.isnan(columns)
    depth = (
        weights
        @ np.where(is_missing, 0, columns)
        / np.maximum((weights * typical) @ ~is_missing, np.finfo(float).tiny)
    )
    columns /= np.where(depth > 0, depth, 1)


def find_signal_columns(scaled: Floats, is_canonical: bool = False) -> Bools:
    """Find the columns that correlate with a significant principal component. NaN counts as the mean.

    Once the noise is excluded, weaker components emerge, so the search is repeated on the columns found.
    With `is_canonical`, the folds and the shuffles do not depend on the order of the columns.
    """
    if is_canonical:
        order = compute_column_order(scaled.T, [""] * len(scaled))
        return find_signal_columns(scaled[order])[np.argsort(order)]
    cells = np.nan_to_num(scaled[:, :: scaled.shape[1] // MAX_SAMPLE_ROWS + 1])
    # The test takes every row to be as noisy as the next.
    cells /= np.maximum(np.linalg.norm(cells, axis=0), 1e-150)
    cells -= cells.mean(axis=1, keepdims=True)
    is_signal = np.ones(len(cells), bool)
    for _ in range(ITERATIONS):
        is_signal = _test_columns(cells, is_signal)
        if is_signal.sum() < MIN_SIGNAL_COLUMNS:
            return np.zeros(len(cells), bool)
    return is_signal


def compute_noise_damping(is_signal: Bools) -> Floats:
    """Return each column's multiplier."""
    if is_signal.all() or not is_signal.any():
        return np.ones(len(is_signal))
    return np.where(is_signal, 1, min(1, np.sqrt(NOISE_SHARE * is_signal.sum() / (~is_signal).sum())))


def _test_columns(cells: Floats, is_basis: Bools) -> Bools:
    """Run an F test for each column, at the false discovery rate of Benjamini and Hochberg (1995).

    A component is biased towards its own columns, so each is tested against the others' alone.
    """
    from scipy.special import betainc

    rows, gram = cells.shape[1], _compute_gram_matrix(cells[is_basis])
    # As many components as are stronger than any among the same columns shuffled (Horn, 1965).
    shuffled = _compute_gram_matrix(np.random.default_rng(0).permuted(cells[is_basis], axis=1))
    count = np.count_nonzero(np.linalg.eigvalsh(gram) > np.linalg.eigvalsh(shuffled)[-1])
    if not 0 < count < rows - 2:
        return np.zeros(len(cells), bool)
    explained = np.empty(len(cells))
    for start in range(FOLDS):
        fold = cells[start::FOLDS]
        components = np.linalg.eigh(gram - _compute_gram_matrix(fold[is_basis[start::FOLDS]]))[1][:, -count:]
        explained[start::FOLDS] = ((fold @ components) ** 2).sum(axis=1) / np.maximum(
            (fold**2).sum(axis=1), 1e-300
        )
    p_values = betainc((rows - 1 - count) / 2, count / 2, np.clip(1 - explained, 0, 1))
    ascending = np.sort(p_values)
    passing = ascending <= FALSE_DISCOVERY_RATE * np.arange(1, len(cells) + 1) / len(cells)
    return p_values <= ascending[passing].max(initial=-1)


def _compute_gram_matrix(cells: Floats) -> Floats:
    """Compute the inner products between rows. The diagonal holds all of the noise, and is set to zero."""
    products = cells.T @ cells
    np.fill_diagonal(products, 0)
    return products
