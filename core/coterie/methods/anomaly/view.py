"""The detectors' input: the prepared features, adjusted so that only anomalous rows are outliers.

The feature order is: numbers, the other prepared features, then one for each rarity and each date.
"""

import calendar
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints, State
from coterie.engine.threads import limit_blas_threads
from coterie.features import scaling
from coterie.features.categories import BLANK, EncodedColumn, encode_column
from coterie.features.encoding import transform
from coterie.features.matrix import Features
from coterie.features.numbers import read_numbers
from coterie.kernels.points import Points, build_points
from coterie.messages import InputError, Notice, format_count
from coterie.methods.anomaly.base import get_substate, map_blocks, prefix_keys
from coterie.methods.anomaly.currencies import Currencies, compute_factors, list_currency_notices
from coterie.methods.anomaly.gaussians import (
    VARIANCE_FLOOR,
    compute_conditionals,
    compute_variance_floors,
    select_gaussians,
)
from coterie.methods.anomaly.rarity import compute_rarity, fit_rarity, get_level_indices
from coterie.methods.anomaly.reference import compute_typical_variance, sample_inliers
from coterie.tables.rare_sentinels import restore_sentinels, select_rare_sentinels
from coterie.tables.table import Table

TRIM_DEVIATIONS = 10.0
"""A value this many standard deviations out is excluded from its column's spread, which it would dominate."""
CLIP_DEVIATIONS = 1e12
"""Values are clipped to this many standard deviations of their column."""
MIN_GROUP_ROWS = 5
MAX_DATE_SPANS = 5.0
"""A date is anomalous beyond this many spans of the table's dates. A span is at least a year."""
MAX_COMPONENTS = 16
IMPUTATION_ITERATIONS = 6
REFERENCE_QUANTILES = (0.05, 0.5, 0.95)
CALENDAR_UNITS = {
    "hour": (24, [f"hour {hour:02}" for hour in range(24)]),
    "weekday": (1, [calendar.day_name[(day + calendar.THURSDAY) % 7] for day in range(7)]),
}
"""By unit: the steps per day, and their names starting from the Unix epoch."""


@dataclass(frozen=True)
class View:
    state: State
    points: Points
    notices: tuple[Notice, ...]


