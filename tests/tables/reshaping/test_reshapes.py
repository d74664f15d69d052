import io
import json

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.tables.reshaping import get_reshapes, reshape_table, resolve_reshape_settings, suggest_reshapes

LOG = """InvoiceNo,Item,Quantity,InvoiceDate,UnitPrice,CustomerID
A1,mug,2,2024-01-01 09:00,5.5,007
A1,pen,10,2024-01-01 09:00,1.25,007
A2,mug,1,2024-01-20 17:30,5.5,007
A3,lamp,3,2024-01-10 12:00,20.5,042
C4,lamp,-1,2024-01-30 12:00,20.5,042
A5,pen,4,2024-01-31 08:00,1.25,
C6,mug,-7,2024-01-15 10:00,5.5,099
"""
ROLES = {"CustomerID": "id", "InvoiceNo": "id", "Quantity": "number", "UnitPrice": "number"}


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "log.csv").write_text(LOG)
    return coterie.read(path, roles=ROLES)


def get_notice_codes(table):
    return [notice.code for notice in table.notices]


def test_customers_reshape_computes_recency_frequency_and_spend(log):
    (suggestion,) = suggest_reshapes(log)
    result = reshape_table(log, json.loads(json.dumps(suggestion.settings)))
    assert result.table.get_cells([0, 1]).to_numpy().tolist() == [["007", 11, 2, 29.0], ["042", 21, 1, 41.0]]
    assert result.table.get_columns("number") == ["recency_days", "frequency", "spend"]
    assert result.link.tolist() == [0, 0, 0, 1, 1, -1, -1]
    assert [rows.tolist() for rows in result.left_out.values()] == [[5], [6]]
    assert get_notice_codes(result.table)[-4:] == ["reshaped", "lines-left-out", "lines-left-out", "returns"]


def test_customers_reshape_applies_returns_aggregates_and_as_of(log):
    settings = {
        "how": "customers",
        "returns": "ignore",
        "distinct": ["Item"],
        "commonest": "Item",
        "total": ["Quantity"],
    }
    frame = reshape_table(log, settings).table.frame
    assert frame["spend"].tolist() == [29.0, 61.5]
    assert frame.iloc[:, 4:].to_numpy().tolist() == [[13, 2, "mug"], [3, 1, "lamp"]]

    earlier = reshape_table(log, {"how": "customers", "as_of": "2024-01-10"})
    assert earlier.table.frame["recency_days"].tolist() == [9, 0]
    assert earlier.link.tolist() == [0, 0, -1, 1, -1, -1, -1]


def test_resolved_settings_apply_to_a_new_file(log):
    later = pd.read_csv(io.StringIO(LOG.replace("2024-01", "2024-03")), parse_dates=["InvoiceDate"])
    frame = reshape_table(
        coterie.read(later.iloc[:, ::-1]), resolve_reshape_settings(log, {"how": "customers"})
    ).table.frame
    assert frame["recency_days"].tolist() == [11, 21]


@pytest.mark.parametrize(
    ("column", "test", "values", "rows"),
    [
        ("Item", "is", ["mug", "lamp"], [0, 2, 3, 4, 6]),
        ("Item", "is not", ["mug"], [1, 3, 4, 5]),
        ("Item", "contains", ["P"], [1, 3, 4, 5]),
        ("CustomerID", "is", ["007"], [0, 1, 2]),
        ("CustomerID", "is blank", None, [5]),
        ("Quantity", "is below", [0], [4, 6]),
        ("Quantity", "is", [10], [1]),
        ("UnitPrice", "is", ["1.250"], [1, 5]),
        ("InvoiceDate", "is at most", ["2024-01-10"], [0, 1, 3]),
        ("InvoiceDate", "is above", ["2024-01-30 11:00"], [4, 5]),
    ],
)
def test_filter_keeps_matching_rows(log, column, test, values, rows):
    result = reshape_table(log, {"how": "filter", "column": column, "test": test, "values": values})
    assert np.flatnonzero(result.link >= 0).tolist() == rows
    assert result.table.get_cells(range(len(rows))).to_csv(index=False) == log.get_cells(rows).to_csv(
        index=False
    )


def make_long_table():
    index = pd.MultiIndex.from_product([[f"site {i}" for i in range(12)], ["lead", "ozone", "zinc"]])
    values = np.random.default_rng(0).normal(size=36)
    return pd.DataFrame({"value": values}, index).rename_axis(["site", "measure"]).reset_index().drop(4)


