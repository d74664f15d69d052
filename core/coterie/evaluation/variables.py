"""Any column as numbers or as levels, for statistics by group."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats
from coterie.evaluation.columns import Category, encode_category, to_epoch_days
from coterie.evaluation.traits import FALSE_WORDS, TRUE_WORDS
from coterie.tables.names import normalize_name, suggests_outcome
from coterie.tables.table import Table

MAX_LEVELS = 12
"""The most levels of one column that get a rate each."""


@dataclass(frozen=True)
class Measure:
    """One value for each row, NaN where it is missing. For a level, 1 in the rows that have it and else 0."""

    column: str
    level: str | None
    values: Floats
    is_date: bool = False


def read_variable(table: Table, name: str) -> Measure | Category | None:
    """Return a column as numbers or levels. Ids, free text and vectors give None."""
    cells, kind = table.frame[name], table.get_kind(name)
    if kind == "date":
        return Measure(name, None, to_epoch_days(cells), is_date=True)
    if kind == "number" and not (name == table.label and cells.nunique() <= MAX_LEVELS):
        values = cells.to_numpy(np.float64, na_value=np.nan)
        is_flag = (
            np.isin(values[:1000], (0, 1)).any() and ((values == 0) | (values == 1) | np.isnan(values)).all()
        )
        return encode_category(name, cells) if is_flag else Measure(name, None, values)
    return encode_category(name, cells) if kind == "category" or name == table.label else None


def list_measures(table: Table, name: str) -> list[Measure]:
    """Return a column's numbers, or an indicator for each of its commonest levels. Of two, one tells all."""
    variable = read_variable(table, name)
    if not isinstance(variable, Category):
        return [variable] if variable else []
    present = np.flatnonzero(variable.shares)
    levels = np.sort(np.argsort(-variable.shares, kind="stable")[: min(MAX_LEVELS, len(present))])
    if len(present) == 2:
        levels = levels[[_find_event(variable, present.tolist())]]
    # A column of ticks is blank where the answer is no.
    is_missing = (variable.codes < 0) & (len(present) > 1)
    return [
        Measure(name, variable.levels[level], np.where(is_missing, np.nan, variable.codes == level))
        for level in levels
    ]


def _find_event(category: Category, levels: list[int]) -> int:
    """Return which of two levels is the event: a yes, else one named like an outcome, else the rarer."""

    def rank_level(index: int) -> tuple[bool, bool, bool, float]:
        word = category.levels[levels[index]].lower()
        is_negated = word in FALSE_WORDS or word.startswith(("no ", "not ", "non"))
        return (
            word not in TRUE_WORDS,
            is_negated,
            not suggests_outcome(normalize_name(word)),
            category.shares[levels[index]],
        )

    return min((0, 1), key=rank_level)
