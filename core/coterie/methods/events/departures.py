"""The stretches in which one column departs from its baseline, each with a kind and a score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy

from coterie.arrays import Bools, Floats
from coterie.methods.events.baseline import WINDOW_COUNT, Baseline
from coterie.methods.events.levels import WHITE_NOISE_DEVIATIONS, Shift, find_shifts
from coterie.methods.events.limits import CUT, MIN_SCORE, PROMOTED_SCORE, Limits
from coterie.methods.events.robust import (
    CLIP_DEVIATIONS,
    RECURRENCE_COUNT,
    compute_window_means,
    estimate_scale,
    winsorise,
)

type Kind = Literal[
    "spike", "unusual level", "level shift", "variance", "shape", "stuck", "missing", "relation"
]

MIN_VARIANCE_WIDTH, MIN_NOISE_RATIO = 16, 2.0
MAX_SPIKE_LENGTH = 4
SMOOTH_CORRELATION = 0.5
"""Above this autocorrelation, a reading is also compared with its two neighbours."""
MIN_RUN_LIMIT, RUN_LIMIT_RATIO = 6, 3
"""A run is unusual if it is longer than MIN_RUN_LIMIT, and RUN_LIMIT_RATIO times those that recur."""


@dataclass(frozen=True)
class Departure:
    kind: Kind
    start: int
    stop: int
    score: float
    """Its statistic divided by the limit for noise."""
    expected: Floats | None = None
    """The values that it is measured from, where they are not the baseline's."""
    is_lasting: bool = False
    """Whether it is a new state that began at `start`, within which other events can occur."""
    remaining_count: int = 0
    """How many readings that state goes on for after `stop`."""


def score_deviations(deviations: Floats, band: Floats) -> Floats:
    return np.maximum(deviations / band[0], deviations / band[1])


