"""The result of `coterie.anomalies`: a queue of anomalous rows to inspect and mark."""

import os
from collections.abc import Mapping
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.anomalies.checked_rows import AT_STAKE
from coterie.api.anomalies.checks import AnomalyChecks
from coterie.api.anomalies.events import AnomalyEvents
from coterie.arrays import Ints
from coterie.engine.recipe import Step
from coterie.evaluation.similar import get_feature_index
from coterie.io.writers.export_table import ExportTable
from coterie.io.writers.output import write_table
from coterie.messages import InputError, Notice, format_count
from coterie.methods.anomaly.base import COMMON_PARAMS, get_detectors, get_substate
from coterie.methods.anomaly.contours import Contours, build_contours
from coterie.methods.anomaly.model import transform_rows
from coterie.methods.anomaly.reasons import EXTREME_DEVIATION, build_row_profile
from coterie.methods.anomaly.threshold import compute_top_threshold
from coterie.methods.checks.parameters import CHECK_PARAMS
from coterie.tables.export import append_columns

CONFIRMED, FALSE_ALARM = MARKS = ("confirmed", "false alarm")
MAX_CHART_ROWS = 4000
MAX_SLOW_PANEL_CELLS = 500_000
"""Up to this many cells, the slower detectors are compared too."""


def check_marks(marks: Mapping[Any, str], row_count: int) -> dict[str, str]:
    """Return `marks` as a JSON object by row position, or raise an InputError for a bad entry."""
    for row, mark in marks.items():
        is_position = isinstance(row, Integral | str) and str(row).isdecimal()
        if not is_position or int(row) >= row_count or mark not in MARKS:
            expected = f"a row's position, from 0, and {' or '.join(map(repr, MARKS))}"
            raise InputError(f"A mark takes {expected}, not {row!r} and {mark!r}.", "bad-setting")
    return {str(int(row)): mark for row, mark in marks.items()}


