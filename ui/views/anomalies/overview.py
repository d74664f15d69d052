"""All rows at once: on the map, over time, under density contours, and against a known label."""

from collections.abc import Callable

import streamlit as st

from coterie.api.anomalies.result import Anomalies
from coterie.api.reduction.builder import build_shared_map
from coterie.messages import format_count
from coterie.plotting.anomalies import FLAGGED_PALETTE_INDEX, plot_scores_over_time
from coterie.plotting.colour_encoding import Groups
from coterie.plotting.diagnostics import plot_diagnostic
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart, show_diagnostic
from ui.widgets.map import Overlays, show_map
from ui.widgets.map_controls import show_map_controls
from ui.widgets.map_jobs import get_drawable_map
from ui.widgets.progress import ProgressBar

MAX_LABEL_LEVELS = 100


def show_overview_tabs(page: Page, result: Anomalies, ringed_rows: list[int]) -> None:
    """Draw a tab for each view that this table and detector allow. Only the open one is computed."""
    views: dict[str, Callable[[], None]] = {"On the map": lambda: _show_map(page, result, ringed_rows)}
    if result.table.get_columns("date"):
        views["Over time"] = lambda: _show_timeline(page, result)
    if contours := result.contours():
        views["Density"] = lambda: show_chart(
            plot_diagnostic(contours), "contours", contours.caption, contours.title, 440
        )
    if len(result.label_levels) > 1:
        views["Against the known label"] = lambda: show_evaluation(page, result)
    for tab, show_view in zip(
        st.tabs(list(views), key="anomaly tab", on_change="rerun"), views.values(), strict=True
    ):
        if tab.open:
            with tab:
                show_view()


def _show_map(page: Page, result: Anomalies, ringed_rows: list[int]) -> None:
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")
    with side:
        show_map_controls(page)
        st.caption("The bold ring is the chosen row; thin rings are its similar normal rows.")
    # The rows that were left out of the clustering are the ones to see here.
    requested = build_shared_map(progress.workspace, with_excluded_rows=True)
    drawn = get_drawable_map(page, requested, "map")
    drawn.run_fit()
    progress.clear()
    colouring = Groups(result.flagged.astype("int8") - 1, ["Flagged"], [FLAGGED_PALETTE_INDEX], "Not flagged")
    with main:
        show_map(
            page,
            drawn,
            colouring,
            Overlays(ringed_rows=ringed_rows),
            requested=(requested, "map"),
        )


def _show_timeline(page: Page, result: Anomalies) -> None:
    column, rows = _show_choice(page, "date", "Date", result.table.get_columns("date")), result.sample_rows()
    caption = "Flags that bunch in time point to one cause."
    if len(rows) < len(result.sorted_scores):
        caption += (
            f" Drawn: the oddest and an even spread of the rest, {format_count(len(rows), 'row')} in all."
        )
    figure = plot_scores_over_time(result.table.frame, column, rows, result.scores, result.cut)
    show_chart(figure, "over time", caption, "Scores over time")


def show_evaluation(page: Page, result: Anomalies) -> None:
    levels = result.label_levels[:MAX_LABEL_LEVELS]
    evaluation = result.evaluate(_show_choice(page, "label", "Label value that marks an anomaly", levels))
    left, right = st.columns(2)
    with left:
        show_diagnostic(evaluation.roc, "roc")
    with right:
        show_diagnostic(evaluation.precision_recall, "recall")


def _show_choice(page: Page, name: str, label: str, options: list[str]) -> str:
    """Return the only option, or draw a menu and return the chosen one."""
    return (
        Binding(page.view.anomalies, name).show_menu(label, options, width=300)
        if len(options) > 1
        else options[0]
    )
