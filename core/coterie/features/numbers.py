"""Number and date columns as one array of floats, one table column a row, with NaN where missing."""

import numpy as np
import pandas as pd

from coterie.arrays import Floats
from coterie.features.scaling import compute_extremes
from coterie.messages import InputError, format_list

MAX_MAGNITUDE = 1e100
"""Past this, sums of squares approach floating-point overflow."""
EPOCH = np.datetime64(0, "us")
DAY = np.timedelta64(1, "D")


def read_numbers(frame: pd.DataFrame, numbers: list[str], dates: list[str]) -> tuple[Floats, list[str]]:
    """Return a new array of numbers, then dates in days; and the columns whose infinities became NaN."""
    part = frame[numbers]
    try:
        array = part.to_numpy(dtype=np.float64, na_value=np.nan, copy=True).T
    except ValueError, TypeError:
        array = np.array([_to_numbers(part[name]) for name in numbers])
    array = np.ascontiguousarray(
        np.vstack([array, *(_to_days(frame[name]) for name in dates)]) if dates else array
    )
    if not array.size:
        return array, []
    low, high = compute_extremes(array)
    infinite = np.flatnonzero(np.isinf(low) | np.isinf(high))
    if len(infinite):
        array[np.isinf(array)] = np.nan
        low, high = compute_extremes(array)
    if huge := [numbers[index] for index in np.flatnonzero(np.maximum(-low, high) > MAX_MAGNITUDE)]:
        raise InputError(
            f"Values in {format_list(huge)} go beyond {MAX_MAGNITUDE:g}, too large to measure distances "
            "with. Correct them, or ignore the column.",
            "huge-values",
        )
    return array, [numbers[index] for index in infinite]


def to_dates(days: Floats) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(EPOCH + np.round(days * 86_400).astype("timedelta64[s]"))


def _to_numbers(column: pd.Series) -> Floats:
    values = pd.to_numeric(column.astype(object), errors="coerce")
    return _require_parsed(column, values, "numbers").to_numpy(dtype=np.float64, na_value=np.nan)


def _to_days(column: pd.Series) -> Floats:
    dates = column
    if column.dtype.kind != "M":
        dates = _require_parsed(
            column, pd.to_datetime(column.astype(str), errors="coerce", format="ISO8601"), "dates"
        )
    return (dates.dt.tz_localize(None).to_numpy(dtype="datetime64[us]") - EPOCH) / DAY


def _require_parsed(column: pd.Series, values: pd.Series, expected_kind: str) -> pd.Series:
    unparsed = column[values.isna() & column.notna()]
    if len(unparsed):
        raise InputError(
            f"{column.name} should hold {expected_kind}, but holds {str(unparsed.iloc[0])[:40]!r}.",
            "wrong-kind",
        )
    return values
