"""Exact and near duplicates, net of refunds."""

from collections import defaultdict

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Ints
from coterie.messages import format_count
from coterie.methods.checks.base import Outcome
from coterie.methods.checks.payments.ledger import ALPHA, Ledger, compute_specificity

NEAR_DAYS = 6.0
"""The longest gap of a near duplicate: less than the period of a weekly charge."""
MIN_SPECIFICITY = 1e3
"""An amount with fewer significant digits is taken for a price."""
ODDS_LEVELS = (1e1, 1e2, 1e3, 1e4)
"""Payments are tested in nested strata, by the odds against a chance match with a later one."""
MAX_CHANCE_SHARE = 0.25
"""Near duplicates are listed only if chance accounts for at most this share of them."""
MIN_REGULAR_GAPS, PERIOD_TOLERANCE = 8, 0.1

_REFUND_KEY = ["currency", "payer", "party", "amount"]


class Refunds:
    """The refunds of a ledger. Each offsets at most one repeat of its amount, payer and payee."""

    def __init__(self, ledger: Ledger) -> None:
        refunds = ledger.entries[ledger.entries["amount"] < 0]
        self._source_rows = ledger.source_rows
        self._unused: dict[tuple[float, ...], list[tuple[float, int]]] = defaultdict(list)
        for row, day, *key in refunds.assign(amount=-refunds["amount"])[["day", *_REFUND_KEY]].itertuples():
            self._unused[tuple(key)].append((day, row))

    def offset_repeats(self, repeats: pd.DataFrame) -> Ints:
        """Return the source row of a refund on or after the day of each repeat, or 0, and use it up."""
        source_rows = np.zeros(len(repeats), np.int64)
        lines = list(repeats[["day", *_REFUND_KEY]].itertuples(index=False, name=None))
        # The latest repeat takes the latest refund, which matches as many as possible.
        for index in np.argsort(-repeats["day"].to_numpy(), kind="stable").tolist():
            if (unused := self._unused.get(lines[index][1:])) and unused[-1][0] >= lines[index][0]:
                source_rows[index] = self._source_rows[unused.pop()[1]]
        return source_rows


def check_duplicates(ledger: Ledger, refunds: Refunds) -> Outcome:
    """List every row that shares its payer, payee, date, amount and currency with another."""
    key = ["currency", "payer", "payee", "day", "amount"]
    fields = f"{'payer, ' * ledger.has_payer}payee, date and amount"
    entries = ledger.entries[ledger.entries.duplicated(key, keep=False)]
    grouped = entries.assign(row=entries.index).groupby(key)["row"]
    first_rows, sizes = grouped.transform("first").to_numpy(), grouped.transform("size").to_numpy()
    amounts, is_repeat = entries["amount"].to_numpy(), first_rows != entries.index.to_numpy()
    is_paid_again, refund_rows = is_repeat & (amounts > 0), np.zeros(len(entries), np.int64)
    refund_rows[is_paid_again] = refunds.offset_repeats(entries[is_paid_again])
    columns = (ledger.source_rows[first_rows], sizes, is_repeat, amounts < 0, refund_rows)
    reasons = [
        (f"Same {fields} as row {first:,}" if repeats else f"First of {size:,} with the same {fields}")
        + " (a refund)" * is_refund
        + f", but refunded in row {refund_row:,}" * bool(refund_row)
        for first, size, repeats, is_refund, refund_row in zip(
            *(one.tolist() for one in columns), strict=True
        )
    ]
    hits = ledger.build_hits(
        entries, reasons, np.where(is_paid_again & (refund_rows == 0), amounts, 0), first_rows
    )
    if hits.empty:
        return Outcome(hits, f"No two rows share a {fields}.")
    sentence = f"{len(hits):,} rows share a {fields} with another, which makes "
    sentence += format_count(int(is_repeat.sum()), "repeat")
    if refunded_count := np.count_nonzero(refund_rows):
        sentence += f", {refunded_count:,} of them refunded"
    return Outcome(hits, f"{sentence}.")


def check_near_duplicates(ledger: Ledger, refunds: Refunds) -> Outcome:
    """List pairs of equal payments to a payee within NEAR_DAYS that neither prices nor chance explain."""
    payments = ledger.distinct_payments
    pairs = pd.concat([_find_unlikely_pairs(ledger), _find_extra_charges(payments)]).drop_duplicates("later")
    earlier, later = payments.loc[pairs["earlier"]], payments.loc[pairs["later"]]
    refund_rows, reasons = refunds.offset_repeats(later), []
    for first, second, refund_row in zip(earlier.itertuples(), later.itertuples(), refund_rows, strict=True):
        gap = int(second.day - first.day)
        reasons.append(
            f"Same payee and amount as row {ledger.source_rows[first.Index]:,}, "
            + (f"{format_count(gap, 'day')} later" if gap else "on the same day")
            + ", by another payer" * (first.payer != second.payer)
            + ", with the payee spelled differently" * (first.payee != second.payee)
            + f", but refunded in row {refund_row:,}" * bool(refund_row)
        )
    openings = [f"Paid again in row {row:,}" for row in ledger.source_rows[later.index].tolist()]
    stakes = np.where(refund_rows == 0, later["amount"], 0)
    hits = pd.concat(
        [
            ledger.build_hits(earlier, openings, np.zeros(len(pairs)), earlier.index),
            ledger.build_hits(later, reasons, stakes, earlier.index),
        ]
    ).drop_duplicates("row", keep="last")
    if hits.empty:
        return Outcome(hits, "Prices and chance explain the equal amounts that were paid days apart.")
    return Outcome(
        hits,
        f"{format_count(len(pairs), 'pair')} of payments to one payee {'has' if len(pairs) == 1 else 'have'} "
        f"the same amount, at most {NEAR_DAYS:g} days apart.",
    )


