"""Correlations between items with gaps, and whether they are worth factoring."""

import numpy as np
import scipy

from coterie.arrays import Floats, Ints

MAX_CORRELATION, MIN_EIGENVALUE = 0.9999, 1e-8
BISECTIONS, SIMULATIONS, QUANTILE = 22, 200, 0.95
MAX_THRESHOLD = 8.0


def compute_pairwise_moments(values: Floats) -> tuple[Floats, Floats]:
    """Return the covariance and the correlation of each pair of columns, on the rows that have both."""
    is_present = (~np.isnan(values)).astype(float)
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    counts, sums = np.maximum(is_present.T @ is_present, 1), centred.T @ is_present
    products = centred.T @ centred - sums * sums.T / counts
    squares = (np.square(centred).T @ is_present - sums**2 / counts).clip(0)
    scales = np.sqrt(squares * squares.T)
    correlations = np.divide(products, scales, out=np.zeros_like(products), where=scales > 0).clip(-1, 1)
    np.fill_diagonal(correlations, 1)
    return products / np.maximum(counts - 1, 1), correlations


def compute_polychoric(values: Floats) -> Floats:
    """Return the correlations of the normal variables that the answers cut (Olsson 1979, in two steps)."""
    levels = [np.unique(column[~np.isnan(column)]) for column in values.T]
    size = max(map(len, levels))
    # NaN sorts past every level, into the last cell, which is then dropped.
    codes = [
        np.where(np.isnan(column), size, np.searchsorted(one, column))
        for one, column in zip(levels, values.T, strict=True)
    ]
    shares = np.array([np.bincount(column, minlength=size + 1)[:size] for column in codes], float)
    cumulative = np.pad(np.cumsum(shares, axis=1), ((0, 0), (1, 0))) / shares.sum(axis=1, keepdims=True)
    thresholds = scipy.special.ndtri(cumulative).clip(-MAX_THRESHOLD, MAX_THRESHOLD)
    correlations = np.eye(len(codes))
    for first in range(1, len(codes)):
        tables = np.array(
            [
                np.bincount(codes[first] * (size + 1) + other, minlength=(size + 1) ** 2)
                for other in codes[:first]
            ]
        ).reshape(first, size + 1, size + 1)[:, :size, :size]
        correlations[first, :first] = correlations[:first, first] = _maximise_likelihood(
            tables, thresholds[first][None, :, None], thresholds[:first, None, :]
        )
    return correlations


def _maximise_likelihood(tables: Ints, rows: Floats, columns: Floats) -> Floats:
    """Return each table's correlation, by bisection on the sign of the likelihood's slope."""
    low, high = np.full(len(tables), -MAX_CORRELATION), np.full(len(tables), MAX_CORRELATION)
    for _ in range(BISECTIONS):
        rho = ((low + high) / 2)[:, None, None]
        density = np.exp(-(rows**2 - 2 * rho * rows * columns + columns**2) / (2 * (1 - rho**2)))
        probabilities, slopes = (
            np.diff(np.diff(corners, axis=1), axis=2)
            for corners in (_compute_normal_cdf(rows, columns, rho), density)
        )
        # A cell that is observed and all but impossible puts the maximum nearer to zero.
        is_extreme = ((probabilities < 1e-14) & (tables > 0)).any(axis=(1, 2))
        slope = (tables * slopes / probabilities.clip(1e-14)).sum(axis=(1, 2))
        is_rising = np.where(is_extreme, rho.ravel() < 0, slope > 0)
        low, high = np.where(is_rising, rho.ravel(), low), np.where(is_rising, high, rho.ravel())
    return (low + high) / 2


def _compute_normal_cdf(x: Floats, y: Floats, rho: Floats) -> Floats:
    """Return the standard bivariate normal distribution function, through Owen's T."""
    x, y, root = np.where(x == 0, 1e-12, x), np.where(y == 0, 1e-12, y), np.sqrt(1 - rho**2)
    owen = scipy.special.owens_t(x, (y - rho * x) / (x * root)) + scipy.special.owens_t(
        y, (x - rho * y) / (y * root)
    )
    return (scipy.special.ndtr(x) + scipy.special.ndtr(y) - (x * y < 0)) / 2 - owen


def make_positive_definite(correlations: Floats) -> Floats:
    """Return `correlations` with negative eigenvalues raised, which pairwise estimates may have."""
    eigenvalues, vectors = np.linalg.eigh(correlations)
    if eigenvalues[0] >= MIN_EIGENVALUE:
        return correlations
    smoothed = vectors * eigenvalues.clip(MIN_EIGENVALUE) @ vectors.T
    return smoothed / np.sqrt(np.outer(np.diag(smoothed), np.diag(smoothed)))


def compute_kmo(correlations: Floats) -> float:
    """Return the Kaiser-Meyer-Olkin measure of sampling adequacy."""
    inverse, pairs = np.linalg.inv(correlations), np.triu_indices(len(correlations), 1)
    partial = inverse / np.sqrt(np.outer(np.diag(inverse), np.diag(inverse)))
    total, partial_total = np.square(correlations[pairs]).sum(), np.square(partial[pairs]).sum()
    return float(total / (total + partial_total)) if total else 0.0


def compute_sphericity(correlations: Floats, row_count: int) -> tuple[float, int, float]:
    """Return the chi-square, degrees of freedom and p-value of Bartlett's test that nothing correlates."""
    size = len(correlations)
    statistic = -max(0, row_count - 1 - (2 * size + 5) / 6) * np.linalg.slogdet(correlations)[1]
    degrees = size * (size - 1) // 2
    return float(statistic), degrees, float(scipy.stats.chi2.sf(statistic, degrees))


def simulate_eigenvalues(row_count: int, size: int, seed: int) -> Floats:
    """Return the 95th percentile of each eigenvalue of uncorrelated normal items (Horn 1965)."""
    rng, eigenvalues = np.random.default_rng(seed), []
    for _ in range(SIMULATIONS):
        if row_count > size:
            # Bartlett's decomposition gives the sample's scatter without drawing its rows.
            root = np.tril(rng.normal(size=(size, size)), -1)
            np.fill_diagonal(root, np.sqrt(rng.chisquare(row_count - 1 - np.arange(size))))
        else:
            root = rng.normal(size=(size, row_count - 1))
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        eigenvalues.append(np.linalg.eigvalsh(root @ root.T)[::-1])
    return np.quantile(eigenvalues, QUANTILE, axis=0)
