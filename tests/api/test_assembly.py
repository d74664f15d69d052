"""One job of appending, joining, computing and grouping, through each interface and on next month's files."""

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api import assembly, table_edits
from coterie.api.inputs import create_runner
from coterie.api.workspace import open_workspace
from coterie.cli import main
from coterie.storage.bundle import pack_project, unpack_project
from coterie.storage.database import StoredProject
from coterie.tables.source import Source

PRICES = pd.DataFrame({"item": list("abcdef"), "price": [1.5, 2, 4, 8.25, 16, 30], "size": list("SSMMLL")})
MONTHS = ["jan.csv", "feb.csv"]
FORMULA = {"how": "formula", "name": "revenue", "expression": "quantity * price"}
GROUP = {"how": "group", "by": ["order_id"], "total": ["revenue"], "commonest": ["size"]}
RESHAPES = [{"how": "join", "table": "prices.csv"}, FORMULA, GROUP]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    PRICES.to_csv("prices.csv", index=False)
    for month, name in enumerate([*MONTHS, "mar.csv"]):
        orders = 100 * month + np.sort(rng.integers(0, 40, 120))
        lines = {
            "order_id": orders,
            "item": rng.choice(PRICES["item"], 120),
            "quantity": rng.integers(1, 5, 120),
        }
        pd.DataFrame(lines).to_csv(name, index=False)


@pytest.fixture
def result():
    return coterie.cluster(MONTHS, "kmeans", k=3, reshape=RESHAPES)


def compute_revenue(names, prices=PRICES):
    lines = pd.concat(map(pd.read_csv, names)).merge(prices, "left")
    return (lines["quantity"] * lines["price"]).groupby(lines["order_id"]).sum().tolist()


def upload_file(name):
    return Source.from_bytes(name, Source(name, coterie.read(name).path).read_bytes())


def test_export_equals_pandas(result):
    assert result.to_frame()["total revenue"].tolist() == compute_revenue(MONTHS)
    assert list(result.to_frame(joined=True))[3:8] == ["source_file", "price", "size", "revenue", "cluster"]


def test_script_reproduces_the_result(result):
    exec(result.script, namespace := {})
    assert "prices.csv" in result.script
    pd.testing.assert_frame_equal(namespace["clusters"].to_frame(), result.to_frame())


def test_script_takes_joined_frames_as_parameters():
    result = coterie.cluster("jan.csv", "kmeans", k=3, reshape={"how": "join", "table": PRICES})
    exec(result.script, namespace := {})
    np.testing.assert_array_equal(namespace["analyse"](PRICES).labels, result.labels)


def test_recipe_reads_no_file_unasked(result, tmp_path):
    assert str(tmp_path) not in result.recipe
    with pytest.raises(coterie.InputError, match=r"joins prices\.csv"):
        coterie.run(result.recipe, "mar.csv")
    refitted = coterie.run(result.recipe, "mar.csv", tables=["prices.csv"])
    assert refitted.to_frame()["total revenue"].tolist() == compute_revenue(["mar.csv"])


def test_saved_analysis_applies_to_new_files(result):
    result.save("model.coterie")
    analysis, new_prices = coterie.load("model.coterie"), PRICES.assign(price=PRICES["price"] * 2)
    assert (analysis.joined_tables, set(analysis.columns)) == (
        ["prices.csv"],
        {"order_id", "item", "quantity"},
    )
    np.testing.assert_array_equal(analysis.apply(MONTHS, tables="prices.csv").labels, result.labels)
    applied = analysis.apply("mar.csv", tables={"prices.csv": new_prices})
    assert applied.to_frame()["total revenue"].tolist() == compute_revenue(["mar.csv"], new_prices)
    assert result.apply("mar.csv").to_frame()["total revenue"].tolist() == compute_revenue(["mar.csv"])
    with pytest.raises(coterie.InputError, match=r"joins prices\.csv"):
        analysis.apply("mar.csv")
    with pytest.raises(coterie.InputError, match="lacks price"):
        analysis.apply("mar.csv", tables=[PRICES.drop(columns="price")])


