import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.stats import f_oneway

import coterie
from coterie import InputError


def make_expression_table(seed=0, samples=30, genes=400):
    """Return a table in which each of the first 30 genes marks one of three sample classes."""
    rng = np.random.default_rng(seed)
    values, kind = rng.normal(size=(samples, genes)), rng.permutation(samples) % 3
    values[:, :30] += 5 * (kind[:, None] == np.arange(30) % 3)
    return pd.DataFrame(values).add_prefix("g"), kind


def count_runs(labels):
    return 1 + np.count_nonzero(np.diff(labels))


def test_heatmap_recovers_planted_blocks_and_keeps_original_values():
    table, kind = make_expression_table()
    heatmap = coterie.cluster(table, "kmeans", k=3).heatmap(columns=30)
    genes = np.array([int(name[1:]) for name in heatmap.frame.index])
    assert sorted(genes) == list(range(30))
    assert (count_runs(genes % 3), count_runs(kind[heatmap.rows]), count_runs(heatmap.labels)) == (3, 3, 3)
    np.testing.assert_array_equal(heatmap.frame, table.to_numpy()[heatmap.rows][:, genes].T)


def test_column_dendrogram_matches_scipy():
    table, _ = make_expression_table(genes=40)
    heatmap = coterie.cluster(table, "kmeans", k=3, scale="standard").heatmap()
    merges = linkage(((table - table.mean()) / table.std(ddof=0)).T, "average", optimal_ordering=True)
    expected = dendrogram(merges, no_plot=True)
    assert list(heatmap.frame.index) == list(table.columns[expected["leaves"]])
    np.testing.assert_allclose(np.diff(heatmap.column_tree.heights[:, 1]), np.diff(merges[:, 2]), atol=1e-9)
    assert sorted(map(tuple, 10 * heatmap.column_tree.positions + 5)) == sorted(
        map(tuple, expected["icoord"])
    )


def test_pick_telling_selects_highest_f_statistics():
    table, _ = make_expression_table(1)
    result = coterie.cluster(table, "kmeans", k=4, scale="standard")
    f = f_oneway(*(table[result.labels == label] for label in range(4))).statistic
    assert set(result.heatmap(40, "telling").frame.index) == set(table.columns[np.argsort(-f)[:40]])


def test_count_columns_are_ranked_by_log_variance():
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(4, 2, 300), (20, 1))
    means[:, :10] = np.repeat([[100], [2000]], 10, axis=0)
    table = pd.DataFrame(rng.poisson(means * rng.lognormal(0, 0.3, means.shape)) + 0.5).add_prefix("g")
    assert set(coterie.cluster(table, "kmeans", k=2).heatmap(10).frame.index) == set(table.columns[:10])


@pytest.mark.parametrize("seed", range(3))
def test_sampled_heatmap_keeps_every_cluster_contiguous(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"a": rng.normal(size=3000), "b": rng.normal(size=3000), "c": rng.choice([*"xyz"], 3000)}
    )
    table.loc[:2, "a"], table.loc[5, "b"] = [80, 81, 82], np.nan
    result = coterie.cluster(table, "kmeans", k=6, scale="standard")
    heatmap = result.heatmap()
    assert len(set(heatmap.rows)) == len(heatmap.rows) <= 200
    assert (count_runs(heatmap.labels), heatmap.labels.tolist()) == (6, result.labels[heatmap.rows].tolist())
    assert np.isfinite(heatmap.scores).all()
    assert (heatmap.row_tree.heights[:, 1] >= heatmap.row_tree.heights[:, [0, 3]].max(axis=1)).all()


def test_heatmap_accepts_one_column_and_rejects_invalid_column_count():
    result = coterie.cluster(pd.DataFrame({"a": [1.5, 2.5, 9.5, 8.5]}), "kmeans", k=2)
    assert result.heatmap().frame.shape == (1, 4)
    with pytest.raises(InputError) as error_info:
        result.heatmap(10_000)
    assert error_info.value.code == "bad-setting"


def test_report_includes_heatmap_only_for_wide_tables():
    table, _ = make_expression_table(samples=15, genes=40)
    table = table.add_prefix("<b>")
    wide, long = (
        coterie.report(coterie.cluster(one, "kmeans", k=3)).html for one in (table, table.iloc[:, :5])
    )
    assert "Heatmap of 40 columns by 15 rows" in wide
    assert "<b>g" not in wide
    assert "Heatmap of" not in long
