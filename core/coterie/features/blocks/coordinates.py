"""Latitude and longitude as a point on the Earth's sphere, in metres from its centre.

The chord between two such points increases with their great-circle distance, so Euclidean searches find the
right neighbours, across the date line and at the poles too. `kernels/distances.py` converts chords to arcs.
"""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.features.blocks.base import FeatureBlock, FitContext
from coterie.features.numbers import read_numbers
from coterie.features.options import Preparation
from coterie.messages import InputError
from coterie.tables.coordinates import DEGREE_RANGES, EARTH_RADIUS, require_coordinates
from coterie.tables.table import Table

OTHER_COLUMN_REASON = "Haversine distance compares locations only; other columns describe the results."


class CoordinateState(TypedDict):
    coordinate_columns: list[str]
    """Latitude, then longitude. Empty under any other distance."""


@dataclass(frozen=True)
class Degrees:
    names: list[str]
    values: Floats
    """One row for each of `names`."""


class CoordinateBlock(FeatureBlock[Degrees, CoordinateState]):
    state_key = "coordinate_columns"
    position = 50

    def select_columns(self, table: Table, candidates: list[str], options: Preparation) -> list[str]:
        if options.metric != "haversine":
            return []
        names = list(require_coordinates(table, options.latitude, options.longitude))
        if unusable := [name for name in names if name not in candidates]:
            raise InputError(
                f"Haversine distance needs {unusable[0]}, which is not in use: it is the known label, is "
                "supplementary, has a weight of 0 or has no values.",
                "no-coordinates",
            )
        return names

    def get_columns(self, state: CoordinateState) -> list[str]:
        return state["coordinate_columns"]

    def read_columns(self, table: Table, names: list[str]) -> Degrees:
        values = read_numbers(table.frame, names, [])[0]
        for name, degrees, (axis, (low, high)) in zip(names, values, DEGREE_RANGES.items(), strict=False):
            if len(outside := degrees[(degrees < low) | (degrees > high)]):
                raise InputError(
                    f"{name} holds {outside[0]:g}, but a {axis} lies between {low} and {high} degrees.",
                    "no-coordinates",
                )
        return Degrees(names, values)

    def find_missing(self, data: Degrees) -> list[Bools]:
        """Count both cells as missing if either is, since half a location cannot be imputed."""
        return [np.isnan(data.values).any(axis=0)] * len(data.names)

    def take_rows(self, data: Degrees, rows: Ints) -> Degrees:
        return Degrees(data.names, data.values[:, rows])

    def fit(self, data: Degrees, context: FitContext) -> CoordinateState:
        for name, axis in zip(data.names, DEGREE_RANGES, strict=False):
            context.choices[name] = [axis, "Compared by great-circle distance, in metres."]
        return {"coordinate_columns": data.names}

    def get_feature_names(self, state: CoordinateState) -> dict[str, list[str]]:
        if not state["coordinate_columns"]:
            return {}
        latitude, longitude = state["coordinate_columns"]
        return {
            latitude: [f"{latitude}: towards the north pole"],
            longitude: [f"{longitude}: towards 0°", f"{longitude}: towards 90° east"],
        }

    def transform(self, state: CoordinateState, data: Degrees, out: Floats) -> None:
        if data.names:
            from scipy.special import cosdg, sindg

            # These are exact at multiples of 90 degrees, so that 180 equals -180 and a pole is one point.
            latitude, longitude = data.values
            unit = [sindg(latitude), cosdg(latitude) * cosdg(longitude), cosdg(latitude) * sindg(longitude)]
            out[:] = EARTH_RADIUS * np.column_stack(unit)

    def inverse_transform(self, state: CoordinateState, values: Floats) -> pd.DataFrame:
        if not state["coordinate_columns"]:
            return super().inverse_transform(state, values)
        z, x, y = values.T
        degrees = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        return pd.DataFrame(degrees.T, columns=state["coordinate_columns"])
