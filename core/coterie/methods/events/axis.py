"""Recognising readings in time order, and splitting a table's rows into series."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.features.categories import encode_column
from coterie.features.numbers import read_numbers
from coterie.messages import InputError
from coterie.methods.events.seasons import DAY, HOUR
from coterie.tables.coordinates import find_coordinates
from coterie.tables.table import Table

MIN_READINGS = 30
"""A shorter series has no baseline."""
STEP_TOLERANCE = 0.12
"""Intervals within this fraction of the median are one step, as calendar months are."""
MIN_REGULARITY = 0.6
MIN_DEPENDENCE, MIN_IRREGULAR_DEPENDENCE = 0.2, 0.4
"""The rank autocorrelation that shows a column to be a reading, on a regular clock and without one."""
MAX_REPEATS = 4
"""With more rows than this to a timestamp, the rows are separate records."""
MAX_SWITCH_RATE = 0.2
"""A category that changes between more of the adjacent rows describes records, and not a machine's state."""
MAX_KEY_COLUMNS, MAX_TESTED_COLUMNS, MAX_TESTED_ROWS = 6, 12, 20_000
CLOCK_PATTERN = r"^(\d{1,2})(?::(\d\d)(?::(\d\d(?:\.\d+)?))?|\.(\d\d)\.(\d\d))$"
LAGS = (1, 2, 7)


@dataclass(frozen=True)
class TimeAxis:
    time: str
    keys: tuple[str, ...]
    """The columns whose values identify a series. Empty for a single series."""
    columns: tuple[str, ...]
    """The readings."""
    is_calendar: bool
    """False if the time is a plain number, such as a cycle count."""
    clock: str | None = None
    """The column with the time of day, where `time` has only the date."""

    @property
    def index_columns(self) -> list[str]:
        """The columns that say when and where a reading was taken."""
        return [self.time, *filter(None, [self.clock]), *self.keys]


@dataclass(frozen=True)
class _Evidence:
    regularity: float
    """The fraction of adjacent rows of a series that are one step apart."""
    repeats: float
    """The mean number of rows to a timestamp of a series."""
    dependences: Floats
    """By column, its highest rank autocorrelation beyond chance."""
    has_records: bool

    @property
    def strength(self) -> float:
        return self.regularity + float(self.dependences.mean()) / self.repeats

    @property
    def is_readings(self) -> bool:
        is_dependent = self.dependences > MIN_DEPENDENCE
        if self.regularity < MIN_REGULARITY:
            is_smooth = np.mean(self.dependences > MIN_IRREGULAR_DEPENDENCE) > 0.5
            return bool(is_smooth) and self.repeats <= MAX_REPEATS and not self.has_records
        if self.has_records:
            return bool(is_dependent.mean() > 0.5)
        return bool(is_dependent.any()) or len(is_dependent) == 1


def find_time_axis(
    table: Table, columns: list[str], time: str | None, within: str | None, is_forced: bool
) -> TimeAxis | None:
    """Return the axis along which the numeric `columns` are readings, or None if the rows are records."""
    table.require_columns([name for name in (time, within) if name is not None])
    if time is not None and table.get_kind(time) != "date" and table.frame[time].dtype.kind not in "iuf":
        raise InputError(
            f"time must name a column of dates or numbers, and {time} is neither.", "bad-setting"
        )
    times = [time] if time is not None else table.get_described_columns("date")
    readings = tuple(name for name in columns if name not in (time, within))
    if not is_forced and (coordinates := find_coordinates(table)) and set(readings) <= set(coordinates):
        return None
    if is_forced and not (times and readings):
        lacking = (
            "a column of numbers to judge" if times else "a date column. Name the time column with `time`"
        )
        raise InputError(f"Readings over time need {lacking}.", "no-time-axis")
    candidates = []
    for name in times[:MAX_KEY_COLUMNS] if readings else ():
        is_calendar = table.get_kind(name) == "date"
        clock = _find_clock(table, name) if is_calendar else None
        seconds = read_times(table, TimeAxis(name, (), (), is_calendar, clock))
        for keys in [(within,)] if within is not None else _list_keys(table, (name, clock), seconds):
            judged = tuple(column for column in readings if column not in (*keys, clock))
            axis = TimeAxis(name, keys, judged, is_calendar, clock)
            if (evidence := _collect_evidence(table, axis, seconds)) and (is_forced or evidence.is_readings):
                # A key must earn its place, since any split of a series is a series too.
                candidates.append((evidence.strength - 0.05 * len(keys), axis))
                if evidence.regularity > 0.95:
                    break
    if is_forced and not candidates:
        raise InputError(
            f"Readings over time need at least {MIN_READINGS} different times in a series.",
            "too-few-readings",
        )
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def find_default_time_axis(table: Table) -> TimeAxis | None:
    return find_time_axis(table, table.get_columns("number"), None, None, is_forced=False)


