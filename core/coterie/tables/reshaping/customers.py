"""Aggregating a purchase log to one row per customer: recency, frequency, spend and other aggregates."""

from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.engine.declarations import Param, Settings
from coterie.messages import InputError, Notice, format_count, format_list, format_number, format_percent
from coterie.tables.aggregation import aggregate_column
from coterie.tables.reshaping.base import (
    Reshape,
    ReshapeResult,
    Suggestion,
    build_keyed_table,
    declare_column_param,
    find_matching_name,
    group_rows,
    parse_iso_date,
    read_float_columns,
)
from coterie.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

CUSTOMER_PATTERN = (
    "(customer|cust|client|user|member|buyer|shopper|account|donor|patient|kunde|kunden|cliente)"
)
KEY_PATTERN = "(id|no|nr|num|number|nummer|key|code)"
ORDER_PATTERN = "(invoice|order|transaction|receipt|basket|bill|ticket)"
MIN_LINES_PER_CUSTOMER = 1.5
"""With fewer lines per customer, the table is a customer list with a few duplicates."""


class Customers(Reshape):
    id = "customers"
    title = "One row per customer"
    summary = "Sums up a log of purchases as each customer's recency, frequency and spend."
    position = 10
    params = (
        declare_column_param("customer", "Customer", "Who bought.", required=True),
        declare_column_param("date", "Date", "When. Gives the days since the last purchase.", "date"),
        declare_column_param(
            "order", "Order", "Lines of one order count as one purchase; else lines of one moment do."
        ),
        declare_column_param(
            "amount", "Amount or price", "A line's value, or its unit price.", "number", "category"
        ),
        declare_column_param(
            "quantity", "Quantity", "Multiplies the amount, where that is a unit price.", "number", "category"
        ),
        Param("as_of", "Count recency from", str, None, "A date such as 2024-03-31; else the file's last."),
        Param(
            "returns",
            "Returns",
            str,
            "subtract",
            "Lines with a negative quantity or amount lower the spend, or are ignored. None is a purchase.",
            choices=("subtract", "ignore"),
        ),
        declare_column_param("total", "Also the total of", "Columns to add up.", "number", multiple=True),
        declare_column_param("mean", "Also the mean of", "Columns to average.", "number", multiple=True),
        declare_column_param(
            "highest", "Also the highest", "Columns to take the highest of.", "number", multiple=True
        ),
        declare_column_param(
            "distinct", "Also how many different", "Columns whose different values to count.", multiple=True
        ),
        declare_column_param(
            "commonest", "Also the commonest", "Columns to take the commonest value of.", multiple=True
        ),
    )

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        keys, numbers = table.get_columns("id", "category", "text", "number"), table.get_columns("number")
        text_columns = table.get_columns("id", "category", "text")
        amount = explicit.get("amount") or find_matching_name(
            numbers, "total|amount|revenue|sales|spend|spent|betrag|umsatz", "price|preis", "value|cost|paid"
        )
        quantity_columns = [name for name in table.get_columns("number", "category") if name != amount]
        is_price = find_matching_name([amount or ""], "price|preis|unit") and not find_matching_name(
            [amount or ""], "total"
        )
        inferred = {
            "customer": find_matching_name(keys, f"{CUSTOMER_PATTERN} ?{KEY_PATTERN}")
            or find_matching_name(text_columns, f"{CUSTOMER_PATTERN}( name)?$", "e ?mail"),
            "date": find_matching_name(table.get_columns("date"), ORDER_PATTERN, "purchase", ""),
            "order": find_matching_name(keys, f"{ORDER_PATTERN} ?{KEY_PATTERN}")
            or find_matching_name(text_columns, f"^{ORDER_PATTERN}$"),
            "amount": amount,
            "quantity": find_matching_name(quantity_columns, "quantity|qty|units|menge")
            if is_price
            else None,
        }
        return {name: value or "" for name, value in inferred.items()}

    def suggest_settings(self, table: Table) -> Suggestion | None:
        if not table.get_columns("date"):
            return None
        inferred = self.infer_settings(table, {})
        if not (inferred["customer"] and inferred["date"] and (inferred["amount"] or inferred["order"])):
            return None
        customer_ids = table.frame[inferred["customer"]]
        if (
            customer_count := customer_ids.nunique()
        ) < 2 or customer_ids.count() < MIN_LINES_PER_CUSTOMER * customer_count:
            return None
        return self.build_suggestion(
            f"This looks like a log: {len(customer_ids):,} dated lines for {customer_count:,} values of "
            f"{customer_ids.name}.",
            inferred,
        )

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        import pandas as pd

        key, frame = settings["customer"], table.frame
        dates, last_day = _read_dates(table, settings)
        amounts, is_return = _compute_amounts(table, settings)
        codes = pd.factorize(frame[key])[0]
        is_late = (
            np.zeros(len(frame), bool) if dates is None else (dates.dt.normalize() > last_day).to_numpy()
        )
        is_purchase = (codes >= 0) & ~is_late & ~is_return
        has_purchase = np.isin(codes, np.unique(codes[is_purchase]))
        left_out: dict[str, Ints] = {
            f"no {key}": np.flatnonzero(codes < 0),
            f"dated after {settings['as_of']}": np.flatnonzero((codes >= 0) & is_late),
            "a return by a customer with no purchase": np.flatnonzero(
                (codes >= 0) & ~is_late & ~has_purchase
            ),
        }
        if not is_purchase.any():
            causes = format_list(
                f"{reason} ({len(rows):,})" for reason, rows in left_out.items() if len(rows)
            )
            raise InputError(f"No line is left to count as a purchase: {causes}.", "no-rows")
        link, first_rows = group_rows(table, key, np.flatnonzero(has_purchase & ~is_late))

        outputs: list[tuple[str, Any, str]] = []
        if dates is not None:
            latest = dates[is_purchase].groupby(link[is_purchase]).max().dt.normalize()
            reason = f"Days from the last purchase to {last_day:%Y-%m-%d}."
            outputs.append(("recency_days", (last_day - latest).dt.days, reason))
        outputs.append(("frequency", *_count_purchases(frame, settings, link, is_purchase)))
        subtract = settings["returns"] == "subtract"
        if amounts is not None:
            is_counted = (link >= 0) if subtract else is_purchase
            # Rounding removes the floating-point error from summing decimal amounts.
            spend = pd.Series(amounts[is_counted]).groupby(link[is_counted]).sum().round(8) + 0
            formula = " × ".join(filter(None, [settings["quantity"], settings["amount"]]))
            outputs.append(
                ("spend", spend, f"The sum of {formula}, {'less' if subtract else 'without'} returns.")
            )
        outputs += _compute_aggregates(table, settings, link, is_purchase)
        names, columns, reasons = zip(*outputs, strict=True)
        values = pd.concat(columns, axis=1, ignore_index=True).sort_index().set_axis(list(names), axis=1)

        left_out = {reason: rows for reason, rows in left_out.items() if len(rows)}
        summary = (
            f"Summed up {format_count(int((link >= 0).sum()), 'line')} as "
            f"{format_count(len(first_rows), 'customer')}."
        )
        notices = [
            Notice(summary, "reshaped"),
            *_list_line_notices(left_out, is_return, amounts, link, subtract),
        ]
        return ReshapeResult(
            build_keyed_table(table, [key], first_rows, values, list(reasons), notices), link, left_out
        )


