"""Plotly figures on a page. `st.plotly_chart` remounts on every change, losing zoom and camera."""

import hashlib
import json
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from coterie.diagnostics import Diagnostic
from coterie.plotting.diagnostics import plot_diagnostic
from coterie.plotting.figures import CONFIG, Figure, encode_figure
from ui.widgets.chart_menu import show_chart_footer
from ui.widgets.text import escape_markdown

_DIRECTORY = Path(__file__).parent
_component = st.components.v2.component(
    "chart",
    js=(_DIRECTORY / "chart.js").read_text("utf-8"),
    css=(_DIRECTORY / "chart.css").read_text("utf-8"),
    isolate_styles=False,
)
# Declaring a directory as a component is how Streamlit serves files from outside the app: here, plotly.js.
_plotly = declare_component("plotly", path=str(files("plotly") / "package_data"))
_PLOTLY_URL = f"component/{_plotly.name}/plotly.min.js"


def preload_plotly() -> None:
    """Have the browser load plotly.js now, so that the first chart does not wait for it."""
    _component(data={"plotly": _PLOTLY_URL}, key="plotly preload", height=0)


def mount_figure(
    figure: Figure, key: str, description: str, height: int, events: Sequence[str] = (), **extra: Any
) -> None:
    """Draw `figure`. `events` name what chart.js may report; read them from `st.session_state[key]`."""
    payload = encode_figure(figure)
    data = {
        "figure": payload,
        "revision": hashlib.sha1(json.dumps(payload).encode(), usedforsecurity=False).hexdigest(),
        "config": CONFIG,
        "plotly": _PLOTLY_URL,
        "interactive": bool(events),
        "about": description,
        "height": height,
    }
    callbacks: dict[str, Callable[[], None]] = {f"on_{event}_change": lambda: None for event in events}
    _component(data=data | extra, key=key, height=height, **callbacks)  # type: ignore[arg-type]


def show_chart(figure: Figure, key: str, caption: str, title: str | None = None, height: int = 300) -> None:
    """Draw `figure` with a title and a caption, both plain text. `key` must not contain "__"."""
    if title:
        st.markdown(f"**{escape_markdown(title)}**")
    mount_figure(figure, key, f"{title or 'Chart'}. {caption}", height)
    show_chart_footer(figure, key, title, caption, height)


def show_diagnostic(diagnostic: Diagnostic, key: str) -> None:
    show_chart(plot_diagnostic(diagnostic), key, diagnostic.caption, diagnostic.title)
