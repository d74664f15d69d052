"""Payments that bunch under an approval limit, and purchases that are split to stay under it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Floats, Ints
from coterie.messages import format_count, format_list, format_number
from coterie.methods.checks.base import Outcome, concatenate_hits, format_money
from coterie.methods.checks.payments.ledger import ALPHA, Ledger, compute_specificity

type Limits = Mapping[str, Sequence[float]]
"""By currency, in descending order."""

LIMIT_MANTISSAS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 8)
WINDOWS = (0.05, 0.1, 0.02)
"""The widths that are compared on both sides of a limit, as shares of it. The first to differ is listed."""
SMOOTH_ODDS = 1.5
"""How many times as full as the window above a limit the one below may be, where no slope leads up to it."""
NARROW_LOG_SPREAD = 0.25
"""A payee's amounts are one price with noise if the interquartile range of their logarithms is below this."""

MIN_PART_SHARE = 0.25
"""The smallest part of a split purchase, as a share of the limit."""
SPLIT_GAPS, SPLIT_SIZES, SPLIT_VOLUMES = (0, 2), (2, 3), (4, 12, np.inf)
"""The strata of splits: most days between parts, fewest parts, most such parts of the payer and payee."""
MAX_CHANCE_SHARE = 1 / 3
MIN_PAYER_PAYMENTS = 30
"""With this many payments, a payer's own dates are resampled, and otherwise the ledger's."""
RESAMPLED_PARTS, MIN_RESAMPLES, MAX_RESAMPLES = 300_000, 4, 1000


def find_limits(ledger: Ledger) -> dict[str, list[float]]:
    """Return the round numbers at which the density of amounts drops more than chance allows."""
    limits: dict[str, list[float]] = {}
    payments = ledger.distinct_payments
    logs = np.log(payments["amount"])
    grouped = logs.groupby([payments["currency"], payments["party"]])
    spreads = (grouped.quantile(0.75) - grouped.quantile(0.25)).to_numpy()[
        grouped.ngroup().to_numpy(np.int64)
    ]
    # A price counts once, however often it is paid, and so does a payee whose amounts hardly vary.
    is_usual = (logs - grouped.transform("median")).abs() < 2 * NARROW_LOG_SPREAD
    payments = payments[
        (spreads >= NARROW_LOG_SPREAD) | ~is_usual | ~payments.duplicated(["currency", "party"])
    ]
    candidates = []
    for code, part in payments.groupby("currency")["amount"]:
        amounts = _drop_price_points(np.unique(part))
        powers = 10.0 ** np.arange(1, np.log10(part.max()) + 1)
        values = np.sort(np.outer(powers, LIMIT_MANTISSAS).ravel())[::-1]
        for limit in values[(values >= part.median()) & (values < 1.1 * part.max())].tolist():
            p_value = min(_test_drop(amounts, limit, window) for window in WINDOWS)
            candidates.append((ledger.currencies[code], limit, p_value))
    for currency, limit, p_value in candidates:
        if p_value < ALPHA / len(candidates):
            limits.setdefault(currency, []).append(limit)
    return limits


def check_bunching(ledger: Ledger, limits: Limits) -> Outcome:
    """List the payments just under each limit, where they outnumber those just over it."""
    frames, clauses = [], []
    for payments, currency, limit in _iterate_limits(ledger, limits):
        amounts = _drop_price_points(np.sort(payments.drop_duplicates(["party", "amount"])["amount"]))
        window = next((one for one in WINDOWS if _test_drop(amounts, limit, one) < ALPHA), None)
        if window is None:
            continue
        low, high, name = limit * (1 - window), limit * (1 + window), format_money(limit, currency)
        under = payments[payments["amount"].between(low, limit)]
        over_count = int(payments["amount"].between(limit, high, inclusive="right").sum())
        reasons = [
            f"{format_money(gap, currency)} under the limit of {name}"
            if gap
            else f"Exactly the limit of {name}"
            for gap in (limit - under["amount"]).tolist()
        ]
        frames.append(ledger.build_hits(under, reasons))
        clauses.append(
            f"{len(under):,} payments lie between {format_money(low)} and {name}, and "
            f"{f'{over_count:,}' if over_count else 'none'} in the next {format_money(high - limit)}."
        )
    sentence = " ".join(clauses) or _describe_absence(limits, "Payments do not bunch under")
    return Outcome(concatenate_hits(frames).drop_duplicates("row"), sentence)