def _read_dates(table: Table, settings: Settings) -> tuple[pd.Series | None, pd.Timestamp]:
    if not settings["date"]:
        if settings["as_of"]:
            raise InputError("as_of needs a date column to count from.", "bad-setting")
        return None, None
    dates = table.frame[settings["date"]]
    if dates.dtype.kind != "M" or not dates.count():
        raise InputError(f"{dates.name} does not hold dates.", "wrong-kind")
    dates = dates.dt.tz_localize(None)
    return dates, (
        parse_iso_date(settings["as_of"], "as_of") if settings["as_of"] else dates.max()
    ).normalize()


def _compute_amounts(table: Table, settings: Settings) -> tuple[Floats | None, Bools]:
    """Return each line's value, and whether it is a return."""
    factors = read_float_columns(table, [settings[name] for name in ("amount", "quantity") if settings[name]])
    is_return = (factors < 0).any(axis=1).to_numpy()
    if not settings["amount"]:
        return None, is_return
    # Some point-of-sale systems negate both the quantity and the price of a return.
    return np.where(is_return, -1, 1) * np.abs(factors.to_numpy().prod(axis=1)), is_return


def _count_purchases(
    frame: pd.DataFrame, settings: Settings, link: Ints, is_purchase: Bools
) -> tuple[pd.Series, str]:
    import pandas as pd

    if not (purchase_key := settings["order"] or settings["date"]):
        return pd.Series(np.bincount(link[is_purchase])), "Lines bought."
    groups = frame[purchase_key][is_purchase].groupby(link[is_purchase])
    return groups.nunique() + groups.size() - groups.count(), f"Purchases, told apart by {purchase_key}."


def _compute_aggregates(
    table: Table, settings: Settings, link: Ints, is_purchase: Bools
) -> list[tuple[str, Any, str]]:
    outputs, rows = [], np.flatnonzero(is_purchase)
    for aggregate in ("total", "mean", "highest", "distinct", "commonest"):
        for name in settings[aggregate] or ():
            values = aggregate_column(table, name, aggregate, rows, link[rows])
            # As with the spend, lines without a value add nothing.
            values = values.fillna(0) if aggregate == "total" else values
            values = values.astype("category") if aggregate == "commonest" else values
            outputs.append((f"{aggregate} {name}", values, "Over the lines bought."))
    return outputs


def _list_line_notices(
    left_out: dict[str, Ints], is_return: Bools, amounts: Floats | None, link: Ints, subtract: bool
) -> list[Notice]:
    """Return a notice for each kind of line that did not count as an ordinary purchase."""
    notices = [
        Notice(
            f"Left out {format_count(len(rows), 'line')} ({format_percent(len(rows) / len(link))}): "
            f"{reason}.",
            "lines-left-out",
        )
        for reason, rows in left_out.items()
    ]
    if len(returns := np.flatnonzero(is_return & (link >= 0))):
        text = f"{format_count(len(returns), 'line')} counted as returns, not as purchases"
        if amounts is not None:
            treatment = "taken off the spend" if subtract else "ignored"
            text += f"; their value of {format_number(-float(np.nansum(amounts[returns])))} was {treatment}"
        notices.append(Notice(f"{text}.", "returns"))
    if amounts is not None and (missing_amount_count := int(np.isnan(amounts[link >= 0]).sum())):
        notices.append(
            Notice(
                f"{format_count(missing_amount_count, 'line')} without an amount added no spend.", "no-amount"
            )
        )
    return notices
