"""The "Save analysis" expander of a result page."""

import streamlit as st

from coterie.api.registry import get_specs
from coterie.api.reopening import collect_analysis, list_savable_parts
from coterie.io.archive import SUFFIX
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.download import show_download
from ui.widgets.progress import ProgressBar
from ui.widgets.text import escape_markdown

ID_LABELS = {"holds-ids": "who is in which cluster", "holds-payees": "the payees"}


def show_save_expander(page: Page, name: str) -> None:
    """Draw the download of the analysis `name`, with a switch for each other one that it can hold."""
    expander = st.expander("Save analysis", icon=":material/save:", key="saving", on_change="rerun")
    if not expander.open:
        return
    with expander, page.catch_errors("saving"):
        other_names = [
            other
            for other, is_default in list_savable_parts(page.workspace, name).items()
            if Binding(page.view.saved_parts, other, is_default).show_toggle(
                f"Include the {get_specs()[other].title}"
            )
        ]
        progress = ProgressBar(page)
        analysis = collect_analysis(progress.workspace, name, other_names)
        progress.clear()
        st.markdown(escape_markdown(analysis.summary))
        with_ids = Binding(page.view.export, "ids", True)
        labels = [ID_LABELS[notice.code] for notice in analysis.notices if notice.code in ID_LABELS]
        if labels and not with_ids.show_toggle(f"Remember {' and '.join(labels)}"):
            analysis = analysis.without_ids()
        for line in analysis.notices or ["The saved analysis holds summaries only, and none of your rows."]:
            st.caption(escape_markdown(line))

        def build_file() -> tuple[bytes, tuple[()]]:
            """Build from the project as it is at the press, since a slider can run ahead of the page."""
            latest = collect_analysis(page.workspace, name, other_names)
            return (latest if with_ids.value else latest.without_ids()).to_bytes(), ()

        show_download(
            page, "Download analysis", build_file, page.project.source.stem + SUFFIX, "application/zip"
        )
        st.caption("Open it on the Apply page, or with `coterie apply`.")
