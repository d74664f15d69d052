"""Two scores of separation: the silhouette, for round clusters, and the conductance, for any shape."""

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.evaluation.boundaries import WeightedGraph
from coterie.kernels.affinity import compute_affinities, compute_laplacian_eigenpairs, discretise_embedding
from coterie.kernels.neighbours import find_neighbours
from coterie.kernels.points import build_points
from coterie.kernels.sampling import Sample
from coterie.kernels.silhouette import compute_silhouettes

NEIGHBOURS, KMEANS_STARTS = 10, 3
# With few rows a cluster in many columns, Ward's linkage finds better partitions than k-means does.
MAX_WARD_ROWS = 500
# A smaller part of a cluster is a few outlying rows, not a fragment.
MIN_FRAGMENT_SHARE = 0.15
# The edges across a gap weigh at most this fraction of one row's edges.
MAX_GAP_WEIGHT = 0.25


class SeparationScorer:
    """Scores labellings of rows, which are jittered so that duplicates are each other's neighbours."""

    def __init__(self, values: Floats, metric: str, rng: np.random.Generator) -> None:
        values = values - values.mean(axis=0)
        self._points = build_points(values / (values.std() or 1) + rng.normal(0, 1e-6, values.shape), metric)
        self._weights = compute_affinities(
            find_neighbours(self._points, NEIGHBOURS), max(1, min(NEIGHBOURS, len(values) // 6))
        )

    def score_clusters(self, labels: Ints) -> tuple[Floats, Floats]:
        """Return each cluster's mean silhouette and its conductance. `labels` are consecutive from 0."""
        edges = self._weights.tocoo()
        sources = labels[edges.row]
        cut_weights = np.bincount(sources, edges.data * (sources != labels[edges.col]))
        silhouettes = np.bincount(labels, self._compute_silhouettes([labels])[0]) / np.bincount(labels)
        return silhouettes, cut_weights / np.bincount(sources, edges.data)

    def compute_centres(self, labels: Ints) -> Floats:
        members = labels == np.arange(labels.max() + 1)[:, None]
        return members @ self._points.values / members.sum(axis=1, keepdims=True)

    def score_best_partition(
        self, k: int, centres: Floats | None, rng: np.random.Generator
    ) -> tuple[float, float]:
        """Return the highest silhouette and lowest conductance that the plain methods reach.

        One more run starts from `centres`, the tested clusters'. Discrete columns give many local optima, and
        random starts would miss the one that a method has found.
        """
        from scipy.cluster.hierarchy import fcluster, ward

        from coterie.kernels.lloyd import run_lloyd, seed_centres
        from coterie.kernels.tiles import TiledRows

        rows = TiledRows(self._points.values)
        runs = [
            run_lloyd(rows, seed_centres(rows, rows.values[:0], k, rng), 1e-4) for _ in range(KMEANS_STARTS)
        ]
        kmeans_labels = min(runs, key=lambda run: run.cost).assignment.labels
        spectral_labels = discretise_embedding(compute_laplacian_eigenpairs(self._weights, k)[1])
        labellings = [kmeans_labels, spectral_labels]
        if len(self._points) <= MAX_WARD_ROWS:
            labellings.append(fcluster(ward(self._points.values), k, "maxclust"))
        if centres is not None:
            labellings.append(run_lloyd(rows, centres, 1e-4).assignment.labels)
        labellings = [np.unique(labels, return_inverse=True)[1] for labels in labellings]
        silhouette = max(float(scores.mean()) for scores in self._compute_silhouettes(labellings))
        return silhouette, min(map(WeightedGraph(self._weights).compute_conductance, labellings))

    def is_fragmented(self, is_member: Bools) -> bool:
        """Return whether a cut through the cluster is a gap, and no heavier than the cut around it.

        The cuts are those of a sweep along the Fiedler vector (Shi and Malik 2000).
        """
        from scipy.sparse import diags_array

        size = int(is_member.sum())
        if size < 2 * NEIGHBOURS:
            return False
        member_weights = self._weights[is_member]
        # Self-loops stand in for the edges that leave the cluster, so that every degree stays positive.
        outer_weights = member_weights @ ~is_member
        inner = member_weights[:, is_member] + diags_array(outer_weights)
        vectors = compute_laplacian_eigenpairs(inner, 2)[1] / np.sqrt(inner.sum(axis=1))[:, None]
        ranks, edges = np.argsort(np.argsort(vectors[:, vectors.std(axis=0).argmax()])), inner.tocoo()
        signed_weights = edges.data * np.sign(ranks[edges.col] - ranks[edges.row])
        cuts = np.bincount(ranks[edges.row], signed_weights, size).cumsum()
        margin = max(NEIGHBOURS // 2, int(MIN_FRAGMENT_SHARE * size))
        return bool(
            cuts[margin:-margin].min() <= min(outer_weights.sum(), MAX_GAP_WEIGHT * inner.sum() / size) + 1e-9
        )

    def _compute_silhouettes(self, labellings: list[Ints]) -> list[Floats]:
        all_rows = Sample(np.arange(len(self._points)), np.ones(len(self._points)))
        return [np.nan_to_num(scores) for scores in compute_silhouettes(self._points, all_rows, labellings)]
