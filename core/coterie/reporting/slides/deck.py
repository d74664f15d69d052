"""The flow of a document's blocks over slides. Lengths are in points."""

import copy
import io
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched, groupby, takewhile
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE, PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Pt

from coterie.plotting.palette import get_colour
from coterie.reporting.chart import Chart
from coterie.reporting.document import (
    METHOD_ANCHOR,
    Block,
    Bullets,
    Cards,
    Document,
    Findings,
    Grid,
    Heading,
    Note,
    Paragraph,
    Section,
    list_card_lines,
)
from coterie.reporting.slides.charts import add_chart
from coterie.reporting.slides.shapes import (
    MUTED,
    Line,
    add_table,
    add_text_box,
    compute_column_widths,
    estimate_height,
    estimate_row_height,
    to_emu,
    to_rgb,
)
from coterie.reporting.text import replace_control_characters

SLIDE_WIDTH, SLIDE_HEIGHT, MARGIN = 960, 540, 40
WIDTH, TOP, BOTTOM, GAP = SLIDE_WIDTH - 2 * MARGIN, 92, 510, 8
TITLE_BOX = (MARGIN, 20, WIDTH, 64)
TITLE_SIZES, TABLE_SIZES = (24, 20, 16, 12), (14, 13, 12, 11, 10)
"""The first that fits is taken."""
TEXT_SIZE, CARD_SIZE, NOTE_SIZE = 16, 12, 12
MIN_CHART_HEIGHT = 190
MAX_PARAGRAPH_LENGTH = 1500
"""A longer one is divided, so that each part fits on a slide."""
TITLE_LAYOUT, CONTENT_LAYOUT = 0, 5
"""Their indices in python-pptx's template."""


def render_slides(document: Document) -> bytes:
    """Return the content of a .pptx file."""
    presentation = _create_presentation()
    properties, title = presentation.core_properties, replace_control_characters(document.title)
    properties.title, properties.last_modified_by, properties.comments = title[:255], "", ""
    cover = presentation.slides.add_slide(presentation.slide_layouts[TITLE_LAYOUT])
    cover.shapes.title.text = title
    cover.placeholders[1].text = replace_control_characters(document.subtitle)
    cover.placeholders[1].text_frame.paragraphs[0].runs[0].font.color.rgb = to_rgb(MUTED)
    for section in document.sections:
        headlines = (finding.headline for finding in document.findings if finding.topic == section.anchor)
        _SectionWriter(presentation, section).write_blocks(next(headlines, section.title))
    presentation.save(file := io.BytesIO())
    return file.getvalue()


def _create_presentation() -> Any:
    """Return python-pptx's 4:3 template, widened to 16:9 and with its titles on the left."""
    presentation: Any = Presentation()
    master, scale = presentation.slide_master, Pt(SLIDE_WIDTH) / presentation.slide_width
    presentation.slide_width, presentation.slide_height = Pt(SLIDE_WIDTH), Pt(SLIDE_HEIGHT)
    presentation.element.sldSz.attrib.pop("type")
    for part in (master, *presentation.slide_layouts):
        for offset, extent in (shape.getchildren() for shape in part.element.xpath(".//p:spPr/a:xfrm")):
            offset.x, extent.cx = round(scale * offset.x), round(scale * extent.cx)
    title, cover = master.placeholders[0], presentation.slide_layouts[TITLE_LAYOUT]
    title.left, title.top, title.width, title.height = to_emu(TITLE_BOX)
    title.text_frame.margin_left = 0
    [style] = master.element.xpath(".//p:titleStyle/a:lvl1pPr")
    style.set("algn", "l")
    style[-1].attrib.update({"sz": "3200", "b": "1"})
    [subtitle_style] = cover.placeholders[1].element.xpath(".//a:lvl1pPr")
    subtitle_style.set("algn", "l")
    subtitle_style[-1].set("sz", "1800")
    subtitle = cover.placeholders[1]
    subtitle.left, subtitle.width = cover.placeholders[0].left, cover.placeholders[0].width
    subtitle.text_frame.margin_left = 0
    # Arial, or a font with its metrics, is on every system, so text takes the room that was estimated.
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    theme.blob = theme.blob.replace(b'typeface="Calibri"', b'typeface="Arial"')
    return presentation


