"""The part of an anomalies result that concerns readings over time: their events, reasons and notices."""

import os
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from coterie.api.anomalies.scores import AnomalyScores
from coterie.arrays import Ints, State
from coterie.engine.declarations import Range
from coterie.evaluation.similar import get_feature_index
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.io.writers.output import write_table
from coterie.messages import Notice, format_count, format_list
from coterie.methods.anomaly.model import EXPLAINED_ROW_COUNT
from coterie.methods.anomaly.threshold import compute_top_threshold
from coterie.methods.events.axis import TimeAxis
from coterie.methods.events.listing import build_event_table, describe_model
from coterie.methods.events.model import Event, Readings


def build_event_export(events: pd.DataFrame) -> ExportTable:
    """Return `events` for a file, whose rows are counted from 1."""
    return build_export_table(
        events.assign(position=events["position"] + 1).rename(columns={"position": "peak_row"})
    )


class AnomalyEvents(AnomalyScores):
    @property
    def time_axis(self) -> TimeAxis | None:
        """The ``time`` column, the ``keys`` that identify a series and the judged ``columns``, or None."""
        return self._readings.axis if self._plan.readings else None

    @property
    def events(self) -> pd.DataFrame:
        """One row for each event, the strongest first. Empty without a time axis.

        Its columns are ``start``, ``end``, ``score``, ``reason``, ``kind``, ``column``, ``series`` (if there
        are several), ``rows``, ``position`` (the row that a mark attaches to) and ``mark``.
        """
        table = build_event_table(
            self._readings if self._plan.readings else None, self._events, self._get_display_name
        )
        return table.assign(mark=pd.array([self._get_mark(event) for event in self._events], "str"))

    @property
    def event_range(self) -> Range:
        """The numbers of events that can be listed, and the one that the noise suggests."""
        scores = [event.score for event in self._readings.events] if self._plan.readings else []
        return Range(0, len(scores), sum(score > self.suggested_cut for score in scores))

    def build_event_export(self) -> ExportTable:
        """Return the table that `export_events` writes."""
        return build_event_export(self.events)

    def export_events(self, path: str | os.PathLike[str]) -> tuple[Notice, ...]:
        """Write `events` to a .csv, .tsv, .xlsx or .parquet file, with ``position`` as ``peak_row``, from
        1."""
        return write_table(self.build_event_export(), path, self._input_paths)

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        if not self._plan.readings:
            return super().summary
        readings = format_count(len(self._ranking.scores), "reading")
        if (series_count := len(self._readings.series)) > 1:
            readings += f" of {series_count:,} series"
        if self.cut != self.suggested_cut:
            return (
                f"{format_count(len(self._events), 'event')} in {readings}, with "
                f"{format_count(self.count, 'row')} flagged."
            )
        if not self._events:
            return f"No event stands out in {readings}."
        verb = "stands" if len(self._events) == 1 else "stand"
        return f"{format_count(len(self._events), 'event')} {verb} out in {readings}."

    @property
    def advice(self) -> str:
        """Where the cut comes from, in a sentence."""
        if not self._plan.readings:
            return super().advice
        if self.cut != self.suggested_cut:
            return f"The noise suggests {format_count(int(self.event_range.suggested), 'event')}."
        return "Each reading is compared with what is usual for its time."

    @cached_property
    def cut(self) -> float:
        """The threshold: rows that score above it are flagged."""
        if (count := self._plan.settings["top_events"]) is None or not self._plan.readings:
            return super().cut
        scores = [event.score for event in self._readings.events]
        if count == self.event_range.suggested or not scores:
            return self.suggested_cut
        if not count:
            return compute_top_threshold(self._ranking.sorted_scores, 0)
        return float(np.nextafter(scores[min(count, len(scores)) - 1], 0))

    @cached_property
    def reasons(self) -> np.ndarray:
        """A sentence for each flagged row and each of the 5,000 highest. `explain` gives it for any row."""
        if not self._plan.readings:
            return super().reasons
        reasons = self._readings.build_reason_column(
            min(self.cut, self._explained_cut), self._get_display_name
        )
        return np.where(self.left_out, "", reasons)

    def explain(self, rows: Sequence[int] | Ints) -> list[str]:
        """Return the reason for each of the rows at these positions."""
        if not self._plan.readings:
            return super().explain(rows)
        feature_rows = np.array([get_feature_index(self._features, row) for row in rows], dtype=np.int64)
        return self._readings.explain_rows(self._features.rows[feature_rows], self._get_display_name)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        if not self._plan.readings:
            return super().notices
        axis = self._readings.axis
        unjudged = [name for name in self.used_columns if name not in (*axis.index_columns, *axis.columns)]
        text = f"Only numbers are judged over time, which leaves out {format_list(unjudged)}."
        notices = describe_model(self._readings) + [Notice(text, "not-readings")] * bool(unjudged)
        return (*self._list_table_notices(), *notices)

    @cached_property
    def _readings(self) -> Readings:
        assert self._plan.readings
        return self._runner.get(self._plan.readings)

    @property
    def _events(self) -> list[Event]:
        return self._readings.list_events(self.cut) if self._plan.readings else []

    @property
    def _explained_cut(self) -> float:
        return compute_top_threshold(self._ranking.sorted_scores, EXPLAINED_ROW_COUNT)

    def _list_accounted_columns(self) -> list[str]:
        axis = self.time_axis
        return [*super()._list_accounted_columns(), *(axis.index_columns if axis else ())]

    def _get_mark(self, event: Event) -> str:
        return self._step.settings.get("marks", {}).get(str(event.position), "")

    def _list_marked_events(self) -> list[tuple[Ints, str]]:
        """Return the rows and the mark of each marked event, below the cut too.

        A shorter event comes later.
        """
        events = (
            sorted(self._readings.events, key=lambda event: -len(event.rows)) if self._plan.readings else []
        )
        return [(event.rows, mark) for event in events if (mark := self._get_mark(event))]

    def _build_readings_model(self) -> State:
        return {
            "method": self.method,
            "cut": self.cut,
            "explained": self._explained_cut,
            "readings": self._readings.model,
        }
