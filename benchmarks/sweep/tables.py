"""The sweep's tables: skewed, with missing values and duplicates, from seeds that no default was tuned on."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

WIDE = "60 x 20,000"
SIZES = {"1k": 1000, "100k": 100_000, WIDE: 60, "1M": 1_000_000}
"""Row counts by ascending memory use: one process runs them in order, and retains some freed memory."""
WIDE_COLUMNS, SEED, GROUP_COUNT = 20_000, 4711, 6
LABEL, MAX_LABELS = "segment", 100


def generate_customers(row_count: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Generate six unequal groups in six numbers, two categories and a date, with 5% duplicate rows."""
    centres, region_cdfs = (
        rng.normal(size=(GROUP_COUNT, 6)),
        rng.dirichlet(np.ones(5), GROUP_COUNT).cumsum(axis=1),
    )
    group = rng.choice(GROUP_COUNT, row_count, p=[0.35, 0.25, 0.18, 0.12, 0.08, 0.02])
    latent = (centres[group] + rng.standard_t(8, (row_count, 6)) / 2).T
    region = (rng.random(row_count)[:, None] > region_cdfs[group, :-1]).sum(axis=1)
    frame = pd.DataFrame(
        {
            "age": np.clip(45 + 10 * latent[0], 18, 95).astype(int),
            "income": np.where(rng.random(row_count) < 0.03, np.nan, np.exp(10.5 + latent[1] / 2).round(-2)),
            "spend": np.exp(5 + latent[2]).round(2),
            "visits": rng.poisson(np.exp(1.5 + latent[3] / 2)),
            "balance": (900 * latent[4] + 400 * latent[2]).round(2),
            "discount": np.clip(latent[5] / 8, 0, 0.9).round(2),
            "region": pd.array(["North", "South", "East", "West", "Abroad"], "str").take(region),
            "channel": pd.array(["web", "shop", "phone"], "str").take(
                rng.choice(3, row_count, p=[0.6, 0.3, 0.1])
            ),
            "joined": np.datetime64("2018-01-01") + rng.integers(2500, size=row_count),
        }
    )
    source_rows = np.where(
        rng.random(row_count) < 0.05, rng.zipf(1.5, row_count) % row_count, np.arange(row_count)
    )
    frame = frame.take(source_rows).reset_index(drop=True)
    frame.insert(0, "customer_id", rng.permutation(row_count) + 10_000_000)
    return frame, group[source_rows]


def generate_genes(row_count: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Generate long-tailed levels, a tenth of which differ between three groups of samples."""
    group = rng.integers(3, size=row_count)
    effects = rng.normal(size=(3, WIDE_COLUMNS)) * (rng.random(WIDE_COLUMNS) < 0.1)
    logs = rng.normal(2, 1.5, WIDE_COLUMNS) + effects[group] + rng.normal(0, 0.5, (row_count, WIDE_COLUMNS))
    frame = pd.DataFrame(np.exp(logs).round(2)).add_prefix("gene_")
    return pd.concat(
        [pd.Series([f"S{row}" for row in range(row_count)], name="sample_id"), frame], axis=1
    ), group


def generate_plain(row_count: int, is_wide: bool, rng: np.random.Generator) -> pd.DataFrame:
    return (generate_genes if is_wide else generate_customers)(row_count, rng)[0]


def generate_labelled(row_count: int, is_wide: bool, rng: np.random.Generator) -> pd.DataFrame:
    frame, group = (generate_genes if is_wide else generate_customers)(row_count, rng)
    labels = pd.Series(group[: min(MAX_LABELS, row_count // 4)], name=LABEL).map("kind {}".format)
    return pd.concat([frame, labels], axis=1)


def generate_orders(row_count: int, is_wide: bool, rng: np.random.Generator) -> pd.DataFrame:
    """Generate order lines over 3,000 long-tailed products or, if `is_wide`, a 0/1 column per product."""
    if is_wide:
        flags = rng.random((row_count, WIDE_COLUMNS)) < rng.beta(0.5, 50, WIDE_COLUMNS)
        return pd.DataFrame(flags.astype(int)).add_prefix("product_")
    order = np.cumsum(rng.random(row_count) < 0.2)
    product = (rng.pareto(0.7, row_count) * 30 % 3000).astype(int)
    paired_indices = np.flatnonzero(rng.random(row_count - 1) < 0.15)
    product[paired_indices + 1] = product[paired_indices] ^ 1
    names = pd.array([f"Product {number}" for number in range(3000)], "str")
    customer = rng.integers(row_count // 25, size=order[-1] + 1)[order]
    return pd.DataFrame(
        {"order_id": order + 500_000, "customer_id": customer, "product": names.take(product)}
    )


def generate_series(row_count: int, is_wide: bool, rng: np.random.Generator) -> pd.DataFrame:
    """Generate a shifted, scaled, noisy peak, ramp or wave per row, of 24 steps unless `is_wide`."""
    step_count = WIDE_COLUMNS if is_wide else 24
    time = np.linspace(0, 1, step_count) + rng.uniform(-0.1, 0.1, (row_count, 1))
    shapes = [np.exp(-(((time - 0.5) / 0.12) ** 2)), time, 0.5 + np.sin(4 * np.pi * time) / 2]
    values = np.choose(rng.integers(3, size=(row_count, 1)), shapes) + rng.normal(1, 0.15, time.shape)
    return pd.DataFrame((values * rng.lognormal(3, 1, (row_count, 1))).round(1)).add_prefix("t")


GENERATORS = {
    "plain": generate_plain,
    "labelled": generate_labelled,
    "orders": generate_orders,
    "series": generate_series,
}


@cache
def _get_temporary_directory() -> TemporaryDirectory:
    return TemporaryDirectory()


@cache
def get_table_path(kind: str, size: str, suffix: str = "csv") -> Path:
    """Return the path of a table, which is written on first use and deleted at exit."""
    frame = GENERATORS[kind](SIZES[size], size == WIDE, np.random.default_rng(SEED))
    table = pa.Table.from_pandas(frame, preserve_index=False)
    path = Path(_get_temporary_directory().name, f"{kind}-{SIZES[size]}.{suffix}")
    if suffix == "parquet":
        parquet.write_table(table, path)
        return path
    fields = [field.with_type(pa.date32()) if field.name == "joined" else field for field in table.schema]
    csv.write_csv(table.cast(pa.schema(fields)), path, csv.WriteOptions(quoting_style="none"))
    return path
