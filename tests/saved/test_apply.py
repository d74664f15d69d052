import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.saving import analysis_of
from coterie.cli import main
from coterie.engine import recipe
from coterie.methods.anomaly.base import get_detectors
from coterie.methods.clustering.base import get_clusterers


@pytest.fixture
def round_trip(tmp_path):
    def save_and_load(result):
        result.save(tmp_path / "saved.coterie")
        return coterie.load(tmp_path / "saved.coterie")

    return save_and_load


def get_error_code(call):
    with pytest.raises(coterie.InputError) as error_info:
        call()
    return error_info.value.code


@pytest.mark.parametrize("method", get_clusterers())
def test_loaded_analysis_reproduces_cluster_labels(method, make_shoppers, round_trip):
    table = make_shoppers(150)
    table.loc[::17, "spend"] = np.nan
    result = coterie.cluster(table, method)
    assert (round_trip(result).apply(table[::-1]).labels[::-1] == result.labels).all()


@pytest.mark.parametrize("method", [name for name in get_detectors() if name != "clusters"])
def test_loaded_analysis_reproduces_anomaly_scores(method, make_shoppers, round_trip):
    result = coterie.anomalies(make_shoppers(150), method, top=5)
    applied = round_trip(result).apply(make_shoppers(150))
    np.testing.assert_allclose(applied.scores, result.scores, rtol=1e-5, atol=1e-6)
    assert (applied.flagged == result.flagged).all()


@pytest.mark.parametrize("method", ["pca", "isomap", "kernel_pca"])
def test_loaded_analysis_reproduces_coordinates(method, make_shoppers, round_trip):
    result = coterie.reduce(make_shoppers(100), method)
    np.testing.assert_allclose(
        round_trip(result).apply(make_shoppers(100)).coordinates, result.coordinates, atol=1e-4
    )


def test_edits_names_marks_and_labels_survive_a_round_trip(make_shoppers, round_trip):
    table = make_shoppers()
    clusters = coterie.cluster(table, "kmeans", k=4, reduce="pca").merge(1, 2).split(0, "kmeans", k=2)
    clusters = clusters.rename(1, "Regulars")
    anomalies, labelling = (
        coterie.anomalies(table, marks={3: "confirmed"}),
        coterie.label(table, given={0: "a", 1: "b"}),
    )
    analysis = round_trip(analysis_of(anomalies, labelling, clusters))
    applied = analysis.apply(table)
    assert (applied.labels == clusters.labels).all()
    assert (analysis.names[1], analysis.marks) == ("Regulars", {"3": "confirmed"})
    assert analysis.steps["labels"] == recipe.from_json(labelling.recipe)
    assert analysis.steps["labels"].settings == labelling._step.settings
    assert (applied.inferred == labelling.labels).all()


def test_series_are_assigned(round_trip):
    rng, steps = np.random.default_rng(0), np.linspace(0, 6, 20)
    waves = np.where(np.arange(40)[:, None] % 2, np.sin(steps), steps) + rng.normal(0, 0.1, (40, 20))
    table = pd.DataFrame(waves).add_prefix("week ")
    result = coterie.cluster_series(table, k=2)
    assert (round_trip(result).apply(table).labels == result.labels).all()


def test_prediction_is_independent_of_batch_column_order_and_case(make_shoppers, tmp_path):
    table = make_shoppers()
    analysis = coterie.cluster(table, "kmeans", k=9, weights={"city": 5}).analysis
    expected = analysis.apply(table).labels
    changed = table.assign(city=table["city"].str.upper(), extra="1,234", when="03/04/2020").iloc[:, ::-1]
    assert (analysis.apply(changed).labels == expected).all()
    for row in range(5):
        changed[row : row + 1].to_csv(tmp_path / "one.csv", index=False)
        assert analysis.apply(tmp_path / "one.csv").labels.tolist() == [expected[row]]
    assert (analysis.apply(table.assign(city="Oslo")).labels >= 0).all()


