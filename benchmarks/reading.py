"""Reading and exporting, compared with pandas, and the scanner compared with pyarrow.csv."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy import sparse

import coterie
from benchmarks.harness import (
    Row,
    Rows,
    build_comparison_row,
    build_cost_row,
    measure_in_subprocess,
    measure_time,
)
from coterie.io.writers.output import write_table
from coterie.tables.export import append_columns

REPEAT_COUNT = 5


def generate_measurements(row_count: int, column_count: int, decimals: int | None) -> dict[str, np.ndarray]:
    values = np.random.default_rng(0).normal(50, 20, (column_count, row_count))
    return {f"m{index}": row if decimals is None else row.round(decimals) for index, row in enumerate(values)}


def generate_customers(row_count: int) -> dict[str, object]:
    rng = np.random.default_rng(0)
    towns = pa.array([f"Town {number}" for number in range(40)])
    return {
        "customer_id": np.arange(row_count),
        "joined": np.datetime64("2020-01-01") + rng.integers(0, 1500, row_count),
        **{f"town{index}": towns.take(rng.integers(0, 40, row_count)) for index in range(4)},
        **{f"count{index}": rng.poisson(30, row_count) for index in range(6)},
        **generate_measurements(row_count, 8, 2),
    }


TABLES: dict[str, Callable[[], dict]] = {
    "1M x 20, 17 digits": lambda: generate_measurements(1_000_000, 20, None),
    "1M x 20, 4 decimals": lambda: generate_measurements(1_000_000, 20, 4),
    "1M x 20, mixed columns": lambda: generate_customers(1_000_000),
    "60 x 20,000": lambda: generate_measurements(60, 20_000, 4),
}


def write_csv(columns: dict, path: Path, separator: str = ",") -> None:
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(delimiter=separator, quoting_style="none"))


def measure_medians(path: Path, read_peer: Callable[[], object], peer: str) -> tuple[float, str, float]:
    """Time Coterie and `read_peer` alternately, and discard the first run of each."""
    readers = [lambda: coterie.read(path), read_peer]
    seconds = [[measure_time(reader)[0] for reader in readers] for _ in range(1 + REPEAT_COUNT)]
    coterie_seconds, peer_seconds = np.median(seconds[1:], axis=0)
    return coterie_seconds, peer, peer_seconds


def compare_with_pandas(title: str, path: Path, **options: object) -> Row:
    return build_comparison_row(
        f"read {title}", *measure_medians(path, lambda: pd.read_csv(path, **options), "pandas")
    )


def compare_with_arrow(title: str, path: Path) -> Row:
    """Time the same read with the scanner and with pyarrow.csv instead of it."""

    def read_with_arrow() -> None:
        with patch("coterie.io.formats.delimited._scan_cells", return_value=None):
            coterie.read(path)

    return build_comparison_row(f"scan {title}", *measure_medians(path, read_with_arrow, "pyarrow.csv"))


def measure_files(data_directory: Path | None) -> Rows:
    with tempfile.TemporaryDirectory() as directory:
        path, output_path = Path(directory, "table.csv"), Path(directory, "out.csv")
        for title, generate_table in TABLES.items():
            write_csv(generate_table(), path)
            yield compare_with_pandas(title, path)
            yield compare_with_arrow(title, path)
        write_csv(generate_customers(1_000_000), path)
        dtype_options = {
            "parse_dates": ["joined"],
            "dtype": {f"town{index}": "category" for index in range(4)},
        }
        yield compare_with_pandas(
            "the mixed columns, with pandas told of dates and categories", path, **dtype_options
        )
        write_csv(generate_measurements(1_000_000, 20, 4), path, ";")
        path.write_bytes(path.read_bytes().replace(b".", b","))
        yield compare_with_pandas("1M x 20, decimal commas", path, sep=";", decimal=",")

        write_csv(generate_measurements(1_000_000, 10, 4), path)
        table, frame, labels = coterie.read(path), pd.read_csv(path), np.arange(1_000_000) % 5
        coterie_seconds = measure_time(
            lambda: write_table(append_columns(table, {"cluster": labels}), output_path)
        )[0]
        peer_seconds = measure_time(lambda: frame.assign(cluster=labels).to_csv(output_path, index=False))[0]
        yield build_comparison_row(
            "write 1M x 10 with labels to CSV", coterie_seconds, "pandas", peer_seconds
        )


def generate_counts(row_count: int, column_count: int, entries_per_row: int) -> sparse.csr_array:
    rng, entry_count = np.random.default_rng(0), row_count * entries_per_row
    indices = rng.integers(column_count, size=entry_count, dtype=np.int32)
    offsets = np.arange(0, entry_count + 1, entries_per_row, dtype=np.int32)
    return sparse.csr_array((np.ones(entry_count, np.float32), indices, offsets), (row_count, column_count))


def measure_sparse(data_directory: Path | None) -> Rows:
    seconds, megabytes, _ = measure_in_subprocess(
        lambda: len(coterie.read(generate_counts(100_000, 20_000, 200)).frame)
    )
    yield build_cost_row("generate and reduce a sparse 100,000 x 20,000, 1% filled", seconds, megabytes)


CASES = {"files": measure_files, "sparse": measure_sparse}
