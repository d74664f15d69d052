"""The hits of every family of checks on one table, for a fitted result or an applied one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Settings, get_method
from coterie.io.writers.export_table import ExportTable, deduplicate_names
from coterie.messages import Notice, format_count, format_list
from coterie.methods.checks.base import CheckFamily, Outcome, build_hits, format_money, get_check_families
from coterie.tables.append import SOURCE_FILE
from coterie.tables.export import SOURCE_ROW, append_columns
from coterie.tables.table import Table

AT_STAKE = "at_stake"
MAX_WORKLIST_COLUMNS = 2000
"""Of a wider table, such as one of genes, a worklist has only the columns that describe the rows."""


def fit_checks(table: Table, settings: Settings) -> dict[str, State]:
    """Return the state of each family that recognises `table`, by its id."""
    states = {name: family.fit(table, settings) for name, family in get_check_families().items()}
    return {name: state for name, state in states.items() if state is not None}


def run_checks(table: Table, states: Mapping[str, State]) -> dict[str, Outcome]:
    """Return the outcome of each check of the families in `states`."""
    return {
        check: outcome
        for name, state in states.items()
        for check, outcome in get_method(get_check_families(), name).run_checks(table, state).items()
    }


def sum_stakes(hits: pd.DataFrame) -> pd.Series:
    """Return the money at stake by currency. A row that several checks list counts once, at its largest."""
    stakes = hits.dropna(subset="amount").groupby(["currency", "row"])["amount"].max()
    return stakes.groupby("currency").sum().round(2)


def format_stakes(hits: pd.DataFrame) -> str:
    """Return the money at stake in `hits`, currency by currency, or "" if there is none."""
    return format_list(format_money(total, str(name)) for name, total in sum_stakes(hits).items() if total)


@dataclass(frozen=True)
class CheckedRows:
    table: Table
    states: Mapping[str, State]
    outcomes: Mapping[str, Outcome]
    marks: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def families(self) -> list[tuple[CheckFamily, State]]:
        return [(get_check_families()[name], state) for name, state in self.states.items()]

    @property
    def noun(self) -> str:
        return self.families[0][0].noun if self.families else "row"

    @property
    def titles(self) -> dict[str, str]:
        return {check: title for family, _ in self.families for check, title in family.check_titles.items()}

    @property
    def notices(self) -> list[Notice]:
        return [notice for family, state in self.families for notice in family.list_notices(state)]

    @cached_property
    def hits(self) -> pd.DataFrame:
        """Every hit, by check, then by its group's stake. Groups are numbered from 1 in that order."""
        frames = [outcome.hits.assign(check=check) for check, outcome in self.outcomes.items()]
        hits = pd.concat([build_hits().assign(check=""), *frames], ignore_index=True)
        keys = pd.DataFrame({"check": pd.factorize(hits["check"])[0], "group": hits["group"]})
        relative_stakes = hits["amount"] / self._money[1][hits["row"]]
        group_stakes = relative_stakes.groupby([keys["check"], keys["group"]]).transform("sum")
        order = np.lexsort((keys["group"], -group_stakes, keys["check"]))
        hits = hits.take(order).assign(group=(~keys.take(order).duplicated()).cumsum())
        return hits[["check", *build_hits().columns]].reset_index(drop=True)

    @cached_property
    def open_hits(self) -> pd.DataFrame:
        """`hits` without the rows that are marked as false alarms."""
        dismissed = [int(row) for row, mark in self.marks.items() if mark == "false alarm"]
        return self.hits[~self.hits["row"].isin(dismissed)]

    def select_hits(self, check: str) -> pd.DataFrame:
        return self.open_hits[self.open_hits["check"] == check]

    @cached_property
    def overview(self) -> pd.DataFrame:
        """Each check's title, number of rows, money at stake as text, and sentence, by its name."""
        lines = {
            check: (
                title,
                len(hits := self.select_hits(check)),
                format_stakes(hits),
                self.outcomes[check].sentence,
            )
            for check, title in self.titles.items()
        }
        return pd.DataFrame(lines.values(), list(lines), ["title", "rows", AT_STAKE, "finding"])

    @property
    def summary(self) -> str:
        """All checks in a sentence, or "" if no family applies."""
        if not self.families:
            return ""
        dismissed_count = self.hits["row"].nunique() - (count := self.open_hits["row"].nunique())
        dismissed = f" That leaves out {format_count(dismissed_count, 'false alarm')}." * bool(
            dismissed_count
        )
        total, stakes = format_count(len(self.table.frame), self.noun), format_stakes(self.open_hits)
        listed = f"{count:,}" if count else "none"
        return (
            f"The checks list {listed} of the {total}{f', with {stakes} at stake' * bool(stakes)}.{dismissed}"
        )

    def describe_checks(self) -> list[str]:
        """Return a finding for each check that lists rows."""
        return [
            line["finding"] + f" At stake: {line[AT_STAKE]}." * bool(line[AT_STAKE])
            for line in self.overview.to_dict("records")
            if line["rows"]
        ]

    def list_lines(self) -> list[str]:
        """Return `summary` and `describe_checks` for standard output."""
        return [self.summary, *(f"  - {line}" for line in self.describe_checks())] if self.families else []

    def identify_rows(self, rows: Ints) -> dict[str, Any]:
        """Return the columns by which a reader finds `rows` in the source file."""
        columns: dict[str, Any] = {}
        for family, state in self.families:
            columns |= family.identify_rows(self.table, state, rows)
        row_ids = rows if self.table.row_ids is None else self.table.row_ids[rows]
        reading = self.table.reading
        if (parts := reading.get("parts")) and reading["source_column"] in self.table.roles:
            starts = np.cumsum([0, *parts.values()])
            indices = np.searchsorted(starts[:-1], row_ids, "right") - 1
            columns |= {
                SOURCE_FILE: np.array(list(parts))[indices],
                "row_in_file": row_ids - starts[indices] + 1,
            }
        return {SOURCE_ROW: row_ids + 1} | columns if self.families else {}

    def join_by_row(self, column: str, rows: Ints, separator: str) -> pd.Series:
        """Return, for each of `rows`, the values of `column` in its hits as one text."""
        hits = self.hits[self.hits["row"].isin(rows)]
        joined = pd.Series("", rows, dtype="str")
        for _, part in hits.groupby("check", sort=False):
            joined += (separator + part.set_index("row")[column]).reindex(rows, fill_value="")
        return joined.str.removeprefix(separator)

    def compute_stakes(self, flagged: Any = False) -> Floats:
        """Return each row's money at stake: all of it if `flagged`, else its largest in a check, or NaN."""
        stakes = np.where(flagged, self._money[0], np.nan)
        np.fmax.at(stakes, self.hits["row"].to_numpy(), self.hits["amount"].to_numpy())
        return stakes

    def sort_by_stake(self, rows: Ints, flagged: Any) -> Ints:
        """Return `rows` by their stake over their currency's median payment, then by their number of hits."""
        relative_stakes = np.nan_to_num(self.compute_stakes(flagged) / self._money[1])
        hit_counts = np.bincount(self.hits["row"], minlength=len(relative_stakes))
        return rows[np.lexsort((-hit_counts[rows], -relative_stakes[rows]))]

    @property
    def has_money(self) -> bool:
        return not np.isnan(self._money[0]).all()

    def build_columns(self) -> dict[str, Any]:
        """Return the columns that an export of every row adds."""
        if not self.families:
            return {}
        rows = np.arange(len(self.table.frame))
        columns = {"checks": self.join_by_row("check", rows, ", ")}
        columns["check_reason"] = self.join_by_row("reason", rows, "; ")
        return columns | ({AT_STAKE: self.compute_stakes()} if self.has_money else {})

    def build_worklist(self, hits: pd.DataFrame) -> pd.DataFrame:
        """Return `hits` with the columns that identify their rows, and the marks."""
        rows = hits["row"].to_numpy()
        columns = {"check": hits["check"].array, "group": hits["group"].array} | self.identify_rows(rows)
        columns |= {AT_STAKE: hits["amount"].array} if self.has_money else {}
        return pd.DataFrame(columns | {"reason": hits["reason"].array, "mark": self.list_marks(rows)})

    def list_marks(self, rows: Ints) -> Any:
        return pd.array([self.marks.get(str(row), "") for row in rows.tolist()], "str")

    def build_export(self, hits: pd.DataFrame) -> ExportTable:
        return self.append_cells(self.build_worklist(hits), hits["row"].to_numpy())

    def append_cells(self, worklist: pd.DataFrame, rows: Ints) -> ExportTable:
        """Return `worklist`, followed by the original cells of `rows` that it does not have."""
        shown = {name for _, state in self.families for name in state.get("identifiers", ()) if name}
        if len(self.table.roles) > MAX_WORKLIST_COLUMNS:
            cells = self.table.get_cells(
                rows, self.table.get_columns("supplementary") or [*self.table.roles][:1]
            )
        else:
            cells = append_columns(self.table, {}, rows).to_frame().iloc[:, :-1]
        cells = cells.reset_index(drop=True).drop(
            columns={*shown, SOURCE_FILE} if "row_in_file" in worklist else shown, errors="ignore"
        )
        return ExportTable(worklist, cells.set_axis(deduplicate_names(cells.columns, list(worklist)), axis=1))

    @cached_property
    def _money(self) -> tuple[Floats, Floats]:
        missing = np.full(len(self.table.frame), np.nan)
        candidates = (family.read_money(self.table, state) for family, state in self.families)
        return next(filter(None, candidates), (missing, missing))
