import numpy as np
import pandas as pd
import pytest

import coterie


def join_tables(left, right, **settings):
    return coterie.read(left, reshape={"how": "join", "table": right, **settings})


def get_notice(table, code):
    return next(notice for notice in table.notices if notice.code == code)


def list_values(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["dense", "sparse", "text", "date", "pair"])
def test_join_equals_pandas_left_merge(kind, seed):
    rng = np.random.default_rng(seed)

    def build_keys(numbers):
        return {
            "dense": {"key": numbers - 20},
            "sparse": {"key": numbers * 10**9},
            "text": {"key": [f"k{number}" for number in numbers]},
            "date": {"key": pd.Timestamp("2024-01-01") + pd.to_timedelta(numbers, "D")},
            "pair": {"key": numbers // 7, "part": [f"p{number % 7}" for number in numbers]},
        }[kind]

    left = pd.DataFrame(build_keys(rng.integers(0, 60, 200)) | {"x": rng.normal(size=200)})
    right = pd.DataFrame(build_keys(rng.permutation(50)[:40]) | {"y": rng.normal(size=40)})
    expected = left.merge(right, "left")
    joined = join_tables(left, right).frame
    assert list(joined) == list(expected)
    np.testing.assert_array_equal(joined[["x", "y"]], expected[["x", "y"]])


def test_notice_counts_matches_and_quotes_unmatched_keys():
    left = pd.DataFrame({"sku": ["a1", "b2", "zz", None, "a1"], "n": [1, 2, 3, 4, 5]})
    table = join_tables(
        left,
        pd.DataFrame({"code": ["a1", "b2", None], "price": [1.5, 2.5, 9.0]}),
        left_on="sku",
        right_on="code",
    )
    assert list_values(table.frame["price"]) == [1.5, 2.5, None, None, 1.5]
    assert "3 of 5 rows (60%)" in (notice := get_notice(table, "reshaped"))
    assert "'zz' and a blank key" in notice


REPEATED = pd.DataFrame({"id": [1, 1, 1, 2], "amount": [1.0, 2.0, 6.0, 5.0], "kind": ["a", "b", "b", "c"]})
CUSTOMERS = pd.DataFrame({"id": [2, 1, 3], "age": [30.5, 40.5, 50.5]})


def test_repeated_key_is_refused():
    with pytest.raises(coterie.InputError, match="share 1 key, such as '1'") as raised:
        join_tables(CUSTOMERS, REPEATED, on="id")
    assert raised.value.code == "repeated-key"


@pytest.mark.parametrize(
    ("repeated", "amount", "kind"), [("first", 1, "a"), ("last", 6, "b"), ("total", 9, "b"), ("mean", 3, "b")]
)
def test_repeated_key_is_combined_on_request(repeated, amount, kind):
    frame = join_tables(CUSTOMERS, REPEATED, on="id", repeated=repeated).frame
    assert (list_values(frame["amount"]), list_values(frame["kind"])) == (
        [5, amount, None],
        ["c", kind, None],
    )


def test_identical_or_unused_repeats_are_no_conflict():
    right = pd.DataFrame({"id": [1, 1, 2, 9, 9], "amount": [1.0, 1.0, 2.0, 3.0, 4.0]})
    assert list_values(join_tables(CUSTOMERS, right, on="id").frame["amount"]) == [2, 1, None]


def test_loose_keys_are_offered_and_never_ambiguous():
    left = pd.DataFrame({"key": ["ab-1", "AB-2", "007", "1.5", "X.1", "-3"], "n": np.arange(6.5, 12)})
    right = pd.DataFrame({"key": ["ab-1", "ab 2", "7", "15", "x1", "X-1", "3"], "value": np.arange(0.5, 7)})
    exact = join_tables(left, right, on="key")
    assert list_values(exact.frame["value"]) == [0.5, *[None] * 5]
    assert "In 2 rows" in get_notice(exact, "loose-keys")
    assert list_values(join_tables(left, right, on="key", match="loose").frame["value"]) == [
        0.5,
        1.5,
        2.5,
        *[None] * 3,
    ]


def test_keys_that_a_category_merges_stay_apart():
    left = pd.DataFrame({"key": ["alpha"] * 8 + ["ALPHA", "beta"], "n": np.arange(0.5, 10)})
    right = pd.DataFrame({"key": ["ALPHA", "alpha", "beta"], "value": [1.5, 2.5, 3.5]})
    assert join_tables(left, right, on="key").frame["value"].tolist() == [2.5] * 8 + [1.5, 3.5]


def test_long_ids_and_keys_of_other_types_match_exactly():
    ids = [9007199254740993, 9007199254740992, 12]
    left = pd.DataFrame({"id": ids, "n": [0.5, 1.5, 2.5]})
    right = pd.DataFrame({"id": [str(ids[1]), "12", "A1"], "value": [1.5, 2.5, 3.5]})
    assert list_values(join_tables(left, right).frame["value"]) == [None, 1.5, 2.5]


def test_key_is_not_an_accidental_overlap_of_integers():
    lines = pd.DataFrame(
        {"line_id": range(1, 61), "quantity": [1, 2, 3] * 20, "order_id": np.repeat(range(1, 31), 2)}
    )
    orders = pd.DataFrame({"id": range(1, 31), "order_id": range(30, 0, -1), "fee": np.arange(30) / 4})
    np.testing.assert_array_equal(
        join_tables(lines, orders).frame["fee"], lines.merge(orders, "left", "order_id").fee
    )


def test_join_without_any_match_is_refused():
    with pytest.raises(coterie.InputError, match="Its keys are like '7'"):
        join_tables(CUSTOMERS, pd.DataFrame({"id": [7], "amount": [1.5]}), on="id")


def test_sample_sheet_is_joined_after_a_transpose():
    counts = pd.DataFrame({"gene": ["g1", "g2", "g3"], "S-1": [1, 2, 3], "S-2": [4, 5, 7], "S-3": [0, 9, 1]})
    samples = pd.DataFrame({"file": ["S.3", "S.1", "S.2"], "cell": ["c", "a", "b"]})
    table = coterie.read(counts, reshape=["transpose", {"how": "join", "table": samples}])
    assert table.frame["cell"].tolist() == ["a", "b", "c"]


def test_joined_cells_are_exported_as_they_came(tmp_path):
    (left := tmp_path / "sales.csv").write_text(
        "id,x,name\n" + "".join(f"{i % 3},{i}.50,n{i}\n" for i in range(12))
    )
    (right := tmp_path / "list.csv").write_text("id;price;zip;name\n0;1.234,50;02116;Tea\n1;2,25;10115;Jam\n")
    result = coterie.cluster(left, "kmeans", k=2, reshape={"how": "join", "table": right, "on": "id"})
    assert result.table.frame["price"].tolist()[:2] == [1234.5, 2.25]
    assert result.table.roles["name_2"] == "category"
    result.export(tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[1].startswith('0,0.50,n0,"1.234,50",02116,Tea,')
    assert lines[3].startswith("2,2.50,n2,,,,")
    with pytest.raises(coterie.InputError, match="is the input file"):
        result.export(right)


@pytest.mark.parametrize(
    ("key", "other_key", "is_match"),
    [
        ("A+", "A-", False),
        ("C++", "c", False),
        ("1-11", "11-1", False),
        ("a +", "A+", True),
        ("555-0100", "5550100", True),
        ("S01-7", "s1.7", True),
    ],
)
def test_loose_match_keeps_signs_and_digit_groups(key, other_key, is_match):
    left = pd.DataFrame({"key": [key, "same"], "x": [1.5, 2.5]})
    right = pd.DataFrame({"key": [other_key, "same"], "value": [1.5, 2.5]})
    assert join_tables(left, right, on="key", match="loose").frame["value"].notna()[0] == is_match
