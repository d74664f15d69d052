"""A document as one HTML page."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from coterie.reporting.cards import render_card_grid
from coterie.reporting.chart import Chart
from coterie.reporting.document import (
    METHOD_ANCHOR,
    TABLE_TOPIC,
    Block,
    Bullets,
    Cards,
    Cell,
    Document,
    Finding,
    Findings,
    Grid,
    Heading,
    Note,
    Paragraph,
)
from coterie.reporting.markup import (
    Html,
    join_html,
    render_bar,
    render_document,
    render_list,
    render_note,
    render_swatch,
    render_table,
    render_tag,
)

CHART_WIDTH, SCREEN_DPI = 165, 150
"""The width is in millimetres. The page scales a chart to its own width."""


def render_inline_svg(chart: Chart) -> str:
    """Return the `svg` element of `chart`. Matplotlib has escaped its text."""
    from coterie.reporting.figures.image import render_image

    svg = render_image(chart.figure, "svg", *chart.compute_size(CHART_WIDTH), SCREEN_DPI).decode()
    return svg[svg.index("<svg") :]


def render_page(document: Document, render_chart: Callable[[Chart], str] = render_inline_svg) -> str:
    """Render `document`. `render_chart` lets the caller cache `render_inline_svg`."""
    renderer = _BlockRenderer(render_chart, {section.anchor for section in document.sections})
    sections = [
        render_tag(
            "section",
            render_tag("h2", section.title),
            *map(renderer.render_block, section.blocks),
            id=section.anchor,
        )
        for section in document.sections
    ]
    heading = render_tag("h1", document.title), render_note(document.subtitle)
    return render_document(document.title, *heading, *sections)


@dataclass(frozen=True)
class _BlockRenderer:
    render_chart: Callable[[Chart], str]
    anchors: Collection[str]

    def render_block(self, block: Block) -> Html:
        match block:
            case Paragraph(text, lead):
                return render_tag("p", render_tag("b", f"{lead} ") if lead else None, text, class_="text")
            case Note(text):
                return render_note(text)
            case Heading(text):
                return render_tag("h3", text)
            case Bullets(lines):
                return render_list(lines)
            case Findings(findings):
                return render_tag("ul", *map(self._render_finding, findings), class_="findings")
            case Cards(cards, palette_indices):
                grid = render_card_grid(cards, palette_indices, is_numbered=False)
                return render_tag("div", Html(grid), class_="cards")
            case Grid():
                return _render_grid(block)
            case Chart():
                image = render_tag("div", Html(self.render_chart(block)), role="img", aria_label=block.title)
                return render_tag("figure", image, render_tag("figcaption", block.caption))

    def _render_finding(self, finding: Finding) -> Html:
        anchor = METHOD_ANCHOR if finding.topic == TABLE_TOPIC else finding.topic
        link = {"href": f"#{anchor}"} if anchor in self.anchors else {}
        return render_tag("li", render_tag("a", finding.headline, **link), finding.detail)


def _render_grid(grid: Grid) -> Html:
    header, *rows = ([_render_cell(cell) for cell in row] for row in grid.list_cells())
    caption = render_note(grid.caption) if grid.caption else None
    return join_html([render_table(header, rows, grid.text_column_count), caption])


def _render_cell(cell: Cell) -> Html:
    if cell.fill:
        return render_tag("td", cell.text, class_="figure", style=f"background:{cell.fill}")
    if cell.colour and cell.fraction is not None:
        return render_bar(cell.fraction, cell.colour, cell.text)
    return join_html([render_swatch(cell.colour) if cell.colour else None, cell.text])
