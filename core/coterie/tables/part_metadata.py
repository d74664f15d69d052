"""Appending parts that have sparse matrices or value labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from coterie.engine.declarations import Settings
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import check_sparse_shape
from coterie.io.sparse import SparseMatrix, build_sparse_matrix
from coterie.io.value_labels import convert_to_labels
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.tables.append import Part, append_parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def append_with_metadata(name: str, parts: Sequence[Part], options: Settings) -> RawTable:
    """Append the cells, and keep what the parts hold beside them. One reduction then covers all matrices."""
    matrices = [grid.matrix for _, grid in parts if grid.matrix]
    if matrices:
        return _append_matrices(name, parts, matrices, options)
    grids = [grid for _, grid in parts]
    value_labels = {
        column: {code: label for other in grids for code, label in other.value_labels.get(column, {}).items()}
        for column in dict.fromkeys(column for grid in grids for column in grid.value_labels)
    }
    # Whether a part's column holds labels or codes depends on which codes occur in that part.
    labelled = {column for grid in grids for column in grid.value_labels if _holds_labels(grid, column)}
    aligned = [(title, _convert_columns(grid, labelled)) for title, grid in parts]
    return replace(
        append_parts(name, aligned, options),
        column_labels={column: text for grid in grids for column, text in grid.column_labels.items()},
        value_labels=value_labels,
    )


def _holds_labels(grid: RawTable, column: str) -> bool:
    cells = grid.cells
    return (
        isinstance(cells, pa.Table)
        and column in cells.column_names
        and pa.types.is_dictionary(cells[column].type)
    )


def _convert_columns(grid: RawTable, labelled: set[str]) -> RawTable:
    if not labelled or not isinstance(cells := grid.cells, pa.Table):
        return grid
    for index, column in enumerate(cells.column_names):
        if column in labelled and column in grid.value_labels:
            cells = cells.set_column(
                index, column, convert_to_labels(cells[column], grid.value_labels[column])
            )
    return replace(grid, cells=cells)


def _append_matrices(
    name: str, parts: Sequence[Part], matrices: list[SparseMatrix], options: Settings
) -> RawTable:
    from scipy.sparse import vstack

    if others := [title for title, grid in parts if not grid.matrix]:
        raise InputError(f"{format_list(others)} cannot be appended to a sparse matrix.", "different-columns")
    named = [matrix.column_names for matrix in matrices if matrix.column_names]
    shared_names = None
    notices = []
    if len(named) == len(matrices):
        # A gene that one part lacks was not measured there, which a zero would misstate.
        shared = set(named[0]).intersection(*named[1:])
        shared_names = tuple(column for column in named[0] if column in shared)
        if dropped_count := len(set().union(*named)) - len(shared):
            text = f"Left out {format_count(dropped_count, 'column')} that not every matrix has."
            notices.append(Notice(text, "matrix-columns-absent"))
    blocks = [_select_columns(matrix, shared_names) for matrix in matrices]
    if len(widths := {block.shape[1] for block in blocks}) > 1 or widths == {0}:
        raise InputError(f"The matrices of {name} do not have the same columns.", "different-columns")
    check_sparse_shape(name, sum(block.shape[0] for block in blocks), max(widths), sum(b.nnz for b in blocks))
    grid = append_parts(name, [(title, _ensure_column(grid)) for title, grid in parts], options)
    matrix = build_sparse_matrix(name, vstack(blocks, "csr"), shared_names)
    return replace(grid, matrix=matrix, parsed=None, notices=(*grid.notices, *notices))


def _select_columns(matrix: SparseMatrix, names: tuple[str, ...] | None) -> csr_array:
    if names is None or names == matrix.column_names:
        return matrix.values
    index_by_name = {column: index for index, column in enumerate(matrix.list_column_names())}
    return matrix.values[:, [index_by_name[column] for column in names]]


def _ensure_column(grid: RawTable) -> RawTable:
    """Return `grid` with at least one column of cells. A bare matrix gets its row numbers."""
    assert grid.matrix
    row_ids = np.arange(grid.matrix.values.shape[0]) + 1
    return grid if len(grid.cells) else replace(grid, cells=pa.table({"row_id": row_ids}))
