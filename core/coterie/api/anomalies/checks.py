"""The members of an anomaly result that come from checks."""

import os
from functools import cached_property

import pandas as pd

from coterie.api.anomalies.checked_rows import CheckedRows, run_checks, sum_stakes
from coterie.api.anomalies.scores import AnomalyScores
from coterie.arrays import Ints
from coterie.engine.declarations import Settings
from coterie.engine.tasks import Task
from coterie.io.writers.export_table import ExportTable
from coterie.io.writers.output import write_table
from coterie.messages import InputError, Notice
from coterie.methods.checks.parameters import RANK_BY


class AnomalyChecks(AnomalyScores):
    @property
    def checks(self) -> pd.DataFrame:
        """A line for each row that a check lists. Empty unless the table is of a kind that has checks.

        Its columns are ``check``, ``row`` (a position), ``amount`` (the money at stake), ``reason``,
        ``currency`` and ``group``, which rows that belong together share.
        """
        return self._checked.hits.copy()

    @property
    def check_summary(self) -> pd.DataFrame:
        """Each check's ``title``, ``rows``, ``at_stake`` and ``finding``, whether or not it lists any."""
        return self._checked.overview.copy()

    @property
    def at_stake(self) -> dict[str, float]:
        """The money at stake in `checks` by currency, each row counted once, without false alarms."""
        return {str(name): total for name, total in sum_stakes(self._checked.open_hits).items()}

    @property
    def check_settings(self) -> Settings:
        """The columns and limits that the checks use, given or recognised. Empty where none applies."""
        states = self._checked.states.values()
        return {name: value for state in states for name, value in state.get("settings", {}).items()}

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        return (*super().notices, *self._checked.notices)

    def build_checks_export(self) -> ExportTable:
        """Return the table that `export_checks` writes."""
        return self._checked.build_export(self._checked.hits)

    def export_checks(self, path: str | os.PathLike[str]) -> tuple[Notice, ...]:
        """Write `checks` with each row's ``source_row`` and cells."""
        return write_table(self.build_checks_export(), path, self._input_paths)

    @cached_property
    def _checked(self) -> CheckedRows:
        plan, states = self._plan, self._runner.get(self._plan.check_states)
        task = Task(run_checks, plan.table, plan.check_states).mark_slow("Running the checks")
        outcomes = self._runner.get(task) if states else {}
        return CheckedRows(self.table, states, outcomes, self._step.settings.get("marks", {}))

    def _list_queue_rows(self, count: int, start: int = 0, rank_by: str | None = None) -> Ints:
        """Return the positions of `count` rows of the queue, after skipping `start`."""
        if RANK_BY.check_value(rank_by or self._plan.settings["rank_by"]) == "score":
            return self.list_top_rows(count, start)
        if not self._checked.families:
            raise InputError(
                "rank_by='money' needs a table of payments. Set amount, payee and date.", "not-payments"
            )
        return self._rows_by_stake[start : start + count]

    def _list_queue_reasons(self, rows: Ints) -> list[str]:
        """Return the detector's reason for each row that it flags or no check lists, then the checks'."""
        reasons = self._checked.join_by_row("reason", rows, "; ").tolist()
        indices = [index for index, row in enumerate(rows) if self.flagged[row] or not reasons[index]]
        for index, reason in zip(indices, self.explain(rows[indices]), strict=True):
            reasons[index] = "; ".join(filter(None, [reason, reasons[index]]))
        return reasons

    @cached_property
    def _rows_by_stake(self) -> Ints:
        return self._checked.sort_by_stake(self.list_top_rows(len(self.sorted_scores)), self.flagged)