def read_times(table: Table, axis: TimeAxis) -> Floats:
    """Return seconds since the Unix epoch on the column's own clock, or its plain numbers. NaN if missing."""
    if not axis.is_calendar:
        return read_numbers(table.frame, [axis.time], [])[0][0]
    column = table.frame[axis.time]
    # Seasons follow the local clock, so a time zone is dropped and not converted.
    local = column.dt.tz_localize(None) if isinstance(column.dtype, pd.DatetimeTZDtype) else column
    seconds = (read_numbers(local.to_frame(), [], [axis.time])[0][0] * DAY).round(5)
    return seconds + _read_clock(table, axis.clock, len(seconds)) if axis.clock else seconds


def _read_clock(table: Table, name: str, row_count: int) -> Floats:
    """Return the seconds since midnight in the first cells of a column, and NaN where one is no time."""
    codes, texts = pd.factorize(table.get_cells(np.arange(row_count), [name])[name].astype("str"))
    parts = pd.Series(texts).str.strip().str.extract(CLOCK_PATTERN).astype(float)
    seconds = parts[0].where(parts[0] <= 24) * HOUR + parts[[1, 2, 3, 4]].fillna(0) @ [60, 1, 60, 1]
    return np.append(seconds, np.nan)[codes]


def _find_clock(table: Table, time: str) -> str | None:
    """Return the time of day beside column `time`, if that has repeated dates."""
    names, row_count = list(table.roles), min(len(table.frame), MIN_READINGS)
    if table.frame[time].is_unique or (table.frame[time].dt.normalize() < table.frame[time]).any():
        return None
    index = names.index(time)
    neighbours = [
        name
        for name in names[max(index - 1, 0) : index + 2]
        if name != time and table.roles[name] != "ignored"
    ]
    return next(
        (name for name in neighbours if np.isfinite(_read_clock(table, name, row_count)).mean() > 0.8), None
    )


def split_series(frame: pd.DataFrame, axis: TimeAxis, times: Floats) -> dict[tuple[str, ...], Ints]:
    """Return each series' row positions in time order. Ties go by a hash, so row order has no effect."""
    encoded = [encode_column(frame[key]) for key in axis.keys]
    rows, codes = _sort_rows(frame, axis, times)
    groups = np.split(rows, np.flatnonzero(np.diff(codes)) + 1) if len(rows) else []
    series = {tuple(column.levels[column.codes[group[0]]] for column in encoded): group for group in groups}
    return dict(sorted(series.items()))


def estimate_step(times: Floats) -> float:
    """Return the median interval between distinct sorted `times`, of which there must be two."""
    intervals = np.diff(times)
    return float(np.quantile(intervals[intervals > 0], 0.5, method="lower"))


