"""The drift baseline: counts that describe the fitted rows, and store none of them."""

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints, State
from coterie.features.categories import BLANK, OTHER, choose_levels, encode_column
from coterie.features.numbers import read_numbers
from coterie.features.scaling import compute_quantiles

MAX_BINS, ROWS_PER_BIN = 20, 5
SUMMARY_QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95]
MAX_ROWS = 200_000
"""Enough to measure any share to a third of a percentage point."""


def subsample_rows(rows: Ints) -> Ints:
    """Return `rows`, or a sorted uniform sample of `MAX_ROWS` of them."""
    if len(rows) <= MAX_ROWS:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, MAX_ROWS, replace=False))


def build_column_baseline(frame: pd.DataFrame, prepared: State) -> State:
    """Summarise the fitted rows in `frame`. `prepared` names the columns that were used."""
    dates = [*prepared["dates"], *(entry["column"] for entry in prepared["cycled"])]
    numbers = [*prepared["numbers"], *prepared.get("coordinate_columns", ())]
    categories = {}
    for entry in prepared["categories"]:
        levels = [
            level for level in choose_levels(encode_column(frame[entry["column"]]))[0] if level != OTHER
        ]
        levels = list(dict.fromkeys([*levels, BLANK, OTHER]))
        categories[entry["column"]] = {
            "levels": levels,
            "counts": count_levels(frame[entry["column"]], levels),
        }
    return {
        "rows": len(frame),
        "numbers": numbers,
        "spread": build_histograms(read_numbers(frame, numbers, [])[0]),
        "dates": dates,
        "days": compute_quantiles(read_numbers(frame, [], dates)[0], [0, 1]) // 1,
        "categories": categories,
        "texts": {entry["column"]: int(frame[entry["column"]].isna().sum()) for entry in prepared["texts"]},
    }


def build_histograms(columns: Floats) -> State:
    """Build a cumulative histogram of each row of `columns`, which holds one table column.

    Each edge appears twice, just below and just above its quantile, so that tied values are counted
    separately.
    """
    bins = int(np.clip(columns.shape[1] // ROWS_PER_BIN, 2, MAX_BINS))
    all_quantiles = compute_quantiles(columns, [*SUMMARY_QUANTILES, *np.arange(1, bins) / bins])
    summary, inner = all_quantiles[:, : len(SUMMARY_QUANTILES)], all_quantiles[:, len(SUMMARY_QUANTILES) :]
    # The tolerance is wide enough for a number that has since been rounded to single precision.
    width = summary[:, -1:] - summary[:, :1]
    tolerance = np.maximum(
        np.minimum(1e-6 * np.abs(inner), np.where(width > 0, 1e-3 * width, np.inf)), 1e-300
    )
    edges = np.sort(np.hstack([inner - tolerance, inner + tolerance]), axis=1)
    return {"edges": edges, "summary": summary, "below": count_cumulative(columns, edges)}


def count_cumulative(columns: Floats, edges: Floats) -> Ints:
    """Count each column's values up to each edge, and last its non-missing values."""
    counts = np.empty((len(edges), edges.shape[1] + 1), np.int64)
    for index, (sorted_values, column_edges) in enumerate(zip(np.sort(columns, axis=1), edges, strict=True)):
        counts[index] = np.searchsorted(sorted_values, np.append(column_edges, np.inf), "right")
    return counts


def count_levels(cells: pd.Series, levels: list[str]) -> Ints:
    """Count `cells` by level. Values that are not in `levels` count as `OTHER`."""
    column, level_index = encode_column(cells), {level: index for index, level in enumerate(levels)}
    indices = np.array([level_index.get(level, level_index[OTHER]) for level in column.levels])
    return np.bincount(indices[column.codes], minlength=len(levels))