def fit_view(
    table: Table, features: Features, within: str | None, currencies: Currencies | None = None
) -> View:
    """Fit the view on `features`. With `within`, numbers are standardised in each group of that column."""
    prepared = features.state
    date_columns = prepared["dates"]
    # Dates are excluded as features: otherwise all of next month's rows would be anomalous.
    excluded = {within, *date_columns} if set(features.sources) - {within, *date_columns} else {within}
    if currencies and set(features.sources) - excluded - set(currencies["foreign"]):
        excluded |= set(currencies["foreign"])
    kept = np.flatnonzero([source not in excluded for source in features.sources])
    if not len(kept):
        raise InputError(f"No column besides {within} is left to judge the rows by.", "no-usable-column")
    sources = [features.sources[index] for index in kept]
    numbers = [name for name in prepared["numbers"] if name not in excluded]
    state: State = {"within": within, "kept": kept, "numbers": numbers, "dates": date_columns}
    state["sentinels"] = select_rare_sentinels(table, numbers)
    state["currencies"] = currencies
    feature_values, frame = read_view_rows(state, prepared, table, features.rows, features.values)
    notices = [*_fit_groups(state, table, frame), *list_currency_notices(currencies, frame)]
    groups, global_group = get_group_indices(state, frame), len(state["groups"])
    is_missing = get_missing_mask(state, frame)
    _fit_spreads(state, feature_values, is_missing, groups)
    if currencies and currencies["is_mixed"]:
        _restore_sizes(state, features.values, [name in currencies["amounts"] for name in numbers])

    category_columns = [entry["column"] for entry in prepared["categories"] if entry["column"] != within]
    state["rare"] = [[name, "level"] for name in category_columns]
    state["rare"] += [[name, unit] for name in date_columns for unit in CALENDAR_UNITS]
    for index, (name, unit) in enumerate(state["rare"]):
        state |= prefix_keys(
            f"rare {index}", fit_rarity(encode_levels(frame, name, unit), groups, global_group)
        )
    state["date_range"] = scaling.compute_quantiles(
        read_numbers(frame, [], date_columns)[0], list(REFERENCE_QUANTILES)
    )
    state["sources"] = [*sources, *(name for name, _ in state["rare"]), *date_columns]
    indicator_blocks = [np.flatnonzero(np.array(sources) == name) for name in category_columns]
    state["marks"] = [block.tolist() for block in indicator_blocks]
    derived = np.arange(len(kept), len(state["sources"]))
    categories = (*indicator_blocks, *derived[:, None])

    state["height"] = 1.0
    values = _assemble_features(state, feature_values, frame, groups)
    is_complete = ~is_missing.any(axis=1)
    training = values[is_complete] if len(values) > is_complete.sum() >= max(20, len(values) / 4) else values
    points = Points(
        training, np.ones(len(training), np.int64), np.arange(len(training)), "euclidean", categories
    )
    rows = sample_inliers(points, 0)[0]
    state["height"] = compute_typical_variance(rows, points) ** 0.5
    rows[:, derived] *= state["height"]
    values[:, derived] *= state["height"]
    floors = compute_variance_floors(rows, points, VARIANCE_FLOOR / 4, VARIANCE_FLOOR)
    with limit_blas_threads():
        state |= prefix_keys("shapes", select_gaussians(rows, floors, MAX_COMPONENTS, 0))
    number_count = len(numbers)
    state["usual"] = scaling.compute_quantiles(
        _mask_imputed(values[:, :number_count], is_missing), list(REFERENCE_QUANTILES)
    )
    if within is not None:
        # Each group was centred on its own median, which is the value that a reason must quote.
        state["usual"] = np.sort(state["usual"] * [1, 0, 1], axis=1)
    _impute_missing(state, values, is_missing)
    return View(state, build_points(values, features.metric, categories), tuple(notices))


def read_view_rows(
    state: State, prepared: State, table: Table, rows: Ints, features: Floats
) -> tuple[Floats, pd.DataFrame]:
    """Return the features and cells of `rows`, with amounts on the scale of the main currency.

    Rare sentinels, which imputation hides, are numbers again.
    """
    frame = table.frame if np.array_equal(rows, np.arange(len(table.frame))) else table.frame.take(rows)
    frame, changed = restore_sentinels(table, rows, frame, state.get("sentinels", {}))
    complete_frame, currencies = frame, state.get("currencies")
    if amounts := [name for name in state["numbers"] if currencies and name in currencies["amounts"]]:
        cells, factors = read_numbers(frame, amounts, [])[0], compute_factors(currencies, frame, amounts).T
        changed = np.union1d(changed, np.flatnonzero(factors[0] != 1)).astype(np.int64)
        # `transform` may drop a row with a missing value, so one of an unknown currency keeps its own.
        complete_frame = frame.assign(
            **dict(zip(amounts, cells / np.nan_to_num(factors, nan=1), strict=True))
        )
        frame = frame.assign(**dict(zip(amounts, cells / factors, strict=True)))
    if len(changed):
        features = features.copy()
        features[changed] = transform(
            prepared, replace(table, frame=complete_frame.take(changed), original=None)
        )[0]
        # Imputation starts from the centre, which the unconverted amount may be far from.
        for index, name in enumerate(state["numbers"]):
            if name in amounts:
                features[np.isnan(factors[0]), state["kept"][index]] = (
                    prepared["medians"][state["kept"][index]] * prepared["weights"][state["kept"][index]]
                )
    return features, frame


def transform_view(state: State, features: Floats, frame: pd.DataFrame) -> Floats:
    """Return the view's features for any rows, given as prepared features and as cells."""
    values = _assemble_features(state, features, frame, get_group_indices(state, frame))
    _impute_missing(state, values, get_missing_mask(state, frame))
    return values


