"""Text boxes and tables on a slide, with estimates of their heights. Lengths are in points."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.util import Pt

from coterie.reporting.document import Cell
from coterie.reporting.text import replace_control_characters

INK, MUTED, HEADER_FILL = "#1d232a", "#5b6470", "#eef0f2"
CHARACTER_WIDTH, LINE_HEIGHT = 0.5, 1.2
BOLD_WIDTH = 1.1
"""As multiples of the font size. The width is a little over Arial's mean."""
BULLET_INDENT, CELL_MARGIN, CELL_PADDING = 14, 6, 2.5
PLAIN_TABLE_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
"""PowerPoint's "No Style, No Grid"."""

type Box = tuple[float, float, float, float]
"""Left, top, width and height."""


@dataclass(frozen=True)
class Line:
    """One paragraph of a text box."""

    text: str
    size: float
    is_bold: bool = False
    colour: str = INK
    has_bullet: bool = False
    space_after: float = 5

    def estimate_height(self, width: float) -> float:
        text_width = width - BULLET_INDENT * self.has_bullet
        return estimate_height(self.text, self.size, text_width, self.is_bold) + self.space_after


def estimate_height(text: str, size: float, width: float, is_bold: bool = False) -> float:
    # Capitals, digits and underscores are wider than other characters.
    wide_share = sum(not character.islower() and character != " " for character in text) / max(1, len(text))
    character_width = CHARACTER_WIDTH * size * (1 + wide_share / 4) * (BOLD_WIDTH if is_bold else 1)
    line_length = max(1, int(width / character_width))
    return LINE_HEIGHT * size * sum(len(textwrap.wrap(line, line_length)) or 1 for line in text.split("\n"))


def to_emu(box: Box) -> list[int]:
    return [Pt(length) for length in box]


def to_rgb(colour: str) -> RGBColor:
    return RGBColor.from_string(colour.removeprefix("#").upper())


def add_text_box(slide: Any, lines: Sequence[Line], box: Box) -> None:
    frame = slide.shapes.add_textbox(*to_emu(box)).text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    for index, line in enumerate(lines):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        paragraph.space_after = Pt(line.space_after)
        _write_line(paragraph, line)
        if line.has_bullet:
            properties = paragraph._p.get_or_add_pPr()
            properties.attrib.update({"marL": str(Pt(BULLET_INDENT)), "indent": str(Pt(-BULLET_INDENT))})
            properties.append(properties.makeelement(qn("a:buChar"), char="•"))


def compute_column_widths(rows: Sequence[Sequence[Cell]], width: float) -> list[float]:
    """Share `width` by the length of each column's cells. A header may take several lines."""
    header, *body = rows
    lengths = [
        min(
            70,
            max(7, min(len(title.text), 14 + len(title.text) / 8), *(len(row[column].text) for row in body)),
        )
        + 3
        for column, title in enumerate(header)
    ]
    return [width * length / sum(lengths) for length in lengths]


def estimate_row_height(
    cells: Sequence[Cell], widths: Sequence[float], size: float, is_header: bool
) -> float:
    return 2 * CELL_PADDING + max(
        estimate_height("● " * _has_swatch(cell) + cell.text, size, width - 2 * CELL_MARGIN, is_header)
        for cell, width in zip(cells, widths, strict=True)
    )


def add_table(
    slide: Any,
    rows: Sequence[Sequence[Cell]],
    widths: Sequence[float],
    text_column_count: int,
    size: float,
    box: Box,
) -> None:
    table = slide.shapes.add_table(len(rows), len(widths), *to_emu(box)).table
    table._tbl.tblPr.find(qn("a:tableStyleId")).text = PLAIN_TABLE_STYLE
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    for index, (row, cells) in enumerate(zip(table.rows, rows, strict=True)):
        row.height = Pt(estimate_row_height(cells, widths, size, not index))
        for column, (target, cell) in enumerate(zip(row.cells, cells, strict=True)):
            target.margin_left = target.margin_right = Pt(CELL_MARGIN)
            target.margin_top = target.margin_bottom = Pt(CELL_PADDING)
            target.vertical_anchor = MSO_ANCHOR.MIDDLE if index else MSO_ANCHOR.BOTTOM
            target.fill.solid()
            row_fill = HEADER_FILL if not index else "#ffffff" if index % 2 else "#f8f9fa"
            target.fill.fore_color.rgb = to_rgb(cell.fill or row_fill)
            paragraph = target.text_frame.paragraphs[0]
            paragraph.alignment = PP_ALIGN.LEFT if column < text_column_count else PP_ALIGN.RIGHT
            # An empty cell would otherwise have the default size, and make its row taller.
            paragraph.font.size = Pt(size)
            if cell.colour and _has_swatch(cell):
                _write_line(paragraph, Line("● ", size, colour=cell.colour))
            _write_line(paragraph, Line(cell.text, size, not index))


def _has_swatch(cell: Cell) -> bool:
    return cell.colour is not None and cell.fraction is None


def _write_line(paragraph: Any, line: Line) -> None:
    for index, text in enumerate(replace_control_characters(line.text).split("\n")):
        if index:
            paragraph.add_line_break()
        run = paragraph.add_run()
        run.text = text
        run.font.size, run.font.bold, run.font.color.rgb = Pt(line.size), line.is_bold, to_rgb(line.colour)
