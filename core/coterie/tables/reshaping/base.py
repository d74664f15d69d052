"""The base class of reshapes, their parameter and result types, and the operations that they share."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

from coterie.engine.declarations import Method, Param, Settings, resolve_settings
from coterie.messages import InputError, Notice, format_list
from coterie.tables.column_patterns import expand_patterns
from coterie.tables.table import ROLES, Role, Table

if TYPE_CHECKING:
    import pandas as pd

    from coterie.arrays import Bools, Ints


@dataclass(frozen=True)
class NamesParam(Param):
    """A parameter that names columns with one of `roles`, or values of the column set by `source_param`."""

    roles: tuple[Role, ...] = ()
    source_param: str = ""
    multiple: bool = False
    required: bool = False

    @property
    def annotation(self) -> str:
        return "str | Sequence[Any]" if self.multiple else "str"

    def check_value(self, value: Any) -> Any:
        if isinstance(value, Mapping) or (not self.multiple and isinstance(value, list | tuple | set)):
            raise self._build_error("a list" if self.multiple else "one name", value)
        if not self.multiple:
            return str(value)
        is_iterable = isinstance(value, Iterable) and not isinstance(value, str)
        return [str(item) for item in (value if is_iterable else [value])]


def declare_column_param(
    name: str, label: str, help: str, *roles: Role, multiple: bool = False, required: bool = False
) -> NamesParam:
    return NamesParam(
        name, label, str, None, help, roles=roles or ROLES, multiple=multiple, required=required
    )


@dataclass(frozen=True)
class ReshapeResult:
    table: Table
    link: Ints | None
    """Each input row's output row, or -1. None if rows do not map to rows, or if all stay where they are."""
    left_out: Mapping[str, Ints] = field(default_factory=dict)
    """The input rows without an output row, by reason."""


@dataclass(frozen=True)
class Suggestion:
    title: str
    reason: str
    settings: dict[str, Any]

    @property
    def notice(self) -> Notice:
        how = self.settings["how"]
        return Notice(
            f'{self.reason} To reshape it ({self.title.lower()}), use reshape="{how}" or --reshape {how}.',
            "reshape-suggested",
        )


class Reshape(Method):
    links_rows: ClassVar[bool] = True
    """Whether its results have a `link`."""
    keeps_rows: ClassVar[bool] = False
    """Whether it only recodes each row for the analysis, so that exports hold the file's own cells."""
    keeps_ids: ClassVar[bool] = False
    """Whether each output row is one input row, and keeps its id. Else its key columns identify it."""
    keeps_columns: ClassVar[bool] = False
    """Whether every input column is in the output, so that a row still means what it did."""
    only_adds_columns: ClassVar[bool] = False
    """Whether the output is the input, row for row, with more columns."""

    def with_lookup(self, lookup: Table | None) -> Reshape:
        """Return this reshape with the second table of its step, if it takes one."""
        if lookup is not None:
            raise InputError(f"{self.title} takes no second table.", "damaged-recipe")
        return self

    def count_key_columns(self, settings: Settings) -> int:
        """Return how many of the first output columns identify a row, unless rows keep their ids."""
        return 1

    def list_input_columns(self, settings: Settings) -> list[str]:
        """Return the columns that the complete `settings` name."""
        return [
            name
            for param in self.params
            if isinstance(param, NamesParam) and param.roles and (value := settings.get(param.name))
            for name in (value if param.multiple else [value])
        ]

    def resolve_settings(self, settings: Settings) -> dict[str, Any]:
        return resolve_settings(self.params, settings, self.title)

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        """Return likely values for the settings that are not in `explicit`."""
        return {}

    def suggest_settings(self, table: Table) -> Suggestion | None:
        return None

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        raise NotImplementedError

    def complete_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        """Validate `explicit` against `table`, and infer the other settings. An empty name means none."""
        checked = {
            name: value
            for name, value in self.resolve_settings(explicit).items()
            if explicit.get(name) is not None
        }
        name_params = [param for param in self.params if isinstance(param, NamesParam)]
        for param in name_params:
            if param.roles and (value := checked.get(param.name)):
                if param.multiple:
                    checked[param.name] = expand_patterns(value, list(table.roles))
                table.require_columns(checked[param.name] if param.multiple else [value])
        settings = self.infer_settings(table, checked) | checked
        if missing_names := [
            param.name for param in name_params if param.required and not settings.get(param.name)
        ]:
            raise InputError(
                f"{self.title} needs a column for {format_list(missing_names)}. There are "
                f"{format_list(table.roles, 12)}.",
                "reshape-incomplete",
            )
        return settings

    def build_suggestion(self, reason: str, settings: Settings) -> Suggestion:
        return Suggestion(self.title, reason, {"how": self.id, **settings})


