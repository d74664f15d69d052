"""Converting a table to features and back, from a preparation's fitted state alone."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints, State
from coterie.features.blocks.base import AnyBlock, discover_blocks
from coterie.features.fitted_expression import apply_expression, list_reference_genes
from coterie.io.limits import MAX_CELLS
from coterie.messages import InputError, format_list
from coterie.tables.rare_sentinels import find_sentinel_rows
from coterie.tables.table import Table

type DataByBlock = Mapping[AnyBlock, Any]
"""The used columns of some rows, as each block has read them."""


def stack_missing_masks(data: DataByBlock) -> Bools:
    """Return which cells are missing; one table column a row."""
    return np.vstack([mask for block, columns in data.items() for mask in block.find_missing(columns)])


def find_usable_rows(is_missing: Bools, missing: str) -> Bools:
    """Return which rows `missing` keeps. Never an empty one: imputed, such rows form a false cluster."""
    return np.asarray(~(is_missing.any(axis=0) if missing == "drop" else is_missing.all(axis=0)))


def take_block_rows(data: DataByBlock, rows: Ints, row_count: int) -> DataByBlock:
    """Select the ascending `rows` out of `row_count`."""
    if len(rows) == row_count:
        return data
    return {block: block.take_rows(columns, rows) for block, columns in data.items()}


def _get_fitted_blocks(state: State) -> list[AnyBlock]:
    return [block for block in discover_blocks() if block.state_key in state]


def _iterate_spans(state: State) -> Iterator[tuple[AnyBlock, slice]]:
    """Yield each block with the range of its features."""
    start = 0
    for block in _get_fitted_blocks(state):
        stop = start + sum(map(len, block.get_feature_names(state).values()))
        yield block, slice(start, stop)
        start = stop


def get_used_columns(state: State) -> list[str]:
    """Return the columns that `transform` reads."""
    return list(dict.fromkeys([*_list_block_columns(state), *list_reference_genes(state)]))


def _list_block_columns(state: State) -> list[str]:
    return [name for block in _get_fitted_blocks(state) for name in block.get_columns(state)]


def transform(state: State, table: Table) -> tuple[Floats, Ints]:
    """Return the features of a table's rows under an earlier preparation, and the positions of those rows."""
    if absent := [name for name in get_used_columns(state) if name not in table.frame.columns]:
        raise InputError(
            f"{table.name} lacks {format_list(absent)}, which the analysis was fitted on.", "missing-column"
        )
    table = apply_expression(state, table, _list_block_columns(state))
    data = {block: block.read_fitted_columns(table, state) for block in _get_fitted_blocks(state)}
    is_usable = find_usable_rows(stack_missing_masks(data), state["missing"])
    rows = np.flatnonzero(is_usable | find_sentinel_rows(table, state.get("sentinels", {})))
    return build_matrix(state, take_block_rows(data, rows, len(table.frame)), len(rows))[0], rows


def build_matrix(state: State, data: DataByBlock, row_count: int) -> tuple[Floats, float]:
    """Return the feature matrix and, under cosine distance, the median row length before normalisation."""
    spans = list(_iterate_spans(state))
    width = spans[-1][1].stop
    if row_count * width > MAX_CELLS:
        raise InputError(
            f"{row_count:,} rows of {width:,} features exceed the limit of {MAX_CELLS:,} cells. "
            "Ignore some text columns, or categories with many levels.",
            "too-large",
        )
    values = np.zeros((row_count, width))
    for block, span in spans:
        block.transform(state, data[block], values[:, span])
    if state["metric"] != "cosine" or not row_count:
        return values, 1.0
    lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
    values /= np.where(lengths > 0, lengths, 1)[:, None]
    # A row of zeros has no direction; such rows share one, as identical rows must.
    values[lengths == 0] = width**-0.5
    return values, float(np.median(lengths))


def restore(state: State, values: Floats) -> pd.DataFrame:
    """Convert feature vectors, such as cluster centres, to the table's own units and levels.

    A text becomes its strongest words. Where rows were given unit length, a typical length replaces the one
    that was lost, and likewise for the depth of counts. Dates that were encoded by their cycles have no
    inverse, and are omitted.
    """
    values = np.atleast_2d(values) * state["row_length"]
    parts = [block.inverse_transform(state, values[:, span]) for block, span in _iterate_spans(state)]
    frame = pd.concat(parts, axis=1)
    return frame[[name for name in state["choices"] if name in frame.columns]]
