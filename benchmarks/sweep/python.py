"""Time from a DataFrame to the export table. Each method runs in its own process."""

import gc
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import psutil
import pyarrow as pa

import coterie
from benchmarks.harness import Row, Rows, clear_cache, get_rss_megabytes, measure_time, sample_memory
from benchmarks.sweep.jobs import (
    CLUSTER_COUNT,
    DISPLAYED_SIZES,
    REJECTED,
    TIMED_OUT,
    TIMEOUT_SECONDS,
    Cost,
    Family,
    build_cases,
    build_sweep_row,
    is_supervised,
)
from benchmarks.sweep.tables import SIZES, get_table_path

Job = Callable[[pd.DataFrame, Path], Callable[[], Any]]
"""Takes the table and a directory, runs the untimed setup, and returns the function to time."""
COLD_START = "First call, 1k"


def measure_job(name: str, table: str, job: Job) -> Row:
    costs: dict[str, Cost | str] = {}
    # Not loky's executor, which replaces a process whose memory has grown.
    pool = ProcessPoolExecutor(1, get_context("spawn"))
    process, baseline_megabytes = psutil.Process(pool.submit(os.getpid).result()), 0.0
    for heading, size in [(COLD_START, "1k"), *zip(SIZES, SIZES, strict=True)]:
        path = get_table_path(table, size, "parquet")
        try:
            with sample_memory(process) as samples:
                seconds = pool.submit(_time_job, job, path).result(TIMEOUT_SECONDS)
            costs[heading] = Cost(seconds, max(samples) - baseline_megabytes)
        except coterie.InputError:
            costs[heading] = REJECTED
        except TimeoutError:
            costs[heading] = TIMED_OUT
            process.kill()
            break
        pool.submit(_release_memory).result()
        baseline_megabytes = baseline_megabytes or get_rss_megabytes(process)
    pool.shutdown()
    return build_sweep_row(name, costs, [COLD_START, *DISPLAYED_SIZES])


def _time_job(job: Job, path: Path) -> float:
    with TemporaryDirectory() as directory:
        return measure_time(job(pd.read_parquet(path), Path(directory)), cold_cache=False)[0]


def _release_memory() -> None:
    clear_cache()
    gc.collect()
    pa.default_memory_pool().release_unused()


def _prepare_analysis(
    function: str, options: Mapping[str, Any], frame: pd.DataFrame, directory: Path
) -> Callable:
    return lambda: getattr(coterie, function)(frame, **options).build_export()


def build_job(family: Family, method: str) -> Job:
    options = {**family.options, **({"method": method} if len(family.methods) > 1 else {})}
    if is_supervised(family, method):
        options["clusters"] = {"k": CLUSTER_COUNT, "max_k": CLUSTER_COUNT}
    return partial(_prepare_analysis, family.function, options)


def measure_methods(family: Family) -> Rows:
    for method in family.methods:
        yield measure_job(f"`{method}`", family.table, build_job(family, method))


def _prepare_export(export_name: str, frame: pd.DataFrame, directory: Path) -> Callable:
    if export_name == "report":
        return lambda: coterie.report(frame).export(directory / "report.html")
    result, saved = (
        coterie.cluster(frame, "kmeans", k=CLUSTER_COUNT, max_k=CLUSTER_COUNT),
        directory / "saved.coterie",
    )
    if export_name == "script":
        return lambda: result.script
    if export_name == "save":
        return lambda: result.save(saved)
    if export_name == "apply":
        result.save(saved)
        clear_cache()
        return lambda: ((applied := coterie.load(saved).apply(frame)).build_export(), applied.drift)
    return lambda: result.export(directory / f"out.{export_name}")


def measure_exports() -> Rows:
    from coterie.io.writers.output import FORMATS

    for export_name in (*FORMATS, "report", "script", "save", "apply"):
        yield measure_job(export_name, "plain", partial(_prepare_export, export_name))


CASES = build_cases(measure_methods, measure_exports)
