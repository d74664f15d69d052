"""Aggregating one column over groups of rows."""

from typing import TYPE_CHECKING

from coterie.messages import InputError
from coterie.tables.reshaping.base import NamesParam, declare_column_param, read_float_columns
from coterie.tables.table import Role, Table

if TYPE_CHECKING:
    import pandas as pd

    from coterie.arrays import Ints

_NUMBERS: tuple[Role, ...] = ("number", "category")
AGGREGATES: dict[str, tuple[str, str, tuple[Role, ...]]] = {
    "total": ("sum", "total", _NUMBERS),
    "mean": ("mean", "mean", _NUMBERS),
    "median": ("median", "median", _NUMBERS),
    "lowest": ("min", "lowest", (*_NUMBERS, "date")),
    "highest": ("max", "highest", (*_NUMBERS, "date")),
    "spread": ("std", "standard deviation", _NUMBERS),
    "distinct": ("nunique", "number of different values", ()),
    "commonest": ("", "commonest value", ()),
    "first": ("first", "first value", ()),
    "last": ("last", "last value", ()),
}
"""By name: the pandas function, a noun for its result, and the roles that it takes (none for any)."""


def declare_aggregate_param(name: str) -> NamesParam:
    _, noun, roles = AGGREGATES[name]
    return declare_column_param(
        name, f"{noun.capitalize()} of", f"Columns to take the {noun} of.", *roles, multiple=True
    )


def aggregate_column(table: Table, name: str, aggregate: str, rows: Ints, groups: Ints) -> pd.Series:
    """Return the `aggregate` of a column's `rows` for each of `groups`, which are numbered from 0.

    Missing values are skipped, and a group with none but those has a missing value.
    """
    import pandas as pd

    function, noun, roles = AGGREGATES[aggregate]
    cells = table.frame[name]
    if table.roles[name] == "vector":
        raise InputError(f"{name} holds vectors, which have no {noun} here.", "wrong-kind")
    is_plain = not roles or (cells.dtype.kind == "M" and "date" in roles) or cells.dtype.kind == "f"
    cells = cells if is_plain else read_float_columns(table, [name])[name]
    cells = cells if len(rows) == len(cells) and (rows[:-1] < rows[1:]).all() else cells.take(rows)
    if function:
        # As a categorical, the groups need not be numbered again.
        by_group = cells.groupby(
            pd.Categorical.from_codes(groups, pd.RangeIndex(groups.max() + 1)), observed=False
        )
        return by_group.agg(function, **({"min_count": 1} if function == "sum" else {})).reset_index(
            drop=True
        )
    return _compute_modes(cells, groups).reindex(range(int(groups.max()) + 1))


def _compute_modes(cells: pd.Series, groups: Ints) -> pd.Series:
    import pandas as pd

    counts = pd.DataFrame({"group": groups, "value": cells.array}).groupby(["group", "value"]).size()
    modes = counts.sort_values(ascending=False, kind="stable").index.to_frame().drop_duplicates("group")
    return modes.set_index("group")["value"].astype(cells.dtype)
