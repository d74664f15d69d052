"""Sentences about events and single readings, in the user's columns and units."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from coterie.arrays import Floats, State
from coterie.messages import format_count, format_list, format_number
from coterie.methods.anomaly.reasons import format_rounded
from coterie.methods.events.merging import Episode
from coterie.methods.events.seasons import DAY, HOUR, WEEK, YEAR
from coterie.methods.events.series import SeriesScores, Symptom

DURATION_UNITS = (
    (YEAR, "year"),
    (YEAR / 12, "month"),
    (WEEK, "week"),
    (DAY, "day"),
    (HOUR, "hour"),
    (60.0, "minute"),
    (1.0, "second"),
)
DAY_PARTS = ("night", "morning", "afternoon", "evening")
PART_FRACTION = 0.7
"""A reason that covers less of its event than this says so."""
MIN_QUOTED_FRACTION = 0.02
"""A smaller relative difference is quoted in the column's units."""


def format_duration(seconds: float, is_calendar: bool = True) -> str:
    """Format a length of time in the largest unit that gives about 3 or more, or a whole number."""
    if not is_calendar:
        return f"{format_number(seconds)} time units"
    for length, unit in DURATION_UNITS:
        count = seconds / length
        if count >= 2.95 or (count > 0.98 and abs(count - round(count)) < 0.02):
            return format_count(round(count), unit)
    return f"{format_number(seconds)} seconds"


def name_season(season: State, is_calendar: bool) -> str:
    names = {DAY: "weekend" if season["splits_weekend"] else "daily", WEEK: "weekly", YEAR: "yearly"}
    name = names.get(season["period"]) if is_calendar else None
    return f"a {name} pattern" if name else f"a cycle of {format_duration(season['period'], is_calendar)}"


