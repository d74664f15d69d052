"""Cells that are lists of numbers, typed or as text, parsed as vectors of one length."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Floats, Ints
from coterie.io.cells import is_text
from coterie.io.limits import check_shape
from coterie.io.values.words import normalize_cells

MIN_DIMENSIONS = 3
"""A pair is more often a location or a range, whose direction means nothing."""
MIN_INTEGER_DIMENSIONS = 8
MIN_VALID_SHARE = 0.9
_SAMPLE_ROWS = 20
_NUMBER = r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?(?i:nan|inf|infinity)|null|None|\.\.\.)"
_LIST_PATTERN = rf"^\s*[\[{{(]\s*(?:{_NUMBER}(?:[\s,]+{_NUMBER})*[\s,]*)?[\]}})]\s*$"
_NUMPY_SCALAR_PATTERN = r"np\.float\d+\(([^)]*)\)"


@dataclass(frozen=True)
class Vectors:
    values: pa.Array
    """Lists of one length. Null for a missing or invalid cell."""
    invalid_rows: Ints | None
    """The cells that have another length, a non-finite number or no list."""


class VectorArray(pd.arrays.ArrowExtensionArray):  # type: ignore[misc]
    """A frame's column of vectors. It adds the hashing operations, which Arrow lacks for lists."""

    def factorize(self, use_na_sentinel: bool = True) -> tuple[Ints, Any]:
        is_missing = self.isna()
        numbers = pc.list_flatten(pa.array(self)).to_numpy(zero_copy_only=False)
        keys = np.full(len(self), None, object)
        keys[~is_missing] = [row.tobytes() for row in numbers.reshape(-1, self.dtype.pyarrow_dtype.list_size)]
        codes = pd.factorize(keys, use_na_sentinel=use_na_sentinel)[0]
        distinct_codes, first_rows = np.unique(codes, return_index=True)
        return codes, self.take(first_rows[distinct_codes >= 0])

    def unique(self) -> Any:
        return self.factorize(use_na_sentinel=False)[1]

    def value_counts(self, dropna: bool = True) -> pd.Series:
        codes, vectors = self.factorize(use_na_sentinel=dropna)
        return pd.Series(np.bincount(codes[codes >= 0]), pd.Index(map(str, vectors), "str"), name="count")


def is_vector_dtype(dtype: object) -> bool:
    """Return whether a frame's column holds parsed vectors."""
    return isinstance(dtype, pd.ArrowDtype) and pa.types.is_fixed_size_list(dtype.pyarrow_dtype)


def parse_vectors(cells: pa.ChunkedArray, force: bool = False) -> Vectors | str | None:
    """Return the vectors; or why these lists of fractions are none; or None for any other column.

    With `force`, the lists of the most frequent length are vectors whatever the other cells hold.
    """
    if not (force or _starts_with_lists(cells)) or (lists := _convert_to_lists(cells)) is None:
        return None
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    if not lengths.any():
        return None
    numbers = lists.flatten().to_numpy(zero_copy_only=False)
    dimensions = int(np.bincount(lengths[lengths > 0]).argmax())
    is_valid = lengths == dimensions
    is_valid[np.searchsorted(np.cumsum(lengths), np.flatnonzero(~np.isfinite(numbers)), "right")] = False
    is_invalid = ~is_valid & (lengths > 0)
    if is_text(cells):
        unparsed_rows = np.flatnonzero(np.asarray(lists.is_null()))
        is_invalid[unparsed_rows] = np.asarray(normalize_cells(cells.take(unparsed_rows)).is_valid())
    has_fractions = bool((numbers > np.floor(numbers)).any())
    if not is_valid.any() or (not force and is_valid.sum() < MIN_VALID_SHARE * (is_valid | is_invalid).sum()):
        return _explain_rejection(cells, lengths[lengths > 0]) if has_fractions else None
    valid_vectors = numbers[np.repeat(is_valid, lengths)].reshape(-1, dimensions)
    if not force and (dimensions < MIN_DIMENSIONS or not (has_fractions or _are_quantised(valid_vectors))):
        return None
    check_shape("A column of vectors", len(cells), dimensions)
    matrix = np.zeros((len(cells), dimensions), numbers.dtype)
    matrix[is_valid] = valid_vectors
    return Vectors(
        to_vector_array(matrix, ~is_valid), np.flatnonzero(is_invalid) if is_invalid.any() else None
    )


