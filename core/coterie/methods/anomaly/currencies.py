"""Amounts in several currencies, put on one scale by the ratios of the currencies' median amounts."""

from typing import TypedDict

import numpy as np
import pandas as pd

from coterie.arrays import Floats
from coterie.engine.declarations import Settings
from coterie.features.categories import encode_column
from coterie.features.numbers import read_numbers
from coterie.messages import Notice, format_count, format_list
from coterie.methods.checks.payments.columns import find_currency, list_money_columns, recognise_columns
from coterie.tables.table import Table

MIN_CURRENCY_ROWS = 10
"""With fewer amounts, a currency's median is too uncertain to judge them by."""


class Currencies(TypedDict):
    column: str | None
    """The column of currencies."""
    amounts: list[str]
    """The numeric columns that are in those currencies."""
    factors: dict[str, float]
    """By currency, its median amount over that of the most frequent one."""
    is_mixed: bool
    foreign: list[str]
    """The columns of amounts in mixed currencies that the payments' own amount supersedes."""


def fit_currencies(table: Table, settings: Settings) -> Currencies | None:
    """Return how to compare the amounts of a table of payments, or None if they have no currencies."""
    if (columns := recognise_columns(table, settings)) is None:
        return None
    amount, column = columns["amount"], columns["currency"]
    others = {name: find_currency(table, name) for name in list_money_columns(table) if name != amount}
    foreign = [
        name
        for name, other in others.items()
        if other and other not in (column, find_currency(table, amount)) and table.frame[other].nunique() > 1
    ]
    if column is None:
        return (
            Currencies(column=None, amounts=[], factors={}, is_mixed=False, foreign=foreign)
            if foreign
            else None
        )
    encoded, magnitudes = (
        encode_column(table.frame[column]),
        np.abs(read_numbers(table.frame, [amount], [])[0][0]),
    )
    grouped = pd.Series(magnitudes[magnitudes > 0]).groupby(encoded.codes[magnitudes > 0])
    sizes = grouped.size().sort_values(ascending=False, kind="stable")
    medians = grouped.median()[sizes.index[sizes >= min(MIN_CURRENCY_ROWS, sizes.max())]]
    return Currencies(
        column=column,
        amounts=[amount, *(name for name, other in others.items() if other == column)],
        factors={encoded.levels[code]: float(medians[code] / medians.iloc[0]) for code in medians.index},
        is_mixed=len(sizes) > 1,
        foreign=foreign,
    )


def compute_factors(currencies: Currencies | None, frame: pd.DataFrame, names: list[str]) -> Floats:
    """Return the divisors of the cells, rows by `names`: 1 outside amounts, NaN for an unknown currency."""
    factors = np.ones((len(frame), len(names)))
    if currencies and currencies["column"]:
        encoded = encode_column(frame[currencies["column"]])
        by_level = np.array([currencies["factors"].get(level, np.nan) for level in encoded.levels])
        factors[:, [name in currencies["amounts"] for name in names]] = by_level[encoded.codes, None]
    return factors


def list_currency_notices(currencies: Currencies | None, frame: pd.DataFrame) -> list[Notice]:
    if not currencies:
        return []
    notices = []
    if foreign := currencies["foreign"]:
        text = f"Left out of the scores, for mixing currencies: {format_list(foreign)}."
        notices.append(Notice(text, "foreign-amounts"))
    if currencies["is_mixed"]:
        amounts = currencies["amounts"]
        text = f"Scored {format_list(amounts)} relative to the median of each {currencies['column']}."
        if count := int(np.isnan(compute_factors(currencies, frame, amounts[:1])).sum()):
            text += f" In {format_count(count, 'row')} the currency is too rare for the amount to be scored."
        notices.append(Notice(text, "currencies-scaled"))
    return notices
