"""The user's choices about a report, and its outcomes, in each of its formats."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pptx
import pytest
import sklearn
from PIL import Image

import coterie
from coterie.api.report.pinned import DAMAGED_TEXT, STALE_TEXT
from coterie.cli import main
from coterie.reporting.chart import Chart
from coterie.reporting.pins import pack_chart
from tests.api.test_report import ParsedPage, read_sheets

PAYLOAD = "=boom(1) <img src=x> {0} $x$ &amp;"
SECTIONS = ["findings", "outcomes", "clusters", "anomalies"]


def make_frame():
    rng, group = np.random.default_rng(0), np.repeat([0, 1], [80, 40])
    frame = pd.DataFrame(rng.normal(size=(120, 2)).round(2) + 8 * group[:, None], columns=["q_one", "q_two"])
    frame.loc[7, "q_one"] = -15
    return frame.assign(
        churn=np.where(rng.random(120) < 0.1 + 0.6 * group, "yes", "no"),
        tenure=rng.integers(1, 60, 120),
        card_number=[f"************{1000 + row % 30}" for row in range(120)],
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    make_frame().to_csv(path := tmp_path_factory.mktemp("report") / "bank.csv", index=False)
    options = {"supplementary": ["churn"], "ignore": ["tenure"], "roles": {"card_number": "id"}}
    return coterie.cluster(path, "kmeans", k=2, max_k=2, **options), coterie.anomalies(path, top=2, **options)


def list_shapes(report):
    return [list(slide.shapes) for slide in pptx.Presentation(io.BytesIO(report.build_slides())).slides]


def read_table(shapes):
    table = next(shape.table for shape in shapes if shape.has_table)
    return [[cell.text.removeprefix("● ") for cell in row.cells] for row in table.rows]


def test_slides_open_with_the_outcome_and_agree_with_pandas(results):
    clusters, frame = results[0], make_frame()
    report, has_churned = coterie.report(clusters), frame["churn"] == "yes"
    rates, shares = has_churned.groupby(clusters.labels).mean(), has_churned.groupby(clusters.labels).sum()
    cover, findings, outcomes, *others = list_shapes(report)
    assert cover[0].text == "Groups"
    first_finding = findings[-1].text_frame.paragraphs[0].text
    assert f"“{clusters.names[1]}” holds 33% of the rows and {shares[1] / shares.sum():.0%}" in first_finding
    plot = next(shape.chart for shape in outcomes if shape.has_chart).plots[0]
    assert list(plot.categories) == [*clusters.names, "All rows"]
    assert plot.series[0].values == pytest.approx([*100 * rates, 100 * has_churned.mean()])
    assert [row[2] for row in read_table(outcomes)] == ["Rate", *(f"{rate:.0%}" for rate in rates)]
    comparison = next(shapes for shapes in others if shapes[0].text == "Side by side")
    assert read_table(comparison)[0] == ["Column", *clusters.names, "All rows"]


def test_workbook_has_outcomes_and_profiles_unused_columns(results):
    report, frame = coterie.report(results[0], sections=["clusters"]), make_frame()
    sheets, groups = read_sheets(report), frame.groupby(results[0].labels)
    assert sheets["Profiles"]["average tenure"][:2].tolist() == pytest.approx(
        groups["tenure"].mean().tolist()
    )
    assert sheets["Profiles"]["commonest churn"][:2].tolist() == ["no", "yes"]
    assert sheets["Outcomes"]["value"].tolist() == pytest.approx(
        groups["churn"].agg(lambda x: (x == "yes").mean()).tolist()
    )
    assert "churn" in sheets["Tests"]["column"].tolist()
    assert "Not used: tenure and card_number." in report.notices


def test_choices_reach_every_format_as_text(results):
    clusters = results[0].rename(1, f"{PAYLOAD}\x1b")
    texts = {name: f"{PAYLOAD} {name}\x00" for name in ("title", "summary", "notes")}
    report = coterie.report(clusters, **texts, sections=["notes", "findings", "outcomes"])
    page = ParsedPage(report.html)
    assert page.sections == ["notes", "findings", "outcomes"]
    assert not {"img", "script"} & set(page.tags)
    assert "divide into" not in page.text
    slides = list_shapes(report)
    slide_text = " ".join(shape.text for shapes in slides for shape in shapes if shape.has_text_frame)
    chart = next(shape.chart for shape in slides[-1] if shape.has_chart)
    workbooks = [report.build_workbook(), chart.part.chart_workbook.xlsx_part.blob]
    cells = [
        [cell for sheet in openpyxl.load_workbook(io.BytesIO(one)) for row in sheet for cell in row]
        for one in workbooks
    ]
    for text in (page.text, slide_text, " ".join(str(cell.value) for cell in cells[0])):
        assert all(f"{PAYLOAD} {name}" in text for name in texts)
    assert f"{PAYLOAD}\N{REPLACEMENT CHARACTER}" in [cell.value for cell in cells[1]]
    assert not [cell for part in cells for cell in part if cell.data_type == "f" or cell.hyperlink]


def test_an_omitted_analysis_leaves_no_trace_unless_all_are_omitted(results):
    report = coterie.report(*results, sections=["findings", "outcomes", "method"])
    assert "unusual" not in ParsedPage(report.html).text.lower()
    assert coterie.report(*results, sections=["findings"]).findings == coterie.report(*results).findings


def test_display_names_match_an_analysis_of_a_renamed_table(results):
    names = {"q_one": "Trust", "q_two": "Usage", "churn": "Churn risk"}
    rules = coterie.rules(results[0]._source, form="table", ignore=["tenure", "card_number"])
    report = coterie.report(*results, rules, display_names=names, sections=[*SECTIONS, "map", "rules"])
    options = {"supplementary": ["Churn risk"], "ignore": ["tenure", "card_number"]}
    renamed = make_frame().rename(columns=names)
    expected = coterie.report(
        coterie.cluster(renamed, "kmeans", k=2, max_k=2, **options),
        coterie.anomalies(renamed, top=2, **options),
        coterie.rules(renamed, form="table", ignore=options["ignore"]),
    )
    assert report.findings == [finding for finding in expected.findings if finding.topic != "verdict"]
    text = ParsedPage(report.html).text
    assert not [name for name in (*names, "q one", "q two") if name in text]


def test_variable_labels_are_the_default_display_names(tmp_path):
    frame = make_frame()[["q_one", "q_two"]]
    frame.to_stata(path := tmp_path / "survey.dta", write_index=False, variable_labels={"q_one": "Trust"})
    assert "Trust -15" in coterie.report(coterie.anomalies(path, top=1)).summary


def test_rows_are_named_by_number_unless_an_id_is_unique_or_chosen(results):
    assert "The most unusual is row 8:" in coterie.report(results[1]).summary
    chosen = coterie.report(results[1], id_columns=["card_number", "churn"])
    assert f"is card_number ************1007, churn {make_frame()['churn'][7]}:" in chosen.summary
    assert "svg" in ParsedPage(chosen.html).tags


def test_recipe_and_script_keep_the_choices_and_flag_pins_on_other_data(results, tmp_path, monkeypatch):
    source = results[1]._source
    pin = pack_chart(coterie.report(results[1]).draw_chart("scores")) | {"source": source.content_key}
    choices = {"title": "Audit", "display_names": {"q_one": "Trust"}, "id_columns": ["churn"]}
    report = coterie.report(results[1], pins=[pin], sections=["pin-anomaly-scores", "findings"], **choices)
    monkeypatch.chdir(tmp_path)
    exec(report.script, variables := {})
    assert variables["report"].html == coterie.run(report.recipe, source.path).html == report.html
    assert STALE_TEXT not in report.html
    assert STALE_TEXT in coterie.run(report.recipe, make_frame().head(100)).html


def test_a_foreign_pin_runs_no_script_and_links_nowhere(results):
    link = '<a href="javascript:boom()">x</a></svg><script>boom()</script>'
    image = {"source": "unfetched.png", "x": 0, "y": 1, "sizex": 1, "sizey": 1}
    figure = {
        "data": [{"x": [0, 1], "y": [0, 1]}],
        "layout": {"images": [image], "xaxis": {"title": {"text": link}}},
    }
    bad_colour = {"data": [{"y": [1], "line": {"color": '"><script>'}}], "layout": {}}
    pins = [Chart(figure, link, link), Chart(bad_colour, "Colour"), {"figure": "?"}]
    report = coterie.report(results[1], pins=pins)
    page = ParsedPage(report.html)
    assert page.text.count(DAMAGED_TEXT) == 2
    assert not {"script", "image"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    slides = zipfile.ZipFile(io.BytesIO(report.build_slides()))
    assert not [name for name in slides.namelist() if b'TargetMode="External"' in slides.read(name)]


@pytest.mark.parametrize(
    ("choice", "code"),
    [
        ({"sections": ["rules"]}, "unknown-section"),
        ({"pins": ["map"]}, "unknown-chart"),
        ({"display_names": {"nothing": "x"}}, "unknown-column"),
        ({"id_columns": "nothing"}, "unknown-column"),
        ({"title": 3}, "bad-setting"),
    ],
)
def test_bad_choices_are_refused(results, choice, code):
    with pytest.raises(coterie.InputError) as error:
        coterie.report(results[1], **choice)
    assert error.value.code == code


def test_added_columns_are_method_and_no_finding():
    formula = {"how": "formula", "name": "total", "expression": "q_one + q_two"}
    report = coterie.report(coterie.anomalies(make_frame(), top=1, reshape=formula))
    assert [finding.topic for finding in report.findings] == ["anomalies"]
    assert report.method["The data"][0].startswith("Steps before the analysis")
    assert f"scikit-learn {sklearn.__version__}" in report.methods_paragraph


def test_command_writes_slides_and_a_figure_of_the_chosen_size(results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = (
        "--method kmeans -k 2 --max-k 2 --sections findings --title Bank -o deck.pptx --chart heatmap a.png"
    )
    words = ["report", str(results[0]._source.path), *flags.split()]
    assert main([*words, "--chart-width", "5"]) == 2
    assert not list(tmp_path.iterdir())
    assert main([*words, "--chart-width", "127", "--chart-height", "50.8"]) == 0
    assert pptx.Presentation("deck.pptx").slides[0].shapes.title.text == "Bank"
    with Image.open("a.png") as image:
        assert (image.size, round(image.info["dpi"][0])) == ((1500, 600), 300)
