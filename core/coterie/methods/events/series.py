"""One series of one or more columns: its model, its scores, and the departures of all its columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.methods.events.axis import estimate_step
from coterie.methods.events.column import ColumnScores, fit_column, score_column
from coterie.methods.events.departures import Departure, Kind, estimate_run_limit, score_run
from coterie.methods.events.relations import fit_relation, predict_relation
from coterie.methods.events.robust import RECURRENCE_COUNT, estimate_scale
from coterie.methods.events.seasons import HOUR, WEEK

MIN_FITTED_READINGS = 12
RELATION_KINDS = ("spike", "unusual level", "level shift")


@dataclass(frozen=True)
class Symptom:
    """A departure of one column, with its indices among the rows of the series."""

    kind: Kind
    column: int
    indices: Ints
    span: tuple[float, float]
    """The first and last time that it covers."""
    significance: float
    expected: Floats
    is_lasting: bool = False
    is_local: bool = False
    """Whether `expected` comes from the readings about it, and not from the baseline."""
    remaining_count: int = 0


@dataclass(frozen=True)
class SeriesScores:
    """Two-dimensional arrays are columns by readings, and NaN where a reading is missing or not judged."""

    times: Floats
    values: Floats
    expected: Floats
    spreads: Floats
    scores: Floats
    """By reading, the highest of its columns' scores."""
    leading_columns: Ints
    """By reading, the column that has that score."""


def score_series(
    model: State, times: Floats, values: Floats, is_calendar: bool, error_rate: float
) -> tuple[SeriesScores, list[Symptom]]:
    """Score `values` (columns by readings), and add to `model` the fit of whatever it lacks."""
    if "step" not in model and times[-1] > times[0]:
        model["step"] = estimate_step(times)
    expected, spreads = np.full((2, *values.shape), np.nan)
    scores, symptoms = np.zeros(values.shape), list[Symptom]()

    def score_track(name: str, track: Floats) -> tuple[Ints, ColumnScores] | None:
        indices = np.flatnonzero(~np.isnan(track))
        if name in model and len(indices):
            return indices, score_column(model[name], times[indices], track[indices])
        if len(np.unique(times[indices])) < MIN_FITTED_READINGS or not np.ptp(track[indices]):
            return None
        step = estimate_step(times[indices])
        model[name], scored = fit_column(times[indices], track[indices], step, is_calendar, error_rate)
        return indices, scored

    for column, readings in enumerate(values):
        is_new = f"column {column}" not in model
        if track := score_track(f"column {column}", readings):
            indices, scored = track
            expected[column, indices], spreads[column, indices] = scored.expected, scored.spreads
            scores[column, indices] = scored.scores
            symptoms += [
                _locate(departure, column, indices, times, scored) for departure in scored.departures
            ]
            if is_new:
                own_scale = estimate_scale(readings[indices] - scored.expected)
                model[f"relation {column}"] = fit_relation(values, column, own_scale)
        if relation := model.get(f"relation {column}"):
            predicted = predict_relation(relation, values)
            if track := score_track(f"residual {column}", readings - predicted):
                indices, scored = track
                for departure in (found for found in scored.departures if found.kind in RELATION_KINDS):
                    symptom = _locate(departure, column, indices, times, scored)
                    symptoms.append(
                        replace(
                            symptom, kind="relation", expected=symptom.expected + predicted[symptom.indices]
                        )
                    )
                    covered = scored.scores[departure.start : departure.stop]
                    scores[column, symptom.indices] = np.maximum(scores[column, symptom.indices], covered)
        if column_model := model.get(f"column {column}"):
            for symptom in _find_gaps(column_model, model["step"], column, times, readings, is_calendar):
                scores[column, symptom.indices] = np.maximum(
                    scores[column, symptom.indices], symptom.significance
                )
                symptoms.append(symptom)
    return SeriesScores(times, values, expected, spreads, scores.max(axis=0), scores.argmax(axis=0)), symptoms


def _locate(departure: Departure, column: int, indices: Ints, times: Floats, scored: ColumnScores) -> Symptom:
    rows = slice(departure.start, departure.stop)
    expected = scored.expected[rows] if departure.expected is None else departure.expected
    span = float(times[indices[departure.start]]), float(times[indices[departure.stop - 1]])
    return Symptom(
        departure.kind,
        column,
        indices[rows],
        span,
        departure.score,
        expected,
        departure.is_lasting,
        departure.expected is not None,
        departure.remaining_count,
    )


def _find_gaps(
    model: State, step: float, column: int, times: Floats, readings: Floats, is_calendar: bool
) -> Iterator[Symptom]:
    """Yield the stretches without a reading. One that has no rows is flagged on the row after it."""
    edges = np.r_[-1, np.flatnonzero(~np.isnan(readings)), len(times)]
    edge_times = np.r_[times[0] - step, times, times[-1] + step][edges + 1]
    lengths = np.diff(edge_times) / step
    if "gap_limit" not in model:
        # Nights and weekends recur, so the limit comes from the gaps that occur at least every other week.
        week_count = int(np.ptp(times) / WEEK / 2) if is_calendar and step < WEEK else 0
        recurrence_count = min(max(RECURRENCE_COUNT, week_count), len(lengths))
        model["gap_limit"] = estimate_run_limit(lengths, recurrence_count)
    long_gaps = np.flatnonzero(lengths > model["gap_limit"])
    ends = np.column_stack([edge_times[long_gaps], edge_times[long_gaps + 1]])
    if "closures" not in model:
        # A short series has too few weekends to set the limit, but they fall at the same time of the week.
        model["closures"] = ends[(_count_weekly_matches(ends, ends) > 1) & is_calendar & (step < WEEK)]
    for index in long_gaps[_count_weekly_matches(ends, model["closures"]) == 0].tolist():
        indices = np.arange(edges[index] + 1, max(edges[index + 1], edges[index] + 2))
        span = float(edge_times[index] + step), float(edge_times[index + 1] - step)
        significance = score_run(lengths[index], model["gap_limit"])
        yield Symptom("missing", column, indices, span, significance, np.full(len(indices), np.nan))


def _count_weekly_matches(gaps: Floats, others: Floats) -> Ints:
    """Return how many of `others` start and end within an hour of each of `gaps`, whole weeks apart."""
    offsets = gaps[:, None] - others
    weeks = np.rint(offsets[..., :1] / WEEK)
    is_same_gap = (offsets == 0).all(axis=2)
    return (is_same_gap | (np.abs(offsets - WEEK * weeks) <= HOUR).all(axis=2) & (weeks[..., 0] != 0)).sum(
        axis=1
    )
