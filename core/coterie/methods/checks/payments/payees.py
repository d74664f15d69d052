"""A payee's first payment if it is large, and a payment far above the payee's earlier ones."""

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import State
from coterie.messages import format_count, format_number
from coterie.methods.checks.base import Outcome, format_money
from coterie.methods.checks.payments.ledger import ALPHA, Ledger

LARGE_QUANTILE = 0.95
MIN_JUMP = 3
"""A sudden payment is at least this multiple of the payee's largest earlier one."""
MIN_EARLIER_PAYMENTS = 3
PRIOR_DEGREES = 30
"""The weight, in degrees of freedom, of the variance that all payees share in one payee's own."""
MIN_LOG_VARIANCE = 0.25**2
MIN_PAYEES = 20
"""With fewer payees in a currency, nothing shows how large a first payment usually is."""

_MOMENTS = ("distinct", "sum", "squares")
_STATISTICS = ("count", "max", "first", *_MOMENTS)


def summarise_payees(ledger: Ledger) -> State:
    """Return the statistics of log amounts by payee hash and currency, for the checks on a later file."""
    payments = _add_logs(ledger.distinct_payments)
    grouped = payments.groupby(["party", "currency"])
    frame = grouped["log"].agg(["count", "max", "first"]).join(grouped[list(_MOMENTS)].sum())
    arrays = {str(name): column.to_numpy() for name, column in frame.reset_index().items()}
    return arrays | {"currencies": ledger.currencies, "digest": _compute_digest(ledger)}


def read_history(ledger: Ledger, summary: State | None) -> pd.DataFrame:
    """Return `summary` by party and `ledger`'s currency codes. The fitted payments are not their own past."""
    if not summary or summary["digest"] == _compute_digest(ledger):
        keys = {name: np.zeros(0, np.int64) for name in ("party", "currency")}
        return pd.DataFrame(keys | dict.fromkeys(_STATISTICS, np.zeros(0)))
    codes = {name: code for code, name in enumerate(ledger.currencies)}
    currencies = np.array([codes.get(name, -1) for name in summary["currencies"]])[summary["currency"]]
    return pd.DataFrame({name: summary[name] for name in ("party", *_STATISTICS)} | {"currency": currencies})


def check_first_payments(ledger: Ledger, history: pd.DataFrame) -> Outcome:
    """List first payments that are larger than the largest of so many first payments should be."""
    payments = _add_logs(ledger.distinct_payments)
    first = payments[~payments["party"].isin(history["party"])].drop_duplicates("party")
    reference = pd.concat(
        [first[["currency", "log"]], history[["currency", "first"]].rename(columns={"first": "log"})]
    )
    logs = reference.groupby("currency")["log"]
    medians, counts = (first["currency"].map(one) for one in (logs.median(), logs.size()))
    # The spread is that of the upper side, by quantiles, which the payments sought do not inflate.
    upper_spreads = (logs.quantile(0.9) - logs.median()) / scipy.stats.norm.ppf(0.9)
    spreads = np.maximum(first["currency"].map(upper_spreads), MIN_LOG_VARIANCE**0.5)
    p_values = scipy.stats.t.sf((first["log"] - medians) / spreads, counts / 3)
    is_listed = (counts >= MIN_PAYEES) & (p_values < ALPHA / max(len(first), 1))
    listed = first[is_listed & _is_large(payments)[first.index]]
    opening = "First payment to this payee in the file" if history.empty else "First payment to a new payee"
    reasons = [
        f"{opening}, and {_format_ratio(amount / median)} the median first payment "
        f"({format_money(median, currency)})"
        for amount, median, currency in zip(
            listed["amount"], np.exp(medians[listed.index]), ledger.get_currencies(listed), strict=True
        )
    ]
    sentence = f"{format_count(len(listed), 'payee')} got a first payment far above other first payments."
    return Outcome(
        ledger.build_hits(listed, reasons),
        sentence if reasons else "No payee's first payment is larger than chance explains.",
    )


def check_sudden_payments(ledger: Ledger, history: pd.DataFrame) -> Outcome:
    """List large payments that exceed a prediction interval from the payee's earlier log amounts."""
    payments, key = _add_logs(ledger.distinct_payments), ["party", "currency"]
    past = payments[key].join(history[history["currency"] >= 0].set_index(key), key)
    groups = payments.groupby(key).ngroup()
    grouped = payments.groupby(groups)
    counts = grouped.cumcount() + past["count"].fillna(0)
    sizes, sums, squares = (
        grouped[name].cumsum() - payments[name] + past[name].fillna(0) for name in _MOMENTS
    )
    largest = np.fmax(grouped["log"].cummax().groupby(groups).shift(), past["max"])
    means, degrees = sums / sizes, sizes - 1
    residuals = (squares - sums * means).clip(lower=0)
    is_tested = counts >= MIN_EARLIER_PAYMENTS
    # Payees with one fixed price say nothing about how far amounts vary where they do.
    own_variances = (residuals / degrees)[is_tested & (residuals > 1e-6)].groupby(groups).last()
    prior = np.fmax(own_variances.mean(), MIN_LOG_VARIANCE)
    variances = np.fmax(
        residuals / degrees.where(degrees > 0),
        (residuals + PRIOR_DEGREES * prior) / (degrees + PRIOR_DEGREES),
    )
    is_jump = is_tested & (payments["log"] - largest >= np.log(MIN_JUMP)) & _is_large(payments)
    statistics = ((payments["log"] - means) / np.sqrt(variances * (1 + 1 / sizes)))[is_jump]
    p_values = scipy.stats.t.sf(statistics, degrees[is_jump] + PRIOR_DEGREES)
    listed = payments[is_jump][p_values < ALPHA / max(is_tested.sum(), 1)]
    columns = (
        listed["amount"],
        np.exp(largest[listed.index]),
        counts[listed.index],
        ledger.get_currencies(listed),
    )
    reasons = [
        f"{_format_ratio(amount / maximum)} the largest of this payee's {count:,.0f} earlier payments "
        f"({format_money(maximum, currency)})"
        for amount, maximum, count, currency in zip(*columns, strict=True)
    ]
    sentence = (
        f"{format_count(len(listed), 'payment')} {'is' if len(listed) == 1 else 'are'} far above all that "
        "the payee got before."
    )
    return Outcome(
        ledger.build_hits(listed, reasons),
        sentence if reasons else "No payment exceeds its payee's earlier ones by more than chance explains.",
    )


def _add_logs(payments: pd.DataFrame) -> pd.DataFrame:
    """Add each payment's log amount, and its terms of _MOMENTS, in which a repeated price counts once."""
    logs = np.log(payments["amount"].to_numpy())
    weights = 1.0 - payments.duplicated(["party", "currency", "amount"]).to_numpy()
    return payments.assign(log=logs, distinct=weights, sum=weights * logs, squares=weights * logs**2)


def _is_large(payments: pd.DataFrame) -> pd.Series:
    return payments["log"] >= payments.groupby("currency")["log"].transform("quantile", LARGE_QUANTILE)


def _format_ratio(ratio: float) -> str:
    return f"{format_number(float(f'{ratio:.2g}'))}×"


def _compute_digest(ledger: Ledger) -> str:
    """Return a hash of the entries that does not depend on their order."""
    return str(pd.util.hash_pandas_object(ledger.entries[["party", "time", "amount"]], index=False).sum())
