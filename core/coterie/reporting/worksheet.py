"""A document as one worksheet, with its charts as pictures."""

import io
import math
from collections.abc import Sequence
from typing import Any

from coterie.io.writers.workbook import write_text
from coterie.reporting.chart import Chart
from coterie.reporting.document import (
    Block,
    Bullets,
    Cards,
    Document,
    Findings,
    Grid,
    Heading,
    Note,
    Paragraph,
    list_card_lines,
)
from coterie.reporting.text import replace_control_characters

SHEET_TITLE = "Report"
COLUMN_WIDTHS = (44, *[16] * 7)
"""In characters."""
LINE_POINTS, MAX_ROW_POINTS = 15, 409
MAX_PARAGRAPH_LENGTH = 3000
"""A longer one takes several rows, since a row's height is limited."""
CHART_WIDTH = 200
"""In millimetres."""
POINTS_PER_MILLIMETRE = 72 / 25.4
MUTED = "#5b6470"


def write_document_sheet(document: Document, workbook: Any) -> None:
    """Add `document` to XlsxWriter's `workbook`, as the sheet on which it opens."""
    writer = _SheetWriter(workbook)
    writer.write_paragraph(document.title, bold=True, font_size=18)
    writer.write_paragraph(document.subtitle, font_color=MUTED)
    for section in document.sections:
        writer.row += 1
        writer.write_paragraph(section.title, bold=True, font_size=14)
        for block in section.blocks:
            writer.write_block(block)


class _SheetWriter:
    def __init__(self, workbook: Any) -> None:
        self.workbook, self.sheet, self.row = workbook, workbook.add_worksheet(SHEET_TITLE), 0
        self.sheet.activate()
        self.sheet.hide_gridlines(2)
        for column, width in enumerate(COLUMN_WIDTHS):
            self.sheet.set_column(column, column, width)

    def write_block(self, block: Block) -> None:
        match block:
            case Paragraph(text, lead):
                self.write_paragraph(lead, bold=True)
                self.write_paragraph(text)
            case Note(text):
                self.write_paragraph(text, font_color=MUTED)
            case Heading(text):
                self.row += 1
                self.write_paragraph(text, bold=True, font_size=12)
            case Bullets(lines):
                for line in lines:
                    self.write_paragraph(f"• {line}")
            case Findings(findings):
                for finding in findings:
                    self.write_block(Paragraph(finding.detail, finding.headline))
            case Cards(cards):
                for card in cards:
                    self.write_block(Paragraph(card.size_text, card.name))
                    self.write_block(Bullets(list_card_lines(card)))
            case Grid():
                self._write_grid(block)
            case Chart():
                self._write_chart(block)

    def write_paragraph(self, text: str, **style: Any) -> None:
        cell_format, scale = self._create_format(**style), style.get("font_size", 11) / 11
        for start in range(0, len(text), MAX_PARAGRAPH_LENGTH):
            part = replace_control_characters(text[start : start + MAX_PARAGRAPH_LENGTH])
            self._fit_row([part], [sum(COLUMN_WIDTHS) / scale], scale)
            self.sheet.merge_range(self.row, 0, self.row, len(COLUMN_WIDTHS) - 1, "", cell_format)
            write_text(self.sheet, self.row, 0, part, cell_format)
            self.row += 1

    def _write_grid(self, grid: Grid) -> None:
        last_column = len(COLUMN_WIDTHS) - 1
        # A last column of text, such as reasons, takes the rest of the sheet's width.
        is_merged = grid.text_column_count == len(grid.header) <= last_column
        widths = [*COLUMN_WIDTHS, *[COLUMN_WIDTHS[-1]] * len(grid.header)][: len(grid.header)]
        widths[-1] += is_merged * sum(COLUMN_WIDTHS[len(widths) :])
        for index, cells in enumerate(grid.list_cells()):
            texts = [replace_control_characters(cell.text[:MAX_PARAGRAPH_LENGTH]) for cell in cells]
            self._fit_row(texts, widths)
            for column, (cell, text) in enumerate(zip(cells, texts, strict=True)):
                style = {"bold": not index, "align": "left" if column < grid.text_column_count else "right"}
                cell_format = self._create_format(
                    bottom=7, **style, **{"bg_color": cell.fill} if cell.fill else {}
                )
                if is_merged and column == len(cells) - 1:
                    self.sheet.merge_range(self.row, column, self.row, last_column, "", cell_format)
                write_text(self.sheet, self.row, column, text, cell_format)
            self.row += 1
        self.write_block(Note(grid.caption))

    def _write_chart(self, chart: Chart) -> None:
        options = {"image_data": io.BytesIO(chart.render("png", CHART_WIDTH)), "object_position": 2}
        description = replace_control_characters(chart.title)
        self.sheet.insert_image(self.row, 0, "chart.png", options | {"description": description})
        self.row += math.ceil(chart.compute_size(CHART_WIDTH)[1] * POINTS_PER_MILLIMETRE / LINE_POINTS)
        self.write_block(Note(chart.caption))

    def _fit_row(self, texts: Sequence[str], widths: Sequence[float], scale: float = 1) -> None:
        line_count = max(
            sum(math.ceil(len(line) / width) or 1 for line in text.split("\n"))
            for text, width in zip(texts, widths, strict=True)
        )
        self.sheet.set_row(self.row, min(LINE_POINTS * scale * line_count + 2, MAX_ROW_POINTS))

    def _create_format(self, **style: Any) -> Any:
        return self.workbook.add_format({"text_wrap": True, "valign": "top"} | style)
