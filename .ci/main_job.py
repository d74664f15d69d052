"""Cluster a file through the CLI, Python API and dashboard of an install: `main_job.py ENVIRONMENT`."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.browser import ROOT, BrowserSession, launch_chromium, start_server

SCRIPT = """
import sys, coterie
assert coterie.__file__.startswith(sys.prefix), coterie.__file__
coterie.cluster("customers.csv").export("python.csv")
"""
PAGE_LINK_SELECTOR = '[data-testid="stSidebar"] a[href]'


def read_rows(path: Path | str) -> list[dict[str, str]]:
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def download_dashboard_labels(command: str) -> Path:
    with start_server(command=[command]) as app, launch_chromium() as browser:
        session = BrowserSession(browser, app.url)
        session.open_page()
        session.load_file("customers.csv")
        session.navigate_to("Cluster")
        session.wait_for_chart()
        labels = session.download_file("Download labels", Path.cwd())
        # A file that the package lacks raises only on the page that needs it.
        for link in session.page.locator(PAGE_LINK_SELECTOR).evaluate_all(
            "links => links.map(link => link.pathname)"
        ):
            session.open_page(link.lstrip("/"))
            assert not session.page.get_by_test_id("stException").count(), link
            assert not session.page.get_by_text("fault of its own").count(), link
        assert not session.script_errors + session.foreign_requests
        return labels


def check_install(environment: Path) -> None:
    command, python = (str(environment / "bin" / name) for name in ("coterie", "python"))
    shutil.copy(ROOT / "datasets" / "customers.csv", ".")
    for arguments in (
        [command, "cluster", "customers.csv", "-o", "command.csv"],
        [command, "report", "customers.csv", "-o", "report.html", "-o", "report.xlsx"],
        [python, "-c", SCRIPT],
    ):
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    input_rows, output_rows = read_rows("customers.csv"), read_rows("command.csv")
    assert [{name: row[name] for name in input_rows[0]} for row in output_rows] == input_rows
    assert len({row["cluster"] for row in output_rows}) > 1
    assert read_rows("python.csv") == output_rows
    assert read_rows(download_dashboard_labels(command)) == output_rows


if __name__ == "__main__":
    environment = Path(sys.argv[1]).absolute()
    # The install must not import from the checkout.
    os.environ.pop("PYTHONPATH", None)
    with TemporaryDirectory() as directory:
        os.chdir(directory)
        check_install(environment)
