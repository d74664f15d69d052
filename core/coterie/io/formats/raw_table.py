"""The untyped table that every format reader returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from coterie.io.cells import Cells
from coterie.io.sparse import SparseMatrix
from coterie.io.value_labels import ValueLabels
from coterie.messages import Notice


@dataclass(frozen=True, eq=False)
class RawTable:
    cells: Cells
    """The data rows with their original cells, under unique column names."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The read options that were used, whether detected or given."""
    notices: tuple[Notice, ...] = ()
    parsed: pa.Table | None = None
    """The same cells, where the reader has already converted plain numbers or declared dates."""
    column_labels: Mapping[str, str] = field(default_factory=dict)
    """By column, the description that the file declares."""
    value_labels: Mapping[str, ValueLabels] = field(default_factory=dict)
    """By column, the labels that the file declares for its codes."""
    matrix: SparseMatrix | None = None
    """The measurements, of which `cells` only describe the rows. Such cells may have no column."""
