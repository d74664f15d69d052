"""A sparse matrix with its column names, as a reader or a caller supplies it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.io.limits import check_sparse_shape
from coterie.messages import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    values: csr_array
    """Finite floats without duplicates or stored zeros. The indices are sorted: derived matrices share them,
    and SciPy would sort them in place."""
    column_names: tuple[str, ...] | None = None
    """None where columns are identified by position."""

    @property
    def nbytes(self) -> int:
        return int(self.values.data.nbytes + self.values.indices.nbytes + self.values.indptr.nbytes)

    def list_column_names(self) -> list[str]:
        """Return the column names, which default to the positions."""
        return list(self.column_names or map(str, range(self.values.shape[1])))


def build_sparse_matrix(
    name: str, matrix: Any, column_names: Sequence[str] | None = None, copy: bool = False
) -> SparseMatrix:
    """Validate a SciPy matrix of any format. Without `copy`, its buffers may be modified."""
    from scipy.sparse import csr_array

    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be two-dimensional and real, not {matrix.ndim}-dimensional of {matrix.dtype}.",
            "not-a-table",
        )
    if 0 in matrix.shape:
        raise InputError(f"{name} is empty.", "empty-file")
    check_sparse_shape(name, matrix.shape[0], matrix.shape[1], matrix.nnz)
    values = csr_array(matrix, dtype=np.result_type(matrix.dtype, np.float32), copy=copy)
    values.sum_duplicates()
    values.eliminate_zeros()
    if invalid_count := np.count_nonzero(~np.isfinite(values.data)):
        raise InputError(
            f"{name} has NaN or infinity in {invalid_count:,} of its entries, and a sparse matrix cannot "
            "have gaps. Replace them with numbers.",
            "not-a-table",
        )
    return SparseMatrix(values, None if column_names is None else tuple(column_names))
