"""How often the checks on payments list rows by chance, what they find, and what they cost."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import coterie
from benchmarks.harness import Rows, build_cost_row, measure_in_subprocess
from benchmarks.ledgers import KINDS, LIMIT, PLANTERS, generate_ledger
from coterie.methods.checks.families.payments import Payments

SEED_COUNT = 10


def list_checked_rows(ledger: pd.DataFrame, limit: float | None = None) -> dict[str, np.ndarray]:
    """Return the positions that each check lists, without fitting a detector."""
    table, family = coterie.read(ledger), Payments()
    state = family.fit(table, {"limit": limit})
    if state is None:
        raise ValueError("ledger was not recognised as payments")
    return {
        check: outcome.hits["row"].to_numpy() for check, outcome in family.run_checks(table, state).items()
    }


def measure_false_positives(data_directory: Path | None) -> Rows:
    for kind in KINDS:
        outcomes = []
        for row_count, day_count, seed in product((300, 5000), (31, 365), range(SEED_COUNT)):
            rng = np.random.default_rng([KINDS.index(kind), row_count, day_count, seed])
            rows = list_checked_rows(
                generate_ledger(kind, row_count, day_count, rng), 1000 if seed % 2 else None
            )
            outcomes.append({check: len(rows[check]) > 0 for check in PLANTERS})
        counts = {f"`{check}`": str(count) for check, count in pd.DataFrame(outcomes).sum().items()}
        yield {f"Of {len(outcomes)} ledgers": kind} | counts


def measure_recall(data_directory: Path | None) -> Rows:
    for kind, (row_count, day_count) in product(
        ("invoices", "mixed"), ((1000, 365), (5000, 31), (5000, 365))
    ):
        recalls = {}
        for check, plant_rows in PLANTERS.items():
            shares = []
            for seed in range(SEED_COUNT):
                rng = np.random.default_rng([row_count, day_count, seed])
                clean = generate_ledger(kind, row_count, day_count, rng)
                ledger = pd.concat([clean, plant_rows(clean, rng)], ignore_index=True)
                rows = list_checked_rows(ledger, LIMIT if check == "split" else None)[check]
                shares.append(np.isin(np.arange(len(clean), len(ledger)), rows).mean())
            recalls[f"`{check}`"] = f"{np.mean(shares):.0%}"
        yield {"Ledger": f"{kind}, {row_count:,} rows in {day_count} days"} | recalls


def measure_cost(data_directory: Path | None) -> Rows:
    for row_count in (100_000, 1_000_000):
        seconds, megabytes, _ = measure_in_subprocess(
            lambda row_count=row_count: len(  # type: ignore[misc]
                list_checked_rows(generate_ledger("mixed", row_count, 365, np.random.default_rng(0)), LIMIT)
            )
        )
        yield build_cost_row(f"Generating, reading and checking {row_count:,} payments", seconds, megabytes)


CASES = {"clean": measure_false_positives, "planted": measure_recall, "cost": measure_cost}
