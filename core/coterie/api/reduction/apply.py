"""Saving a reduction, and transforming new rows with it."""

import numpy as np

from coterie.api.reduction.column_axes import ColumnAxes, get_map_methods
from coterie.api.reduction.column_plan import read_coordinates
from coterie.api.reduction.factor import Factor
from coterie.api.reduction.result import Reduction
from coterie.api.saved.applier import Applier, Predictions
from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Method, get_method
from coterie.methods.factors.scales import compute_factor_scores, read_scale_scores
from coterie.tables.table import Table


class ReductionApplier(Applier[Reduction]):
    def build_model(self, result: Reduction) -> State:
        return result._model

    def build_part(self, result: Reduction) -> State:
        description = {"method": result.method, "columns": result.column_names, "axes": list(result.axes)}
        return super().build_part(result) | description

    def list_inputs(self, part: State) -> list[str]:
        model = part["model"]
        return list(
            dict.fromkeys(
                [*super().list_inputs(part), *model.get("axis_columns", ()), *model.get("items", ())]
            )
        )

    def apply_part(
        self, part: State, table: Table, prepared: tuple[Floats, Ints] | None = None
    ) -> dict[str, np.ndarray]:
        if part["method"] == Factor.id:
            values = table.frame[part["model"]["items"]].to_numpy(float)
            coordinates = np.where(
                np.isnan(values).all(axis=1), np.nan, compute_factor_scores(part["model"], values).T
            )
            return read_scale_scores(part["model"], table) | dict(
                zip(part["columns"], coordinates, strict=True)
            )
        if part["method"] != ColumnAxes.id:
            return super().apply_part(part, table, prepared)
        return dict(zip(part["columns"], read_coordinates(part["model"], table).T, strict=True))

    def predict(self, part: State, values: Floats) -> Predictions:
        coordinates = get_method(get_map_methods(), part["method"]).transform(part["model"], values)
        return {name: (axis, np.nan) for name, axis in zip(part["columns"], coordinates.T, strict=True)}

    def list_methods(self, part: State) -> list[Method]:
        return [get_method(get_map_methods(), part["method"])]
