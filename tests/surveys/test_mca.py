import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.reduction.maps import MapView


@pytest.fixture(scope="module")
def categories():
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(300, 1)) + rng.normal(size=(300, 4))
    cuts = {"a": [0], "b": [-1, 1], "c": [-1, 0, 1], "d": [-0.5, 0.7]}
    levels = np.array(["red", "green", "blue", "grey"])
    return pd.DataFrame(
        {name: levels[np.digitize(column, cuts[name])] for name, column in zip(cuts, latent.T, strict=True)}
    )


def assert_equal_up_to_sign(actual, expected):
    assert np.allclose(actual * np.sign((actual * expected).sum(axis=0)), expected)


def test_rows_have_the_principal_coordinates_of_the_indicator_table(categories):
    shares = pd.get_dummies(categories).to_numpy(float) / categories.size
    rows, columns = shares.sum(axis=1, keepdims=True), shares.sum(axis=0, keepdims=True)
    left, singular_values, _ = np.linalg.svd((shares - rows * columns) / np.sqrt(rows * columns), False)
    assert_equal_up_to_sign(
        coterie.reduce(categories, "mca").coordinates, (left * singular_values / np.sqrt(rows))[:, :2]
    )


def test_mixed_table_follows_the_factor_analysis_of_mixed_data(categories):
    numbers = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 2)) * [1, 50], columns=["p", "q"])
    indicators = pd.get_dummies(categories).astype(float)
    matrix = np.hstack(
        [
            (numbers - numbers.mean()) / numbers.std(ddof=0),
            (indicators - indicators.mean()) / indicators.mean() ** 0.5,
        ]
    )
    left, singular_values, _ = np.linalg.svd(matrix, False)
    result = coterie.reduce(categories.join(numbers), "mca", scale="standard")
    assert_equal_up_to_sign(result.coordinates, (left * singular_values)[:, :2])


def test_default_map_of_categories_draws_each_level_amid_its_rows(categories):
    result = coterie.report(coterie.cluster(categories, "kmeans", k=2)).map
    marks = dict(MapView.from_reduction(result).map.marks)
    assert len(marks) == 12
    for name, column in categories.items():
        for level in column.unique():
            assert np.allclose(marks[f"{name}: {level}"], result.coordinates[column == level].mean(axis=0))
