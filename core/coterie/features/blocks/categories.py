"""Categories as one-hot indicators, scaled so that any two levels lie the same distance apart."""

from typing import TypedDict

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.features.blocks.base import NO_VARIATION, ColumnEntry, FeatureBlock, FitContext
from coterie.features.categories import BLANK, OTHER, EncodedColumn, choose_levels, encode_column
from coterie.features.options import Preparation
from coterie.messages import Notice, format_list
from coterie.tables.table import Table

LEVEL_DISTANCE = 1.0
"""Two levels of a category lie this many standard deviations of a typical number column apart.

Any further, and a yes/no column decides the clusters by itself."""

type CodesByColumn = dict[str, EncodedColumn]


class CategoryEntry(ColumnEntry):
    levels: list[str]


class CategoryState(TypedDict):
    categories: list[CategoryEntry]


class CategoryBlock(FeatureBlock[CodesByColumn, CategoryState]):
    state_key = "categories"
    position = 20
    is_categorical = True

    def select_columns(self, table: Table, candidates: list[str], options: Preparation) -> list[str]:
        return [name for name in candidates if table.roles[name] == "category"]

    def get_columns(self, state: CategoryState) -> list[str]:
        return [entry["column"] for entry in state["categories"]]

    def read_columns(self, table: Table, names: list[str]) -> CodesByColumn:
        return {name: encode_column(table.frame[name]) for name in names}

    def find_missing(self, data: CodesByColumn) -> list[Bools]:
        return [column.codes == len(column.levels) - 1 for column in data.values()]

    def take_rows(self, data: CodesByColumn, rows: Ints) -> CodesByColumn:
        return {name: EncodedColumn(column.codes[rows], column.levels) for name, column in data.items()}

    def find_uninformative(self, data: CodesByColumn) -> dict[str, str]:
        reasons = {}
        for name, column in data.items():
            levels, pooled_count = choose_levels(column)
            if len(levels) < 2:
                reasons[name] = f"All {pooled_count:,} levels are rare." if pooled_count else NO_VARIATION
        return reasons

    def fit(self, data: CodesByColumn, context: FitContext) -> CategoryState:
        entries: list[CategoryEntry] = []
        options, distance, pooled_columns = context.options, LEVEL_DISTANCE * context.typical_spread, []
        for name, column in data.items():
            levels, pooled_count = choose_levels(column)
            is_unscaled = options.scales.get(name, options.scale) == "none"
            height = 1.0 if is_unscaled else _compute_indicator_scale(levels, distance, options.metric)
            entries.append(
                {"column": name, "levels": levels, "height": height * options.weights.get(name, 1.0)}
            )
            size = "marked 0 or 1" if is_unscaled else "together no more than one number column"
            reason = f"{len(levels)} levels, {size}."
            if pooled_count:
                reason += f" One pools {pooled_count:,} rare levels."
                pooled_columns.append(name)
            context.choices[name] = ["levels", reason]
        if pooled_columns:
            context.notices.append(
                Notice(f"Pooled the rare levels of {format_list(pooled_columns)}.", "levels-pooled")
            )
        return {"categories": entries}

    def get_feature_names(self, state: CategoryState) -> dict[str, list[str]]:
        names = {}
        for entry in state["categories"]:
            # Two levels need only one indicator.
            levels = entry["levels"][1:] if len(entry["levels"]) == 2 else entry["levels"]
            names[entry["column"]] = [f"{entry['column']} = {level}" for level in levels]
        return names

    def transform(self, state: CategoryState, data: CodesByColumn, out: Floats) -> None:
        """Write the indicators. An unseen level is pooled, or else equally far from all levels."""
        for entry, indicators in zip(state["categories"], self.split_features(state, out), strict=True):
            column, height = data[entry["column"]], entry["height"]
            index_by_level = {level: index for index, level in enumerate(entry["levels"])}
            unseen_index = index_by_level.get(OTHER, -1)
            indices = np.array([index_by_level.get(level, unseen_index) for level in column.levels])[
                column.codes
            ]
            if len(entry["levels"]) == 2:
                indicators[:, 0] = np.array([0, height, height / 2])[indices]
            else:
                rows = np.flatnonzero(indices >= 0)
                indicators[rows, indices[rows]] = height

    def inverse_transform(self, state: CategoryState, values: Floats) -> pd.DataFrame:
        columns = {}
        for entry, indicators in zip(state["categories"], self.split_features(state, values), strict=True):
            levels = [None if level == BLANK else level for level in entry["levels"]]
            indices = (
                indicators[:, 0] > entry["height"] / 2 if len(levels) == 2 else indicators.argmax(axis=1)
            )
            columns[entry["column"]] = [levels[index] for index in indices.tolist()]
        return pd.DataFrame(columns, pd.RangeIndex(len(values)))


def _compute_indicator_scale(levels: list[str], distance: float, metric: str) -> float:
    """Return the value of an indicator that puts two levels `distance` apart."""
    if len(levels) == 2:
        return distance
    return distance / (2 if metric == "manhattan" else 2**0.5)
