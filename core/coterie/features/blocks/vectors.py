"""Embeddings as features: unit vectors, between which Euclidean distance increases with cosine distance."""

from collections.abc import Callable, Mapping
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.features.blocks.base import NO_VARIATION, ColumnEntry, FeatureBlock, FitContext
from coterie.features.options import Preparation
from coterie.io.values.vectors import get_dimensions, is_vector_dtype, to_unit_vectors
from coterie.messages import InputError, Notice, format_count
from coterie.tables.table import Table

MIN_SPREAD = 1e-12
"""Parallel vectors differ by less than this after normalisation, through rounding."""

type VectorsByColumn = dict[str, Floats]


class VectorEntry(ColumnEntry):
    key: str
    """The state has the mean unit vector under this key. It replaces a missing vector."""


class VectorState(TypedDict):
    """Also has the array that each entry's `key` names."""

    vectors: list[VectorEntry]


class VectorBlock(FeatureBlock[VectorsByColumn, VectorState]):
    state_key = "vectors"
    position = 40

    def select_columns(self, table: Table, candidates: list[str], options: Preparation) -> list[str]:
        return [name for name in candidates if table.roles[name] == "vector"]

    def get_columns(self, state: VectorState) -> list[str]:
        return [entry["column"] for entry in state["vectors"]]

    def read_columns(self, table: Table, names: list[str]) -> VectorsByColumn:
        return {name: to_unit_vectors(table.frame[name]) for name in names}

    def read_fitted_columns(self, table: Table, state: VectorState) -> VectorsByColumn:
        return {
            entry["column"]: read_fitted_vectors(
                table, entry["column"], len(_get_mean(state, entry)), to_unit_vectors, 0.0
            )
            for entry in state["vectors"]
        }

    def find_missing(self, data: VectorsByColumn) -> list[Bools]:
        return list(map(_find_zero_rows, data.values()))

    def take_rows(self, data: VectorsByColumn, rows: Ints) -> VectorsByColumn:
        return {name: vectors[rows] for name, vectors in data.items()}

    def find_uninformative(self, data: VectorsByColumn) -> dict[str, str]:
        return {name: NO_VARIATION for name, vectors in data.items() if _measure(vectors)[1] < MIN_SPREAD}

    def fit(self, data: VectorsByColumn, context: FitContext) -> VectorState:
        entries: list[VectorEntry] = []
        means: dict[str, Floats] = {}
        other_count = len(context.choices)
        for index, (name, vectors) in enumerate(data.items()):
            key = f"vector {index}"
            means[key], spread = _measure(vectors)
            # An embedding spreads thinly over many dimensions, so its variance grows with the column count.
            height = context.typical_spread * other_count**0.5 / spread if other_count else 1.0
            entries.append(
                {"column": name, "key": key, "height": height * context.options.weights.get(name, 1)}
            )
            weighting = f" It counts as {format_count(other_count, 'number column')}." if other_count else ""
            reason = f"{format_count(vectors.shape[1], 'dimension')}, compared by cosine distance.{weighting}"
            context.choices[name] = ["embedding", reason]
            if missing_count := np.count_nonzero(_find_zero_rows(vectors)):
                rows = format_count(int(missing_count), "row")
                text = f"In {name}, the average vector stands in for a missing or all-zero one in {rows}."
                context.notices.append(Notice(text, "vectors-filled"))
        return cast("VectorState", {"vectors": entries, **means})

    def get_feature_names(self, state: VectorState) -> dict[str, list[str]]:
        return {
            entry["column"]: [f"{entry['column']}[{index}]" for index in range(len(_get_mean(state, entry)))]
            for entry in state["vectors"]
        }

    def transform(self, state: VectorState, data: VectorsByColumn, out: Floats) -> None:
        for entry, features in zip(state["vectors"], self.split_features(state, out), strict=True):
            vectors = data[entry["column"]]
            np.multiply(vectors, entry["height"], out=features)
            features[_find_zero_rows(vectors)] = _get_mean(state, entry) * entry["height"]

    def inverse_transform(self, state: VectorState, values: Floats) -> pd.DataFrame:
        """Return lists on the scale of unit vectors. The original lengths are lost."""
        parts = zip(state["vectors"], self.split_features(state, values), strict=True)
        columns = {entry["column"]: (features / entry["height"]).tolist() for entry, features in parts}
        return pd.DataFrame(columns, pd.RangeIndex(len(values)))


def read_fitted_vectors(
    table: Table, name: str, dimensions: int, convert: Callable[[pd.Series], Floats], fill_value: float
) -> Floats:
    """Return the converted column, or `fill_value` if it is empty. Other `dimensions` raise InputError."""
    column = table.frame[name]
    if column.isna().all():
        return np.full((len(column), dimensions), fill_value)
    if is_vector_dtype(column.dtype) and get_dimensions(column) == dimensions:
        return convert(column)
    actual = f"{get_dimensions(column):,}" if is_vector_dtype(column.dtype) else "none"
    raise InputError(
        f"{name} held vectors of {dimensions:,} numbers when the analysis was fitted, but in "
        f"{table.name} they have {actual}. Embed the new rows with the same model.",
        "wrong-kind",
    )


def _get_mean(state: Mapping[str, Any], entry: VectorEntry) -> Floats:
    return state[entry["key"]]


def _find_zero_rows(vectors: Floats) -> Bools:
    return np.asarray(~vectors.any(axis=1))


def _measure(vectors: Floats) -> tuple[Floats, float]:
    """Return the mean of the non-zero vectors, and their root-mean-square distance from it."""
    is_present = ~_find_zero_rows(vectors)[:, None]
    if not is_present.any():
        return np.zeros(vectors.shape[1]), 0.0
    return vectors.mean(axis=0, where=is_present), float(vectors.var(axis=0, where=is_present).sum() ** 0.5)
