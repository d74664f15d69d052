"""The Anomalies page for readings over time: the chart, the list of events, and the event in focus."""

from typing import Any

import pandas as pd
import streamlit as st

from coterie.api.anomalies.events import build_event_export
from coterie.api.anomalies.result import Anomalies
from coterie.api.saved.applied import Applied
from coterie.methods.anomaly.base import OVER_TIME, TOP_EVENTS
from coterie.methods.events.listing import name_event
from coterie.methods.events.model import Event
from coterie.plotting.readings import CAPTION, Window, compute_event_window, format_times, plot_readings
from ui.context import Page
from ui.views.anomalies.overview import show_evaluation
from ui.views.anomalies.queue import FOCUS_STYLE, show_review_buttons
from ui.widgets.bound import Binding
from ui.widgets.chart import mount_figure, show_chart
from ui.widgets.chart_menu import show_chart_footer
from ui.widgets.download import show_row_download, show_table_download

CHART_KEY, CHART_HEIGHT = "readings", 320
MAX_LISTED_EVENTS, MAX_TESTED_COLUMNS = 500, 5
NOT_OVER_TIME = " Not over time"


def show_time_menu(page: Page) -> None:
    """Draw the override of the time axis, if the table has a column that could be one."""
    settings, table = page.get_settings("anomalies").shared, page.table
    counters = [
        name
        for name in table.get_columns("number")[:MAX_TESTED_COLUMNS]
        if table.frame[name].is_monotonic_increasing
    ]
    current = [settings["time"]] if settings.get("time") in table.roles else []
    if not (columns := list(dict.fromkeys([*table.get_described_columns("date"), *counters, *current]))):
        return
    forced = columns[0] if settings.get("over_time") else None
    choice = {"time": NOT_OVER_TIME if settings.get("over_time") is False else settings.get("time", forced)}

    def store_choice() -> None:
        for name in ("time", "over_time", "top", "top_events"):
            settings.pop(name, None)
        if time := choice.get("time"):
            settings.update({"over_time": False} if time == NOT_OVER_TIME else {"time": time})

    Binding(choice, "time", on_change=store_choice).show_menu(
        "Readings over", [*columns, NOT_OVER_TIME], str.strip, "Automatic", help=OVER_TIME.help
    )


def show_event_controls(page: Page, result: Anomalies) -> None:
    settings, interval = page.get_settings("anomalies").shared, result.event_range

    def replace_row_cut() -> None:
        settings.pop("top", None)
        if settings.get("top_events") == interval.suggested:
            del settings["top_events"]

    if interval.high:
        count = len(result._events)
        binding = Binding(settings, "top_events", count, replace_row_cut)
        binding.show_slider(
            TOP_EVENTS.label, interval.compute_stops(True, count), count, "{:,}".format, help=TOP_EVENTS.help
        )
    for name in {"top_events", "top"} & settings.keys():
        label = f"Back to the suggested {interval.suggested:,}"
        st.button(
            label, key=f"anomalies.{name} reset", type="tertiary", on_click=settings.pop, args=(name, None)
        )
    show_table_download(page, "Download events", "events", result.build_event_export)
    show_row_download(page, result, "Download scores", "anomalies", is_primary=False)


def show_events(page: Page, result: Anomalies) -> None:
    focus, events = page.focus, result._events
    if focus.get("ranking") != result.fingerprint:
        focus.update({"ranking": result.fingerprint, "event": 0})
        _clear_chart_choice(page)
    index = min(focus.get("event", 0), len(events) - 1)
    event = events[index] if events else None
    _show_readings(page, result, event)
    if event:
        _show_event_list(page, result, index)
        show_review_buttons(page, event.position, lambda: _focus_event(page, min(index + 1, len(events) - 1)))
        window = compute_event_window(result._readings, event)
        figure = plot_readings(result._readings, *result._readings.locate_event(event), events, window, event)
        caption = f"{result._readings.describe_event(event)}."
        show_chart(figure, "event", caption, f"Event {index + 1}: {name_event(result._readings, event)}", 280)
    if len(result.label_levels) > 1:
        expander = st.expander("Against the known label", key="event evaluation", on_change="rerun")
        if expander.open:
            with expander:
                show_evaluation(page, result)


