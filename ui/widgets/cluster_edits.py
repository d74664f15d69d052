"""The verdict on a clustering of rows or series, and the controls that edit its clusters."""

import streamlit as st

from coterie.api.clusters.builder import has_edits, record_edit, undo_edit
from coterie.api.clusters.grouping import Grouping
from coterie.api.clusters.result import Clustering
from coterie.api.registry import get_step_spec
from coterie.evaluation.verdict import Assessment
from coterie.messages import InputError
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.progress import ProgressBar, poll_result
from ui.widgets.text import escape_markdown

BADGE_COLOURS = {"strong": "green", "weak": "orange", "none": "gray"}
MAX_EDITABLE_CLUSTERS, MAX_NAME_LENGTH = 200, 200


def poll_assessment(page: Page, result: Grouping) -> Assessment | None:
    caption = "Checking whether the groups are real"
    return poll_result(page, "verdict", result, lambda result: result.assessment, caption, has_bar=False)


def show_verdict(page: Page, result: Grouping) -> Assessment | None:
    if assessment := poll_assessment(page, result):
        explanation = assessment.explanation[0].upper() + assessment.explanation[1:]
        st.markdown(
            f":{BADGE_COLOURS[assessment.verdict]}-badge[{assessment.title}] {escape_markdown(explanation)}"
        )
    return assessment


def show_name_input(page: Page, result: Grouping, cluster: int) -> None:
    typed: dict[str, str] = {}

    def rename_cluster() -> None:
        record_edit(page.workspace, result.rename(cluster, typed["name"].strip()))

    binding = Binding(typed, "name", result.names[cluster], rename_cluster)
    binding.show_text_input(f"Cluster {cluster}", max_chars=MAX_NAME_LENGTH)


def show_edit_controls(page: Page, result: Grouping) -> None:
    can_split = isinstance(result, Clustering)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        clusters = st.multiselect(
            "Change clusters",
            range(min(result.k, MAX_EDITABLE_CLUSTERS)),
            format_func=lambda cluster: f"{cluster}. {result.names[cluster]}",
            placeholder="Pick several to merge, or one to split" if can_split else "Pick several to merge",
            key=f"changing {result.fingerprint[:12]}",
        )
        is_merging = st.button("Merge", disabled=len(clusters) < 2)
        is_splitting = can_split and st.button("Cluster inside it", disabled=len(clusters) != 1)
        st.button(
            "Remove last edit",
            disabled=not has_edits(page.workspace, result),
            on_click=undo_edit,
            args=(page.workspace, result),
        )
    if is_merging or is_splitting:
        current = ProgressBar(page).workspace.get_result(get_step_spec(result._step).name)
        try:
            record_edit(
                page.workspace, current.merge(*clusters) if is_merging else current.split(clusters[0])
            )
        except InputError as error:
            st.error(escape_markdown(error))
            return
        st.rerun()
