"""Panel data: lines of (id, time, value) as one row for each id, with its readings in time order."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.declarations import Param, Settings
from coterie.io.limits import check_shape
from coterie.io.values.months import HOMONYMS, MONTH_PATTERN, MONTHS
from coterie.messages import InputError, Notice, format_count
from coterie.tables.reshaping.base import (
    Reshape,
    ReshapeResult,
    build_keyed_table,
    declare_column_param,
    find_matching_name,
    format_level,
    group_rows,
    read_float_columns,
)
from coterie.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

TIME_PATTERNS = "time|timestamp|date|ds|t|step|period", "year|quarter|month|week|day|hour"
MIN_READINGS = 3
MIN_SHARED_DENSITY = 0.1
"""Series share a time axis if their readings fill at least this fraction of the id-by-time matrix."""
MAX_RESAMPLED_STEPS = 1000


class Panel(Reshape):
    id = "panel"
    title = "Readings to series"
    summary = "Gives each id a row, and each time a column, in time order."
    position = 25
    params = (
        declare_column_param(
            "id", "One series for each", "The column that says whose reading a line is.", required=True
        ),
        declare_column_param("time", "Time", "Dates, numbers, or periods such as 2024-Q1.", required=True),
        declare_column_param("value", "Value", "What was measured.", "number", required=True),
        Param(
            "combine",
            "Repeated readings",
            str,
            "mean",
            "How lines of one id and time combine. Under sum, a time with no line is 0; else it is a gap.",
            choices=("mean", "sum"),
        ),
    )

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        inferred = dict(explicit)

        def list_unassigned(*roles: Any) -> list[str]:
            return [name for name in table.get_columns(*roles) if name not in inferred.values()]

        time_candidates = list_unassigned("number", "category", "id")
        if (
            time := inferred.get("time")
            or next(iter(list_unassigned("date")), None)
            or find_matching_name(time_candidates, *TIME_PATTERNS)
        ):
            inferred["time"] = time
            numbers = list_unassigned("number")
            keys = [*list_unassigned("id", "category", "text"), *numbers[: len(numbers) > 1]]
            if key := inferred.get("id") or _infer_id_column(table, keys, time):
                inferred["id"] = key
        if numbers := list_unassigned("number"):
            inferred.setdefault(
                "value", find_matching_name(numbers, "value|y|sales|amount|count") or numbers[0]
            )
        return inferred

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        import pandas as pd

        key, time, value, combine = (settings[param.name] for param in self.params)
        if len({key, time, value}) < 3:
            raise InputError(
                f"id, time and value must be three different columns, not {key}, {time} and {value}.",
                "bad-setting",
            )
        time_ranks, time_coordinates, names = _rank_times(table.frame[time])
        has_no_id = table.frame[key].isna().to_numpy()
        rows = np.flatnonzero(~has_no_id & (time_ranks >= 0))
        if not len(rows):
            raise InputError(f"No line has both a {key} and a {time}.", "no-rows")
        link, first_rows = group_rows(table, key, rows)
        readings = pd.Series(read_float_columns(table, [value]).to_numpy()[rows, 0]).replace(
            [np.inf, -np.inf], np.nan
        )
        cells = readings.groupby(link[rows] * len(names) + time_ranks[rows]).agg(combine)
        text = f"Read {format_count(len(rows), 'line')} as the {value} of each {key} by {time}."
        if len(cells) < len(rows):
            text += f" Lines of one {key} and {time} were combined by their {combine}."
        if combine == "sum" or len(cells) >= MIN_SHARED_DENSITY * len(first_rows) * len(names):
            check_shape("The table of series", len(first_rows), len(names) + 1)
            matrix = np.full((len(first_rows), len(names)), 0.0 if combine == "sum" else np.nan)
            matrix.flat[cells.index.to_numpy()] = cells.to_numpy()
        else:
            series_indices, ranks = np.divmod(cells.dropna().index.to_numpy(), len(names))
            matrix = _resample_spans(
                series_indices, time_coordinates[ranks], cells.dropna().to_numpy(), len(first_rows)
            )
            names = [f"step {step + 1}" for step in range(matrix.shape[1])]
            text += f" They share few times, so each was read at {len(names):,} even steps of its own span."
        left_out = {
            f"no {key}": np.flatnonzero(has_no_id),
            f"no {time}": np.flatnonzero(~has_no_id & (time_ranks < 0)),
        }
        notices = [Notice(text, "reshaped")]
        if dropped_count := len(table.frame) - len(rows):
            notices.append(
                Notice(
                    f"Left out {format_count(dropped_count, 'line')}: no {key} or {time}.", "lines-left-out"
                )
            )
        values, reasons = pd.DataFrame(matrix, columns=names), [f"{value} at this {time}."] * len(names)
        return ReshapeResult(
            build_keyed_table(table, [key], first_rows, values, reasons, notices), link, left_out
        )


def _infer_id_column(table: Table, names: list[str], time: str) -> str | None:
    """Return the column with the most distinct (value, time) pairs, of those whose values recur over time."""
    frame, pair_counts = table.frame, {}
    for name in names:
        pair_count = len(frame[[name, time]].drop_duplicates())
        if pair_count >= max(len(frame) / 2, MIN_READINGS * frame[name].nunique()):
            pair_counts[name] = pair_count
    return max(pair_counts, key=pair_counts.__getitem__, default=None)


def _rank_times(cells: pd.Series) -> tuple[Ints, Floats, list[str]]:
    """Return each line's time rank, or -1, and each rank's coordinate on the time axis and its name."""
    import pandas as pd

    is_ordered = cells.dtype.kind in "fiuM"
    codes, values = pd.factorize(cells if is_ordered else cells.astype("str"), sort=True)
    if is_ordered:
        coordinates = (values - values.min()).total_seconds() if cells.dtype.kind == "M" else values
        return codes, np.asarray(coordinates, np.float64), [format_level(value) for value in values.tolist()]
    periods = [_parse_period(text, str(cells.name)) for text in values]
    order = sorted(range(len(periods)), key=periods.__getitem__)
    return np.append(np.argsort(order), -1)[codes], np.arange(len(order), dtype=float), list(values[order])


def _parse_period(text: str, name: str) -> tuple[int, ...]:
    """Return a sort key for "W7", "March", "Q1 2024", "2024-W07" or "09:30"."""
    numbers = re.findall(r"\d{1,9}", text)
    years = [int(digits) for digits in numbers if len(digits) == 4]
    parts = [int(digits) for digits in numbers if len(digits) != 4]
    # Beside a number that counts the steps, as in "set 3" or "gen 12", such a word is no month.
    if (month := re.search(rf"\b{MONTH_PATTERN}(?![a-z])", text.lower())) and not (
        parts and month[0] in HOMONYMS
    ):
        parts.append(MONTHS[month[0]])
    if not re.fullmatch(r"\d\d?(:\d\d)+", text) and (len(years) > 1 or len(parts) > 1 or not years + parts):
        raise InputError(f"{name} cannot be put in time order: it holds {text[:40]!r}.", "wrong-kind")
    return (*years, *parts)


def _resample_spans(series_indices: Ints, times: Floats, values: Floats, series_count: int) -> Floats:
    """Resample each series at even steps of its own time span. A series with too few readings stays NaN.

    The readings must be sorted by series, then by time.
    """
    sizes = np.bincount(series_indices, minlength=series_count)
    step_count = int(np.clip(np.quantile(sizes, 0.9), MIN_READINGS, MAX_RESAMPLED_STEPS))
    check_shape("The table of series", series_count, step_count + 1)
    matrix = np.full((series_count, step_count), np.nan)
    for row, (size, stop) in enumerate(zip(sizes, np.cumsum(sizes), strict=True)):
        if size >= MIN_READINGS:
            span = slice(stop - size, stop)
            matrix[row] = np.interp(
                np.linspace(times[span][0], times[span][-1], step_count), times[span], values[span]
            )
    return matrix
