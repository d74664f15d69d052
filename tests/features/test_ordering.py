import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.features.prepare import prepare
from coterie.kernels.points import find_canonical_points


def make_table(row_count, column_count):
    rng = np.random.default_rng(0)
    values = np.exp(rng.normal(size=(row_count, column_count)) + rng.normal(size=(row_count, 1))).round(2)
    values[:, ::3] = rng.random(values[:, ::3].shape).round(2)
    values[rng.random(values.shape) < 0.01] = np.nan
    return pd.DataFrame(values).add_prefix("x")


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((21_000, 3), {}),
        ((2100, 4), {"missing": "neighbours"}),
        ((30, 300), {}),
        ((200, 6), {"select": "laplacian"}),
    ],
)
def test_shuffled_table_gives_the_same_points(shape, settings):
    table, rng = make_table(*shape), np.random.default_rng(1)
    rows, columns = map(rng.permutation, shape)
    points, shuffled = (
        find_canonical_points(prepare(coterie.read(one), settings))
        for one in (table, table.iloc[rows, columns])
    )
    np.testing.assert_allclose(shuffled.values, points.values, rtol=0, atol=1e-12 if settings else 0)
    assert (shuffled.inverse == points.inverse[rows]).all()


def test_huge_value_does_not_tie_the_other_rows():
    values = np.column_stack([np.r_[1e30, np.arange(40) + 0.5], np.arange(41) % 2 + 0.5])
    points, reversed_points = (
        find_canonical_points(prepare(coterie.read(one), {"scale": "none"})) for one in (values, values[::-1])
    )
    assert (points.values == reversed_points.values).all()


def test_sampled_fit_names_and_verdict_ignore_row_order():
    table = make_table(5000, 3)
    result, reversed_result = (coterie.cluster(one, "kmeans", k=3, max_k=3) for one in (table, table[::-1]))
    assert (result.labels == reversed_result.labels[::-1]).all()
    assert result._traits[0][0].effect == pytest.approx(reversed_result._traits[0][0].effect, rel=1e-12)
    assert result.assessment == reversed_result.assessment


def test_format_1_recipe_keeps_the_cluster_numbers_of_the_files_order():
    values = np.repeat([0, 10, 20, 30], 10)[:, None] + np.random.default_rng(0).random((40, 2))
    recipe = coterie.cluster(values, "kmeans", k=4).recipe.replace('"format": 2', '"format": 1')
    result = coterie.run(recipe, values)
    assert result.labels.tolist() == np.repeat(range(4), 10).tolist()
    assert (coterie.run(result.recipe, values).labels == result.labels).all()
