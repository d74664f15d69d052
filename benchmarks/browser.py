"""A Chromium driver for the dashboard, for the browser tests and the benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Locator, expect, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
# The timeout is long because the first use after an install compiles the kernels.
TIMEOUT_MS = 90_000
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]

expect.set_options(timeout=TIMEOUT_MS)


def find_chromium() -> str | None:
    names = [os.environ.get("COTERIE_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launch_chromium(*extra_flags: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_chromium(), args=[*CHROMIUM_FLAGS, *extra_flags]
        )


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process


@contextmanager
def start_server(
    script: Path = ROOT / "app.py", command: list[str] | None = None, port: int = 0, **environment: str
) -> Iterator[Server]:
    """Serve a script, or run `command`, on a loopback port, and kill it afterwards.

    `environment` adds variables. Unless it names a data directory, the projects go into a temporary one.
    """
    with socket.create_server(("127.0.0.1", port)) as port_socket:
        port = port_socket.getsockname()[1]
    data_directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    environment = {"COTERIE_DATA_DIR": data_directory.name} | environment
    environment |= {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_HEADLESS": "true"}
    process = psutil.Popen(
        command or [sys.executable, "-m", "streamlit", "run", str(script)],
        env=os.environ | environment,
        stdout=subprocess.PIPE if command else subprocess.DEVNULL,
        text=True,
    )
    try:
        while process.poll() is None:
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/_stcore/health"):
                break
            time.sleep(0.1)
        yield Server(f"http://127.0.0.1:{port}", process)
    finally:
        for member in [*process.children(recursive=True), process] if process.poll() is None else []:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
        data_directory.cleanup()


class BrowserSession:
    """A browser context with its own storage and a laptop-sized viewport."""

    def __init__(self, browser: Browser, url: str, theme: str = "light", height: int = 860) -> None:
        self.url = url
        context = browser.new_context(viewport={"width": 1440, "height": height}, color_scheme=theme)
        self.page = context.new_page()
        self.page.set_default_timeout(TIMEOUT_MS)
        self.script_errors: list[str] = []
        self.foreign_requests: list[str] = []
        self.page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        self.page.on("request", lambda request: self._record_request(request.url))

    def _record_request(self, url: str) -> None:
        if not url.startswith((self.url, "data:", "blob:")):
            self.foreign_requests.append(url)

    def open_page(self, path: str = "") -> None:
        self.page.goto(f"{self.url}/{path}")
        self.page.get_by_role("heading", level=1).wait_for()
        self.wait_until_idle()

    def navigate_to(self, name: str) -> None:
        """Follow a link in the sidebar."""
        self.page.get_by_test_id("stSidebar").get_by_role("link", name=re.compile(rf"\b{name}\b")).click()
        self.page.get_by_role("heading", level=1, name="Coterie" if name == "Home" else name).wait_for()
        self.wait_until_idle()

    def wait_until_idle(self) -> None:
        """Wait until the script has stopped running."""
        self.page.wait_for_timeout(200)
        self.page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()

    def wait_for_paint(self) -> None:
        """Wait until the browser has handled the input so far, and painted."""
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def upload_file(self, path: Path | str) -> None:
        self.page.locator("input[type=file]").first.set_input_files(path)

    def load_file(self, path: Path | str) -> None:
        """Upload, and wait until the sidebar names the file."""
        self.upload_file(path)
        expect(self.page.get_by_test_id("stSidebar")).to_contain_text(Path(path).name)
        self.wait_until_idle()

    def click_button(self, button: str) -> None:
        self.page.get_by_role("button", name=button).locator("visible=true").first.click()
        self.wait_until_idle()

    def select_option(self, label: str, option: str) -> None:
        self.wait_until_idle()
        self.click_option(label, option)
        self.wait_until_idle()

    def click_option(self, label: str, option: str | re.Pattern[str]) -> None:
        """Select `option` without waiting for the rerun. Scrolling closes a dropdown, so it comes first."""
        combobox = self.page.get_by_role("combobox", name=label).first
        combobox.scroll_into_view_if_needed()
        self.wait_for_paint()
        combobox.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def select_tab(self, name: str) -> None:
        self.page.get_by_role("tab", name=name).click()
        self.wait_until_idle()

    def move_slider(self, label: str, steps: int) -> None:
        slider = self.page.get_by_role("slider", name=label)
        for _ in range(abs(steps)):
            slider.press("ArrowRight" if steps > 0 else "ArrowLeft")
        self.page.wait_for_timeout(250)
        self.wait_until_idle()

    def drag_across(self, element: Locator, points: list[tuple[float, float]]) -> None:
        """Drag through `points`, given as shares of the element's width and height."""
        box = element.bounding_box()
        first, *rest = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=3)
        self.page.mouse.up()

    def expect_text(self, text: str) -> None:
        expect(self.page.get_by_test_id("stMain")).to_contain_text(text)

    def wait_for_chart(self, key: str = "map") -> Locator:
        """Wait until the chart with `key` is drawn, and return its locator."""
        plot = self.page.locator(f".st-key-{key.replace(' ', '-')} .coterie-plot[data-drawn]")
        plot.wait_for()
        return plot

    def download_file(self, button: str, directory: Path) -> Path:
        """Save the download of `button` in `directory`. Unlike a click, a key cannot miss a moving button."""
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button).locator("visible=true").first.press("Enter")
        path = directory / download.value.suggested_filename
        download.value.save_as(path)
        return path
