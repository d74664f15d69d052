import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.cli import main


def generate_orders(seed, link=0.8, order_count=600):
    """Order lines whose item is an id. Item 1 brings item 2 with probability `link`, and 3 brings 4."""
    rng = np.random.default_rng(seed)
    is_bought = rng.random((order_count, 12)) < 0.2
    is_bought[:, 2] |= is_bought[:, 1] & (rng.random(order_count) < link)
    is_bought[:, 4] |= is_bought[:, 3] & (rng.random(order_count) < 0.8)
    orders, items = np.nonzero(is_bought)
    lines = pd.DataFrame(
        {"line_id": np.arange(len(orders)), "order_id": orders, "dish_id": [f"d{i}" for i in items]}
    )
    return lines.assign(line_no=lines.groupby("order_id").cumcount() + 1, store_id=orders % 40)


def save_and_load(result, tmp_path):
    result.save(tmp_path / "model.coterie")
    return coterie.load(tmp_path / "model.coterie")


def test_item_id_is_told_from_line_numbers_and_other_ids():
    form = coterie.rules(generate_orders(0)).form
    assert (form["form"], form["basket"], form["item"]) == ("orders", ["order_id"], "dish_id")
    assert coterie.rules(generate_orders(0).drop(columns="dish_id")).form["form"] == "table"


def test_rules_are_counted_in_new_baskets(tmp_path):
    fitted, lines = coterie.rules(generate_orders(0)), generate_orders(1, link=0)
    analysis = save_and_load(fitted, tmp_path)
    applied, has_item = analysis.apply(lines), pd.crosstab(lines["order_id"], lines["dish_id"]) > 0
    expected_suggestions = set()
    for rule, row in zip(fitted.frame.itertuples(), applied.frame.itertuples(), strict=True):
        left, right = (has_item[list(side)].all(axis=1) for side in (rule.antecedents, rule.consequents))
        assert (row.count, row.confidence) == ((left & right).sum(), pytest.approx(right[left].mean()))
        assert row.status == ("weaker" if "d1" in rule.antecedents | rule.consequents else "holds")
        expected_suggestions |= {(str(order), *rule.consequents) for order in has_item.index[left & ~right]}
    assert set(applied.suggestions[["basket", "item"]].itertuples(index=False)) == expected_suggestions
    assert (len(fitted), applied.verdict) == (2, "refit")
    assert analysis.apply(generate_orders(2)).verdict == "still fits"
    assert analysis.apply(generate_orders(2, order_count=3)).verdict == "cannot tell"
    assert analysis.apply([["d1", "d5"]]).suggestions["item"].tolist() == ["d2"]


def test_new_rows_are_cut_into_the_fitted_ranges(tmp_path):
    table = pd.read_csv("datasets/iris.csv")
    fitted = coterie.rules(table)
    analysis = save_and_load(fitted, tmp_path)
    counts = [analysis.apply(part).frame["count"] for part in (table[:70], table[70:])]
    assert len(fitted) > 3
    assert sum(counts).tolist() == fitted.frame["count"].tolist()


@pytest.mark.parametrize("within", [None, 0])
def test_rules_with_clusters_keep_their_clustering(tmp_path, within):
    path = "datasets/orders.csv"
    fitted = coterie.rules(
        path, clusters=coterie.cluster(path, "kmeans", k=3, reshape="customers"), within=within
    )
    assert len(fitted)
    assert (
        save_and_load(fitted, tmp_path).apply(path).frame["count"].tolist() == fitted.frame["count"].tolist()
    )


@pytest.mark.parametrize("method", ["ease", "popularity"])
def test_recommendations_for_some_users_equal_their_fitted_lists(tmp_path, method):
    lines = generate_orders(0)
    fitted = coterie.recommend(lines, method, top=3)
    applied = save_and_load(fitted, tmp_path).apply(lines[lines["order_id"] < 9])
    pd.testing.assert_frame_equal(applied.frame, fitted.frame[fitted.frame["user"].astype(int) < 9])
    assert applied.verdict == "still fits"
    assert fitted.apply(lines.assign(dish_id="new " + lines["dish_id"])).verdict == "refit"


def test_command_line_saves_and_applies_rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate_orders(0).to_csv("old.csv", index=False)
    generate_orders(1, link=0).to_csv("new.csv", index=False)
    assert main(["rules", "old.csv", "--save", "model"]) == 0
    outputs = ["-o", "rules.csv", "--suggestions", "items.csv", "--report", "drift.html"]
    assert main(["apply", "model", "new.csv", *outputs, "--fail-on-drift"]) == 3
    assert sorted(pd.read_csv("rules.csv")["status"]) == ["holds", "weaker"]
    assert len(pd.read_csv("items.csv")) > 50
    assert "weaker" in (tmp_path / "drift.html").read_text()
