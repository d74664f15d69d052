"""Names and cells that look like code stay text in every output of every kind of result."""

import ast
import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import coterie
from coterie.api.registry import get_specs
from coterie.api.spec import CLUSTER_EDIT_KINDS
from coterie.cli import main
from coterie.io.writers.output import to_bytes
from tests.api.test_report import ParsedPage

MARKUP = "<img src=x onerror=boom()></style></title><script>boom()</script>![a](//b) %{y} {0} $x$ &amp;"
QUOTES = '\'\'\'"""\\"); boom() #\x1b[2J'
FORMULAS = ["=boom(1)", "+boom(2)", "-boom(3)", "@boom(4)"]
NUMBERS = [f"{start} {MARKUP} {QUOTES} {step}" for step, start in enumerate(["=boom()"] * 4)]
KIND, ID, TEXT = f"=kind {MARKUP}", f"@name {QUOTES} id", f"+note {MARKUP}"
LEVELS = [f"{formula}\n{MARKUP}\r\n=boom(),;\t{QUOTES}" for formula in FORMULAS]
KMEANS = {"method": "kmeans", "k": 2, "max_k": 2, "roles": {KIND: "category", ID: "id", TEXT: "text"}}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    rng, group = np.random.default_rng(0), np.arange(60) % 2
    table = pd.DataFrame(rng.normal(size=(60, 4)) + 6 * group[:, None], columns=NUMBERS)
    table.iloc[7, 0] = 90
    table[KIND] = np.take(LEVELS, np.where(rng.random(60) < 0.9, group, 2 + group))
    table[ID] = [f"=boom({row}){MARKUP}" for row in range(60)]
    table[TEXT] = [
        f"{LEVELS[group_index]} {['early', 'late'][group_index]} {row}"
        for row, group_index in enumerate(group)
    ]
    path = tmp_path_factory.mktemp("hostile") / "=it's &lt; boom() #.csv"
    table.to_csv(path, index=False, quoting=csv.QUOTE_ALL)
    return path


def run_clustering(file):
    return coterie.cluster(file, **KMEANS, use_text=True, weights={NUMBERS[0]: 2})


def run_labelling(file):
    return coterie.label(file, given={0: LEVELS[0]}).answer({1: LEVELS[1]})


ANALYSES_BY_KIND = {
    "cluster": run_clustering,
    "name": lambda file: run_clustering(file).rename(0, LEVELS[0]),
    "split": lambda file: run_clustering(file).split(0, "kmeans", k=2),
    "merge": lambda file: run_clustering(file).merge(0, 1),
    "anomalies": lambda file: coterie.anomalies(file, top=3, within=KIND),
    "reduce": lambda file: coterie.reduce(file, "lda", by=KIND),
    "rules": lambda file: coterie.rules(file, form="table"),
    "recommend": lambda file: coterie.recommend(file, form="orders", user=ID, item=KIND),
    "cluster series": lambda file: coterie.cluster_series(file, "kmeans", k=2, first=NUMBERS[0]),
    "topics": lambda file: coterie.topics(file, text=TEXT),
    "label": run_labelling,
    "learn": lambda file: run_labelling(file).learned_features("pca"),
    "report": lambda file: coterie.report(file, **KMEANS, use_text=True, as_is=True),
}


def assert_csv_is_escaped(content):
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    assert len(set(map(len, rows))) == 1
    payload_cells = [cell for row in rows for cell in row if "boom" in cell]
    assert payload_cells
    assert not [cell for cell in payload_cells if cell.lstrip()[0] in "=+-@"]


def assert_workbook_is_escaped(content):
    cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(content)) for row in sheet for cell in row]
    assert any("boom" in str(cell.value) for cell in cells)
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]


def assert_html_is_escaped(html):
    page = ParsedPage(html)
    assert MARKUP in page.text
    assert not {"script", "img"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)


@pytest.mark.parametrize("kind", [*(spec.kind for spec in get_specs().values()), *CLUSTER_EDIT_KINDS])
def test_exports_and_scripts_escape_user_text(kind, file, tmp_path, monkeypatch):
    result = ANALYSES_BY_KIND[kind](file)
    assert_csv_is_escaped(to_bytes(result.build_export(), "csv")[0])
    assert_workbook_is_escaped(to_bytes(result.build_export(), "xlsx")[0])

    assert "boom" not in [
        node.id for node in ast.walk(ast.parse(result.script)) if isinstance(node, ast.Name)
    ]
    monkeypatch.chdir(tmp_path)
    exec(result.script, variables := {})
    pd.testing.assert_frame_equal(list(variables.values())[-1].to_frame(), result.to_frame())


def test_html_and_workbook_escape_user_text(file):
    report, renamed = ANALYSES_BY_KIND["report"](file), ANALYSES_BY_KIND["name"](file)
    assert report.rules is not None and report.anomalies.count
    for html in (report.html, renamed._repr_html_(), coterie.report(renamed).html):
        assert_html_is_escaped(html)
    assert_workbook_is_escaped(report.build_workbook())
    slides = zipfile.ZipFile(io.BytesIO(coterie.report(renamed, sections=["clusters"]).build_slides()))
    [chart_workbook] = (name for name in slides.namelist() if name.endswith(".xlsx"))
    assert_workbook_is_escaped(slides.read(chart_workbook))


def test_applied_export_and_drift_page_escape_user_text(file):
    new_rows = pd.read_csv(file).assign(**{KIND: LEVELS[2], NUMBERS[1]: 50.5})
    applied = ANALYSES_BY_KIND["name"](file).apply(new_rows)
    assert applied.drift.verdict == "refit" and applied.moves
    assert_html_is_escaped(applied.html)
    assert_csv_is_escaped(to_bytes(applied.build_export(), "csv")[0])


def test_question_export_escapes_user_text(file):
    assert_csv_is_escaped(to_bytes(run_labelling(file).build_question_export(5), "csv")[0])


@pytest.mark.parametrize("flags", [["inspect"], ["anomalies"], ["rules"], ["reduce", "--ignore", "nothing"]])
def test_cli_output_contains_no_terminal_escape_sequence(flags, file, capsys):
    main([flags[0], str(file), *flags[1:]])
    output = "".join(capsys.readouterr())
    assert "boom" in output
    assert "\x1b" not in output
