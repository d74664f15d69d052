"""Canonical orders of rows and columns, which depend on their content and not on their positions.

A fit in these orders gets bitwise the same input from any permutation of a table, so its sums, tie-breaks and
seeded draws are the same too. The sort keys are continuous in the values, so rounding errors keep the order.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.threads import map_chunks

BLOCK_CELLS = 250_000
FOLDED_CELLS = 1024
KEY_BITS = 24
"""Column keys are compared to this many bits, which absorbs the rounding error of their sums."""
MISSING_KEY = 2**0.5
"""Stands for a missing value among values of magnitude at most 1."""


def compute_column_order(values: Floats, names: Sequence[str]) -> Ints:
    """Return the column indices in canonical order. `names` breaks the ties between symmetric columns."""
    keys = np.zeros((2, values.shape[1]))
    for block_keys in _map_scaled_blocks(_compute_column_keys, values):
        keys += block_keys
    mantissas, exponents = np.frexp(keys * np.pi)
    return np.lexsort((np.array(names, str), *np.ldexp(np.round(mantissas * 2**KEY_BITS), exponents)))


def _compute_column_keys(block: Floats) -> Floats:
    # Weighting by the rest of the row separates columns that have the same distribution.
    block += 2
    row_weights = np.array([np.ones(len(block)), np.einsum("ij,ij->i", block, block)])
    return row_weights @ np.square(block, out=block)


def compute_row_order(values: Floats, columns: Ints) -> Ints:
    """Return the row indices in a canonical order that looks random, given the canonical `columns`."""
    rng = np.random.default_rng(0)
    weights = rng.uniform(1, 2, len(columns))
    keys = np.concatenate(
        _map_scaled_blocks(lambda block: np.einsum("ij,j->i", block.take(columns, axis=1), weights), values)
    )
    order = np.argsort(keys)
    tied = np.flatnonzero(np.diff(keys[order]) == 0)
    if not np.array_equal(values[order[tied]], values[order[tied + 1]], equal_nan=True):
        # A huge value has absorbed the differences between other rows.
        order = np.lexsort((*(values[:, column] for column in columns), keys))
    # In sorted order, ties that are broken by index would all be broken towards one side of the table.
    return order[rng.permutation(len(order))]


@contextmanager
def sort_rows_temporarily(columns: Floats, names: Sequence[str]) -> Iterator[None]:
    """Permute `columns`, one table column a row, in place into canonical row order, and back on exit."""
    order = compute_row_order(columns.T, compute_column_order(columns.T, names))
    _permute_columns(columns, order)
    yield
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(order))
    _permute_columns(columns, inverse)


def _permute_columns(columns: Floats, order: Ints) -> None:
    def permute_chunk(start: int, stop: int) -> None:
        columns[start:stop] = columns[start:stop].take(order, axis=1)

    map_chunks(permute_chunk, len(columns), max(1, BLOCK_CELLS // max(1, len(order))))


def _map_scaled_blocks(function: Callable[[Floats], Floats], values: Floats) -> Sequence[Floats]:
    """Call `function` on C-ordered blocks of rows, with each column divided by its largest magnitude."""
    magnitudes = _compute_magnitudes(values)
    scales = np.where(magnitudes > 0, magnitudes, 1)

    def process_block(start: int, stop: int) -> Floats:
        block = np.divide(values[start:stop], scales, order="C")
        block[np.isnan(block)] = MISSING_KEY
        return function(block)

    return map_chunks(process_block, len(values), max(1, BLOCK_CELLS // max(1, values.shape[1])))


def _compute_magnitudes(values: Floats) -> Floats:
    """Return each column's largest magnitude, ignoring NaN."""
    rows, dims = values.shape
    fold = FOLDED_CELLS // max(1, dims)
    # NumPy reduces a C-ordered array one row at a time, so short rows are first joined into long ones.
    if values.flags.c_contiguous and 1 < fold < rows and dims:
        folded = values[: rows - rows % fold].reshape(-1, fold * dims)
        values = np.vstack([_compute_magnitudes(folded).reshape(fold, dims), values[rows - rows % fold :]])
    return np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
