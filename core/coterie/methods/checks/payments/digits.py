"""Round amounts, and departures from Benford's law of first digits."""

import numpy as np
import pandas as pd
import scipy

from coterie.messages import format_count, format_percent
from coterie.methods.checks.base import Outcome, concatenate_hits, format_money
from coterie.methods.checks.payments.ledger import ALPHA, Ledger, compute_specificity

MIN_ROUND_STEP = 100
LARGE_QUANTILE = 0.75
MIN_PRICE_COUNT = 3
"""An amount that one payee gets this often is a price."""
EXACT_SPECIFICITY = 1000
"""An amount of four or more significant digits comes from a calculation, not from a price list."""
MAX_RECURRING_SHARE = 0.2
MAX_ROUND_SHARE = 0.25
"""Past this share of large payments, round amounts are the ledger's custom, as with grants."""

BENFORD_SHARES = np.log10(1 + 1 / np.arange(1, 10))
MIN_BENFORD_AMOUNTS = 100
MIN_LOG_SPREAD = 0.4
"""The standard deviation of log10(amount) from which a lognormal's first digits are within 10% of the law."""
MIN_TAIL_DECADES = 0.2
"""The least that the outer tenth of amounts spans on each side. A floor or a cap leaves less."""
DIGIT_TOLERANCE = 1.25
"""A digit's share is tested against this multiple of Benford's, since the law holds only approximately."""


def check_round_amounts(ledger: Ledger) -> Outcome:
    """List large payments of at most two significant digits, where they outnumber those of three."""
    payments, key = ledger.payments, ["currency", "party", "amount"]
    amounts = payments["amount"]
    is_large = amounts >= amounts.groupby(payments["currency"]).transform("quantile", LARGE_QUANTILE)
    is_exact = pd.Series(compute_specificity(amounts.to_numpy()) >= EXACT_SPECIFICITY, payments.index)
    bills_exactly = is_exact.groupby(payments["party"]).transform("mean") >= 0.5
    payments = payments.assign(bills_exactly=bills_exactly)[is_large & (amounts >= MIN_ROUND_STEP)]
    steps = np.maximum(10 ** np.floor(np.log10(payments["amount"]) - 1), MIN_ROUND_STEP)
    payments = payments.assign(step=steps, is_round=payments["amount"] % steps == 0)
    day_counts = payments.groupby(key)["day"].transform("nunique")
    round_counts = day_counts[payments["is_round"] & ~payments["bills_exactly"] & ~payments.duplicated(key)]
    # Where round amounts often recur, one that occurs once is probably a price too, seldom paid.
    has_round_prices = (round_counts > 1).mean() > MAX_RECURRING_SHARE
    is_price = (day_counts >= MIN_PRICE_COUNT) | payments["party"].isin(ledger.price_list_parties)
    payments = payments[~is_price & (payments["bills_exactly"] | (not has_round_prices))]
    is_control = payments["amount"] % (payments["step"] / 10) == 0
    distinct = payments.assign(is_control=is_control).drop_duplicates(key).groupby("currency")
    counts, control_counts = distinct["is_round"].sum(), distinct["is_control"].sum()
    # One in ten multiples of a tenth of the step is a multiple of the step, whatever the smallest coin.
    is_excess = scipy.stats.binom.sf(counts - 1, control_counts, 0.1) < ALPHA / max(len(counts), 1)
    currencies = counts.index[is_excess & (counts <= MAX_ROUND_SHARE * distinct.size())]
    listed = payments[payments["is_round"] & payments["currency"].isin(currencies)]
    reasons = [
        f"A multiple of {format_money(step, currency)}, and no recurring price of this payee"
        for step, currency in zip(listed["step"].tolist(), ledger.get_currencies(listed), strict=True)
    ]
    sentence = f"{len(listed):,} large payments are round amounts, more than chance explains."
    quiet = "Prices, custom or chance explain the large round amounts, if there are any."
    return Outcome(ledger.build_hits(listed, reasons), sentence if reasons else quiet)


