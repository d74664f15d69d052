"""The menu under every chart: pin it to the report, or download it as a figure for print."""

import streamlit as st

from coterie.api.registry import get_specs
from coterie.api.report.pinning import pin_chart
from coterie.plotting.figures import Figure
from coterie.reporting.chart import DEFAULT_WIDTH, IMAGE_FORMATS, MAX_LENGTH, MIN_LENGTH, Chart
from ui.context import Page
from ui.identity import get_session
from ui.navigation import APPLY_PAGE, DATA_PAGE
from ui.widgets.bound import Binding
from ui.widgets.download import show_download
from ui.widgets.text import escape_markdown


def record_colour_subject(analysis: str | None) -> None:
    """Record the analysis that colours this page's charts, so that their pins notice when it changes."""
    st.session_state[f"colour subject {st.session_state['page']}"] = analysis


def show_chart_footer(
    figure: Figure, key: str, title: str | None, caption: str, height: int, hint: str | None = None
) -> None:
    """Draw the caption of the chart with `key`, and its menu. Without a `title`, it is named after `key`.

    A `hint` on gestures takes the caption's place on the screen, but not in a pin.
    """
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        st.caption(escape_markdown(caption if hint is None else hint), width="stretch")
        with st.container(width="content"):
            _show_menu(Chart(figure, title or key.capitalize(), caption, height), key)


def show_figure_downloads(page: Page, chart: Chart, stem: str) -> None:
    size = st.session_state.setdefault("figure size", {})
    with st.container(horizontal=True, gap="xsmall"):
        limits = {"low": MIN_LENGTH, "high": MAX_LENGTH, "width": 140}
        Binding(size, "width", DEFAULT_WIDTH, scope=stem).show_number_input("Width (mm)", **limits)
        Binding(size, "height", scope=stem).show_number_input(
            "Height (mm)", placeholder="Automatic", **limits
        )
    with st.container(horizontal=True, gap="xsmall"):
        for format, label in (("svg", "SVG"), ("png", "PNG, 300 dpi")):

            def build_file(format: str = format) -> tuple[bytes, list[str]]:
                return chart.render(format, size.get("width"), size.get("height")), []

            show_download(page, label, build_file, f"{stem}.{format}", IMAGE_FORMATS[format], False)


@st.fragment
def _show_menu(chart: Chart, key: str) -> None:
    menu = st.popover(
        "Pin or export",
        type="tertiary",
        icon=":material/push_pin:",
        key=f"menu {key}",
        on_change="rerun",
        size="small",
    )
    # Its widgets exist only while it is open, so that they cost a slider's rerun nothing.
    if not menu.open or not (session := get_session()):
        return
    page = Page(session, session.table_policy)
    with menu, page.catch_errors(f"menu {key}"):
        if session.project is not None and st.button("Pin to the report", f"pin {key}", type="primary"):
            pin_chart(page.workspace, chart, _list_pin_subjects())
            session.save_changes()
            st.success("Pinned. It is now on the Report page.")
        show_figure_downloads(page, chart, key.replace(" ", "-"))


def _list_pin_subjects() -> list[str]:
    """Return the analysis of the page on the screen, or else "features" or "table", and what colours it."""
    title = st.session_state["page"]
    names = (
        name for name, spec in get_specs().items() if spec.builder and spec.page and spec.page.label == title
    )
    subject = next(names, "table" if title in (DATA_PAGE.label, APPLY_PAGE.label) else "features")
    return [subject, *filter(None, [st.session_state.get(f"colour subject {title}")])]
