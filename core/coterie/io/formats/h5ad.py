"""The reader for AnnData files: X as a sparse matrix, and obs as the cells that describe its rows.

It uses h5py and not anndata, which follows an HDF5 file's references to other files.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from coterie.io.cells import make_unique_names
from coterie.io.extras import require_extra
from coterie.io.formats.isolation import read_isolated
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import check_bytes, check_shape, check_sparse_shape
from coterie.io.sparse import build_sparse_matrix
from coterie.messages import InputError

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_BATCH_CELLS = 2**22


def read_h5ad(name: str, content: bytes) -> RawTable:
    require_extra("h5ad", f"Reading the HDF5 file {name}", "h5py")
    return read_isolated(_read_copy, name, [content])


def _read_copy(name: str, path: Path) -> RawTable:
    import h5py

    try:
        with h5py.File(path) as file:
            return _AnnDataReader(name).read_file(file)
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, AttributeError, pa.ArrowException) as error:
        raise InputError(
            f"{name} is damaged, or older than AnnData 0.7. Write it again with anndata.", "damaged-file"
        ) from error


class _AnnDataReader:
    """Every access goes through `get_member`, and every load counts towards the size limit."""

    def __init__(self, name: str) -> None:
        self.name, self.byte_count = name, 0

    def read_file(self, file: Any) -> RawTable:
        if not {"X", "obs", "var"} <= set(file):
            raise InputError(
                f"{self.name} is an HDF5 file without AnnData's X, obs and var. Save it as .h5ad.",
                "not-a-table",
            )
        values = self.read_matrix(self.get_member(file, "X"))
        obs, var = self.get_member(file, "obs"), self.get_member(file, "var")
        index_key, keys = obs.attrs["_index"], list(obs.attrs["column-order"])
        check_shape(self.name, values.shape[0], len(keys))
        keys = list(dict.fromkeys([index_key, *keys]))
        names = make_unique_names(["obs_id" if key == "_index" else key for key in keys])
        cells = pa.table([self.read_column(obs, key) for key in keys], names=names)
        column_names = make_unique_names(self.read_column(var, var.attrs["_index"]).to_pylist())
        if (len(cells), len(column_names)) != values.shape:
            raise ValueError("obs and var do not match the shape of X")
        return RawTable(
            cells, {"format": "h5ad"}, matrix=build_sparse_matrix(self.name, values, column_names)
        )

    def get_member(self, group: Any, key: str) -> Any:
        """Return a group or dataset whose content is stored in the file itself."""
        import h5py

        member = group
        for part in key.split("/"):
            is_internal = isinstance(member.get(part, getlink=True), h5py.HardLink | None)
            member = member[part] if is_internal else None
            if member is None or (
                isinstance(member, h5py.Dataset) and (member.is_virtual or member.external)
            ):
                raise InputError(
                    f"In {self.name}, {key!r} is a link to data elsewhere, which Coterie does not follow. "
                    "Write the file again with anndata.",
                    "not-a-table",
                )
        return member

    def load_array(self, group: Any, key: str) -> Any:
        import h5py

        dataset = self.get_member(group, key)
        self.byte_count += dataset.nbytes
        check_bytes(self.name, self.byte_count)
        return (dataset.asstr() if h5py.check_string_dtype(dataset.dtype) else dataset)[()]

    def read_matrix(self, member: Any) -> Any:
        from scipy import sparse

        if hasattr(member, "shape"):
            row_count, column_count = member.shape
            check_sparse_shape(self.name, row_count, column_count, 0)
            check_bytes(self.name, member.nbytes)
            step, dtype = max(1, _BATCH_CELLS // column_count), np.result_type(member.dtype, np.float32)
            starts = range(0, row_count, step)
            return sparse.vstack([sparse.csr_array(member[i : i + step].astype(dtype)) for i in starts])
        row_count, column_count = map(int, member.attrs["shape"])
        check_sparse_shape(self.name, row_count, column_count, self.get_member(member, "data").size)
        layouts = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}
        arrays = tuple(self.load_array(member, key) for key in ("data", "indices", "indptr"))
        values = layouts[member.attrs["encoding-type"]](arrays, shape=(row_count, column_count))
        # SciPy's kernels do not check indices against the shape.
        values.check_format(full_check=True)
        return values

    def read_column(self, frame: Any, key: str) -> pa.Array:
        member = self.get_member(frame, key)
        if not hasattr(member, "shape"):
            if "codes" in list(member):
                return _build_dictionary(
                    self.load_array(member, "codes"), self.read_values(member, "categories"), member
                )
        elif "categories" in member.attrs:
            # The layout of AnnData 0.7.
            levels = self.read_values(frame, f"__categories/{key}")
            return _build_dictionary(self.load_array(frame, key), levels, member)
        return self.read_values(frame, key)

    def read_values(self, group: Any, key: str) -> pa.Array:
        """Read a plain or nullable array."""
        member = self.get_member(group, key)
        if hasattr(member, "shape"):
            return pa.array(self.load_array(group, key), from_pandas=True)
        return pa.array(self.load_array(member, "values"), mask=self.load_array(member, "mask"))


def _build_dictionary(codes: Any, levels: pa.Array, member: Any) -> pa.Array:
    indices = pa.array(codes, mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, levels, ordered=bool(member.attrs.get("ordered", False)))
