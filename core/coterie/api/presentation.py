"""How a report names a result's columns and rows. No fit depends on it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from coterie.tables.table import Table


@dataclass(frozen=True)
class Presentation:
    display_names: Mapping[str, str] = field(default_factory=dict)
    """By column, where it differs from the column's name. No two columns have the same one."""
    id_columns: Sequence[str] = ()
    """The columns that identify a row. Empty for the default."""

    def name_features(self, names: Sequence[str], sources: Sequence[str]) -> list[str]:
        """Return `names` under the display names of their `sources`, with which such names begin."""
        return [
            self.display_names.get(source, source) + name.removeprefix(source)
            if name.startswith(source)
            else name
            for name, source in zip(names, sources, strict=True)
        ]


def resolve_presentation(
    table: Table, display_names: Mapping[str, str], id_columns: Sequence[str]
) -> Presentation:
    """Return the user's choices that apply to `table`, over the variable labels of its file."""
    chosen = {**table.column_labels, **display_names}
    names = {column: chosen.get(column, "").strip() or column for column in table.roles}
    counts = Counter(names.values())
    return Presentation(
        {
            column: name if counts[name] == 1 else f"{name} ({column})"
            for column, name in names.items()
            if name != column
        },
        [column for column in id_columns if column in table.roles],
    )


def find_unique_id(table: Table) -> str | None:
    """Return the first id column in which no value repeats."""
    return next((name for name in table.get_columns("id") if table.frame[name].dropna().is_unique), None)
