"""Rule pruning, verdicts, tags, and queries on the result."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, hypergeom

import coterie
from coterie.methods.association.significance import compute_log_p_values
from coterie.methods.association.thresholds import MAX_SHOWN_RULES

ORDERS = Path(__file__).parents[3] / "datasets" / "orders.csv"


def make_independent_flags(size=3000, items=12, seed=0):
    rng = np.random.default_rng(seed)
    is_present = rng.random((size, items)) < rng.uniform(0.02, 0.4, items)
    return pd.DataFrame(is_present).add_prefix("n"), lambda probability: rng.random(size) < probability


def list_itemsets(frame):
    return list(map(frozenset.union, frame["antecedents"], frame["consequents"], strict=True))


def test_p_values_equal_scipy_even_where_they_underflow():
    counts = np.array([[30, 100, 200], [5, 5, 5], [900, 1000, 1000], [5, 100, 200]])
    expected = [hypergeom.logsf(both - 1, 5000, left, right) for both, left, right in counts]
    np.testing.assert_allclose(compute_log_p_values(counts, 5000), expected, rtol=1e-8)


def test_independent_items_give_few_false_positives():
    results = [
        coterie.rules(make_independent_flags(1500, 25, seed)[0], min_support=0.004) for seed in range(20)
    ]
    assert sum(map(len, results)) <= 2
    assert "only-chance" in {notice.code for notice in min(results, key=len).notices}


def test_pruning_keeps_only_planted_rules_in_one_direction():
    flags, draw_flags = make_independent_flags()
    flags["chips"] = draw_flags(0.1)
    flags["salsa"] = draw_flags(np.where(flags["chips"], 0.7, 0.15))
    # z follows x and y agreeing, and neither of them alone.
    flags["x"], flags["y"] = draw_flags(0.5), draw_flags(0.5)
    flags["z"] = draw_flags(np.where(flags["x"] == flags["y"], 0.9, 0.1))
    result = coterie.rules(flags).frame
    assert sorted(map(sorted, list_itemsets(result))) == [
        ["chips", "salsa"],
        list("xyz"),
    ]
    assert "chips => salsa" in result["rule"].tolist()


def test_pruning_equals_its_definition():
    rng = np.random.default_rng(1)
    flags = pd.DataFrame(rng.random((550, 6)) < rng.random((550, 1)) ** 2, columns=list("abcdef"))
    corrections = {2: 15 * 2, 3: 20 * 3 * 4}

    def compute_confidence(left, right):
        return flags[flags[list(left)].all(axis=1)][right].mean()

    def is_significant(left, right):
        for item in left:
            context = flags[flags[list(set(left) - {item})].all(axis=1)]
            p = fisher_exact(pd.crosstab(context[item], context[right]), "greater").pvalue
            if p * corrections[len(left) + 1] > 0.05:
                return False
        return compute_confidence(left, right) > compute_confidence((), right)

    expected = {}
    for itemset in [*combinations("abcdef", 2), *combinations("abcdef", 3)]:
        sides = [(tuple(set(itemset) - {right}), right) for right in itemset]
        if rates := [compute_confidence(*rule) for rule in sides if is_significant(*rule)]:
            expected[frozenset(itemset)] = pytest.approx(max(rates))
    result = coterie.rules(flags, min_confidence=0, max_length=3).frame
    assert 15 < len(expected) < 35
    assert dict(zip(list_itemsets(result), result["confidence"], strict=True)) == expected


def test_thresholds_filter_rules_without_changing_significance():
    unfiltered = coterie.rules(ORDERS, min_confidence=0)
    filtered = coterie.rules(ORDERS, min_support=0.03, min_confidence=0.55)
    expected = unfiltered.frame.query("support >= 0.03 and confidence >= 0.55").reset_index(drop=True)
    assert filtered._mined is unfiltered._mined and 0 < len(filtered) < len(unfiltered)
    pd.testing.assert_frame_equal(filtered.frame, expected)


def test_default_thresholds_bound_the_rule_count():
    rng = np.random.default_rng(0)
    flags = pd.DataFrame(rng.random((2000, 45)) < rng.random((2000, 1)) ** 4).add_prefix("n")
    assert 10 <= len(coterie.rules(flags)) <= MAX_SHOWN_RULES < len(coterie.rules(flags, min_confidence=0))


def test_unpruned_rules_among_independent_items_are_never_actionable():
    result = coterie.rules(make_independent_flags(items=30)[0], min_support=0.01, max_length=3, prune=False)
    assert len(result) > 5000
    assert result.tally["actionable"] == 0


def test_planted_rules_get_the_expected_verdicts():
    flags, draw_flags = make_independent_flags()
    early = np.arange(3000) < 2000
    for left, right, support, confidence in [
        ("gin", "tonic", 0.1, 0.6),
        ("printer", "cable", 0.1, 1),
        ("red tea cup", "blue tea cup", 0.1, 0.6),
        ("sofa", "Postage", 0.1, 0.6),
        ("saffron", "quince", 0.006, 0.8),
        ("sledge", "mittens", 0.1, np.where(early, 0.8, 0.05)),
    ]:
        flags[left] = draw_flags(support)
        flags[right] = draw_flags(np.where(flags[left], confidence, support / 2))
    order, item = np.nonzero(flags.to_numpy())
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(order, "D")
    lines = pd.DataFrame({"order": order, "item": flags.columns[item], "date": dates})
    result = coterie.rules(lines.sample(frac=1, random_state=0)).frame
    verdicts = dict(zip(map(min, list_itemsets(result)), result["verdict"], strict=True))
    assert verdicts == {
        "gin": "actionable",
        "quince": "inexplicable",
        "mittens": "inexplicable",
    } | dict.fromkeys(["cable", "blue tea cup", "Postage"], "trivial")
    assert result["reason"].is_unique and result["verdict"].is_monotonic_increasing


def test_tag_persists_across_thresholds_and_in_the_export(tmp_path):
    result = coterie.rules(ORDERS)
    first, tagged = result.frame["rule"][0], result.retag(0, "trivial")
    assert tagged.tally["trivial"] == result.tally["trivial"] + 1
    stricter = coterie.rules(ORDERS, min_confidence=0.6, tags=tagged._step.settings["tags"])
    stricter.export(tmp_path / "rules.xlsx")
    saved = pd.read_excel(tmp_path / "rules.xlsx", engine="openpyxl")
    assert saved[saved["antecedents"] + " => " + saved["consequents"] == first]["verdict"].tolist() == [
        "trivial"
    ]


def test_baskets_behind_and_goes_with_match_the_orders():
    orders = pd.read_csv(ORDERS).query("Quantity > 0").groupby("Order ID")["Item"].agg(set)
    gin = {str(order): "tonic" in items for order, items in orders.items() if "gin" in items}
    result = coterie.rules(ORDERS, consequent="tonic")
    row = result.frame["rule"].tolist().index("gin => tonic")
    assert set(result.frame["consequents"]) == {frozenset(["tonic"])}
    for exceptions in (False, True):
        assert list(result.baskets_behind(row, exceptions)["basket"]) == [
            o for o in gin if gin[o] != exceptions
        ]
    assert result.goes_with("gin").loc[0, ["item", "count"]].tolist() == ["tonic", sum(gin.values())]
    assert f"Of {len(gin)} baskets with gin, {sum(gin.values())} (" in result.frame["sentence"][row]


def test_within_selects_the_orders_of_a_customer_cluster():
    clusters = coterie.cluster(ORDERS, "kmeans", k=2, reshape="customers")
    lines = clusters.to_frame(joined=True)
    expected = coterie.rules(lines[lines["cluster"] == 1].drop(columns="cluster"))
    for result in (
        coterie.rules(ORDERS, clusters=clusters, within=1),
        coterie.rules(lines, clusters="cluster", within=1),
    ):
        assert len(result) > 5
        assert result.frame["sentence"].tolist() == expected.frame["sentence"].tolist()


def test_clusters_are_the_consequents():
    iris = ORDERS.with_name("iris.csv")
    clusters = coterie.cluster(iris, "kmeans", k=2, ignore="species")
    result = coterie.rules(iris, clusters=clusters).frame
    assert set().union(*result["consequents"]) == set(clusters.names)
    assert result.set_index("rule").loc[f"species = setosa => {clusters.names[1]}", "count"] == 50
