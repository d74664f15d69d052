"""The Cluster page's tabs on outcomes, on the tests of all columns, and on two groups side by side."""

import pandas as pd
import streamlit as st

from coterie.api.clusters.figures import build_colouring
from coterie.api.clusters.outcome_findings import (
    describe_concentration,
    describe_outcome,
    format_outcome_table,
    format_outcome_title,
    get_leading_outcome,
)
from coterie.api.clusters.outcomes import DescribedGrouping
from coterie.arrays import Bools
from coterie.evaluation.column_tests import get_association
from coterie.io.writers.export_table import build_export_table
from coterie.plotting.outcomes import plot_outcome
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.differences import show_differences
from ui.widgets.download import show_table_download
from ui.widgets.progress import poll_result
from ui.widgets.selection import build_group_masks
from ui.widgets.text import escape_markdown

MAX_CLUSTERS, MAX_MENU_COLUMNS, MAX_LISTED_TESTS = 30, 500, 500
OTHER_ROWS = "All other rows"


def show_outcome_finding(page: Page, result: DescribedGrouping) -> None:
    """Draw the leading outcome in a sentence, if the table has supplementary columns."""
    if result.table.supplementary:
        variant = result.table.supplementary, result.names
        finding = poll_result(page, "outcome", result, describe_outcome, "Comparing outcomes", variant, False)
        if finding:
            st.markdown(f"**{escape_markdown(finding.headline)}** {escape_markdown(finding.detail)}")


def show_outcomes(page: Page, result: DescribedGrouping) -> None:
    table, leading = result.table, get_leading_outcome(result)
    names = [*result._ranked_outcomes.index, *table.get_columns("number", "category")[:MAX_MENU_COLUMNS]]
    names = [name for name in names if table.get_kind(name) in ("number", "category") or name == table.label]
    if not (names and result.k):
        st.caption("There is nothing to compare.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = Binding(page.view.cluster, "outcome").show_menu("Rate or mean of", names, width=320)
        outcomes = result.compute_outcomes(column)
        if len(levels := outcomes["level"].dropna().unique().tolist()) > 1:
            binding = Binding(
                page.view.cluster, "level", None if leading is None else leading["level"].iloc[0]
            )
            outcomes = outcomes[outcomes["level"] == binding.show_menu("Level", levels, width=240)]
    if len(rows := outcomes.head(MAX_CLUSTERS)):
        _show_measure(result, rows)
    if not table.supplementary:
        st.caption(
            "To keep an outcome such as churn out of the fit, give it the role supplementary on the Data "
            "page."
        )
    if concentration := describe_concentration(result):
        st.markdown(escape_markdown(concentration))
    _show_tests(page, result)


def _show_measure(result: DescribedGrouping, rows: pd.DataFrame) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        title, caption = format_outcome_title(rows.iloc[0]), "Lines are 95% intervals."
        if rows["column"].iloc[0] in result.used_columns:
            caption += " The clusters were fitted on this column, so they differ in it by design."
        show_chart(
            plot_outcome(rows, build_colouring(result)), "outcome", caption, title, 130 + 32 * len(rows)
        )
    with right:
        st.dataframe(format_outcome_table(result, rows), hide_index=True)


def _show_tests(page: Page, result: DescribedGrouping) -> None:
    st.markdown("**How much each column differs between the clusters**")
    variant = list(result.table.roles.values())
    tests = poll_result(page, "tests", result, lambda result: result.column_tests, "Testing", variant)
    if tests is None:
        return
    order = get_association(tests).dropna().sort_values(ascending=False, kind="stable").index
    formats = {"statistic": "%.4g", "p_value": "%.2g", "q_value": "%.2g", "effect_size": "%.3f"}
    column_config = {name: st.column_config.NumberColumn(format=format) for name, format in formats.items()}
    st.dataframe(tests.loc[order[:MAX_LISTED_TESTS]], column_config=column_config, placeholder="", height=280)
    st.caption(
        "A fitted column has no p-value: the clusters were made to differ in it. q controls false "
        "discoveries."
    )
    with st.container(horizontal=True):
        show_table_download(
            page, "Download tests", "tests", lambda: build_export_table(tests.reset_index()), None, False
        )
        if result.table.supplementary:
            show_table_download(
                page, "Download outcomes", "outcomes", result._build_outcome_export, None, False
            )


def show_contrast(page: Page, result: DescribedGrouping) -> None:
    masks: dict[str, Bools] = {}
    workspace = page.workspace
    if (selection := workspace.row_ids.build_mask(workspace.row_annotations.selection)).any():
        masks["The selection"] = selection
    masks |= {f"Group “{name}”": mask for name, mask in build_group_masks(workspace).items()}
    options: list[int | str] = [*range(min(result.k, MAX_MENU_COLUMNS)), *masks]
    if not options:
        st.caption("There is nothing to compare.")
        return

    def get_title(option: int | str) -> str:
        return result.names[option] if isinstance(option, int) else option

    def get_mask(option: int | str) -> Bools:
        return result.labels == option if isinstance(option, int) else masks[option]

    with st.container(horizontal=True):
        first = Binding(page.view.cluster, "first_group").show_menu("Compare", options, get_title)
        others = [OTHER_ROWS, *(option for option in options if option != first)]
        second = Binding(page.view.cluster, "second_group").show_menu("With", others, get_title)
    second_mask = ~get_mask(first) if second == OTHER_ROWS else get_mask(second)
    show_differences(page, get_mask(first), second_mask, (get_title(first), get_title(second)))
