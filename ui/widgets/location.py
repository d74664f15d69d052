"""The switch that clusters a table by its latitude and longitude."""

import streamlit as st

from coterie.tables.coordinates import find_coordinates
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.controls import AUTOMATIC, reset_method
from ui.widgets.text import escape_markdown

DISTANCE_SETTINGS = ("eps", "height")
"""The settings of clustering methods that are in the metric's units."""


def show_location_switch(page: Page) -> None:
    """Draw the switch if the table has coordinates, and under DBSCAN an input for its radius in metres."""
    preparation, stored = page.project.preparation, page.get_settings("clusters")
    is_on = preparation.get("metric") == "haversine"
    columns = page.workspace.compute_on_table(
        find_coordinates, preparation.get("latitude"), preparation.get("longitude")
    )
    if not (columns or is_on):
        return

    def toggle_location() -> None:
        reset_method(stored)
        page.project.shared_map.clear()
        for settings in stored.by_method.values():
            for name in DISTANCE_SETTINGS:
                settings.pop(name, None)
        if is_on:
            preparation.pop("metric", None)
        else:
            preparation["metric"], stored.shared["method"] = "haversine", "dbscan"

    with st.container(horizontal=True, vertical_alignment="center"):
        Binding({}, "by location", is_on, toggle_location).show_toggle("Cluster by location")
        if is_on and stored.shared.get("method") == "dbscan":
            st.markdown("Radius in metres", width="content")
            Binding(stored.by_method["dbscan"], "eps").show_number_input(
                "Radius in metres",
                0.0,
                step=100.0,
                format="%g",
                placeholder=AUTOMATIC,
                label_visibility="collapsed",
                width=220,
            )
        if columns:
            names = f"{columns.latitude} and {columns.longitude}"
            text = f"Distances are in metres, from {names}. The other columns describe the clusters."
            st.caption(escape_markdown(text if is_on else f"{names} look like latitude and longitude."))
