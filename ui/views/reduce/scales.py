"""The Reduce page's tables of a factor analysis: scales, loadings and correlations."""

from functools import partial

import streamlit as st

from coterie.api.reduction.factor_report import SALIENT_FILL, build_scale_sheets
from coterie.api.reduction.factor_solution import FactorSolution
from coterie.api.reduction.project_scales import has_scale_columns, rename_scale, set_scale_columns
from coterie.methods.factors.scales import MIN_LOADING
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.cluster_edits import MAX_NAME_LENGTH
from ui.widgets.download import show_table_download
from ui.widgets.text import escape_markdown

SCALES_PER_ROW = 3


def show_scales(page: Page, factors: FactorSolution) -> None:
    scales, loadings, between = st.tabs(["Scales", "Loadings", "Factor correlations"])
    sheets = build_scale_sheets(factors)
    with scales:
        for index, name in enumerate(factors.reliability.index):
            if index % SCALES_PER_ROW == 0:
                columns = st.columns(SCALES_PER_ROW)
            with columns[index % SCALES_PER_ROW].container(border=True, height="stretch"):
                _show_scale(page, factors, name)
    with loadings:
        frame = factors.loadings.assign(Communality=factors.communalities)
        style = f"background-color: {SALIENT_FILL}; color: black"
        st.dataframe(
            frame.style.format("{:z.2f}").map(
                lambda value: style * (abs(value) >= MIN_LOADING), factors.names
            ),
            height=min(38 + 35 * len(frame), 600),
        )
        show_table_download(
            page, "Download loadings", "loadings", partial(sheets.__getitem__, "Loadings"), None, False
        )
    between.dataframe(factors.correlations.round(2))


def _show_scale(page: Page, factors: FactorSolution, name: str) -> None:
    scale, line, typed = factors.names.index(name), factors.reliability.loc[name], dict[str, str]()

    def rename() -> None:
        rename_scale(page.workspace, factors, scale, typed["name"])

    Binding(typed, "name", name, rename).show_text_input(f"Scale {scale + 1}", max_chars=MAX_NAME_LENGTH)
    figures = [
        f"{measure} {line[measure]:.2f}" for measure in ("alpha", "omega") if line[measure] == line[measure]
    ]
    st.markdown(" · ".join(figures).capitalize() or "A single item")
    st.caption(escape_markdown(line["items"] + f". Reversed: {line['reversed']}" * bool(line["reversed"])))


def show_score_switch(page: Page, factors: FactorSolution) -> None:
    is_on = has_scale_columns(page.workspace, factors)
    if len(factors.reliability):
        Binding(
            {}, "scores", is_on, partial(set_scale_columns, page.workspace, None if is_on else factors)
        ).show_toggle(
            "Cluster on the scale scores",
            help="Adds each score as a column, which the other analyses then use in place of the items.",
        )
