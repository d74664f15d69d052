"""The report's findings, section and sheets on checks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from coterie.api.anomalies.checked_rows import AT_STAKE, CheckedRows, format_stakes
from coterie.api.anomalies.result import Anomalies
from coterie.api.section import MAX_LISTED
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import format_list
from coterie.methods.checks.base import format_money
from coterie.reporting.document import Block, Finding, Grid, Heading, Note, Paragraph, Section
from coterie.tables.export import SOURCE_ROW

CHECKS_ANCHOR = "checks"
MONEY_COLUMNS = ("amount", AT_STAKE)
ROW_NOTE = "A source row is counted from 1, below the file's header, and on through any further files."


def list_check_findings(checked: CheckedRows) -> list[Finding]:
    """Return the checks as one finding, which leads if any of them lists a row."""
    if not checked.families:
        return []
    sentences = checked.describe_checks()
    return [Finding(CHECKS_ANCHOR, checked.summary, " ".join(sentences), bool(sentences))]


def build_check_sections(checked: CheckedRows) -> list[Section]:
    if not checked.families:
        return []
    title = f"Checks on {checked.noun}s"
    return [Section(CHECKS_ANCHOR, title, _build_blocks(checked), not checked.open_hits.empty)]


def build_check_sheets(result: Anomalies) -> dict[str, ExportTable]:
    """Return an overview of all checks, one list of the rows to review, and a sheet for each check."""
    if not (checked := result._checked).families:
        return {}
    note = f"{checked.summary} Each counts once. {ROW_NOTE}"
    total = ["All checks", checked.open_hits["row"].nunique(), format_stakes(checked.open_hits), note]
    overview = pd.DataFrame(
        [*checked.overview.to_numpy().tolist(), total], columns=["Check", "Rows", "At stake", "Finding"]
    )
    sheets = {
        "Checks": build_export_table(overview if checked.has_money else overview.drop(columns="At stake"))
    }
    rows = checked.sort_by_stake(np.union1d(checked.open_hits["row"], result.to_review), result.flagged)
    columns = checked.identify_rows(rows) | {"checks": checked.join_by_row("check", rows, ", ").array}
    columns |= {AT_STAKE: checked.compute_stakes(result.flagged)[rows]} if checked.has_money else {}
    reasons, is_scored = checked.join_by_row("reason", rows, "; ").to_numpy(object), ~result.left_out[rows]
    reasons[is_scored] = result._list_queue_reasons(rows[is_scored])
    worklist = pd.DataFrame(columns | {"reason": reasons, "mark": checked.list_marks(rows)})
    sheets["To review"] = checked.append_cells(worklist, rows)
    return sheets | {
        checked.titles[str(check)]: checked.build_export(hits)
        for check, hits in checked.hits.groupby("check", sort=False)
    }


def describe_check_procedure(checked: CheckedRows) -> str:
    """Return the checks' sentence in the methods paragraph, after a space, or "" if none applies."""
    titles = [title.lower() for title in checked.titles.values()]
    return f" Each {checked.noun} went through the checks: {format_list(titles, len(titles))}." * bool(titles)


def format_heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def format_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Return identifying columns as text under their headings, with the currency beside each amount."""
    currencies = frame["currency"] if "currency" in frame else [""] * len(frame)
    cells = frame.drop(columns="currency", errors="ignore").astype("str").fillna("")
    for name in frame.columns.intersection(MONEY_COLUMNS):
        pairs = zip(frame[name], currencies, strict=True)
        cells[name] = [
            "" if pd.isna(amount) else format_money(amount, currency) for amount, currency in pairs
        ]
    if SOURCE_ROW in frame:
        cells[SOURCE_ROW] = frame[SOURCE_ROW].map("{:,}".format)
    return cells.rename(columns=format_heading)


def name_checked_row(checked: CheckedRows, row: int) -> str:
    """Return "row 17 (2025-01-31, Acme, 120 GBP)", or "" if no family of checks applies."""
    if not (identifiers := checked.identify_rows(np.array([row]))):
        return ""
    source_row, *cells = format_cells(pd.DataFrame(identifiers)).iloc[0]
    return f"row {source_row}" + f" ({', '.join(filter(None, cells))})" * bool(cells)


def _build_blocks(checked: CheckedRows) -> Iterator[Block]:
    overview = checked.overview
    yield Paragraph("A listed row calls for a look, and proves nothing by itself.", checked.summary)
    lines = [[title, finding, f"{count:,}", stakes] for title, count, stakes, finding in overview.to_numpy()]
    width = 4 if checked.has_money else 3
    header, caption = (
        ["Check", "Finding", "Rows", "At stake"],
        "The total counts a row once." * checked.has_money,
    )
    yield Grid(header[:width], [line[:width] for line in lines], 2, caption)
    for check, title in overview.loc[overview["rows"] > 0, "title"].items():
        hits = checked.select_hits(str(check))
        cells = format_cells(
            checked.build_worklist(hits[:MAX_LISTED]).drop(columns=["check", "group", "mark"])
        )
        yield Heading(title + f": the first {MAX_LISTED} of {len(hits):,} rows" * (len(hits) > MAX_LISTED))
        yield Grid(list(cells.columns), cells.to_numpy().tolist(), cells.shape[1])
    if not checked.open_hits.empty:
        yield Note(f"{ROW_NOTE} The workbook has a sheet with all rows of each check.")
