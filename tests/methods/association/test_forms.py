"""The same baskets give the same itemsets in every supported form, with default settings."""

import json

import numpy as np
import pandas as pd
import pytest

import coterie

ITEMS = [
    "bread",
    "whole milk",
    "eggs",
    "tea",
    "jam",
    "green tea",
    "rice",
    "soap",
    "figs",
    "oil",
    "ham",
    "salt",
]
_rng = np.random.default_rng(0)
BASKETS = [_rng.choice(ITEMS, _rng.integers(1, 5), replace=False).tolist() for _ in range(120)]
LINES = pd.Series(BASKETS).explode().rename_axis("Order ID").reset_index(name="Product")
FLAGS = pd.crosstab(LINES["Order ID"], LINES["Product"])


def count_itemsets(data, **options):
    itemsets = coterie.rules(data, min_support=0.01, min_confidence=1, prune=False, **options).itemsets
    return {frozenset(map(str, items)): (count, share) for share, items, count, _ in itemsets.to_numpy()}


def make_list_frame(format_items):
    return pd.DataFrame({"id": range(120), "bought": list(map(format_items, BASKETS))})


FRAMES = {
    "order lines": LINES,
    "shuffled and repeated lines": pd.concat([LINES, LINES[:50]]).sample(frac=1, random_state=0),
    "unnamed order lines": LINES.set_axis(["a", "b"], axis=1),
    "customer and date": pd.DataFrame(
        {
            "Member_number": LINES["Order ID"] % 10,
            "Date": pd.Timestamp("2024-01-01") + pd.to_timedelta(LINES["Order ID"] // 10, "D"),
            "itemDescription": LINES["Product"],
        }
    ),
    "commas in a cell": make_list_frame(", ".join),
    "pipes in a cell": make_list_frame("|".join),
    "lists": make_list_frame(list),
    "JSON in a cell": make_list_frame(json.dumps),
    "braces in a cell": make_list_frame(lambda items: "{" + ",".join(items) + "}"),
    "0/1": FLAGS,
    "0/1 with an id": FLAGS.reset_index(),
    "booleans": FLAGS > 0,
    "yes/no": FLAGS.map(lambda is_present: "Yes" if is_present else "No"),
    "ticks": FLAGS.map(lambda is_present: "t" if is_present else None),
    "quantities": FLAGS * _rng.integers(1, 9, FLAGS.shape),
    "padded lines": pd.DataFrame([[*basket, None, None, None][:4] for basket in BASKETS]).add_prefix("Item "),
}


@pytest.mark.parametrize("saved", [None, "csv", "parquet"])
@pytest.mark.parametrize("name", FRAMES)
def test_every_form_gives_the_same_itemsets(name, saved, tmp_path):
    data = FRAMES[name]
    if saved:
        getattr(data, f"to_{saved}")(data := tmp_path / f"baskets.{saved}", index=False)
    assert count_itemsets(data) == count_itemsets(BASKETS)


def test_file_with_one_basket_per_line_is_read(tmp_path):
    path = tmp_path / "baskets.txt"
    path.write_text("\n".join(" ,".join(basket) for basket in BASKETS).replace("bread", "Bread", 1))
    assert count_itemsets(path) == count_itemsets(BASKETS)
    numbered = [sorted(map(ITEMS.index, basket)) for basket in BASKETS]
    path.write_text("\n".join(" ".join(map(str, basket)) for basket in numbered))
    assert count_itemsets(path) == count_itemsets(numbered)


def test_identical_lines_are_baskets_and_not_a_repeated_header(tmp_path):
    (path := tmp_path / "baskets.csv").write_text(f"{','.join(ITEMS)}\n" * 3)
    assert count_itemsets(path) == count_itemsets([ITEMS] * 3)


@pytest.mark.parametrize(
    ("column", "bought", "returned"),
    [("Quantity", 2, -2), ("Total", 2.5, -2.5), ("Returned", "no", "yes"), ("Status", "sent", "Cancelled")],
)
def test_returned_lines_are_not_purchases(column, bought, returned):
    returns = pd.DataFrame({"Order ID": [0, 500, 500], "Product": ["piano", "tea", "jam"], column: returned})
    lines = pd.concat([LINES.assign(**{column: bought}), returns])
    assert count_itemsets(lines) == count_itemsets(BASKETS)
    assert "returns" in {notice.code for notice in coterie.rules(lines).notices}


def test_placeholders_are_not_items_unless_asked():
    lines = pd.concat([LINES, LINES[::3].assign(Product="NONE")])
    assert count_itemsets(lines) == count_itemsets(BASKETS)
    assert frozenset(["NONE"]) in count_itemsets(lines, placeholders=True)


@pytest.mark.parametrize("data", [BASKETS, LINES, FLAGS])
def test_excluding_an_item_preserves_other_supports(data):
    expected = {items: measures for items, measures in count_itemsets(BASKETS).items() if "tea" not in items}
    assert count_itemsets(data, without="TEA") == expected


def test_category_replaces_item():
    lines = LINES.assign(Aisle=LINES["Product"].str[0])
    expected = [[item[0] for item in basket if item not in ("soap", "tea")] for basket in BASKETS]
    assert count_itemsets(lines, category="Aisle", without=["soap", "t"]) == count_itemsets(expected)


def test_numbers_are_binned_at_round_edges_with_accurate_names():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(20, 80, 900), "pay": rng.uniform(0, 9e4, 900), "kids": 0})
    table.loc[:199, "kids"] = rng.integers(1, 7, 200)
    table["town"] = rng.choice(["Ayr, UK", "Ely, UK", "Pau, France"], 900)
    table.loc[0, "pay"] = None
    count_by_item = {min(items): count for items, (count, _) in count_itemsets(table, max_length=1).items()}
    assert count_by_item["age 40 to 59"] == table["age"].between(40, 59).sum()
    assert count_by_item["pay under 30,000"] == (table["pay"] < 30_000).sum()
    assert (count_by_item["kids = 0"], count_by_item["town = Ayr, UK"]) == (
        700,
        (table["town"] == "Ayr, UK").sum(),
    )
    assert sum(count for name, count in count_by_item.items() if name.startswith("pay")) == 899


