"""Deciding what the affixes of a column mean, so that all its values have one unit and one currency."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from coterie.arrays import Floats
from coterie.io.values.affixes import Affix
from coterie.io.values.notation import ANY_UNIT, DEFAULT_NOTATION, Notation
from coterie.io.values.units import FRACTION, ONE, SIZES, get_unit_sizes, is_known_unit
from coterie.messages import format_list

MAX_CATEGORY_VALUES = 12
"""A column with this few values and a recurring word ("1", "2", "3 or more") is a category."""
# Up to this share of the cells, an inconvertible unit is a typo, and the cell becomes a missing value.
_MAX_TYPO_SHARE = 0.02
_MAX_UNKNOWN_UNITS = 3
_MIN_DISTINCT_VALUES = 3
# The observation status flags of Eurostat and SDMX.
_FLAGS = re.compile(r"[bcdefinprsuz]{1,3}")
_DEBIT_CREDIT_MARKS = {"dr": "dr", "debit": "dr", "cr": "cr", "credit": "cr"}
# These mean debit and credit only as a pair: alone, they are decibels, days or seconds.
_DEBIT_CREDIT_PAIRS = ({"db": "dr", "cr": "cr"}, {"d": "dr", "c": "cr"}, {"s": "dr", "h": "cr"})
# A limit this close to the typical value is far from zero (a year, a pH), so halving it makes no sense.
_MAX_HALVED_LIMIT_RATIO = 0.75


@dataclass
class Conversion:
    factors: Floats
    """By affix, the multiplier of its cells' digits. NaN where the cells are invalid."""
    notation: Notation
    notes: list[str] = field(default_factory=list)
    mixed_units: tuple[str, ...] = ()
    """Units or currencies that cannot be converted to each other. Their factors ignore the difference."""


def resolve_affixes(affixes: Sequence[Affix], fitted: Notation | None, force: bool) -> Conversion:
    """Compute each affix's factor. `fitted` holds earlier decisions; `force` says that these are numbers."""
    conversion = Conversion(np.array([affix.sign for affix in affixes]), fitted or DEFAULT_NOTATION)
    if conversion.notation.basic:
        conversion.factors[[not affix.is_basic for affix in affixes]] = np.nan
        return conversion
    _resolve_limits(conversion, affixes, force or fitted is not None)
    _resolve_currencies(conversion, affixes)
    has_units = conversion.notation.unit != ANY_UNIT and any(affix.unit for affix in affixes)
    if has_units and not (_resolve_debits(conversion, affixes) or _resolve_flags(conversion, affixes)):
        _resolve_units(conversion, affixes, fitted is not None)
    valid = [affix for affix, factor in zip(affixes, conversion.factors, strict=True) if not np.isnan(factor)]
    labels = sorted({label for affix in valid for label in affix.labels})
    if labels and not conversion.notes:
        conversion.notes.append(f"Read without the {' and '.join(labels)}.")
    return conversion


