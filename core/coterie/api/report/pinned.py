"""The sections of pinned charts."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from coterie.api.report.composition import Pin
from coterie.engine.recipe import make_source_name
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.reporting.chart import Chart
from coterie.reporting.document import Block, Paragraph, Section
from coterie.reporting.html_page import render_inline_svg
from coterie.reporting.pins import make_pin_anchor, unpack_chart

STALE_TEXT = "The data or the analysis has changed since this chart was pinned. It shows the earlier result."
DAMAGED_TEXT = "This pinned chart is damaged, and cannot be drawn."


def render_cached_svg(runner: Runner, chart: Chart) -> str:
    return runner.get(Task(render_inline_svg, chart))


def build_pin_sections(
    runner: Runner, pins: Sequence[Pin], source_key: str, draw_chart: Callable[[str], Chart]
) -> list[Section]:
    """Return a section for each pin. `source_key` is the digest of the report's file."""
    sections: dict[str, Section] = {}
    blocks: Iterable[Block]
    for pin in pins:
        if isinstance(pin, str):
            chart = draw_chart(pin)
            name, title, blocks = pin, chart.title, [chart]
        else:
            title = str(pin.get("title") or pin.get("name", "Chart"))
            name = str(pin.get("name", title))
            is_stale = bool(pin.get("is_stale")) or pin.get("source", source_key) != source_key
            blocks = _build_blocks(runner, pin, is_stale)
        anchor = make_source_name(make_pin_anchor(name), sections)
        sections[anchor] = Section(anchor, title, blocks)
    return list(sections.values())


def _build_blocks(runner: Runner, pin: Pin, is_stale: bool) -> Iterator[Block]:
    assert not isinstance(pin, str)
    try:
        render_cached_svg(runner, chart := unpack_chart(pin))
    except Exception:  # noqa: BLE001 (the figure is arbitrary JSON, on which Matplotlib may raise anything)
        yield Paragraph(DAMAGED_TEXT)
        return
    if is_stale:
        yield Paragraph(STALE_TEXT, "Out of date.")
    yield chart
