"""Pick a reduction, see how far its map can be trusted, and query the map's rows."""

import streamlit as st

from coterie.api.reduction.maps import MapView
from ui.page import open_page
from ui.views.reduce import checks, controls, decoding, scales, similar
from ui.widgets.chart import show_diagnostic
from ui.widgets.colours import show_colour_menu
from ui.widgets.download import show_row_download
from ui.widgets.map import Gestures, Overlays, show_map
from ui.widgets.map_jobs import get_drawable_map
from ui.widgets.progress import ProgressBar
from ui.widgets.reshaping import show_reshape_switch
from ui.widgets.saving import show_save_expander
from ui.widgets.selection import show_selection
from ui.widgets.text import escape_markdown, show_notices

PURPOSE = "See a whole table as one map, and learn what sets any part of it apart."

with open_page("Reduce", PURPOSE, "Digits", analysis="map") as page:
    show_reshape_switch(page)
    headline = st.container()
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")
    with side:
        show_minor_options = controls.show_method_controls(page)
        view_controls = st.container()
        show_minor_options()

    requested = MapView.from_reduction(progress.workspace.get_result("map"))
    drawable = get_drawable_map(page, requested, "reduce")
    result = drawable.reduction
    headline.markdown(f"**{escape_markdown(result.summary)}** {escape_markdown(' '.join(result.findings))}")
    with view_controls:
        colour_slot = st.container()
        view, arrows = controls.show_axis_controls(page, result)
    with colour_slot:
        colouring = show_colour_menu(page, progress.workspace, page.view.reduce, page.table.label, view)
    with main:
        with st.container():
            if result.factors:
                scales.show_scales(page, result.factors)
        overlays = Overlays(arrows=arrows, ringed_rows=similar.list_ringed_rows(page, result))
        gestures = Gestures(drags_lasso=True, clicks_row=True)
        show_map(
            page,
            view,
            colouring,
            overlays,
            requested=(requested, "reduce"),
            gestures=gestures,
            has_description=False,
        )
    progress.clear()
    if drawable is requested:
        with side:
            show_row_download(
                page, result, "Download scores" if result.factors else "Coordinates", "coordinates"
            )
            show_save_expander(page, "map")
            if result.factors:
                scales.show_score_switch(page, result.factors)
            else:
                controls.show_sharing_switches(page, result)
    with main:
        checks.show_scores(view.quality)

    row = None
    show_selection(page)
    with st.container(), page.catch_errors("row"):
        row = similar.show_similar_rows(page, result)
    diagnostics = result.diagnostics
    *columns, last_column = st.columns(len(diagnostics) + 1)
    for index, (column, diagnostic) in enumerate(zip(columns, diagnostics, strict=True)):
        with column:
            show_diagnostic(diagnostic, f"diagnostic {index}")
    with last_column:
        checks.show_distances(view.quality)
    with page.catch_errors("rebuilt"):
        decoding.show_reconstruction(page, result, row)
        decoding.show_samples(page, result)
    checks.show_comparison(page, colouring)
    show_notices(result.notices)
