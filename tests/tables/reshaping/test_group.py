import numpy as np
import pandas as pd
import pytest

import coterie

FUNCTIONS = {
    "total": "sum",
    "mean": "mean",
    "median": "median",
    "lowest": "min",
    "highest": "max",
    "spread": "std",
}
FUNCTIONS |= {"distinct": "nunique", "first": "first", "last": "last"}


@pytest.fixture
def lines():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "shop": rng.choice(["n", "s", "e"], 300),
            "week": rng.integers(1, 5, 300),
            "amount": rng.normal(size=300),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.05)


@pytest.mark.parametrize("keys", [["shop"], ["shop", "week"]])
def test_aggregates_equal_pandas(lines, keys):
    frame = coterie.read(
        lines, reshape={"how": "group", "by": keys} | dict.fromkeys(FUNCTIONS, "amount")
    ).frame
    expected = lines.groupby(keys)["amount"].agg(["size", *FUNCTIONS.values()]).reset_index()
    assert list(frame) == [*keys, "rows", *(f"{name} amount" for name in FUNCTIONS)]
    assert frame["shop"].tolist() == expected["shop"].tolist()
    np.testing.assert_allclose(frame.iloc[:, 1:].to_numpy(float), expected.iloc[:, 1:].to_numpy(float))


def test_labels_are_joined_back_with_a_reason_for_rows_without_a_key(lines):
    result = coterie.cluster(lines, "kmeans", k=2, reshape={"how": "group", "by": ["shop", "week"]})
    joined, has_key = result.to_frame(joined=True), lines[["shop", "week"]].notna().all(axis=1)
    expected = lines[has_key].merge(result.to_frame(), "left", ["shop", "week"])["cluster"]
    assert joined["cluster"][has_key].tolist() == expected.tolist()
    assert set(joined["cluster_note"][~has_key]) == {"no shop or week"}


@pytest.mark.parametrize("settings", [{}, {"columns": ["shop"], "keep": "last"}])
def test_duplicates_are_removed_as_in_pandas(lines, settings):
    frame = lines.assign(amount=lines["amount"].round() + 0)
    expected = frame.drop_duplicates(settings.get("columns"), keep=settings.get("keep", "first"))
    assert coterie.read(frame, reshape={"how": "deduplicate", **settings}).frame.index.equals(expected.index)


def test_patterns_and_ranges_name_columns():
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(9, 7)), columns=["a", "q1", "Q2", "b:c", "d", "e", "x*"]
    )
    table = coterie.read(frame, roles={"Q2": "number"}, ignore=["q*", "b:c:e", "x*"])
    assert table.get_columns("number") == ["a", "Q2"]
    with pytest.raises(coterie.InputError, match=r"no column 'z\*'"):
        coterie.read(frame, ignore="z*")
