"""Degenerate tables: named edge cases, and random ones generated from a seed."""

import numpy as np
import pandas as pd

ROW_COUNT = 24


def generate_normal(row_count=ROW_COUNT, column_count=4):
    return np.random.default_rng(0).normal(size=(row_count, column_count))


def generate_with_cells(*values):
    table = generate_normal()
    table[: len(values), 1] = values
    return table


def build_named_tables():
    rng = np.random.default_rng(1)
    days = pd.to_datetime(["1700-01-01", "2250-12-31", None, "2024-02-29"])
    return {
        "one row": generate_normal(1),
        "two rows": generate_normal(2),
        "three rows": generate_normal(3, 1),
        "constant": np.ones((ROW_COUNT, 4)),
        "empty": np.full((ROW_COUNT, 4), np.nan),
        "one row differs": generate_normal()[[0] * ROW_COUNT + [1]],
        "two distinct rows": generate_normal()[[0, 1] * ROW_COUNT],
        "categories": rng.choice(["red", "green", "blue"], (ROW_COUNT, 3)),
        "dates and flags": {"day": rng.choice(days, ROW_COUNT), "paid": rng.random(ROW_COUNT) < 0.5},
        "mostly missing": np.where(rng.random((ROW_COUNT, 4)) < 0.8, np.nan, generate_normal()),
        "infinite": generate_with_cells(np.inf, -np.inf),
        "largest floats": generate_with_cells(1.7e308, -1.7e308),
        "one huge value": generate_with_cells(1e99),
        "smallest floats": generate_normal() * 1e-308,
        "more columns than rows": generate_normal(5, 60),
        "spikes": np.eye(6)[[1, 2, 2, 3, 4]],
        "one column": generate_normal(ROW_COUNT, 1),
    }


COLUMN_GENERATORS = [
    lambda rng, row_count: (
        rng.normal(size=row_count) * 10.0 ** rng.choice([0, 0, -320, -160, -90, -20, 20, 99])
    ),
    lambda rng, row_count: rng.normal(size=row_count) + 10.0 ** rng.choice([9, 15, 16]),
    lambda rng, row_count: rng.lognormal(0, rng.choice([1, 30]), row_count),
    lambda rng, row_count: rng.integers(rng.choice([2, 5, 2**62]), size=row_count),
    lambda rng, row_count: np.where(
        rng.random(row_count) < 0.9, 0, rng.choice([1, -1e-300, 1e60, np.inf], row_count)
    ),
    lambda rng, row_count: np.arange(row_count) / 3,
    lambda rng, row_count: np.full(row_count, rng.choice([0.0, 0.1])),
    lambda rng, row_count: rng.random(row_count) < rng.random(),
    lambda rng, row_count: rng.choice(
        ["red", "green", "(other)", "(blank)", " "][: rng.integers(2, 6)], row_count
    ),
    lambda rng, row_count: [f"kind {level}" for level in rng.zipf(1.5, row_count)],
    lambda rng, row_count: [
        " ".join(rng.choice(["late", "box", "the", "?", "fine"], 5)) for _ in range(row_count)
    ],
    lambda rng, row_count: (
        np.datetime64("2024-01-01", "s") + rng.integers(10 ** rng.integers(1, 11), size=row_count)
    ),
]


def generate_table(seed):
    """Return a table with random column types, size, missing values and duplicate rows."""
    rng = np.random.default_rng(seed)
    row_count = rng.choice([2, 3, 4, 6, 12, 30, 45])
    table = pd.DataFrame(
        {f"v{index}": rng.choice(COLUMN_GENERATORS)(rng, row_count) for index in range(rng.integers(1, 8))}
    )
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0, 0.1, 0.6]))
    return table.iloc[rng.integers(row_count, size=2 * row_count)] if rng.random() < 0.3 else table
