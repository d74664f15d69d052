"""The expected values are those of umap-learn 0.6."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness

import coterie
from coterie.kernels import umap_layout


def build_graph(values, count):
    distances = cdist(values, values)
    neighbours = slice(1, count + 1)
    return umap_layout.build_fuzzy_graph(
        distances.argsort()[:, neighbours], np.sort(distances)[:, neighbours]
    )


def test_fuzzy_graph_has_the_expected_degrees():
    expected = [3.877, 2.322, 5.283, 3.826, 5.955, 3.642, 2.322, 4.908, 2.322, 2.790, 4.875, 2.322]
    graph = build_graph(np.random.RandomState(0).normal(size=(12, 3)), 4)
    assert np.allclose(graph.sum(axis=1), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("min_dist", "expected"), [(0, (1.9328, 0.7905)), (0.1, (1.5769, 0.8951)), (1, (0.1150, 1.9292))]
)
def test_similarity_curve_has_the_expected_parameters(min_dist, expected):
    assert umap_layout.fit_similarity_curve(min_dist) == pytest.approx(expected, abs=1e-3)


def test_approximate_power_is_within_two_percent():
    for base in np.geomspace(1e-4, 1e6, 200, dtype=np.float32):
        for exponent in np.float32([0.79, 1.93]):
            assert umap_layout._compute_power(base, exponent) == pytest.approx(base**exponent, rel=0.02)


def test_layout_does_not_depend_on_how_the_rows_are_shared_out(monkeypatch):
    values = np.random.default_rng(0).normal(size=(700, 3))
    expected = umap_layout.optimise_layout(graph := build_graph(values, 14), values, 0.1, 20, 0)
    monkeypatch.setattr(umap_layout, "CHUNK_ROWS", umap_layout.BLOCK_ROWS)
    assert np.array_equal(umap_layout.optimise_layout(graph, values, 0.1, 20, 0), expected)


def test_map_of_the_digits_is_trustworthy():
    digits = load_digits().data
    assert (
        trustworthiness(digits, coterie.reduce(digits, "umap", scale="none").coordinates, n_neighbors=10)
        > 0.985
    )