def find_departures(values: Floats, baseline: Baseline, width: int, limits: Limits) -> list[Departure]:
    """Return every candidate event in `values`. They may overlap."""
    deviations = (values - baseline.expected) / baseline.spreads
    departures = [*_find_stretches(deviations, baseline, width, limits), *_find_stuck_runs(values, limits)]
    # Events would pass for a heavy tail of the noise, and so hide the spikes.
    is_ordinary = np.ones(len(values), bool)
    for departure in departures:
        if departure.score > CUT and not departure.is_lasting:
            is_ordinary[departure.start : departure.stop] = False
    departures += _find_spikes(deviations, is_ordinary, baseline, limits)
    departures = _confirm_variance(departures, deviations)
    # The fitted spread understates the noise in a new state, where everything would otherwise be an event.
    inflations, nested_inflations = np.ones((2, len(values)))
    for state in (departure for departure in departures if departure.is_lasting and departure.score > CUT):
        rows = slice(state.start, state.stop + state.remaining_count)
        scale = estimate_scale(deviations[rows])
        inflations[rows] = np.maximum(inflations[rows], scale)
        # A lasting departure at the onset of the state is the state itself.
        interior = slice(rows.start + width // 2 + 1, rows.stop)
        nested_inflations[interior] = np.maximum(nested_inflations[interior], scale)

    def get_inflation(departure: Departure) -> float:
        if departure.kind == "stuck":
            return 1.0
        factors = nested_inflations if departure.is_lasting else inflations
        return float(factors[departure.start : departure.stop].min())

    return [replace(departure, score=departure.score / get_inflation(departure)) for departure in departures]


def _confirm_variance(departures: list[Departure], deviations: Floats) -> list[Departure]:
    """Make significant a candidate for high variance that explains several separate, significant
    departures."""
    is_significant = np.zeros(len(deviations), bool)
    for departure in departures:
        is_significant[departure.start : departure.stop] |= departure.score > CUT

    def explains_several(candidate: Departure) -> bool:
        rows = slice(candidate.start, candidate.stop)
        return len(list_runs(is_significant[rows])) > 1 and estimate_scale(deviations[rows]) > MIN_NOISE_RATIO

    return [
        replace(departure, score=max(departure.score, PROMOTED_SCORE))
        if departure.kind == "variance" and explains_several(departure)
        else departure
        for departure in departures
    ]


def _find_stretches(
    deviations: Floats, baseline: Baseline, width: int, limits: Limits
) -> Iterator[Departure]:
    clipped = winsorise(deviations)
    centred = clipped - limits.get_constant("centre", clipped.mean)
    for departure in _find_window_departures("unusual level", centred, list_widths(2, width), limits, 0.5):
        # Beside a large departure, slightly high readings add to the clipped sum but are no part of it.
        inside = deviations[departure.start : departure.stop]
        first, last = (
            departure.start + np.flatnonzero(inside * inside.mean() >= inside.mean() ** 2 / 4)[[0, -1]]
        )
        yield replace(departure, start=int(first), stop=int(last) + 1)
    for shift, expected in baseline.shifts:
        # A cycle that stops leaves smooth residuals, whose window means step although the level does not.
        rows = slice(shift.start, shift.stop)
        offsets = deviations[rows] + (baseline.expected[rows] - expected) / baseline.spreads[rows]
        max_score = abs(offsets.sum()) / np.sqrt(len(offsets)) / WHITE_NOISE_DEVIATIONS
        yield _convert_shift(
            "level shift", replace(shift, score=min(shift.score, max_score)), width, expected
        )
    # The square root of a half-normal variable is nearly symmetric, so calm and noise are judged alike.
    jumps = np.abs(np.diff(np.pad(deviations, (1, 0), "reflect")))
    roughness = np.sqrt(
        winsorise(
            jumps, limits.get_constant("jump scale", lambda: max(estimate_scale(jumps), jumps.mean() / 2))
        )
    )
    roughness /= limits.get_constant("roughness", lambda: roughness.mean() or 1.0)
    widths = list_widths(MIN_VARIANCE_WIDTH, width)
    yield from _find_window_departures("variance", roughness - 1, widths, limits, 0.45)
    variance_width = max(width, MIN_VARIANCE_WIDTH)
    for shift in find_shifts(roughness, variance_width, limits.select("variance shift", 1.0))[0]:
        yield _convert_shift("variance", shift, variance_width, None)


def list_widths(min_width: int, max_width: int) -> list[int]:
    return [2**power for power in range(max_width.bit_length()) if 2**power >= min_width]


def estimate_run_limit(lengths: Floats, recurrence_count: int = RECURRENCE_COUNT) -> float:
    """Return the length above which a run is unusual, given the `lengths` of all runs."""
    recurring = np.sort(lengths)[-recurrence_count] if len(lengths) >= recurrence_count else np.inf
    return float(min(max(MIN_RUN_LIMIT, RUN_LIMIT_RATIO * recurring), np.finfo(np.float32).max))


def list_runs(mask: Bools) -> list[tuple[int, int]]:
    """Return the start and stop of each run of True."""
    return [
        (start, stop)
        for start, stop in np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
    ]


def _find_spikes(
    deviations: Floats, is_ordinary: Bools, baseline: Baseline, limits: Limits
) -> Iterator[Departure]:
    """Yield the single readings beyond the band, and the brief departures that two surprises support.

    Heavy-tailed noise gives single outliers, but seldom two close together, so a pair has a lower limit.
    """
    clipped = winsorise(deviations)
    correlation = limits.get_constant(
        "correlation", lambda: max(clipped[1:] @ clipped[:-1] / (clipped @ clipped or 1), 0)
    )
    padded = np.pad(deviations, 1, "reflect")
    innovations = (deviations - correlation * padded[:-2]) / np.sqrt(max(1 - correlation**2, 0.01))
    pairs = scipy.ndimage.median_filter(innovations, 3, mode="constant")
    is_single = is_ordinary & (np.abs(pairs) < CLIP_DEVIATIONS)
    pair_band = limits.get_band("pair", innovations, is_single, is_pair=True)
    scores = np.maximum(
        score_deviations(deviations, limits.get_band("band", deviations, is_ordinary)),
        score_deviations(pairs, pair_band),
    )
    for start, stop in list_runs(scores > MIN_SCORE):
        # The median filter marks the reading between two surprises, which may be neither of them.
        low = max(start - 1, 0)
        sizes = np.abs(deviations[low : stop + 1])
        first, last = low + np.flatnonzero(sizes >= sizes.max() / 2)[[0, -1]]
        yield Departure("spike", int(first), int(last) + 1, float(scores[start:stop].max()))
    if correlation <= SMOOTH_CORRELATION:
        return
    # In a smooth series, a spike is a jump and an opposite jump, even if it stays within the band.
    single_band = limits.get_band("jump", innovations, is_ordinary)
    for length in range(1, min(MAX_SPIKE_LENGTH + 1, len(deviations))):
        entries, exits = innovations[:-length], -innovations[length:]
        jumps = np.clip(entries, np.minimum(exits, 0), np.maximum(exits, 0))
        scores = score_deviations(jumps, pair_band if length > 1 else single_band)
        for start in np.flatnonzero(scores > MIN_SCORE).tolist():
            rows, context = slice(start, start + length), (padded[start] + padded[start + length + 1]) / 2
            expected = baseline.expected[rows] + context * baseline.spreads[rows]
            yield Departure("spike", start, start + length, float(scores[start]), expected)


def _convert_shift(kind: Kind, shift: Shift, width: int, expected: Floats | None) -> Departure:
    """A state that lasts for over half the fitted series is the usual one, so only its onset is an event."""
    length = shift.stop - shift.start
    length = width if length > width * WINDOW_COUNT / 2 else length
    expected = None if expected is None else expected[:length]
    return Departure(
        kind,
        shift.start,
        shift.start + length,
        shift.score,
        expected,
        length >= width,
        shift.stop - shift.start - length,
    )


def _find_stuck_runs(values: Floats, limits: Limits) -> Iterator[Departure]:
    starts = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)
    lengths = np.diff(starts, append=len(values))
    limit = limits.get_constant("stuck", lambda: estimate_run_limit(lengths.astype(float)))
    for start, length in zip(
        starts[lengths > limit].tolist(), lengths[lengths > limit].tolist(), strict=True
    ):
        yield Departure("stuck", start, start + length, score_run(length, limit))


