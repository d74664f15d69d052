import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import coterie
from coterie.methods.clustering import leiden

VALUES, TRUTH = make_blobs(600, 8, centers=6, cluster_std=3.0, random_state=0)


@pytest.fixture(scope="module")
def reference_graph():
    """The 15-neighbour graph with Jaccard weights, from scikit-learn and Python sets."""
    neighbour_indices = NearestNeighbors(n_neighbors=15).fit(VALUES).kneighbors(return_distance=False)
    sets = [{row, *indices} for row, indices in enumerate(neighbour_indices)]
    graph = np.zeros((len(VALUES), len(VALUES)))
    for row, indices in enumerate(neighbour_indices):
        for other in indices:
            graph[row, other] = graph[other, row] = len(sets[row] & sets[other]) / len(
                sets[row] | sets[other]
            )
    return graph


def compute_greedy_modularity(matrix):
    """Merge the best pair of communities while the modularity rises (Clauset, Newman and Moore 2004)."""
    modularity, gains = np.trace(matrix), matrix.copy()
    np.fill_diagonal(gains, -np.inf)
    while gains.max() > 0:
        kept, removed = np.unravel_index(gains.argmax(), gains.shape)
        modularity += 2 * gains[kept, removed]
        gains[kept] = gains[:, kept] = gains[kept] + gains[removed]
        gains[removed] = gains[:, removed] = -np.inf
    return modularity


def assert_modularity_reaches_greedy(graph, labels, resolution, tolerance):
    degrees = graph.sum(axis=1)
    matrix = (graph - resolution * np.outer(degrees, degrees) / graph.sum()) / graph.sum()
    is_same = labels[:, None] == labels
    assert matrix[is_same].sum() >= compute_greedy_modularity(matrix) - tolerance
    assert connected_components(graph * is_same)[0] == labels.max() + 1


@pytest.mark.parametrize("resolution", [0.3, 1, 4])
def test_modularity_reaches_that_of_greedy_merging(reference_graph, resolution):
    labels = coterie.cluster(VALUES, "leiden", scale="none", resolution=resolution).labels
    assert_modularity_reaches_greedy(reference_graph, labels, resolution, 1e-3)


def test_contracted_graph_keeps_the_modularity(reference_graph, monkeypatch):
    monkeypatch.setattr(leiden, "MAX_NODES", 500)
    monkeypatch.setattr(leiden, "MIN_CONTRACTION_RESOLUTION", 15)
    result = coterie.cluster(VALUES, "leiden", scale="none", resolution=1, seed=7)
    assert "micro-clusters" in {notice.code for notice in result.notices}
    assert result._runner.get(result._plan.fit.fit)["path"].shape[1] < len(VALUES) / 3
    assert_modularity_reaches_greedy(reference_graph, result.labels, 1, 0.01)


def test_higher_resolution_gives_more_clusters():
    counts = [coterie.cluster(VALUES, "leiden", resolution=value).k for value in (0.5, 3, 10)]
    assert counts[0] == 6 < counts[1] < counts[2]


@pytest.mark.parametrize("space", ["columns", "components", "whitened", "weighted"])
def test_saved_fit_on_a_sample_labels_new_rows(space, tmp_path):
    result = coterie.cluster(VALUES[:400], "leiden", max_rows=300, space=space)
    result.save(tmp_path / "saved.coterie")
    applied = coterie.load(tmp_path / "saved.coterie").apply(VALUES)
    assert (applied.labels[:400] == result.labels).all()
    assert adjusted_rand_score(TRUTH[400:], applied.labels[400:]) > 0.85
