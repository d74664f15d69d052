"""The checks that an auditor runs on payments."""

from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Settings
from coterie.messages import Notice, format_count, format_list
from coterie.methods.checks.base import CheckFamily, Outcome
from coterie.methods.checks.payments import digits, duplicates, limits, payees
from coterie.methods.checks.payments.columns import find_fixed_currency, recognise_columns
from coterie.methods.checks.payments.ledger import encode_optional, read_amounts, read_ledger
from coterie.tables.table import Table


class Payments(CheckFamily):
    id = "payments"
    title = "Payments"
    summary = "Duplicates, approval limits, digit patterns and payees' large payments."
    cost = "n log n"
    position = 10
    noun = "payment"
    check_titles = {  # noqa: RUF012
        "duplicate": "Duplicates",
        "near_duplicate": "Near duplicates",
        "under_limit": "Just under a limit",
        "split": "Split purchases",
        "round_amount": "Round amounts",
        "first_digit": "First digits",
        "first_payment": "Large first payments",
        "sudden_large": "Sudden large payments",
    }

    def fit(self, table: Table, settings: Settings) -> State | None:
        if (columns := recognise_columns(table, settings)) is None:
            return None
        amounts = read_amounts(table, columns["amount"])
        state: State = {
            "settings": dict(columns),
            "inputs": list(dict.fromkeys(filter(None, columns.values()))),
            "identifiers": [
                columns["payer"],
                columns["payee"],
                columns["date"],
                columns["amount"],
                columns["currency"],
            ],
            # A bank statement shows payments as negative amounts.
            "sign": -1 if (amounts < 0).sum() > (amounts > 0).sum() else 1,
            "fixed_currency": "" if columns["currency"] else find_fixed_currency(table, columns["amount"]),
            "is_limit_given": settings["limit"] is not None,
        }
        ledger = read_ledger(table, state)
        main_currency = ledger.currencies[np.bincount(ledger.entries["currency"], minlength=1).argmax()]
        state["settings"]["limits"] = (
            {main_currency: [settings["limit"]]} if state["is_limit_given"] else limits.find_limits(ledger)
        )
        state["unchecked_count"] = len(amounts) - len(ledger.entries)
        return state | {"hashes": payees.summarise_payees(ledger) | {"column": columns["payee"]}}

    def run_checks(self, table: Table, state: State) -> dict[str, Outcome]:
        ledger = read_ledger(table, state)
        refunds, history = duplicates.Refunds(ledger), payees.read_history(ledger, state["hashes"])
        known_limits = state["settings"]["limits"] or limits.find_limits(ledger)
        return {
            "duplicate": duplicates.check_duplicates(ledger, refunds),
            "near_duplicate": duplicates.check_near_duplicates(ledger, refunds),
            "under_limit": limits.check_bunching(ledger, known_limits),
            "split": limits.check_splits(ledger, known_limits),
            "round_amount": digits.check_round_amounts(ledger),
            "first_digit": digits.check_first_digits(ledger),
            "first_payment": payees.check_first_payments(ledger, history),
            "sudden_large": payees.check_sudden_payments(ledger, history),
        }

    def identify_rows(self, table: Table, state: State, rows: Ints) -> dict[str, Any]:
        names = {key: state["settings"][key] for key in ("date", "payee", "amount", "currency", "payer")}
        columns = {key: table.frame[name].array.take(rows) for key, name in names.items() if name}
        # A payee or payer is shown as the file spells it.
        for key in columns.keys() & {"payee", "payer"}:
            columns[key] = table.get_cells(rows, [names[key]])[names[key]].array
        if (dates := pd.DatetimeIndex(columns["date"])).equals(dates.normalize()):
            columns["date"] = dates.date
        return columns | (
            {"currency": [state["fixed_currency"]] * len(rows)} if state["fixed_currency"] else {}
        )

    def read_money(self, table: Table, state: State) -> tuple[Floats, Floats]:
        amounts = pd.Series(np.abs(read_amounts(table, state["settings"]["amount"])))
        currencies = encode_optional(table, state["settings"]["currency"]).codes
        medians = amounts.where(amounts > 0).groupby(currencies).transform("median")
        return amounts.to_numpy(), medians.to_numpy()

    def list_notices(self, state: State) -> list[Notice]:
        settings = dict(state["settings"])
        known_limits = settings.pop("limits")
        columns = format_list(f"{name} as the {key}" for key, name in settings.items() if name)
        notices = [Notice(f"Checked the rows as payments, with {columns}.", "payments-recognised")]
        if state["sign"] < 0:
            notices.append(
                Notice("Most amounts are negative, so those are the payments.", "payments-negative")
            )
        if known_limits and not state["is_limit_given"]:
            text = (
                f"Took {limits.format_limits(known_limits)} as an approval limit: amounts thin out abruptly "
                "there."
            )
            notices.append(Notice(text, "limit-found"))
        if count := state["unchecked_count"]:
            text = (
                f"The checks passed over {format_count(count, 'row')} without an amount, a payee or a date."
            )
            notices.append(Notice(text, "payments-incomplete"))
        return notices
