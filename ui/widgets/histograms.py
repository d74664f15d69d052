"""Histograms that show the selection, and set it when brushed."""

from collections.abc import Sequence

import streamlit as st

from coterie.api.row_selection import get_members
from coterie.plotting.histograms import bin_column, plot_histogram
from ui.context import Page
from ui.widgets.chart import mount_figure
from ui.widgets.chart_menu import show_chart_footer
from ui.widgets.picks import apply_pick, take_pick

HEIGHT = 190


def show_histograms(page: Page, names: Sequence[str], per_row: int) -> None:
    for start in range(0, len(names), per_row):
        for index, column in zip(range(start, len(names)), st.columns(per_row), strict=False):
            with column:
                _show_histogram(page, names[index], f"histogram {index}")
    st.caption(
        "Click a bar or drag across several to select their rows; Shift adds. Blue bars count the "
        "selection, if there is one."
    )


@st.fragment
def _show_histogram(page: Page, name: str, key: str) -> None:
    column, revision = page.workspace.compute_on_table(bin_column, name), f"{page.workspace.rows_key} {name}"
    if pick := take_pick(key, revision):
        xs = pick["loop"][0] if "loop" in pick else pick["near"][:1]
        apply_pick(page, column.select_range(min(xs), max(xs)), pick)
    figure = plot_histogram(column, get_members(page.workspace))
    figure["layout"]["uirevision"] = revision
    mount_figure(figure, key, f"Histogram of {name}", HEIGHT, ["pick"], picks=True, brushes=True)
    show_chart_footer(figure, key, f"Histogram of {name}", "", HEIGHT)
