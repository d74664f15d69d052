"""Time and memory measurement, and result rows, shared by all benchmarks."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from loky import ProcessPoolExecutor

Row = dict[str, str]
Rows = Iterator[Row | str]
"""What a case yields: table rows, which map headings to cells, and paragraphs."""
Case = Callable[[Path | None], Rows]

REAL_PREFIXES = ("real_", "uci_", "wide_", "other_iris")
"""How the names of real tables start, in the data's `cluster` directory."""
SAMPLE_INTERVAL_SECONDS = 0.02
# Listing a process's children reads every process on the machine, which would slow the timed function.
SAMPLES_PER_CHILD_SCAN = 25


class MissingDataError(Exception):
    """The case reads public data, and --data was not given."""


def require_data_directory(data_directory: Path | None) -> Path:
    if data_directory is None:
        raise MissingDataError
    return data_directory


def generate_mixture(
    row_count: int, column_count: int = 10, group_count: int = 8, seed: int = 0
) -> np.ndarray:
    """Generate overlapping Gaussian groups of unequal size and spread."""
    rng = np.random.default_rng(seed)
    group = rng.choice(group_count, row_count, p=rng.dirichlet(np.full(group_count, 5.0)))
    spread = rng.uniform(0.7, 1.5, (group_count, column_count))
    return (
        rng.normal(0, 3, (group_count, column_count))[group]
        + rng.normal(size=(row_count, column_count)) * spread[group]
    )


def clear_cache() -> None:
    from coterie.api.inputs import CACHE

    CACHE.evict_owner("")


def measure_time[T](function: Callable[[], T], cold_cache: bool = True) -> tuple[float, T]:
    """Return the elapsed seconds and the result. `cold_cache` clears Coterie's cache first."""
    if cold_cache:
        clear_cache()
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


@contextmanager
def sample_memory(process: psutil.Process) -> Iterator[list[float]]:
    """Yield a list that collects the RSS of `process` and its descendants, in MB, while the block runs."""
    samples: list[float] = []
    stop = threading.Event()

    def collect_samples() -> None:
        process_tree = [process]
        for sample_index in count():
            with suppress(psutil.NoSuchProcess):
                if sample_index % SAMPLES_PER_CHILD_SCAN == 0:
                    process_tree = [process, *process.children(recursive=True)]
            samples.append(sum(map(get_rss_megabytes, process_tree)))
            if stop.wait(SAMPLE_INTERVAL_SECONDS):
                return

    sampler = threading.Thread(target=collect_samples)
    sampler.start()
    try:
        yield samples
    finally:
        stop.set()
        sampler.join()


def get_rss_megabytes(process: psutil.Process) -> float:
    """Return the resident set size of `process`, or 0 if it has exited."""
    try:
        return process.memory_info().rss / 1e6
    except psutil.NoSuchProcess:
        return 0.0


def measure_in_subprocess[T](
    function: Callable[[], T], warm_up: Callable[[], Any] = lambda: None
) -> tuple[float, float, T]:
    """Run `function` in a new process. Return seconds, peak megabytes (imports included) and the result."""
    with ProcessPoolExecutor(1) as pool:
        process = psutil.Process(pool.submit(lambda: (warm_up(), psutil.Process().pid)[1]).result())
        with sample_memory(process) as samples:
            seconds, result = pool.submit(lambda: measure_time(function, cold_cache=False)).result()
    return seconds, max(samples), result


def format_quantity(value: float, unit: str = "s") -> str:
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"
    return digits + ("" if unit == "x" else " ") + unit


def build_comparison_row(
    title: str, value: float, peer: str, peer_value: float, unit: str = "s", note: str = ""
) -> Row:
    """Build a row whose ratio is above 1 if Coterie is better. A ratio below 1 is never rounded up to 1."""
    return {
        "Work": title,
        "Coterie": format_quantity(value, unit),
        "Peer": f"{peer}: {format_quantity(peer_value, unit)}",
        "Ratio": format_quantity(
            min(peer_value / value, 0.99) if peer_value < value else peer_value / value, "x"
        ),
        "Notes": note,
    }


def build_cost_row(title: str, seconds: float, megabytes: float, note: str = "") -> Row:
    """Build the row of a measurement that has no peer."""
    return {
        "Work": title,
        "Time": format_quantity(seconds),
        "Peak memory": format_quantity(megabytes, "MB"),
        "Notes": note,
    }


def format_score_rows(scores: pd.DataFrame, heading: str, format_spec: str = ".3f") -> Rows:
    for name, cells in scores.iterrows():
        yield {heading: str(name)} | {
            str(column): format(cell, format_spec) for column, cell in cells.items()
        }
