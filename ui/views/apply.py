"""The parts of the Apply page."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
import streamlit as st

from coterie.api.clusters.function import cluster
from coterie.api.read import read
from coterie.api.reduction.function import reduce
from coterie.api.reopening import Reopening, collect_analysis, list_savable_parts
from coterie.api.rules.apply import AppliedRules
from coterie.api.saved.analysis import Analysis, load
from coterie.api.saved.applied import Applied
from coterie.api.saved.applied_baskets import AppliedBaskets
from coterie.api.saving import analysis_of
from coterie.io.archive import SUFFIX
from coterie.io.writers.export_table import build_export_table
from coterie.plotting.colour_encoding import Groups
from coterie.plotting.drift import plot_cluster_shares, plot_column_shifts, plot_moves
from coterie.plotting.maps import Highlight, plot_map
from coterie.plotting.raster import compute_full_window, select_view
from coterie.tables.source import Source
from ui.context import Page
from ui.samples import SAMPLES
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.database import show_query_form
from ui.widgets.download import show_download, show_table_download
from ui.widgets.rows import show_rows
from ui.widgets.text import escape_markdown
from ui.widgets.upload import take_uploads

MAX_LISTED_ROWS = 200
MESSAGE_KEY = "reopened"
VERDICT_BOXES = {"refit": st.warning, "still fits": st.success, "cannot tell": st.info}


def show_analysis_picker(page: Page) -> Analysis | None:
    state = page.session.apply
    if state.analysis:
        _show_chosen_input("Analysis", state.analysis.summary, partial(setattr, state, "analysis", None))
        return state.analysis
    if upload := st.file_uploader("A saved analysis", help=f"A {SUFFIX} file, from Save analysis."):
        state.analysis = load(Source.from_bytes(upload.name, upload.getvalue()))
        st.rerun()
    with st.container(horizontal=True):
        if page.session.project and st.button("Use the current analysis"):
            with st.spinner("Gathering the analysis…"):
                defaults = list_savable_parts(page.workspace, "clusters")
                names = [
                    name
                    for name, is_default in defaults.items()
                    if page.view.saved_parts.get(name, is_default)
                ]
                state.analysis = collect_analysis(page.workspace, "clusters", names)
            st.rerun()
        if st.button("Try a sample", help="Clusters one half of a sample, and applies that to the other."):
            state.analysis, state.source = _split_sample()
            st.rerun()
    return None


def show_source_picker(page: Page) -> Source | None:
    state, project = page.session.apply, page.session.project
    if state.source:
        _show_chosen_input("New rows", state.source.name, partial(setattr, state, "source", None))
        return state.source
    if sources := take_uploads("New rows, or the fitted table to reopen it"):
        state.source = Source.from_parts(sources) if len(sources) > 1 else sources[0]
        st.rerun()
    if snapshot := show_query_form("new rows query", project):
        state.source = snapshot
        st.rerun()
    if project and st.button(escape_markdown(f"Use {project.source.name}")):
        state.source = project.source
        st.rerun()
    return None


def show_table_pickers(page: Page, analysis: Analysis) -> bool:
    """Ask for each table that the analysis joins, and return whether all are there."""
    state, names = page.session.apply, analysis.joined_tables
    state.tables = {name: table for name, table in state.tables.items() if name in names}
    known = page.session.project.sources if page.session.project else {}
    for name in names:
        if table := state.tables.get(name):
            _show_chosen_input(f"Joined as {name}", table.name, partial(state.tables.pop, name, None))
        elif upload := st.file_uploader(
            escape_markdown(f"The analysis joins {name}: that file, or a newer one")
        ):
            state.tables[name] = Source.from_bytes(upload.name, upload.getvalue())
            st.rerun()
        elif name in known:
            label = escape_markdown(f"Use this project's {name}")
            st.button(label, on_click=state.tables.update, args=({name: known[name]},))
    return len(state.tables) == len(names)


def show_reopen_button(page: Page, analysis: Analysis, source: Source) -> None:
    reopening, session = Reopening(analysis, source, page.session.apply.tables), page.session
    label = "Reopen the analysis" if reopening.is_fitted_file else "Refit on these rows"
    if st.button(
        label,
        help="This starts a new project. The current one stays under Your projects, on Home.",
        icon=":material/replay:",
    ):
        with st.spinner("Reopening…"):
            outcomes: list[bool] = []
            session.start_project(
                reopening.create_project(),
                configure=lambda workspace: outcomes.append(reopening.restore_settings(workspace)),
            )
        message = "Reopened: the settings, names, edits, marks and labels are back on their pages."
        if not reopening.is_fitted_file:
            message = (
                f"The settings were put on {source.name}. Names, edits, marks and labels need the fitted "
                "file."
            )
        elif not all(outcomes):
            message = (
                "Reopened, but the clusters came out differently this time, so their edits were left out."
            )
        st.session_state[MESSAGE_KEY] = message
        st.rerun()
    if message := st.session_state.pop(MESSAGE_KEY, ""):
        st.success(escape_markdown(message))


def compute_applied(page: Page, analysis: Analysis, source: Source) -> Applied | AppliedBaskets:
    state, as_of = page.session.apply, None
    if analysis.state.get("days") and analysis.state["parts"]:
        binding, tooltip = Binding(state.options, "as_of"), "If empty: the file's last date."
        as_of = binding.show_date_input("Count recency from", "1900-01-01", "2200-01-01", help=tooltip)
    if state.result is None or state.result_inputs != (analysis, source, as_of, state.tables):
        with st.spinner("Placing the rows…"):
            state.result = page.session.executor.apply_analysis(analysis, source, as_of, state.tables)
        state.result_inputs = analysis, source, as_of, dict(state.tables)
    return state.result


def show_downloads(page: Page, result: Applied | AppliedBaskets, stem: str) -> None:
    if isinstance(result, Applied) and result.can_join and st.toggle("Join back to the file's rows"):
        show_table_download(page, "Download rows", "applied-joined", partial(result.build_export, True), stem)
    else:
        show_table_download(page, "Download rows", "applied", result.build_export, stem)
    if isinstance(result, AppliedRules):
        show_table_download(
            page, "Suggestions", "suggestions", lambda: build_export_table(result.suggestions), stem, False
        )
    file_name = f"{stem}-drift.html"
    show_download(
        page,
        "Drift report",
        lambda: (result.html.encode(errors="replace"), ()),
        file_name,
        "text/html",
        False,
    )


def show_drift_verdict(result: Applied) -> None:
    drift = result.drift
    VERDICT_BOXES[drift.verdict](
        f"**{escape_markdown(drift.headline)}**\n"
        + "".join(f"\n- {escape_markdown(line)}" for line in drift.reasons)
    )
    st.markdown("\n".join(f"- {escape_markdown(line)}" for line in (result.summary, *drift.evidence)))


def show_applied_baskets(result: AppliedBaskets) -> None:
    headlines = {
        "refit": "Fit it again.",
        "still fits": "It still fits.",
        "cannot tell": "Too few baskets to tell.",
    }
    lines = "".join(f"\n- {escape_markdown(line)}" for line in (result.summary, *result.drift_reasons))
    VERDICT_BOXES[result.verdict](f"**{headlines[result.verdict]}**\n{lines}")
    st.dataframe(result.frame.head(MAX_LISTED_ROWS).round(3), hide_index=True, placeholder="")


def show_drift_charts(result: Applied) -> None:
    drift, charts = result.drift, []
    if len(drift.shares):
        charts.append(
            (plot_cluster_shares(drift.shares, result.colours), "Faint is before; solid is now.", "Shares")
        )
    if len(drift.columns):
        caption = "Orange columns shifted sizeably, and by more than chance explains."
        charts.append((plot_column_shifts(drift.columns), caption, "Columns"))
    if drift.moves:
        caption = f"Each bar is an earlier cluster, matched by {drift.moves.column}."
        charts.append((plot_moves(drift.moves, result.names, result.colours), caption, "Who moved"))
    if map_ := result.map:
        colouring = Groups(np.where(result.fits_nowhere, -1, 0), ["Fits"], [0], "Fits nowhere")
        if result.names:
            colouring = Groups(
                np.where(result.fits_nowhere, -1, result.labels), result.names, result.colours, "Fits nowhere"
            )
        window: Any = tuple(map(float, compute_full_window(map_)))
        figure = plot_map(map_, select_view(map_, window), window, colouring, (), (), Highlight())
        charts.append((figure, "Each dot is a new row, on the fitted map.", "Map"))
    for index, (figure, caption, title) in enumerate(charts):
        if index % 2 == 0:
            columns = st.columns(2, gap="medium")
        with columns[index % 2]:
            show_chart(figure, f"apply {title}", caption, title, 340)


def show_new_topics(result: Applied) -> None:
    if len(result.new_topics):
        st.markdown("**Candidates for new topics**: groups of texts unlike any that were fitted on")
        st.dataframe(result.new_topics, hide_index=True)


def show_misfits(result: Applied) -> None:
    if len(rows := result.find_misfits(MAX_LISTED_ROWS)):
        st.markdown("**Rows that fit nowhere**, the farthest first")
        show_rows(result.table, rows)


def _show_chosen_input(label: str, text: str, clear: Callable[[], object]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True, wrap=False):
        st.markdown(f"**{escape_markdown(label)}:** {escape_markdown(text)}", width="stretch")
        st.button(
            "Change",
            key=f"change {label}",
            type="tertiary",
            on_click=cast(Callable[[], None], clear),
        )


def _split_sample() -> tuple[Analysis, Source]:
    """Return an analysis of every second row of the first sample, and the other rows."""
    table = read(next(iter(SAMPLES.values())).source)
    frame = table.frame[table.get_columns("id", "number", "category")]
    fitted_half = Source.from_bytes("one half of a sample", frame[::2].to_csv(index=False).encode())
    analysis = analysis_of(cluster(fitted_half, "kmeans"), reduce(fitted_half))
    return analysis, Source.from_bytes("the other half", frame[1::2].to_csv(index=False).encode())