def test_long_to_wide_equals_a_pivot():
    frame = make_long_table()
    table = coterie.read(frame)
    (suggestion,) = suggest_reshapes(table)
    wide = reshape_table(table, suggestion.settings).table.frame.set_index("site")
    expected = frame.pivot(index="site", columns="measure", values="value").loc[list(wide.index)]
    np.testing.assert_array_equal(wide, expected)

    later = reshape_table(coterie.read(frame.replace({"zinc": "tin"})), suggestion.settings).table
    assert later.get_columns("number") == ["lead", "ozone", "zinc"]
    assert "lines-left-out" in get_notice_codes(later)


def test_long_to_wide_counts_lines_where_no_value_is_named(log):
    frame = reshape_table(
        log, {"how": "widen", "rows": "CustomerID", "columns": "Item", "values": []}
    ).table.frame
    assert frame[["lamp", "mug", "pen"]].to_numpy().tolist() == [[0, 2, 1], [2, 0, 0], [0, 1, 0]]


def test_samples_in_columns_are_transposed():
    values = np.random.default_rng(0).normal(size=(30, 5))
    frame = pd.DataFrame(values, columns=list("abcde"))
    frame.insert(0, "gene", [f"G{i}" for i in range(30)])
    table = coterie.read(frame)
    transposed = reshape_table(table, suggest_reshapes(table)[0].settings).table
    assert transposed.frame["sample"].tolist() == list("abcde")
    np.testing.assert_array_equal(transposed.frame[transposed.get_columns("number")], values.T)


def test_ordinary_tables_get_no_suggestion():
    random = np.random.default_rng(0)
    people = {
        "customer_id": np.arange(100),
        "joined": pd.date_range("2024-01-01", periods=100),
        "spend": random.lognormal(size=100),
        "plan": random.choice(list("abc"), 100),
        "shop": random.choice(list("abcdefghijkl"), 100),
    }
    assert suggest_reshapes(coterie.read(people)) == []
    assert suggest_reshapes(coterie.read(random.normal(size=(50, 8)))) == []


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"how": "melt"}, "unknown-reshape"),
        ({"how": "customers", "customer": "Nobody"}, "unknown-column"),
        ({"how": "customers", "amount": "Item"}, "wrong-kind"),
        ({"how": "customers", "date": "Item"}, "wrong-kind"),
        ({"how": "customers", "as_of": "03/04/2024"}, "bad-setting"),
        ({"how": "customers", "as_of": "2020-01-01"}, "no-rows"),
        ({"how": "customers", "colour": "red"}, "unknown-setting"),
        ({"how": "filter"}, "reshape-incomplete"),
        ({"how": "filter", "column": "Item"}, "reshape-incomplete"),
        ({"how": "filter", "column": "Item", "values": ["vase"]}, "no-rows"),
        ({"how": "filter", "column": "Quantity", "test": "is above", "values": ["x"]}, "bad-setting"),
        ({"how": "widen", "rows": "Item", "columns": "Item"}, "bad-setting"),
    ],
)
def test_invalid_settings_raise_input_error(log, settings, code):
    with pytest.raises(coterie.InputError) as caught:
        reshape_table(log, settings)
    assert caught.value.code == code


def test_every_reshape_and_setting_is_documented(pytestconfig):
    manual = "".join(
        (pytestconfig.rootpath / f"docs/{page}.md").read_text("utf-8") for page in ("reshaping", "assembling")
    )
    for name, method in get_reshapes().items():
        assert [word for word in (name, *(p.name for p in method.params)) if f"`{word}`" not in manual] == []


def test_baskets_cluster_by_item_and_export_unchanged(tmp_path):
    rng = np.random.default_rng(0)
    item_groups = [["tea", "jam", "scones", "cream"], ["nails", "glue", "paint", "tape"]]
    lines = [
        ",".join(rng.choice(item_groups[row % 2], rng.integers(2, 5), replace=False)) for row in range(200)
    ]
    (path := tmp_path / "baskets.csv").write_text("\n".join(lines))
    result = coterie.cluster(path, "kmeans", k=2)
    assert len(set(zip(result.labels, np.arange(200) % 2, strict=True))) == 2
    assert result.table.frame["jam"].tolist() == [int("jam" in line) for line in lines]
    for exported in (result.to_frame(), result.apply(path).to_frame()):
        assert [",".join(filter(None, row.dropna())) for _, row in exported.iloc[:, :4].iterrows()] == lines
        assert exported["cluster"].tolist() == result.labels.tolist()
    assert coterie.report(path).clusters is None