def test_new_file_is_parsed_with_the_fitted_formats(tmp_path):
    lines = [f"{day:02}/03/2024;{day},5;{-999 if day % 5 == 0 else day % 7}" for day in range(1, 29)]
    (tmp_path / "old.csv").write_text("\n".join(["day;price;level", *lines]))
    (tmp_path / "new.csv").write_text("day;price;level\n03/04/2024;1,234;-999\n")
    (tmp_path / "proven.csv").write_text("day,price,level\n04/23/2024,1.5,2\n")
    analysis = coterie.cluster(tmp_path / "old.csv", "kmeans", k=2).analysis
    day, price, level = analysis.apply(tmp_path / "new.csv").table.frame.iloc[0]
    assert (day, price, np.isnan(level)) == (pd.Timestamp("2024-04-03"), 1.234, True)
    assert analysis.apply(tmp_path / "proven.csv").table.frame.iloc[0].tolist()[:2] == [
        pd.Timestamp("2024-04-23"),
        1.5,
    ]


def test_invalid_new_rows_raise_or_are_excluded(make_shoppers):
    table = make_shoppers()
    analysis = coterie.cluster(table, "kmeans", k=3).analysis
    with pytest.raises(coterie.InputError, match="lacks spend"):
        analysis.apply(table.drop(columns="spend"))
    assert get_error_code(lambda: analysis.apply(table.assign(spend="lots"))) == "wrong-kind"
    assert get_error_code(lambda: analysis.apply(table).scores) == "no-such-part"
    all_missing = analysis.apply(table.assign(age=None, spend=None, visits=None, city=None))
    assert all_missing.to_frame()["cluster"].isna().all()
    assert all_missing.drift.verdict == "refit"
    new = make_shoppers(seed=1)
    new.loc[7, "visits"] = 60
    outliers = analysis.apply(new).find_misfits()
    assert outliers[0] == 7
    assert len(outliers) <= 0.01 * len(new)


def test_recency_counts_from_the_new_files_last_date():
    rng = np.random.default_rng(0)
    log = pd.DataFrame(
        {"customer_id": rng.integers(1000, 1060, 400), "amount": rng.gamma(2, 20, 400).round(2)}
    )
    log["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, 400), "D")
    period = {"how": "filter", "column": "date", "test": "is below", "values": ["2024-03-20"]}
    result = coterie.cluster(
        log, "kmeans", k=3, reshape=[period, {"how": "customers", "as_of": "2024-04-10"}]
    )
    assert (result.apply(log).labels == result.labels).all()
    later = log.assign(date=log["date"] + pd.Timedelta(days=200))
    expected = (later["date"].max() - later.groupby("customer_id", sort=False)["date"].max()).dt.days
    applied = result.apply(later)
    assert applied.table.frame["recency_days"].tolist() == expected.tolist()
    assert "period-filter-skipped" in [notice.code for notice in applied.notices]
    dated = result.apply(later, as_of=later["date"].max() + pd.Timedelta(days=5))
    assert dated.table.frame["recency_days"].tolist() == (expected + 5).tolist()
    assert len(applied.to_frame(joined=True)) == len(later)


def test_cli_exits_with_status_3_on_drift(make_shoppers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_shoppers().rename(columns={"visits": "<b>visits"}).to_csv("old.csv", index=False)
    pd.read_csv("old.csv").assign(**{"<b>visits": 30}).to_csv("new.csv", index=False)
    assert main(["cluster", "old.csv", "--method", "kmeans", "--k", "3", "--save", "m.coterie"]) == 0
    assert main(["apply", "m.coterie", "old.csv", "--fail-on-drift"]) == 0
    assert main(["apply", "m.coterie", "new.csv"]) == 0
    assert (
        main(["apply", "m.coterie", "new.csv", "-o", "out.csv", "--report", "r.html", "--fail-on-drift"]) == 3
    )
    assert pd.read_csv("out.csv")["fits_nowhere"].all()
    assert "&lt;b&gt;visits rose" in (tmp_path / "r.html").read_text("utf-8")
    assert main(["apply", "m.coterie", "new.csv", "--report", "m.coterie"]) == 2
    assert main(["cluster", "old.csv", "--method", "kmeans", "--save", "old.csv"]) == 2
