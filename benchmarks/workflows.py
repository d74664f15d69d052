"""Whole jobs at one and ten times the size, from the files to the report, through each interface."""

import time
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Browser

import coterie
from benchmarks.browser import BrowserSession, launch_chromium, start_server
from benchmarks.document import MAX_GROWTH, flag_cell
from benchmarks.generated_readings import generate_clean_readings
from benchmarks.harness import Rows, format_quantity, measure_time
from benchmarks.ledgers import generate_ledger
from benchmarks.sweep.cli import measure_command
from benchmarks.sweep.tables import SEED, generate_customers, generate_orders

ITEMS_FILE = "items.csv"


def generate_segments(row_count: int, rng: np.random.Generator) -> pd.DataFrame:
    frame, groups = generate_customers(row_count, rng)
    return frame.assign(churned=np.where(rng.random(row_count) < 0.05 + 0.08 * groups, "yes", "no"))


def generate_survey(row_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Generate 30 items from 1 to 5 on five scales, with every third item reversed."""
    latent = rng.normal(size=(row_count, 5)).repeat(6, axis=1) * np.resize([0.8, 0.7, -0.7], 30)
    answers = np.clip(3 + latent + rng.normal(0, 0.7, latent.shape), 1, 5).round().astype(int)
    return pd.DataFrame(answers, columns=[f"{scale}{item}" for scale in "ABCDE" for item in range(1, 7)])


def generate_texts(row_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Generate dated texts of 15 made-up words, of which 5 come from one of 12 topics."""
    syllables = rng.choice([first + second for first in "bdgklmnprst" for second in "aeiou"], (12_000, 3))
    words, ranks = np.array(list(map("".join, syllables))), rng.zipf(1.3, (row_count, 15))
    ranks[:, :5] = ranks[:, :5] % 100 + 100 * rng.integers(12, size=(row_count, 1))
    ranks[:, 5:] = ranks[:, 5:] % 10_000 + 2000
    dates = np.datetime64("2024-01-01") + rng.integers(700, size=row_count)
    return pd.DataFrame({"date": dates, "text": list(map(" ".join, words[ranks]))})


def generate_gene_rows(sample_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Generate counts of 20,000 genes in rows, for samples of three types."""
    effects = rng.normal(size=(20_000, 3)) * (rng.random((20_000, 1)) < 0.05)
    means = np.exp(rng.normal(3, 2, (20_000, 1)) + effects[:, np.arange(sample_count) % 3])
    frame = pd.DataFrame(rng.poisson(means * rng.gamma(20, 0.05, means.shape))).add_prefix("sample_")
    return frame.set_axis([f"ENSG{gene:011}" for gene in range(20_000)]).rename_axis("gene").reset_index()


@dataclass(frozen=True)
class Workflow:
    generate: Callable[[int, np.random.Generator], pd.DataFrame]
    size: int
    options: dict[str, Any] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    button: str | None = None
    """The offer on the home page that does what `options` do."""


WORKFLOWS = {
    "customers with an outcome": Workflow(
        generate_segments,
        20_000,
        {"supplementary": "churned"},
        ("--supplementary", "churned"),
        "Make supplementary",
    ),
    "respondents": Workflow(generate_survey, 5000),
    "dated texts": Workflow(generate_texts, 5000),
    "payments": Workflow(lambda size, rng: generate_ledger("mixed", size, 365, rng), 20_000),
    "readings": Workflow(lambda size, rng: generate_clean_readings("gamma", SEED, (300, size)), 20_000),
    "samples of 20,000 genes": Workflow(generate_gene_rows, 20),
    "order lines, joined to their items": Workflow(
        lambda size, rng: generate_orders(size, False, rng),
        20_000,
        {"reshape": [{"how": "join", "table": ITEMS_FILE}]},
        ("--join", ITEMS_FILE),
        f"Join {ITEMS_FILE}",
    ),
}


def write_files(workflow: Workflow, size: int, directory: Path) -> list[Path]:
    """Write the main table and, if the workflow joins one, the table of items."""
    frame = workflow.generate(size, rng := np.random.default_rng(SEED))
    frame.to_csv(path := directory / "table.csv", index=False)
    if ITEMS_FILE not in workflow.flags:
        return [path]
    items = frame[["product"]].drop_duplicates()
    items.assign(price=rng.lognormal(2, 1, len(items)).round(2)).to_csv(directory / ITEMS_FILE, index=False)
    return [path, directory / ITEMS_FILE]


def measure_page(browser: Browser, url: str, workflow: Workflow, paths: list[Path]) -> float:
    session = BrowserSession(browser, url)
    session.page.set_default_timeout(300_000)
    session.open_page()
    start_time = time.perf_counter()
    session.page.locator("input[type=file]").first.set_input_files(paths)
    if workflow.button:
        (button := session.page.get_by_role("button", name=workflow.button)).click()
        button.wait_for(state="detached")
    session.page.get_by_role("link", name="Get the report").click()
    session.download_file("Download report", paths[0].parent)
    seconds = time.perf_counter() - start_time
    session.page.context.close()
    return seconds


def measure_reports(data_directory: Path | None) -> Rows:
    with launch_chromium() as browser, start_server() as app, TemporaryDirectory() as name, chdir(name):
        for title, workflow in WORKFLOWS.items():
            times: dict[str, list[float]] = {"Python": [], "Command": [], "Page": []}
            for size in (workflow.size, 10 * workflow.size):
                paths = write_files(workflow, size, Path(name))
                cost = measure_command(["report", paths[0], *workflow.flags, "-o", "report.html"])
                assert not isinstance(cost, str), f"{title}: {cost}"
                times["Command"].append(cost.seconds)
                times["Python"].append(measure_time(partial(build_html, paths[0], workflow))[0])
                times["Page"].append(measure_page(browser, app.url, workflow, paths))
            growth = max(large / small for small, large in times.values())
            yield {
                "Table": f"{workflow.size:,} {title}",
                **{key: ", ".join(map(format_quantity, seconds)) for key, seconds in times.items()},
                "Worst growth": (flag_cell if growth > MAX_GROWTH else str)(f"{growth:.1f}x"),
                "Peak at 10x": format_quantity(cost.megabytes, "MB"),
            }


def build_html(path: Path, workflow: Workflow) -> str:
    return coterie.report(path, **workflow.options).html


CASES = {"reports": measure_reports}
