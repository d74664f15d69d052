"""HDBSCAN's outlier scores, GLOSH (Campello, Moulavi, Zimek and Sander 2015), on the shared tree."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import Task
from coterie.kernels.neighbours import APPROXIMATE, find_nearest
from coterie.kernels.points import Points
from coterie.kernels.spanning_tree import SpanningTree, build_spanning_tree_task
from coterie.messages import Notice
from coterie.methods.anomaly.base import MATCH_TOLERANCE, Detector
from coterie.methods.anomaly.detectors.knn import MIN_GRID_STEPS
from coterie.methods.anomaly.threshold import estimate_threshold
from coterie.methods.clustering.density import MIN_SAMPLES, suggest_min_samples


def build_row_linkage(points: Points, tree: SpanningTree) -> Floats:
    """Return a SciPy linkage whose leaves are the points, then their duplicates, which add to sizes."""
    from coterie.kernels.condense import link_nodes

    originals = np.repeat(np.arange(len(points)), points.counts - 1)
    duplicate_edges = np.column_stack([originals, np.arange(len(points), points.rows), tree.core[originals]])
    edges = np.vstack([duplicate_edges, np.column_stack([tree.ends, tree.lengths])])
    edges[:, 2] = np.maximum(edges[:, 2], tree.min_distance)
    edges = edges[np.argsort(edges[:, 2], kind="stable")]
    parent, sizes = np.empty(2 * points.rows - 1, np.int64), np.repeat([1, 0], [points.rows, len(edges)])
    link_nodes(edges[:, :2].astype(np.int64), parent, sizes)
    children = np.argsort(parent[:-1], kind="stable").reshape(-1, 2)
    return np.column_stack([children, edges[:, 2], sizes[points.rows :]])


class GLOSH(Detector):
    id = "hdbscan"
    title = "HDBSCAN outlier score"
    summary = "Rows in a much sparser place than the heart of their nearest dense group."
    cost = "One neighbour search and a spanning tree, both shared. The model holds every distinct row."
    position = 100
    row_arrays = ("rows",)
    params = (MIN_SAMPLES,)
    uses_graph = True
    is_fast = False

    def plan_inputs(
        self, points_task: Task[Points], points: Points, settings: Settings
    ) -> dict[str, Task[Any]]:
        min_samples = min(settings["min_samples"] or suggest_min_samples(points.rows), points.rows)
        return {"tree": build_spanning_tree_task(points_task, min_samples)}

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from hdbscan._hdbscan_tree import condense_tree

        tree = inputs["tree"]
        condensed = condense_tree(build_row_linkage(points, tree), max(2, round(points.rows**0.5)))
        parents, children, densities = (condensed[name] for name in ("parent", "child", "lambda_val"))
        peaks = np.zeros(parents.max() + 1)
        np.maximum.at(peaks, parents, densities)
        # A cluster is numbered after its parent, so reverse order propagates each peak to the root.
        for edge in sorted(np.flatnonzero(children >= points.rows), key=lambda edge: -children[edge]):
            peaks[parents[edge]] = max(peaks[parents[edge]], peaks[children[edge]])
        point_edges = np.flatnonzero(children < len(points))
        point_edges = point_edges[np.argsort(children[point_edges])]
        radii = {"radii": 1 / densities[point_edges], "hearts": 1 / peaks[parents[point_edges]]}
        return radii | {"rows": points.values, "metric": points.metric, "exact": tree.exact}

    def score_rows(self, model: State, values: Floats) -> Floats:
        """Assign each row to its nearest row's cluster, at that row's radius or their distance if larger."""
        indices, distances = (
            column[:, 0] for column in find_nearest(model["rows"], values, 1, model["metric"])
        )
        radii = np.maximum(model["radii"][indices], np.where(distances > MATCH_TOLERANCE, distances, 0))
        return 1 - model["hearts"][indices] / radii

    def score_training_points(self, model: State, points: Points) -> tuple[Floats, float]:
        """Scores saturate near 1, so the threshold is computed on the underlying ratio of distances."""
        ratios = model["hearts"] / model["radii"]
        # Duplicates all lie at a cluster's density peak. At full weight they would flatten the tail.
        damped_counts = np.sqrt(points.counts).astype(np.int64)
        threshold = max(
            estimate_threshold(np.repeat(1 / ratios, counts)) for counts in (points.counts, damped_counts)
        )
        if 2 * len(points) < points.rows:
            # A density peak of duplicates has a radius of half a grid step.
            threshold = max(threshold, 2 * MIN_GRID_STEPS)
        return 1 - ratios, 1 - 1 / threshold

    def list_notices(self, model: State, row_count: int) -> list[Notice]:
        return [] if model["exact"] else [APPROXIMATE]
