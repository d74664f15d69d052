"""Events as a table, and what was fitted as notices."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from coterie.arrays import Floats
from coterie.messages import Notice, format_count, format_list
from coterie.methods.events.model import Event, Readings
from coterie.methods.events.reasons import format_duration, name_season
from coterie.methods.events.seasons import DAY

MAX_LINES = 20


def convert_times(times: Floats, is_calendar: bool) -> np.ndarray:
    """Return `times` in the time column's own type: timestamps, or plain numbers."""
    # Rounding to 0.1 ms removes the error that seconds since the epoch have in double precision.
    return (np.rint(times * 1e4) * 100).astype("datetime64[us]") if is_calendar else times


def build_event_table(
    readings: Readings | None, events: list[Event], get_display_name: Callable[[str], str] = str
) -> pd.DataFrame:
    """Return one row for each of `events`. Without `readings` it has the same columns and no rows."""
    spans = np.reshape([event.episode.span for event in events], (-1, 2))
    starts, ends = convert_times(spans.T, readings.axis.is_calendar if readings else True)
    texts: dict[str, list[str]] = {"reason": [], "kind": [], "column": []}
    if readings:
        texts = {
            "reason": [readings.describe_event(event, get_display_name) for event in events],
            "kind": [event.episode.main.kind for event in events],
            "column": [readings.axis.columns[event.episode.main.column] for event in events],
        }
        if readings.axis.keys:
            texts["series"] = [", ".join(readings.series[event.series_index].key) for event in events]
    return pd.DataFrame(
        {"start": starts, "end": ends, "score": np.array([event.score for event in events], float)}
        | {name: pd.array(values, "str") for name, values in texts.items()}
        | {"rows": np.array([len(event.rows) for event in events], np.int64)}
        | {"position": np.array([event.position for event in events], np.int64)}
    )


def name_event(readings: Readings, event: Event) -> str:
    """Return an event's series, if there are several, and its period."""
    return ", ".join([*readings.series[event.series_index].key, _format_period(readings, event)])


def list_event_lines(readings: Readings, events: list[Event], hint: str) -> list[str]:
    """Return a numbered line for each of the first `events`, and a count of the rest that ends in `hint`."""
    lines = [
        f"{rank:>4}. {name_event(readings, event)}: {readings.describe_event(event)}"
        for rank, event in enumerate(events[:MAX_LINES], 1)
    ]
    return lines + [f"      and {len(events) - len(lines):,} more{hint}."] * (len(events) > len(lines))


def _format_period(readings: Readings, event: Event) -> str:
    """Return an event's start and end, as precisely as its series' step and with no date repeated."""
    start, end = event.episode.span
    if not readings.axis.is_calendar:
        return f"{readings.axis.time} " + " to ".join(dict.fromkeys(f"{time:,.10g}" for time in (start, end)))
    step = readings.series[event.series_index].model["step"]
    clock = "" if step >= DAY else "%H:%M" if step >= 60 else "%H:%M:%S"
    first, last = pd.DatetimeIndex(convert_times(np.array([start, end]), True))
    first_text, last_text = (time.strftime(f"%Y-%m-%d {clock}").strip() for time in (first, last))
    if first_text == last_text:
        return first_text
    return f"{first_text} to {last.strftime(clock) if first.date() == last.date() else last_text}"


def describe_model(readings: Readings) -> list[Notice]:
    """Return the time axis, the seasons that were found, and the rows that could not be judged."""
    axis, models = readings.axis, [series.model for series in readings.series]
    step = format_duration(
        float(np.median([model["step"] for model in models if "step" in model])), axis.is_calendar
    )
    series_text = f", one series for each {format_list(axis.keys)}" if axis.keys else ""
    text = f"Judged the rows as readings over {axis.time}{series_text}, typically {step} apart."
    notices = [Notice(text, "over-time")]
    columns_by_seasons: dict[str, list[str]] = {}
    for index, name in enumerate(axis.columns):
        counts = Counter(
            season_name
            for model in models
            for season_name in dict.fromkeys(
                name_season(season, axis.is_calendar)
                for season in model.get(f"column {index}", {}).get("seasons", ())
            )
        )
        if seasons := format_list(season for season, count in counts.items() if 2 * count >= len(models)):
            columns_by_seasons.setdefault(seasons, []).append(name)
    notices += [
        Notice(f"Found {seasons} in {format_list(names)}.", "seasons")
        for seasons, names in columns_by_seasons.items()
    ]
    if undated_count := int((readings.locations[:, 0] < 0).sum()):
        notices.append(
            Notice(f"Could not judge {format_count(undated_count, 'row')} with no {axis.time}.", "no-time")
        )
    if unjudged_count := sum(bool(np.isnan(series.scores.expected).all()) for series in readings.series):
        notices.append(
            Notice(f"Could not judge {unjudged_count:,} series: too short, or constant.", "short-series")
        )
    return notices
