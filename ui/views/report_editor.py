"""The Report page's controls over the report's text, sections and names. All are kept in the project."""

from typing import Any

import streamlit as st

from coterie.api.report.builder import order_sections
from coterie.api.report.result import Report
from coterie.api.section import get_id_columns
from coterie.reporting.pins import make_pin_anchor
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart_menu import show_figure_downloads
from ui.widgets.text import escape_markdown

MAX_MENU_COLUMNS = 2000


def show_report_editor(page: Page, report: Report) -> None:
    settings = page.get_settings("report").shared
    text, sections, names, figures = st.tabs(
        ["Text", "Sections", "Names", "Figures"], key="report editor", on_change="rerun"
    )
    with text:
        Binding(settings, "title").show_text_input("Title", placeholder=report.title)
        Binding(settings, "summary").show_text_area("Summary", placeholder="Comes before the findings.")
        Binding(settings, "notes").show_text_area("Notes", placeholder="Come before the method.")
    with sections:
        _show_sections(settings, report.section_titles)
    with names:
        _show_names(settings, report)
    # Listing the charts computes the methods' diagnostics.
    if not figures.open:
        return
    with figures, page.catch_errors("figures"):
        view = st.session_state.setdefault("report figure", {})
        if name := Binding(view, "chart").show_menu(
            "Chart", report.chart_names, placeholder="Choose a chart"
        ):
            show_figure_downloads(page, report.draw_chart(name), name)
        st.caption("Any chart on another page has the same downloads under “Pin or export”.")


def _show_sections(settings: dict[str, Any], titles: dict[str, str]) -> None:
    anchors, omitted = order_sections(titles, settings.get("order", [])), settings.get("omitted", [])
    pin_names = {make_pin_anchor(name): name for name in settings.get("pins", {})}

    def toggle_section(anchor: str) -> None:
        settings["omitted"] = sorted(set(settings.get("omitted", [])) ^ {anchor})

    def move_section(index: int, offset: int) -> None:
        order = list(anchors)
        order.insert(index + offset, order.pop(index))
        settings["order"] = order

    shown = {anchor: anchor not in omitted for anchor in anchors}
    with st.container(gap=None):
        for index, anchor in enumerate(anchors):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
                is_last_shown = shown[anchor] and sum(shown.values()) == 1
                binding = Binding(shown, anchor, on_change=lambda anchor=anchor: toggle_section(anchor))  # type: ignore[misc]
                binding.show_toggle(titles[anchor], width="stretch", disabled=is_last_shown)
                if anchor in pin_names:
                    _show_pin_menu(settings["pins"], pin_names[anchor])
                for offset, direction in ((-1, "up"), (1, "down")):
                    st.button(
                        f":material/arrow_{direction}ward:",
                        f"move {direction} {anchor}",
                        escape_markdown(f"Move “{titles[anchor]}” {direction}"),
                        on_click=move_section,
                        args=(index, offset),
                        type="tertiary",
                        disabled=not 0 <= index + offset < len(anchors),
                    )
    st.caption("To add a chart, use “Pin or export” under it on any page.")


def _show_pin_menu(pins: dict[str, Any], name: str) -> None:
    with st.popover("Edit", type="tertiary"):
        Binding(pins[name], "title", scope=name).show_text_input("Chart title")
        Binding(pins[name], "caption", scope=name).show_text_area("Caption")
        st.button("Unpin", f"unpin {name}", on_click=pins.pop, args=(name, None))


def _show_names(settings: dict[str, Any], report: Report) -> None:
    tables = [part.table for part in report.parts.values()]
    columns = list(dict.fromkeys(name for table in tables for name in table.roles))[:MAX_MENU_COLUMNS]
    default = get_id_columns(next(iter(report.parts.values())))
    Binding(settings, "id_columns").show_multiselect(
        "Columns that identify a row", columns, placeholder=default[0] if default else "The row's number"
    )
    names = dict(settings.get("display_names", {}))

    def store_names() -> None:
        settings["display_names"] = {column: name for column, name in names.items() if name.strip()}

    column = Binding(st.session_state.setdefault("report names", {}), "column").show_menu("Column", columns)
    label = next((table.column_labels[column] for table in tables if column in table.column_labels), column)
    Binding(names, column, on_change=store_names).show_text_input("Display name", placeholder=label)
    for column, name in names.items():
        st.caption(escape_markdown(f"{column} → {name}"))
