"""Plot any columns, and follow one selection of rows through every chart."""

import streamlit as st

from coterie.api.reduction.builder import build_shared_map
from ui.page import open_page
from ui.views.explore import columns
from ui.views.explore.map import show_explored_map, show_marker_controls
from ui.widgets.bound import Binding
from ui.widgets.colours import CLUSTER, show_colour_menu
from ui.widgets.histograms import show_histograms
from ui.widgets.map_controls import show_map_controls
from ui.widgets.map_jobs import get_drawable_map
from ui.widgets.progress import ProgressBar
from ui.widgets.reshaping import show_reshape_switch
from ui.widgets.selection import show_selection
from ui.widgets.text import escape_markdown

PURPOSE = "Plot any columns against each other, and see what sets the rows that you select apart."
HISTOGRAMS_PER_ROW = 4

with open_page("Explore", PURPOSE) as page:
    show_reshape_switch(page)
    headline, switch = st.columns([3, 2], vertical_alignment="center")
    with switch, st.container(horizontal=True, horizontal_alignment="right"):
        binding = Binding(page.view.explore, "chart", columns.MAP)
        chart = binding.show_segments("Chart", columns.CHARTS, label_visibility="collapsed")
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")
    histograms = st.container()

    with side:
        axis_controls = st.container()
        default_colour = page.table.label or (None if page.get_settings("clusters").is_default else CLUSTER)
        colouring = show_colour_menu(page, progress.workspace, page.view.explore, default_colour)
    if chart == columns.MAP:
        with axis_controls:
            show_map_controls(page, has_open_axes=True)
        with side:
            overlays = show_marker_controls(page)
        requested = build_shared_map(progress.workspace, with_excluded_rows=True)
        drawn = get_drawable_map(page, requested, "map")
        result = drawn.reduction
        headline.markdown(
            f"**{escape_markdown(result.summary)}** {escape_markdown(' '.join(result.findings))}"
        )
        with main:
            show_explored_map(page, drawn, requested, colouring, overlays)
        with histograms:
            names = columns.show_column_menu(page)
    else:
        with axis_controls:
            names = columns.show_column_menu(page)
        headline.markdown(f"**{escape_markdown(columns.format_headline(page, names))}**")
        with main:
            columns.show_column_chart(page, chart, names, colouring)
    progress.clear()

    with histograms:
        show_histograms(page, names, HISTOGRAMS_PER_ROW)
    show_selection(page, has_histograms=False)
