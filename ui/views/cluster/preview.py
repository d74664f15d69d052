"""Provisional groups, shown only while a page waits for the automatic choice."""

import time

import streamlit as st

from coterie.api.clusters.preview import Preview, build_preview
from coterie.api.clusters.result import Clustering
from coterie.messages import format_count
from coterie.plotting.figures import CONFIG
from ui.widgets.chart import mount_figure
from ui.widgets.progress import ProgressBar

# The first jobs start meanwhile, so that the workers do not wait for the preview.
DELAY_SECONDS = 0.15


def wait_for_clusters(progress: ProgressBar, height: int) -> Clustering:
    """Return the project's clustering once it is fitted. Until then, a preview is drawn here."""
    slot, start_time = st.empty(), time.monotonic()

    def show_when_due() -> None:
        if time.monotonic() - start_time >= DELAY_SECONDS and (preview := build_preview(progress.workspace)):
            progress.on_wait = None
            with slot.container(gap="xsmall"):
                _show_preview(preview, height)

    progress.on_wait = show_when_due
    try:
        result: Clustering = progress.workspace.get_result("clusters")
        return result._compute_eagerly()
    finally:
        progress.on_wait = None
        slot.empty()


def _show_preview(preview: Preview, height: int) -> None:
    groups = format_count(len(preview.groups.names), "group")
    st.markdown(f":orange-badge[Provisional] A quick look suggests {groups}. The final answer may differ.")
    # Without the mode bar, the chart cannot be downloaded as an image.
    config = CONFIG | {"displayModeBar": False}
    mount_figure(preview.plot_groups(), "preview", "Map of provisional groups", height, config=config)
