"""Summaries of series clusters: a centre, a quantile band of the members, and a name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from warnings import catch_warnings

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.kernels.points import Points
from coterie.messages import format_number
from coterie.methods.clustering.base import Partition
from coterie.methods.series.base import SeriesClusterer

BAND_QUANTILES = (0.1, 0.9)
MAX_BAND_SERIES = 200
# A trend or a cycle names a shape if it accounts for this share of its variance.
MIN_TREND_SHARE, MIN_CYCLE_SHARE = 0.6, 0.4
# Where the average holds less than this share of its members' variance, they have no timing in common.
MIN_COMMON_SHARE = 0.15


@dataclass(frozen=True)
class Band:
    positions: Floats
    """Positions among the table's steps."""
    centre: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Shape:
    name: str
    recorded: Band
    """The members' median and band, step by step."""
    aligned: Band
    """The method's centre, and the band of the members after alignment with it."""


def build_shapes(
    method: SeriesClusterer,
    points: Points,
    fit: State,
    settings: Settings,
    partition: Partition,
    steps: Sequence[str],
) -> list[Shape]:
    centres, labels = fit[f"centres_{settings['k']}"], partition.labels[points.inverse]
    shapes, name_counts = [], Counter[str]()
    for cluster in range(partition.count):
        rows = np.flatnonzero(labels == cluster)
        members = points.values[points.inverse[rows[:: -(-len(rows) // MAX_BAND_SERIES)]]]
        centre = centres[np.flatnonzero(partition.numbers == cluster)[0]]
        name = _describe_shape(members, steps)
        name_counts[name] += 1
        shapes.append(
            Shape(
                name if name_counts[name] == 1 else f"{name} ({name_counts[name]})",
                _compute_band(members, np.median(members, axis=0), len(steps)),
                _compute_band(
                    method.align_series(method.preprocess_series(members), centre, settings),
                    centre,
                    len(steps),
                ),
            )
        )
    return shapes


def _compute_band(members: Floats, centre: Floats, step_count: int) -> Band:
    with catch_warnings(action="ignore", category=RuntimeWarning):
        low, high = (np.nanquantile if np.isnan(members).any() else np.quantile)(
            members, BAND_QUANTILES, axis=0
        )
    return Band((np.arange(len(centre)) + 0.5) * step_count / len(centre) - 0.5, centre, low, high)


def _describe_shape(members: Floats, steps: Sequence[str]) -> str:
    centred = members - members.mean(axis=1, keepdims=True)
    mean, power = centred.mean(axis=0), np.square(np.abs(np.fft.rfft(centred))).mean(axis=0)
    if not np.ptp(members, axis=1).any():
        return "Flat"
    # A cycle shows in each member's spectrum, whatever its phase. It may straddle neighbouring frequencies.
    peak_frequency = int(power.argmax())
    peak_bins = slice(max(1, peak_frequency - 1), peak_frequency + 2)
    if peak_frequency > 1 and power[peak_bins].sum() > max(MIN_CYCLE_SHARE, 8 / len(power)) * power.sum():
        period = len(mean) / np.average(np.arange(len(power))[peak_bins], weights=power[peak_bins])
        return f"Repeats every {format_number(round(period))} steps"
    if mean.var() < MIN_COMMON_SHARE * centred.var():
        skew = (centred**3).mean() / centred.var() ** 1.5
        return "Scattered spikes" if skew > 1 else "Scattered dips" if skew < -1 else "No common timing"
    trend = np.corrcoef(mean, np.arange(len(mean)))[0, 1]
    if trend**2 > MIN_TREND_SHARE:
        return "Rising" if trend > 0 else "Falling"
    median = np.median(mean)
    if mean.max() - median >= 0.7 * (median - mean.min()):
        return f"Peak at {steps[int(mean.argmax())]}"
    return f"Dip at {steps[int(mean.argmin())]}"
