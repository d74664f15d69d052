"""The map that every page shows. It keeps its zoom, sharpens when zoomed, and names the row pointed at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from coterie.api.reduction.maps import MapView
from coterie.api.row_selection import get_members
from coterie.arrays import Floats
from coterie.evaluation.selection import is_inside_polygon
from coterie.plotting.colour_encoding import Colouring, Groups, find_hidden_rows
from coterie.plotting.column_maps import describe_axes
from coterie.plotting.geography import TILE_HOST, list_street_tiles
from coterie.plotting.map_data import Map
from coterie.plotting.map_labels import add_labels
from coterie.plotting.maps import Arrow, Highlight, Outline, plot_map
from coterie.plotting.raster import (
    MAX_MARKERS,
    VisibleRows,
    compute_full_window,
    find_nearest_entry,
    promote_members,
)
from coterie.tables.table import Table
from ui.context import Page
from ui.view_state import MapTopic
from ui.widgets.bound import Binding
from ui.widgets.chart import mount_figure
from ui.widgets.chart_menu import show_chart_footer
from ui.widgets.map_jobs import show_map_progress
from ui.widgets.picks import apply_pick, show_selection_inputs, take_pick
from ui.widgets.rows import list_leading_columns
from ui.widgets.selection import show_selection

KEY, HEIGHT = "map", 470
TOOLTIP_COLUMNS, TOOLTIP_LINE_LENGTH = 12, 200


@dataclass(frozen=True)
class Overlays:
    outlines: Sequence[Outline] = ()
    arrows: Sequence[Arrow] = ()
    ringed_rows: Sequence[int] = ()
    """Table rows to circle, the first more boldly."""
    sizes: Floats | None = None
    """By table row, a factor on its marker's diameter."""
    label_column: str | None = None


@dataclass(frozen=True)
class Gestures:
    drags_lasso: bool = False
    """Whether a drag draws a lasso. Else it zooms, and the lasso is in the toolbar."""
    clicks_row: bool = False
    """Whether a click puts a row in focus. Else it selects the row's group."""