def check_splits(ledger: Ledger, limits: Limits) -> Outcome:
    """List payments of one payer to one payee that are each within a limit, and together exceed it."""
    frames, names, candidate_count, expected_count = [], [], 0, 0.0
    for payments, currency, limit in _iterate_limits(ledger, limits):
        parts, count, expected = _find_splits(payments, limit)
        candidate_count, expected_count = candidate_count + count, expected_count + expected
        grouped, name = parts.groupby("group"), format_money(limit, currency)
        spans = grouped["day"].transform("max") - grouped["day"].transform("min")
        reasons = [
            f"One of {size:,} payments to this payee {f'within {span + 1:g} days' if span else 'on one day'} "
            f"that total {format_money(total, currency)}, over the limit of {name}"
            for size, span, total in zip(
                grouped["day"].transform("size"), spans, grouped["amount"].transform("sum"), strict=True
            )
        ]
        frames.append(ledger.build_hits(parts, reasons, groups=parts["group"]))
        names += [name] * bool(len(parts))
    hits = concatenate_hits(frames).drop_duplicates("row")
    if hits.empty and candidate_count:
        return Outcome(
            hits,
            f"In {format_count(candidate_count, 'case')} a payer's large payments to one payee on one day "
            f"exceed {format_limits(limits)}. Random dates give {format_number(round(expected_count, 1))}, "
            "so none is singled out.",
        )
    if hits.empty:
        return Outcome(
            hits, _describe_absence(limits, "No payer's large payments to one payee in a day add up to over")
        )
    return Outcome(
        hits,
        f"{len(hits):,} payments look like {format_count(hits['group'].nunique(), 'purchase')} split to stay "
        f"within {format_list(names)}.",
    )


def format_limits(limits: Limits) -> str:
    return format_list(format_money(limit, currency) for currency in limits for limit in limits[currency])


def _describe_absence(limits: Limits, opening: str) -> str:
    return (
        f"{opening} {format_limits(limits)}." if limits else "No limit was given, and the amounts show none."
    )


def _iterate_limits(ledger: Ledger, limits: Limits) -> Iterator[tuple[pd.DataFrame, str, float]]:
    for code, currency in enumerate(ledger.currencies):
        for limit in limits.get(currency, ()):
            yield ledger.payments[ledger.payments["currency"] == code], currency, limit


def _drop_price_points(amounts: Floats) -> Floats:
    """Drop amounts such as 990 and 999.99, which are denser under a power of ten than over it."""
    return amounts[compute_specificity(amounts) >= 100]


def _test_drop(amounts: Floats, limit: float, window: float) -> float:
    """Return the p-value of so few sorted `amounts` just over `limit`, given those just under it.

    Amounts of exactly `limit` take no part, since any round number attracts some.
    """
    edges = np.searchsorted(amounts, limit * np.array([1 - 2 * window, 1 - window, 1]))
    start, stop = np.searchsorted(amounts, [limit, limit * (1 + window)], "right")
    (before, under), over = np.diff(edges), stop - start
    if start == len(amounts):
        # Every range of amounts ends somewhere, so here only a rise towards the limit is evidence.
        over = before
    odds = SMOOTH_ODDS * max(1, before / max(under, 1))
    return float(scipy.stats.binom.sf(under - 1, under + over, odds / (1 + odds)))