def _clear_chart_choice(page: Page) -> None:
    page.focus.pop("series", None)
    page.focus.pop("reading", None)


def _focus_event(page: Page, index: int) -> None:
    page.focus["event"] = index
    _clear_chart_choice(page)


def _show_readings(page: Page, result: Anomalies, event: Event | None) -> None:
    """Draw one column of one series: that of `event`, until the user picks another. A zoom redraws it."""
    readings = result._readings
    series_index, column = readings.locate_event(event)
    names, series = readings.axis.columns, readings.series
    with st.container(horizontal=True):
        if len(series) > 1:
            series_index = Binding(page.focus, "series", series_index).show_menu(
                "Series", range(len(series)), lambda index: ", ".join(series[index].key), width=260
            )
        if len(names) > 1:
            column = Binding(page.focus, "reading", column).show_menu(
                "Reading", range(len(names)), names.__getitem__, width=260
            )
    revision = f"{result.fingerprint} {series_index}"
    zoom = (st.session_state.get(CHART_KEY) or {}).get("view")
    window = _read_window(zoom["window"][:2]) if zoom and zoom["map"] == revision else None
    figure = plot_readings(readings, series_index, column, result._events, window, event)
    layout = figure["layout"]
    # The axis keeps the whole series as its range, which is what a reset returns to.
    layout["xaxis"]["range"] = format_times(
        series[series_index].scores.times[[0, -1]], readings.axis.is_calendar
    )
    layout["yaxis"]["fixedrange"], layout["uirevision"] = True, revision
    mount_figure(
        figure, CHART_KEY, f"{names[column]} over time. {CAPTION}", CHART_HEIGHT, ["view"], zooms=True
    )
    hint = f"{CAPTION} Drag to zoom, and double-click to go back."
    show_chart_footer(figure, CHART_KEY, f"{names[column]} over time", CAPTION, CHART_HEIGHT, hint)


def _read_window(ends: list[Any]) -> Window:
    """Convert a range of Plotly's, which is text on a date axis."""
    start, end = sorted(pd.Timestamp(end).timestamp() if isinstance(end, str) else float(end) for end in ends)
    return start, end


def _show_event_list(page: Page, result: Anomalies, index: int) -> None:
    events, key = result._events[:MAX_LISTED_EVENTS], f"events {result.fingerprint}"

    def focus_selection() -> None:
        if cells := st.session_state[key]["selection"]["cells"]:
            _focus_event(page, cells[0][0])

    table = pd.DataFrame(
        [
            (
                rank,
                name_event(result._readings, event),
                result._get_mark(event),
                result._readings.describe_event(event),
            )
            for rank, event in enumerate(events, 1)
        ],
        columns=["Rank", "When", "Status", "What happened"],
    )
    widths = {"Rank": 45, "Status": 80}
    st.dataframe(
        table.style.map(lambda _: FOCUS_STYLE, subset=([index] if index < len(events) else [], slice(None))),
        hide_index=True,
        height=318 if len(events) > 8 else "auto",
        key=key,
        on_select=focus_selection,
        selection_mode="single-cell",
        column_config={name: st.column_config.Column(width=width) for name, width in widths.items()},
    )
    if len(result._events) > len(events):
        st.caption(f"The first {len(events):,} are shown. The download has them all.")


def show_applied_events(page: Page, result: Applied, stem: str) -> None:
    """Draw the events in new readings, with the series and the column of the strongest."""
    if not (readings := result._readings) or not readings.series:
        return
    figure = plot_readings(readings, *readings.locate_event(next(iter(result._events), None)), result._events)
    show_chart(figure, "new readings", CAPTION, "The new readings", CHART_HEIGHT)
    if result._events:
        st.dataframe(result.events.drop(columns="position").head(MAX_LISTED_EVENTS), hide_index=True)
        show_table_download(
            page, "Download events", "events", lambda: build_event_export(result.events), stem, False
        )
