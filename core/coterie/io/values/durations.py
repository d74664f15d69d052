"""Clock times and durations: 18:30, 1:00 PM, 51:10 beside 1:02:39, 1h 5m, 2 days 03:00:00, PT1H30M."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Bools, Floats
from coterie.io.values.notation import Notation
from coterie.io.values.units import SIZES
from coterie.io.values.words import extract_groups, match_cells

_CLOCK = (
    r"^(?P<minus>-)?(?:(?P<days>\d+)(?: ?d | days?,? |[.:]))??(?P<first>\d+):(?P<second>[0-5]\d(?:[.,]\d+)?)"
    r"(?::(?P<third>[0-5]\d(?:[.,]\d+)?))? ?(?:(?P<meridiem>[ap])\.? ?m\.?|h)?$"
)
_DOTTED_CLOCK = r"^(\d\d?)\.([0-5]\d)\.([0-5]\d)( ?[ap]m)?$"
_BASIC_CLOCK = r"^\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)?$"
_AMOUNT = r"\d+(?:[.,]\d+)?"
_COMPOUND = (
    rf"^p?(?:(?P<d>{_AMOUNT}) ?(?:d|days?),? ?)?t?(?:(?P<h>{_AMOUNT}) ?(?:h|hrs?|hours?),? ?)?"
    rf"(?:(?P<m>{_AMOUNT}) ?(?:m|mins?|minutes?),? ?)?(?:(?P<s>{_AMOUNT}) ?(?:s|secs?|seconds?))?$"
)
# Times of day lie mostly after this hour, and the durations that are written as m:ss mostly before it.
_MIN_TIME_OF_DAY = 6
_HOUR = 3600


@dataclass(frozen=True)
class Durations:
    values: Floats
    """By cell; NaN where it is no duration."""
    notation: Notation
    note: str


def parse_durations(cells: pa.Array, notation: Notation) -> Durations | None:
    """Parse normalised cells to hours, or to `notation.unit`. Return None if no cell is a duration."""
    cells = pc.replace_substring_regex(cells, _DOTTED_CLOCK, r"\1:\2:\3\4")
    if notation.basic:
        cells = pc.if_else(match_cells(cells, _BASIC_CLOCK), cells, None)
    groups = extract_groups(cells, _CLOCK)
    days, first, second, third = (_to_floats(groups[name]) for name in ("days", "first", "second", "third"))
    is_short = np.asarray(pc.equal(groups["third"], "").fill_null(False))
    compound_hours = _parse_compounds(cells)
    if np.isnan(first).all() and np.isnan(compound_hours).all():
        return None

    has_meridiem = match_cells(groups["meridiem"], ".").any()
    has_hundredths = bool(match_cells(groups["second"], "[.,]").any())
    inferred = "h:m" if has_meridiem else _infer_clock(first, third, is_short, has_hundredths)
    clock = "h:m" if notation.basic else notation.clock or inferred
    hours = to_24_hour_clock(first, groups["meridiem"]) + second / 60 + third / _HOUR
    if clock == "m:s":
        hours[is_short] /= 60
    hours = np.where(np.isnan(hours), compound_hours, hours + 24 * days)
    if clock == "leading" and inferred == "m:s":
        # The fitted values turn out to be minutes.
        hours[~is_short] *= 60
    hours[match_cells(groups["minus"], "-")] *= -1

    # Times to a hundredth are short, and those under a minute are written as plain seconds.
    unit = notation.unit if notation.unit in SIZES["time"] else "s" if has_hundredths else "h"
    if clock == "leading" and np.nanmax(first, initial=0) > 24:
        note = "Durations, read in the unit before the colon."
    elif unit == "h" and clock in ("h:m", "leading") and np.nanmax(hours) <= 24:
        note = "Clock times, read as hours."
    else:
        note = f"Durations, read as { {'h': 'hours', 's': 'seconds'}.get(unit, unit) }."
    values = hours * (_HOUR / SIZES["time"][unit])
    return Durations(values, replace(notation, unit=unit, clock=clock), note)


def _infer_clock(first: Floats, third: Floats, is_short: Bools, has_hundredths: bool) -> str:
    """Decide whether the cells with two fields omit the hours ("m:s") or the seconds ("h:m")."""
    is_long = ~is_short & ~np.isnan(first)
    if has_hundredths:
        return "m:s"
    if not is_long.any():
        return "leading" if is_short.any() else ""
    max_short = first[is_short].max(initial=0)
    if max_short > 24 >= first[is_long].max():
        return "m:s"
    is_brief = np.median(first[is_long]) < _MIN_TIME_OF_DAY
    return "m:s" if is_brief and third[is_long].any() else "h:m"


def _parse_compounds(cells: pa.Array) -> Floats:
    """Return the hours in cells such as `1h 5m`; NaN for other cells."""
    cells = pc.if_else(match_cells(cells, r"\d ?[dhms]"), cells, None)
    groups = extract_groups(pc.replace_substring_regex(cells, r"(h ?\d\d)$", r"\1m"), _COMPOUND)
    seconds = np.sum([_to_floats(group) * SIZES["time"][unit] for unit, group in groups.items()], axis=0)
    return np.asarray(seconds / _HOUR)


def _to_floats(group: pa.Array) -> Floats:
    digits = pc.if_else(pc.equal(group, ""), "0", pc.replace_substring(group, ",", "."))
    return np.asarray(digits.cast(pa.float64()).to_numpy(zero_copy_only=False))


def to_24_hour_clock(hours: Floats, meridiem: pa.Array) -> Floats:
    """Return hours from 0 to 23, where `meridiem` is "a", "p" or empty."""
    meridiem = meridiem.fill_null("")
    return np.where(pc.equal(meridiem, ""), hours, hours % 12 + np.where(pc.equal(meridiem, "p"), 12, 0))
