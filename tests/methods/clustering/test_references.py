"""Each clustering method compared with a reference implementation."""

import tracemalloc

import hdbscan
import numpy as np
import pandas as pd
import pytest
from hdbscan._hdbscan_tree import compute_stability, condense_tree, get_clusters
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import laplacian, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import load_digits, load_iris, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

import coterie
from coterie.api.clusters.apply import order_columns, predict_clusters
from coterie.kernels import affinity
from coterie.kernels.neighbours import find_neighbours
from coterie.kernels.points import build_points
from coterie.kernels.spanning_tree import build_spanning_tree_task
from coterie.methods.anomaly.detectors.hdbscan import build_row_linkage
from coterie.methods.clustering import hierarchical, mixture


def cluster_unscaled(values, method, **options):
    return coterie.cluster(values, method, scale="none", **options)


def compute_inertia(values, labels):
    return sum(
        ((values[labels == label] - values[labels == label].mean(axis=0)) ** 2).sum() for label in set(labels)
    )


def assert_same_dbscan(values, eps, min_samples, metric="euclidean"):
    actual = cluster_unscaled(values, "dbscan", eps=eps, min_samples=min_samples, metric=metric)
    expected = DBSCAN(eps, min_samples=min_samples, metric=metric).fit(values)
    core = expected.core_sample_indices_
    is_core = (actual._runner.get(actual._plan.fit.fit)["core"] <= eps)[actual._points.inverse]
    assert np.flatnonzero(is_core).tolist() == core.tolist()
    assert ((actual.labels < 0) == (expected.labels_ < 0)).all()
    assert adjusted_rand_score(actual.labels[core], expected.labels_[core]) == 1


@pytest.mark.parametrize("seed", range(8))
def test_dbscan_equals_scikit_learn_at_every_eps(seed):
    rng = np.random.default_rng(seed)
    values = make_blobs(400, 2 + seed % 3, centers=4, random_state=seed)[0].round(1 + seed % 2)
    values = values[rng.integers(400, size=600)]
    metric = ["euclidean", "manhattan", "euclidean", "cosine"][seed % 4]
    for eps in rng.uniform(0.05, 1.2, 6) ** 2 / (100 if metric == "cosine" else 1):
        assert_same_dbscan(values, eps, [1, 2, 3, 5, 8, 13, 21, 34][seed], metric)


@pytest.mark.parametrize("eps", [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 1.0])
def test_dbscan_agrees_on_rows_exactly_eps_apart(eps):
    assert_same_dbscan(load_iris().data, eps, 5)


def test_dbscan_memory_does_not_grow_with_eps():
    values = np.random.default_rng(0).random((8000, 2))
    cluster_unscaled(values[:50], "dbscan")
    tracemalloc.start()
    assert cluster_unscaled(values, "dbscan", eps=2).sizes.tolist() == [8000]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_the_suggested_eps_separates_the_moons():
    values, truth = make_moons(600, noise=0.06, random_state=3)
    assert adjusted_rand_score(truth, coterie.cluster(values, "dbscan").labels) > 0.95


def test_the_silhouette_leaves_noise_out():
    values = np.array([0, 0.01, 0.02, 5, 5.01, 5.02, 2.5, 20])[:, None]
    result = cluster_unscaled(values, "dbscan", eps=0.1, min_samples=3)
    assert result.silhouettes.mean == pytest.approx(silhouette_score(values[:6], result.labels[:6]))
    assert result.silhouettes.coverage == 0.75


@pytest.mark.parametrize("size", [10, 40])
def test_hdbscan_equals_the_hdbscan_library(size):
    values = make_blobs(900, 3, centers=6, cluster_std=1.3, random_state=2)[0]
    actual = cluster_unscaled(values, "hdbscan", min_cluster_size=size, min_samples=6)
    expected = hdbscan.HDBSCAN(size, min_samples=5, algorithm="generic").fit(values)
    # Tied edges may merge in another order, which relabels a few rows on a cluster's boundary.
    assert adjusted_rand_score(actual.labels, expected.labels_) > 0.99
    assert np.isclose(actual.confidence, expected.probabilities_).mean() > 0.98


@pytest.mark.parametrize("seed", range(6))
def test_condensing_equals_the_hdbscan_librarys_on_the_same_tree_with_copies(seed):
    rng = np.random.default_rng(seed)
    values = make_blobs(300, 2, centers=7, random_state=seed)[0][rng.zipf(1.15, 700) % 300]
    for size in (2, 5, 12, 60):
        result = cluster_unscaled(values, "hdbscan", min_cluster_size=size, min_samples=1 + 2 * seed)
        tree = result._runner.get(build_spanning_tree_task(result._plan.points, 1 + 2 * seed))
        condensed = condense_tree(build_row_linkage(result._points, tree), size)
        labels, strength, _ = get_clusters(condensed, compute_stability(condensed))
        distinct = len(result._points)
        assert adjusted_rand_score(result._partition.labels, labels[:distinct]) == 1
        np.testing.assert_allclose(result._partition.confidence, strength[:distinct])


