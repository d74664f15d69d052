"""Exactness against brute force and mlxtend, thresholds at the boundary, and the budgets."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.methods.association import mining, rules


def make_random_baskets(seed):
    rng = np.random.default_rng(seed)
    size, items = rng.choice([1, 7, 30, 64, 65, 200]), rng.integers(2, 9)
    is_present = rng.random((size, items)) < rng.uniform(0.05, 0.95, items)
    is_present[0, 0] = True
    return [rng.permutation(np.flatnonzero(row)).tolist() for row in is_present]


def list_subsets(items, max_length=99):
    sizes = range(1, min(max_length, len(items)) + 1)
    return [frozenset(subset) for size in sizes for subset in combinations(items, size)]


def get_notice_codes(result):
    return {notice.code for notice in result.notices}


@pytest.mark.parametrize("seed", range(40))
def test_itemsets_and_rules_equal_brute_force(seed):
    baskets, rng = make_random_baskets(seed), np.random.default_rng(seed)
    support, confidence = (Fraction(int(rng.integers(top)), 10) for top in (5, 11))
    max_length, size = [None, 1, 2, 3, 5][seed % 5], len(baskets)
    counts = Counter(subset for basket in baskets for subset in list_subsets(basket, max_length or 99))
    frequent = {subset: count for subset, count in counts.items() if count >= support * size}
    expected = {
        (left, itemset - left): count
        for itemset, count in frequent.items()
        for left in list_subsets(itemset, len(itemset) - 1)
        if count >= confidence * counts[left]
    }

    result = coterie.rules(
        baskets,
        min_support=float(support),
        min_confidence=float(confidence),
        max_length=max_length,
        prune=False,
    )

    assert dict(result.itemsets[["itemsets", "count"]].to_numpy()) == frequent
    listed = result.frame[["antecedents", "consequents", "count"]].to_numpy()
    assert len(listed) == len(expected)
    assert {(left, right): count for left, right, count in listed} == expected


def test_equals_mlxtend_in_every_measure():
    from mlxtend.frequent_patterns import association_rules, fpgrowth

    rng = np.random.default_rng(0)
    flags = pd.DataFrame(rng.random((400, 9)) < rng.random((400, 1)), columns=list("abcdefghi"))
    flags["always"], flags["like a"] = True, flags["a"]
    expected_rules = association_rules(fpgrowth(flags, 0.201, use_colnames=True), min_threshold=0.6001)
    actual_rules = coterie.rules(
        flags, min_support=0.201, min_confidence=0.6001, max_length=None, prune=False
    ).frame

    both = actual_rules.merge(expected_rules, on=["antecedents", "consequents"], suffixes=("", " expected"))
    assert len(both) == len(actual_rules) == len(expected_rules) > 1000
    for name in (
        "antecedent support",
        "consequent support",
        "support",
        "confidence",
        "lift",
        "leverage",
        "conviction",
    ):
        np.testing.assert_allclose(both[name], both[f"{name} expected"], atol=1e-12)


def test_holdout_counts_are_exact():
    result = coterie.rules(
        pd.DataFrame(np.random.default_rng(0).random((500, 7)) < 0.6),
        min_support=0.01,
        min_confidence=0,
        max_length=None,
        prune=False,
    )
    is_holdout, mined = mining.select_holdout(result.baskets, 0), result._mined
    expected = [
        is_holdout[result.baskets.find_baskets(mined.get_items(node))].sum()
        for node in range(len(mined.tree))
    ]
    assert mined.lengths.max() > 3
    assert mined.holdout_counts.tolist() == expected


def test_thresholds_are_inclusive():
    # In floating point, 0.07 * 100 is above 7, and 0.07 / 0.1 is below 0.7.
    baskets = [["a", "b"]] * 7 + [["a"]] * 3 + [["b"]] * 13 + [["c"]] * 77
    thresholds = {"min_support": 0.07, "min_confidence": 0.7, "min_lift": 3.5}
    assert coterie.rules(baskets, prune=False, **thresholds).frame["rule"].tolist() == ["a => b"]
    for name, value in thresholds.items():
        assert not len(coterie.rules(baskets, prune=False, **thresholds | {name: np.nextafter(value, 9)}))


def test_exhausted_work_budget_reports_the_complete_range():
    result = coterie.rules([list(range(30))] * 3, min_support=0.5, max_length=None)
    support, max_length = result.complete_for
    assert "work-budget" in get_notice_codes(result)
    assert support == 0.5 and 4 <= max_length < 30
    assert len(result._mined.tree) == sum(math.comb(30, size) for size in range(1, max_length + 1))


def test_min_count_rises_when_pairs_exceed_the_budget():
    baskets = coterie.rules([list(range(40)), *[[0, 1, 2]] * 9], prune=False).baskets
    result = mining.mine_itemsets(baskets, 1, 5, 0, mining.Budget(100, 10**9))
    assert (result.is_truncated, result.min_count, len(result.tree)) == (True, 2, 7)


def test_too_many_rules_leave_the_shorter_ones_complete(monkeypatch):
    monkeypatch.setattr(rules, "MAX_RULES", 500)
    result = coterie.rules(
        [list("abcdefgh")] * 2, min_support=1, min_confidence=0, max_length=None, prune=False
    )
    assert "rule-budget" in get_notice_codes(result)
    assert (len(result), len(result.itemsets)) == (28 * 2 + 56 * 6, 255)


@pytest.mark.parametrize("prune", [True, False])
def test_support_above_every_item_names_the_highest(prune, tmp_path):
    result = coterie.rules([["a", "b"], ["a"], ["c"], ["d"]], min_support=0.9, prune=prune)
    assert result.frame.empty and result.itemsets.empty and "lift" in result.frame
    assert "support-too-high" in get_notice_codes(result) and "0.5" in result.summary
    result.export(tmp_path / "none.xlsx")


def test_item_labels_are_preserved_and_duplicates_count_once():
    result = coterie.rules(
        [("Milk", "milk", 7, 7), {"Milk", 7}, [None, "NA"], []], min_support=0.25, max_length=1
    )
    counts = {item: count for (item,), count in result.itemsets[["itemsets", "count"]].to_numpy()}
    assert counts == {"Milk": 2, 7: 2, "milk": 1, "NA": 1}


def test_lists_that_differ_only_in_their_items_never_share_a_result():
    for item in ("a", "b", 7, "7"):
        assert coterie.rules(iter([[item]])).itemsets["itemsets"].tolist() == [frozenset([item])]


@pytest.mark.parametrize(
    ("data", "options", "code"),
    [
        ([], {}, "no-items"),
        ([[], []], {}, "no-items"),
        (["tea", "milk"], {}, "not-a-table"),
        ([[["a"]]], {}, "not-a-table"),
        ([["a"]], {"min_support": 5}, "bad-setting"),
        ([["a"]], {"suport": 0.1}, "unknown-setting"),
        ([["a"]], {"missing": "drop"}, "unknown-setting"),
        ([["a"]], {"without": "b"}, "unknown-item"),
        ([["a"]], {"within": 0}, "bad-setting"),
        ([["a"]], {"tags": {"a => b": "nice"}}, "bad-setting"),
    ],
)
def test_invalid_input_raises_input_error(data, options, code):
    with pytest.raises(coterie.InputError) as error:
        coterie.rules(data, **options)
    assert error.value.code == code
