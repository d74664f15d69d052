"""What a clustering says of the columns that it was not fitted on."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.clusters.grouping import Grouping
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.arrays import Bools
from coterie.engine.tasks import Keyed, Task
from coterie.evaluation.column_tests import SIGNIFICANCE_LEVEL, compute_column_tests, get_association
from coterie.evaluation.differences import compare_groups
from coterie.evaluation.outcomes import compute_outcomes
from coterie.evaluation.restatement import find_restatements
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import InputError, Notice
from coterie.tables.column_patterns import expand_patterns
from coterie.tables.names import normalize_name, suggests_outcome

MAX_RESTATEMENT_NOTICES = 3


class DescribedGrouping(Grouping):
    """Clusters of a table's rows, which any of its columns can describe."""

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """`compute_outcomes` for the supplementary columns and the known label, the strongest first."""
        return self.compute_outcomes(self._ranked_outcomes.index)

    def compute_outcomes(self, columns: Any) -> pd.DataFrame:
        """Return each cluster's rate of each level, or its mean, in any columns.

        Parameters
        ----------
        columns : str or list of str
            Names, patterns or ranges. Of a column with two levels only the event is listed, and of one with
            many the twelve commonest.

        Returns
        -------
        DataFrame
            ``column``, ``level``, ``cluster``, the ``rows`` with a value, the ``value`` with its 95% interval
            from ``low`` to ``high``, the ``overall`` value, the ``index`` (100 is overall), and the cluster's
            ``share`` of the total. The last two are missing for a column with negative numbers.
        """
        names = expand_patterns(
            [columns] if isinstance(columns, str) else list(columns), list(self.table.roles)
        )
        self.table.require_columns(names)
        return compute_outcomes(self.table, names, self.labels, self.k)

    @cached_property
    def column_tests(self) -> pd.DataFrame:
        """By column: the ``test`` between clusters, its ``statistic``, ``p_value``, ``q_value`` and
        ``effect_size``.

        A ``fitted`` column has no p-value, since the clusters were made to differ in it.
        """
        return self._run_column_tests(None)

    def contrast(self, first: Any, second: Any = None) -> pd.DataFrame:
        """Return what differs between two groups of rows, the largest difference first.

        Parameters
        ----------
        first, second : int, str or array
            A cluster by number or name, or rows as a mask or as positions. Default `second`: all other rows.

        Returns
        -------
        DataFrame
            Each ``column`` or ``level`` with its mean or rate in the ``first`` and ``second``, the
            ``difference`` with its 95% interval, the ``effect_size`` and a ``sentence``.
        """
        members = self._build_mask(first)
        return compare_groups(self.table, members, ~members if second is None else self._build_mask(second))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        used = set(self.used_columns)
        restatements = (
            replace(found, copies=tuple(name for name in found.copies if name in used))
            for found in self._runner.get(Task(find_restatements, plan_table(get_table_step(self._step))))
            if found.is_leak or found.column in used
        )
        notices = [found.notice for found in restatements if found.copies]
        return (*super().notices, *notices[:MAX_RESTATEMENT_NOTICES])

    @cached_property
    def _ranked_outcomes(self) -> pd.DataFrame:
        """The tests of the supplementary columns: those that differ, and of those any named like an outcome,
        first."""
        tests = self._run_column_tests(self._list_outcome_columns())
        # The q-value of all columns' tests would wait for those that are not asked for.
        tests["differs"] = tests["q_value"] <= SIGNIFICANCE_LEVEL
        is_named = [
            suggests_outcome(normalize_name(name), self.table.get_kind(name) == "number")
            for name in tests.index
        ]
        return tests.iloc[
            np.lexsort((-get_association(tests).fillna(0), ~np.array(is_named, bool), ~tests["differs"]))
        ]

    def _list_outcome_columns(self) -> list[str]:
        return list(self.table.supplementary)

    def _build_outcome_export(self) -> ExportTable:
        outcomes = self.outcomes.copy()
        outcomes.insert(3, "cluster_name", [self.names[cluster] for cluster in outcomes["cluster"]])
        return build_export_table(outcomes)

    def _run_column_tests(self, names: list[str] | None) -> pd.DataFrame:
        table, labels = plan_table(get_table_step(self._step)), Keyed(self.labels, self.fingerprint)
        return self._runner.get(Task(_compute_tests, table, labels, self.used_columns, names)).copy()

    def _build_mask(self, group: Any) -> Bools:
        row_count = len(self.labels)
        if isinstance(group, str | int | np.integer):
            numbers = {str(number): number for number in range(self.k)} | dict(
                zip(self.names, range(self.k), strict=True)
            )
            if (cluster := group if not isinstance(group, str) else numbers.get(group, -1)) not in range(
                self.k
            ):
                raise InputError(
                    f"There is no cluster {group!r}: they run from 0 to {self.k - 1}.", "unknown-cluster"
                )
            return self.labels == cluster
        if (
            isinstance(group, pd.Series)
            and self.table.index is not None
            and not group.index.equals(self.table.index)
        ):
            raise InputError("The index of this Series is not that of the table.", "bad-setting")
        rows = np.asarray(group)
        if rows.dtype == bool and rows.shape == (row_count,):
            return rows
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or not ((rows >= 0) & (rows < row_count)).all():
            raise InputError(
                f"Give a cluster, a mask of {row_count:,} rows, or their positions.", "bad-setting"
            )
        return np.isin(np.arange(row_count), rows)


def _compute_tests(
    table: Any, labels: Keyed[np.ndarray], fitted: list[str], names: list[str] | None
) -> pd.DataFrame:
    return compute_column_tests(table, labels.value, fitted, names)
