"""The dashboard in Chromium. Each family gets a new server, and each size a new session."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Browser, TimeoutError

from benchmarks.browser import BrowserSession, Server, launch_chromium, start_server
from benchmarks.harness import Rows, measure_time, sample_memory
from benchmarks.sweep.jobs import (
    DISPLAYED_SIZES,
    TIMED_OUT,
    TIMEOUT_SECONDS,
    Cost,
    Family,
    build_cases,
    build_sweep_row,
)
from benchmarks.sweep.tables import SIZES, WIDE, get_table_path

PAGES = {
    "cluster": ("Cluster", "Download labels"),
    "reduce": ("Reduce", "Coordinates"),
    "anomalies": ("Anomalies", "Download scores"),
    "rules": ("Rules", "Download rules"),
    "recommend": ("Recommend", "Download all lists"),
    "series": ("Series", "Download labels"),
    "label": ("Label", "Download labels"),
}
"""By command: the page, and a button that appears only once the result is ready."""
COLD_START = "New server, 1k"
POLL_SECONDS, IDLE_CPU_FRACTION = 0.4, 0.15


@dataclass(frozen=True)
class Dashboard:
    browser: Browser
    app: Server

    @contextmanager
    def open_session(self, page: str) -> Iterator[BrowserSession]:
        session = BrowserSession(self.browser, self.app.url)
        session.page.set_default_timeout(1000 * TIMEOUT_SECONDS)
        session.open_page(page)
        yield session
        session.page.context.close()

    def measure_cost(self, action: Callable[[], object]) -> Cost | str:
        try:
            with sample_memory(self.app.process) as samples:
                seconds, _ = measure_time(action, cold_cache=False)
        except TimeoutError:
            return TIMED_OUT
        return Cost(seconds, max(samples))

    def wait_until_idle(self) -> None:
        """Wait for background jobs to end, so that they do not affect the next measurement."""
        previous = -1.0
        while abs((current := self._get_cpu_seconds()) - previous) > IDLE_CPU_FRACTION * POLL_SECONDS:
            previous = current
            time.sleep(POLL_SECONDS)

    def _get_cpu_seconds(self) -> float:
        seconds = 0.0
        for process in (self.app.process, *self.app.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:2])
        return seconds


@contextmanager
def start_dashboard() -> Iterator[Dashboard]:
    with launch_chromium() as browser, start_server() as app:
        yield Dashboard(browser, app)


def wait_for_result(session: BrowserSession, button: str, action: Callable[[], object]) -> None:
    action()
    session.wait_until_idle()
    session.page.get_by_role("button", name=button).locator("visible=true").first.wait_for()


def measure_methods(family: Family) -> Rows:
    (page, button), (default, *other_methods) = PAGES[family.command], family.methods
    costs: dict[str, dict[str, Cost | str]] = defaultdict(dict)
    with start_dashboard() as dashboard:
        for heading, size in [(COLD_START, "1k"), *zip(SIZES, SIZES, strict=True)]:
            path = get_table_path(family.table, size)
            with dashboard.open_session(page) as session:
                upload = partial(session.upload_file, path)
                costs[default][heading] = dashboard.measure_cost(
                    partial(wait_for_result, session, button, upload)
                )
                for method in other_methods if heading != COLD_START else ():
                    dashboard.wait_until_idle()
                    title = re.compile(f"^{re.escape(family.methods[method])}( · |$)")
                    select_method = partial(session.click_option, "Method", title)
                    costs[method][heading] = dashboard.measure_cost(
                        partial(wait_for_result, session, button, select_method)
                    )
            dashboard.wait_until_idle()
    for method, costs_by_size in costs.items():
        yield build_sweep_row(f"`{method}`", costs_by_size, [COLD_START, *DISPLAYED_SIZES])


def _iterate_exports(
    session: BrowserSession, size: str, directory: Path
) -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield each export's name and action, in an order that one session can follow from the Cluster page."""
    from coterie.io.writers.output import FORMATS

    for format in FORMATS:
        # A sheet cannot hold the wide table.
        if (format, size) != ("xlsx", WIDE):
            session.select_option("File format", format)
            yield format, lambda: session.download_file("Download labels", directory)
    session.select_option("File format", "csv")

    def save_analysis() -> None:
        session.page.get_by_text("Save analysis").first.click()
        session.download_file("Download analysis", directory).rename(directory / "saved.coterie")

    def apply_analysis() -> None:
        session.upload_file(directory / "saved.coterie")
        session.page.get_by_text("A saved analysis", exact=True).wait_for(state="detached")
        session.click_button(f"Use {get_table_path('plain', size).name}")
        session.download_file("Download rows", directory)

    yield "save", save_analysis
    yield (
        "report",
        lambda: (session.navigate_to("Report"), session.download_file("Download report", directory)),
    )
    yield "script", lambda: session.download_file("Export as Python", directory)
    session.navigate_to("Apply")
    yield "apply", apply_analysis


def measure_exports() -> Rows:
    costs: dict[str, dict[str, Cost | str]] = defaultdict(dict)
    with start_dashboard() as dashboard, TemporaryDirectory() as directory:
        for size in SIZES:
            with dashboard.open_session("Cluster") as session:
                wait_for_result(
                    session, "Download labels", partial(session.upload_file, get_table_path("plain", size))
                )
                for export_name, action in _iterate_exports(session, size, Path(directory)):
                    dashboard.wait_until_idle()
                    costs[export_name][size] = dashboard.measure_cost(action)
    for export_name, costs_by_size in costs.items():
        yield build_sweep_row(export_name, costs_by_size, DISPLAYED_SIZES)


CASES = build_cases(measure_methods, measure_exports)
