"""The Cluster page's tab that keeps a clustering under a name, and compares two."""

import streamlit as st

from coterie.api.clusters.comparison import compare_clusterings, get_kept_clustering, keep_clustering
from coterie.api.clusters.figures import build_colouring
from coterie.api.clusters.result import Clustering
from coterie.plotting.profiles import plot_cross_table
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.download import show_table_download
from ui.widgets.progress import ProgressBar
from ui.widgets.rows import show_rows
from ui.widgets.text import escape_markdown

# It starts with a space, which no kept name does.
CURRENT = " The current clustering"
MAX_LISTED_ROWS, MAX_NAME_LENGTH = 200, 80


def show_comparison(page: Page, result: Clustering) -> None:
    with page.catch_errors("keeping"):
        _show_keep_form(page, result)
    if not (kept := page.project.kept_clusterings):
        st.caption("Keep this clustering, change any setting or column, and see here which rows moved.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view, options = page.view.cluster, [CURRENT, *kept]
        first_name = Binding(view, "first_compared", options[-1]).show_menu("Compare", options, str.strip)
        second_name = Binding(view, "second_compared", CURRENT).show_menu("With", options, str.strip)
        st.button(
            "Forget the first",
            disabled=first_name == CURRENT,
            on_click=_forget_clustering,
            args=(page, first_name),
        )
    with page.catch_errors("comparison"):
        progress = ProgressBar(page)
        first, second = (
            result if name == CURRENT else get_kept_clustering(progress.workspace, name)
            for name in (first_name, second_name)
        )
        comparison = compare_clusterings(first, second, second_name.strip())
        progress.clear()
        st.markdown(f"**{escape_markdown(comparison.summary)}**")
        left, right = st.columns(2, gap="medium")
        with left:
            if comparison.agreement.counts.size:
                figure = plot_cross_table(comparison.agreement, build_colouring(first))
                caption = f"Rows in each cluster of “{first_name.strip()}”, by their cluster in the other."
                show_chart(figure, "moves", caption, height=140 + 30 * len(comparison.agreement.counts))
        with right:
            if len(rows := comparison.moved_rows):
                show_rows(
                    first.table, rows[:MAX_LISTED_ROWS], comparison.describe_moves(MAX_LISTED_ROWS), 280
                )
                st.caption(
                    "Clusters are paired by the rows that they share. A row outside its pair has moved."
                )
                show_table_download(
                    page, "Download moved rows", "moved", comparison.build_export, is_primary=False
                )


def _forget_clustering(page: Page, name: str) -> None:
    page.project.kept_clusterings.pop(name, None)


def _show_keep_form(page: Page, result: Clustering) -> None:
    default_name = f"{result.method}, {result.k} clusters"
    with (
        st.form("keep clustering", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Keep this clustering as", placeholder=default_name, max_chars=MAX_NAME_LENGTH)
        is_submitted = st.form_submit_button("Keep")
    if is_submitted:
        keep_clustering(page.workspace, name.strip() or default_name)
        st.rerun()
