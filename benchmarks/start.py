"""Start-up latency of the CLI and the dashboard."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.browser import ROOT
from benchmarks.harness import Rows, format_quantity, measure_time
from benchmarks.sweep.tables import get_table_path

RUN_COUNT = 3


SAMPLE = ROOT / "datasets" / "customers.csv"


def time_python(*arguments: object, **environment: str) -> float:
    command = [sys.executable, *map(str, arguments)]
    run = partial(subprocess.run, command, check=True, capture_output=True, env=os.environ | environment)
    return measure_time(run, cold_cache=False)[0]


def measure_median(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(RUN_COUNT))


def measure_commands(data_directory: Path | None) -> Rows:
    from coterie.cli import list_commands

    help_seconds = {
        name: measure_median(partial(time_python, "-m", "coterie", name, "--help"))
        for name in list_commands()
    }
    slowest = max(help_seconds, key=help_seconds.__getitem__)
    times = {
        "`import coterie`": measure_median(partial(time_python, "-c", "import coterie")),
        "`coterie --help`": measure_median(partial(time_python, "-m", "coterie", "--help")),
        f"`coterie {slowest} --help`, the slowest command's": help_seconds[slowest],
        "`coterie inspect`, 1k rows": measure_median(
            partial(time_python, "-m", "coterie", "inspect", get_table_path("plain", "1k"))
        ),
        "`coterie cluster`, on the sample of 1,200 customers": measure_median(
            partial(time_python, "-m", "coterie", "cluster", SAMPLE)
        ),
        "`import pandas`, for scale": measure_median(partial(time_python, "-c", "import pandas")),
    }
    yield from ({"Work": title, "Time": format_quantity(seconds)} for title, seconds in times.items())


def measure_dashboard(data_directory: Path | None) -> Rows:
    from benchmarks.browser import BrowserSession, launch_chromium, start_server

    def time_first_paint(url: str) -> float:
        page = BrowserSession(browser, url).page
        seconds, _ = measure_time(
            lambda: (page.goto(url), page.get_by_role("heading", level=1).wait_for()), False
        )
        page.close()
        return seconds

    def time_startup() -> tuple[float, float, float]:
        with ExitStack() as stack:
            startup_seconds, app = measure_time(lambda: stack.enter_context(start_server()), cold_cache=False)
            return startup_seconds, time_first_paint(app.url), time_first_paint(app.url)

    with launch_chromium() as browser:
        runs = [time_startup() for _ in range(RUN_COUNT)]
    titles = (
        "from the command to a listening server",
        "first paint, first visitor",
        "first paint, next visitor",
    )
    for title, seconds in zip(titles, zip(*runs, strict=True), strict=True):
        yield {"Work": title, "Time": format_quantity(statistics.median(seconds))}


def measure_compilation(data_directory: Path | None) -> Rows:
    """Time each command twice on the sample, starting from an empty Numba cache directory."""
    for command in ("cluster", "anomalies", "reduce --method umap", "reduce --method tsne"):
        name, *flags = command.split()
        with TemporaryDirectory() as directory:
            first, second = (
                time_python("-m", "coterie", name, SAMPLE, *flags, NUMBA_CACHE_DIR=directory)
                for _ in range(2)
            )
        yield {
            "Command": f"`{' '.join(['coterie', name, 'FILE', *flags])}`",
            "First run": format_quantity(first),
            "Second run": format_quantity(second),
            "First over second": format_quantity(first / second, "x"),
        }


CASES = {"commands": measure_commands, "dashboard": measure_dashboard, "compiling": measure_compilation}
