"""How positions on an axis are read: as numbers, dates, levels or degrees. Each kind has its own ticks."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from coterie.arrays import Floats
from coterie.plotting.figures import escape_plotly

type ScaleKind = Literal["number", "date", "category", "longitude", "latitude"]

TICK_COUNT = 7
MAX_TICK_LENGTH = 18
SECONDS_PER_DAY = 86_400
DATE_STEPS = (
    *(("s", step, step) for step in (1, 5, 15, 30)),
    *(("m", step, 60 * step) for step in (1, 5, 15, 30)),
    *(("h", step, 3600 * step) for step in (1, 3, 6, 12)),
    *(("D", step, SECONDS_PER_DAY * step) for step in (1, 2, 7, 14)),
    *(("M", step, 2_629_746 * step) for step in (1, 3, 6)),
    *(("Y", step, 31_556_952 * step) for step in (1, 2, 5, 10, 20, 50, 100, 1000)),
)
"""NumPy's unit, the number of those between two ticks, and about how many seconds that is."""
MAX_MERCATOR_LATITUDE = 89.9


@dataclass(frozen=True)
class Scale:
    """A position is a date's days since 1970, a level's index, or a latitude's Mercator degrees."""

    kind: ScaleKind = "number"
    levels: tuple[str, ...] = ()
    missing_position: float | None = None
    """Where rows without a value are drawn, if there are any."""
    min_position: float = -math.inf
    """With missing values, the lowest position of a value. No tick lies below it."""


def compute_ticks(scale: Scale, low: float, high: float, count: int = TICK_COUNT) -> dict[float, str]:
    """Return the labels of about `count` ticks between `low` and `high`, by position."""
    if scale.kind == "category":
        ticks = {float(index): level for index, level in enumerate(scale.levels)}
    elif scale.kind == "date":
        ticks = _compute_date_ticks(low, high, count)
    elif scale.kind == "latitude":
        south, north = from_mercator(np.array([low, high]))
        degrees = _list_round_values(south, north, count)
        ticks = dict(
            zip(to_mercator(degrees), (_format_degrees(value, "NS") for value in degrees), strict=True)
        )
    else:
        ticks = {
            value: f"{value:,.12g}"
            if scale.kind == "number"
            else _format_degrees(180 - (180 - value) % 360, "EW")
            for value in _list_round_values(low, high, count)
        }
        if scale.kind == "number" and low > 1800 and high < 2100:
            # Years have no thousands separator.
            ticks = {value: label.replace(",", "") for value, label in ticks.items()}
    ticks = {position: label for position, label in ticks.items() if position >= scale.min_position}
    if scale.missing_position is not None:
        ticks[scale.missing_position] = "blank"
    return {float(position): label for position, label in sorted(ticks.items()) if low <= position <= high}


def build_tick_options(scale: Scale, low: float, high: float, count: int = TICK_COUNT) -> dict[str, Any]:
    """Return the ticks as the options of a Plotly axis."""
    ticks = compute_ticks(scale, low, high, count)
    return {
        "tickvals": list(ticks),
        "ticktext": [escape_plotly(text, MAX_TICK_LENGTH) for text in ticks.values()],
    }


def to_mercator(latitudes: Floats) -> Floats:
    clipped = np.clip(latitudes, -MAX_MERCATOR_LATITUDE, MAX_MERCATOR_LATITUDE)
    return np.degrees(np.arcsinh(np.tan(np.radians(clipped))))


def from_mercator(positions: Floats) -> Floats:
    return np.degrees(np.arctan(np.sinh(np.radians(positions))))


def round_step(value: float) -> float:
    """Return the smallest of 1, 2 or 5 times a power of ten that is at least `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= value)


def _list_round_values(low: float, high: float, count: int) -> Floats:
    if not high > low:
        return np.array([low])
    step = round_step((high - low) / count)
    first = math.ceil(low / step)
    return np.array([index * step for index in range(first, math.floor(high / step) + 1)], np.float64)


def _format_degrees(value: float, hemispheres: str) -> str:
    return f"{round(abs(value), 8):.12g}°{'' if abs(value) in (0, 180) else hemispheres[int(value < 0)]}"


def _compute_date_ticks(low: float, high: float, count: int) -> dict[float, str]:
    min_seconds = (high - low) * SECONDS_PER_DAY / count
    unit, step, _ = next((entry for entry in DATE_STEPS if entry[2] >= min_seconds), DATE_STEPS[-1])
    dtype = f"datetime64[{unit}]"
    first, last = (
        (np.array([low, high]) * SECONDS_PER_DAY).astype("datetime64[s]").astype(dtype).astype(np.int64)
    )
    offset = 1970 if unit == "Y" else 0
    dates = np.arange(first - (first + offset) % step, last + 1, step).astype(dtype)
    days = dates.astype("datetime64[s]").astype(np.int64) / SECONDS_PER_DAY
    labels = np.datetime_as_string(dates.astype("datetime64[m]") if unit == "h" else dates)
    # A time is labelled without its year, to fit.
    return {
        day: label[5:].replace("T", " ") if "T" in label else str(label)
        for day, label in zip(days, labels, strict=True)
    }
