import io
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest

import coterie
from coterie.cli import main

HOSTILE = ["<img src=x onerror=alert(1)>", "=HYPERLINK(1)", '</style><script>"&amp;']


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sections, self.links, self.text = [], [], [], ""
        self.feed(html)

    def handle_starttag(self, name, attributes):
        self.tags.append(name)
        self.sections += [dict(attributes)["id"]] if name == "section" else []
        self.links += [value for key, value in attributes if key in ("href", "src", "xlink:href")]

    def handle_data(self, data):
        self.text += data


def make_customers(rows=240, names=("age", "income", "kind")):
    """Return groups of a half, a third and a sixth of the rows, and row 7 far from all."""
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [rows // 2, rows // 3, rows // 6])
    values = np.array([[20, 100], [50, 400], [80, 100]])[group] + rng.normal(0, [2, 15], (rows, 2))
    values[7, 1] = 900
    kinds = np.where(rng.random(rows) < 0.85, np.array([HOSTILE[1], HOSTILE[0], "c"])[group], "d")
    return pd.DataFrame(dict(zip(names, [*values.T.round(2), kinds], strict=True)))


def read_sheets(report):
    return pd.read_excel(io.BytesIO(report.build_workbook()), sheet_name=None, engine="openpyxl")


@pytest.fixture(scope="module")
def hostile():
    return coterie.report(make_customers(names=HOSTILE), method="kmeans", k=3)


@pytest.fixture(scope="module")
def log():
    return coterie.report("datasets/orders.csv", method="kmeans", k=3)


def test_findings_come_first_and_match_the_planted_structure(hostile):
    page, findings = ParsedPage(hostile.html), {finding.topic: str(finding) for finding in hostile.findings}
    assert page.sections == ["findings", "map", "clusters", "verdict", "anomalies", "rules", "method"]
    assert "240 rows divide into 3 groups" in findings["clusters"]
    assert "holds 50%" in findings["clusters"]
    assert "The most unusual is row 8:" in findings["anomalies"]
    assert all(finding.headline in page.text for finding in hostile.findings)


def test_names_and_cells_stay_text_and_nothing_is_fetched(hostile):
    page = ParsedPage(hostile.html)
    assert all(name in page.text for name in HOSTILE)
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    assert all(f'id="{link[1:]}"' in hostile.html for link in page.links)
    workbook = openpyxl.load_workbook(io.BytesIO(hostile.build_workbook()))
    assert not [cell for sheet in workbook for row in sheet.rows for cell in row if cell.data_type == "f"]
    assert [cell.value for cell in workbook["Rows"][1]][:3] == HOSTILE


def test_the_workbook_holds_the_rows_and_agrees_with_pandas(hostile):
    workbook, frame = read_sheets(hostile), make_customers(names=HOSTILE)
    assert list(workbook) == ["Findings", "Rows", "Profiles", "Anomalies", "Rules", "Method", "Report"]
    pd.testing.assert_frame_equal(workbook["Rows"][HOSTILE], frame)
    labels = coterie.cluster(frame, "kmeans", k=3).labels
    assert workbook["Rows"]["cluster"].tolist() == labels.tolist()
    means = [*frame.groupby(labels)[HOSTILE[0]].mean(), frame[HOSTILE[0]].mean()]
    assert workbook["Profiles"][f"average {HOSTILE[0]}"].tolist() == pytest.approx(means)
    assert workbook["Anomalies"][HOSTILE[1]][0] == 900
    assert len(workbook["Anomalies"]) == workbook["Rows"]["is_anomaly"].sum()
    assert len(workbook["Rules"]) == len(hostile.rules)


def test_rows_past_one_sheet_overflow_into_the_next(hostile, monkeypatch):
    monkeypatch.setattr("coterie.io.writers.workbook.MAX_ROWS", 100)
    workbook = read_sheets(hostile)
    rows = pd.concat([workbook[name] for name in ("Rows", "Rows 2", "Rows 3")])
    assert rows["cluster"].tolist() == hostile.clusters.labels.tolist()


def test_log_is_aggregated_with_a_notice(log):
    lines = pd.read_csv("datasets/orders.csv")
    assert f"summed up here as {lines['Customer ID'].nunique():,} customers" in log.findings[0].headline
    assert "reshape-taken" in [notice.code for notice in log.notices]
    assert len(log.rules.baskets) == lines[lines["Quantity"] > 0]["Order ID"].nunique()
    cluster_by_customer = dict(zip(log.table.frame["Customer ID"], log.clusters.labels, strict=True))
    spend = (
        (lines["Unit price"] * lines["Quantity"]).groupby(lines["Customer ID"].map(cluster_by_customer)).sum()
    )
    assert f"brings {spend.max() / spend.sum():.0%} of all spend" in log.summary
    unreshaped = coterie.report(lines.head(300), as_is=True, method="kmeans", k=2)
    assert len(unreshaped.table.frame) == 300


def test_baskets_get_rules_and_no_clusters(tmp_path):
    rng = np.random.default_rng(0)
    baskets = [
        ["gin", "tonic"] * (index % 3 == 0) + list(rng.choice(list("abcdefghij"), 1 + index % 4, False))
        for index in range(300)
    ]
    (tmp_path / "baskets.csv").write_text("\n".join(map(",".join, baskets)))
    report = coterie.report(tmp_path / "baskets.csv")
    assert ParsedPage(report.html).sections == ["findings", "rules", "items", "method"]
    assert "gin" in report.summary
    assert list(read_sheets(report)) == ["Findings", "Rules", "Method", "Report"]


def test_report_of_explicit_results_keeps_names_and_drops_false_alarms():
    frame = make_customers()
    clusters = coterie.cluster(frame, "kmeans", k=3).rename(0, "Students")
    anomalies = coterie.anomalies(frame, top=2, marks={7: "false alarm", 100: "confirmed"})
    report = coterie.report(clusters, anomalies)
    assert "“Students”" in report.summary
    assert "row 8" not in ParsedPage(report.html).text
    assert "row 101" in ParsedPage(report.html).text
    assert report.apply(frame).labels.tolist() == clusters.labels.tolist()
    with pytest.raises(coterie.InputError) as error:
        coterie.report(clusters, coterie.anomalies(frame.head(100)))
    assert error.value.code == "other-table"


def test_the_page_does_not_grow_with_the_rows():
    html = coterie.report(coterie.cluster(make_customers(30_000), "kmeans", k=3, max_k=3)).html
    assert [link[:14] for link in ParsedPage(html).links if link[0] != "#"] == ["data:image/png"]
    assert len(html) < 300_000


def test_the_command_needs_only_a_file_and_replaces_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    make_customers().to_csv("shop.csv", index=False)
    (tmp_path / "shop-report.html").write_text("last month's")
    assert main(["report", "shop.csv"]) == 0
    assert (tmp_path / "shop-report.html").read_text() == "last month's"
    assert capsys.readouterr().out.splitlines()[0][:30] in (tmp_path / "shop-report-2.html").read_text(
        "utf-8"
    )
    for flags in (["-o", "shop.csv"], ["-o", "out.pdf"], ["--k", "900"], ["--ignore", "nothing"]):
        assert main(["report", "shop.csv", *flags]) == 2
    assert len(list(tmp_path.iterdir())) == 3


def test_sentences_and_item_numbers_are_not_parsed_as_lists_or_measures():
    assert coterie.report("datasets/reviews.csv", method="kmeans", k=2).rules is None
    rng = np.random.default_rng(0)
    ratings = {"user": np.repeat(range(60), 10), "item": rng.integers(1, 200, 600), "rating": rng.random(600)}
    assert coterie.report(pd.DataFrame(ratings)).clusters is None


def test_series_get_a_chart_for_each_shape_and_a_sheet():
    series = coterie.cluster_series("datasets/store_sales.csv", "kmeans", k=4)
    report = coterie.report(series)
    page = ParsedPage(report.html)
    assert page.sections == ["findings", "series", "method"]
    assert page.tags.count("svg") == 4
    assert all(name in page.text for name in series.names)
    assert read_sheets(report)["Series"]["cluster"].tolist() == series.labels.tolist()
    assert coterie.run(report.recipe, "datasets/store_sales.csv").summary == report.summary


def test_labels_are_counted_and_stay_text():
    labels = coterie.label(make_customers(), given={0: HOSTILE[0], 130: "b", 230: "c"}, ignore=["kind"])
    report = coterie.report(labels, coterie.anomalies(make_customers()))
    page = ParsedPage(report.html)
    assert page.sections == ["findings", "anomalies", "labels", "method"]
    assert "img" not in page.tags
    assert f"c1{(labels.labels == 'c').sum() - 1}" in page.text
    assert read_sheets(report)["Rows"]["final_label"].tolist() == labels.labels.tolist()


@pytest.mark.parametrize(("shift", "verdict"), [(0, "still fits"), (25, "refit")])
def test_a_report_states_whether_a_saved_analysis_still_fits(hostile, tmp_path, shift, verdict):
    hostile.clusters.save(saved := tmp_path / "saved.coterie")
    frame = make_customers(names=HOSTILE)
    frame[HOSTILE[0]] += shift
    report = coterie.report(frame, method="kmeans", k=3, against=saved)
    assert report.applied.drift.verdict == verdict
    assert ParsedPage(report.html).sections[-2:] == ["drift", "method"]
    assert ("no longer fits" in report.summary) == (verdict == "refit")
    assert read_sheets(report)["Applied"]["cluster"].tolist() == hostile.clusters.apply(frame).labels.tolist()
