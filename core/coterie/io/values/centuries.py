"""The century of two-digit years."""

import datetime as dt

import numpy as np

from coterie.arrays import Ints

DEFAULT_MAX_YEAR = 2049
# Years this close on both sides of a boundary belong to one range.
_MAX_YEAR_STEP, _MAX_AGE_STEP = 10, 4
_MAX_AGE = 110
# How far ahead a range of dates may start, and how far ahead one that includes the present may end.
_MAX_START_AHEAD, _MAX_END_AHEAD = 10, 40


def expand_years(years: np.ndarray, max_year: int) -> np.ndarray:
    """Give each year below 100 the latest century that does not put it after `max_year`."""
    return np.where(years < 100, max_year - (max_year - years) % 100, years)


def choose_max_year(short_years: Ints, is_past: bool) -> int:
    """Return the latest year that these two-digit years can mean. With `is_past`, none is in the future.

    The boundary between centuries must not cut a range of years in two: 45 beside 55 is 1945, and 55 beside
    25, 35 and 45 is 2055.
    """
    current_year = dt.datetime.now(dt.UTC).year
    max_year = current_year if is_past else DEFAULT_MAX_YEAR
    years = np.unique(expand_years(short_years, max_year))
    boundary_step = years[0] + 100 - years[-1]
    max_step = _MAX_AGE_STEP if is_past else _MAX_YEAR_STEP
    if boundary_step > max_step:
        is_remote = years[0] > current_year + _MAX_START_AHEAD
        return current_year + _MAX_START_AHEAD if is_remote else max_year
    # The latest years may be the start of the range, a century earlier, if a wider step precedes them.
    steps = np.diff(years)
    is_movable = years[1:] > current_year - (_MAX_AGE - 100) * is_past
    if (widest := (steps * is_movable).max()) > max_step:
        return min(int(years[(steps * is_movable).argmax() + 1]) - (int(widest) + 1) // 2, max_year)
    # Or the earliest years may be its end, a century later.
    end = int(years[steps.argmax()]) + 100
    if not is_past and steps.max() > 3 * _MAX_YEAR_STEP and end <= current_year + _MAX_END_AHEAD:
        return end + _MAX_YEAR_STEP
    return current_year
