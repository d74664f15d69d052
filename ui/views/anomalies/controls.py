"""The controls beside the anomaly queue."""

import streamlit as st

from coterie.api.anomalies.result import Anomalies
from coterie.messages import format_count, format_percent
from coterie.methods.anomaly.base import TOP, WITHIN
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.download import show_row_download, show_table_download


def show_within_menu(page: Page) -> None:
    settings = page.get_settings("anomalies").shared
    current = [settings["within"]] if settings.get("within") in page.table.roles else []
    if columns := list(dict.fromkeys([*page.table.get_columns("category", "id"), *current])):
        Binding(settings, "within").show_menu(
            WITHIN.label, columns, placeholder="The whole table", help=WITHIN.help
        )
    if current and page.project.feature_reduction:
        st.caption("Within groups, rows are judged on their columns, and not on the reduction.")


def show_cut_controls(page: Page, result: Anomalies) -> None:
    """Draw an input for an exact number of rows, and a slider that shows it as a share too."""
    settings, interval, row_count = (
        page.get_settings("anomalies").shared,
        result.count_range,
        len(result.sorted_scores),
    )
    top = min(settings.get("top", int(interval.suggested)), row_count)

    def drop_suggested_value() -> None:
        if settings.get("top") == interval.suggested:
            del settings["top"]

    binding = Binding(settings, "top", top, drop_suggested_value)
    binding.show_number_input(TOP.label, 0, row_count, help=TOP.help)
    stops = sorted({0, *interval.compute_stops(True, top)})
    binding.show_slider(
        TOP.label,
        stops,
        top,
        lambda stop: f"{stop:,} ({format_percent(stop / row_count)})",
        label_visibility="collapsed",
    )
    if "top" in settings:
        label = f"Back to the suggested {interval.suggested:,}"
        st.button(
            label, key="anomalies.top reset", type="tertiary", on_click=settings.pop, args=("top", None)
        )


def show_downloads(page: Page, result: Anomalies) -> None:
    show_table_download(page, "Download flagged", "flagged", result.build_flagged_export)
    if remark := result.describe_review():
        st.caption(remark)
    show_row_download(page, result, "Download scores", "anomalies", is_primary=False)


def show_exclusion_buttons(page: Page, result: Anomalies) -> None:
    workspace, rows = page.workspace, result.to_leave_out
    annotations, excluded_rows = workspace.row_annotations, workspace.excluded_rows

    def exclude_rows() -> None:
        annotations.excluded = workspace.row_ids.get_ids(rows)

    if rows and rows != excluded_rows:
        st.button(
            f"Leave {format_count(len(rows), 'row')} out of the clustering",
            help="The flagged and the confirmed rows, without the false alarms. They stay on this page.",
            on_click=exclude_rows,
        )
    if excluded_rows:
        st.caption(f"The clustering now leaves out {format_count(len(excluded_rows), 'row')}.")
        st.button("Bring them back", type="tertiary", on_click=annotations.excluded.clear)
