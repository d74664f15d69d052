"""A caller's frame or array: a private copy, and a digest of all that it holds."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from coterie.engine.threads import map_chunks
from coterie.io.cells import Cells, make_unique_names, to_arrow_array
from coterie.io.formats.parquet import flatten_structs
from coterie.io.lazy_cells import LazyCells
from coterie.io.limits import check_shape, get_max_rows
from coterie.io.lines import Lines
from coterie.io.sparse import SparseMatrix
from coterie.messages import InputError
from coterie.tables.table import Table

CHUNK_CELLS = 500_000


def copy_as_frame(data: Any) -> tuple[pd.DataFrame, pd.Index | None]:
    """Return a copy with unique text names and a default index, and the index of `data` if it differs."""
    frame, index = view_as_frame(data)
    # A deep copy, since a frame may be a view of an array that the caller modifies later.
    return frame.copy(), index


def view_as_frame(data: Any) -> tuple[pd.DataFrame, pd.Index | None]:
    """Return what `copy_as_frame` does, except that the frame may share memory with `data`."""
    if isinstance(data, pd.Series):
        data = data.to_frame()
    elif type(data).__module__.partition(".")[0] == "polars":
        data = _convert_polars(data)
    elif hasattr(data, "to_pandas"):
        data = data.to_pandas()
    elif isinstance(data, np.ndarray | list | tuple | dict):
        try:
            data = pd.DataFrame(data)
        except ValueError as error:
            raise InputError(f"This is not a table of rows and columns: {error}.", "not-a-table") from None
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            f"Give a path, a DataFrame, a two-dimensional array or a Table, not {type(data).__name__}.",
            "not-a-table",
        )
    check_shape("The table", *data.shape)
    index = data.index
    is_default = index.names == [None] and index.dtype.kind == "i" and index.equals(pd.RangeIndex(len(data)))
    frame = data.set_axis(make_unique_names(data.columns), axis=1).reset_index(drop=True)
    return frame, None if is_default else index.copy(deep=True)


def _convert_polars(data: Any) -> pd.DataFrame:
    """Convert a polars Series, DataFrame or LazyFrame. No more is collected than shows it to be too large."""
    lazy = (data.to_frame() if hasattr(data, "to_frame") else data).lazy()
    max_rows = get_max_rows(len(lazy.collect_schema()))
    collected = lazy.head(max_rows + 1).collect()
    if len(collected) > max_rows:
        raise InputError(
            f"The table has more than {max_rows:,} rows, which is Coterie's limit for its columns.",
            "too-large",
        )
    # Otherwise integers with a null would pass through a float.
    return flatten_structs(collected.to_arrow()).to_pandas(integer_object_nulls=True)


def is_same_frame(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Return whether two frames have the same names, dtypes and bits.

    False unless all are numbers or `str`.
    """
    if first.shape != second.shape or not first.dtypes.equals(second.dtypes):
        return False
    dtype_codes, distinct_dtypes = pd.factorize(first.dtypes)
    for code, dtype in enumerate(distinct_dtypes):
        parts = [frame.loc[:, dtype_codes == code] for frame in (first, second)]
        if isinstance(dtype, np.dtype) and dtype.kind != "O" and dtype.itemsize <= 8:
            is_same = _have_same_bits(*(part.to_numpy() for part in parts))
        else:
            is_same = isinstance(dtype, pd.StringDtype) and parts[0].equals(parts[1])
        if not is_same:
            return False
    return True


def _have_same_bits(first: np.ndarray, second: np.ndarray) -> bool:
    """Compare arrays of one shape and dtype in parallel. Unlike `==`, this tells -0.0 from 0.0."""
    bits = [array.view(f"u{array.itemsize}") for array in (first, second)]

    def compare_chunk(start: int, stop: int) -> bool:
        return np.array_equal(bits[0][start:stop], bits[1][start:stop])

    return all(map_chunks(compare_chunk, len(first), -(-len(first) * CHUNK_CELLS // max(1, first.size))))


def hash_row_labels(labelled: Table | pd.Index | None) -> str:
    """Return a hash of an index, or of a table's index and row ids."""
    if labelled is None:
        return ""
    if isinstance(labelled, Table):
        row_ids = None if labelled.row_ids is None else pd.Index(labelled.row_ids)
        return hash_row_labels(labelled.index) + "/" + hash_row_labels(row_ids)
    levels = labelled.set_names(range(labelled.nlevels)).to_frame(index=False)
    return repr(labelled.names) + hash_cells(levels.set_axis(make_unique_names(levels.columns), axis=1))


def hash_cells(cells: Cells | SparseMatrix) -> str:
    """Return a hash of every name, type and cell."""
    hasher: Any = hashlib.sha256()
    if isinstance(cells, SparseMatrix):
        values = cells.values
        hasher.update(repr((values.shape, values.dtype, values.nnz, cells.column_names)).encode())
        for array in (values.data, values.indices, values.indptr):
            hasher.update(np.ascontiguousarray(array))
        return hasher.hexdigest()
    if isinstance(cells, Lines):
        for part in (cells.content, cells.line_offsets, cells.rows, repr(cells.column_indices).encode()):
            hasher.update(part)
        return hasher.hexdigest()
    if isinstance(cells, LazyCells):
        cells = cells.to_arrow()
    elif isinstance(cells, pd.DataFrame):
        dtypes = cells.dtypes
        hasher.update(repr((len(cells), list(cells.columns), list(map(repr, dtypes.unique())))).encode())
        dtype_codes, distinct_dtypes = pd.factorize(dtypes)
        hasher.update(dtype_codes)
        arrow_columns: dict[str, pa.ChunkedArray] = {}
        for code, dtype in enumerate(distinct_dtypes):
            part = cells.loc[:, dtype_codes == code]
            if isinstance(dtype, np.dtype) and dtype.kind != "O":
                hasher.update(np.ascontiguousarray(part.to_numpy().T).view(np.uint8))
            else:
                arrow_columns |= {name: to_arrow_array(values) for name, values in part.items()}
        cells = pa.table(arrow_columns)
    hasher.update(cells.schema.serialize())
    for column in cells.columns:
        for chunk in column.chunks:
            _hash_array(hasher, chunk)
    return hasher.hexdigest()


def _hash_array(hasher: Any, array: pa.Array) -> None:
    hasher.update(f"{array.offset}+{len(array)}".encode())
    for buffer in filter(None, array.buffers()):
        hasher.update(buffer)
    if isinstance(array, pa.DictionaryArray):
        _hash_array(hasher, array.dictionary)
