"""The Cluster page's tabs on what is in each cluster: cards, columns and the heatmap."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from coterie.api.clusters.figures import build_colouring
from coterie.api.clusters.mixture_report import build_item_table
from coterie.api.clusters.result import Clustering
from coterie.evaluation.heatmap import COLUMNS, PICK
from coterie.io.cells import make_unique_names
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.plotting.heatmap import compute_heatmap_height, plot_heatmap
from coterie.plotting.palette import get_colour
from coterie.plotting.profiles import plot_profile, plot_spread
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.cluster_edits import show_edit_controls, show_name_input
from ui.widgets.controls import show_control
from ui.widgets.download import show_table_download
from ui.widgets.progress import poll_result
from ui.widgets.rows import show_card, show_rows

CARDS_PER_ROW, INITIAL_CARDS = 3, 12
PICK_TITLES = {"varied": "Those that vary most", "telling": "Those that tell the clusters apart"}


def show_cards(page: Page, result: Clustering, show_footer: Callable[[int], None] | None = None) -> None:
    """Draw a card for each cluster. `show_footer` draws more at the end of one."""
    if not (
        cards := poll_result(page, "cards", result, lambda result: result.cards, "Describing the clusters")
    ):
        return
    label = f"Show all {len(cards)}" if len(cards) == result.k else f"Show the {len(cards)} largest"
    if len(cards) > INITIAL_CARDS and not st.toggle(label):
        cards = cards[:INITIAL_CARDS]
    for start in range(0, len(cards), CARDS_PER_ROW):
        for cluster, column in zip(range(start, len(cards)), st.columns(CARDS_PER_ROW), strict=False):
            with column.container(border=True, height="stretch"):
                st.html(
                    "<div "
                    f'style="height:5px;border-radius:3px;background:{get_colour(result.colours[cluster])}"></div>'
                )
                show_name_input(page, result, cluster)
                show_card(cards[cluster], has_heading=False)
                if show_footer:
                    show_footer(cluster)
    show_edit_controls(page, result)
    st.markdown("**Typical rows**")
    rows = [row for card in cards for row in card.typical]
    show_rows(result.table, rows, {"Cluster": [result.names[result.labels[row]] for row in rows]})


def show_columns(page: Page, result: Clustering) -> None:
    if not result.k:
        st.caption("There are no clusters to compare.")
        return
    colouring = build_colouring(result)
    left, right = st.columns(2, gap="medium")
    with left:
        profile = poll_result(page, "profile", result, lambda result: result.profile, "Averaging")
        if profile and profile.titles:
            caption = "Each cluster's average, or share of a level. Red is above the whole table, blue below."
            height = 110 + 26 * len(profile.titles)
            show_chart(plot_profile(profile, colouring), "profile", caption, "Clusters by column", height)
    with right:
        binding = Binding(page.view.cluster, "column", result.leading_column)
        column = binding.show_menu("Look at one column, used or not", result.table.roles)
        spread = poll_result(
            page, "spread", result, lambda result: result.compute_distribution(column), "Counting", column
        )
        if spread:
            caption = "Boxes hold the middle half of each cluster's rows, and whiskers nine in ten."
            caption = "Each bar is one cluster, divided by level." if spread.levels else caption
            show_chart(
                plot_spread(spread, colouring), "spread", caption, height=140 + 30 * len(spread.values)
            )
    if (items := result.item_probabilities) is not None and len(items):
        _show_item_probabilities(page, result, items)


def _show_item_probabilities(page: Page, result: Clustering, items: pd.DataFrame) -> None:
    st.markdown("**Item probabilities**")
    titles = [f"{cluster}. {name}" for cluster, name in enumerate(result.names)]
    bars = {
        title: st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f") for title in titles
    }
    st.dataframe(items.set_axis(titles, axis=1).reset_index(), hide_index=True, column_config=bars)
    st.caption("How likely each level is in each cluster, where the column has a value.")
    show_table_download(
        page, "Download probabilities", "items", partial(build_item_table, result), is_primary=False
    )


def show_heatmap(page: Page, result: Clustering) -> None:
    side, main = st.columns([1, 3], gap="medium")
    with side:
        show_control(COLUMNS, page.view.heatmap)
        show_control(PICK, page.view.heatmap, PICK_TITLES)
    options = page.view.heatmap.copy()
    with main:
        heatmap = poll_result(
            page, "heatmap", result, lambda result: result.heatmap(**options), "Ordering", options
        )
        if not heatmap:
            return
        figure = plot_heatmap(heatmap, build_colouring(result), result.table.id_column or "Row")
        show_chart(figure, "heatmap", heatmap.reading, height=compute_heatmap_height(heatmap))

    def build_table() -> ExportTable:
        frame = heatmap.frame.reset_index(allow_duplicates=True)
        return build_export_table(frame.set_axis(make_unique_names(frame.columns), axis=1))

    with side:
        show_table_download(page, "Download cells", "heatmap", build_table, is_primary=False)
