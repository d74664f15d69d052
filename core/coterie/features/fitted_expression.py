"""Applying the fitted steps of an expression matrix to the rows of any table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from coterie.arrays import State
from coterie.features.numbers import read_numbers
from coterie.io.values.vectors import VectorArray
from coterie.messages import InputError
from coterie.tables.expression.normalization import (
    compute_depths,
)
from coterie.tables.projection import Projection, compute_vectors
from coterie.tables.table import Table

STATE_KEY = "expression"


def apply_expression(state: State, table: Table, used_columns: list[str]) -> Table:
    """Return `table` with its genes among `used_columns` at the reference depth, or projected again."""
    if not (fitted := state.get(STATE_KEY)):
        return table
    if "projection" in fitted:
        projection, matrix = Projection.from_state(fitted["projection"]), table.select_matrix_rows()
        assert matrix
        vectors = VectorArray(compute_vectors(table.name, matrix, projection)[0])
        return replace(table, frame=table.frame.assign(**{projection.column: vectors}))
    values = read_numbers(table.frame, fitted["genes"], [])[0].T
    known = values[~np.isnan(values)]
    if fitted["requires_counts"] and ((known < 0) | (known % 1 > 0)).any():
        raise InputError(
            f"The analysis was fitted on counts, and {table.name} has negative or fractional values. Give it "
            "the raw counts.",
            "wrong-kind",
        )
    is_used = pd.Index(fitted["genes"]).isin(used_columns)
    names = pd.Index(fitted["genes"])[is_used]
    normalized = values[:, is_used] / compute_depths(values, fitted["means"])[:, None]
    others = table.frame.drop(columns=names)
    return replace(table, frame=pd.concat([others, pd.DataFrame(normalized, others.index, names)], axis=1))


def list_reference_genes(state: State) -> list[str]:
    """Return the columns from which a sample's depth is computed."""
    return state.get(STATE_KEY, {}).get("genes", [])
