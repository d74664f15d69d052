import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from coterie.kernels import kdtree, neighbours, spanning_tree
from coterie.kernels.neighbours import Neighbours, find_nearest, find_neighbours
from coterie.kernels.points import build_points
from coterie.kernels.spanning_tree import build_spanning_tree

SCIPY_METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "cosine": "cosine"}


def make_clustered_rows(seed, metric):
    rng = np.random.default_rng(seed)
    rows, dims = rng.integers(30, 700), rng.integers(2, 8)
    values = (
        rng.normal(size=(rows, dims)) + 8 * rng.normal(size=(5, dims))[rng.integers(5, size=rows)]
    ).round(seed % 3)
    values[:, 0] += 0.5
    return values / np.linalg.norm(values, axis=1, keepdims=True) if metric == "cosine" else values


@pytest.fixture(params=["alone", "in blocks"])
def traversal(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(kdtree, "CACHED_ROWS", 0)


def test_identical_rows_are_one_point_whatever_the_sign_of_zero():
    points = build_points(np.array([[0.0, 1], [2, 3], [-0.0, 1], [2, 3], [5, 5], [2, 3]]))
    assert points.values.tolist() == [[0, 1], [2, 3], [5, 5]]
    assert points.counts.tolist() == [2, 3, 1]
    assert points.inverse.tolist() == [0, 1, 0, 1, 2, 1]
    assert len(build_points(np.array([[0.0, 1], [-0.0, 1]]))) == 1


@pytest.mark.parametrize("metric", SCIPY_METRICS)
@pytest.mark.parametrize("seed", range(6))
def test_neighbours_equal_brute_force(seed, metric, traversal):
    points = build_points(make_clustered_rows(seed, metric), metric)
    graph = find_neighbours(points, 20)
    distances = cdist(points.values, points.values, SCIPY_METRICS[metric])
    np.fill_diagonal(distances, np.inf)
    width = graph.indices.shape[1]
    np.testing.assert_allclose(graph.get_distances(), np.sort(distances)[:, :width], atol=1e-12)
    np.testing.assert_allclose(
        np.take_along_axis(distances, graph.indices, 1), graph.get_distances(), atol=1e-12
    )


def make_ill_conditioned_rows(kind):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1500, 6))
    is_odd = np.arange(len(values))[:, None] % 2
    match kind:
        case "near ties":
            return rng.integers(4, size=values.shape) * 0.1 + values * 1e-9
        case "common offset":
            return values + 1e9
        case "moderate gap":
            return values + 100 * is_odd
        case "huge gap":
            return values + 1e9 * is_odd
        case "underflow":
            return values * 1e-30
        case "overflow":
            return values * 1e30


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [
        ("near ties", np.float32),
        ("common offset", np.float32),
        ("moderate gap", np.float32),
        ("huge gap", np.float64),
        ("underflow", np.float64),
        ("overflow", np.float64),
    ],
)
def test_float32_estimates_lose_no_neighbour(monkeypatch, kind, dtype):
    monkeypatch.setattr(kdtree, "CACHED_ROWS", 0)
    values = make_ill_conditioned_rows(kind)
    tree = kdtree.KDTree(values, False)
    expected = np.sort(cdist(values, values, "sqeuclidean"))[:, 1:21]
    np.testing.assert_allclose(tree.find_nearest(20)[1], expected, rtol=1e-13)
    assert tree._block_estimator.boxes.dtype == dtype


def test_float32_estimates_lose_no_neighbour_among_a_few_rows_that_underflow(monkeypatch):
    monkeypatch.setattr(kdtree, "CACHED_ROWS", 0)
    monkeypatch.setattr(kdtree, "MIN_RESOLVED_FRACTION", 0)
    values = np.random.default_rng(0).normal(size=(1500, 2))
    values[:1000] *= 1e-30
    expected = np.sort(cdist(values, values, "sqeuclidean"))[:, 1:6]
    np.testing.assert_allclose(kdtree.KDTree(values, False).find_nearest(5)[1], expected, rtol=1e-13)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_a_search_past_the_scan_limits_is_approximate_within_its_radius(monkeypatch, metric):
    monkeypatch.setattr(kdtree, "CACHED_ROWS", 0)
    monkeypatch.setattr(neighbours, "MAX_SCANNED_ROWS", 0)
    monkeypatch.setattr(neighbours, "MAX_SCANNED_ROWS_PER_QUERY", 1000)
    values = np.random.default_rng(0).normal(size=(2500, 10))
    assert find_neighbours(build_points(values[:, :2], metric), 20).exact
    points = build_points(values, metric)
    graph = find_neighbours(points, 20)
    distances = cdist(values, values, SCIPY_METRICS[metric])
    np.fill_diagonal(distances, np.inf)
    actual, expected = graph.get_distances(), np.sort(distances)[:, :20]
    assert not graph.exact
    np.testing.assert_allclose(np.take_along_axis(distances, graph.indices, 1), actual)
    assert np.mean(actual <= expected[:, -1:] + 1e-9) > 0.97
    assert (kdtree.APPROXIMATE_RADIUS * actual <= expected).all()
    tree = build_spanning_tree(points, graph, 8)
    reach = np.maximum(distances, np.maximum.outer(expected[:, 6], expected[:, 6]))
    np.fill_diagonal(reach, 0)
    assert not tree.exact
    assert tree.lengths.sum() == pytest.approx(minimum_spanning_tree(reach).sum(), rel=0.005)