def _label_runs(relations: Ints, days: Floats, amounts: Floats, limit: float, gap: int) -> tuple[Ints, Ints]:
    """Return each part's run of dates at most `gap` apart, and each run's size, or 0 if within `limit`."""
    positions = relations * (np.ptp(days) + gap + 1) + days
    order = np.argsort(positions)
    runs = np.empty(len(order), np.int64)
    runs[order] = np.cumsum(np.diff(positions[order], prepend=positions[order[0]]) > gap)
    return runs, np.bincount(runs) * (np.bincount(runs, amounts).round(6) > limit)


def _find_splits(payments: pd.DataFrame, limit: float) -> tuple[pd.DataFrame, int, float]:
    """Return the parts of the splits that outnumber those under random dates, each with its `group`.

    Also return the number of all candidates within a day, and its expectation.
    """
    parts = payments[payments["amount"].between(MIN_PART_SHARE * limit, limit)]
    parts = parts[parts.duplicated(["payer", "party"], keep=False)].sort_values(["party", "day", "amount"])
    groups, totals = np.full(len(parts), -1), []
    if parts.empty:
        return parts.assign(group=groups), 0, 0.0
    relations = pd.factorize(parts.groupby(["payer", "party"]).ngroup())[0]
    volumes, amounts = np.bincount(relations), parts["amount"].to_numpy()
    random_days = _resample_days(payments, parts)
    resample_count = len(random_days)
    all_relations = (relations + len(parts) * np.arange(resample_count)[:, None]).ravel()

    def count_runs(sizes: Ints, min_size: int) -> Floats:
        """Return each relation's mean number of runs, from the size of each part's run in each sample."""
        return np.bincount(relations, np.where(sizes >= min_size, 1 / np.maximum(sizes, 1), 0).mean(axis=0))

    def is_excess(counts: Any, expected: Any, alpha: float) -> Any:
        counts, expected = np.round(counts), expected + 1 / resample_count
        return (expected <= MAX_CHANCE_SHARE * counts) & (
            scipy.stats.poisson.sf(counts - 1, expected) < alpha
        )

    for gap in SPLIT_GAPS:
        runs, run_sizes = _label_runs(relations, parts["day"].to_numpy(), amounts, limit, gap)
        random_runs, random_sizes = _label_runs(
            all_relations, random_days.ravel(), np.tile(amounts, resample_count), limit, gap
        )
        # Splits within a day must not vouch for those over several.
        sizes = run_sizes[runs] * ~np.isin(runs, runs[groups >= 0])
        first_rows = parts.index.to_series().groupby(runs).transform("min").to_numpy()
        for min_size in SPLIT_SIZES:
            counts = count_runs(sizes[None], min_size)
            expected = count_runs(random_sizes[random_runs].reshape(random_days.shape), min_size)
            totals.append((round(counts.sum()), float(expected.sum())))
            is_listed = is_excess(counts, expected, ALPHA / 2 / len(volumes))
            for max_volume in SPLIT_VOLUMES:
                is_tested = volumes <= max_volume
                is_listed |= is_tested & is_excess(
                    counts[is_tested].sum(), expected[is_tested].sum(), ALPHA / 2
                )
            np.copyto(groups, first_rows, where=is_listed[relations] & (sizes >= min_size))
    return parts.assign(group=groups)[groups >= 0], *totals[0]


def _resample_days(payments: pd.DataFrame, parts: pd.DataFrame) -> Floats:
    """Return random days for `parts`, resamples by parts, from the days of their payers' payments."""
    payers, days = payments["payer"].to_numpy(), payments["day"].to_numpy()
    pool = np.concatenate([days[np.argsort(payers, kind="stable")], days])
    counts, part_payers = np.bincount(payers), parts["payer"].to_numpy()
    has_own_days = counts[part_payers] >= MIN_PAYER_PAYMENTS
    starts = np.where(has_own_days, (np.cumsum(counts) - counts)[part_payers], len(days))
    sizes = np.where(has_own_days, counts[part_payers], len(days))
    resample_count = np.clip(RESAMPLED_PARTS // len(parts), MIN_RESAMPLES, MAX_RESAMPLES)
    return pool[starts + np.random.default_rng(0).integers(sizes, size=(resample_count, len(parts)))]
