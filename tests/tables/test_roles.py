"""Column roles and the known label."""

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.tables.roles import suggest_label

ROW_COUNT = 60
RNG = np.random.default_rng(0)
AMOUNTS = RNG.choice(100_000, ROW_COUNT, replace=False)
NOISE = RNG.normal(size=ROW_COUNT)
COUNTS = RNG.integers(0, 4, ROW_COUNT)


def build_frame(name, values):
    return pd.DataFrame({name: values, "u": NOISE, "v": NOISE[::-1]})


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("CustomerID", AMOUNTS, "id"),
        ("userid", np.repeat(AMOUNTS[:40], 2)[:ROW_COUNT], "id"),
        ("Invoice No.", AMOUNTS, "id"),
        ("ID#", AMOUNTS, "id"),
        ("Unnamed: 0", np.sort(AMOUNTS), "id"),
        ("n", np.arange(1, ROW_COUNT + 1), "id"),
        ("ref", [f"K-{amount}" for amount in AMOUNTS], "id"),
        ("amount", AMOUNTS, "number"),
        ("income", np.sort(AMOUNTS), "number"),
        ("age", np.arange(18, 18 + ROW_COUNT), "number"),
        ("year", np.arange(1960, 1960 + ROW_COUNT), "number"),
        ("paid", AMOUNTS, "number"),
        ("uric_acid", AMOUNTS, "number"),
        ("rating", COUNTS + 1, "number"),
        ("number of children", COUNTS, "number"),
        ("visits per store", COUNTS, "number"),
        ("x7", COUNTS % 2, "number"),
        ("Region", COUNTS, "category"),
        ("store_id", COUNTS, "category"),
        ("smoker", COUNTS % 2, "category"),
        ("member", COUNTS > 1, "category"),
        ("town", np.array(["Oslo", "Rome", "Lima", "Pune"])[COUNTS], "category"),
        ("ticked", np.where(COUNTS > 1, "x", None), "category"),
        ("review", [f"it broke after {amount} days of use" for amount in AMOUNTS], "text"),
        ("seen", pd.date_range("2024-01-01", periods=ROW_COUNT, tz="Europe/Oslo"), "date"),
        ("version", 3, "ignored"),
        ("blank", np.nan, "ignored"),
    ],
)
def test_a_frame_and_its_file_get_the_same_role(read, name, values, role):
    frame = build_frame(name, values)
    for table in (coterie.read(frame), read(frame.to_csv(index=False))):
        assert table.roles[name] == role
        assert table.reasons[name]


def test_a_role_change_converts_the_original_cells(read):
    content = "zip,size,day,n\n02116,1,20240131,5\n2116,2,20240201,7\n02116,3+,20240202,5\n"
    table = read(content, roles={"zip": "number", "size": "category", "day": "date", "n": "id"})
    assert table.frame.to_dict("list") == {
        "zip": [2116] * 3,
        "size": ["1", "2", "3+"],
        "day": list(pd.date_range("2024-01-31", periods=3)),
        "n": [5, 7, 5],
    }
    assert read(content, roles={"n": "category"}).frame["n"].cat.categories.tolist() == [5, 7]
    assert read(content, roles={"n": "text"}).frame["n"].tolist() == ["5", "7", "5"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"roles": {"nope": "id"}}, "unknown-column"),
        ({"label": "nope"}, "unknown-column"),
        ({"roles": {"n": "colour"}}, "bad-setting"),
        ({"roles": {"town": "number"}}, "role-mismatch"),
        ({"roles": {"n": "date"}}, "role-mismatch"),
    ],
)
def test_invalid_roles_are_rejected(refusal, options, code):
    assert refusal("town,n\nOslo,1\nRome,5\n", **options) == code


def test_a_label_is_suggested_but_not_set():
    frame = build_frame("species", COUNTS)
    table = coterie.read(frame)
    assert (suggest_label(table), table.label, table.get_columns("category")) == (
        "species",
        None,
        ["species"],
    )
    assert coterie.read(frame, label="species").get_columns("category") == []
    assert suggest_label(coterie.read(pd.DataFrame({"target": np.linspace(0, 1, 200)}))) is None


def test_unused_columns_have_reasons():
    table = coterie.read(build_frame("id", AMOUNTS).assign(version=3, kind=COUNTS), label="kind")
    assert table.unused_columns == {
        "id": table.reasons["id"],
        "version": "Always 3.",
        "kind": "The known label.",
    }


def test_reason_counts_levels_after_merging_spellings():
    table = coterie.read(
        pd.DataFrame({"channel": ["Store", "Online", "Store", "STORE"] * 10, "x": range(40)})
    )
    assert table.reasons["channel"] == "2 different values."