def _count_later_payments(payments: pd.DataFrame, key: list[str]) -> tuple[Ints, Ints]:
    """Return, for each payment, how many later ones with its `key` lie within NEAR_DAYS, and beyond."""
    groups, days = payments.groupby(key).ngroup().to_numpy(), payments["day"].to_numpy()
    order = np.argsort(groups, kind="stable")
    positions = (groups * (np.ptp(days) + 2 * NEAR_DAYS) + days)[order]
    near_ends = np.searchsorted(positions, positions + NEAR_DAYS, "right")
    near_counts, far_counts = np.empty((2, len(order)), np.int64)
    near_counts[order] = near_ends - np.arange(len(order)) - 1
    far_counts[order] = np.cumsum(np.bincount(groups))[groups[order]] - near_ends
    return near_counts, far_counts


def _find_unlikely_pairs(ledger: Ledger) -> pd.DataFrame:
    """Return the near pairs of an amount that its payee got exactly twice, where they outnumber chance.

    The expected count is the larger of two estimates: from the amounts' digits, and from the same kind of
    pair at longer gaps. Pairs with one payer and with two are tested apart.
    """
    payments, key = ledger.variable_payments, ["currency", "party", "amount"]
    twice = payments[payments.groupby(key)["day"].transform("size") == 2].sort_values(key, kind="stable")
    earlier, later = twice.iloc[::2], twice.iloc[1::2]
    pairs = pd.DataFrame({"earlier": earlier.index, "later": later.index})
    if pairs.empty:
        return pairs
    is_near = later["day"].to_numpy() - earlier["day"].to_numpy() <= NEAR_DAYS
    has_one_payer = later["payer"].to_numpy() == earlier["payer"].to_numpy()
    specificity = compute_specificity(payments["amount"].to_numpy())
    earlier_positions = payments.index.get_indexer(earlier.index)
    by_payer = np.array(_count_later_payments(payments, ["currency", "party", "payer"]))
    across_payers = np.array(_count_later_payments(payments, ["currency", "party"])) - by_payer
    is_listed = np.zeros(len(pairs), bool)
    for is_kind, (near_counts, far_counts) in ((has_one_payer, by_payer), (~has_one_payer, across_payers)):
        # Chance matches at a busy payee would otherwise hide the duplicates at every other one.
        odds = specificity / np.maximum(near_counts + far_counts, 1)
        for level in ODDS_LEVELS:
            in_stratum = (odds >= level) & (specificity >= MIN_SPECIFICITY)
            is_tested = is_kind & in_stratum[earlier_positions]
            count, far_count = (is_tested & is_near).sum(), (is_tested & ~is_near).sum()
            expected = max(
                (near_counts / specificity)[in_stratum].sum(),
                (far_count + far_count**0.5)
                * near_counts[in_stratum].sum()
                / max(far_counts[in_stratum].sum(), 1),
            )
            if (
                expected <= MAX_CHANCE_SHARE * count
                and scipy.stats.poisson.sf(count - 1, expected) < ALPHA / 2
            ):
                is_listed |= is_tested & is_near
    return pairs[is_listed]


def _find_extra_charges(payments: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs in which a charge that otherwise keeps a regular period comes twice."""
    series = payments.groupby(_REFUND_KEY).ngroup()
    series = series[series.groupby(series).transform("size") > MIN_REGULAR_GAPS + 1]
    gaps = payments["day"][series.index].groupby(series).diff()
    periods = gaps.groupby(series).transform("median")
    is_regular = (gaps - periods).abs() <= PERIOD_TOLERANCE * periods
    regular_counts = is_regular.groupby(series).transform("sum")
    # An extra charge makes two irregular gaps.
    is_periodic = regular_counts >= np.maximum(MIN_REGULAR_GAPS, gaps.groupby(series).transform("count") - 2)
    is_extra = is_periodic & (periods > NEAR_DAYS) & (gaps <= np.minimum(NEAR_DAYS, periods / 4))
    previous_rows = series.index.to_series().groupby(series).shift(fill_value=0)
    return pd.DataFrame({"earlier": previous_rows[is_extra].to_numpy(), "later": series.index[is_extra]})