def to_original_units(state: State, prepared: State, numbers: Floats, groups: Ints) -> Floats:
    """Convert the view's numeric features, for rows in `groups`, to the table's own units."""
    kept = state["kept"][: len(state["numbers"])]
    scaled = np.zeros((len(prepared["weights"]), len(numbers)))
    scaled[kept] = (
        (numbers * state["spreads"][groups] + state["centres"][groups]) / prepared["weights"][kept]
    ).T
    return scaling.invert_scaling(cast("scaling.ScalingState", prepared), scaled)[kept].T


def get_group_indices(state: State, frame: pd.DataFrame) -> Ints:
    """Return each row's group index. Small and unseen groups get the last, which is the whole table."""
    if state["within"] is None:
        return np.zeros(len(frame), np.int64)
    return get_level_indices(encode_column(frame[state["within"]]), state["groups"])


def get_missing_mask(state: State, frame: pd.DataFrame) -> Bools:
    """Return a mask of the missing numeric cells, rows by columns."""
    return np.isnan(read_numbers(frame, state["numbers"], [])[0]).T


def encode_levels(frame: pd.DataFrame, name: str, unit: str) -> EncodedColumn:
    """Encode column `name` by category if `unit` is "level", else by that unit of CALENDAR_UNITS."""
    if unit == "level":
        return encode_column(frame[name])
    steps_per_day, names = CALENDAR_UNITS[unit]
    # The epsilon keeps a time on the hour from rounding down into the previous hour.
    codes = np.floor(read_numbers(frame, [], [name])[0][0] * steps_per_day + 1e-8) % len(names)
    return EncodedColumn(np.nan_to_num(codes, nan=len(names)).astype(np.int64), [*names, BLANK])


def _fit_groups(state: State, table: Table, frame: pd.DataFrame) -> list[Notice]:
    state["groups"] = []
    if (within := state["within"]) is None:
        return []
    table.require_columns([within])
    column = encode_column(frame[within])
    sizes = pd.Series(np.bincount(column.codes, minlength=len(column.levels))).groupby(column.levels).sum()
    state["groups"] = sizes.index[sizes >= MIN_GROUP_ROWS].tolist()
    if not state["groups"]:
        raise InputError(
            f"No value of {within} has {MIN_GROUP_ROWS} rows, so it gives no groups to compare within.",
            "groups-too-small",
        )
    if not (ungrouped_count := int(sizes[sizes < MIN_GROUP_ROWS].sum())):
        return []
    counted_rows = format_count(ungrouped_count, "row")
    text = f"Compared {counted_rows} with the whole table: their {within} has too few rows."
    return [Notice(text, "small-groups")]


def _fit_spreads(state: State, features: Floats, is_missing: Bools, groups: Ints) -> None:
    """Store each group's centre and divisor for each number. A column keeps its prepared scale."""
    columns, group_count = (
        _mask_imputed(features[:, state["kept"][: is_missing.shape[1]]], is_missing),
        len(state["groups"]),
    )
    (means, deviations), (low, high) = scaling.compute_moments(columns), scaling.compute_extremes(columns)
    sizes = np.where(deviations > 0, deviations, 1.0)
    centres, spreads = np.tile(means, (group_count + 1, 1)), np.ones((group_count + 1, len(columns)))
    for index in np.flatnonzero(
        np.maximum(high - means, means - low) > TRIM_DEVIATIONS * deviations
    ).tolist():
        trimmed = _trim_outliers(columns[index, ~is_missing[:, index]])
        centres[:, index], spreads[:, index] = trimmed.mean(), trimmed.std() / sizes[index] or 1.0
    for index, column in enumerate(columns if group_count else ()):
        is_known = ~is_missing[:, index]
        centre, spread = _compute_group_statistics(pd.Series(column[is_known]), groups[is_known], group_count)
        np.copyto(centres[:-1, index], centre, where=~np.isnan(centre))
        np.copyto(spreads[:-1, index], spread / sizes[index], where=spread > 0)
    state |= {"centres": centres, "spreads": spreads, "sizes": sizes}


