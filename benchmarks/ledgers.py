"""Generated ledgers of several kinds, and the irregularities that can be planted in them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

type Generator = np.random.Generator

KINDS = ("invoices", "price points", "subscriptions", "fares", "currencies", "payment runs", "mixed")
START = pd.Timestamp("2025-01-01")
LIMIT = 5000.0
RATES = {"GBP": 1.0, "EUR": 1.17, "HUF": 460.0, "JPY": 190.0}


def generate_ledger(kind: str, row_count: int, day_count: int, rng: Generator) -> pd.DataFrame:
    """Return about `row_count` payments with nothing planted. Exact duplicates arise by chance."""
    if kind == "mixed":
        parts = [generate_ledger(one, row_count // 4, day_count, rng) for one in KINDS[:4]]
        return pd.concat(parts, ignore_index=True)
    payee_count, payer_count = max(10, row_count // 12), max(3, row_count // 60)
    popularity = 1 / np.arange(3, payee_count + 3)
    payees = rng.choice(payee_count, row_count, p=popularity / popularity.sum())
    is_regular = rng.random(row_count) < 0.6
    payers = np.where(is_regular, payees % payer_count, rng.integers(payer_count, size=row_count))
    days, currencies = rng.integers(day_count, size=row_count), np.full(row_count, "GBP")
    scales = rng.normal(5, 1.2, payee_count)
    amounts = np.exp(scales[payees] + rng.uniform(0.1, 0.9, payee_count)[payees] * rng.normal(size=row_count))
    if kind == "price points":
        prices = np.exp(scales[:, None] + rng.normal(0, 0.6, (payee_count, 6)))
        steps = 10 ** np.maximum(np.floor(np.log10(prices)) - 1, 0)
        prices = np.ceil(prices / steps) * steps - rng.choice([0, 0.01, 0.05], payee_count)[:, None]
        amounts = prices[payees, rng.integers(6, size=row_count)]
    elif kind == "subscriptions":
        periods = rng.choice([7, 14, 30, 30], row_count)
        counts = -(-day_count // periods)
        contracts = np.repeat(np.arange(row_count), counts)[:row_count]
        indices = pd.Series(contracts).groupby(contracts).cumcount().to_numpy()
        days = days[contracts] % periods[contracts] + indices * periods[contracts]
        payees, payers, amounts = payees[contracts], payers[contracts], amounts[contracts]
    elif kind == "fares":
        payees, routes = payees % 5, rng.integers(40, size=row_count)
        amounts = (
            np.exp(rng.normal(2, 0.9, (5, 40))).round(1)[payees, np.where(is_regular, payers % 40, routes)]
            + 1
        )
    elif kind == "currencies":
        currencies = rng.choice(list(RATES), payee_count, p=[0.6, 0.2, 0.1, 0.1])[payees]
        rates = pd.Series(currencies).map(RATES).to_numpy()
        amounts = np.where(rates > 100, np.ceil(amounts * rates), amounts * rates)
    elif kind == "payment runs":
        days = days // 7 * 7
    return pd.DataFrame(
        {
            "Date": START + pd.to_timedelta(days, "D"),
            "Card": "card " + pd.Series(payers).astype("str"),
            "Supplier": f"{kind} " + pd.Series(payees).astype("str"),
            "Amount": np.maximum(amounts.round(2), 0.01),
            "Currency": currencies,
        }
    )


def _sample_rows(ledger: pd.DataFrame, count: int, rng: Generator) -> pd.DataFrame:
    return ledger[ledger["Currency"] == "GBP"].sample(count, random_state=rng)


def _plant_near_duplicates(ledger: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    is_invoice = (ledger["Amount"] > 100) & ~ledger.duplicated(["Supplier", "Amount"], keep=False)
    rows = _sample_rows(ledger[is_invoice], 5, rng)
    return rows.assign(Date=rows["Date"] + pd.to_timedelta(rng.integers(1, 5, 5), "D"))


def _plant_bunching(ledger: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return _sample_rows(ledger, 40, rng).assign(Amount=(LIMIT * rng.uniform(0.95, 1, 40)).round(2))


def _plant_splits(ledger: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    rows = _sample_rows(ledger, 5, rng)
    parts = rows.loc[rows.index.repeat(rng.integers(2, 4, 5))]
    return parts.assign(Amount=(LIMIT * rng.uniform(0.55, 0.98, len(parts))).round(2))


def _plant_round_amounts(ledger: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return _sample_rows(ledger, 15, rng).assign(Amount=rng.integers(2, 19, 15) * 500.0)


def _plant_first_digits(ledger: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    amounts = rng.uniform(6, 9, 150) * 10.0 ** rng.choice(4, 150, p=[0.07, 0.43, 0.43, 0.07])
    return _sample_rows(ledger, 150, rng).assign(Amount=amounts.round(2), Card="planted")


def _plant_first_payment(ledger: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    largest = ledger.loc[ledger["Currency"] == "GBP", "Amount"].max()
    return _sample_rows(ledger, 1, rng).assign(Supplier="planted", Amount=round(10 * largest, 2))


def _plant_sudden_payment(ledger: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    amounts = ledger.groupby("Supplier")["Amount"]
    is_usual = (amounts.transform("size") >= 8) & (amounts.transform("median") > 50)
    row = _sample_rows(ledger[is_usual], 1, rng)
    return row.assign(
        Amount=(50 * amounts.transform("median")[row.index]).round(2), Date=ledger["Date"].max()
    )


PLANTERS: dict[str, Callable[[pd.DataFrame, Generator], pd.DataFrame]] = {
    "near_duplicate": _plant_near_duplicates,
    "under_limit": _plant_bunching,
    "split": _plant_splits,
    "round_amount": _plant_round_amounts,
    "first_digit": _plant_first_digits,
    "first_payment": _plant_first_payment,
    "sudden_large": _plant_sudden_payment,
}
"""By check, the function that returns rows to append which it should list."""
