import shutil
from pathlib import Path

import pandas as pd
import pytest

import coterie
from coterie.cli import main


@pytest.fixture(autouse=True)
def sample_directory(tmp_path, monkeypatch):
    shutil.copytree("datasets", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "flags",
    [
        "-o out.txt",
        "-o iris.csv",
        "-o absent/out.csv",
        "-o out.csv --save iris.csv",
        "-o out.csv --report iris.csv",
        "-o out.csv --save ./out.csv",
    ],
)
def test_invalid_output_path_is_rejected_before_the_fit(flags, monkeypatch):
    monkeypatch.setattr(
        "coterie.api.clusters.function.cluster", lambda *_, **__: pytest.fail("cluster() was called.")
    )
    before = {path: path.stat().st_mtime_ns for path in Path().iterdir()}
    assert main(["cluster", "iris.csv", *flags.split()]) == 2
    assert {path: path.stat().st_mtime_ns for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("command", "section"),
    [
        ("cluster iris.csv --method kmeans", "clusters"),
        ("anomalies iris.csv", "anomalies"),
        ("rules orders.csv", "rules"),
        ("series store_sales.csv --method kmeans", "series"),
        ("label machines.csv --column Diagnosis", "labels"),
    ],
)
def test_commands_write_a_report_and_list_their_outputs(command, section, capsys):
    assert main(command.split()) == 0
    assert "-o OUT" in capsys.readouterr().err
    assert main([*command.split(), "-o", "out.csv", "--report", "out.html"]) == 0
    assert capsys.readouterr().out.splitlines()[-1] == "Wrote out.csv and out.html."
    assert f'<section id="{section}"' in Path("out.html").read_text("utf-8")


def test_flagged_export_has_only_flagged_rows_by_descending_score():
    assert (
        main(["anomalies", "payments.csv", "--ignore", "Planted", "--top", "50", "--flagged", "q.csv"]) == 0
    )
    scores = coterie.anomalies("payments.csv", ignore="Planted").scores
    expected = pd.read_csv("payments.csv").assign(score=scores).nlargest(50, "score")
    assert pd.read_csv("q.csv")["Invoice"].tolist() == expected["Invoice"].tolist()


@pytest.mark.parametrize(
    ("command", "suggestion"),
    [
        ("clusters iris.csv", "mean cluster?"),
        ("iris.csv -o out.csv", "coterie cluster FILE"),
        ("cluster iris.csv --clusters 3", "coterie cluster --help"),
        ("cluster --ignore species iris.csv", "Put it first"),
        ("cluster iris.csv --eps 0.5", "--method dbscan"),
        ("cluster iris.csv -k 3 -o out.html", "--report"),
    ],
)
def test_usage_error_suggests_a_correction(command, suggestion, capsys):
    assert main(command.split()) == 2
    assert suggestion in capsys.readouterr().err


def test_bundle_count_matches_pandas():
    assert main(["rules", "orders.csv", "--bundles", "bundles.csv"]) == 0
    top_bundle = pd.read_csv("bundles.csv").iloc[0]
    orders = pd.read_csv("orders.csv").query("Quantity > 0").groupby("Order ID")["Item"].agg(set)
    assert top_bundle["count"] == orders.map(set(top_bundle["items"].split(" + ")).issubset).sum()


@pytest.mark.parametrize("command", ["cluster --method kmeans", "anomalies", "reduce"])
def test_commands_name_the_unused_columns(command, capsys):
    name, *flags = command.split()
    assert main([name, "customers.csv", *flags, "--ignore", "Region"]) == 0
    (notice,) = [line for line in capsys.readouterr().err.splitlines() if "Left out of the analysis" in line]
    columns = pd.read_csv("customers.csv").columns
    assert [column for column in columns if column in notice] == ["Customer ID", "Region"]


@pytest.mark.parametrize(("file", "flag"), [("orders.csv", "--reshape customers"), ("iris.csv", "--label")])
def test_hint_is_the_last_line_of_stderr(file, flag, capsys):
    assert main(["reduce", file, "-o", "out.csv"]) == 0
    assert flag in capsys.readouterr().err.splitlines()[-1]


def test_long_column_name_is_truncated_in_cluster_names():
    frame = pd.read_csv("iris.csv").iloc[:, :4].add_prefix("What the survey asked, " * 20)
    names = coterie.cluster(frame, "kmeans", k=2).names
    assert all(len(name) < 130 and name.endswith("(cm)") for name in names)
