"""Static images and native charts show the values of the figure that they come from."""

import io
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pptx
import pytest
from PIL import Image

import coterie
from coterie.plotting.figures import build_figure, build_named_ticks
from coterie.reporting.chart import Chart
from coterie.reporting.document import Bullets, Document, Grid, Section
from coterie.reporting.slides.deck import render_slides


def read_svg_texts(chart):
    root = ElementTree.fromstring(chart.render("svg"))
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


def list_shapes(*blocks):
    content = render_slides(Document("Title", "Subtitle", [Section("one", "One", blocks)]))
    return [
        shape for slide in list(pptx.Presentation(io.BytesIO(content)).slides)[1:] for shape in slide.shapes
    ]


def test_stacked_bars_have_areas_in_proportion_to_their_values():
    bars = [
        {"type": "bar", "y": values, "marker": {"color": colour}}
        for values, colour in (([1, 2], "#ff0000"), ([5, 4], "#0000ff"))
    ]
    chart = Chart(build_figure(bars, "x", "y", barmode="stack"), "Bars")
    pixels = np.asarray(Image.open(io.BytesIO(chart.render("png"))).convert("RGB"))
    red_count, blue_count = ((pixels == colour).all(axis=2).sum() for colour in ([255, 0, 0], [0, 0, 255]))
    assert blue_count / red_count == pytest.approx(3, rel=0.02)


def test_labels_are_the_users_text():
    names = ["$a$ <b> 5%", "x\x1by"]
    figure = build_figure([{"type": "bar", "y": [1, 2]}], "Kind", "Rows", xaxis=build_named_ticks(names))
    figure["layout"]["yaxis"]["title"]["text"] = "<b>Rows</b>"
    assert {names[0], "x\N{REPLACEMENT CHARACTER}y", "Kind", "Rows"} <= set(read_svg_texts(Chart(figure, "")))


def test_heatmap_has_sample_labels_and_a_colour_scale():
    values = np.random.default_rng(0).normal(size=(8, 12)) + 3 * (np.arange(8) % 2)[:, None]
    frame = pd.DataFrame(values).add_prefix("gene").assign(sample=[f"S{row}" for row in range(8)])
    report = coterie.report(coterie.cluster(frame, "kmeans", k=2, max_k=2, roles={"sample": "id"}))
    expected = {*frame["sample"], *frame.columns[:-1], "Standard deviations", "-2", "2"}
    assert expected <= set(read_svg_texts(report.draw_chart("heatmap")))


def test_lines_over_dates_become_a_native_chart():
    lines = [
        {"x": ["2024-01-01", "2024-02-01"], "y": [0.25, 0.5], "mode": "lines", "name": "first"},
        {"x": ["2024-02-01"], "y": [0.125], "mode": "lines", "name": "second"},
    ]
    chart = Chart(build_figure(lines, "Month", "Share", xaxis={"type": "date"}), "Shares")
    [plot] = next(shape.chart.plots for shape in list_shapes(chart) if shape.has_chart)
    assert list(plot.categories) == ["2024-01-01", "2024-02-01"]
    assert [(one.name, one.values) for one in plot.series] == [
        ("first", (0.25, 0.5)),
        ("second", (None, 0.125)),
    ]


def test_scatter_references_point_at_its_values_in_the_embedded_workbook():
    points = [{"x": [1, 2], "y": [3, 4], "name": "=a"}, {"x": [5], "y": [6], "name": "b"}]
    chart = next(one.chart for one in list_shapes(Chart(build_figure(points, "x", "y"), "")) if one.has_chart)
    sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob))["Sheet1"]
    references = [text.partition("!")[2] for text in chart._chartSpace.xpath(".//c:numRef/c:f/text()")]
    assert [[cell.value for [cell] in sheet[one]] for one in references] == [[1, 2], [3, 4], [5], [6]]
    assert (sheet["B1"].value, sheet["B1"].data_type) == ("=a", "s")


def test_long_content_flows_over_slides_without_loss():
    lines = [f"line {number} " + "word " * 40 for number in range(40)]
    shapes = list_shapes(Bullets(lines), Grid(["Number"], [[str(number)] for number in range(60)]))
    texts = [one.text for shape in shapes if shape.has_text_frame for one in shape.text_frame.paragraphs]
    assert [text for text in texts if text.startswith("line")] == lines
    cells = [cell.text for shape in shapes if shape.has_table for cell in shape.table.iter_cells()]
    assert [cell for cell in cells if cell != "Number"] == list(map(str, range(60)))
    assert max(shape.top + shape.height for shape in shapes) <= pptx.util.Pt(540)
