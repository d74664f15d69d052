"""Choosing the columns of a map in the table's own units, and reading their positions."""

import numpy as np

from coterie.api.reduction.column_axes import AXIS_NAMES, ColumnAxes
from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Settings
from coterie.features.columns import uses_text
from coterie.features.matrix import Features
from coterie.features.options import validate_settings
from coterie.kernels.points import Points
from coterie.messages import InputError
from coterie.methods.reduction.mca import Correspondence
from coterie.plotting.column_maps import build_column_map, fit_scale, list_axis_columns, read_positions
from coterie.plotting.map_data import Map
from coterie.plotting.scales import Scale
from coterie.tables.coordinates import find_coordinates, has_degrees
from coterie.tables.table import Table

MAX_MCA_COLUMNS = 60


def get_default_method(table: Table, preparation: Settings) -> str:
    """Return "columns" if two or three columns are in use and each can be an axis, else the projection."""
    return (
        ColumnAxes.id if _list_used_axes(table, preparation) else get_default_projection(table, preparation)
    )


def get_default_projection(table: Table, preparation: Settings) -> str:
    """Return "mca" if most columns are categories, and few enough to read their levels. Else "pca"."""
    count = len(table.get_columns("category"))
    is_categorical = len(table.get_columns("number", "date", "vector")) < count <= MAX_MCA_COLUMNS
    is_plain = preparation.get("metric", "euclidean") in Correspondence.metrics and not uses_text(
        table, validate_settings({**preparation, "leave_out": None})
    )
    return Correspondence.id if is_categorical and is_plain and count > 1 else "pca"


def resolve_axes(table: Table, preparation: Settings, chosen: Settings) -> list[str]:
    """Return the columns that `chosen` names under "x", "y" and "z", with a default for x and y.

    With none named, they are the columns in use if two or three, else the location, else the first two.
    """
    x, y, z = (chosen.get(name) for name in AXIS_NAMES)
    used = _list_used_axes(table, preparation)
    if used and not (x or y or z):
        return used
    candidates = [*used, *_list_location_axes(table, preparation), *table.get_columns("number", "date")]
    free = (name for name in dict.fromkeys([*candidates, *list_axis_columns(table)]) if name not in (x, y, z))
    x, y = x or next(free, None), y or next(free, None)
    if not (x and y):
        raise InputError(
            f"A map of its own columns needs two, and {table.name} has fewer.", "no-usable-column"
        )
    return [x, y, *filter(None, [z])]


def read_axes(table: Table, features: Features, preparation: Settings, chosen: Settings) -> State:
    """Return the fit of `ColumnAxes`. Its `coordinates` are by feature row, and NaN where missing."""
    names = resolve_axes(table, preparation, chosen)
    scales = [fit_scale(table, name) for name in names]
    model: State = {
        "axis_columns": names,
        "kinds": [scale.kind for scale in scales],
        "levels": [list(scale.levels) for scale in scales],
        "coordinate_columns": _list_location_axes(table, preparation),
    }
    for index, name in enumerate(names):
        if name in model["coordinate_columns"]:
            model["kinds"][index], model["levels"][index] = "number", []
    return model | {"coordinates": read_coordinates(model, table)[features.rows]}


def read_coordinates(model: State, table: Table) -> Floats:
    """Return the position of each row of `table` on the axes of `model`."""
    table.require_columns(model["axis_columns"])
    pairs = zip(model["axis_columns"], _list_scales(model), strict=True)
    return np.column_stack([read_positions(table, name, scale) for name, scale in pairs])


def build_axes_map(model: State, coordinates: Floats, rows: Ints, axes: list[int]) -> Map:
    """Return the map of `coordinates` on some of the axes of `model`."""
    names, scales = [model["axis_columns"][axis] for axis in axes], _list_scales(model)
    is_geographic = names == model["coordinate_columns"]
    return build_column_map(coordinates.T[axes], rows, names, [scales[axis] for axis in axes], is_geographic)


def list_feature_rows(features: Features) -> Points:
    """Return every row as its own point, since equal features may differ in an unused column."""
    row_count = len(features.rows)
    return Points(features.values, np.ones(row_count, np.int64), np.arange(row_count), features.metric)


def standardize_axes(coordinates: Floats) -> Floats:
    """Return `coordinates` without their units, as the eye compares them. A missing one is at the mean."""
    masked = np.ma.masked_invalid(coordinates)
    return np.asarray(((masked - masked.mean(axis=0)) / masked.std(axis=0)).filled(0))


def _list_scales(model: State) -> list[Scale]:
    return [Scale(kind, tuple(levels)) for kind, levels in zip(model["kinds"], model["levels"], strict=True)]


def _list_location_axes(table: Table, preparation: Settings) -> list[str]:
    """Return the longitude and the latitude column, or nothing."""
    columns = find_coordinates(table, preparation.get("latitude"), preparation.get("longitude"))
    is_valid = columns and all(
        name in table.roles and has_degrees(table, name, axis) for axis, name in columns._asdict().items()
    )
    return [columns.longitude, columns.latitude] if columns and is_valid else []


def _list_used_axes(table: Table, preparation: Settings) -> list[str]:
    """Return the columns in use as far as the roles tell, or nothing unless they are two or three axes."""
    options = validate_settings({**preparation, "leave_out": None})
    if options.metric == "haversine":
        return _list_location_axes(table, preparation)
    by_role = set(table.get_columns("number", "date", "category", "vector"))
    names = [name for name in table.roles if options.weights.get(name, name in by_role)]
    if (
        not 2 <= len(names) <= len(AXIS_NAMES)
        or uses_text(table, options)
        or set(names) - set(list_axis_columns(table))
    ):
        return []
    location = [name for name in _list_location_axes(table, preparation) if name in names]
    return [*location, *(name for name in names if name not in location)] if len(location) == 2 else names
