"""Rates and means by cluster, with 95% intervals, an index against the whole and each cluster's share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Floats, Ints
from coterie.evaluation.variables import Measure, list_measures
from coterie.tables.table import Table

UPPER_QUANTILE = 0.975
COLUMNS = ("column", "level", "cluster", "rows", "value", "low", "high", "overall", "index", "share")


def compute_outcomes(table: Table, names: Iterable[str], labels: Ints, cluster_count: int) -> pd.DataFrame:
    """Return a row for each cluster and each measure of the columns `names`. Dates have none.

    The whole is every row with a value, noise included.
    """
    measures = (measure for name in names for measure in list_measures(table, name) if not measure.is_date)
    frames = [summarize_measure(measure, labels, cluster_count) for measure in measures]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=COLUMNS)


def summarize_measure(measure: Measure, labels: Ints, cluster_count: int) -> pd.DataFrame:
    is_known = ~np.isnan(measure.values)
    values, groups = measure.values[is_known], labels[is_known] + 1
    counts, sums = (np.bincount(groups, weights, cluster_count + 1) for weights in (None, values))
    # A ratio to the whole means nothing where values of both signs cancel.
    total = sums.sum() if len(values) and values.min() >= 0 else np.nan
    with np.errstate(invalid="ignore", divide="ignore"):
        means = sums / counts
        if measure.level is None:
            squares = np.bincount(groups, (values - means[groups]) ** 2, cluster_count + 1)
            margins = scipy.special.stdtrit(counts - 1, UPPER_QUANTILE) * np.sqrt(
                squares / (counts - 1) / counts
            )
            low, high = means - margins, means + margins
        else:
            low, high = compute_wilson_interval(means, counts)
        columns = (
            counts,
            means,
            low,
            high,
            sums.sum() / len(values),
            100 * means * len(values) / total,
            sums / total,
        )
    frame = pd.DataFrame(dict(zip(COLUMNS[2:], (np.arange(-1, cluster_count), *columns), strict=True)))
    frame.insert(0, "level", pd.array([measure.level] * len(frame), "str"))
    frame.insert(0, "column", measure.column)
    return frame.iloc[1:]


def compute_wilson_interval(rates: Floats, counts: Floats | Ints) -> tuple[Floats, Floats]:
    z = scipy.special.ndtri(UPPER_QUANTILE)
    centres, scale = rates + z**2 / (2 * counts), 1 + z**2 / counts
    margins = z * np.sqrt(rates * (1 - rates) / counts + z**2 / (4 * counts**2))
    return np.clip((centres - margins) / scale, 0, 1), np.clip((centres + margins) / scale, 0, 1)
