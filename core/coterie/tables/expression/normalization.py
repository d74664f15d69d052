"""Filtering, normalising and ranking genes.

`values` has one sample a row and one gene a column. It is a NumPy array, in which NaN is a missing value, or
a CSR array, which is never made dense.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.messages import InputError, Notice, format_count, format_number

COUNTS, ABUNDANCES, LOGGED = "counts", "abundances", "logged"
MIN_GENES = 100
MIN_DISTINCT_VALUES = 8
"""Flags, genotypes and ratings have fewer."""
MAX_LOGGED_VALUE = 50
"""No logarithm of a measurement is higher, nor any z-score among fewer than 2,500 samples."""
MIN_DETECTIONS = 3
"""A gene needs reads in this many samples, or in a third of them if that is fewer."""
MAX_LIBRARY_SIZE = 1e6
"""Deeper libraries are expressed as counts per million, so the pseudocount grows with the depth."""
TREND_BINS = 20
BATCH_ENTRIES = 2**22


@dataclass(frozen=True)
class Normalization:
    """A fitted filter and depth normalisation."""

    kind: str
    gene_indices: Ints
    """The columns that pass the filter."""
    means: Floats
    """The mean of each of those. Together they are the reference sample, whose depth is 1."""
    pseudocount: float
    """At a depth of 1, the value that is added before the logarithm."""


def classify_values(values: np.ndarray) -> str | None:
    """Return COUNTS, ABUNDANCES or LOGGED for a sample of a matrix's values, or None if they are codes."""
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < MIN_DISTINCT_VALUES:
        return None
    if distinct[0] >= 0 and not (distinct % 1).any():
        return COUNTS
    return ABUNDANCES if distinct[-1] > MAX_LOGGED_VALUE else LOGGED


