"""Recognising a table's latitude and longitude columns."""

from typing import NamedTuple

from coterie.messages import InputError
from coterie.tables.reshaping.base import find_matching_name
from coterie.tables.table import Table

EARTH_RADIUS = 6_371_008.8
"""The mean radius in metres."""
DEGREE_RANGES = {"latitude": (-90, 90), "longitude": (-180, 360)}
NAME_PATTERNS = {"latitude": r"latitude?\d*|lat\d*", "longitude": r"longitude?\d*|(?:lon|lng|long)\d*"}


class CoordinateColumns(NamedTuple):
    latitude: str
    longitude: str


def find_coordinates(
    table: Table, latitude: str | None = None, longitude: str | None = None
) -> CoordinateColumns | None:
    """Return the given columns, and for each that is not given the first whose name and range fit."""
    latitude, longitude = (
        latitude or _find_column(table, "latitude"),
        longitude or _find_column(table, "longitude"),
    )
    return (
        CoordinateColumns(latitude, longitude) if latitude and longitude and latitude != longitude else None
    )


def require_coordinates(table: Table, latitude: str | None, longitude: str | None) -> CoordinateColumns:
    """Return what `find_coordinates` does, or raise an InputError."""
    table.require_columns([name for name in (latitude, longitude) if name])
    if not (columns := find_coordinates(table, latitude, longitude)):
        raise InputError(
            f"Haversine distance needs a latitude and a longitude column in degrees, and {table.name} has no "
            "such pair. Name two different columns with latitude and longitude.",
            "no-coordinates",
        )
    return columns


def has_degrees(table: Table, name: str, axis: str) -> bool:
    """Return whether the column `name` has numbers, all within the range of `axis`."""
    column, (low, high) = table.frame[name], DEGREE_RANGES[axis]
    return column.dtype.kind in "fiu" and column.count() > 0 and low <= column.min() and column.max() <= high


def _find_column(table: Table, axis: str) -> str | None:
    names = [name for name in table.get_columns("number", "category") if "l" in name.lower()]
    while name := find_matching_name(names, *NAME_PATTERNS[axis].split("|", 1)):
        if has_degrees(table, name, axis):
            return name
        names.remove(name)
    return None
