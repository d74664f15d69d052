"""Recognising a table of payments, and which of its columns holds what."""

import re
from typing import TypedDict

import pandas as pd

from coterie.engine.declarations import Settings
from coterie.messages import InputError, format_list
from coterie.methods.checks.parameters import LIMIT, NO_COLUMN, PAYMENT_COLUMNS
from coterie.tables.names import normalize_name
from coterie.tables.table import Table

CURRENCY_CODES = frozenset(
    [
        "aed",
        "ars",
        "aud",
        "bgn",
        "brl",
        "cad",
        "chf",
        "clp",
        "cny",
        "cop",
        "czk",
        "dkk",
        "egp",
        "eur",
        "gbp",
        "hkd",
        "huf",
        "idr",
        "ils",
        "inr",
        "isk",
        "jpy",
        "kes",
        "krw",
        "mxn",
        "myr",
        "ngn",
        "nok",
        "nzd",
        "php",
        "pkr",
        "pln",
        "ron",
        "rub",
        "sar",
        "sek",
        "sgd",
        "thb",
        "try",
        "twd",
        "uah",
        "usd",
        "vnd",
        "zar",
    ]
)


def _compile_words(words: str) -> re.Pattern[str]:
    return re.compile(rf"(^| )({words})( |$)")


_AMOUNT_RANKS = (
    _compile_words("amount|amt|betrag|montant|importe|importo|bedrag|valor"),
    _compile_words("total|value|gross|net|paid|payment|debit|spend|spent|cost|charge|sum"),
)
_MEASUREMENT = re.compile("^(value|charge|sum)$")
MIN_VAGUE_PAYEES = 10
"""A column that is named like any measurement is an amount only beside a currency or this many payees."""
_SURCHARGE = _compile_words("vat|tax|fee|fees|tip|discount|balance")
_INCLUSIVE = _compile_words("inc|incl|including|ex|exc|excl|excluding")
_NOT_MONEY = _compile_words(
    "avg|average|mean|median|per|rate|ratio|share|pct|percent|score|days|count|qty|quantity|items|units|id|no"
    "|number|code|terms|centre|center|weight"
)
_CONVERTED = _compile_words("billing|billed|base|home|settled|settlement|converted|reporting|functional")
_CURRENCY = _compile_words("currency|cur|curr|ccy|währung|waehrung|devise|moneda|valuta")
_PAYEE = _compile_words(
    "payee|merchant|vendor|supplier|beneficiary|creditor|counterparty|paid to|lieferant|kreditor|empfänger"
    "|fournisseur|bénéficiaire|proveedor|fornitore|leverancier"
)
_PAYER_RANKS = (
    _compile_words("card|cardholder|payer|cc num"),
    _compile_words("employee|claimant|buyer|purchaser|requester|requestor|account|customer|user"),
)
_ATTRIBUTE = _compile_words(
    "type|category|cat|group|class|city|town|state|country|zip|postcode|address|region|status|mcc|brand"
    "|present|invoice|description|desc|lat|long|rating|size|initial|first"
)
_DATE_RANKS = (_compile_words("trans|transaction|txn|purchase"), _compile_words("payment|paid|invoice"))
_OTHER_DATE = _compile_words("due|birth|dob|expiry|expiration|opened|since")


class PaymentColumns(TypedDict):
    amount: str
    currency: str | None
    payer: str | None
    payee: str
    date: str


def recognise_columns(table: Table, settings: Settings) -> PaymentColumns | None:
    """Return the columns of a table of payments, or None for another table.

    An amount, a payee and a date make such a table. If `settings` name a column or a limit and one of the
    three is lacking, this raises InputError.
    """
    if settings.get("payments") is False:
        return None
    given = {param.name: name for param in PAYMENT_COLUMNS if (name := settings.get(param.name)) is not None}
    for key, name in given.items():
        _check_column(table, key, name)
    payee = given.get("payee") or next(iter(_list_parties(table, [_PAYEE])), None)
    if not (payee or given or settings.get(LIMIT.name)):
        return None
    amount = given.get("amount") or next(iter(_list_amounts(table)), None)
    date = given.get("date") or next(iter(_list_dates(table)), None)
    if not (amount and payee and date):
        if not (given or settings.get(LIMIT.name)):
            return None
        lacking = [key for key, name in (("amount", amount), ("payee", payee), ("date", date)) if not name]
        raise InputError(
            f"The checks on payments found no {format_list(lacking)} column in {table.name}. "
            f"Set {format_list(lacking)}.",
            "not-payments",
        )
    payers = (name for name in _list_parties(table, _PAYER_RANKS) if not _PAYEE.search(normalize_name(name)))
    payer = given.get("payer") or next((name for name in payers if name != payee), None)
    currency = given.get("currency") or find_currency(table, amount)
    is_vague = _MEASUREMENT.search(normalize_name(amount)) and not (
        given or settings.get(LIMIT.name) or currency
    )
    if is_vague and table.frame[payee].nunique() < MIN_VAGUE_PAYEES:
        return None
    return PaymentColumns(
        amount=amount,
        currency=currency if currency in table.roles else None,
        payer=payer if payer in table.roles else None,
        payee=payee,
        date=date,
    )


