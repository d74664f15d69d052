"""A figure as a native chart with its own workbook or, where PowerPoint has no such chart, as a picture."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import (
    XL_AXIS_CROSSES,
    XL_CHART_TYPE,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from coterie.arrays import Floats
from coterie.io.writers.workbook import write_text, write_workbook
from coterie.reporting.chart import Chart
from coterie.reporting.figures.decoding import Options, decode_figure, read_colour, read_title
from coterie.reporting.figures.image import render_image
from coterie.reporting.slides.series import NativeChart, Series, extract_native_chart
from coterie.reporting.slides.shapes import Box, to_emu, to_rgb
from coterie.reporting.text import replace_control_characters

FONT_SIZE = 13
PICTURE_MILLIMETRES_PER_POINT = 0.23
"""A picture is drawn small and then enlarged, so that its text is about as large as a native chart's."""
MAX_PICTURE_ASPECT = 2.2
CHART_TYPES = {
    "bar": XL_CHART_TYPE.BAR_CLUSTERED,
    "stacked bar": XL_CHART_TYPE.BAR_STACKED,
    "column": XL_CHART_TYPE.COLUMN_CLUSTERED,
    "stacked column": XL_CHART_TYPE.COLUMN_STACKED,
    "line": XL_CHART_TYPE.LINE,
    "scatter": XL_CHART_TYPE.XY_SCATTER_LINES,
}


class _CategoryData(CategoryChartData):
    @property
    def xlsx_blob(self) -> bytes:
        columns = [[" ", *(category.label for category in self.categories)]]
        columns += [[series.name, *series.values] for series in self]
        return _build_workbook(list(zip(*columns, strict=True)))


class _XyData(XyChartData):
    @property
    def xlsx_blob(self) -> bytes:
        tables = [
            [(" ", one.name), *zip(one.x_values, one.y_values, strict=True), (None, None)] for one in self
        ]
        return _build_workbook([row for table in tables for row in table])


def _build_workbook(rows: Sequence[Sequence[Any]]) -> bytes:
    """Write `rows` where python-pptx's references expect them. Its own writer makes formulas of names."""

    def add_sheet(workbook: Any) -> None:
        sheet = workbook.add_worksheet("Sheet1")
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                if isinstance(value, str):
                    write_text(sheet, row, column, value)
                elif value is not None:
                    sheet.write_number(row, column, value)

    write_workbook({}, file := io.BytesIO(), add_sheet)
    return file.getvalue()


def add_chart(slide: Any, chart: Chart, box: Box) -> None:
    if native := extract_native_chart(decode_figure(chart.figure)):
        shape = _add_native_chart(slide, native, box)
    else:
        left, top, width, height = box
        picture_width = min(width, MAX_PICTURE_ASPECT * height * max(1, 300 / chart.height))
        size = PICTURE_MILLIMETRES_PER_POINT * picture_width, PICTURE_MILLIMETRES_PER_POINT * height
        picture_box = (left + (width - picture_width) / 2, top, picture_width, height)
        shape = slide.shapes.add_picture(
            io.BytesIO(render_image(chart.figure, "png", *size)), *to_emu(picture_box)
        )
    shape._element.xpath(".//p:cNvPr")[0].set("descr", replace_control_characters(chart.title))


def _add_native_chart(slide: Any, native: NativeChart, box: Box) -> Any:
    shape = slide.shapes.add_chart(CHART_TYPES[native.kind], *to_emu(box), _build_data(native))
    chart, is_bars = shape.chart, native.kind not in ("line", "scatter")
    chart.font.size, chart.has_title, chart.has_legend = Pt(FONT_SIZE), False, native.has_legend
    if native.has_legend:
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
    plot = chart.plots[0]
    for target, series in zip(plot.series, native.series, strict=True):
        (_style_bars if is_bars else _style_line)(target, series)
    _style_axis(
        chart.category_axis,
        native.category_axis,
        None if native.categories else np.concatenate([one.positions for one in native.series]),
    )
    _style_axis(chart.value_axis, native.value_axis, np.concatenate([one.values for one in native.series]))
    if is_bars:
        plot.vary_by_categories, plot.gap_width = False, 50 if "ticktext" in native.category_axis else 8
    # The value axis' labels follow the first category, which a reversed axis has at the top.
    if native.category_axis.get("autorange") == "reversed":
        chart.category_axis.reverse_order = True
        chart.value_axis.tick_label_position = XL_TICK_LABEL_POSITION.NEXT_TO_AXIS
        chart.value_axis._element.xpath("c:crosses")[0].set("val", "max")
    return shape


