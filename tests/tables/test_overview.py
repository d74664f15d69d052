import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import coterie
from coterie.tables import overview


def test_correlations_match_spearman():
    values = np.random.default_rng(0).normal(size=(80, 3)).cumsum(axis=1) ** 3
    np.testing.assert_allclose(
        overview.compute_correlations(coterie.read(values)).values, spearmanr(values).statistic
    )


def test_missing_pattern_locates_missing_rows():
    rows = pd.DataFrame({"a": np.arange(400.0) / 3, "b": np.arange(400.0) / 7})
    assert overview.compute_missing_pattern(coterie.read(rows)) is None
    rows.loc[100:102, "b"] = np.nan
    pattern = overview.compute_missing_pattern(coterie.read(rows))
    assert pattern.columns == ("b",)
    assert {
        int(row): missing_share
        for row, missing_share in zip(pattern.positions, pattern.values[0], strict=True)
        if missing_share
    } == {
        100: 1,
        102: 0.5,
    }


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 2, 90],
        [0.5, 0.5, 0.5],
        [-1.7e308, 1.7e308],
        [1e17, 1e17 + 16],
        ["a", "b", None],
        [None, None],
        pd.date_range("2024", periods=3),
    ],
)
def test_a_distribution_counts_every_non_missing_row(values):
    table = coterie.read(pd.DataFrame({"x": values}))
    assert overview.compute_distribution(table, "x").counts.sum() == pd.notna(values).sum()


def test_a_wide_table_lists_only_matching_columns():
    listing, matching = overview.list_columns(coterie.read(np.random.default_rng(0).random((5, 300))), "29")
    assert (matching, listing.index[0]) == (13, "29")