def test_a_column_of_ones_is_an_item_unless_ignored():
    assert count_itemsets(FLAGS.assign(bag=1))[frozenset(["bag"])] == (120, 1)
    assert count_itemsets(FLAGS.assign(bag=1), ignore="bag") == count_itemsets(BASKETS)


def test_explicit_settings_override_inference():
    assert frozenset(["tea = 0"]) in count_itemsets(FLAGS, form="table", max_length=1)
    reordered = LINES.set_axis(["a", "b"], axis=1).assign(c=1.5)[["c", "b", "a"]]
    assert count_itemsets(reordered, basket="a", item="b") == count_itemsets(BASKETS)
    assert count_itemsets(make_list_frame("/".join), item="bought", item_separator="/") == count_itemsets(
        BASKETS
    )


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"form": "orders"}, "baskets-incomplete"),
        ({"item": "no"}, "unknown-column"),
        ({"category": "tea"}, "bad-setting"),
    ],
)
def test_inapplicable_settings_raise_input_error(options, code):
    with pytest.raises(coterie.InputError) as error:
        coterie.rules(FLAGS, **options)
    assert error.value.code == code


def test_rules_and_recommendations_use_every_item_of_a_basket_file(tmp_path):
    rng = np.random.default_rng(0)
    common = [[f"thing {index}" for index in rng.choice(150, rng.integers(5, 15), False)] for _ in range(600)]
    (path := tmp_path / "baskets.csv").write_text("\n".join(map(",".join, common + [["gin", "tonic"]] * 12)))
    result = coterie.rules(path)
    assert len(result.baskets.names) == 152
    assert {"gin", "tonic"} in list(result.itemsets["itemsets"])
    assert "coterie.rules(data" in result.script
    assert coterie.recommend(path).for_basket(["gin"])["item"].iloc[0] == "tonic"
    segments = coterie.cluster(path, "kmeans", k=2)
    assert len(coterie.rules(path, clusters=segments, within=0).baskets) == segments.sizes[0]


@pytest.mark.parametrize("name", ["LUNCH BAG", "LUNCH  BAG"])
def test_excluding_an_item_excludes_its_merged_spellings(name):
    items = ["LUNCH BAG", "tea", "LUNCH BAG", "jam", "LUNCH  BAG", "tea", "lunch bag", "jam"]
    lines = pd.DataFrame({"order": np.repeat(np.arange(40), 2), "item": items * 10})
    options = {"form": "orders", "basket": ["order"], "item": "item", "roles": {"item": "id"}}
    assert len(coterie.rules(lines, **options).baskets.names) == 3
    assert set(coterie.rules(lines, without=[name], **options).baskets.names) == {"tea", "jam"}
