"""Poor and outlying samples or cells of an expression matrix."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Floats
from coterie.messages import format_number, format_percent
from coterie.tables.expression import DEFAULT_VARIABLE_GENES
from coterie.tables.expression.identifiers import is_mitochondrial
from coterie.tables.expression.normalization import (
    COUNTS,
    LOGGED,
    compute_gene_moments,
    fit_normalization,
    normalize_values,
    replace_entries,
)
from coterie.tables.expression.recognition import GeneColumns, get_gene_label, read_gene_values
from coterie.tables.table import Table

MIN_DEVIATIONS = 3
"""A flagged measure is this many median absolute deviations worse than the median, on a log scale."""
MIN_MITOCHONDRIAL_SHARE, SHARE_OFFSET = 0.1, 0.01
MIN_CORRELATED_ROWS, MAX_CORRELATED_ROWS = 5, 2000
CORRELATION = "correlation"


@dataclass(frozen=True)
class Measure:
    compute_badness: Callable[[pd.Series], pd.Series]
    """A logarithm that rises as the measure gets worse."""
    min_ratio: float
    """It must also be this factor worse than the median, since a few like samples deviate very little."""
    template: str
    """A sentence that takes the value and the median."""
    format_value: Callable[[float], str] = "{:,.0f}".format
    min_limit: float = -np.inf


MEASURES = {
    "reads": Measure(lambda reads: -np.log1p(reads), 4, "It has {} reads, against a median of {}."),
    "genes_detected": Measure(
        lambda counts: -np.log1p(counts), 2, "It has {} genes detected, against a median of {}."
    ),
    "mitochondrial_share": Measure(
        lambda shares: np.log(shares + SHARE_OFFSET),
        2,
        "Mitochondrial genes are {} of it, against a median of {}.",
        format_percent,
        np.log(MIN_MITOCHONDRIAL_SHARE + SHARE_OFFSET),
    ),
    CORRELATION: Measure(
        lambda correlations: np.log(1.01 - correlations),
        3,
        "Its highest correlation with another sample is {}, against a median of {}.",
        format_number,
    ),
}


def measure_samples(table: Table, genes: GeneColumns) -> pd.DataFrame:
    """Return those of MEASURES that apply to the matrix, for every row of `table`."""
    values = read_gene_values(table, genes, np.arange(len(table.frame)))
    is_dense = isinstance(values, np.ndarray)
    known = np.nan_to_num(values) if is_dense else values
    frame = pd.DataFrame(index=pd.RangeIndex(len(table.frame)))
    if genes.kind == COUNTS:
        frame["reads"] = known.sum(axis=1).astype(float)
    if known.min() >= 0:
        frame["genes_detected"] = (known > 0 if is_dense else replace_entries(known, known.data > 0)).sum(
            axis=1
        )
    is_selected = np.array([is_mitochondrial(get_gene_label(table, name)) for name in genes.names])
    if genes.kind != LOGGED and is_selected.any():
        totals = known.sum(axis=1)
        frame["mitochondrial_share"] = (
            known @ is_selected.astype(known.dtype) / np.where(totals > 0, totals, np.nan)
        )
    if is_dense and MIN_CORRELATED_ROWS <= len(frame) <= MAX_CORRELATED_ROWS:
        frame[CORRELATION] = _compute_nearest_correlations(values, genes.kind)
    return frame


def fit_limits(frame: pd.DataFrame) -> dict[str, list[float]]:
    """Return, for each measure in `frame`, its median and the badness beyond which a row is flagged."""
    limits = {}
    for name, values in frame.items():
        measure = MEASURES[name]
        badness = measure.compute_badness(values)
        margin = MIN_DEVIATIONS * scipy.stats.median_abs_deviation(badness, scale="normal", nan_policy="omit")
        limit = max(badness.median() + max(margin, np.log(measure.min_ratio)), measure.min_limit)
        limits[str(name)] = [float(values.median()), float(limit)]
    return limits


def explain_flags(frame: pd.DataFrame, limits: Mapping[str, list[float]]) -> pd.Series:
    """Return a reason for each row that is beyond any of `limits`, indexed by position."""
    sentences = defaultdict(list)
    for name in filter(limits.__contains__, frame):
        measure, (median, limit) = MEASURES[name], limits[name]
        for row, value in frame[name][measure.compute_badness(frame[name]) > limit].items():
            sentences[row].append(measure.template.format(*map(measure.format_value, (value, median))))
    return pd.Series({row: " ".join(sentences[row]) for row in sorted(sentences)}, dtype="str")


def assess_samples(table: Table, genes: GeneColumns) -> pd.DataFrame:
    """Return the measures, with a `reason` for each row that is poor or outlying among the table's rows."""
    frame = measure_samples(table, genes)
    return frame.assign(reason=explain_flags(frame, fit_limits(frame)))


def _compute_nearest_correlations(values: Floats, kind: str) -> Floats:
    """Return each sample's highest Pearson correlation with another, over the genes with the highest
    means."""
    logs = normalize_values(values, fit_normalization(values, kind, 0))
    means = compute_gene_moments(logs)[0]
    # Sampling noise is smallest in these genes.
    chosen = np.argsort(-means, kind="stable")[: max(DEFAULT_VARIABLE_GENES, len(means) // 2)]
    logs = np.where(np.isnan(logs), means, logs)[:, chosen]
    logs -= logs.mean(axis=1, keepdims=True)
    logs /= np.maximum(np.linalg.norm(logs, axis=1, keepdims=True), np.finfo(float).tiny)
    correlations = logs @ logs.T
    np.fill_diagonal(correlations, -1)
    return correlations.max(axis=1)
