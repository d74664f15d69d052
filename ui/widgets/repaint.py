"""A slider repaints the map before anything else. The rest of the page follows once the slider rests."""

import time
from collections.abc import Callable

import streamlit as st

from coterie.api.workspace import Workspace
from ui.context import Page

FRAGMENT_KEY = "map first"
REPAINT_FLAG = "repaint map only"
# Long enough for the browser to paint. Another move within this time starts over.
DEBOUNCE_SECONDS = 0.3


@st.fragment(key=FRAGMENT_KEY)
def show_repaintable(page: Page, draw_map: Callable[[Workspace], None]) -> None:
    """Call `draw_map`, which must read the project afresh, since it may run without the rest of the page."""
    if not st.session_state.pop(REPAINT_FLAG, False):
        draw_map(page.workspace)
        return
    # Anything slow goes back to the whole page, which has a progress bar.
    draw_map(
        page.workspace.with_runner(page.session.executor.create_runner(lambda activity, fraction: st.rerun()))
    )
    time.sleep(DEBOUNCE_SECONDS)
    st.rerun()


def request_repaint() -> None:
    """Rerun only `show_repaintable`. Call it at the end of a slider's callback."""
    st.session_state[REPAINT_FLAG] = True
    st.rerun(FRAGMENT_KEY)