def _count_rows(affixes: Sequence[Affix], get_key: Callable[[Affix], str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for affix in affixes:
        if key := get_key(affix):
            counts[key] += affix.row_count
    return counts


def _average_logs(affixes: Sequence[Affix]) -> float:
    """Return the mean logarithm of the non-zero magnitudes under these affixes; NaN if there are none."""
    known = [affix for affix in affixes if not math.isnan(affix.mean_log)]
    row_count = sum(affix.row_count for affix in known)
    return sum(affix.mean_log * affix.row_count for affix in known) / row_count if known else math.nan


def _resolve_limits(conversion: Conversion, affixes: Sequence[Affix], force: bool) -> None:
    """Read `<0.5` as half its limit, the usual substitute for a non-detect, and `>100` as the limit."""
    measured = [affix for affix in affixes if not affix.limit]
    if len(measured) == len(affixes):
        return
    measured_count = sum(affix.distinct_count for affix in measured)
    limit_count = sum(affix.distinct_count for affix in affixes) - measured_count
    below = [affix for affix in affixes if affix.limit == "<" and affix.sign > 0]
    factor = conversion.notation.below_limit_factor
    if factor is None and below:
        is_near = _average_logs(below) - _average_logs(measured) > math.log(_MAX_HALVED_LIMIT_RATIO)
        factor = 1.0 if is_near else 0.5
    # "<=50K" and ">50K" are the levels of a category, as are 1, 2 and "3+".
    is_measure = measured_count >= max(_MIN_DISTINCT_VALUES, limit_count + 1)
    has_many_values = measured_count + limit_count > MAX_CATEGORY_VALUES
    for index, affix in enumerate(affixes):
        if affix.limit and not (force or has_many_values or (is_measure and affix.limit != "+")):
            conversion.factors[index] = np.nan
        elif factor and affix in below:
            conversion.factors[index] *= factor
    conversion.notation = replace(conversion.notation, below_limit_factor=factor)
    conversion.notes.append(
        "A value below a limit is half the limit." if factor == 0.5 else "A limit stands for the value."
    )


def _resolve_currencies(conversion: Conversion, affixes: Sequence[Affix]) -> None:
    counts = _count_rows(affixes, lambda affix: affix.currency)
    if counts and conversion.notation.currency != ANY_UNIT:
        currency = conversion.notation.currency or counts.most_common(1)[0][0]
        conversion.notation = replace(conversion.notation, currency=currency)
        _reject_others(
            conversion, affixes, currency, [a.currency * (a.currency != currency) for a in affixes]
        )


def _reject_others(
    conversion: Conversion, affixes: Sequence[Affix], expected: str, others: list[str]
) -> None:
    """Invalidate or report the cells that cannot be converted to `expected`. `others` names them by affix."""
    row_count = sum(affix.row_count for affix, other in zip(affixes, others, strict=True) if other)
    if row_count <= _MAX_TYPO_SHARE * sum(affix.row_count for affix in affixes):
        conversion.factors[list(map(bool, others))] = np.nan
    else:
        conversion.mixed_units += tuple(dict.fromkeys(filter(None, (expected, *others))))


def _resolve_debits(conversion: Conversion, affixes: Sequence[Affix]) -> bool:
    """Apply DR and CR marks as signs. Return False if the suffixes are something else."""
    units, mark_by_unit = {affix.unit for affix in affixes if affix.unit}, dict(_DEBIT_CREDIT_MARKS)
    for pair in _DEBIT_CREDIT_PAIRS:
        is_paired = units == pair.keys() and all(a.unit or math.isnan(a.mean_log) for a in affixes)
        if conversion.notation.negative_mark or (is_paired and any(a.has_fractions for a in affixes)):
            mark_by_unit |= pair
    marks = set(map(mark_by_unit.get, units))
    if None in marks or conversion.notation.unit:
        return False
    # A card statement marks only its credits, which are then the opposite of the unmarked amounts.
    marks_credits_only = marks == {"cr"} and any(not affix.unit for affix in affixes)
    mark = conversion.notation.negative_mark or ("cr" if marks_credits_only else "dr")
    conversion.factors[[mark_by_unit.get(affix.unit) == mark for affix in affixes]] *= -1
    conversion.notation = replace(conversion.notation, negative_mark=mark)
    conversion.notes.append(f"{'Debits' if mark == 'dr' else 'Credits'} are negative.")
    return True


def _resolve_flags(conversion: Conversion, affixes: Sequence[Affix]) -> bool:
    """Drop status flags, as in `19.7 p`. Return False if the suffixes are something else."""
    flagged = [affix for affix in affixes if affix.unit]
    flags = sorted({affix.labels[-1] for affix in flagged})
    # An integer with a letter attached is a code or a multiple: 12B.
    is_code = any(a.is_attached for a in flagged) and not any(a.has_fractions for a in flagged)
    if conversion.notation.unit or is_code or flags == ["c", "f"]:
        return False
    are_standard, has_unknown = all(map(_FLAGS.fullmatch, flags)), not all(map(is_known_unit, flags))
    are_letters = has_unknown and all(len(flag) == 1 and flag.isascii() for flag in flags)
    is_optional = conversion.notation.has_flags or len(flagged) < len(affixes)
    if not (
        (are_standard or are_letters) if is_optional else (are_standard and has_unknown and len(flags) > 1)
    ):
        return False
    conversion.notation = replace(conversion.notation, has_flags=True)
    conversion.notes.append(f"Read without the marks {format_list(flags)}.")
    return True


def _select_units(affixes: Sequence[Affix], fitted_unit: str) -> Counter[str]:
    """Return the row count of each suffix that is a unit: a known one, or one that follows many numbers."""
    counts = _count_rows(affixes, lambda affix: affix.unit)
    total = sum(affix.row_count for affix in affixes)
    unknown = []
    for unit in counts:
        if not is_known_unit(unit):
            with_unit = [affix for affix in affixes if affix.unit == unit]
            # 85123A among 71053 and 84406 is a code.
            is_code = len(unit) == 1 and unit.isascii() and with_unit[0].is_attached
            recurs = sum(affix.distinct_count for affix in with_unit) >= _MIN_DISTINCT_VALUES
            is_dominant = counts[unit] > 0.9 * total
            if (recurs and is_dominant) if is_code else (recurs or is_dominant):
                unknown.append(unit)
    accepted = {fitted_unit, *(unknown if len(unknown) <= _MAX_UNKNOWN_UNITS else ())}
    return Counter({unit: count for unit, count in counts.items() if unit in accepted or is_known_unit(unit)})


def _is_bare_scaled(affixes: Sequence[Affix], sizes: dict[str, float]) -> bool:
    """Return whether the numbers without a unit lie closer to the others after those are multiplied."""
    bare_log = _average_logs([affix for affix in affixes if not affix.unit])
    with_unit = [affix for affix in affixes if affix.unit in sizes]
    scaled = [replace(affix, mean_log=affix.mean_log + math.log(sizes[affix.unit])) for affix in with_unit]
    return abs(bare_log - _average_logs(scaled)) < abs(bare_log - _average_logs(with_unit))


def _choose_unit(affixes: Sequence[Affix], counts: Counter[str], is_fitted: bool) -> str:
    if counts.keys() <= SIZES["ratio"].keys() and _is_bare_scaled(affixes, SIZES["ratio"]):
        return FRACTION
    if counts.keys() <= SIZES["count"].keys():
        # On its own, "m" may be metres and "k" kelvins.
        is_clear = len(counts) > 1 or any(len(unit) > 1 for unit in counts) or (is_fitted and "k" in counts)
        if is_clear or any(affix.currency for affix in affixes) or _is_bare_scaled(affixes, SIZES["count"]):
            return ONE
    return counts.most_common(1)[0][0]


def _resolve_units(conversion: Conversion, affixes: Sequence[Affix], is_fitted: bool) -> None:
    """Convert every cell to the fitted unit, or else to the most frequent one."""
    counts = _select_units(affixes, conversion.notation.unit)
    conversion.factors[[bool(affix.unit) and affix.unit not in counts for affix in affixes]] = np.nan
    if not counts:
        return
    unit = conversion.notation.unit or _choose_unit(affixes, counts, is_fitted)
    sizes = get_unit_sizes(unit, counts)
    converted = [name for name in counts if sizes.get(name, 1) != 1]
    conversion.factors *= [sizes.get(affix.unit, 1) for affix in affixes]
    is_bare = [not affix.unit and not math.isnan(affix.mean_log) for affix in affixes]
    if FRACTION in sizes and _is_bare_scaled(affixes, SIZES["ratio"]):
        conversion.factors[is_bare] *= sizes[FRACTION]
    elif converted and unit not in (ONE, FRACTION):
        # Beside kilograms and pounds, a number without a unit could be either.
        conversion.factors[is_bare] = np.nan
    _reject_others(conversion, affixes, unit, [a.unit * (a.unit in counts.keys() - sizes) for a in affixes])
    conversion.notation = replace(conversion.notation, unit=unit)
    if converted:
        target = {ONE: "plain numbers", FRACTION: "fractions"}.get(unit, unit)
        conversion.notes.append(f"Converted from {format_list(converted)} to {target}.")
