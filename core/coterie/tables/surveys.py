"""Recognising a survey: batteries of rating items, beside which the other columns are supplementary."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from coterie.io.values.answers import (
    drop_detached_codes,
    find_answer_codes,
    format_codes,
    is_non_response_code,
    list_answers,
    normalize_answer,
)
from coterie.io.values.notation import Notation
from coterie.messages import Notice, format_count, format_list
from coterie.tables.build import apply_roles, parse_with_notation
from coterie.tables.rating_scales import (
    MAX_POINTS,
    MIN_BATTERY_ITEMS,
    Battery,
    compute_stray_limit,
    find_numeric_batteries,
    is_demographic,
    mask_outside_scales,
)
from coterie.tables.table import Role, Table

MIN_ITEMS, MAX_COLUMNS, MIN_ROWS = 6, 1000, 10
MAX_SPELLINGS, MIN_SCALE_ANSWERS, MAX_ID_POSITION = 30, 3, 2


def apply_survey_roles(table: Table, choice: bool | None, allows_strays: bool = True) -> Table:
    """Return `table` with its rating items as numbers and its other measures supplementary.

    Unless `choice` says so, that is done only if the items are at least half of the usable columns.
    With `allows_strays`, rare numbers and non-response codes outside a scale become missing values.
    """
    is_plausible = len(table.roles) <= MAX_COLUMNS and (choice or len(table.frame) >= MIN_ROWS)
    if choice is False or table.baskets or table.matrix or not is_plausible:
        return table
    usable = table.get_columns("number", "category", "date", "vector")
    required_count = MIN_BATTERY_ITEMS if choice else max(MIN_ITEMS, len(usable) / 2)
    batteries = [*_find_worded_batteries(table), *find_numeric_batteries(table, bool(choice), allows_strays)]
    spans = {name: battery.span for battery in batteries for name in battery.columns}
    if len(spans) < required_count:
        return table
    notations = {
        name: Notation(answers=battery.codes)
        for battery in batteries
        if battery.codes
        for name in battery.columns
    }
    ids = [name for name in list(table.roles)[:MAX_ID_POSITION] if _is_respondent_id(table, name)]
    others = [name for name in usable if name not in spans and name not in ids]
    roles: dict[str, Role] = {**dict.fromkeys(spans, "number"), **dict.fromkeys(ids, "id")}
    converted = apply_roles(
        parse_with_notation(table, notations), roles | dict.fromkeys(others, "supplementary"), None
    )
    converted = mask_outside_scales(converted, spans)
    reasons = {name: f"A rating from {low} to {high}." for name, (low, high) in spans.items()}
    reasons |= dict.fromkeys(others, "It describes the respondents of a survey.")
    reasons |= dict.fromkeys(ids, "Whole numbers that rise from each respondent to the next.")
    return replace(
        converted,
        reasons={**table.reasons, **reasons},
        notices=(*converted.notices, *_describe_survey(batteries, others)),
        reading={**table.reading, "survey": True},
        rating_items={name: spans[name] for name in table.roles if name in spans},
    )


def list_rating_items(table: Table) -> list[str]:
    """Return the rating items that have kept the role number, in the table's order."""
    return [name for name in table.get_columns("number") if name in table.rating_items]


def is_survey(table: Table) -> bool:
    """Return whether enough rating items have kept the role number."""
    return sum(table.roles.get(name) == "number" for name in table.rating_items) >= MIN_BATTERY_ITEMS


def _is_respondent_id(table: Table, name: str) -> bool:
    column = table.frame[name]
    is_whole = table.roles[name] == "number" and column.dtype.kind == "i"
    return is_whole and len(column) > MAX_SPELLINGS and bool((np.diff(column) > 0).all())


def _describe_survey(batteries: list[Battery], others: list[str]) -> Iterator[Notice]:
    count = format_count(sum(len(battery.columns) for battery in batteries), "rating item")
    text = f"This looks like a survey of {count}."
    if others:
        text += f" Supplementary, and so not fitted on: {format_list(others)}."
    yield Notice(text, "survey")
    for codes in {str(battery.codes): battery.codes for battery in batteries if battery.codes}.values():
        yield Notice(f"Worded answers are read as numbers: {format_codes(codes)}.", "worded-answers")


def _find_worded_batteries(table: Table) -> Iterator[Battery]:
    """Yield the groups of columns whose answers lie on one scale, by their words or their declared order."""
    groups: list[tuple[list[str], set[str]]] = []
    ordered: dict[tuple[str, ...], list[str]] = {}
    for name in table.get_columns("category"):
        dtype = table.frame[name].dtype
        if (
            name in table.value_labels
            or dtype.categories.dtype != "str"
            or len(dtype.categories) > MAX_SPELLINGS
        ):
            continue
        answers = list_answers(dtype.categories)
        if len(answers) < 2 or is_demographic(name):
            continue
        if not dtype.ordered and not find_answer_codes(answers):
            answers = _drop_stray_answers(table.frame[name]) or answers
        if find_answer_codes(answers):
            group = next(
                (one for one in groups if one[1] & answers and find_answer_codes(one[1] | answers)), None
            )
            if group is None:
                groups.append(group := ([], set()))
            group[0].append(name)
            group[1].update(answers)
        elif dtype.ordered:
            steps = tuple(step for step in map(normalize_answer, dtype.categories) if step in answers)
            ordered.setdefault(steps, []).append(name)
    coded = [(names, drop_detached_codes(find_answer_codes(answers) or {})) for names, answers in groups]
    coded += [
        (names, {step: code for code, step in enumerate(steps, 1)})
        for steps, names in ordered.items()
        if len(names) >= MIN_BATTERY_ITEMS
    ]
    for names, codes in coded:
        if 2 <= max(codes.values()) - min(codes.values()) < MAX_POINTS:
            yield Battery(names, (min(codes.values()), max(codes.values())), codes)


def _drop_stray_answers(column: pd.Series) -> set[str]:
    """Return the answers on one scale, if the others are rare or non-response codes. Else an empty set."""
    counts = Counter[str]()
    for spelling, count in column.value_counts().items():
        counts[normalize_answer(str(spelling))] += count
    answers = {answer for answer in list_answers(column.cat.categories) if not is_non_response_code(answer)}
    stray_limit = compute_stray_limit(len(column))
    accepted = {answer for answer in answers if counts[answer] > stray_limit}
    if len(accepted) < MIN_SCALE_ANSWERS or not find_answer_codes(accepted):
        return set()
    for answer in sorted(answers - accepted):
        if find_answer_codes(accepted | {answer}):
            accepted.add(answer)
    return accepted if sum(counts[answer] for answer in answers - accepted) <= stray_limit else set()
