"""The result of applying a saved analysis to new rows."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, wraps
from typing import Any

import numpy as np
import pandas as pd

from coterie.api import columns as column_names
from coterie.api.anomalies.checked_rows import CheckedRows, run_checks
from coterie.api.joined_tables import Tables, match_tables
from coterie.api.reduction.column_axes import ColumnAxes
from coterie.api.reduction.column_plan import build_axes_map
from coterie.api.registry import get_specs
from coterie.api.results import RowResult
from coterie.api.saved.contents import AnalysisContents, get_cluster_part
from coterie.api.saved.scoring import ScoredRows, score_rows
from coterie.api.saved.table_steps import build_table_step, count_covered_days
from coterie.arrays import Bools, Floats, Ints
from coterie.engine.declarations import Settings
from coterie.engine.recipe import MAIN_SOURCE
from coterie.engine.runner import Runner
from coterie.evaluation.drift.baseline import subsample_rows
from coterie.evaluation.drift.membership import UNMATCHED, Moves, compute_moves
from coterie.evaluation.drift.verdict import Drift, assess_drift
from coterie.io.archive import guard_untrusted_content
from coterie.io.files import check_output_path, write_bytes
from coterie.messages import InputError, Notice, format_count, format_list, format_percent
from coterie.methods.events.listing import build_event_table
from coterie.methods.events.model import Event, Readings, score_readings
from coterie.plotting.map_data import Map, build_map, to_single_precision
from coterie.tables.source import Source

PERIOD_TOLERANCE = 0.15
"""Logs whose lengths differ by less than this fraction, as calendar months do, cover comparable periods."""


def _guard_state[T](method: Callable[[Applied], T]) -> Callable[[Applied], T]:
    """Report any failure of `method` as damage to the file that the analysis came from."""

    @wraps(method)
    def call_method(self: Applied) -> T:
        with guard_untrusted_content(self.analysis.file_name):
            return method(self)

    return call_method


class Applied(RowResult):
    """New rows under a saved analysis. Each array has one entry for each row of `table`."""

    _note_column = "apply_note"
    _eager_attributes = ("_scored",)

    def __init__(
        self,
        runner: Runner,
        source: Source,
        analysis: AnalysisContents,
        as_of: Any = None,
        reading: Settings | None = None,
        tables: Tables = None,
    ) -> None:
        if not analysis.state["parts"]:
            raise InputError(
                "This analysis holds only a recipe, with nothing fitted to apply to new rows.",
                "nothing-to-apply",
            )
        self._analysis, self._state = analysis, analysis.state
        date = None if as_of is None else str(as_of)
        with guard_untrusted_content(analysis.file_name):
            sources = match_tables(analysis.joined_tables, tables, analysis._joined_sources) | {
                MAIN_SOURCE: source
            }
            step, self._step_notices = build_table_step(runner, sources, analysis.state, reading or {}, date)
        super().__init__(runner, step)

    @property
    def analysis(self) -> AnalysisContents:
        """The analysis that was applied."""
        return self._analysis

    @property
    def recipe(self) -> str:
        """The recipe of the analysis' first part, as JSON."""
        return self.analysis.recipe

    @property
    def labels(self) -> Ints:
        """Each row's fitted cluster. -1 is noise, or a row that was left out."""
        return self._get_column(column_names.CLUSTER, "clusters")

    @property
    def names(self) -> list[str]:
        """The clusters' names."""
        return self.analysis.names

    @property
    def colours(self) -> Ints:
        """Each cluster's index in the palette, as it was when fitted."""
        return get_cluster_part(self._state).get("colours", np.zeros(0, int))

    @property
    def scores(self) -> Floats:
        """Each row's anomaly score, on the scale of the fitted rows."""
        return self._get_column(column_names.ANOMALY_SCORE, "anomalies")

    @property
    def flagged(self) -> Bools:
        """Whether each row scores above the fitted threshold."""
        return self._get_column(column_names.IS_ANOMALY, "anomalies")

    @property
    def reasons(self) -> np.ndarray:
        """Why each row is anomalous."""
        return self._get_column(column_names.ANOMALY_REASON, "anomalies")

    @property
    def events(self) -> pd.DataFrame:
        """The events in the new readings, as in `Anomalies.events`. Empty without a time axis."""
        return build_event_table(self._readings, self._events)

    @property
    def checks(self) -> pd.DataFrame:
        """The rows that the fitted checks list, as in `Anomalies.checks`."""
        return self._checked.hits.copy()

    @property
    @_guard_state
    def coordinates(self) -> Floats:
        """Each row's coordinates on the fitted map, or its learned features."""
        names = next((part["columns"] for part in self._state["parts"].values() if "columns" in part), [""])
        return np.column_stack([self._get_column(name, "map") for name in names])

    @cached_property
    @_guard_state
    def map(self) -> Map | None:
        """The rows on the first two axes of the fitted map, if it has two."""
        part = self._state["parts"].get("map")
        if not part or len(part["columns"]) < 2:
            return None
        coordinates = self.coordinates[:, :2]
        rows = np.flatnonzero(np.isfinite(coordinates).all(axis=1))
        if not len(rows):
            return None
        if part["method"] == ColumnAxes.id:
            return build_axes_map(part["model"], coordinates[rows], rows, [0, 1])
        return build_map(to_single_precision(coordinates[rows]), rows, part["axes"][:2])

    @property
    def inferred(self) -> np.ndarray:
        """The class that the given labels suggest for each row."""
        return self._get_column(column_names.INFERRED_LABEL, "labels")

    @property
    def fits_nowhere(self) -> Bools:
        """Whether each row is noise or far from all fitted rows. A far row keeps its nearest cluster."""
        return self._scored.fits_nowhere.copy()

    def find_misfits(self, count: int = 50) -> Ints:
        """Return the positions of up to `count` rows that fit nowhere, the farthest first."""
        rows = np.flatnonzero(self._scored.fits_nowhere)
        return rows[np.argsort(-self._scored.misfit[rows], kind="stable")[:count]]

    @property
    def new_topics(self) -> pd.DataFrame:
        """Under topics, the groups of texts that the fitted ones have hardly any like: ``name`` and
        ``size``."""
        labels, names = self._scored.new_groups or (np.zeros(0, int), [])
        return pd.DataFrame(
            {"name": pd.array(names, "str"), "size": np.bincount(labels + 1, minlength=len(names) + 1)[1:]}
        )

    @property
    def left_out(self) -> Bools:
        """Whether each row has too many missing values to be scored."""
        return ~self._scored.is_scored

    @cached_property
    @_guard_state
    def moves(self) -> Moves | None:
        """The rows that changed cluster, where their ids match fitted ones."""
        members = self._state["members"]
        return members and compute_moves(
            members, self.table, self.labels, self._scored.is_scored, len(self.names)
        )

    @cached_property
    @_guard_state
    def drift(self) -> Drift:
        """How the new rows compare with the fitted ones, and whether to refit."""
        state, scored, frame = self._state, self._scored, self.table.frame
        labels = scored.columns.get(column_names.CLUSTER, np.zeros(len(frame), int))[scored.is_scored]
        sample, misfits = frame.take(subsample_rows(np.arange(len(frame)))), scored.misfit[scored.is_scored]
        baseline, footprint = state["baseline"], state["footprint"]
        drift = assess_drift(
            baseline, sample, misfits, footprint, labels, self.names, self.moves, self._list_remarks()
        )
        # The fitted file itself has not drifted, however few its rows.
        is_fitted_file = self._source.content_key == state["fitted_on"]["key"]
        return replace(drift, has_power=True) if is_fitted_file else drift

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        notices = [*self.table.notices, *self._step_notices]
        if count := int(self.left_out.sum()):
            notices.append(
                Notice(f"Left out {format_count(count, 'row')} with too many gaps.", "incomplete-rows")
            )
        return tuple(notices)

    @property
    @_guard_state
    def summary(self) -> str:
        """The result in a sentence."""
        row_count, misfit_count = int(self._scored.is_scored.sum()), int(self._scored.fits_nowhere.sum())
        text = f"Placed {format_count(row_count, 'row')}"
        text += f" in {format_count(len(self.names), 'cluster')}." if self.names else "."
        if misfit_count:
            verb = "fits" if misfit_count == 1 else "fit"
            text += f" {misfit_count:,} ({format_percent(misfit_count / row_count)}) {verb} nowhere."
        if len(groups := self.new_topics):
            candidates = (f"“{name}” ({format_count(size, 'text')})" for name, size in groups.to_numpy())
            text += f" Candidates for new topics: {format_list(candidates)}."
        if column_names.IS_ANOMALY in self._scored.columns:
            flagged_count = int(self.flagged.sum())
            text += f" {flagged_count:,} {'is an anomaly' if flagged_count == 1 else 'are anomalies'}."
            if self._events:
                text = f"{text.removesuffix('.')}, in {format_count(len(self._events), 'event')}."
        return f"{text} {self._checked.summary}".rstrip()

    @wraps(RowResult.export)
    def export(self, path: str | os.PathLike[str], joined: bool = False) -> tuple[Notice, ...]:
        check_output_path(path, filter(None, [self.analysis.file]))
        return super().export(path, joined)

    @property
    @_guard_state
    def html(self) -> str:
        """The drift verdict as one HTML page that opens offline."""
        from coterie.reporting.drift_page import render_drift_page

        description = f"The analysis: {self.analysis.summary} {self.summary}"
        return render_drift_page(self._source.name, description, self.drift, self.colours, self.notices)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write `html` to `path`."""
        check_output_path(path, filter(None, [self.analysis.file]))
        write_bytes(self.html.encode(errors="replace"), path, self._input_paths)

    @cached_property
    @_guard_state
    def _scored(self) -> ScoredRows:
        return score_rows(self._state, self.table)

    @cached_property
    @_guard_state
    def _checked(self) -> CheckedRows:
        states = self._state["parts"].get("anomalies", {}).get("checks", {})
        return CheckedRows(self.table, states, run_checks(self.table, states))

    @cached_property
    @_guard_state
    def _readings(self) -> Readings | None:
        model = self._state["parts"].get("anomalies", {}).get("model", {})
        return score_readings(model["readings"], self.table) if "readings" in model else None

    @property
    def _events(self) -> list[Event]:
        return (
            self._readings.list_events(self._state["parts"]["anomalies"]["model"]["cut"])
            if self._readings
            else []
        )

    @_guard_state
    def _build_columns(self) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name, values in self._scored.columns.items():
            columns[name] = pd.Series(values, dtype="str") if values.dtype == object else values
            if name == column_names.CLUSTER:
                columns |= column_names.build_cluster_columns(values, self.names)
        columns |= self._checked.build_columns()
        columns["fits_nowhere"] = self._scored.fits_nowhere
        if groups := self._scored.new_groups:
            columns["new_topic"] = pd.array(groups[1], "str").take(groups[0], allow_fill=True)
        if moves := self.moves:
            columns["previous_cluster"] = pd.Series(moves.previous, dtype="Int32").mask(
                moves.previous == UNMATCHED
            )
        return columns

    def _list_remarks(self) -> list[str]:
        remarks, fitted_days, is_scored = [], self._state["days"], self._scored.is_scored
        if (part := self._state["parts"].get("anomalies")) and is_scored.any():
            flagged = format_percent(self.flagged[is_scored].mean())
            remarks.append(
                f"{flagged} of the new rows are anomalies, against {format_percent(part['flagged'])} before."
            )
        new_days = count_covered_days(self._runner, self._step)
        if fitted_days and new_days and abs(new_days - fitted_days) > PERIOD_TOLERANCE * fitted_days:
            remarks.append(
                f"The new file covers {format_count(new_days, 'day')}, and the fitted one {fitted_days:,}. "
                "Frequency and spend grow with the period, so compare periods of one length."
            )
        return remarks

    def _get_column(self, column: str, part_title: str) -> np.ndarray:
        if column not in self._scored.columns:
            titles = format_list(get_specs()[name].title for name in self._state["parts"])
            raise InputError(f"This analysis has no {part_title}; it has {titles}.", "no-such-part")
        return self._scored.columns[column].copy()
