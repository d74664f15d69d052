"""The "Colour by" menu: any column, the clusters, a score, or the user's own groups."""

import numpy as np
import streamlit as st

from coterie.api.clusters.figures import build_colouring
from coterie.api.reduction.maps import MapView
from coterie.api.workspace import Workspace
from coterie.evaluation.selection import find_latest_groups
from coterie.plotting.colour_encoding import Colouring, Gradient, Groups
from coterie.plotting.colourings import build_uniform_colouring, colour_by_column
from ui.context import Page
from ui.view_state import GROUPS_COLOUR, ExploreView, ReduceView
from ui.widgets.bound import Binding
from ui.widgets.chart_menu import record_colour_subject
from ui.widgets.selection import build_group_masks

# These start with a space, which no column's name does.
NOTHING, CLUSTER, SCORE, MISPLACEMENT = " Nothing", " Cluster", " Anomaly score", " How badly a row is placed"
# The same scale for every map, so that a good one does not look as bad as a poor one.
MISPLACEMENT_PERCENT_RANGE = (0, 20)


def colour_by_misplacement(view: MapView) -> Gradient:
    percent = np.full(len(view.reduction.table.frame), np.nan)
    percent[view.map.rows] = (100 * view.misplacement).round(2)
    return Gradient(percent, "Misplacement (%)", MISPLACEMENT_PERCENT_RANGE)


def show_colour_menu(
    page: Page,
    workspace: Workspace,
    store: ExploreView | ReduceView,
    default: str | None,
    view: MapView | None = None,
) -> Colouring:
    """Draw the menu. With a `view`, it also offers how badly that map places each row."""
    table, has_groups = page.table, bool(workspace.row_annotations.groups)
    options = [
        NOTHING,
        CLUSTER,
        SCORE,
        *[MISPLACEMENT] * bool(view),
        *[GROUPS_COLOUR] * has_groups,
        *table.roles,
    ]
    binding = Binding(store, "colour", default or NOTHING)
    chosen = binding.show_menu(
        "Colour by", options, lambda name: name if name in table.roles else f"({name.strip()})"
    )
    record_colour_subject({CLUSTER: "clusters", SCORE: "anomalies"}.get(chosen))
    if chosen in table.roles:
        return workspace.compute_on_table(colour_by_column, chosen)
    if chosen == CLUSTER:
        return build_colouring(workspace.get_result("clusters"))
    if chosen == SCORE:
        return Gradient(workspace.get_result("anomalies").scores, "Anomaly score")
    if view and chosen == MISPLACEMENT:
        st.caption("The share of rows that are more like a row than its neighbours on the map are.")
        return colour_by_misplacement(view)
    if chosen == GROUPS_COLOUR:
        groups = build_group_masks(workspace)
        return Groups(
            find_latest_groups(groups, len(table.frame)), list(groups), range(len(groups)), "In no group"
        )
    return build_uniform_colouring(len(table.frame))
