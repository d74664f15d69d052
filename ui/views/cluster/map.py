"""The top of the Cluster page: the map, the slider that recolours it, and the download."""

import streamlit as st

from coterie.api.clusters.builder import adopt_method
from coterie.api.clusters.figures import (
    build_annotation_colourings,
    build_colouring,
    build_outlines,
    get_automatic_settings,
    get_label_column,
)
from coterie.api.clusters.result import Clustering
from coterie.api.reduction.builder import build_shared_map
from coterie.api.workspace import Workspace
from coterie.evaluation.model_selection.auto import ALL_LEVELS, LEVEL, MAIN, Auto
from coterie.io.writers.h5ad import MEDIA_TYPE
from coterie.methods.clustering.base import get_clusterers
from coterie.tables.annotated_copy import can_annotate
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.controls import reset_method, show_control, show_sliders
from ui.widgets.download import show_download, show_row_download
from ui.widgets.map import Overlays, show_map
from ui.widgets.map_jobs import get_drawable_map
from ui.widgets.repaint import request_repaint


def show_cluster_map(page: Page, workspace: Workspace) -> None:
    result, requested = workspace.get_result("clusters"), build_shared_map(workspace)
    drawn = get_drawable_map(page, requested, "map")
    overlays = Overlays(outlines=build_outlines(result, drawn.map), label_column=get_label_column(result))
    colouring = build_colouring(result)
    if annotations := build_annotation_colourings(result):
        binding = Binding(page.view.cluster, "annotation")
        colouring = annotations.get(
            binding.show_menu("Colour by", annotations, placeholder="Cluster", width=260), colouring
        )
    show_map(page, drawn, colouring, overlays, requested=(requested, "map"))


def show_cluster_sliders(page: Page, result: Clustering) -> None:
    """Draw the method's sliders. Under automatic choice they are the winner's, and moving one adopts it."""
    stored, is_automatic = page.get_settings("clusters"), get_automatic_settings(result) is not None
    if len(levels := list(result.levels)) > 1:
        store = stored.by_method[Auto.id]
        Binding(store, LEVEL.name, MAIN).show_segments(LEVEL.label, levels, str.capitalize, help=LEVEL.help)
    if result.level != MAIN:
        return
    settings = (get_automatic_settings(result) or {}) if is_automatic else stored.by_method[result.method]

    def adopt_and_repaint() -> None:
        if is_automatic:
            adopt_method(page.workspace, result.method, settings)
        request_repaint()

    # The adopted method's own suggestion may be one that the user has never seen.
    is_adopted = not is_automatic and stored.input.get("adopted") == result.method
    params = get_clusterers()[result.method].params
    show_sliders(
        params, result.ranges, result.settings, settings, adopt_and_repaint, offers_reset=not is_adopted
    )
    if is_adopted:
        st.button("Back to the automatic choice", type="tertiary", on_click=reset_method, args=(stored,))


def show_cluster_download(page: Page, result: Clustering) -> None:
    show_row_download(
        page, result, "Download labels", "clusters", lambda: page.workspace.get_result("clusters")
    )
    if can_annotate(result._source, result.table):
        file_name = f"{page.project.source.stem}-clusters.h5ad"
        show_download(
            page,
            "Download .h5ad copy",
            lambda: page.workspace.get_result("clusters")._build_h5ad(),
            file_name,
            MEDIA_TYPE,
            is_primary=False,
        )
    store = page.get_settings("clusters").by_method[Auto.id]
    if len(result.levels) > 1:
        show_control(ALL_LEVELS, store)
