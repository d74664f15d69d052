"""Vectors as features under the scaling "none": they keep their lengths, and a zero vector is a point."""

from typing import TypedDict

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.features.blocks.base import NO_VARIATION, ColumnEntry, FeatureBlock, FitContext
from coterie.features.blocks.vectors import VectorsByColumn, read_fitted_vectors
from coterie.features.options import Preparation
from coterie.io.values.vectors import to_matrix
from coterie.messages import format_count
from coterie.tables.table import Table


class UnscaledEntry(ColumnEntry):
    mean: list[float]
    """It replaces a missing vector."""


class UnscaledState(TypedDict):
    unscaled_vectors: list[UnscaledEntry]


class UnscaledVectorBlock(FeatureBlock[VectorsByColumn, UnscaledState]):
    """In its data, a missing vector is a row of NaN."""

    state_key = "unscaled_vectors"
    position = 41

    def select_columns(self, table: Table, candidates: list[str], options: Preparation) -> list[str]:
        return [name for name in candidates if table.roles[name] == "vector" and options.scale == "none"]

    def get_columns(self, state: UnscaledState) -> list[str]:
        return [entry["column"] for entry in state["unscaled_vectors"]]

    def read_columns(self, table: Table, names: list[str]) -> VectorsByColumn:
        return {name: _to_matrix_with_nan(table.frame[name]) for name in names}

    def read_fitted_columns(self, table: Table, state: UnscaledState) -> VectorsByColumn:
        return {
            entry["column"]: read_fitted_vectors(
                table, entry["column"], len(entry["mean"]), _to_matrix_with_nan, np.nan
            )
            for entry in state["unscaled_vectors"]
        }

    def find_missing(self, data: VectorsByColumn) -> list[Bools]:
        return [np.isnan(vectors[:, 0]) for vectors in data.values()]

    def take_rows(self, data: VectorsByColumn, rows: Ints) -> VectorsByColumn:
        return {name: vectors[rows] for name, vectors in data.items()}

    def find_uninformative(self, data: VectorsByColumn) -> dict[str, str]:
        return {
            name: NO_VARIATION
            for name, vectors in data.items()
            if not (np.fmax.reduce(vectors) > np.fmin.reduce(vectors)).any()
        }

    def fit(self, data: VectorsByColumn, context: FitContext) -> UnscaledState:
        entries: list[UnscaledEntry] = []
        for name, vectors in data.items():
            height = context.options.weights.get(name, 1)
            entries.append({"column": name, "height": height, "mean": np.nanmean(vectors, axis=0).tolist()})
            context.choices[name] = ["none", f"{format_count(vectors.shape[1], 'dimension')}, as they are."]
        return {"unscaled_vectors": entries}

    def get_feature_names(self, state: UnscaledState) -> dict[str, list[str]]:
        return {
            entry["column"]: [f"{entry['column']}[{index}]" for index in range(len(entry["mean"]))]
            for entry in state["unscaled_vectors"]
        }

    def transform(self, state: UnscaledState, data: VectorsByColumn, out: Floats) -> None:
        for entry, features in zip(state["unscaled_vectors"], self.split_features(state, out), strict=True):
            features[:] = data[entry["column"]]
            features[np.isnan(features[:, 0])] = entry["mean"]
            features *= entry["height"]

    def inverse_transform(self, state: UnscaledState, values: Floats) -> pd.DataFrame:
        parts = zip(state["unscaled_vectors"], self.split_features(state, values), strict=True)
        columns = {entry["column"]: (features / entry["height"]).tolist() for entry, features in parts}
        return pd.DataFrame(columns, pd.RangeIndex(len(values)))


def _to_matrix_with_nan(column: pd.Series) -> Floats:
    matrix = to_matrix(column)
    matrix[column.isna().to_numpy()] = np.nan
    return matrix