def show_map(
    page: Page,
    drawn: MapView,
    colouring: Colouring,
    overlays: Overlays | None = None,
    *,
    requested: tuple[MapView, MapTopic] | None = None,
    gestures: Gestures | None = None,
    has_description: bool = True,
) -> None:
    """Draw a map, under the progress of the `requested` one if `drawn` is only its fallback.

    A map of the page's own table shows and sets the selection. With `has_description`, that follows below it.
    """
    view = MapView(page.workspace.runner, drawn.step, drawn.axes)
    is_linked = view.shows_table(page.workspace.table_step)
    with st.container(gap=None):
        with st.container():
            if requested:
                show_map_progress(page, *requested)
        _show_figure(
            page, view, colouring, overlays or Overlays(), (gestures or Gestures()) if is_linked else None
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        if is_linked:
            show_selection_inputs(page, colouring)
        if view.map.projection == "mercator":
            _show_tile_switch(page)
    if is_linked and has_description:
        show_selection(page)


def _show_tile_switch(page: Page) -> None:
    if Binding(page.view.map, "has_tiles").show_toggle("Street map"):
        st.caption(
            f"© OpenStreetMap contributors. {TILE_HOST} sees which area you view. Downloads leave the "
            "streets out."
        )
    else:
        st.caption(f"Streets are off: fetching them tells {TILE_HOST} which area you are viewing.")


@st.fragment
def _show_figure(
    page: Page, view: MapView, colouring: Colouring, overlays: Overlays, gestures: Gestures | None
) -> None:
    """Draw the figure in a fragment, so that hovering and zooming rerun nothing else."""
    map_, table, events = view.map, view.reduction.table, st.session_state.get(KEY) or {}
    dims, row_count = map_.coordinates.shape
    follows_zoom = dims == 2 and (row_count > MAX_MARKERS[2] or bool(map_.scales or overlays.label_column))
    window: Any = tuple(map(float, compute_full_window(map_)))
    if follows_zoom and (zoom := events.get("view")) and zoom["map"] == view.fingerprint:
        window = tuple(map(float, zoom["window"]))
    visible = view.select_visible(window)
    if gestures and (pick := take_pick(KEY, view.fingerprint)):
        _handle_pick(page, map_, visible, colouring, pick, gestures)
    if (members := get_members(page.workspace) if gestures else None) is not None:
        visible = promote_members(map_, visible, window, members)
    highlight = Highlight(members, overlays.ringed_rows)
    figure = plot_map(
        map_, visible, window, colouring, overlays.outlines, overlays.arrows, highlight, overlays.sizes
    )
    add_labels(figure, map_, visible.entries, window, colouring, table, overlays.label_column, members)
    figure["layout"]["uirevision"] = view.fingerprint
    if gestures and gestures.drags_lasso and dims == 2:
        figure["layout"]["dragmode"] = "lasso"
    has_tiles = map_.projection == "mercator" and page.view.map.get("has_tiles")
    options = {
        "tip": _build_tooltip(table, map_, visible, colouring, events.get("hover")),
        "zooms": follows_zoom and window,
        "picks": bool(gestures),
        # Tiles are no part of the figure, so that no copy of it requests them.
        "tiles": list_street_tiles(window) if has_tiles else [],
    }
    mount_figure(figure, KEY, f"Map of {row_count:,} rows", HEIGHT, ["hover", "view", "pick"], **options)
    hint = _build_caption(map_, visible, colouring, overlays, gestures)
    show_chart_footer(figure, KEY, "Map", describe_axes(map_), HEIGHT, hint)


def _build_caption(
    map_: Map, visible: VisibleRows, colouring: Colouring, overlays: Overlays, gestures: Gestures | None
) -> str:
    (dims, row_count), actions = map_.coordinates.shape, ["Hover for its values"]
    if gestures and gestures.clicks_row:
        actions.append("click for similar rows")
    elif gestures and isinstance(colouring, Groups) and not colouring.is_uniform:
        actions.append("click to select its colour")
    if dims == 3:
        actions.append("drag to turn")
    elif gestures and gestures.drags_lasso:
        actions.append("drag a loop to select (Shift adds)")
    else:
        actions.append("drag to zoom, and double-click to zoom out")
    caption = f"{describe_axes(map_)} {'; '.join(actions)}."
    if dims == 3 and len(visible.entries) < row_count:
        caption += (
            f" In 3D, {len(visible.entries):,} rows stand for all {row_count:,}, outlying ones included."
        )
    if visible.cells is not None and overlays.sizes is not None:
        caption += f" Sizes show once {MAX_MARKERS[2]:,} rows or fewer are in view."
    return caption


def _handle_pick(
    page: Page, map_: Map, visible: VisibleRows, colouring: Colouring, pick: Any, gestures: Gestures
) -> None:
    """Store a lasso or a click, and rerun the whole page for it."""
    if "loop" in pick:
        members = np.zeros(len(page.table.frame), bool)
        rows = np.compress(is_inside_polygon(map_.coordinates, pick["loop"]), map_.rows)
        members[rows] = ~find_hidden_rows(colouring, rows, pick["hidden"])
        apply_pick(page, members, pick)
    elif (row := _find_row(map_, visible, pick)) is None:
        return
    elif gestures.clicks_row:
        page.focus["row"] = row
        st.rerun()
    elif isinstance(colouring, Groups) and not colouring.is_uniform:
        apply_pick(page, colouring.build_mask(colouring.codes[row]), pick)


def _find_row(map_: Map, visible: VisibleRows, event: Any) -> int | None:
    if "near" in event and (entry := find_nearest_entry(map_, visible, *event["near"])) is not None:
        return int(map_.rows[entry])
    return event.get("row")


def _build_tooltip(
    table: Table, map_: Map, visible: VisibleRows, colouring: Colouring, event: Any
) -> dict[str, Any] | None:
    # A hover event outlives its map, whose rows may since have been filtered.
    if not event or (row := _find_row(map_, visible, event)) is None or row >= len(table.frame):
        return None
    cells = (
        table.get_cells([row], list_leading_columns(table, TOOLTIP_COLUMNS)).astype("str").fillna("").iloc[0]
    )
    lines = [
        f"Row {row + 1:,} · {colouring.describe_row(row)}",
        *(f"{name}: {cell}" for name, cell in cells.items()),
    ]
    return {"serial": event["serial"], "lines": [line[:TOOLTIP_LINE_LENGTH] for line in lines]}
