"""One column of one series: its model, and the score of each of its readings."""

from dataclasses import dataclass, replace

import numpy as np

from coterie.arrays import Floats, State
from coterie.methods.events.baseline import compute_baseline, fit_baseline
from coterie.methods.events.departures import Departure, find_departures, list_runs, score_deviations
from coterie.methods.events.limits import CUT, MIN_SCORE, PROMOTED_SCORE, Limits
from coterie.methods.events.ranking import combine_scores, compute_sizes
from coterie.methods.events.robust import CLIP_DEVIATIONS
from coterie.methods.events.shapes import find_shapes, fit_shapes

CONTEXT_WIDTHS = 4
"""A model keeps this many windows of its last readings, from which the next readings continue."""
RELATIVE_RESOLUTION = 1e-9


@dataclass(frozen=True)
class ColumnScores:
    """Each array has one entry for each reading."""

    expected: Floats
    spreads: Floats
    scores: Floats
    departures: list[Departure]


def fit_column(
    times: Floats, values: Floats, step: float, is_calendar: bool, error_rate: float
) -> tuple[State, ColumnScores]:
    """Return the model of `values`, which are not constant, and their scores."""
    levels = np.unique(values)
    model = fit_baseline(times, values, step, is_calendar)
    # The gap between levels is a sensor's resolution only if there are enough levels to be a scale.
    resolution = min(np.diff(levels).min(), np.ptp(levels) / 8 if len(levels) < 3 else np.inf)
    model |= {
        "resolution": float(max(resolution, RELATIVE_RESOLUTION * np.abs(levels).max())),
        "error_rate": error_rate,
        "constants": {},
        "first_time": float(times[0]),
    }
    scores = _score_readings(model, times, values)
    context = slice(-CONTEXT_WIDTHS * model["width"], None)
    return model | {"context_times": times[context], "context_values": values[context]}, scores


def score_column(model: State, times: Floats, values: Floats) -> ColumnScores:
    """Score any readings. Those that follow the fitted ones are judged as their continuation."""
    context_times = model["context_times"]
    if times[0] <= context_times[-1]:
        return _score_readings(model, times, values)
    count = len(context_times)
    scores = _score_readings(model, np.r_[context_times, times], np.r_[model["context_values"], values])
    departures = [
        replace(
            departure,
            start=max(departure.start - count, 0),
            stop=departure.stop - count,
            expected=None
            if departure.expected is None
            else departure.expected[max(count - departure.start, 0) :],
        )
        for departure in scores.departures
        if departure.stop > count
    ]
    return ColumnScores(scores.expected[count:], scores.spreads[count:], scores.scores[count:], departures)


def _score_readings(model: State, times: Floats, values: Floats) -> ColumnScores:
    limits, width = Limits(model["constants"], model["error_rate"], model["resolution"]), model["width"]
    baseline = compute_baseline(model, times, values, limits)
    deviations = (values - baseline.expected) / baseline.spreads
    departures = find_departures(values, baseline, width, limits)
    is_fitted_series = times[0] == model["first_time"]
    if shapes := limits.get_constant("shapes", lambda: fit_shapes(values, values - baseline.expected)):
        # The baseline cannot follow this cycle, so brief departures from it mean nothing.
        departures = [
            found
            for found in departures
            if found.kind == "stuck" or (found.kind == "level shift" and found.is_lasting)
        ]
        departures += find_shapes(shapes, values, is_fitted_series)
    band = limits.constants["band"]
    significances = np.minimum(score_deviations(deviations, band), MIN_SCORE)
    for departure in departures:
        covered = significances[departure.start : departure.stop]
        np.maximum(covered, departure.score, out=covered)
    point_sizes, sizes = compute_sizes(values, baseline.expected, width, limits, is_fitted_series)
    # A window's size would spread from a spike to the ordinary readings beside it.
    is_departing = (significances > CUT) | (
        (significances > MIN_SCORE) & (np.abs(deviations) > CLIP_DEVIATIONS)
    )
    scores = combine_scores(significances, np.where(is_departing, sizes, point_sizes))
    promoted = [
        Departure("spike", *run, PROMOTED_SCORE) for run in list_runs((scores > CUT) & (significances <= CUT))
    ]
    return ColumnScores(baseline.expected, baseline.spreads, scores, departures + promoted)
