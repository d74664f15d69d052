"""Fitting a slow map in the background, while the last map or PCA's is drawn in its place."""

import streamlit as st

from coterie.api.execution import BackgroundJob
from coterie.api.reduction.maps import MapView
from coterie.messages import InputError
from ui.context import Page
from ui.view_state import MapTopic
from ui.widgets.progress import POLL_SECONDS
from ui.widgets.text import escape_markdown


def get_drawable_map(page: Page, requested: MapView, topic: MapTopic) -> MapView:
    """Return `requested` if it is ready. Else start its fit, and return the last map or PCA's."""
    view = page.view
    if _submit_fit(page, requested, topic) is None:
        view.pending_maps.discard(topic)
        view.drawn_maps[topic] = requested
        return requested
    view.pending_maps.add(topic)
    if (last := view.drawn_maps.get(topic)) and last.has_same_rows(requested) and last.is_ready:
        return MapView(requested.runner, last.step)
    return requested.build_fallback()


def show_map_progress(page: Page, requested: MapView, topic: MapTopic) -> None:
    """Show the progress of a map that `get_drawable_map` found not ready, or why it failed."""
    if topic not in page.view.pending_maps:
        return
    if (job := _submit_fit(page, requested, topic)) is None:
        page.view.pending_maps.discard(topic)
        st.rerun()
    if not job.future.done() or not job.future.exception():
        _poll_fit(page, job, requested, topic)
        return
    try:
        job.future.result()
    except InputError as error:
        st.warning(escape_markdown(f"{error} Another map stands in."))
        if error.code == "worker-crashed":
            st.button("Try again", key="retry map", on_click=page.session.executor.cancel_job, args=(topic,))


def _submit_fit(page: Page, requested: MapView, topic: MapTopic) -> BackgroundJob | None:
    """Return the job that fits `requested`, or None if it is ready. A topic has one fit under way at most."""
    executor = page.session.executor
    if requested.is_ready:
        executor.cancel_job(topic)
        return None
    job = executor.submit_job(topic, requested.fingerprint, requested, MapView.run_fit, "maps")
    return None if job.future.done() and not job.future.exception() else job


@st.fragment(run_every=POLL_SECONDS)
def _poll_fit(page: Page, job: BackgroundJob, requested: MapView, topic: MapTopic) -> None:
    if job.future.done():
        st.rerun()
    activity = job.activity or f"Starting {requested.method.title}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(
            min(1.0, job.fraction_done), escape_markdown(f"{activity}… Another map stands in meanwhile.")
        )
        if st.button("Back to PCA", key="cancel map"):
            (page.project.shared_map if topic == "map" else page.get_settings("map").shared)["method"] = "pca"
            st.rerun()
