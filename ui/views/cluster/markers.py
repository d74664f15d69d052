"""The Cluster page's findings and tab for an expression matrix."""

import streamlit as st

from coterie.api.clusters.gene_report import draw_dots, draw_volcano, find_flagged_rows, list_gene_findings
from coterie.api.clusters.result import Clustering
from coterie.api.section import get_row_noun
from coterie.evaluation.markers import CAVEAT
from coterie.messages import format_count
from coterie.reporting.chart import Chart
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.download import show_table_download
from ui.widgets.progress import poll_result
from ui.widgets.text import escape_markdown

TAB = "Markers"
MAX_LISTED_GENES = 500
COLUMN_CONFIG = {
    "cluster": None,
    "gene": "Gene",
    "symbol": "Symbol",
    "log_fold_change": st.column_config.NumberColumn("Log fold change", format="%.2f"),
    "share": st.column_config.NumberColumn("Above zero", format="percent"),
    "share_others": st.column_config.NumberColumn("In the others", format="percent"),
    "auc": st.column_config.NumberColumn("AUC", format="%.2f"),
    "q_value": st.column_config.NumberColumn("q-value", format="%.2g"),
}


def list_tabs(result: Clustering) -> list[str]:
    return [TAB] if result._has_markers else []


def show_gene_findings(page: Page, result: Clustering) -> None:
    """Draw the batches that the clusters follow and the poor samples, with a button to leave those out."""
    for finding in list_gene_findings(result):
        st.markdown(f"**{escape_markdown(finding.headline)}** {escape_markdown(finding.detail)}")
    if not len(rows := find_flagged_rows(result)):
        return
    workspace = page.workspace

    def exclude_rows() -> None:
        excluded = sorted({*workspace.excluded_rows, *rows.tolist()})
        workspace.row_annotations.excluded = workspace.row_ids.get_ids(excluded)

    with st.container(horizontal=True):
        st.button(f"Leave out {format_count(len(rows), get_row_noun(result))}", on_click=exclude_rows)
        show_table_download(
            page, "Download quality", "quality", result._build_quality_export, is_primary=False
        )


def show_markers(page: Page, result: Clustering) -> None:
    _show_chart(draw_dots(result), "dots")
    markers = poll_result(page, "markers", result, lambda result: result.markers, "Testing the genes")
    if markers is None:
        return
    left, right = st.columns(2, gap="medium")
    with left:
        clusters = range(markers["cluster"].iloc[-1] + 1)
        cluster = Binding(page.view.cluster, "marked", 0).show_menu(
            "Markers of", clusters, result.names.__getitem__
        )
        rows = markers[markers["cluster"] == cluster].head(MAX_LISTED_GENES)
        st.dataframe(rows.filter(list(COLUMN_CONFIG)), hide_index=True, column_config=COLUMN_CONFIG)
        st.caption(CAVEAT)
        show_table_download(
            page, "Download markers", "markers", result._build_marker_export, is_primary=False
        )
    with right:
        _show_chart(draw_volcano(result, cluster), "volcano")


def _show_chart(chart: Chart, key: str) -> None:
    show_chart(chart.figure, key, chart.caption, chart.title, chart.height)