def test_one_new_row_gets_the_label_that_it_had():
    formula = {"how": "formula", "name": "tag", "expression": "concat(left(source_file, 3), size)"}
    result = coterie.cluster(MONTHS, "kmeans", k=4, reshape=[RESHAPES[0], formula])
    pd.read_csv("jan.csv").iloc[5:6].to_csv("january.csv", index=False)
    applied = result.apply("january.csv")
    assert (applied.labels[0], applied.table.roles["tag"]) == (result.labels[5], "category")


def test_sheets_of_a_new_workbook_are_joined_unasked():
    for name, month in {"old.xlsx": "jan.csv", "new.xlsx": "mar.csv"}.items():
        with pd.ExcelWriter(name) as writer:
            pd.read_csv(month).to_excel(writer, sheet_name="Lines", index=False)
            PRICES.to_excel(writer, sheet_name="Prices", index=False)
    coterie.cluster(
        "old.xlsx", "kmeans", k=3, reshape=[{"how": "join", "sheet": "Prices"}, FORMULA, GROUP]
    ).save("m")
    applied = coterie.load("m").apply(["new.xlsx", "old.xlsx"])
    assert applied.to_frame()["total revenue"].tolist() == compute_revenue(["jan.csv", "mar.csv"])


def test_command_line_gives_the_same_result(result):
    steps = ["--join", "prices.csv", "on=item", "--formula", "revenue = quantity * price"]
    steps += ["--reshape", "group", "by=order_id", "total=revenue", "commonest=size"]
    assert (
        main(["cluster", *MONTHS, *steps, "--method", "kmeans", "-k", "3", "-o", "out.csv", "--save", "m"])
        == 0
    )
    assert pd.read_csv("out.csv")["cluster"].tolist() == result.labels.tolist()
    assert main(["apply", "m", "mar.csv", "--with", "prices.csv", "-o", "new.csv"]) == 0
    assert main(["inspect", "mar.csv", *steps, "-o", "table.csv"]) == 0
    for name in ("new.csv", "table.csv"):
        assert pd.read_csv(name)["total revenue"].tolist() == compute_revenue(["mar.csv"])
    assert main(["inspect", "mar.csv", *steps, "-o", "prices.csv"]) == 2
    assert pd.read_csv("prices.csv").shape == PRICES.shape


def test_project_keeps_its_files_steps_and_annotations(tmp_path):
    project = assembly.create_project([upload_file("prices.csv"), upload_file("jan.csv")])

    def open_project():
        return open_workspace(project, create_runner(), "file")

    [offer] = assembly.list_offers(open_project())
    assert (project.source.name, offer.is_ready) == ("jan.csv", True)
    table_edits.append_reshape(open_project(), offer.table.request)
    table_edits.append_reshape(open_project(), FORMULA)
    open_project().row_annotations.excluded = [7]
    (stored := StoredProject("id", tmp_path)).initialise("name", project)
    base_text, other_tab = project.to_json(), stored.load_project()
    assembly.append_files(open_project(), [upload_file("feb.csv")])
    assert (open_project().excluded_rows, assembly.list_offers(open_project())) == ([7], [])
    stored.commit_changes(base_text, project, project.to_json())
    other_tab.preparation["scale"] = "robust"
    stored.commit_changes(base_text, other_tab, other_tab.to_json())

    project = StoredProject("id", tmp_path).load_project()
    project = unpack_project(Source.from_bytes("sent", pack_project("name", project)))[1]
    assert project.preparation == {"scale": "robust"}
    assert open_project().table.frame.groupby("order_id")["revenue"].sum().tolist() == compute_revenue(MONTHS)
    with pytest.raises(coterie.InputError, match="needs this one"):
        table_edits.remove_reshape(open_project(), 0)
    table_edits.reread_file(open_project(), {"sentinels": "none"})
    assert "revenue" in open_project().table.roles
