"""What differs between two groups of rows, and by how much."""

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Bools, Floats
from coterie.evaluation.outcomes import UPPER_QUANTILE, compute_wilson_interval
from coterie.evaluation.variables import Measure, list_measures
from coterie.messages import InputError, format_number, format_percent
from coterie.tables.table import Table

MAX_COLUMNS = 200
"""Of a wider table's numbers, only those that differ most are listed."""
COLUMNS = ("column", "level", "first", "second", "difference", "low", "high", "effect_size", "sentence")


def compare_groups(table: Table, first: Bools, second: Bools) -> pd.DataFrame:
    """Return each column's mean or rates in two groups of rows, the largest difference first.

    Rows in both masks count for the first only. Intervals are Welch's for means and Newcombe's for rates. The
    effect size is Cohen's d or h.
    """
    second = second & ~first
    if not (first.any() and second.any()):
        raise InputError("Each of the two groups needs a row that the other lacks.", "no-rows")
    measures = (
        measure for name in _select_columns(table, first, second) for measure in list_measures(table, name)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        rows = [row for measure in measures if (row := _compare_measure(measure, first, second))]
    frame = pd.DataFrame(rows, columns=COLUMNS).astype({"level": "str", "effect_size": float})
    return frame.sort_values("effect_size", key=abs, ascending=False, kind="stable", ignore_index=True)


def _select_columns(table: Table, first: Bools, second: Bools) -> list[str]:
    if len(numbers := table.get_columns("number")) <= MAX_COLUMNS:
        return list(table.roles)
    values = pd.DataFrame(table.frame[numbers].to_numpy(np.float64, na_value=np.nan), columns=numbers)
    # The distance in overall standard deviations rises with Cohen's d.
    distances = (values[first].mean() - values[second].mean()).abs() / values[first | second].std()
    omitted = set(numbers) - set(distances.nlargest(MAX_COLUMNS).index)
    return [name for name in table.roles if name not in omitted]


def _compare_measure(measure: Measure, first: Bools, second: Bools) -> tuple[object, ...] | None:
    groups = [measure.values[members & ~np.isnan(measure.values)] for members in (first, second)]
    counts = np.array(list(map(len, groups)), float)
    if not counts.all():
        return None
    means = np.array([values.mean() for values in groups])
    difference = means[0] - means[1]
    if measure.level is None:
        squares = np.array([((values - mean) ** 2).sum() for values, mean in zip(groups, means, strict=True)])
        errors = squares / (counts - 1) / counts
        degrees = errors.sum() ** 2 / (errors**2 / (counts - 1)).sum()
        below = above = scipy.stats.t.ppf(UPPER_QUANTILE, degrees) * np.sqrt(errors.sum())
        effect = difference / np.sqrt(squares.sum() / (counts.sum() - 2)) if difference else 0.0
    else:
        low, high = compute_wilson_interval(means, counts)
        below, above = (
            np.hypot(means[0] - low[0], high[1] - means[1]),
            np.hypot(high[0] - means[0], means[1] - low[1]),
        )
        effect = 2 * (np.arcsin(np.sqrt(means[0])) - np.arcsin(np.sqrt(means[1])))
    interval = difference - below, difference + above
    return (
        measure.column,
        measure.level,
        *means,
        difference,
        *interval,
        effect,
        _describe_means(measure, means),
    )


def _describe_means(measure: Measure, means: Floats) -> str:
    if measure.level is not None:
        return f"{measure.column} is {measure.level} for {' against '.join(map(format_percent, means))}."
    if measure.is_date:
        return (
            f"{measure.column} averages "
            f"{' against '.join(str(np.datetime64(round(day), 'D')) for day in means)}."
        )
    texts = list(map(format_number, means))
    texts = texts if texts[0] != texts[1] else [f"{mean:,.7g}" for mean in means]
    return f"{measure.column} averages {' against '.join(texts)}."
