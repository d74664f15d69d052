"""The model of a table of readings, as plain values, and the scores and events that it gives a table."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.tasks import report_progress
from coterie.engine.threads import limit_blas_threads
from coterie.features.numbers import read_numbers
from coterie.methods.anomaly.model import UNEXPLAINED_REASON
from coterie.methods.events.axis import TimeAxis, read_times, split_series
from coterie.methods.events.limits import CUT
from coterie.methods.events.merging import Episode, merge_symptoms
from coterie.methods.events.reasons import Narrator
from coterie.methods.events.series import SeriesScores, score_series
from coterie.tables.rare_sentinels import restore_sentinels, select_rare_sentinels
from coterie.tables.table import Table

ERROR_RATE = 0.01
"""For each limit, the probability that noise exceeds it anywhere in the table."""
NO_EVENT = -1


@dataclass(frozen=True)
class Series:
    key: tuple[str, ...]
    """Its values in the axis' key columns."""
    rows: Ints
    """Table positions, in time order."""
    model: State
    scores: SeriesScores


@dataclass(frozen=True)
class Event:
    series_index: int
    episode: Episode
    score: float
    position: int
    """The table row that scores highest in it."""
    rows: Ints


@dataclass(frozen=True)
class Readings:
    """Arrays have one entry for each table row. A row without a time has a score of 0."""

    model: State
    axis: TimeAxis
    series: list[Series]
    events: list[Event]
    """The highest score first, including candidates below the suggested cut."""
    scores: Floats
    event_indices: Ints
    """The index in `events` of the shortest event that covers the row, or NO_EVENT."""
    locations: Ints
    """The index in `series`, or -1, and the index within that series."""

    def list_events(self, cut: float) -> list[Event]:
        return [event for event in self.events if event.score > cut]

    @staticmethod
    def locate_event(event: Event | None) -> tuple[int, int]:
        """Return the indices of the series and the column that show `event`, or the first of each."""
        return (event.series_index, event.episode.main.column) if event else (0, 0)

    def describe_event(self, event: Event, get_display_name: Callable[[str], str] = str) -> str:
        return self._create_narrator(self.series[event.series_index], get_display_name).describe_episode(
            event.episode
        )

    def explain_rows(self, rows: Ints, get_display_name: Callable[[str], str] = str) -> list[str]:
        """Return each row's event's reason or, outside an event, how it compares with its expected value."""
        event_reasons = {
            index: self.describe_event(self.events[index], get_display_name)
            for index in np.unique(self.event_indices[rows]).tolist()
            if index != NO_EVENT
        }

        def describe_row(row: int) -> str:
            series_index, index = self.locations[row]
            if series_index < 0:
                return f"it has no {get_display_name(self.axis.time)}"
            return self._create_narrator(self.series[series_index], get_display_name).describe_reading(index)

        pairs = zip(rows.tolist(), self.event_indices[rows].tolist(), strict=True)
        return [event_reasons.get(index) or describe_row(row) for row, index in pairs]

    def build_reason_column(
        self, threshold: float, get_display_name: Callable[[str], str] = str
    ) -> np.ndarray:
        """Return a reason for each row that scores above `threshold`, and a placeholder for the others."""
        reasons, rows = (
            np.full(len(self.scores), UNEXPLAINED_REASON, object),
            np.flatnonzero(self.scores > threshold),
        )
        reasons[rows] = self.explain_rows(rows, get_display_name)
        return reasons

    def _create_narrator(self, series: Series, get_display_name: Callable[[str], str]) -> Narrator:
        names = [get_display_name(name) for name in self.axis.columns]
        return Narrator(series.scores, series.model, names, self.axis.is_calendar)


def fit_readings(table: Table, axis: TimeAxis) -> Readings:
    sentinels = select_rare_sentinels(table, list(axis.columns))
    return score_readings({"axis": asdict(axis), "sentinels": sentinels, "series": []}, table)


def get_axis(model: State) -> TimeAxis:
    axis = model["axis"]
    return TimeAxis(
        axis["time"], tuple(axis["keys"]), tuple(axis["columns"]), axis["is_calendar"], axis["clock"]
    )


def score_readings(model: State, table: Table) -> Readings:
    """Score `table` under `model`, which is not modified. A series or column that it lacks is fitted anew."""
    axis, row_count = get_axis(model), len(table.frame)
    table.require_columns([*axis.index_columns, *axis.columns])
    frame = restore_sentinels(table, np.arange(row_count), table.frame, model["sentinels"])[0]
    times, values = (
        read_times(table, axis),
        read_numbers(frame, list(axis.columns), [])[0],
    )
    groups, fitted = (
        split_series(frame, axis, times),
        {tuple(entry["key"]): entry for entry in model["series"]},
    )
    error_rate = ERROR_RATE / max(len(groups) * len(values), 1)
    all_series, events, scores, locations = (
        [],
        list[Event](),
        np.zeros(row_count),
        np.full((row_count, 2), -1),
    )
    for index, (key, rows) in enumerate(groups.items()):
        report_progress(index / len(groups))
        series_model = deepcopy(fitted.get(key, {"key": list(key)}))
        with limit_blas_threads():
            scored, symptoms = score_series(
                series_model, times[rows], values[:, rows], axis.is_calendar, error_rate
            )
        all_series.append(Series(key, rows, series_model, scored))
        scores[rows], locations[rows, 0], locations[rows, 1] = scored.scores, index, np.arange(len(rows))
        events += _build_events(index, rows, scored.scores, merge_symptoms(symptoms, scored))
    events.sort(key=lambda event: -event.score)
    event_indices = np.full(row_count, NO_EVENT)
    for index, event in sorted(enumerate(events), key=lambda entry: -len(entry[1].rows)):
        event_indices[event.rows] = index
    model = model | {"series": [series.model for series in all_series]}
    return Readings(model, axis, all_series, events, scores, event_indices, locations)


def _build_events(series_index: int, rows: Ints, scores: Floats, episodes: list[Episode]) -> Iterator[Event]:
    """Yield an event for each episode. Its peak is never in a shorter one, so no two share a marked row."""
    unclaimed = scores.copy()
    for episode in sorted(
        episodes, key=lambda episode: (episode.main.significance <= CUT, len(episode.indices))
    ):
        peak = episode.indices[unclaimed[episode.indices].argmax()]
        # An episode whose flagged rows all belong to shorter ones is no event of its own.
        if unclaimed[peak] > (CUT if episode.main.significance > CUT else 0):
            yield Event(series_index, episode, float(scores[peak]), int(rows[peak]), rows[episode.indices])
            unclaimed[episode.indices] = 0
