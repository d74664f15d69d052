"""Converting a wide table to series of equal length, interpolated and individually normalised."""

from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Param, Settings
from coterie.features.matrix import Features
from coterie.features.options import ORDER
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.methods.series.layout import MIN_STEPS, find_numbered_columns, select_step_columns

if TYPE_CHECKING:
    from coterie.tables.table import Table

UNITS = {
    "standard": "Standard score",
    "minmax": "Share of its range",
    "centre": "Less its mean",
    "none": "Value",
}
NORMALISING_SCALES = ("standard", "minmax")
"""The scales that remove each series' amplitude."""
# Automatic alignment is "calendar" if this share of the series covers this share of the time steps.
MIN_COVERING_SHARE, MIN_SPAN_SHARE = 0.9, 0.8

SERIES_PARAMS = (
    Param(
        "scale",
        "Normalise each series",
        str,
        "auto",
        "Standard (the automatic choice) and min-max compare shape alone; centre keeps the size of the "
        "swings; none keeps the level too.",
        choices=("auto", *UNITS),
    ),
    Param(
        "align",
        "Unequal lengths",
        str,
        "auto",
        "Keep the calendar and hold a series level beyond its ends, or stretch each over the whole axis.",
        choices=("auto", "calendar", "stretch"),
    ),
    Param("first", "First step", str, None, "The column where the series start."),
    Param("last", "Last step", str, None, "The column where the series end."),
    ORDER,
)


def prepare_series(table: Table, settings: Settings) -> Features:
    names = select_step_columns(table, settings["first"], settings["last"])
    raw_values = _read_values(table, names)
    is_observed = ~np.isnan(raw_values)
    spans = len(names) - is_observed.argmax(axis=1) - is_observed[:, ::-1].argmax(axis=1)
    align = settings["align"]
    if align == "auto":
        align = (
            "calendar" if np.mean(spans >= MIN_SPAN_SHARE * len(names)) >= MIN_COVERING_SHARE else "stretch"
        )
    scale = "standard" if settings["scale"] == "auto" else settings["scale"]
    state: State = {"columns": names, "scale": scale, "align": align}
    values, rows = _resample_and_scale(raw_values, state)
    if len(rows) < 2 or (values == values[0]).all():
        raise InputError(
            f"There is nothing to compare: it takes two series that differ, each with {MIN_STEPS} "
            "readings or more that are not all the same.",
            "nothing-varies",
        )

    notices = []
    used = set(names)
    if unused := [name for name in table.get_columns("number") if name not in used]:
        text = f"The series run from {names[0]} to {names[-1]}. Not used: {format_list(unused)}."
        notices.append(Notice(text, "columns-unused"))
    if not (find_numbered_columns(table) or settings["first"] or settings["last"]):
        text = f"No columns are named like times, so {format_list(names)} were taken as steps, in that order."
        notices.append(Notice(text, "steps-assumed"))
    if missing_count := int((spans - is_observed.sum(axis=1))[rows].sum()):
        notices.append(
            Notice(f"Bridged {format_count(missing_count, 'gap')} with straight lines.", "gaps-filled")
        )
    if short_count := np.count_nonzero(spans[rows] < len(names)):
        treatment = "stretched to full length" if align == "stretch" else "held level beyond their ends"
        notices.append(
            Notice(f"Series that start late or end early ({short_count:,}) were {treatment}.", align)
        )
    if dropped_count := len(raw_values) - len(rows):
        text = (
            f"Left out {format_count(dropped_count, 'series', 'series')}: flat, or under {MIN_STEPS} "
            "readings."
        )
        notices.append(Notice(text, "series-left-out"))
    is_indicator = np.zeros(len(names), bool)
    return Features(
        values, rows, tuple(names), tuple(names), is_indicator, "euclidean", state, tuple(notices)
    )


def transform_series(state: State, table: Table) -> tuple[Floats, Ints]:
    """Return new series under the fitted preparation `state`, and their row indices.

    A table of another period, which has none of the fitted columns, is resampled to the fitted length.
    """
    names = state["columns"]
    if not set(names) & set(table.roles):
        return _resample_and_scale(_read_values(table, select_step_columns(table, None, None)), state)
    if missing_names := [name for name in names if name not in table.roles]:
        raise InputError(
            f"{table.name} lacks {format_list(missing_names)}, which the analysis was fitted on.",
            "missing-column",
        )
    return _resample_and_scale(_read_values(table, names), state)


def standardise_rows(values: Floats) -> Floats:
    """Return each row with mean 0 and standard deviation 1. A constant row becomes all zero."""
    centred = values - values.mean(axis=1, keepdims=True)
    deviation = centred.std(axis=1, keepdims=True)
    return centred / np.where(deviation > 0, deviation, 1)


def _read_values(table: Table, names: list[str]) -> Floats:
    from coterie.features.numbers import read_numbers

    return np.ascontiguousarray(read_numbers(table.frame, names, [])[0].T)


def _resample_and_scale(raw_values: Floats, state: State) -> tuple[Floats, Ints]:
    step_count, scale = len(state["columns"]), state["scale"]
    rows = np.flatnonzero(np.count_nonzero(~np.isnan(raw_values), axis=1) >= MIN_STEPS)
    raw_values, same_length = raw_values[rows], raw_values.shape[1] == step_count
    values = raw_values if same_length else np.empty((len(raw_values), step_count))
    for row in np.flatnonzero(np.isnan(raw_values).any(axis=1) | (not same_length)):
        observed = np.flatnonzero(~np.isnan(raw_values[row]))
        bounds = observed[[0, -1]] if state["align"] == "stretch" else (0, raw_values.shape[1] - 1)
        values[row] = np.interp(
            np.linspace(bounds[0], bounds[1], step_count), observed, raw_values[row, observed]
        )
    if scale in NORMALISING_SCALES:
        # A constant series cannot be normalised.
        varies = np.ptp(values, axis=1) > 0
        values, rows = values[varies], rows[varies]
    return scale_series(values, scale), rows


def scale_series(values: Floats, scale: str) -> Floats:
    """Return each row normalised by `scale`, a key of `UNITS`. For "minmax", no row may be constant."""
    if scale == "none":
        return values
    if scale == "centre":
        return values - values.mean(axis=1, keepdims=True)
    if scale == "minmax":
        values = (values - values.min(axis=1, keepdims=True)) / np.ptp(values, axis=1, keepdims=True)
    # Rounding makes series that differ only in offset and scale exact duplicates.
    return (values if scale == "minmax" else standardise_rows(values)).round(10)
