"""The dashboard in Chromium, compared with a baseline Streamlit page."""

import os
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.browser import BrowserSession, launch_chromium, start_server
from benchmarks.harness import (
    Rows,
    build_comparison_row,
    build_cost_row,
    format_quantity,
    generate_mixture,
    measure_time,
    require_data_directory,
    sample_memory,
)

# From the key press until a chart with k legend entries has been drawn and the next frame has begun.
REPAINT_TIMER_SCRIPT = """(k) => {
  window.repainted = new Promise((resolve) => {
    addEventListener("keydown", () => {
      const start = performance.now();
      const pollLegend = () => {
        const entries = document.querySelector(".js-plotly-plot")?.querySelectorAll(".legendtext").length;
        if (entries !== k) return requestAnimationFrame(pollLegend);
        requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - start) / 1000)));
      };
      pollLegend();
    }, { once: true, capture: true });
  });
}"""


# From the release of the pointer until the map has been drawn again and the next frame has begun.
SELECTION_TIMER_SCRIPT = """(plot) => {
  window.repainted = new Promise((resolve) => {
    addEventListener("pointerup", () => {
      const [start, drawCount] = [performance.now(), plot.dataset.drawn];
      const pollDrawCount = () => {
        if (plot.dataset.drawn === drawCount) return requestAnimationFrame(pollDrawCount);
        requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - start) / 1000)));
      };
      pollDrawCount();
    }, { once: true, capture: true });
  });
}"""
PICKING_MS = 5000
"""About how long a user takes to pick a file."""


def write_table(directory: str, row_count: int) -> Path:
    path = Path(directory, "mixture.csv")
    pd.DataFrame(generate_mixture(row_count)).add_prefix("x").to_csv(path, index=False, float_format="%.4f")
    return path


def measure_median_repaint(session: BrowserSession, move_count: int) -> float:
    """Increment k from 4 `move_count` times, and return the median seconds until the repaint."""
    page, seconds = session.page, []
    slider = page.get_by_role("slider", name="Number of clusters")
    page.locator(".legendtext").first.wait_for()
    session.wait_until_idle()
    session.move_slider("Number of clusters", 4 - int(slider.input_value()))
    for k in range(5, 5 + move_count):
        page.wait_for_timeout(1500)
        session.wait_until_idle()
        page.evaluate(REPAINT_TIMER_SCRIPT, k)
        slider.press("ArrowRight")
        seconds.append(page.evaluate("window.repainted"))
    return statistics.median(seconds)


def _measure_slider(row_count: int, title: str, move_count: int) -> Rows:
    with TemporaryDirectory() as directory, launch_chromium() as browser:
        os.environ["COTERIE_FILE"] = str(write_table(directory, row_count))
        with start_server() as app:
            session = BrowserSession(browser, app.url)
            session.open_page("Cluster")
            session.select_option("Method", "k-means")
            session.expect_text("k-means finds")
            coterie_seconds = measure_median_repaint(session, move_count)
            session.page.close()
        with start_server(Path(__file__).with_name("baseline_page.py")) as app:
            session = BrowserSession(browser, app.url)
            session.page.set_default_timeout(600_000)
            session.page.goto(app.url)
            peer_seconds = measure_median_repaint(session, move_count)
        del os.environ["COTERIE_FILE"]
    yield build_comparison_row(
        f"k slider to repainted map, {title} rows", coterie_seconds, "Streamlit and px.scatter", peer_seconds
    )


def measure_slider_10k(data_directory: Path | None) -> Rows:
    yield from _measure_slider(10_000, "10k", 7)


def measure_slider_1m(data_directory: Path | None) -> Rows:
    yield from _measure_slider(1_000_000, "1M", 2)


