"""Adding the columns of another table by a key. Every row of the main table stays, once and in order."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from coterie.engine.declarations import Param, Settings
from coterie.messages import InputError, Notice, format_list
from coterie.tables.column_patterns import expand_patterns
from coterie.tables.reshaping.base import NamesParam, Reshape, ReshapeResult, declare_column_param
from coterie.tables.table import Table

if TYPE_CHECKING:
    from coterie.arrays import Ints
    from coterie.tables.matching import Matching

REPEATED_KEY_TREATMENTS = {
    "first": "Take the first row",
    "last": "Take the last row",
    "total": "Add up numbers; the commonest of other values",
    "mean": "Average numbers; the commonest of other values",
}


@dataclass(frozen=True)
class JoinPreview:
    """What a join would do. An account is empty where there is nothing to tell."""

    settings: dict[str, Any]
    """Those that were given, with the inferred ones."""
    matched_share: float
    matches: str
    loose_matches: str
    conflicts: str


@dataclass(frozen=True)
class Join(Reshape):
    id = "join"
    title = "Join a table"
    summary = "Adds the columns of another file or sheet by a key. Every row stays, in order."
    position = 2
    keeps_ids = keeps_columns = only_adds_columns = True
    params = (
        declare_column_param("on", "Key", "The key, where both tables call it the same.", multiple=True),
        declare_column_param("left_on", "Key here", "The key in the main table.", multiple=True),
        NamesParam("right_on", "Key there", str, None, "The key in the joined table.", multiple=True),
        Param(
            "match",
            "Match",
            str,
            None,
            "loose disregards case, padding and punctuation. Default: exact, unless no row matches so.",
            choices=("exact", "loose"),
        ),
        Param(
            "repeated",
            "Repeated keys",
            str,
            None,
            "How to combine rows of the joined table that share a key. Default: refuse them.",
            choices=tuple(REPEATED_KEY_TREATMENTS),
        ),
        NamesParam("columns", "Columns to add", str, None, "Default: all but the key.", multiple=True),
    )

    lookup: Table | None = None
    """The table to join."""

    def with_lookup(self, lookup: Table | None) -> Join:
        if lookup is None:
            raise InputError(
                "A join needs the table to join: give `table`, or a `sheet`.", "reshape-incomplete"
            )
        return Join(lookup)

    def list_input_columns(self, settings: Settings) -> list[str]:
        return [left for left, _ in _list_pairs(settings)]

    def list_lookup_columns(self, settings: Settings) -> tuple[list[str], list[str]]:
        """Return the key in the joined table, and the columns that are added from it."""
        return [right for _, right in _list_pairs(settings)], self._list_columns(settings)

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        from coterie.tables.keys import suggest_keys

        if any(explicit.get(name) for name in ("on", "left_on", "right_on")):
            return {}
        if not (pairs := suggest_keys(table, self._right)):
            return {}
        left_names, right_names = map(list, zip(*pairs, strict=True))
        return (
            {"on": left_names}
            if left_names == right_names
            else {"left_on": left_names, "right_on": right_names}
        )

    def preview_join(self, table: Table, explicit: Settings) -> JoinPreview:
        settings = self.complete_settings(table, explicit)
        matching = self._match_rows(table, settings)
        is_loose = _is_loose(matching, settings)
        conflicts = matching.find_conflicts(is_loose, self._list_columns(settings))
        return JoinPreview(
            settings | {"match": "loose" if is_loose else "exact"},
            float((matching.get_codes(is_loose).left >= 0).mean()),
            matching.describe_matches(is_loose),
            matching.describe_loose_matches() if len(matching.loose_rows) else "",
            matching.describe_conflicts(conflicts) if len(conflicts) else "",
        )

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        from coterie.tables.expression.recognition import find_gene_columns
        from coterie.tables.extension import extend_table
        from coterie.tables.lookup import combine_repeats, look_up_rows

        matching, names = self._match_rows(table, settings), self._list_columns(settings)
        codes = matching.get_codes(is_loose := _is_loose(matching, settings))
        if codes.left.max() < 0:
            raise InputError(
                f"{matching.describe_matches(is_loose)} Its keys are like "
                f"{matching.quote_keys(codes.first_rows, on_right=True) or 'blanks'}.",
                "no-match",
            )
        conflicts = matching.find_conflicts(is_loose, names)
        if len(conflicts) and not settings["repeated"]:
            raise InputError(
                f"{matching.describe_conflicts(conflicts)} A join never multiplies rows: set repeated to one "
                f"of {', '.join(REPEATED_KEY_TREATMENTS)}, or add a column to the key.",
                "repeated-key",
            )
        lookup, rows = combine_repeats(self._right, names, codes, settings["repeated"])
        added, cells, renamed = look_up_rows(table, lookup, rows)
        notices = _list_notices(matching, is_loose, conflicts, settings["repeated"], added, renamed)
        if find_gene_columns(table):
            # A sample sheet describes the clusters, and must not make them.
            described = added.get_columns("number", "category", "date")
            added = replace(added, roles={**added.roles, **dict.fromkeys(described, "supplementary")})
        return ReshapeResult(extend_table(table, added, cells, notices), None)

    @property
    def _right(self) -> Table:
        """The table to join, under a name that tells it from the other sheets of its file."""
        assert self.lookup is not None
        reading = self.lookup.reading
        return (
            replace(self.lookup, name=f"the sheet {reading['sheet']}")
            if len(reading.get("sheets", ())) > 1
            else self.lookup
        )

    def _match_rows(self, table: Table, settings: Settings) -> Matching:
        from coterie.tables.matching import match_rows

        if not (pairs := _list_pairs(settings)):
            raise InputError(
                f"No column of {table.name} shares its values with one of {self._right.name}, which has "
                f"{format_list(self._right.roles, 12)}. Name the key.",
                "reshape-incomplete",
            )
        self._right.require_columns([right for _, right in pairs])
        return match_rows(table, self._right, pairs)

    def _list_columns(self, settings: Settings) -> list[str]:
        right = self._right
        omitted = {right.reading.get("source_column"), *(name for _, name in _list_pairs(settings))}
        names = expand_patterns(settings.get("columns") or (), list(right.roles))
        right.require_columns(names)
        if not (names := names or [name for name in right.roles if name not in omitted]):
            raise InputError(f"There is no column in {right.name} besides the key.", "reshape-incomplete")
        return names


def _list_pairs(settings: Settings) -> list[tuple[str, str]]:
    """Return each column of the key, in the main and in the joined table."""
    shared, left, right = (settings.get(name) or [] for name in ("on", "left_on", "right_on"))
    if len(left) != len(right) or (shared and left):
        raise InputError("Give either on, or left_on and right_on with as many columns each.", "bad-setting")
    return list(zip(shared or left, shared or right, strict=True))


def _is_loose(matching: Matching, settings: Settings) -> bool:
    return settings["match"] == "loose" if settings.get("match") else bool(matching.exact.left.max() < 0)


def _list_notices(
    matching: Matching, is_loose: bool, conflicts: Ints, repeated: str, added: Table, renamed: dict[str, str]
) -> list[Notice]:
    text = f"{matching.describe_matches(is_loose)} Added {format_list(added.roles)}."
    if renamed:
        text += f" Renamed, since both tables have them: {format_list(map(' to '.join, renamed.items()))}."
    notices = [Notice(text, "reshaped")]
    if len(matching.loose_rows):
        outcome = "They count as matches." if is_loose else 'To match them, set match to "loose".'
        notices.append(Notice(f"{matching.describe_loose_matches()} {outcome}", "loose-keys"))
    if len(conflicts):
        treatment = REPEATED_KEY_TREATMENTS[repeated].lower()
        notices.append(
            Notice(f"{matching.describe_conflicts(conflicts)} For these: {treatment}.", "repeated-keys")
        )
    right = matching.right
    return notices + [Notice(f"In {right.name}: {notice}", notice.code) for notice in right.notices]