def list_candidates(table: Table) -> dict[str, list[str]]:
    """Return the columns that each setting may name, and under "money" those named like an amount."""
    kinds = {name: dtype.kind for name, dtype in table.frame.dtypes.items()}
    words = [name for name in table.roles if table.get_kind(name) in ("category", "id", "text")]
    return dict.fromkeys(("currency", "payer", "payee"), words) | {
        "amount": [name for name in table.roles if kinds[name] in "iuf"],
        "date": [name for name in table.roles if kinds[name] == "M"],
        "money": list_money_columns(table),
    }


def list_money_columns(table: Table) -> list[str]:
    """Return the numeric columns whose names suggest money."""
    return [
        name
        for name in table.get_described_columns("number")
        if any(pattern.search(normalize_name(name)) for pattern in (*_AMOUNT_RANKS, _SURCHARGE))
        if not _NOT_MONEY.search(normalize_name(name))
    ]


def find_currency(table: Table, amount: str) -> str | None:
    """Return the column that holds the currency of column `amount`, if there is one."""
    words, names = _split_words(amount), list(table.roles)
    currencies = [name for name in names if _is_currency(table, name)]
    if related := [name for name in currencies if _split_words(name) & words]:
        return max(related, key=lambda name: len(_split_words(name) & words))
    if words & CURRENCY_CODES or _CONVERTED.search(normalize_name(amount)):
        return None
    # "Original currency" belongs to "Original amount", and so not to "Amount".
    other_words = {word for name in list_money_columns(table) for word in _split_words(name)}
    unclaimed = [name for name in currencies if not _split_words(name) & other_words]
    return min(unclaimed, key=lambda name: abs(names.index(name) - names.index(amount) - 0.5), default=None)


def find_fixed_currency(table: Table, amount: str) -> str:
    """Return the currency that the name or the cells of column `amount` state, or ""."""
    notation = table.notations.get(amount)
    codes = sorted(_split_words(amount) & CURRENCY_CODES)
    return codes[0].upper() if codes else (notation.currency if notation else "").strip("*")


def _split_words(name: str) -> set[str]:
    return set(normalize_name(name).split())


def _check_column(table: Table, key: str, name: str) -> None:
    if key in ("currency", "payer") and name == NO_COLUMN:
        return
    table.require_columns([name])
    kinds, expected = {"amount": ("iuf", "numbers"), "date": ("M", "dates")}.get(key, ("", ""))
    if kinds and table.frame[name].dtype.kind not in kinds:
        raise InputError(f"{key} must name a column of {expected}, and {name!r} is none.", "wrong-kind")
    if table.get_kind(name) == "vector":
        raise InputError(f"{key} cannot name {name!r}, which is a column of vectors.", "wrong-kind")


def _is_currency(table: Table, name: str) -> bool:
    if (column := table.frame[name]).dtype.kind in "fMb" or table.get_kind(name) in ("number", "vector"):
        return False
    if _CURRENCY.search(normalize_name(name)):
        return True
    values = pd.Series(column.head(1000).dropna().unique(), dtype="str").str.lower()
    return bool(values.isin(CURRENCY_CODES).mean() > 0.5)


def _list_amounts(table: Table) -> list[str]:
    """Return the candidates for the amount, best first. One in a single currency compares across all rows."""

    def rank_amount(name: str) -> tuple[bool, bool, bool]:
        currency, words = find_currency(table, name), normalize_name(name)
        is_mixed = bool(currency) and table.frame[currency].nunique() > 1
        # Without a mark of conversion, a column that no currency claims may be anything.
        is_converted = bool(currency or find_fixed_currency(table, name) or _CONVERTED.search(words))
        return not _AMOUNT_RANKS[0].search(words), is_mixed or not is_converted, "net" in words.split()

    names = [
        name
        for name in list_money_columns(table)
        if not _SURCHARGE.search(words := normalize_name(name)) or _INCLUSIVE.search(words)
    ]
    return sorted(names, key=rank_amount)


def _list_parties(table: Table, ranks: tuple[re.Pattern[str], ...] | list[re.Pattern[str]]) -> list[str]:
    """Return the non-numeric columns whose names match `ranks`, best first, a name before a code."""
    words = {name: normalize_name(name) for name in table.roles if name != table.label}
    return [
        name
        for pattern in ranks
        for name in sorted(words, key=lambda name: "name" not in words[name].split())
        if pattern.search(words[name]) and not _ATTRIBUTE.search(words[name])
        if table.get_kind(name) in ("category", "id", "text") and table.frame[name].dtype.kind != "b"
        if not _CURRENCY.search(words[name]) and table.frame[name].notna().any()
    ]


def _list_dates(table: Table) -> list[str]:
    words = {name: normalize_name(name) for name in table.get_described_columns("date")}
    names = [name for name in words if not _OTHER_DATE.search(words[name])]
    return sorted(names, key=lambda name: [not pattern.search(words[name]) for pattern in _DATE_RANKS])