@pytest.mark.parametrize("rule", ["ward", "average", "complete", "single"])
@pytest.mark.parametrize("dims", [3, 40])
def test_linkages_equal_scipys_with_copies(rule, dims):
    rng = np.random.default_rng(dims)
    values = rng.normal(size=(300, dims))[rng.integers(300, size=400)]
    tree = linkage(values, rule)
    for k in (2, 7, 30):
        result = cluster_unscaled(values, "hierarchical", linkage=rule, k=k)
        assert adjusted_rand_score(result.labels, fcluster(tree, k, "maxclust")) == 1
    np.testing.assert_allclose(result._runner.get(result._plan.fit.fit)["heights"], tree[tree[:, 2] > 0, 2])
    height = tree[-6:-4, 2].mean()
    by_height = cluster_unscaled(values, "hierarchical", linkage=rule, height=height)
    assert adjusted_rand_score(by_height.labels, fcluster(tree, height, "distance")) == 1
    dendrogram = by_height.diagnostics[0]
    assert ((dendrogram.colours < 0) == (dendrogram.ys.max(axis=1) > height)).all()
    assert dendrogram.leaf_rows.sum() == 400


def test_a_large_table_uses_micro_clusters_with_a_notice():
    values, truth = make_blobs(
        hierarchical.MAX_MATRIX_ROWS + 500, 3, centers=4, cluster_std=0.5, random_state=1
    )
    result = cluster_unscaled(values, "hierarchical", linkage="average", k=4)
    assert "micro-clusters" in [notice.code for notice in result.notices]
    assert adjusted_rand_score(truth, result.labels) > 0.99
    assert (predict_clusters(result._model, values) == result.labels).all()


@pytest.mark.parametrize("values", [load_iris().data, load_digits().data[:600] + 0.5], ids=["iris", "digits"])
def test_kmeans_inertia_matches_ten_scikit_learn_restarts(values):
    options = {"roles": dict.fromkeys(map(str, range(values.shape[1])), "number"), "max_k": 10}
    for k in (2, 5, 10):
        result = cluster_unscaled(pd.DataFrame(values), "kmeans", k=k, **options)
        assert (
            compute_inertia(values, result.labels)
            <= 1.01 * KMeans(k, n_init=10, random_state=0).fit(values).inertia_
        )
    curve = result.diagnostics[1]
    assert curve.series["Silhouette"][-1] == pytest.approx(silhouette_score(values, result.labels))


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_finds_a_small_distant_group(seed):
    values = make_blobs(100_000, 5, centers=3, random_state=seed)[0]
    values[:15] += 300
    labels = cluster_unscaled(values, "kmeans", k=4, max_k=4, seed=seed).labels
    assert np.flatnonzero(labels == 3).tolist() == list(range(15))


def test_labels_do_not_depend_on_max_k():
    values = np.random.default_rng(0).normal(size=(300, 3))
    assert (
        cluster_unscaled(values, "kmeans", k=5, max_k=5).labels
        == cluster_unscaled(values, "kmeans", k=5, max_k=9).labels
    ).all()


def test_kmedians_centres_are_medians():
    values = np.vstack([make_blobs([101, 51], 3, random_state=0)[0], [[60, 0, 0], [0, 60, 0]]])
    result = cluster_unscaled(values, "kmedians", k=2)
    for raw_label, centre in enumerate(result._model["state"]["centres"]):
        members = order_columns(result._model, values)[
            result.labels == result._model["state"]["numbers"][raw_label]
        ]
        np.testing.assert_allclose(centre, np.quantile(members, 0.5, axis=0, method="inverted_cdf"))
    assert result.sizes.min() >= 51


def test_kprototypes_centres_hold_the_mean_and_the_commonest_level():
    table = pd.DataFrame({"size": [0.5, 1, 2, 1.5, 20, 21, 22], "kind": [*"aabc", *"cca"]})
    result = coterie.cluster(
        table, "kprototypes", k=2, scale="none", roles={"size": "number", "kind": "category"}
    )
    centres = result._model["state"]["centres"][np.argsort(result._model["state"]["numbers"][:2])]
    centres = centres[:, np.argsort(order_columns(result._model, np.arange(4)[None])[0])]
    assert centres[:, 0].tolist() == [1.25, 21]
    assert (centres[:, 1:] == result._features.values[[0, 4], 1:]).all()