def measure_selection_1m(data_directory: Path | None) -> Rows:
    """Time lassos of growing size on the Explore page, each until the map shows its selection."""
    with TemporaryDirectory() as directory, launch_chromium() as browser, start_server() as app:
        session, seconds = BrowserSession(browser, app.url), []
        session.open_page("Explore")
        session.load_file(write_table(directory, 1_000_000))
        page, plot = session.page, session.wait_for_chart()
        with sample_memory(app.process) as memory_samples:
            for right in (0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65):
                page.wait_for_timeout(3000)
                session.wait_until_idle()
                plot.evaluate(SELECTION_TIMER_SCRIPT)
                session.drag_across(plot, [(0.1, 0.1), (right, 0.1), (right, 0.85), (0.1, 0.85)])
                seconds.append(page.evaluate("window.repainted"))
        selected = page.get_by_text("rows selected").inner_text()
    yield build_cost_row(
        "lasso to highlighted map, 1M x 10",
        statistics.median(seconds),
        max(memory_samples),
        f"last: {selected}",
    )


def measure_upload_to_labels(data_directory: Path | None) -> Rows:
    with TemporaryDirectory() as directory, launch_chromium() as browser, start_server() as app:
        path, session = write_table(directory, 1_000_000), BrowserSession(browser, app.url)

        def upload_and_download() -> Path:
            session.open_page("Cluster")
            session.load_file(path)
            session.wait_for_chart()
            return session.download_file("Download labels", Path(directory))

        with sample_memory(app.process) as memory_samples:
            seconds, labels_path = measure_time(upload_and_download)
            session.page.wait_for_timeout(10_000)
        row_count = pd.read_csv(labels_path, usecols=["cluster"])["cluster"].count()
    yield build_cost_row(
        "upload to downloaded labels, 1M x 10", seconds, max(memory_samples), f"{row_count:,} labels"
    )


def measure_first_finding(data_directory: Path | None) -> Rows:
    """Time an upload on the home page of a new server, which has been open for `PICKING_MS`."""
    directory = require_data_directory(data_directory)
    for name, is_first_use in (("jobs/BankChurners.csv", False), ("wild/marketing_campaign.csv", True)):
        with (
            TemporaryDirectory() as kernel_directory,
            launch_chromium() as browser,
            start_server(**({"NUMBA_CACHE_DIR": kernel_directory} if is_first_use else {})) as app,
        ):
            session = BrowserSession(browser, app.url)
            session.open_page()
            session.page.wait_for_timeout(PICKING_MS)
            start_time = time.perf_counter()
            session.upload_file(directory / name)
            session.wait_for_chart("preview")
            preview_seconds = time.perf_counter() - start_time
            session.page.get_by_text("divide into").wait_for()
            final_seconds = time.perf_counter() - start_time
        yield {
            "File": Path(name).name,
            "Kernels": "not yet compiled" if is_first_use else "compiled",
            "Provisional map": format_quantity(preview_seconds),
            "Final groups": format_quantity(final_seconds),
        }


def measure_reopening(data_directory: Path | None) -> Rows:
    """Time the first clustered map of an upload, and the same map after the server was killed."""
    with TemporaryDirectory() as directory, launch_chromium() as browser:
        path, environment = write_table(directory, 1_000_000), {"COTERIE_DATA_DIR": directory}

        def open_map(is_upload: bool) -> None:
            session.open_page("Cluster")
            if is_upload:
                session.load_file(path)
            session.wait_for_chart()

        with start_server(**environment) as app:
            session = BrowserSession(browser, app.url)
            upload_seconds = measure_time(lambda: open_map(True))[0]
            session.page.wait_for_timeout(3000)
            session.page.goto("about:blank")
        with start_server(port=int(app.url.rpartition(":")[2]), **environment):
            reopen_seconds = measure_time(lambda: open_map(False))[0]
    yield build_comparison_row(
        "reopen to clustered map, 1M x 10, on a cold server",
        reopen_seconds,
        "the first upload",
        upload_seconds,
    )


CASES = {
    "first_finding": measure_first_finding,
    "reopen_1m": measure_reopening,
    "selection_1m": measure_selection_1m,
    "slider_10k": measure_slider_10k,
    "slider_1m": measure_slider_1m,
    "upload_to_labels": measure_upload_to_labels,
}