def to_vector_array(matrix: np.ndarray, is_missing: np.ndarray | None = None) -> pa.Array:
    mask = None if is_missing is None else pa.array(is_missing)
    return pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1], mask=mask)


def get_dimensions(column: pd.Series) -> int:
    return int(column.dtype.pyarrow_dtype.list_size)


def to_matrix(column: pd.Series) -> Floats:
    """Return a frame's vector column as a new matrix, with zeros for a missing vector."""
    matrix = np.zeros((len(column), get_dimensions(column)))
    numbers = pc.list_flatten(pa.array(column)).to_numpy(zero_copy_only=False)
    matrix[column.notna().to_numpy()] = numbers.reshape(-1, matrix.shape[1])
    return matrix


def to_unit_vectors(column: pd.Series) -> Floats:
    """Return the vectors at unit length. A missing vector is zero, like one that has no direction."""
    matrix = to_matrix(column)
    # Dividing by the largest magnitude first keeps the squares from overflowing.
    largest = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    matrix /= np.where(largest > 0, largest, 1)[:, None]
    matrix /= np.sqrt(np.maximum(np.einsum("ij,ij->i", matrix, matrix), 1))[:, None]
    return matrix


def _starts_with_lists(cells: pa.ChunkedArray) -> bool:
    """Return whether most of the first non-missing cells look like lists. Cheap for any other text."""
    if not is_text(cells):
        return pa.types.is_nested(cells.type)
    head = [cell for cell in cells.slice(0, _SAMPLE_ROWS).to_pylist() if cell and len(cell) > 4]
    if not head and len(cells) > _SAMPLE_ROWS:
        rows = pc.indices_nonzero(pc.greater(pc.binary_length(cells), 4))[:_SAMPLE_ROWS]
        head = cells.take(rows).to_pylist() if len(rows) else []
    return 2 * sum(cell.lstrip().startswith(("[", "{", "(")) for cell in head) > len(head)


def _convert_to_lists(cells: pa.ChunkedArray) -> pa.Array | None:
    """Return lists of floats, with null for a cell that is no list of numbers."""
    if is_text(cells):
        text = pc.replace_substring_regex(cells.cast(pa.large_string()), _NUMPY_SCALAR_PATTERN, r"\1")
        text = pc.if_else(pc.match_substring_regex(text, _LIST_PATTERN), text, None)
        text = pc.replace_substring_regex(text, r"null|None|\.\.\.", "nan")
        text = pc.ascii_trim(pc.replace_substring(text, ",", " "), "[]{}() \t\r\n\f")
        words = pc.ascii_split_whitespace(text).combine_chunks()
        # An empty list splits into one empty word.
        words = pc.if_else(pc.equal(text, "").combine_chunks(), pa.scalar([], words.type), words)
        return words.cast(pa.large_list(pa.float64()))
    item_type = getattr(cells.type, "value_type", pa.null())
    if pa.types.is_dictionary(cells.type) or not (
        pa.types.is_floating(item_type) or pa.types.is_integer(item_type) or pa.types.is_decimal(item_type)
    ):
        return None
    float_type = pa.float32() if item_type in (pa.float16(), pa.float32()) else pa.float64()
    return cells.cast(pa.large_list(float_type), safe=False).combine_chunks()


def _are_quantised(matrix: np.ndarray) -> bool:
    """Return whether integers are coordinates. The item ids of a basket are distinct and not negative."""
    has_repeats = (np.diff(np.sort(matrix[:_SAMPLE_ROWS], axis=1), axis=1) == 0).any(axis=1).mean() > 0.5
    return matrix.shape[1] >= MIN_INTEGER_DIMENSIONS and bool(has_repeats or matrix.min() < 0)


def _explain_rejection(cells: pa.ChunkedArray, lengths: Ints) -> str:
    if is_text(cells) and pc.any(pc.match_substring(cells, "...")).as_py():
        return "Vectors that were shortened with '...' when they were printed. Save them in full."
    if lengths.min() < lengths.max():
        return f"Lists of {lengths.min():,} to {lengths.max():,} numbers. Vectors need one length."
    return f"Lists of numbers, of which over {1 - MIN_VALID_SHARE:.0%} are incomplete or not finite."