@pytest.mark.parametrize(
    ("shape", "theirs"), [("full",) * 2, ("tied",) * 2, ("diagonal", "diag"), ("spherical",) * 2]
)
def test_the_mixture_matches_scikit_learns(shape, theirs):
    values = make_blobs(3000, centers=[[0, 0], [6, 0], [0, 7]], random_state=0)[0] @ [[1, 0.3], [0, 0.8]]
    result = cluster_unscaled(values, "gmm", k=3, max_k=4, covariance=shape)
    reference = GaussianMixture(3, covariance_type=theirs, tol=1e-6, random_state=0).fit(values)
    criteria = result.diagnostics[0].series
    assert criteria["BIC"][2] == pytest.approx(reference.bic(values), abs=2)
    assert criteria["AIC"][2] == pytest.approx(reference.aic(values), abs=2)
    assert np.abs(np.sort(result.probabilities) - np.sort(reference.predict_proba(values))).mean() < 1e-3
    assert (result.probabilities.argmax(axis=1) == result.labels).all()


def test_an_unconverged_fit_adds_a_notice(monkeypatch):
    monkeypatch.setattr(mixture, "MAX_ITERATIONS", 2)
    result = cluster_unscaled(np.random.default_rng(77).exponential(size=(200, 2)), "gmm", k=3, max_k=3)
    assert "not-converged" in [notice.code for notice in result.notices]


def run_reference_genie(values, threshold, k):
    tree = minimum_spanning_tree(cdist(values, values)).tocoo()
    edges = [(tree.row[edge], tree.col[edge]) for edge in np.argsort(tree.data)]
    labels = np.arange(len(values))
    while len(sizes := np.unique(labels, return_counts=True)[1]) > k:
        gini = np.abs(sizes - sizes[:, None]).sum() / 2 / ((len(sizes) - 1) * sizes.sum())
        smallest = np.bincount(labels)[labels] == sizes.min()
        edge = next(edge for edge in edges if gini <= threshold or smallest[list(edge)].any())
        edges.remove(edge)
        labels[labels == labels[edge[0]]] = labels[edge[1]]
    return labels


@pytest.mark.parametrize(("seed", "gini"), list(enumerate([0.1, 0.3, 0.3, 0.5, 1.0])))
def test_genie_equals_its_definition(seed, gini):
    values = np.random.default_rng(seed).standard_t(4, (200, 2))
    for k in (2, 6):
        labels = cluster_unscaled(values, "genie", k=k, gini=gini).labels
        assert adjusted_rand_score(labels, run_reference_genie(values, gini, k)) == 1


@pytest.mark.parametrize("rows", [300, 1500, 12_000])
@pytest.mark.parametrize("method", ["spectral", "genie"])
def test_graph_methods_separate_the_moons_at_any_size(method, rows):
    values, truth = make_moons(rows, noise=0.05, random_state=0)
    result = cluster_unscaled(values, method, k=2)
    assert adjusted_rand_score(truth, result.labels) > 0.99
    assert ("sampled" in [notice.code for notice in result.notices]) == (rows > 10_000)
    assert (predict_clusters(result._model, values) == result.labels).all()


@pytest.mark.parametrize("count", [3, 8, 12])
def test_lanczos_finds_a_zero_eigenvalue_for_each_component(monkeypatch, count):
    monkeypatch.setattr(affinity, "MAX_FACTORISATION_COST", 0)
    points = build_points(make_blobs(600, 10, centers=8, random_state=0)[0], "euclidean")
    weights = affinity.compute_affinities(find_neighbours(points, 10), 10)
    matrix = laplacian(weights.toarray(), normed=True)
    eigenvalues, vectors = affinity.compute_laplacian_eigenpairs(weights, count)
    assert eigenvalues == pytest.approx(np.linalg.eigvalsh(matrix)[:count], abs=1e-9)
    assert matrix @ vectors == pytest.approx(vectors * eigenvalues, abs=1e-8)
    assert vectors.T @ vectors == pytest.approx(np.eye(count), abs=1e-8)


def test_factorising_takes_over_where_lanczos_does_not_converge(monkeypatch):
    """Weakly joined parts give nearly equal eigenvalues."""
    monkeypatch.setattr(affinity, "MAX_RESTARTS", 1)
    monkeypatch.setattr(affinity, "MAX_COST_PER_ROW_PAIR", 0)
    rng, parts = np.random.default_rng(0), np.arange(500) // 10
    links = (rng.random((500, 500)) < 0.001) * 10 ** rng.uniform(-6, -2, (500, 500))
    weights = np.triu(np.where(parts[:, None] == parts, rng.random((500, 500)), links), 1)
    weights += weights.T
    eigenvalues = affinity.compute_laplacian_eigenpairs(csr_array(weights), 4)[0]
    assert eigenvalues == pytest.approx(np.linalg.eigvalsh(laplacian(weights, normed=True))[:4], abs=1e-12)


@pytest.mark.parametrize("work", [0, np.inf])
def test_both_eigensolvers_find_every_separate_group(monkeypatch, work):
    monkeypatch.setattr(affinity, "MAX_FACTORISATION_COST", work)
    values, truth = make_blobs(1200, 10, centers=12, random_state=int(work > 0))
    result = cluster_unscaled(values, "spectral")
    assert adjusted_rand_score(truth, result.labels) == 1
