"""The Explore page's map, with marker sizes and labels from any column."""

import streamlit as st

from coterie.api.reduction.maps import MapView
from coterie.messages import format_number
from coterie.plotting.colour_encoding import Colouring
from coterie.plotting.colourings import size_by_column
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.map import Gestures, Overlays, show_map
from ui.widgets.text import escape_markdown


def show_marker_controls(page: Page) -> Overlays:
    table, view, sizes = page.table, page.view.explore, None
    numbers = list(table.frame.select_dtypes("number"))
    if name := Binding(view, "size").show_menu("Size by", numbers, placeholder="Nothing"):
        sizes, low, high = page.workspace.compute_on_table(size_by_column, name)
        st.caption(
            escape_markdown(f"Smallest up to {format_number(low)}, largest from {format_number(high)}.")
        )
    labelled = [name for name, role in table.roles.items() if role != "vector"]
    tooltip = "As many labels as fit, the selected and outlying rows first. Zoom in for more."
    label_column = Binding(view, "label").show_menu("Label by", labelled, placeholder="Nothing", help=tooltip)
    return Overlays(sizes=sizes, label_column=label_column)


def show_explored_map(
    page: Page, drawn: MapView, requested: MapView, colouring: Colouring, overlays: Overlays
) -> None:
    gestures = Gestures(drags_lasso=True)
    show_map(
        page,
        drawn,
        colouring,
        overlays,
        requested=(requested, "map"),
        gestures=gestures,
        has_description=False,
    )