class Anomalies(AnomalyChecks, AnomalyEvents):
    """A table's rows ranked by anomaly score, with their reasons and the user's marks."""

    _eager_attributes = ("cut", "marks", "_checked")

    @cached_property
    def marks(self) -> dict[str, str]:
        """The user's "confirmed" or "false alarm" by row position, as a JSON object."""
        return check_marks(self._step.settings.get("marks", {}), len(self.table.frame))

    @property
    def to_leave_out(self) -> list[int]:
        """The positions of the flagged and confirmed rows, without false alarms, for ``leave_out``."""
        is_anomalous = self.flagged.copy()
        for rows, mark in self._list_marked_events():
            is_anomalous[rows] = mark == CONFIRMED
        is_anomalous[list(map(int, self.marks))] = [mark == CONFIRMED for mark in self.marks.values()]
        return np.flatnonzero(is_anomalous).tolist()

    @property
    def to_review(self) -> Ints:
        """The same rows as `to_leave_out`, the most anomalous first."""
        if not self.marks:
            return self.list_top_rows(self.count)
        order = self.list_top_rows(len(self._ranking.scores))
        return order[np.isin(order, self.to_leave_out)]

    def describe_review(self) -> str:
        """Return how the marks make `to_review` differ from the flagged rows, or "" if they do not."""
        rows = self.to_review if self.marks else self.list_top_rows(0)
        added_count = int(np.count_nonzero(~self.flagged[rows]))
        removed_count = self.count + added_count - len(rows) if self.marks else 0
        clauses = [f"leaves out {format_count(removed_count, 'false alarm')}"] * bool(removed_count)
        clauses += [f"adds {format_count(added_count, 'confirmed row')}"] * bool(added_count)
        return f"The list of {len(rows):,} {' and '.join(clauses)}." if clauses else ""

    def queue(self, count: int = 50, start: int = 0, rank_by: str | None = None) -> pd.DataFrame:
        """List the most anomalous rows.

        Parameters
        ----------
        count : int, default 50
            How many rows to list.
        start : int, default 0
            How many to skip first.
        rank_by : {"score", "money"}, optional
            The order. Default: the analysis' own ``rank_by``.

        Returns
        -------
        DataFrame
            ``rank``, ``score``, ``flagged``, the table's ``id`` if it has one, ``reason``, ``mark`` and
            ``position``, on the input's index. Where there are checks, also ``source_row``, the columns
            that identify the row, the ``checks`` that list it and the money ``at_stake``.
        """
        rows, checked = self._list_queue_rows(count, start, rank_by), self._checked
        scores = self._ranking.scores[np.searchsorted(self._features.rows, rows)]
        columns = {"rank": self._count_above(scores) + 1, "score": scores, "flagged": scores > self.cut}
        if id_column := self.table.id_column:
            columns["id"] = self.table.get_cells(rows, [id_column])[id_column].array
        if checked.families:
            columns |= checked.identify_rows(rows) | {
                "checks": checked.join_by_row("check", rows, ", ").array
            }
            columns |= {AT_STAKE: checked.compute_stakes(self.flagged)[rows]} if checked.has_money else {}
        marks = [self.marks.get(str(row), "") for row in rows]
        columns |= {"reason": self._list_queue_reasons(rows), "mark": marks, "position": rows}
        return pd.DataFrame(columns, index=self._get_index(rows))

    def build_flagged_export(self) -> ExportTable:
        """Return the table that `export_flagged` writes."""
        return append_columns(self.table, self._added_columns, self.to_review)

    def export_flagged(self, path: str | os.PathLike[str]) -> tuple[Notice, ...]:
        """Write the rows of `to_review` as `export` would, each with its ``source_row``."""
        return write_table(self.build_flagged_export(), path, self._input_paths)

    def get_next_row(self, row: int) -> int:
        """Return the position of the row that ranks after `row`. The last row is its own successor."""
        get_feature_index(self._features, row)
        rows = self._list_queue_rows(len(self.sorted_scores))
        return int(rows[min(int(np.argmax(rows == row)) + 1, len(rows) - 1)])

    def sample_rows(self) -> Ints:
        """Return positions for a chart: the most anomalous rows, and an even sample of the rest."""
        rows, top_rows = self._features.rows, self.list_top_rows(min(self.count, MAX_CHART_ROWS // 2))
        return np.union1d(top_rows, rows[:: len(rows) // MAX_CHART_ROWS + 1])

    def contours(self) -> Contours | None:
        """Return the density in two dimensions, if the detector has one."""
        if "plane" not in self._ranking.fit or self._plan.reduce_step:
            return None
        rows, view = self.sample_rows(), self._runner.get(self._plan.view)
        feature_rows = np.searchsorted(self._features.rows, rows)
        return build_contours(self._ranking.fit, view, self._features.state, feature_rows, self.flagged[rows])

    def profile(self, row: int) -> pd.DataFrame:
        """Return the numbers at position `row` beside their 5% and 95% quantiles, the farthest first."""
        get_feature_index(self._features, row)
        view = get_substate(self._model, "view")
        deviations = build_row_profile(
            view, self._features.state, *transform_rows(self._model, self.table, np.array([row]))
        )
        frame = pd.DataFrame(
            {name: cells[0] for name, cells in vars(deviations).items()}, index=view["numbers"]
        )
        return frame.rename(columns={"values": "value"}).sort_values("deviations", key=abs, ascending=False)

    def similar(self, row: int, count: int = 5) -> Ints:
        """Return the positions of `count` unflagged rows most like `row` in all but its extreme values.

        Under ``within``, they come from its group.
        """
        is_extreme = self.profile(row)["deviations"].abs() >= EXTREME_DEVIATION
        rows = self._runner.get(
            self._plan.plan_neighbours(int(row), sorted(is_extreme.index[is_extreme]), count)
        )
        return rows[~self.flagged[rows]][:count]

    def fit_detectors(self) -> list[Anomalies]:
        """Return this result, then that of each other detector that suits a table of this size."""
        is_small = self._features.values.size <= MAX_SLOW_PANEL_CELLS
        shared = {
            name: self._step.settings.get(name)
            for name in (*(param.name for param in (*COMMON_PARAMS, *CHECK_PARAMS)), "seed")
        }
        steps = [
            Step("anomalies", {"method": name}, {"features": self._step.primary_input}).with_settings(
                **shared
            )
            for name, method in get_detectors().items()
            if name != self.method and (is_small or method.is_fast) and not method.needs_clusters
        ]
        return [
            self._compute_eagerly(),
            *(Anomalies(self._runner, step)._compute_eagerly() for step in steps),
        ]

    def agreement(self, row: int) -> pd.DataFrame:
        """Return each detector's ``rank`` for the row at position `row`, and whether it would be ``flagged``.

        A detector flags it by its own cut, or among as many rows as are flagged here.
        """
        feature_row, votes = get_feature_index(self._features, row), {}
        for other in self.fit_detectors():
            score = other._ranking.scores[feature_row]
            cut = min(other.cut, compute_top_threshold(other._ranking.sorted_scores, self.count))
            votes[other._plan.method.title] = (other._count_above(score) + 1, score > cut)
        return pd.DataFrame(votes.values(), index=list(votes), columns=["rank", "flagged"])

    def _build_columns(self) -> dict[str, Any]:
        columns = super()._build_columns() | self._checked.build_columns()
        if not self.marks:
            return columns
        marks = pd.Series({int(row): mark for row, mark in self.marks.items()}, dtype="str")
        return columns | {"anomaly_mark": marks.reindex(range(len(self.scores)))}