def score_run(length: float, limit: float) -> float:
    """Return the score of a run. It has no size to be ranked by, so its length only orders it among runs."""
    return float(CUT + np.log10(length / limit) / 1000)


def _find_window_departures(
    kind: Kind, terms: Floats, widths: list[int], limits: Limits, min_scale: float
) -> Iterator[Departure]:
    """Yield the stretches where the mean of `terms` over a window of one of `widths` is far from 0."""
    skewness = limits.get_constant(
        f"{kind} skewness", lambda: np.mean(terms**3) / (np.mean(terms**2) ** 1.5 or 1)
    )
    for width in (width for width in widths if width <= len(terms)):
        means = compute_window_means(terms, width)
        scores = np.abs(means) / limits.get_window_limit(kind, means, width, min_scale / np.sqrt(width))
        # The Cornish-Fisher correction, at about 5 standard deviations, on the side of the longer tail.
        scores /= 1 + np.maximum(np.sign(means) * skewness, 0) / np.sqrt(width) * 5 / 6
        for peak in scipy.signal.find_peaks(np.pad(scores, 1), height=MIN_SCORE, distance=width)[0] - 1:
            # The event is the stretch about the window whose terms exceed half its mean by the most.
            low = max(peak - width, 0)
            sums = np.cumsum(np.r_[0, terms[low : peak + 2 * width] / means[peak] - 0.5])
            stop = int((sums - np.minimum.accumulate(sums)).argmax())
            yield Departure(kind, int(low + sums[:stop].argmin()), int(low + stop), float(scores[peak]))