def test_a_new_rows_neighbours_do_not_depend_on_the_rows_asked_with_it():
    rng = np.random.default_rng(0)
    known, new = (rng.integers(6, size=(rows, 5)).astype(float) for rows in (6000, 300))
    batch_indices = find_nearest(known, new, 4, "euclidean")[0]
    assert batch_indices[::-3].tolist() == find_nearest(known, new[::-3], 4, "euclidean")[0].tolist()


def test_wide_rows_far_from_the_origin_are_searched_exactly(monkeypatch):
    monkeypatch.setattr(neighbours, "MIN_PRODUCT_COST", 0)
    values = np.random.default_rng(0).normal(size=(300, 40)) + 1e9
    indices, distances = find_nearest(values, values[:50], 3, "euclidean")
    assert indices[:, 0].tolist() == list(range(50))
    np.testing.assert_allclose(distances, np.sort(cdist(values[:50], values))[:, :3])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("min_samples", [1, 4, 25])
@pytest.mark.parametrize("seed", range(4))
def test_the_spanning_tree_equals_scipys(seed, min_samples, metric, traversal):
    values = make_clustered_rows(seed, metric)
    points = build_points(values, metric)
    tree = build_spanning_tree(points, find_neighbours(points, 40), min_samples)
    core = np.sort(cdist(points.values, values, SCIPY_METRICS[metric]))[:, min_samples - 1]
    reach = np.maximum(
        cdist(points.values, points.values, SCIPY_METRICS[metric]), np.maximum.outer(core, core)
    )
    np.fill_diagonal(reach, 0)
    np.testing.assert_allclose(tree.core, core)
    np.testing.assert_allclose(tree.lengths, np.sort(minimum_spanning_tree(reach).data))


@pytest.mark.parametrize("max_tree_dims", [0, 12])
def test_an_approximate_graph_still_gives_a_nearly_minimal_tree(monkeypatch, traversal, max_tree_dims):
    monkeypatch.setattr(spanning_tree, "MAX_TREE_DIMS", max_tree_dims)
    points = build_points(make_clustered_rows(2, "euclidean"))
    graph = find_neighbours(points, 20)
    exact = build_spanning_tree(points, graph, 5)
    approximate = build_spanning_tree(points, Neighbours(graph.indices, graph.raw, "euclidean", False), 5)
    assert not approximate.exact
    assert len(np.unique(approximate.ends)) == len(points)
    assert exact.lengths.sum() <= approximate.lengths.sum() + 1e-9 < 1.02 * exact.lengths.sum()


@pytest.mark.parametrize(
    ("metric", "dims", "k"), [("euclidean", 15, 20), ("manhattan", 40, 20), ("cosine", 30, 60)]
)
def test_approximate_lists_leave_out_the_row_itself_and_hold_true_distances(monkeypatch, metric, dims, k):
    """pynndescent compiles for a minute, so a plain search stands in unless COTERIE_TEST_COMPILED is set."""

    def search_brute_force(rows, metric, n_neighbors, **_):
        return SimpleNamespace(
            neighbor_graph=[cdist(rows, rows, SCIPY_METRICS[metric]).argsort()[:, :n_neighbors]]
        )

    if not os.environ.get("COTERIE_TEST_COMPILED"):
        monkeypatch.setitem(sys.modules, "pynndescent", SimpleNamespace(NNDescent=search_brute_force))
    monkeypatch.setattr(neighbours, "MAX_EXACT_COST", 0)
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, dims)) + 3 * rng.normal(size=(4, dims))[rng.integers(4, size=3000)]
    values = values / np.linalg.norm(values, axis=1, keepdims=True) if metric == "cosine" else values + 1e9
    graph = find_neighbours(build_points(values, metric), k)
    distances = cdist(values, values, SCIPY_METRICS[metric])
    np.fill_diagonal(distances, np.inf)
    assert not graph.exact
    assert (np.diff(np.sort(graph.indices)) > 0).all()
    np.testing.assert_allclose(
        np.take_along_axis(distances, graph.indices, 1), graph.get_distances(), atol=1e-9
    )
    assert np.mean(graph.get_distances() <= np.sort(distances)[:, [k - 1]] + 1e-9) > 0.97
