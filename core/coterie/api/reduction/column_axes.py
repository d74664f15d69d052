"""The map method that takes a table's own columns as its axes.

It reads the table and not the features, so it is no reduction that another analysis could run on.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from coterie.api.reduction.factor import Factor
from coterie.arrays import Floats, State
from coterie.engine.declarations import Param, Settings
from coterie.kernels.points import Points
from coterie.messages import InputError
from coterie.methods.reduction.base import Reducer, get_reducers

AXIS_PARAMS = (
    Param("x", "X axis", str, None, "The column along the horizontal axis."),
    Param("y", "Y axis", str, None, "The column along the vertical axis."),
    Param("z", "Z axis", str, None, "The column along a third axis."),
)
AXIS_NAMES = tuple(param.name for param in AXIS_PARAMS)
UNITS = {"date": " (days since 1970)", "category": " (index of its level)"}


class ColumnAxes(Reducer):
    id = "columns"
    title = "Own columns"
    summary = "Any two or three columns as the axes, in their own units."
    cost = "Linear in rows."
    purpose = "See columns"
    params = AXIS_PARAMS
    quick = True
    model_keys = ("axis_columns", "kinds", "levels", "coordinate_columns")

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        """Return the positions that `column_plan.read_axes` has read."""
        return inputs["axes"]

    def transform(self, model: State, values: Floats) -> Floats:
        raise InputError("A map of the table's own columns has no features to transform.", "bad-setting")

    def get_axis_names(self, fit: State, sources: Sequence[str]) -> list[str]:
        return [
            name + UNITS.get(kind, "") for name, kind in zip(fit["axis_columns"], fit["kinds"], strict=True)
        ]


def get_map_methods() -> dict[str, Reducer]:
    """Return every method that can draw a map: the reductions, and the two that read the table itself."""
    return {ColumnAxes.id: ColumnAxes(), **get_reducers(), Factor.id: Factor()}
