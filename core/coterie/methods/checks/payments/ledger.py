"""A table of payments as numeric codes, which all checks share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints, State
from coterie.features.categories import EncodedColumn, encode_column
from coterie.features.numbers import read_numbers
from coterie.methods.checks.base import build_hits
from coterie.tables.table import Table

ALPHA = 0.01
"""The probability, over all of its tests, with which a check may list rows of a ledger by chance."""
PRICE_LIST_SHARE = 0.5
"""A payee has a price list if more than this share of its payments repeat an earlier amount."""

_LEGAL_SUFFIX = r"\s(ltd|limited|inc|llc|llp|plc|gmbh|corp|co|sa|bv)\.?$"
_SEPARATORS = r"[\s.,;:'’\"&*/()_-]+"


@dataclass(frozen=True)
class Ledger:
    entries: pd.DataFrame
    """The rows that have an amount, a payee and a date, in time order, indexed by table position.

    `amount` is negative for a refund, and `time` is in days. `currency`, `payer` and `payee` are codes, and
    `party` is a hash that the spellings of one payee share.
    """
    currencies: list[str]
    payers: list[str]
    payees: list[str]
    source_rows: Ints
    """By table position, the row's number in the table as read."""
    has_payer: bool

    @cached_property
    def payments(self) -> pd.DataFrame:
        """The entries with a positive amount."""
        return self.entries[self.entries["amount"] > 0]

    @cached_property
    def distinct_payments(self) -> pd.DataFrame:
        """`payments` without exact repeats."""
        return self.payments.drop_duplicates(["currency", "payer", "payee", "day", "amount"])

    @cached_property
    def price_list_parties(self) -> Ints:
        """The payees that mostly charge fixed prices, whose amounts are no free choice."""
        payments = self.distinct_payments
        shares = payments.duplicated(["party", "currency", "amount"]).groupby(payments["party"]).mean()
        return shares.index[shares > PRICE_LIST_SHARE].to_numpy()

    @cached_property
    def variable_payments(self) -> pd.DataFrame:
        """`distinct_payments` to the payees without a price list."""
        return self.distinct_payments[~self.distinct_payments["party"].isin(self.price_list_parties)]

    def get_currencies(self, entries: pd.DataFrame) -> list[str]:
        return [self.currencies[code] for code in entries["currency"].tolist()]

    def build_hits(
        self, entries: pd.DataFrame, reasons: Any, stakes: Any = None, groups: Any = None
    ) -> pd.DataFrame:
        """Return the hits for `entries`. The default stake is the whole amount."""
        amounts = np.asarray(entries["amount"] if stakes is None else stakes)
        groups = None if groups is None else np.asarray(groups)
        return build_hits(entries.index.to_numpy(), reasons, amounts, self.get_currencies(entries), groups)


def read_amounts(table: Table, column: str) -> Floats:
    return read_numbers(table.frame, [column], [])[0][0]


def encode_optional(table: Table, column: str | None, default: str = "") -> EncodedColumn:
    """Encode `column`, with `default` as the level of a missing cell, or of every row if it is None."""
    if column is None:
        return EncodedColumn(np.zeros(len(table.frame), np.int64), [default])
    encoded = encode_column(table.frame[column])
    return EncodedColumn(encoded.codes, [*encoded.levels[:-1], default])


def compute_specificity(amounts: Floats) -> Floats:
    """Return each amount's digits without trailing zeros: 2347 for 23.47, 125 for 1,250 and 1 for 999.99.

    Its reciprocal approximates the probability that another payment of that size has the same amount.
    """
    digits = np.round(amounts * 100)
    digits += np.select([digits % 100 == 99, digits % 100 == 95], [1, 5], 0)
    while (has_zero := (digits % 10 == 0) & (digits > 0)).any():
        digits[has_zero] /= 10
    return np.maximum(digits, 1)


def hash_payees(names: list[str]) -> Ints:
    """Return a hash of each name that ignores case, punctuation and a legal suffix."""
    keys = pd.Series(names, dtype="str").str.lower().str.replace(_LEGAL_SUFFIX, "", regex=True)
    keys = keys.str.replace(_SEPARATORS, "", regex=True)
    return pd.util.hash_array(keys.to_numpy(object)).view(np.int64)


def read_ledger(table: Table, state: State) -> Ledger:
    """Return the ledger under the columns, sign and fixed currency in `state`."""
    columns = state["settings"]
    currency = encode_optional(table, columns["currency"], state["fixed_currency"])
    payer, payee = encode_optional(table, columns["payer"]), encode_optional(table, columns["payee"])
    amounts, times = read_numbers(table.frame, [columns["amount"]], [columns["date"]])[0]
    entries = pd.DataFrame(
        {"amount": amounts * state["sign"] + 0.0, "time": times, "day": np.floor(times)}
        | {"currency": currency.codes, "payer": payer.codes, "payee": payee.codes}
        | {"party": hash_payees(payee.levels)[payee.codes]}
    )
    is_complete: Bools = ~np.isnan(amounts + times) & (payee.codes < len(payee.levels) - 1)
    source_rows = (np.arange(len(amounts)) if table.row_ids is None else table.row_ids) + 1
    entries = entries[is_complete].sort_values("time", kind="stable")
    return Ledger(entries, currency.levels, payer.levels, payee.levels, source_rows, bool(columns["payer"]))
