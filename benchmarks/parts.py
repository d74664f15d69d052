"""k-means over a table in Parquet parts, on two local Dask workers capped at 1 GB each."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from distributed import Client
from pyarrow import dataset

import coterie
from benchmarks.harness import Rows, format_quantity, measure_time, sample_memory
from coterie.distributed.scheduling import start_local_cluster

ROWS_PER_PART, COLUMN_COUNT, GROUP_COUNT = 250_000, 10, 8


def write_parts(directory: Path, part_count: int) -> None:
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 3, (GROUP_COUNT, COLUMN_COUNT))
    for part_index in range(part_count):
        values = centres[rng.integers(GROUP_COUNT, size=ROWS_PER_PART)] + rng.normal(
            size=(ROWS_PER_PART, COLUMN_COUNT)
        )
        frame = pd.DataFrame(values).add_prefix("x")
        # Directory n holds 5M rows, so that a glob can pick 5M, 10M or 20M.
        (directory / str(part_index // 20)).mkdir(exist_ok=True)
        frame.to_parquet(directory / str(part_index // 20) / f"{part_index}.parquet", use_dictionary=False)


def measure_scaling(data_directory: Path | None) -> Rows:
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        start_local_cluster(2, "1GB") as cluster,
        Client(cluster) as client,
    ):
        directory, options = Path(temporary_directory), {"scheduler": client, "k": GROUP_COUNT}
        write_parts(directory, 80)
        coterie.cluster_parts(directory / "0" / "[01].parquet", None, "kmeans", **options)
        pids = sorted(client.run(lambda: psutil.Process().pid).values())
        for pattern in ("0", "[01]", "[0-3]"):
            parts, output_directory = directory / pattern / "*.parquet", directory / f"out {len(pattern)}"
            with (
                sample_memory(psutil.Process(pids[0])) as first_samples,
                sample_memory(psutil.Process(pids[1])) as second_samples,
            ):
                seconds, run = measure_time(
                    partial(coterie.cluster_parts, parts, output_directory, "kmeans", **options)
                )
            assert dataset.dataset(output_directory).count_rows() == run.rows == sum(run.sizes)
            assert sorted(client.run(lambda: psutil.Process().pid).values()) == pids, "a worker was restarted"
            peak = format_quantity(max(first_samples + second_samples), "MB")
            yield {"Rows": f"{run.rows:,}", "Time": format_quantity(seconds), "Peak memory of a worker": peak}


CASES = {"scaling": measure_scaling}
