"""What differs between two groups of rows."""

import streamlit as st

from coterie.arrays import Bools
from coterie.evaluation.differences import compare_groups
from coterie.io.writers.export_table import build_export_table
from coterie.messages import format_count
from coterie.plotting.outcomes import plot_differences
from ui.context import Page
from ui.widgets.chart import show_chart
from ui.widgets.download import show_table_download
from ui.widgets.text import escape_markdown

MAX_CHARTED, MAX_LISTED = 12, 6


def show_differences(
    page: Page, first: Bools, second: Bools, titles: tuple[str, str], key: str = "differences"
) -> None:
    """Draw the largest differences between the rows in two masks. A row in both counts for the first."""
    with page.catch_errors(key):
        differences = compare_groups(page.table, first, second)
        if not len(differences):
            st.caption("No column has values in both groups.")
            return
        left, right = st.columns([3, 2], gap="medium")
        with left:
            shown = differences.head(MAX_CHARTED)
            caption = "Cohen's d for a mean, and h for a rate: 0.2 is small, 0.5 medium and 0.8 large."
            show_chart(plot_differences(shown, titles[0]), key, caption, height=110 + 24 * len(shown))
        with right:
            sizes = [format_count(int(mask.sum()), "row") for mask in (first, second & ~first)]
            st.markdown(
                f"**{escape_markdown(f'{titles[0]} ({sizes[0]}) against {titles[1]} ({sizes[1]})')}**"
            )
            st.markdown(
                "\n".join(f"- {escape_markdown(text)}" for text in differences["sentence"][:MAX_LISTED])
            )
            show_table_download(
                page, "Download all", key, lambda: build_export_table(differences), is_primary=False
            )
