"""Numbers that mean missing."""

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.features.prepare import prepare, transform

ROW_COUNT = 60
RNG = np.random.default_rng(0)
AMOUNTS = RNG.choice(100_000, ROW_COUNT, replace=False)
NOISE = RNG.normal(size=ROW_COUNT)
RATINGS = np.arange(ROW_COUNT) % 5 + 1


def insert_codes(values, codes):
    return np.concatenate([codes, values[len(codes) :]])


@pytest.mark.parametrize(
    ("values", "code", "count", "is_detected"),
    [
        (AMOUNTS, -999, 1, True),
        (NOISE, -9999, 2, True),
        (NOISE, -200, 5, True),
        (RATINGS, 99, 5, True),
        (AMOUNTS, -200, 5, False),
        (NOISE * 30, -100, 5, False),
        (AMOUNTS % 900, 999, 5, False),
        (NOISE, 999, 1, False),
        (AMOUNTS - 50_000, -999, 5, False),
    ],
)
def test_single_codes(values, code, count, is_detected):
    frame = pd.DataFrame({"x": insert_codes(values, [code] * count), "u": NOISE})
    table = coterie.read(frame)
    assert table.frame["x"].isna().sum() == count * is_detected
    assert [notice.code for notice in table.notices] == ["sentinels"] * is_detected
    assert table.get_cells([0])["x"].item() == code
    assert coterie.read(frame, sentinels="none").frame["x"].notna().all()
    assert coterie.read(frame, sentinels=str(code)).frame["x"].isna().sum() == count


def test_a_code_that_several_columns_share_is_a_sentinel():
    frame = pd.DataFrame(
        {"a": insert_codes(AMOUNTS, [-200] * 4), "b": insert_codes(AMOUNTS[::-1], [-200] * 6)}
    )
    assert coterie.read(frame).sentinels == {"a": (-200,), "b": (-200,)}


@pytest.mark.parametrize(
    ("values", "codes", "is_detected"),
    [
        (RATINGS, [97, 98, 99], True),
        (RATINGS, [7, 8, 9, 9], True),
        (RATINGS, [8, 8, 9], True),
        (RATINGS, [9, 9, 9], True),
        (RATINGS, [-1, -1, -2], True),
        (RATINGS, [-9, -8, 98, 99, 99, -9], True),
        (RATINGS % 2 + 1, [7, 9, 9], True),
        (np.arange(ROW_COUNT) % 11, [77, 88, 99], True),
        (np.arange(ROW_COUNT) + 37, [998, 999, 999], True),
        (np.arange(ROW_COUNT) + 18, [-1, -1, -2], True),
        (RATINGS, [98], False),
        (RATINGS, [6, 7, 8, 9], False),
        (np.arange(ROW_COUNT) + 30, [97, 98, 99], False),
        (np.repeat([0, 1, 2, 3, 4, 5], [30, 15, 8, 4, 2, 1]), [7, 8, 9], False),
        (RATINGS - 1, [-1, -1, -2], False),
        (RATINGS % 2 + 1, [-1, -1, -2], False),
        (np.ones(ROW_COUNT), [-1] * 20, False),
    ],
)
def test_families_of_codes(values, codes, is_detected):
    table = coterie.read(pd.DataFrame({"u": NOISE, "q1": insert_codes(values, codes)}))
    assert table.frame["q1"].isna().tolist() == [is_detected] * len(codes) + [False] * (
        ROW_COUNT - len(codes)
    )


def test_returned_quantities_are_not_codes():
    decaying = np.repeat([1, 2, 3, 4], [30, 15, 10, 5])
    frame = pd.DataFrame({"Quantity": RATINGS, "sold": decaying}).apply(insert_codes, codes=[-1, -1, -2])
    assert coterie.read(frame).sentinels == {}


def test_a_family_holds_for_a_column_where_it_occurs_once():
    frame = pd.DataFrame({"q1": insert_codes(RATINGS, [98, 99, 99]), "q2": insert_codes(RATINGS, [98])})
    assert coterie.read(frame).sentinels == {"q1": (98, 99), "q2": (98,)}


@pytest.mark.parametrize(("outage_count", "leads"), [(4, True), (200, False)])
def test_only_rare_sentinels_are_anomalies(outage_count, leads):
    frame = pd.DataFrame(np.random.default_rng(0).normal(20, 2, (1000, 3)), columns=list("abc"))
    frame.loc[: outage_count - 1, "a"] = -200
    frame.loc[500:505, "a"] = np.nan
    frame.loc[999, "b"] = 40
    top = np.argsort(-coterie.anomalies(frame).scores)[: 5 if leads else 1]
    assert sorted(top) == ([0, 1, 2, 3, 999] if leads else [999])


def test_a_row_with_only_a_rare_sentinel_is_kept_on_request():
    table = coterie.read(pd.DataFrame({"price": insert_codes(AMOUNTS % 300, [9999] * 3 + [np.nan])}))
    assert prepare(table, {}).rows[0] == 4
    features = prepare(table, {"keep_sentinel_rows": True})
    assert features.rows[:4].tolist() == transform(features.state, table)[1][:4].tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize(
    ("name", "code", "gap_count"),
    [("Amount", 9999, 0), ("Unit price", 999, 0), ("Amount", -999, 3), ("Depth", 9999, 3)],
)
def test_customary_amounts_of_money_are_no_sentinels(name, code, gap_count):
    values = np.r_[np.random.default_rng(0).uniform(5, 90, 200).round(2), [code] * 3]
    assert coterie.read(pd.DataFrame({name: values})).frame[name].isna().sum() == gap_count
