"""Reducing a sparse matrix to one column of vectors, without ever making it dense."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from coterie.arrays import Ints, State
from coterie.io.cells import get_column_names, make_unique_names
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import MAX_COLUMNS, check_shape
from coterie.io.sparse import SparseMatrix
from coterie.io.values.vectors import to_vector_array
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.tables.expression import DEFAULT_MIN_COUNT, DEFAULT_VARIABLE_GENES
from coterie.tables.expression.components import compute_components
from coterie.tables.expression.normalization import (
    COUNTS,
    LOGGED,
    apply_log,
    compute_depths,
    compute_gene_moments,
    describe_steps,
    fit_normalization,
    rank_variable_genes,
)
from coterie.tables.expression.sparse_recognition import classify_matrix

COMPONENT_COUNT = 50
GENE_COMPONENT_COUNT = 32
"""Later components of a cell matrix are mostly sampling noise, and slow the neighbour search."""
MIN_MATCHED_SHARE = 0.9
"""A new matrix must have this share of the fitted columns. The rest count as zeros."""


@dataclass(frozen=True, eq=False)
class Projection:
    """A fitted truncated SVD. Arrays have single precision, as when they are saved."""

    column: str
    """The table's column of vectors."""
    column_count: int
    column_indices: Ints
    """The matrix columns that the components weigh."""
    column_names: list[str] | None
    """The names of those, if the matrix has names."""
    row_total: float | None
    """For counts, the sum to which each row is scaled before log1p."""
    components: np.ndarray
    """One row for each of `column_indices`."""
    centre: np.ndarray
    gene_means: list[float] | None = None
    """For an expression matrix that is not yet logged, the reference sample over `column_indices`."""
    pseudocount: float = 1.0
    requires_counts: bool = False
    weighted_indices: list[int] | None = None
    """Of `column_indices`, the variable genes. `components` then has rows for these alone."""
    is_unscaled: bool = False
    """The entries are neither normalised nor centred, so an empty row is the origin and not missing."""

    def to_state(self) -> State:
        """Return JSON values, since a step's settings hold no arrays."""
        return vars(self) | {
            "column_indices": self.column_indices.tolist(),
            "components": base64.b64encode(self.components.astype("<f4").tobytes()).decode(),
            "centre": self.centre.tolist(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        components = np.frombuffer(base64.b64decode(state["components"]), "<f4")
        arrays: State = {
            "column_indices": np.array(state["column_indices"], np.int64),
            "components": components.reshape(-1, len(state["centre"])),
            "centre": np.array(state["centre"], np.float32),
        }
        return cls(**state | arrays)


def reduce_matrix(name: str, grid: RawTable) -> tuple[RawTable, Projection | None]:
    """Return `grid` with its matrix as cells: a column of vectors, or the columns of a narrow matrix."""
    if (matrix := grid.matrix) is None:
        return grid, None
    if matrix.values.shape[1] <= COMPONENT_COUNT:
        return expand_columns(name, grid, matrix.list_column_names()), None
    [column] = make_unique_names(["components"], get_column_names(grid.cells))
    if kind := classify_matrix(matrix, grid.reading):
        projection, notices = fit_gene_projection(
            matrix, column, kind, DEFAULT_MIN_COUNT, DEFAULT_VARIABLE_GENES
        )
        grid = replace(grid, notices=(*grid.notices, *notices))
    else:
        projection = fit_projection(name, matrix, column)
    return project_matrix(name, grid, projection), projection


def expand_columns(name: str, grid: RawTable, column_names: Sequence[str]) -> RawTable:
    """Return `grid` with those of `column_names` that its matrix has appended as number columns."""
    assert grid.matrix
    index_by_name = {column: index for index, column in enumerate(grid.matrix.list_column_names())}
    present = [column for column in column_names if column in index_by_name]
    check_shape(name, grid.matrix.values.shape[0], len(present))
    columns = grid.matrix.values[:, [index_by_name[column] for column in present]].T.toarray()
    return _append_cells(grid, present, list(columns))


def project_matrix(name: str, grid: RawTable, projection: Projection) -> RawTable:
    """Return `grid` with the coordinates of its matrix rows appended, and a notice that says how."""
    matrix = grid.matrix
    assert matrix
    vectors, notices = compute_vectors(name, matrix, projection)
    row_count, column_count = matrix.values.shape
    text = (
        f"The matrix of {format_count(row_count, 'row')} and {column_count:,} columns was kept sparse and "
        f"reduced to {len(projection.centre)} components (truncated SVD), in the column "
        f"{projection.column!r}."
    )
    if projection.row_total:
        text += f" Its counts were first scaled to {projection.row_total:,.0f} a row, and put on a log scale."
    if len(projection.components) == MAX_COLUMNS < projection.column_count:
        text += f" Only the {MAX_COLUMNS:,} columns with the most entries count."
    if vectors.null_count:
        text += f" It has no entry in {format_count(vectors.null_count, 'row')}, where that column has a gap."
    grid = _append_cells(grid, [projection.column], [vectors])
    return replace(grid, notices=(*grid.notices, Notice(text, "matrix-reduced"), *notices))


def compute_vectors(name: str, matrix: SparseMatrix, projection: Projection) -> tuple[Any, list[Notice]]:
    """Return the coordinates of each row as an Arrow array, and a notice if fitted columns are absent."""
    indices, notices = _match_columns(name, matrix, projection)
    values = matrix.values
    if (projection.row_total or projection.requires_counts) and not _holds_counts(values):
        raise InputError(
            f"The analysis was fitted on counts, and {name} has negative or fractional entries. Give it the "
            "raw counts.",
            "wrong-kind",
        )
    is_empty, divisors = (np.diff(values.indptr) == 0) & (not projection.is_unscaled), None
    if projection.gene_means:
        means = np.zeros(values.shape[1])
        means[indices[indices >= 0]] = np.array(projection.gene_means)[indices >= 0]
        divisors = compute_depths(values, means) * projection.pseudocount
    if projection.weighted_indices is None:
        weights = np.zeros((values.shape[1], len(projection.centre)), np.float32)
        weights[indices[indices >= 0]] = projection.components[indices >= 0]
    else:
        indices = indices[projection.weighted_indices]
        values, weights = values[:, indices[indices >= 0]], projection.components[indices >= 0]
    logs = normalize_counts(values, projection.row_total) if divisors is None else apply_log(values, divisors)
    return to_vector_array((logs @ weights - projection.centre).astype(np.float32), is_empty), notices


def fit_gene_projection(
    matrix: SparseMatrix, column: str, kind: str, min_count: int, variable_count: int
) -> tuple[Projection, list[Notice]]:
    """Fit the principal components of the variable genes, and return them with a notice for each step."""
    values = matrix.values
    normalization = fit_normalization(values, kind, min_count)
    indices, means = normalization.gene_indices, np.zeros(values.shape[1])
    means[indices] = normalization.means
    depths = np.ones(values.shape[0]) if kind == LOGGED else compute_depths(values, means)
    logs = values if kind == LOGGED else apply_log(values, depths * normalization.pseudocount)
    gene_means, variances = (moments[indices] for moments in compute_gene_moments(logs))
    variable = np.sort(rank_variable_genes(gene_means, variances)[:variable_count])
    components = compute_components(logs[:, indices[variable]], GENE_COMPONENT_COUNT)
    projection = Projection(
        column,
        values.shape[1],
        indices,
        None if matrix.column_names is None else [matrix.column_names[index] for index in indices],
        None,
        components,
        (gene_means[variable] @ components).astype(np.float32),
        None if kind == LOGGED else normalization.means.tolist(),
        normalization.pseudocount,
        kind == COUNTS and _holds_counts(values),
        variable.tolist(),
    )
    return projection, describe_steps(normalization, values.shape[1], len(variable), min_count, depths)


def normalize_counts(values: Any, row_total: float | None) -> Any:
    """Return log1p of the CSR matrix with each row scaled to `row_total`; for None, the matrix itself."""
    if row_total is None:
        return values
    totals = values.sum(axis=1)
    data = np.repeat((row_total / np.where(totals > 0, totals, 1)).astype(np.float32), np.diff(values.indptr))
    data *= values.data
    return type(values)((np.log1p(data, out=data), values.indices, values.indptr), shape=values.shape)


def _holds_counts(values: Any) -> bool:
    return bool(values.data.min(initial=0) >= 0 and (values.data == np.floor(values.data)).all())


def fit_projection(name: str, matrix: SparseMatrix, column: str, is_unscaled: bool = False) -> Projection:
    """Fit a truncated SVD of all columns, for a matrix that is not one of genes."""
    from sklearn.utils.extmath import randomized_svd

    values, column_count = matrix.values, matrix.values.shape[1]
    if not values.nnz:
        raise InputError(f"Nothing varies: every entry of {name} is zero.", "nothing-varies")
    is_filled, row_total = np.diff(values.indptr) > 0, None
    if not is_unscaled and _holds_counts(values):
        row_total = float(np.median(values.sum(axis=1)[is_filled]))
    values = normalize_counts(values, row_total)
    entry_counts = values.count_nonzero(axis=0)
    indices = np.sort(
        np.argsort(-entry_counts, kind="stable")[: min(MAX_COLUMNS, np.count_nonzero(entry_counts))]
    )
    # Selecting columns copies the matrix, which empty columns alone do not justify.
    is_subset = column_count > MAX_COLUMNS
    fitted = values[:, indices] if is_subset else values
    right_vectors = randomized_svd(
        fitted, min(COMPONENT_COUNT, len(indices), values.shape[0]), random_state=0
    )[2]
    centre = right_vectors @ fitted.sum(axis=0) / is_filled.sum()
    return Projection(
        column,
        column_count,
        indices,
        None if matrix.column_names is None else [matrix.column_names[index] for index in indices],
        row_total,
        (right_vectors.T if is_subset else right_vectors.T[indices]).astype(np.float32),
        centre.astype(np.float32) * (not is_unscaled),
        is_unscaled=is_unscaled,
    )


def _match_columns(name: str, matrix: SparseMatrix, projection: Projection) -> tuple[Ints, list[Notice]]:
    """Return the index in `matrix` of each fitted column, or -1: by name where both have names."""
    if matrix.column_names is None or projection.column_names is None:
        if matrix.values.shape[1] != projection.column_count:
            raise InputError(
                f"{name} has {matrix.values.shape[1]:,} columns, and the analysis was fitted on a matrix of "
                f"{projection.column_count:,}. Without names, columns are matched by position.",
                "missing-column",
            )
        return projection.column_indices, []
    index_by_name = {column: index for index, column in enumerate(matrix.column_names)}
    indices = np.array([index_by_name.get(column, -1) for column in projection.column_names])
    absent = [column for column in projection.column_names if column not in index_by_name]
    text = f"{name} lacks {format_list(absent, 3)}, which the analysis was fitted on."
    if len(absent) > (1 - MIN_MATCHED_SHARE) * len(indices):
        raise InputError(text, "missing-column")
    return indices, [Notice(f"{text} They count as zeros.", "matrix-columns-absent")] if absent else []


def _append_cells(grid: RawTable, names: list[str], columns: list[Any]) -> RawTable:
    """Append columns. A describing column that has one of their `names` is renamed."""
    assert isinstance(grid.cells, pa.Table)
    all_names = [*make_unique_names(grid.cells.column_names, names), *names]
    return replace(grid, cells=pa.table([*grid.cells.columns, *columns], names=all_names))