def _restore_sizes(state: State, features: Floats, is_converted: list[bool]) -> None:
    """Give converted amounts their prepared scale again, which the conversion of large ones has shrunk."""
    for index in np.flatnonzero(is_converted).tolist():
        size = features[:, state["kept"][index]].std() or 1.0
        state["spreads"][:, index] *= state["sizes"][index] / size
        state["sizes"][index] = size


def _mask_imputed(numbers: Floats, is_missing: Bools) -> Floats:
    """Return `numbers` transposed, with NaN in place of each imputed value."""
    columns = numbers.T.copy()
    columns[is_missing.T] = np.nan
    return columns


def _trim_outliers(column: Floats) -> Floats:
    """Repeatedly drop values beyond TRIM_DEVIATIONS, unless that would leave `column` constant."""
    while True:
        trimmed = column[np.abs(column - column.mean()) <= TRIM_DEVIATIONS * column.std()]
        if len(trimmed) == len(column) or not np.ptp(trimmed):
            return column
        column = trimmed


def _compute_group_statistics(column: pd.Series, groups: Ints, group_count: int) -> tuple[Floats, Floats]:
    """Return each group's median and robust spread, inflated for the uncertainty of small groups."""
    grouped = column.groupby(groups)
    offsets = (column - grouped.transform("median")).abs().groupby(groups)
    spread = (grouped.quantile(0.75) - grouped.quantile(0.25)) / 1.349
    spread = spread.where(spread > 0, offsets.mean() * 1.253) * (1 + 10 / grouped.size())
    return grouped.median().reindex(range(group_count)).to_numpy(), spread.reindex(
        range(group_count)
    ).to_numpy()


def _assemble_features(state: State, features: Floats, frame: pd.DataFrame, groups: Ints) -> Floats:
    kept, number_count = state["kept"], len(state["numbers"])
    values = np.empty((len(features), len(state["sources"])))
    values[:, : len(kept)] = features if len(kept) == features.shape[1] else features[:, kept]
    numbers, group_indices = values[:, :number_count], groups if state["groups"] else 0
    numbers -= state["centres"][group_indices]
    numbers /= state["spreads"][group_indices]
    np.clip(numbers, -CLIP_DEVIATIONS * state["sizes"], CLIP_DEVIATIONS * state["sizes"], out=numbers)
    for index, (name, unit) in enumerate(state["rare"]):
        values[:, len(kept) + index] = compute_rarity(
            get_substate(state, f"rare {index}"), encode_levels(frame, name, unit), groups
        )[0]
    if state["dates"]:
        first, median, last = state["date_range"].T[:, :, None]
        spans = np.abs(read_numbers(frame, [], state["dates"])[0] - median) / np.maximum(last - first, 365)
        values[:, -len(spans) :] = np.log(np.fmax(spans / MAX_DATE_SPANS, 1)).T
    values[:, len(kept) :] *= state["height"]
    return values


def _impute_missing(state: State, values: Floats, is_missing: Bools) -> None:
    """Impute missing values in place with their conditional means. A median could be a joint outlier."""
    gaussians, number_count = get_substate(state, "shapes"), is_missing.shape[1]
    missing_counts = is_missing.sum(axis=1)
    for iteration in range(IMPUTATION_ITERATIONS):
        rows = np.flatnonzero(missing_counts > min(iteration, 1))
        if not len(rows):
            return
        expected = map_blocks(lambda block: compute_conditionals(gaussians, block)[0], values[rows])
        # A row's missing values share one step, since each update assumes that the others are fixed.
        steps = (expected - values[rows])[:, :number_count] * is_missing[rows] / missing_counts[rows, None]
        # Single precision drops the last digits, which vary with a row's index in a matrix product.
        values[rows, :number_count] += steps.astype(np.float32)
