"""Waiting for work: a progress bar with a Cancel button in the foreground, and polling in the background."""

import threading
import time
from collections.abc import Callable

import streamlit as st

from coterie.api.execution import BackgroundJob, Rebindable
from coterie.messages import InputError
from ui.context import Page
from ui.widgets.text import escape_markdown

BAR_INTERVAL_SECONDS = 0.4
"""The time before a bar appears, and between its updates. Each update makes the browser render the page."""
POLL_SECONDS = 0.3


def check_rerun() -> None:
    """End this run here if a newer one has superseded it.

    Streamlit checks on each use of the session state.
    """
    st.session_state.get("page")


class ProgressBar:
    """Reserves a slot on the page now, and draws a bar there whenever its `workspace` has to wait."""

    def __init__(self, page: Page) -> None:
        self._executor = page.session.executor
        self._slot = st.empty()
        self._bar: st.delta_generator.DeltaGenerator | None = None
        self._update_time, self._script_thread = time.monotonic(), threading.current_thread()
        self.on_wait: Callable[[], None] | None = None
        """Called repeatedly during a wait, in the script's thread."""
        self.workspace = page.workspace.with_runner(self._executor.create_runner(self._update_bar))

    def clear(self) -> None:
        """Remove the bar. Call it once the waiting is over."""
        self._slot.empty()
        self._bar = None

    def _update_bar(self, activity: str, fraction: float) -> None:
        if threading.current_thread() is not self._script_thread:
            return
        check_rerun()
        if self.on_wait:
            self.on_wait()
        if time.monotonic() - self._update_time < BAR_INTERVAL_SECONDS:
            return
        self._update_time = time.monotonic()
        if self._bar is None:
            row = self._slot.container(horizontal=True, vertical_alignment="center")
            self._bar = row.empty()
            row.button(
                "Cancel",
                key=f"cancel {time.monotonic_ns()}",
                on_click=self._executor.worker.cancel_job,
                args=(True,),
            )
        self._bar.progress(min(1.0, max(0.0, fraction)), escape_markdown(f"{activity}…"))


def poll_result[S: Rebindable, T](
    page: Page,
    topic: str,
    subject: S,
    compute: Callable[[S], T],
    caption: str,
    variant: object = "",
    has_bar: bool = True,
) -> T | None:
    """Return `compute(subject)` if it is ready. Else draw a placeholder, and rerun the page when it is.

    A `subject` with another fingerprint, or another `variant`, replaces the job of `topic`.
    """
    executor = page.session.executor
    job = executor.submit_job(topic, f"{subject.fingerprint} {variant}", subject, compute)
    if not job.future.done():
        _show_placeholder(job, caption, has_bar)
        return None
    try:
        return job.future.result()
    except InputError as error:
        st.warning(escape_markdown(error))
        if error.code == "worker-crashed":
            st.button("Try again", key=f"retry {topic}", on_click=executor.cancel_job, args=(topic,))
        return None


@st.fragment(run_every=POLL_SECONDS)
def _show_placeholder(job: BackgroundJob, caption: str, has_bar: bool) -> None:
    if job.future.done():
        st.rerun()
    if has_bar and job.fraction_done > 0:
        st.progress(min(1.0, job.fraction_done), escape_markdown(f"{job.activity}…"))
    else:
        st.caption(f":material/hourglass_top: {escape_markdown(caption)}…")