def _build_data(native: NativeChart) -> Any:
    if native.kind == "scatter":
        xy_data = _XyData()
        for series in native.series:
            points = xy_data.add_series(series.name)
            for x, y in zip(series.positions.tolist(), series.values.tolist(), strict=True):
                points.add_data_point(x, y)
        return xy_data
    data = _CategoryData()
    data.categories = native.categories
    for series in native.series:
        data.add_series(
            series.name, [value if math.isfinite(value) else None for value in series.values.tolist()]
        )
    return data


def _style_axis(axis: Any, options: Options, values: Floats | None) -> None:
    """Style an axis of numbers or, without `values`, of categories."""
    if (title := " ".join(read_title(options).split())) and (values is not None or "ticktext" not in options):
        axis.axis_title.text_frame.text = title
        font = axis.axis_title.text_frame.paragraphs[0].runs[0].font
        font.size, font.bold = Pt(FONT_SIZE), False
    axis.has_major_gridlines, axis.major_tick_mark = values is not None, XL_TICK_MARK.NONE
    axis.format.line.color.rgb, axis.tick_label_position = to_rgb("#9aa0a6"), XL_TICK_LABEL_POSITION.LOW
    if values is None:
        return
    axis.major_gridlines.format.line.color.rgb = to_rgb("#e6e9ec")
    number_format = "#,##0" if np.ptp(np.nan_to_num(values)) > 1000 else "General"
    if options.get("type") == "log":
        # Bars rise from below 1, so that a count of 1 shows.
        axis.minimum_scale, axis.major_unit, axis.crosses = 0.1, 10, XL_AXIS_CROSSES.MINIMUM
        axis._element.xpath("c:scaling")[0].insert(0, parse_xml(f'<c:logBase {nsdecls("c")} val="10"/>'))
        number_format = '[<1]"";#,##0'
    elif (ends := options.get("range")) and all(float(end).is_integer() for end in ends):
        # PowerPoint counts its ticks from the minimum, which must therefore be round.
        axis.minimum_scale, axis.maximum_scale = map(float, ends)
    axis.tick_labels.number_format = (
        "0%" if options.get("tickformat", "").endswith(("%", "p")) else number_format
    )
    axis.tick_labels.number_format_is_linked = False


def _style_bars(target: Any, series: Series) -> None:
    target.invert_if_negative = False
    is_uniform = len(set(series.colours)) == 1
    parts = [target] if is_uniform else [target.points[index] for index in range(len(series.colours))]
    for part, colour in zip(parts, series.colours, strict=False):
        part.format.fill.solid()
        part.format.fill.fore_color.rgb = _convert_colour(colour)
    # PowerPoint would draw a negative bar that has its own colour in white.
    for index in target._element.xpath("c:dPt/c:idx"):
        index.addnext(parse_xml(f'<c:invertIfNegative {nsdecls("c")} val="0"/>'))
    if series.errors is not None:
        minus, plus = (
            f'<c:numLit><c:ptCount val="{len(lengths)}"/>'
            + "".join(f'<c:pt idx="{index}"><c:v>{value}</c:v></c:pt>' for index, value in enumerate(lengths))
            + "</c:numLit>"
            for lengths in np.nan_to_num(series.errors).tolist()
        )
        kind = '<c:errBarType val="both"/><c:errValType val="cust"/><c:noEndCap val="0"/>'
        bars = (
            f"<c:errBars {nsdecls('c')}>{kind}<c:plus>{plus}</c:plus><c:minus>{minus}</c:minus></c:errBars>"
        )
        target._element.xpath("c:cat")[0].addprevious(parse_xml(bars))


def _style_line(target: Any, series: Series) -> None:
    colour, line, marker = _convert_colour(series.colours[0]), target.format.line, target.marker
    target._element.get_or_add_smooth().val = False
    if "lines" in series.mode:
        line.color.rgb, line.width = colour, Pt(2)
    else:
        line.fill.background()
    marker.style = XL_MARKER_STYLE.CIRCLE if "markers" in series.mode else XL_MARKER_STYLE.NONE
    if "markers" in series.mode:
        marker.size, marker.format.line.color.rgb = 5, colour
        marker.format.fill.solid()
        marker.format.fill.fore_color.rgb = colour


def _convert_colour(colour: str) -> RGBColor:
    return RGBColor(*(round(255 * channel) for channel in read_colour(colour)[:3]))