def fit_normalization(values: Any, kind: str, min_count: int) -> Normalization:
    """Select the genes that vary and, for COUNTS, that have `min_count` reads in total."""
    means, variances = compute_gene_moments(values)
    is_kept = variances > np.finfo(float).eps * means**2
    if kind == COUNTS and min_count:
        detections = sum_columns(values, lambda entries: entries > 0)
        is_kept &= sum_columns(values) >= min_count
        is_kept &= detections >= min(MIN_DETECTIONS, values.shape[0] // 3)
    if np.count_nonzero(is_kept) < 2:
        raise InputError(
            f"Fewer than two genes vary and pass the filter. Lower min_count from {min_count:,}, or set "
            'expression to "none".',
            "nothing-varies",
        )
    pseudocount = 1.0
    if kind == COUNTS:
        pseudocount = max(1.0, float(means[is_kept].sum()) / MAX_LIBRARY_SIZE)
    elif kind == ABUNDANCES and isinstance(values, np.ndarray) and (values < 0).any():
        # Negative intensities are background noise, so they show its size.
        pseudocount = max(1.0, -float(np.median(values[values < 0])))
    return Normalization(kind, np.flatnonzero(is_kept), means[is_kept], float(pseudocount))


def compute_depths(values: Any, means: Floats) -> Floats:
    """Return each sample's size factor against the reference sample `means`.

    Every gene that is not rare has the same weight, so that a few very abundant ones do not decide.
    """
    magnitudes = np.abs(means)
    weights = np.where(means > 0, 1 / (magnitudes + np.median(magnitudes[means > 0])), 0)
    if isinstance(values, np.ndarray):
        is_known = ~np.isnan(values)
        observed, expected = np.where(is_known, values, 0) @ weights, is_known @ (weights * means)
    else:
        observed, expected = values @ weights.astype(values.dtype), weights @ means
    return np.where(observed > 0, observed / np.maximum(expected, np.finfo(float).tiny), 1.0)


def apply_log(values: Any, divisors: Floats) -> Any:
    """Return log2(1 + values / divisors), with one divisor a row. A negative value keeps its sign."""
    if isinstance(values, np.ndarray):
        return np.copysign(np.log2(1 + np.abs(values) / divisors[:, None]), values)
    data = np.repeat((1 / divisors).astype(np.float32), np.diff(values.indptr))
    data *= values.data
    np.abs(data, out=data)
    np.copysign(np.log2(np.add(data, 1, out=data), out=data), values.data, out=data)
    return replace_entries(values, data)


def normalize_values(values: Any, normalization: Normalization) -> Any:
    """Return the genes that pass the filter, at one depth and on a log scale."""
    if len(normalization.gene_indices) < values.shape[1]:
        values = values[:, normalization.gene_indices]
    if normalization.kind == LOGGED:
        return values
    return apply_log(values, compute_depths(values, normalization.means) * normalization.pseudocount)


def rank_variable_genes(means: Floats, variances: Floats) -> Ints:
    """Return the genes in descending order of their variance in excess of that of genes with a like mean.

    The trend over the mean stands for sampling noise (Lun, McCarthy and Marioni 2016).
    """
    bins = np.array_split(np.lexsort((variances, means)), min(TREND_BINS, len(means) // MIN_GENES + 1))
    trend = np.interp(
        means, *np.array([[np.median(means[one]), np.median(variances[one])] for one in bins]).T
    )
    return np.lexsort((means, trend - variances))


def compute_gene_moments(values: Any) -> tuple[Floats, Floats]:
    """Return each column's mean and variance."""
    counts: Any = values.shape[0]
    if isinstance(values, np.ndarray):
        counts = np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
        means = np.nansum(values, axis=0) / counts
        return means, np.nansum((values - means) ** 2, axis=0) / counts
    means = sum_columns(values) / counts
    return means, np.maximum(sum_columns(values, np.square) / counts - means**2, 0)


def sum_columns(values: Any, transform: Any = np.asarray) -> Floats:
    """Return each column's sum of `transform(entries)` in double precision. `transform` must map 0 to 0."""
    if isinstance(values, np.ndarray):
        return np.nansum(transform(values), axis=0, dtype=float)
    sums = np.zeros(values.shape[1])
    for start in range(0, values.nnz, BATCH_ENTRIES):
        batch = slice(start, start + BATCH_ENTRIES)
        sums += np.bincount(values.indices[batch], transform(values.data[batch].astype(float)), len(sums))
    return sums


def replace_entries(matrix: Any, data: Floats | Bools) -> Any:
    """Return a compressed sparse array with other stored values. It shares the indices of `matrix`."""
    return type(matrix)((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def describe_steps(
    normalization: Normalization, gene_count: int, variable_count: int, min_count: int, depths: Floats
) -> list[Notice]:
    """Return a notice for the recognition, the filter, the normalisation and the selection."""
    kind, kept_count = normalization.kind, len(normalization.gene_indices)
    content = {COUNTS: "counts", ABUNDANCES: "abundances", LOGGED: "values that are already on a log scale"}
    text = f"Treated as an expression matrix of {format_count(gene_count, 'gene')}, with {content[kind]}."
    notices = [
        Notice(f'{text} To treat it as any other table, set expression to "none".', "expression-matrix")
    ]
    if kept_count < gene_count:
        text = f"Left out {format_count(gene_count - kept_count, 'gene')} with no variation"
        if kind == COUNTS and min_count:
            text += f", or with fewer than {min_count:,} reads in total (min_count)"
            if (min_detections := min(MIN_DETECTIONS, len(depths) // 3)) > 1:
                text += f", or with reads in fewer than {min_detections} samples"
        notices.append(Notice(f"{text}. That leaves {kept_count:,}.", "genes-filtered"))
    if kind != LOGGED:
        text = (
            f"Each sample was divided by its depth, from {format_number(float(depths.min()))} to "
            f"{format_number(float(depths.max()))} times the mean sample's, and put on a log scale with a "
            f"pseudocount of {format_number(normalization.pseudocount)}."
        )
        notices.append(Notice(text, "evened-out"))
    if variable_count < kept_count:
        text = f"The fit uses the {variable_count:,} genes that vary most for their level (variable_genes)."
        notices.append(Notice(text, "variable-genes"))
    return notices
