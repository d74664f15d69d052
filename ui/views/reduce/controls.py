"""The Reduce page's controls: which reduction, which of its axes, and where else it is used."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from coterie.api.reduction.builder import (
    CURRENT_CLUSTERS,
    get_classes,
    get_default_shared_method,
    get_page_method,
    get_shared_method,
    is_feature_reduction,
    set_feature_reduction,
)
from coterie.api.reduction.column_axes import ColumnAxes, get_map_methods
from coterie.api.reduction.factor import FACTORS, SCALE_NAMES, Factor
from coterie.api.reduction.maps import MapView
from coterie.api.reduction.result import Reduction
from coterie.methods.reduction.base import DIMS, MAP_DIMS
from coterie.methods.reduction.lda import BY
from coterie.plotting.maps import Arrow
from coterie.plotting.reduction import build_biplot_arrows
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.controls import show_control, show_main_controls, show_more_options
from ui.widgets.text import escape_markdown


def show_method_controls(page: Page) -> Callable[[], None]:
    """Draw the method and its main settings, and return a function that draws the minor ones."""
    methods = {name: method for name, method in get_map_methods().items() if name != ColumnAxes.id}
    stored = page.get_settings("map")
    titles = {name: f"{method.title} · {method.purpose.lower()}" for name, method in methods.items()}
    method = methods[
        Binding(stored.shared, "method", get_page_method(page.workspace)).show_menu(
            "Method", titles, titles.__getitem__
        )
    ]
    st.caption(escape_markdown(method.summary))
    settings = stored.by_method[method.id]
    if sizing := [param for param in method.params if param.replaces and param.name in settings]:
        st.caption(
            escape_markdown(
                f"{sizing[0].label} sets the dimensions. Clear it under More options to set them here."
            )
        )
    else:
        show_control(
            FACTORS if method.id == Factor.id else replace(DIMS, default=method.default_page_dims), settings
        )
    if method.supervised:
        table = page.table
        options = [
            *filter(None, [table.label]),
            CURRENT_CLUSTERS,
            *table.get_columns("category", "ignored", "number"),
        ]
        Binding(stored.input, "classes", get_classes(page.workspace)).show_menu(
            BY.label, options, lambda name: "The current clusters" if name == CURRENT_CLUSTERS else name
        )
    params = [param for param in method.params if param not in (DIMS, FACTORS, SCALE_NAMES, BY)]
    show_main_controls(params, settings)
    # Without the parameter that they replace they are plain inputs, which can be filled and cleared.
    return lambda: show_more_options([replace(param, replaces=None) for param in params], settings)


def show_axis_controls(page: Page, result: Reduction) -> tuple[MapView, list[Arrow]]:
    """Return the map and its arrows. Above three dimensions, the user picks axes or PCA flattens them all."""
    axes, loadings = list(range(result.dims)), result.loadings
    if result.dims > MAP_DIMS:
        names, default_axes = result.axes, axes[:2] if loadings is not None else []
        # The browser drops a chosen option whose title has changed, so new titles need a new widget.
        binding = Binding(
            page.view.map_axes, (f"{result.method} {result.dims}"), default_axes, scope=str(names)
        )
        axes = binding.show_multiselect(
            "Axes to draw",
            axes,
            lambda axis: f"{axis + 1} · {names[axis]}",
            max_selections=MAP_DIMS,
            placeholder="All, flattened by PCA",
        )
    if not axes:
        return MapView.from_coordinates(result), []
    view, binding = MapView.from_reduction(result, axes), Binding(page.view.reduce, "biplot")
    tooltip = "Each shows the way in which a column grows."
    if loadings is not None and len(axes) > 1 and binding.show_toggle("Column arrows (biplot)", help=tooltip):
        return view, build_biplot_arrows(view.map, loadings.to_numpy().T[axes], list(loadings.index))
    return view, []


def show_sharing_switches(page: Page, result: Reduction) -> None:
    shared_map = page.project.shared_map
    is_map, is_features = (
        get_shared_method(page.workspace) == result.method,
        is_feature_reduction(page.workspace, result),
    )

    def toggle_map() -> None:
        shared_map.clear()
        if not is_map:
            shared_map.update(method=result.method, dims=3 if result.dims == 3 else 2)

    def toggle_features() -> None:
        set_feature_reduction(page.workspace, None if is_features else result)

    Binding({}, "map", is_map, toggle_map).show_toggle(
        "Map on every page", disabled=is_map and result.method == get_default_shared_method(page.workspace)
    )
    Binding({}, "features", is_features, toggle_features).show_toggle(
        "Input to other analyses",
        help="Clusters and anomalies are then found in these coordinates, as they are set now.",
    )
