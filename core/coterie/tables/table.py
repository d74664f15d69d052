"""The Table: typed values, with each column's role and the original cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from coterie.messages import InputError, Notice, format_list

if TYPE_CHECKING:
    import pandas as pd

    from coterie.arrays import Ints
    from coterie.io.cells import Cells
    from coterie.io.sparse import SparseMatrix
    from coterie.io.value_labels import ValueLabels
    from coterie.io.values.notation import Notation
    from coterie.tables.projection import Projection

Role = Literal["number", "category", "date", "text", "vector", "supplementary", "id", "ignored"]
ROLES: tuple[Role, ...] = get_args(Role)
SUPPLEMENTARY_REASON = "It describes the results, and is never fitted on."


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    name: str
    """The name of its file."""
    frame: pd.DataFrame
    """Typed values under unique text names, by row position. Only `read` gives it the input's index."""
    roles: Mapping[str, Role]
    """The role of each column, in the table's order."""
    reasons: Mapping[str, str]
    """Why each column has its role. A reason that code depends on is a `Notice`, with a code."""
    notices: tuple[Notice, ...] = ()
    """Every automatic decision in reading and reshaping it, as a sentence with a ``code``."""
    label: str | None = None
    """A column of known classes: compared with, never fitted on."""
    original: Cells | None = None
    """The original cells, under the frame's names. None where the frame is all there is."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """How the file was read: its "format", and the value used for each reading option that applied."""
    sentinels: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """By column, the numbers that were taken to mean "missing"."""
    baskets: bool = False
    """Each row is a list of items, and an item's column means nothing."""
    path: Path | None = None
    """The file it came from, which no export may overwrite."""
    as_read: pd.DataFrame | None = None
    """On a table handed to a caller: the frame before any edit of theirs."""
    row_ids: Ints | None = None
    """By row, its position in the table that was read. None where every row is at that position."""
    index: pd.Index | None = None
    """By row, its label in the input's index. None where that is its position."""
    notations: Mapping[str, Notation] = field(default_factory=dict)
    """By column, the decisions made in parsing it, where there were any."""
    column_labels: Mapping[str, str] = field(default_factory=dict)
    """By column, the variable label that an SPSS, Stata or SAS file gives it."""
    value_labels: Mapping[str, ValueLabels] = field(default_factory=dict)
    """By column, the label that such a file gives each code."""
    column_readings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For each column that was joined or computed, what stands in for `reading`."""
    rating_items: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """In a survey, the lowest and the highest code of each rating item."""
    matrix: SparseMatrix | None = None
    """The sparse matrix that was read: its ``values`` and ``column_names``. `row_ids` index its rows."""
    projection: Projection | None = None
    """How `matrix` was reduced to a column of vectors."""

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {len(self.frame):,} rows, {len(self.roles):,} columns>"

    def get_columns(self, *roles: Role) -> list[str]:
        """Return the columns that have one of these roles, in the table's order, without the known label."""
        return [name for name, role in self.roles.items() if role in roles and name != self.label]

    def get_kind(self, name: str) -> Role:
        """Return a column's role or, if that is supplementary or ignored, the role that its type implies."""
        if self.roles[name] not in ("supplementary", "ignored"):
            return self.roles[name]
        dtype = self.frame[name].dtype
        if dtype.kind in "iufM":
            return "date" if dtype.kind == "M" else "number"
        return "category" if dtype == "category" else "vector" if hasattr(dtype, "pyarrow_dtype") else "text"

    def get_described_columns(self, *roles: Role) -> list[str]:
        """Return `get_columns`, with the supplementary columns of those kinds."""
        names = self.get_columns(*roles, "supplementary")
        return [name for name in names if "supplementary" in roles or self.get_kind(name) in roles]

    @property
    def supplementary(self) -> tuple[str, ...]:
        """The columns that describe results and are never fitted on: those of that role, and the known
        label."""
        return tuple(
            name for name, role in self.roles.items() if role == "supplementary" or name == self.label
        )

    def has_reason(self, name: str, code: str) -> bool:
        """Return whether the reason for a column's role has this code: "assigned" or "constant"."""
        return isinstance(reason := self.reasons.get(name), Notice) and reason.code == code

    def require_columns(self, names: Sequence[str]) -> None:
        """Raise InputError if any of `names` is not a column."""
        if unknown := [repr(name) for name in names if name not in self.roles]:
            raise InputError(
                f"{self.name} has no column {format_list(unknown)}. Its columns are "
                f"{format_list(self.roles, 12)}.",
                "unknown-column",
            )

    @property
    def id_column(self) -> str | None:
        """The column that best names a row."""
        return next(iter(self.get_columns("id")), None)

    @property
    def unused_columns(self) -> dict[str, str]:
        """The reason for each column whose role excludes it from a fit by default, in the table's order."""
        reasons = {**self.reasons, **dict.fromkeys(self.supplementary, SUPPLEMENTARY_REASON)}
        return {
            name: "The known label." if name == self.label else reasons.get(name, "")
            for name, role in self.roles.items()
            if name == self.label or role in ("supplementary", "id", "ignored", "text")
        }

    @property
    def is_wide(self) -> bool:
        """More measurements than rows, as in a table of samples by genes."""
        return len(self.get_columns("number")) > len(self.frame)

    @property
    def nbytes(self) -> int:
        """The memory that it holds, in bytes."""
        import pandas as pd

        def count_bytes(frame: pd.DataFrame) -> int:
            strings = frame.select_dtypes("str")
            # A Python object takes about 32 bytes beside the pointer to it.
            object_bytes = 32 * len(frame) * int((frame.dtypes == "object").sum())
            return (
                object_bytes + 8 * (frame.size - strings.size) + int(strings.memory_usage(index=False).sum())
            )

        size = count_bytes(self.frame) + (self.matrix.nbytes if self.matrix else 0)
        size += sum(self.frame[name].nbytes for name in self.get_columns("vector") if name in self.frame)
        if self.original is None:
            return size
        if isinstance(self.original, pd.DataFrame):
            return size + count_bytes(self.original)
        return size + int(self.original.nbytes)

    def select_matrix_rows(self) -> SparseMatrix | None:
        """Return `matrix` with one row for each row of this table, as after a filter."""
        if self.matrix is None or self.row_ids is None:
            return self.matrix
        return replace(self.matrix, values=self.matrix.values[self.row_ids])

    def get_cells(self, rows: Sequence[int] | Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Return the original cells of these rows, indexed by position. Cheap for a few rows of any table."""
        import numpy as np
        import pandas as pd

        from coterie.io.cells import select_columns, take_rows, to_arrow_table

        positions = np.asarray(rows, dtype=np.int64)
        cells = self.frame if self.original is None else self.original
        selected = take_rows(cells if columns is None else select_columns(cells, list(columns)), positions)
        if isinstance(selected, pd.DataFrame):
            return selected.set_axis(positions)
        return (
            to_arrow_table(selected)
            .to_pandas(integer_object_nulls=True, ignore_metadata=True)
            .set_axis(positions)
        )