def check_first_digits(ledger: Ledger) -> Outcome:
    """List the payments with an over-represented first digit, by payee, by payer and in a whole currency.

    A payment's stake is its amount times the share of those with its digit that is in excess.
    """
    logs = np.log10(ledger.payments["amount"].to_numpy())
    payments = ledger.payments.assign(log=logs, digit=np.minimum(10 ** ((logs + 1e-12) % 1), 9).astype(int))
    frames, subjects, is_tested = [], [], False
    for scope in ("payee", *["payer"] * ledger.has_payer, "currency"):
        key = list(dict.fromkeys(["currency", scope]))
        tests = _test_digits(payments.assign(scope=payments.groupby(key).ngroup()), scope != "payee")
        is_tested |= not tests.empty
        excesses = tests[tests["p_value"] < ALPHA / 3 / max(len(tests), 1)]
        listed = payments.assign(scope=payments.groupby(key).ngroup()).join(
            excesses, ["scope", "digit"], "inner"
        )
        owner = {"payee": "this payee's", "payer": "this payer's", "currency": "the"}[scope]
        expected = BENFORD_SHARES[listed["digit"].to_numpy() - 1]
        reasons = [
            f"{format_percent(share)} of {owner} distinct amounts begin with {digit}, where Benford's law "
            "gives "
            f"{format_percent(benford_share)}"
            for share, digit, benford_share in zip(listed["share"], listed["digit"], expected, strict=True)
        ]
        stakes = (listed["amount"] * (1 - expected / listed["share"])).round(2)
        groups = listed.index.to_series().groupby([listed["scope"], listed["digit"]]).transform("min")
        frames.append(ledger.build_hits(listed, reasons, stakes, groups))
        if count := listed["scope"].nunique():
            subjects.append("the ledger as a whole" if scope == "currency" else format_count(count, scope))
        # What a payee explains must not implicate its payers, nor a payer the whole ledger.
        payments = payments[~payments.groupby(key).ngroup().isin(listed["scope"])]
    hits = concatenate_hits(frames)
    if subjects:
        return Outcome(
            hits,
            f"First digits depart from Benford's law for {' and '.join(subjects)}, in {len(hits):,} "
            "payments.",
        )
    if is_tested:
        return Outcome(
            hits, "Where Benford's law applies, no first digit is more frequent than chance explains."
        )
    return Outcome(
        hits,
        "Benford's law does not apply: the amounts are too few, too alike, or cut off at a floor or cap.",
    )


def _test_digits(payments: pd.DataFrame, spans_payees: bool) -> pd.DataFrame:
    """Return `share` and `p_value` by `scope` and `digit`, for the scopes to which the law applies."""
    distinct = payments.drop_duplicates(["scope", "party", "amount"])
    distinct = distinct[distinct.groupby("scope")["log"].transform("size") >= MIN_BENFORD_AMOUNTS]
    logs = distinct.groupby("scope")["log"]
    tails = np.minimum(logs.quantile(0.1) - logs.quantile(0.01), logs.quantile(0.99) - logs.quantile(0.9))
    distinct = distinct[
        distinct["scope"].map((logs.std() >= MIN_LOG_SPREAD) & (tails >= MIN_TAIL_DECADES)).astype(bool)
    ]
    by_party = distinct.groupby(["scope", "party", "digit"]).size().unstack(fill_value=0)
    by_party = by_party.reindex(columns=pd.RangeIndex(1, 10, name="digit"), fill_value=0)
    counts, null_shares = by_party.groupby("scope").sum(), DIGIT_TOLERANCE * BENFORD_SHARES
    totals = counts.sum(axis=1).to_numpy()[:, None]
    p_values = scipy.stats.binom.sf(counts - 1, totals, null_shares)
    if spans_payees:
        # One payee's amounts resemble each other, so the variance is also estimated between payees.
        residuals = by_party - np.outer(by_party.sum(axis=1), BENFORD_SHARES)
        deviations = np.sqrt((residuals**2).groupby("scope").sum())
        p_values = np.maximum(p_values, scipy.stats.norm.sf((counts - totals * null_shares) / deviations))
    return pd.DataFrame({"share": (counts / totals).stack(), "p_value": p_values.ravel()})
