"""How far a map can be trusted, alone and beside other methods' maps."""

import streamlit as st

from coterie.api.reduction.builder import build_map_view
from coterie.api.reduction.maps import MapView
from coterie.evaluation.map_quality import NEIGHBOURS, Quality
from coterie.messages import format_percent
from coterie.methods.reduction.base import Reducer, get_reducers
from coterie.plotting.colour_encoding import Colouring
from coterie.plotting.map_data import Map
from coterie.plotting.reduction import plot_shepard_diagram, plot_thumbnail
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.colours import MISPLACEMENT, colour_by_misplacement
from ui.widgets.progress import poll_result
from ui.widgets.text import escape_markdown

DEFAULT_COMPARED = ["pca", "tsne", "isomap"]
MAPS_PER_ROW = 3


def show_scores(quality: Quality) -> None:
    meanings = {
        f"Trustworthiness **{quality.trustworthiness:.3f}**": "1 when neighbours on the map are neighbours "
        "in the data; about 0.5 for a random layout.",
        "Neighbours kept "
        f"**{format_percent(quality.neighbours_kept)}**": f"Of each row's {NEIGHBOURS} nearest on the "
        "map, the share that are among its nearest in the data.",
        f"Large distances **{quality.distances_kept:.2f}**": "The rank correlation between distances on the "
        "map and in the data: 1 is perfect, 0 is none.",
    }
    with st.container(horizontal=True, gap="medium"):
        for score, meaning in meanings.items():
            st.markdown(score, help=f"{meaning} Measured on {quality.rows:,} distinct rows.", width="content")
    st.caption(quality.reading)


def show_distances(quality: Quality) -> None:
    caption = "Each dot is a pair of rows. The thinner the rising band, the truer the map's distances."
    show_chart(plot_shepard_diagram(quality), "distances", caption, "Distances before and after")


def show_comparison(page: Page, colouring: Colouring) -> None:
    expander, methods, names = (
        st.expander("Compare methods side by side", key="compare", on_change="rerun"),
        get_reducers(),
        [],
    )
    if expander.open:
        with expander:
            binding = Binding(page.view.reduce, "compared", DEFAULT_COMPARED)
            names = binding.show_multiselect("Compare", methods, lambda name: methods[name].title)
            for start in range(0, len(names), MAPS_PER_ROW):
                for column, name in zip(st.columns(MAPS_PER_ROW), names[start:], strict=False):
                    with column:
                        _show_thumbnail(page, methods[name], colouring)
    for name in methods.keys() - names:
        page.session.executor.cancel_job(f"compare {name}")


def _show_thumbnail(page: Page, method: Reducer, colouring: Colouring) -> None:
    shows_misplacement = page.view.reduce.get("colour") == MISPLACEMENT

    def compute_map(view: MapView) -> tuple[Map, Quality, Colouring | None]:
        return view.map, view.quality, colour_by_misplacement(view) if shows_misplacement else None

    st.markdown(f"**{escape_markdown(method.title)}**")
    topic, view = f"compare {method.id}", build_map_view(page.workspace, method.id, 2)
    if computed := poll_result(page, topic, view, compute_map, "Drawing this map", shows_misplacement):
        map_, quality, own_colouring = computed
        show_chart(plot_thumbnail(map_, own_colouring or colouring), topic, str(quality), height=260)
