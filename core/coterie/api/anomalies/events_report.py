"""The report's finding, section and sheet on events in readings over time."""

from collections.abc import Iterator

from coterie.api.anomalies.result import CONFIRMED, FALSE_ALARM, Anomalies
from coterie.api.section import MAX_LISTED
from coterie.messages import format_count, format_number
from coterie.methods.events.listing import name_event
from coterie.methods.events.model import Event
from coterie.plotting.readings import CAPTION, Window, compute_event_window, plot_readings
from coterie.reporting.chart import Chart
from coterie.reporting.document import Block, Finding, Grid, Heading, Paragraph

MAX_CHARTED_EVENTS = 3
METHOD = (
    "Each reading was compared with a baseline of its seasons and trend. Spikes, unusual stretches, shifts, "
    "changes of variance, outages and broken relations were tested against limits taken from the series' own "
    "noise, and those that occur together were merged into events."
)


def describe_events(result: Anomalies) -> Finding:
    events, readings = _list_open_events(result), format_count(len(result.sorted_scores), "reading")
    dismissed_count = len(result._events) - len(events)
    dismissed = f"That leaves out {format_count(dismissed_count, 'false alarm')}." if dismissed_count else ""
    if not events:
        return Finding("anomalies", f"No event stands out in the {readings}.", dismissed)
    headline = (
        f"{format_count(len(events), 'event')} in the {readings} {'is' if len(events) == 1 else 'are'} "
        "worth a look."
    )
    detail = (
        f"The strongest is {name_event(result._readings, events[0])}: {_explain_event(result, events[0])}. "
        f"{dismissed}"
    )
    return Finding("anomalies", headline, detail.strip(), is_leading=True)


def describe_event_procedure(result: Anomalies) -> str:
    return f"{METHOD} Events above a score of {format_number(result.cut)} were listed."


def draw_readings(result: Anomalies) -> Chart:
    """Draw the whole series and the column that have the strongest event."""
    return _draw_event(result, next(iter(_list_open_events(result)), None), None, CAPTION)


def build_event_blocks(result: Anomalies) -> Iterator[Block]:
    yield draw_readings(result)
    if not (events := _list_open_events(result)):
        yield Paragraph("No event is listed.")
        return
    is_truncated = len(events) > MAX_LISTED
    yield Heading(f"The {MAX_LISTED} strongest of {len(events):,}" if is_truncated else "The strongest first")
    lines = [
        [str(rank), name_event(result._readings, event), _explain_event(result, event)]
        for rank, event in enumerate(events[:MAX_LISTED], 1)
    ]
    yield Grid(["Event", "When", "What happened"], lines, 3, "An event may be a fault, or a real occasion.")
    for rank, event in enumerate(events[:MAX_CHARTED_EVENTS], 1):
        yield Heading(f"Event {rank}: {name_event(result._readings, event)}")
        window = compute_event_window(result._readings, event)
        yield _draw_event(result, event, window, f"{_explain_event(result, event)}.")


def _list_open_events(result: Anomalies) -> list[Event]:
    return [event for event in result._events if result._get_mark(event) != FALSE_ALARM]


def _explain_event(result: Anomalies, event: Event) -> str:
    reason = result._readings.describe_event(event, result._get_display_name)
    return reason + " (confirmed)" * (result._get_mark(event) == CONFIRMED)


def _draw_event(result: Anomalies, event: Event | None, window: Window | None, caption: str) -> Chart:
    readings = result._readings
    series_index, column = readings.locate_event(event)
    time, name = map(result._get_display_name, (readings.axis.time, readings.axis.columns[column]))
    figure = plot_readings(
        readings, series_index, column, _list_open_events(result), window, names=(time, name)
    )
    return Chart(figure, ", ".join([f"{name} over time", *readings.series[series_index].key]), caption)