def _sort_rows(
    frame: pd.DataFrame, axis: TimeAxis, times: Floats, limit: int | None = None
) -> tuple[Ints, Ints]:
    """Return the first `limit` rows that have a time, by series and time, and their series' codes."""
    codes = np.zeros(len(frame), np.int64)
    for key in axis.keys:
        column = encode_column(frame[key])
        codes = codes * len(column.levels) + column.codes
    rows = np.flatnonzero(~np.isnan(times))
    if limit and len(rows) > limit:
        # Selecting is linear, so only these rows and their ties are sorted and hashed.
        last_code = np.partition(codes[rows], limit - 1)[limit - 1]
        earlier, last = rows[codes[rows] < last_code], rows[codes[rows] == last_code]
        last_time = np.partition(times[last], index := limit - len(earlier) - 1)[index]
        rows = np.union1d(earlier, last[times[last] <= last_time])
    rows = rows[np.lexsort((times[rows], codes[rows]))]
    if ((np.diff(times[rows]) == 0) & (np.diff(codes[rows]) == 0)).any():
        hashes = pd.util.hash_pandas_object(frame[list(axis.columns)].take(rows), index=False).to_numpy()
        rows = rows[np.lexsort((hashes, times[rows], codes[rows]))]
    rows = rows[:limit]
    return rows, codes[rows]


def _list_keys(table: Table, time_columns: tuple[str | None, ...], times: Floats) -> list[tuple[str, ...]]:
    """Return no key, then each column and pair of columns that could identify series."""
    max_count = len(table.frame) / MIN_READINGS
    names = [
        name
        for name in table.get_described_columns("id", "category", "text", "number")
        if name not in time_columns and table.frame[name].dtype.kind != "f"
    ]
    counts = {name: table.frame[name].nunique() for name in names[: 4 * MAX_KEY_COLUMNS]}
    names = [name for name, count in counts.items() if 1 < count <= max_count]
    # A numeric code identifies series only where timestamps repeat.
    if pd.Index(times).is_unique:
        names = [name for name in names if table.get_kind(name) != "number"]
    names = sorted(names, key=lambda name: table.get_kind(name) == "number")[:MAX_KEY_COLUMNS]
    return [(), *combinations(names, 1), *combinations(names[:3], 2)]


def _collect_evidence(table: Table, axis: TimeAxis, times: Floats) -> _Evidence | None:
    rows, codes = _sort_rows(table.frame, axis, times, MAX_TESTED_ROWS)
    intervals, is_adjacent = np.diff(times[rows]), np.diff(codes) == 0
    is_first = np.r_[True, (intervals > 0) | ~is_adjacent][: len(rows)]
    lengths = pd.Series(codes[is_first]).value_counts().to_numpy()
    columns = list(axis.columns[:MAX_TESTED_COLUMNS])
    if not columns or lengths[lengths >= MIN_READINGS].sum() <= lengths.sum() / 2:
        return None
    step = float(np.median(intervals[is_adjacent & (intervals > 0)]))
    regularity = np.mean(np.abs(intervals[is_adjacent] / step - 1) <= STEP_TOLERANCE)
    values = pd.DataFrame(read_numbers(table.frame[columns].take(rows[is_first]), columns, [])[0].T)
    ranks = values.groupby(codes[is_first]).rank(pct=True)
    ranks = (ranks - ranks.groupby(codes[is_first]).transform("mean")).fillna(0).to_numpy()
    variances = np.maximum((ranks**2).sum(axis=0), 1e-12)
    correlations = np.max([(ranks[lag:] * ranks[:-lag]).sum(axis=0) / variances for lag in LAGS], axis=0)
    dependences = np.where(correlations > 3.5 / np.sqrt(len(ranks)), correlations, 0)
    descriptors = [
        name for name in table.get_columns("id", "category", "text") if name not in axis.index_columns
    ]
    has_records = any(
        np.mean(np.diff(pd.factorize(table.frame[name].take(rows))[0])[is_adjacent] != 0) > MAX_SWITCH_RATE
        for name in descriptors
    )
    return _Evidence(float(regularity), len(rows) / is_first.sum(), dependences, has_records)