@dataclass(frozen=True)
class Narrator:
    """Writes the sentences about one series."""

    series: SeriesScores
    model: State
    names: Sequence[str]
    """Of the columns."""
    is_calendar: bool

    def describe_episode(self, episode: Episode) -> str:
        main = episode.main
        others = [self.names[column] for column in episode.columns if column != main.column]
        if main.kind == "missing":
            duration = self._format_span(main)
            if self.series.times[main.indices[0]] > main.span[1]:
                return f"no readings for {duration}"
            return f"{self.names[main.column]} has no values for {duration}" + self._list_others(others)
        is_part = main.kind != "stuck" and len(main.indices) < PART_FRACTION * len(episode.indices)
        subject = "at its peak, " * is_part + self.names[main.column]
        return f"{subject} {self._describe_symptom(main)}{self._list_others(others)}"

    def describe_reading(self, index: int) -> str:
        """Return how one reading compares with its expected value, in the column that scores highest."""
        column = int(self.series.leading_columns[index])
        value, expected = self.series.values[column, index], self.series.expected[column, index]
        if np.isnan(expected):
            return "it has no value to judge" if np.isnan(value) else "its series is too short or constant"
        value_text, expected_text = self._format_values(value, expected, self.series.spreads[column, index])
        return f"{self.names[column]} is {value_text}, where about {expected_text} is expected"

    def _describe_symptom(self, symptom: Symptom) -> str:
        values, duration = self.series.values[symptom.column, symptom.indices], self._format_span(symptom)
        residuals, usual = values - symptom.expected, self._name_usual(symptom)
        match symptom.kind:
            case "stuck":
                return f"was stuck at {values[0]:,.10g} for {duration}"
            case "variance" if len(values) > 2:
                return f"{self._describe_variance(symptom, residuals)}, {self._describe_length(symptom)}"
            case "shape":
                low, high = (format_rounded(value, np.ptp(values)) for value in (values.min(), values.max()))
                return f"left its usual shape for {duration}, between {low} and {high}"
            case "relation":
                partners = self.model[f"relation {symptom.column}"]["partners"]
                usual = f"what {format_list([self.names[column] for column in partners], 3)} would suggest"
            case "spike" if symptom.is_local:
                usual = "the readings either side"
            case "level shift":
                comparison = self._compare(values, symptom.expected, "its level before")
                return f"shifted to {comparison}, {self._describe_length(symptom)}"
        comparison = self._compare(values, symptom.expected, usual)
        return f"was {comparison}" + (f", for {duration}" if len(values) > 1 else "")

    def _describe_length(self, symptom: Symptom) -> str:
        last = symptom.indices[-1] + symptom.remaining_count
        duration = self._format_span(replace(symptom, span=(symptom.span[0], self.series.times[last])))
        is_open = last == len(self.series.times) - 1
        return f"for the last {duration.removeprefix('1 ')}" if is_open else f"for {duration}"

    def _describe_variance(self, symptom: Symptom, residuals: Floats) -> str:
        jump = np.abs(np.diff(residuals)).mean()
        all_jumps = self.series.values[symptom.column] - self.series.expected[symptom.column]
        start = symptom.indices[0]
        # A lasting change is measured against the readings before it, since it may be most of the series.
        reference = all_jumps[:start] if symptom.is_lasting else np.delete(all_jumps, symptom.indices)
        reference = reference[~np.isnan(reference)]
        if len(reference) < 3:
            return f"had unusual noise (about {format_number(jump)})"
        usual_jump = np.abs(np.diff(reference)).mean()
        return (
            f"was {'noisier' if jump > usual_jump else 'steadier'} than "
            f"{'before' if symptom.is_lasting else 'usual'} "
            f"(noise of about {format_number(jump)}, against {format_number(usual_jump)})"
        )

    def _compare(self, values: Floats, expected_values: Floats, reference: str) -> str:
        """Return, for example, "62% below a usual Thursday evening (7,210 against 18,900 on average)"."""
        value, expected = float(values.mean()), float(expected_values.mean())
        difference, direction = abs(value - expected), "above" if value > expected else "below"
        value_text, expected_text = self._format_values(value, expected, difference)
        if value < 0 or expected <= value / 1000 or difference < MIN_QUOTED_FRACTION * expected:
            size = f"{format_number(difference)} {direction}"
        elif value >= 3 * expected:
            size = f"{value / expected:,.{int(value < 10 * expected)}f} times"
        else:
            size = f"{difference / expected:.0%} {direction}"
        return f"{size} {reference} ({value_text} against {expected_text}{' on average' * (len(values) > 1)})"

    def _name_usual(self, symptom: Symptom) -> str:
        """Return what the expected value stands for, as far as the column's seasons distinguish it."""
        seasons = self.model[f"column {symptom.column}"]["seasons"] if self.is_calendar else []
        has_weekdays = any(season["period"] == WEEK or season["splits_weekend"] for season in seasons)
        has_hours = self.model["step"] < DAY and any(season["period"] in (DAY, WEEK) for season in seasons)
        if not (has_weekdays or has_hours):
            return "the expected level"
        first, last = (pd.Timestamp(round(time), unit="s") for time in symptom.span)
        if first.date() != last.date():
            return "the usual for those " + ("days" if last - first >= pd.Timedelta(days=1) else "hours")
        is_one_part = has_hours and first.hour // 6 == last.hour // 6
        if not has_weekdays:
            return f"a usual {DAY_PARTS[first.hour // 6]}" if is_one_part else "the usual for those hours"
        day = calendar.day_name[first.weekday()]
        if is_one_part:
            return (
                f"the usual for {first:%H:%M} on a {day}"
                if first == last
                else f"a usual {day} {DAY_PARTS[first.hour // 6].replace('night', 'early morning')}"
            )
        return f"a usual {day}"

    def _format_span(self, symptom: Symptom) -> str:
        return format_duration(symptom.span[1] - symptom.span[0] + self.model["step"], self.is_calendar)

    @staticmethod
    def _format_values(value: float, expected: float, precision: float) -> list[str]:
        return [
            format_rounded(number, min(precision, abs(number) or precision)) for number in (value, expected)
        ]

    @staticmethod
    def _list_others(names: list[str]) -> str:
        return (
            f"; {format_list(names, 3)} {'was' if len(names) == 1 else 'were'} unusual too" if names else ""
        )
