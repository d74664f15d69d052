"""Maps whose axes are a table's own columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.features.numbers import read_numbers
from coterie.messages import InputError
from coterie.plotting.geography import is_polar, project_mercator, project_polar
from coterie.plotting.map_data import Map, build_map
from coterie.plotting.scales import Scale
from coterie.tables.reshaping.base import format_level
from coterie.tables.table import Table

MAX_LEVELS = 30
OTHER_LEVEL = "(other)"
JITTER = 0.32
MISSING_OFFSET = 0.1
"""Rows without a value are drawn this share of the axis below its lowest value."""


def list_axis_columns(table: Table) -> list[str]:
    """Return the columns that can be an axis: those with numbers, dates or levels, in use or not."""
    return [
        name
        for name, dtype in table.frame.dtypes.items()
        if table.roles[name] not in ("id", "text", "vector") and not hasattr(dtype, "pyarrow_dtype")
    ]


def list_leading_axes(table: Table, count: int, preferred: Sequence[str] = ()) -> list[str]:
    """Return `count` columns to chart first: the `preferred`, then the numbers in use, then any others."""
    allowed = set(columns := list_axis_columns(table))
    ordered = dict.fromkeys(
        [*preferred, *table.get_columns("number"), *table.get_columns("date", "category"), *columns]
    )
    return [name for name in ordered if name in allowed][:count]


def fit_scale(table: Table, name: str) -> Scale:
    """Return the scale of a column. Of more than `MAX_LEVELS` levels, the rare ones share a position."""
    table.require_columns([name])
    if name not in list_axis_columns(table):
        raise InputError(
            f"{name} cannot be an axis, since its role is {table.roles[name]}. Choose a column of numbers, "
            "dates or categories.",
            "wrong-kind",
        )
    column = table.frame[name]
    if column.dtype.kind == "M":
        return Scale("date")
    if column.dtype.kind in "fiu" and (table.roles[name] != "category" or column.nunique() > MAX_LEVELS):
        return Scale("number")
    counts = column.value_counts()
    frequent = counts.index[counts > 0].tolist()
    ordered = sorted(
        frequent[:MAX_LEVELS],
        key=lambda level: (0, level) if isinstance(level, int | float) else (1, str(level)),
    )
    return Scale(
        "category",
        (*dict.fromkeys(map(format_level, ordered)), *[OTHER_LEVEL] * (len(frequent) > MAX_LEVELS)),
    )


def read_positions(table: Table, name: str, scale: Scale) -> Floats:
    """Return each row's position on `scale`. It is NaN for a missing value, or a level that it lacks."""
    if scale.kind != "category":
        return read_numbers(table.frame, *(([], [name]) if scale.kind == "date" else ([name], [])))[0][0]
    codes, levels = table.frame[name].factorize()
    index_by_level = {level: index for index, level in enumerate(scale.levels)}
    other_index = index_by_level.get(OTHER_LEVEL, np.nan)
    indices = [index_by_level.get(format_level(level), other_index) for level in levels.tolist()]
    return np.array([*indices, np.nan])[codes]


def place_missing(positions: Floats, scale: Scale) -> tuple[Floats, Scale]:
    """Give missing values a position below all others, and return the scale that labels it."""
    if not (is_missing := np.isnan(positions)).any():
        return positions, scale
    low, high = np.nan_to_num([np.fmin.reduce(positions), np.fmax.reduce(positions)]).tolist()
    offset = 1 if scale.kind == "category" else MISSING_OFFSET * ((high - low) or abs(low) or 1)
    missing_position = -1.0 if scale.kind == "category" else low - offset
    scale = replace(scale, missing_position=missing_position, min_position=missing_position + offset / 2)
    return np.where(is_missing, missing_position, positions), scale


def build_column_map(
    positions: Floats, rows: Ints, names: Sequence[str], scales: Sequence[Scale], is_geographic: bool = False
) -> Map:
    """Return the map of `positions`, which has a row for each of `names` and a column for each of `rows`.

    With `is_geographic`, they are longitudes and latitudes. Levels are jittered, so that their rows show.
    """
    projection = None
    if is_geographic and not np.isnan(positions).any(axis=0).all():
        if is_polar(positions[1]):
            projection, positions, scales = "polar", project_polar(*positions), [Scale(), Scale()]
            names = ["km from the pole, along 90°E", "km from the pole, along 0° and 180°"]
        else:
            projection, positions = "mercator", project_mercator(*positions)
            scales = [Scale("longitude"), Scale("latitude")]
    rng, axes = (
        np.random.default_rng(0),
        [place_missing(*pair) for pair in zip(positions, scales, strict=True)],
    )
    coordinates = np.array(
        [
            values + rng.uniform(-JITTER, JITTER, len(rows)) if scale.kind == "category" else values
            for values, scale in axes
        ]
    )
    map_ = build_map(coordinates.T, rows, names)
    return replace(map_, scales=tuple(scale for _, scale in axes), projection=projection)


def map_columns(table: Table, names: Sequence[str]) -> Map:
    """Return all rows of `table` on any number of its columns."""
    scales = [fit_scale(table, name) for name in names]
    positions = np.array([read_positions(table, *pair) for pair in zip(names, scales, strict=True)])
    return build_column_map(positions, np.arange(len(table.frame)), names, scales)


def describe_axes(map_: Map, noun: str = "row") -> str:
    """Return what a dot's position means, in a sentence or two."""
    if not map_.scales:
        return f"Each dot is a {noun}, drawn near those like it."
    if map_.projection:
        place = "at the pole" if map_.projection == "polar" else "halfway up the map"
        return f"Each dot is a {noun} at its location. The scale bar is exact {place}."
    has_levels = any(scale.kind == "category" for scale in map_.scales)
    return (
        f"Each dot is a {noun}, at its own values."
        + " Dots of one level are spread out at random." * has_levels
    )
