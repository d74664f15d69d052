"""The controls of the map that all pages share: its method, and its axes."""

import streamlit as st

from coterie.api.reduction.builder import get_shared_axes, get_shared_method, set_feature_reduction
from coterie.api.reduction.column_axes import AXIS_PARAMS, ColumnAxes, get_map_methods
from coterie.api.reduction.factor import Factor
from coterie.messages import format_count
from coterie.plotting.column_maps import list_axis_columns
from ui.context import Page
from ui.widgets.bound import Binding


def show_map_controls(page: Page, has_open_axes: bool = False) -> None:
    """Draw the method and axes of the shared map, and a note if analyses run on a reduction.

    The menus of its columns are in a popover, unless `has_open_axes`.
    """
    settings, methods, columns = page.project.shared_map, get_map_methods(), list_axis_columns(page.table)
    offered = [name for name in methods if name != Factor.id and (name != ColumnAxes.id or len(columns) > 1)]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        binding = Binding(settings, "method", get_shared_method(page.workspace), scope="map")
        method = binding.show_menu("Map", offered, lambda name: methods[name].title)
        if method != ColumnAxes.id:
            Binding(settings, "dims", 2).show_segments(
                "Map axes", [2, 3], "{}D".format, label_visibility="collapsed"
            )
        elif not has_open_axes:
            with st.popover("Axes"):
                _show_axis_menus(page, columns)
    if method == ColumnAxes.id and has_open_axes:
        _show_axis_menus(page, columns)
    if step := page.project.feature_reduction:
        dims = f", {format_count(step.settings['dims'], 'dimension')}" if "dims" in step.settings else ""
        st.caption(f"Analyses run on a reduction ({methods[step.settings['method']].title}{dims}).")
        st.button(
            "Use the columns again",
            type="tertiary",
            on_click=set_feature_reduction,
            args=(page.workspace, None),
        )


def _show_axis_menus(page: Page, columns: list[str]) -> None:
    settings = page.project.shared_map
    axes = {
        param.name: name for param, name in zip(AXIS_PARAMS, get_shared_axes(page.workspace), strict=False)
    }

    def store_axes() -> None:
        # All are stored, so that changing one does not move the defaults of the others.
        settings.pop("z", None)
        settings.update(axes, method=ColumnAxes.id)

    for param in AXIS_PARAMS:
        placeholder = "None: a flat map" if param.name == "z" else None
        Binding(axes, param.name, on_change=store_axes).show_menu(
            param.label, columns, placeholder=placeholder
        )
