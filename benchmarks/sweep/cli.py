"""Time from starting `coterie` on a CSV file to its exit, so every measurement is a cold start."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

from benchmarks.harness import Rows, measure_time, sample_memory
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
from benchmarks.sweep.tables import get_table_path

INPUT_ERROR_STATUS = 2


def measure_command(arguments: Iterable[object], directory: str | Path | None = None) -> Cost | str:
    command = [sys.executable, "-m", "coterie", *map(str, arguments)]
    with TemporaryFile() as stderr_file:
        process = psutil.Popen(command, cwd=directory, stdout=subprocess.DEVNULL, stderr=stderr_file)
        try:
            with sample_memory(process) as samples:
                seconds, status = measure_time(lambda: process.wait(TIMEOUT_SECONDS), cold_cache=False)
        except psutil.TimeoutExpired:
            process.kill()
            return TIMED_OUT
        if status not in (0, INPUT_ERROR_STATUS):
            stderr_file.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{stderr_file.read().decode()}")
    return REJECTED if status else Cost(seconds, max(samples))


def measure_methods(family: Family) -> Rows:
    for method in family.methods:
        flags = [argument for name, value in family.options.items() for argument in (f"--{name}", value)]
        flags += ["--method", method] * (len(family.methods) > 1)
        flags += ["--clusters", CLUSTER_COUNT] * is_supervised(family, method)
        with TemporaryDirectory() as directory:
            costs = {
                size: measure_command(
                    [family.command, get_table_path(family.table, size), *flags, "-o", "out.csv"], directory
                )
                for size in DISPLAYED_SIZES
            }
        yield build_sweep_row(f"`{method}`", costs, DISPLAYED_SIZES)


def measure_exports() -> Rows:
    from coterie.io.writers.output import FORMATS

    kmeans = ["--method", "kmeans", "--k", CLUSTER_COUNT, "--max-k", CLUSTER_COUNT]
    commands = {
        export_name: (["cluster"], [*kmeans, "-o", f"out.{export_name}"]) for export_name in FORMATS
    } | {
        "report": (["report"], ["-o", "report.html"]),
        "save": (["cluster"], [*kmeans, "--save", "saved.coterie"]),
        "apply": (["apply", "saved.coterie"], ["-o", "out.csv"]),
    }
    costs: dict[str, dict[str, Cost | str]] = {export_name: {} for export_name in commands}
    for size in DISPLAYED_SIZES:
        with TemporaryDirectory() as directory:
            for export_name, (leading_arguments, trailing_arguments) in commands.items():
                costs[export_name][size] = measure_command(
                    [*leading_arguments, get_table_path("plain", size), *trailing_arguments], directory
                )
    for export_name, costs_by_size in costs.items():
        yield build_sweep_row(export_name, costs_by_size, DISPLAYED_SIZES)


CASES = build_cases(measure_methods, measure_exports)
