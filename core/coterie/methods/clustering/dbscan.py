"""DBSCAN (Ester, Kriegel, Sander and Xu 1996), as a cut of the mutual-reachability spanning tree.

Core rows are connected at eps exactly when the tree connects them by edges no longer than eps. A row that is
not core has fewer than `min_samples` rows within eps, so its stored neighbours include all of them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Bools, Floats, Ints, State
from coterie.diagnostics import Curves, Diagnostic
from coterie.engine.declarations import Param, Range, Settings
from coterie.engine.tasks import Task
from coterie.kernels.hierarchy import Hierarchy, build_hierarchy
from coterie.kernels.knee import find_knee
from coterie.kernels.neighbours import build_neighbours_task
from coterie.kernels.points import Points
from coterie.messages import format_number
from coterie.methods.clustering.base import NOISE, Partition, build_landmark_model, build_partition
from coterie.methods.clustering.colours import colour_by_rank, rank_representatives
from coterie.methods.clustering.density import MIN_SAMPLES, DensityClusterer

EPS = Param(
    "eps",
    "Neighbourhood radius (eps)",
    float,
    None,
    "Rows this close are neighbours: in prepared units, or in metres under haversine distance. Left out, "
    "the data suggest it.",
    low=0,
    post_fit=True,
    main=True,
)

SWEEP_STEPS = 80
# For suggesting eps, a cluster counts once it holds this share of the rows.
MIN_CLUSTER_SHARE = 0.02


class DBSCAN(DensityClusterer):
    id = "dbscan"
    title = "DBSCAN"
    summary = "Dense groups of any shape; rows in sparse places are noise."
    cost = "One neighbour search; memory is linear in rows at any eps."
    position = 20
    params = (EPS, MIN_SAMPLES)
    row_arrays = ("landmarks", "contested")

    def plan_inputs(self, points: Task[Points], settings: Settings) -> dict[str, Task[Any]]:
        return {
            **super().plan_inputs(points, settings),
            "graph": build_neighbours_task(points, settings["min_samples"] - 1),
        }

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        tree, graph, width = inputs["tree"], inputs["graph"], max(1, settings["min_samples"] - 2)
        hierarchy = build_hierarchy(tree.ends, tree.lengths, points.counts)
        neighbour_indices, distances = graph.indices[:, :width].copy(), graph.get_distances(width)
        joins_at = np.minimum(tree.core, np.maximum(distances, tree.core[neighbour_indices]).min(axis=1))
        state = {"core": tree.core, "near": neighbour_indices, "distances": distances, "joins_at": joins_at}
        state |= {"exact": tree.exact, "seniority": rank_representatives(hierarchy), **vars(hierarchy)}
        state["k_distances"] = np.percentile(np.repeat(tree.core, points.counts), np.linspace(0, 100, 401))
        positive = np.concatenate([tree.core[tree.core > 0], tree.lengths[tree.lengths > 0]])
        if not len(positive):
            positive = np.ones(1)
        sweep = np.geomspace(0.8 * np.percentile(positive, 1), 1.1 * positive.max(), SWEEP_STEPS)
        sizes = [self.cut_partition(points, state, {"eps": eps}).sizes for eps in sweep]
        min_size = max(settings["min_samples"], MIN_CLUSTER_SHARE * points.rows)
        state["sweep"] = sweep
        state["sweep_clusters"] = np.array([len(cluster_sizes) for cluster_sizes in sizes])
        state["sweep_noise"] = np.array([1 - cluster_sizes.sum() / points.rows for cluster_sizes in sizes])
        state["sweep_sizeable"] = np.array(
            [np.count_nonzero(cluster_sizes >= min_size) for cluster_sizes in sizes]
        )
        state["sweep_covered"] = np.array(
            [cluster_sizes[cluster_sizes >= min_size].sum() / points.rows for cluster_sizes in sizes]
        )
        return state

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        """Suggest the knee of the k-distance plot, clipped to the most persistent clustering of most rows."""
        sweep, cluster_counts = fit["sweep"], fit["sweep_sizeable"]
        knee_eps = max(fit["k_distances"][find_knee(fit["k_distances"][:-2])], sweep[0])
        run_ids = np.cumsum(np.diff(cluster_counts, prepend=cluster_counts[0]) != 0)
        scores = np.where((cluster_counts > 1) & (fit["sweep_covered"] > 0.5), fit["sweep_covered"] ** 2, 0)
        eps, reason = knee_eps, "is where the k-distance plot bends upwards"
        if scores.any():
            best_run = np.flatnonzero((run_ids == np.bincount(run_ids, scores).argmax()) & (scores > 0))
            best_covered = best_run[scores[best_run] >= 0.9 * scores[best_run].max()]
            eps = np.clip(knee_eps, sweep[best_covered[len(best_covered) // 2]], sweep[best_covered[-1]])
            n_clusters = cluster_counts[best_run[0]]
            reason = f"lies in the widest span of eps that keeps the same {n_clusters} main clusters"
        eps, unit = float(f"{eps:.3g}"), " m" if points.metric == "haversine" else ""
        return {
            "eps": Range(
                min(sweep[0], eps), max(sweep[-1], eps), eps, f"eps = {format_number(eps)}{unit} {reason}."
            )
        }

    def cut_partition(self, points: Points, fit: State, settings: Settings) -> Partition:
        eps, hierarchy = settings["eps"], Hierarchy.from_state(fit)
        components, starts = hierarchy.cut_tree(hierarchy.count_merges_up_to(eps))
        representatives = hierarchy.order[starts]
        is_cluster = fit["core"][representatives] <= eps
        labels = np.where(is_cluster, np.cumsum(is_cluster, dtype=np.int32) - 1, NOISE)[components]
        border, neighbour_indices, can_join = _find_border_points(fit, eps)
        labels[border] = labels[neighbour_indices[np.arange(len(border)), can_join.argmax(axis=1)]]
        return build_partition(
            labels, points.counts, colour_by_rank(fit["seniority"][representatives[is_cluster]])
        )

    def build_model(self, points: Points, fit: State, settings: Settings, partition: Partition) -> State:
        """Return the core rows, and the border rows within eps of two clusters, with their fitted labels."""
        eps, labels = settings["eps"], partition.labels
        is_core = fit["core"] <= eps
        border, neighbour_indices, can_join = _find_border_points(fit, eps)
        ambiguous = border[(can_join & (labels[neighbour_indices] != labels[border, None])).any(axis=1)]
        model = build_landmark_model(points.values[is_core], labels[is_core], points.metric, eps)
        return model | {"contested": points.values[ambiguous], "contested_labels": labels[ambiguous]}

    def predict(self, model: State, values: Floats) -> Ints:
        ambiguous = build_landmark_model(model["contested"], model["contested_labels"], model["metric"], 0.0)
        stored_labels = super().predict(ambiguous, values)
        return np.where(stored_labels == NOISE, super().predict(model, values), stored_labels)

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        unit = " (m)" if points.metric == "haversine" else ""
        k_distance = Curves(
            "k-distance",
            "Rows under the line are dense enough to be cores. A good eps is often near the bend.",
            "Rows, densest first (%)",
            f"Distance that reaches {settings['min_samples']} rows{unit}",
            np.linspace(0, 100, len(fit["k_distances"])),
            {"Distance": fit["k_distances"]},
            y_marks={"eps": settings["eps"]},
        )
        sweep = Curves(
            "Across eps",
            "Look for a stretch where the number of clusters holds steady and little is noise.",
            f"eps{unit}",
            "Clusters",
            fit["sweep"],
            {"Clusters": fit["sweep_clusters"], "Noise (%)": 100 * fit["sweep_noise"]},
            {"current": settings["eps"]},
            log_x=True,
            right_axis="Noise (%)",
        )
        return [k_distance, sweep]


def _find_border_points(fit: State, eps: float) -> tuple[Ints, Ints, Bools]:
    """Return the border points, their sorted neighbours, and which of those are core points within `eps`."""
    is_core = fit["core"] <= eps
    border = np.flatnonzero((fit["joins_at"] <= eps) & ~is_core)
    neighbour_indices = fit["near"][border]
    return border, neighbour_indices, is_core[neighbour_indices] & (fit["distances"][border] <= eps)
