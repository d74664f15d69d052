"""The parameters of every family of checks. `--help` imports this, so it must not load pandas."""

from coterie.engine.declarations import Param, Settings

NO_COLUMN = "none"
"""The value of `currency` or `payer` that overrides a recognised column with no column."""

PAYMENTS = Param("payments", "Check payments", bool, True, "Run an auditor's checks on a table of payments.")
PAYMENT_COLUMNS = (
    Param("amount", "Amount", str, None, "The column of amounts paid. Left out, it is recognised."),
    Param("currency", "Currency", str, None, f"The column of each amount's currency, or {NO_COLUMN!r}."),
    Param("payer", "Payer", str, None, f"The column of the card or person that paid, or {NO_COLUMN!r}."),
    Param("payee", "Payee", str, None, "The column of the merchant or supplier that was paid."),
    Param("date", "Date", str, None, "The column of each payment's date."),
)
LIMIT = Param(
    "limit",
    "Approval limit",
    float,
    None,
    "The approval limit, in the most frequent currency. Left out, limits are looked for in the amounts.",
    low=0.01,
)
RANK_BY = Param(
    "rank_by",
    "Rank by",
    str,
    "score",
    "Order the queue by anomaly score, or by the money at stake in flagged rows and those that checks list.",
    choices=("score", "money"),
    post_fit=True,
)
CHECK_PARAMS = (PAYMENTS, *PAYMENT_COLUMNS, LIMIT, RANK_BY)


def select_column_settings(settings: Settings) -> Settings:
    """Return the settings that decide whether a table is one of payments, and in which columns."""
    return {param.name: settings[param.name] for param in (PAYMENTS, *PAYMENT_COLUMNS)}
