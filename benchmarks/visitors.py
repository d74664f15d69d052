"""A soak test: eight concurrent sessions, each with its own file, move sliders for five minutes."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from benchmarks.browser import BrowserSession, Server, launch_chromium, start_server
from benchmarks.harness import Row, Rows, format_quantity, generate_mixture, get_rss_megabytes, sample_memory

SESSION_COUNT, DURATION_MINUTES, IDLE_MINUTES = 8, 5, 1
# A slider debounces key presses, so shorter pauses would leave the server idle.
PAUSE_SECONDS = 0.4
SLIDERS = {"k-means": "Number of clusters", "DBSCAN": "eps"}


def get_row_count(index: int) -> int:
    return 3000 * 2**index // 4 + index


def start_session(session: BrowserSession, index: int, directory: Path) -> str:
    """Upload the session's table and select its method. Return the label of the slider to move."""
    path, method = directory / f"visitor{index}.csv", list(SLIDERS)[index in (1, 3, 5)]
    table = pd.DataFrame(generate_mixture(get_row_count(index), 6, seed=index).round(3))
    table.add_prefix(f"visitor{index}_").to_csv(path, index=False)
    session.open_page("Cluster")
    session.load_file(path)
    session.select_option("Method", method)
    session.expect_text(f"{method} finds")
    return SLIDERS[method]


def assert_session_is_isolated(session: BrowserSession, index: int) -> None:
    text = session.page.locator("body").inner_text()
    assert {other for other in range(SESSION_COUNT) if f"visitor{other}" in text} == {index}
    assert f"in {get_row_count(index):,} rows" in text, text
    assert "fault of its own" not in text


def run_soak_test(data_directory: Path | None) -> Rows:
    rng = np.random.default_rng(0)
    with (
        tempfile.TemporaryDirectory() as directory,
        launch_chromium() as browser,
        start_server(COTERIE_IDLE_MINUTES=str(IDLE_MINUTES)) as app,
    ):
        sessions, sliders = [], []
        for index in range(SESSION_COUNT):
            sessions.append(BrowserSession(browser, app.url))
            sliders.append(start_session(sessions[-1], index, Path(directory)))
            for session, slider in zip(sessions, sliders, strict=True):
                session.page.get_by_role("slider", name=slider).press("ArrowRight")
        for minute in range(1, DURATION_MINUTES + 1):
            deadline, move_count = time.monotonic() + 60, 0
            with sample_memory(app.process) as samples:
                while time.monotonic() < deadline:
                    for index, (session, slider) in enumerate(zip(sessions, sliders, strict=True)):
                        key = rng.choice(["ArrowLeft", "ArrowRight"])
                        session.page.get_by_role("slider", name=slider).press(key)
                        assert_session_is_isolated(session, index)
                        move_count += 1
                    time.sleep(PAUSE_SECONDS)
                # Download while the other sessions are still busy.
                index = minute % SESSION_COUNT
                labels = pd.read_csv(sessions[index].download_file("Download labels", Path(directory)))
                assert (len(labels), labels.columns[0]) == (get_row_count(index), f"visitor{index}_0")
            yield _build_memory_row(f"Minute {minute}", move_count, app, max(samples))
        for session in sessions:
            expect(session.page.get_by_role("button", name="Resume")).to_be_visible(
                timeout=60_000 * (IDLE_MINUTES + 3)
            )
        # Streamlit drops the sessions of the pages that reloaded after two minutes, on its next connection.
        sessions[0].page.wait_for_timeout(125_000)
        sessions[0].open_page()
        sessions[0].page.wait_for_timeout(35_000)
        with sample_memory(app.process) as samples:
            time.sleep(1)
        yield _build_memory_row("After the idle limit", 0, app, max(samples))


def _build_memory_row(phase: str, move_count: int, app: Server, peak_megabytes: float) -> Row:
    server_memory = format_quantity(get_rss_megabytes(app.process), "MB")
    return {
        "When": phase,
        "Slider moves": str(move_count),
        "Server": server_memory,
        "Peak with workers": format_quantity(peak_megabytes, "MB"),
    }


CASES = {"soak": run_soak_test}