class _SectionWriter:
    def __init__(self, presentation: Any, section: Section) -> None:
        self.presentation, self.section = presentation, section
        self.text_size = NOTE_SIZE + 1 if section.anchor == METHOD_ANCHOR else TEXT_SIZE
        self.title, self.top = section.title, float(TOP)
        self._slide: Any = None

    def write_blocks(self, title: str) -> None:
        """Write the section. Its first slide has `title`, which may be its finding."""
        self.title = title
        # A paragraph that only repeats the slide's title keeps just its detail.
        blocks = [
            replace(block, lead="") if isinstance(block, Paragraph) and block.lead == title else block
            for block in self.section.blocks
        ]
        for kind, group in groupby(
            enumerate(blocks), lambda item: isinstance(item[1], Heading | Grid | Cards | Chart)
        ):
            if not kind:
                self._write_lines([line for _, block in group for line in self._list_lines(block)])
                continue
            for index, block in group:
                if isinstance(block, Heading) and (index or title == self.section.title):
                    self.title, self.top, self._slide = block.text, TOP, None
                elif isinstance(block, Grid):
                    self._write_grid(block)
                elif isinstance(block, Cards):
                    self._write_cards(block)
                elif isinstance(block, Chart):
                    self._write_chart(block, blocks[index + 1 :])

    def _reserve_space(self, height: float) -> tuple[Any, float]:
        """Return the slide and the top for a shape of `height`, on a new slide if it does not fit."""
        if self._slide is None or (self.top > TOP and self.top + height > BOTTOM):
            self._add_slide(self.title if self._slide is None else f"{self.title.rstrip('.')} (continued)")
        top, self.top = self.top, self.top + height + GAP
        return self._slide, top

    def _add_slide(self, title: str) -> None:
        layout = self.presentation.slide_layouts[CONTENT_LAYOUT]
        self._slide, self.top = self.presentation.slides.add_slide(layout), TOP
        frame = self._slide.shapes.title.text_frame
        frame.text = " ".join(replace_control_characters(title).split())
        sizes = (size for size in TITLE_SIZES if estimate_height(title, size, WIDTH, True) < TITLE_BOX[3])
        size = next(sizes, TITLE_SIZES[-1])
        for run in frame.paragraphs[0].runs:
            run.font.size = Pt(size)
        [number] = (
            one for one in layout.placeholders if one.placeholder_format.type == PP_PLACEHOLDER.SLIDE_NUMBER
        )
        self._slide.shapes.element.append(copy.deepcopy(number.element))

    def _list_lines(self, block: Block) -> Iterator[Line]:
        size = self.text_size
        match block:
            case Paragraph(text, lead):
                yield from [Line(lead, size, True, space_after=2)] if lead else ()
                yield from (Line(part, size, space_after=8) for part in _divide_text(text))
            case Note(text):
                yield from (Line(part, NOTE_SIZE, colour=MUTED) for part in _divide_text(text))
            case Bullets(lines):
                yield from (
                    Line(part, size, has_bullet=True) for line in lines for part in _divide_text(line)
                )
            case Findings(findings):
                for finding in findings:
                    yield Line(finding.headline, size, True, space_after=1 if finding.detail else 10)
                    yield from (Line(part, size - 2, space_after=10) for part in _divide_text(finding.detail))

    def _write_lines(self, lines: Sequence[Line]) -> None:
        while lines:
            heights, count = [line.estimate_height(WIDTH) for line in lines], 1
            room = BOTTOM - (self.top if self.top + sum(heights[:2]) <= BOTTOM else TOP)
            while count < len(lines) and sum(heights[: count + 1]) <= room:
                count += 1
            # A bold line stays with the text that it opens.
            count -= 1 < count < len(lines) and lines[count - 1].is_bold
            slide, top = self._reserve_space(height := sum(heights[:count]))
            add_text_box(slide, lines[:count], (MARGIN, top, WIDTH, height))
            if lines := lines[count:]:
                self.top = BOTTOM

    def _write_chart(self, chart: Chart, following: Sequence[Block]) -> None:
        """Give the chart all of the slide that its caption and the blocks right after it do not need."""
        caption = list(self._list_lines(Note(chart.caption)))
        room = BOTTOM - (self.top if BOTTOM - self.top > 1.3 * MIN_CHART_HEIGHT else TOP) - 2 * GAP
        room -= sum(line.estimate_height(WIDTH) for line in caption)
        neighbours = takewhile(lambda block: not isinstance(block, Heading | Chart | Cards), following)
        shared_room = room - sum(self._estimate_block(block) + GAP for block in neighbours)
        height = shared_room if shared_room >= MIN_CHART_HEIGHT else max(room, MIN_CHART_HEIGHT)
        slide, top = self._reserve_space(height)
        add_chart(slide, chart, (MARGIN, top, WIDTH, height))
        self._write_lines(caption)

    def _estimate_block(self, block: Block) -> float:
        if not isinstance(block, Grid):
            return sum(line.estimate_height(WIDTH) for line in self._list_lines(block))
        return self._estimate_grid(block, NOTE_SIZE)

    def _estimate_grid(self, grid: Grid, size: float) -> float:
        rows = grid.list_cells()
        widths = compute_column_widths(rows, WIDTH)
        caption_height = self._estimate_block(Note(grid.caption))
        return (
            sum(estimate_row_height(row, widths, size, row is rows[0]) for row in rows) + GAP + caption_height
        )

    def _write_grid(self, grid: Grid) -> None:
        sizes = [size for size in TABLE_SIZES if self._estimate_grid(grid, size) <= BOTTOM - self.top]
        if not sizes and self.top > TOP:
            self.top = BOTTOM
            sizes = [size for size in TABLE_SIZES if self._estimate_grid(grid, size) <= BOTTOM - TOP]
        size, (header, *rows) = sizes[0] if sizes else NOTE_SIZE, grid.list_cells()
        widths = compute_column_widths([header, *rows], WIDTH)
        while rows:
            heights, count = (
                [estimate_row_height(row, widths, size, row is header) for row in (header, *rows)],
                1,
            )
            while count < len(rows) and sum(heights[: count + 2]) <= BOTTOM - TOP:
                count += 1
            slide, top = self._reserve_space(height := sum(heights[: count + 1]))
            box = (MARGIN, top, WIDTH, height)
            add_table(slide, [header, *rows[:count]], widths, grid.text_column_count, size, box)
            rows = rows[count:]
        self._write_lines(list(self._list_lines(Note(grid.caption))))

    def _write_cards(self, block: Cards) -> None:
        width = (WIDTH - 3 * GAP) / 2
        for pair in batched(zip(block.cards, block.palette_indices, strict=False), 2, strict=False):
            texts = [
                [
                    Line(card.name, CARD_SIZE + 2, True, space_after=0),
                    Line(card.size_text, CARD_SIZE, colour=MUTED, space_after=3),
                    *(
                        Line(line, CARD_SIZE, has_bullet=True, space_after=1)
                        for line in list_card_lines(card)
                    ),
                ]
                for card, _ in pair
            ]
            height = GAP + max(sum(line.estimate_height(width) for line in lines) for lines in texts)
            slide, top = self._reserve_space(height)
            for index, (lines, (_, palette_index)) in enumerate(zip(texts, pair, strict=True)):
                left = MARGIN + index * (width + 3 * GAP)
                bar = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *to_emu((left, top, width, 4)))
                bar.fill.solid()
                bar.fill.fore_color.rgb, bar.shadow.inherit = to_rgb(get_colour(palette_index)), False
                bar.line.fill.background()
                add_text_box(slide, lines, (left, top + GAP, width, height - GAP))


def _divide_text(text: str) -> list[str]:
    return [
        part
        for line in text.splitlines()
        for part in (
            textwrap.wrap(line, MAX_PARAGRAPH_LENGTH) if len(line) > MAX_PARAGRAPH_LENGTH else [line]
        )
    ]
