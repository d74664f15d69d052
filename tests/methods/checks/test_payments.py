import numpy as np
import pandas as pd
import pytest

import coterie
from benchmarks.auditing import list_checked_rows
from benchmarks.ledgers import KINDS, LIMIT, PLANTERS, generate_ledger
from coterie.methods.checks.families.payments import Payments
from coterie.methods.checks.payments.columns import recognise_columns


def build_ledger(*lines):
    frame = pd.DataFrame(lines, columns=["Date", "Card", "Supplier", "Amount", "Currency"])
    return frame.assign(Date=pd.Timestamp("2025-03-01") + pd.to_timedelta(frame["Date"], "D"))


def run_checks(frame, limit=None):
    table = coterie.read(frame)
    return Payments().run_checks(table, Payments().fit(table, {"limit": limit}))


@pytest.mark.parametrize("kind", KINDS)
def test_clean_ledger_has_only_the_duplicates_that_pandas_counts(kind):
    ledger = generate_ledger(kind, 1200, 90, np.random.default_rng(0))
    rows = list_checked_rows(ledger, 1000)
    assert sorted(rows.pop("duplicate")) == np.flatnonzero(ledger.duplicated(keep=False)).tolist()
    assert [check for check in rows if len(rows[check])] == []


@pytest.mark.parametrize("check", PLANTERS)
def test_planted_rows_are_listed_in_any_row_order(check):
    rng = np.random.default_rng(1)
    clean = generate_ledger("invoices", 2000, 365, rng)
    ledger = pd.concat([clean, PLANTERS[check](clean, rng)], ignore_index=True).sample(frac=1, random_state=0)
    rows = ledger.index[list_checked_rows(ledger, LIMIT if check == "split" else None)[check]]
    assert (rows >= len(clean)).sum() >= 0.6 * (len(ledger) - len(clean))
    assert (rows >= len(clean)).mean() >= 0.5


def test_a_refund_offsets_one_later_or_simultaneous_repeat_in_its_currency():
    ledger = build_ledger(
        *[(5, "a", "Acme", 100.0, "GBP")] * 3,
        (1, "a", "Acme", -100.0, "GBP"),
        (9, "a", "Acme", -100.0, "GBP"),
        (9, "a", "Acme", -100.0, "EUR"),
        (5, "a", "Acme", 100.0, "EUR"),
        (5, "b", "Acme", 100.0, "GBP"),
    )
    for sign in (1, -1):
        hits = run_checks(ledger.assign(Amount=sign * ledger["Amount"]))["duplicate"].hits
        assert (hits["row"].tolist(), sorted(hits["amount"])) == ([0, 1, 2], [0, 0, 100])
        assert hits["reason"].str.endswith("refunded in row 5").sum() == 1


def test_near_duplicates_span_spellings_payers_and_subscriptions():
    ledger = build_ledger(
        (0, "a", "Acme Ltd", 4321.57, "GBP"),
        (2, "a", "ACME", 4321.57, "GBP"),
        (3, "a", "Bolt", 8765.43, "GBP"),
        (3, "b", "Bolt", 8765.43, "GBP"),
        *[(day, "a", "Stream", 9.99, "GBP") for day in (92, *range(0, 360, 30))],
        *[(day, "a", "Cafe", 4.5, "GBP") for day in (0, 1)],
    )
    hits = run_checks(ledger)["near_duplicate"].hits
    assert hits.set_index("row")["amount"].to_dict() == {0: 0, 1: 4321.57, 2: 0, 3: 8765.43, 8: 0, 4: 9.99}


def test_chance_matches_at_a_busy_payee_do_not_hide_near_duplicates_elsewhere():
    rng = np.random.default_rng(0)
    amounts = rng.uniform(100, 200, 400).round(2)
    ledger = build_ledger(
        (0, "a", "Acme", 143.57, "GBP"),
        (2, "a", "Acme", 143.57, "GBP"),
        (9, "a", "Bolt", 187.61, "GBP"),
        (10, "a", "Bolt", 187.61, "GBP"),
        *[(int(rng.integers(31)), "a", "Market", amount, "GBP") for amount in amounts],
    )
    assert sorted(run_checks(ledger)["near_duplicate"].hits["row"]) == [0, 1, 2, 3]


def test_one_payer_who_splits_habitually_is_listed_among_busy_ones():
    rng = np.random.default_rng(0)
    busy = [(rng.integers(200), "a", "Hotel", rng.uniform(500, 999), "GBP") for _ in range(400)]
    split = [(day, "b", "Acme", rng.uniform(600, 999), "GBP") for day in range(0, 200, 25) for _ in range(2)]
    assert sorted(run_checks(build_ledger(*busy, *split), 1000)["split"].hits["row"]) == [*range(400, 416)]


def test_a_reporting_floor_is_no_departure_from_benfords_law():
    ledger = generate_ledger("invoices", 8000, 365, np.random.default_rng(0))
    assert run_checks(ledger[ledger["Amount"] >= 500])["first_digit"].hits.empty


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Amount", "Currency"], ("Amount", "Currency")),
        (["Original amount", "Original currency", "Billing amount"], ("Billing amount", None)),
        (["Amount", "Currency", "Amount GBP"], ("Amount GBP", None)),
        (["VAT amount", "Invoice total", "Currency"], ("Invoice total", "Currency")),
        (["Temperature", "Days to pay"], None),
    ],
)
def test_amount_and_currency_are_paired(names, expected):
    frame = generate_ledger("currencies", 200, 30, np.random.default_rng(0))
    columns = {name: frame["Currency" if "urrency" in name else "Amount"] for name in names}
    found = recognise_columns(coterie.read(frame[["Date", "Supplier"]].assign(**columns)), {})
    assert (found and (found["amount"], found["currency"])) == expected


@pytest.mark.parametrize(
    "change",
    [
        {"Amount": 0.0},
        {"Amount": lambda frame: frame["Amount"].where(frame.index < 2)},
        {"Date": lambda frame: frame["Date"].where(frame["Amount"] < 0)},
        {"Date": lambda frame: frame["Date"].dt.tz_localize("Asia/Tokyo")},
        {"Currency": None, "Card": None},
    ],
)
def test_degenerate_new_rows_list_at_most_duplicates(change):
    ledger = generate_ledger("invoices", 60, 30, np.random.default_rng(0))
    state = Payments().fit(coterie.read(ledger), {"limit": 500})
    outcomes = Payments().run_checks(coterie.read(ledger.assign(**change)), state)
    assert {check for check, outcome in outcomes.items() if len(outcome.hits)} <= {"duplicate"}


def test_readings_by_device_vendor_are_no_payments():
    ledger = generate_ledger("invoices", 300, 30, np.random.default_rng(0))
    frame = ledger[["Date", "Supplier"]].assign(Value=ledger["Amount"])
    assert recognise_columns(coterie.read(frame), {})["amount"] == "Value"
    assert recognise_columns(coterie.read(frame.assign(Supplier=["a", "b", "c"] * 100)), {}) is None