def find_matching_name(names: Iterable[str], *patterns: str) -> str | None:
    """Return the first name with a word that matches the earliest pattern. "CustomerID" is two words."""
    words = {name: re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower() for name in names}
    matches = (
        name for pattern in patterns for name in words if re.search(rf"\b(?:{pattern})\b", words[name])
    )
    return next(matches, None)


def read_float_columns(table: Table, names: list[str]) -> pd.DataFrame:
    """Return the columns as floats, whatever their role: integers with few values may be a category."""
    import pandas as pd

    try:
        if "M" not in {dtype.kind for dtype in table.frame[names].dtypes}:
            return pd.DataFrame(table.frame[names].to_numpy(float, na_value=float("nan")), columns=names)
    except ValueError, TypeError:
        pass
    non_numeric = [name for name in names if table.roles[name] != "number"] or names
    raise InputError(f"This reshape needs numbers in {format_list(non_numeric)}.", "wrong-kind")


def group_rows(table: Table, key: str, rows: Ints) -> tuple[Ints, Ints]:
    """Return each row's group by `key`, or -1 outside `rows`, and each group's first row."""
    import numpy as np
    import pandas as pd

    codes = pd.factorize(table.frame[key].take(rows))[0]
    link = np.full(len(table.frame), -1, dtype=np.int64)
    link[rows] = codes
    return link, rows[np.unique(codes, return_index=True)[1]]


def keep_rows(table: Table, mask: Bools, notice: Notice, reason: str) -> ReshapeResult:
    """Return the rows in `mask`. `reason` says why each of the others was left out."""
    import numpy as np

    from coterie.io.cells import take_rows

    rows = np.flatnonzero(mask)
    kept = replace(
        table,
        frame=table.frame.take(rows).reset_index(drop=True),
        original=None if table.original is None else take_rows(table.original, rows),
        as_read=None,
        notices=(*table.notices, notice),
        row_ids=get_source_rows(table, rows),
        index=(table.frame.index if table.index is None else table.index).take(rows),
    )
    return ReshapeResult(kept, np.where(mask, np.cumsum(mask) - 1, -1), {reason: np.flatnonzero(~mask)})


def build_keyed_table(
    table: Table,
    keys: list[str],
    first_rows: Ints,
    values: pd.DataFrame,
    reasons: list[str],
    notices: list[Notice],
) -> Table:
    """Return a table with a row for each value of `keys`, in their original spelling, joined with
    `values`."""
    import pandas as pd

    from coterie.io.cells import make_unique_names

    names = make_unique_names([*keys, *values.columns])
    values = values.set_axis(names[len(keys) :], axis=1).reset_index(drop=True)
    typed, original = (
        pd.concat([key_cells.reset_index(drop=True), values], axis=1)
        for key_cells in (table.frame[keys].take(first_rows), table.get_cells(first_rows, keys))
    )
    # Roles follow from the reshape, not from these values, so that a new file gets the same ones.
    roles = [table.roles[key] if len(keys) > 1 and table.roles[key] != "ignored" else "id" for key in keys]
    roles += map(_get_dtype_role, values.dtypes)
    return Table(
        table.name,
        typed,
        dict(zip(names, roles, strict=True)),
        dict(zip(names, [*["It names the row."] * len(keys), *reasons], strict=True)),
        (*table.notices, *notices),
        original=original,
        path=table.path,
        row_ids=get_source_rows(table, first_rows),
    )


def _get_dtype_role(dtype: Any) -> Role:
    if dtype.kind in "iufM":
        return "date" if dtype.kind == "M" else "number"
    return "id" if dtype == "str" else "category"


def get_source_rows(table: Table, rows: Ints) -> Ints:
    """Return the positions that `rows` have in the table as it was read."""
    return rows if table.row_ids is None else table.row_ids[rows]


def parse_iso_date(text: str, parameter_name: str) -> pd.Timestamp:
    """Parse an ISO 8601 date. Other formats depend on the locale, and a recipe must not."""
    import pandas as pd

    date = pd.to_datetime(text, format="ISO8601", errors="coerce")
    if pd.isna(date):
        raise InputError(f"{parameter_name} must be a date such as 2024-03-31, not {text!r}.", "bad-setting")
    return date.tz_localize(None)


def list_frequent_values(table: Table, name: str, max_count: int = 200) -> list[str]:
    return [format_level(value) for value in table.frame[name].value_counts().index[:max_count].tolist()]


def format_level(value: Any) -> str:
    """Return the same text for 2 and 2.0, since a missing value turns a new file's integers into floats."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).removesuffix(" 00:00:00")
