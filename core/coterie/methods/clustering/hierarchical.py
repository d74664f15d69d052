"""Agglomerative clustering with Ward, average, complete or single linkage. Heights are SciPy's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.diagnostics import Dendrogram, Diagnostic
from coterie.engine.declarations import Param, Range, Settings
from coterie.engine.tasks import Task
from coterie.kernels.hierarchy import Hierarchy, build_hierarchy
from coterie.kernels.neighbours import APPROXIMATE
from coterie.kernels.points import Points
from coterie.kernels.spanning_tree import build_spanning_tree_task
from coterie.messages import InputError, Notice
from coterie.methods.clustering.base import K, Partition, build_landmark_model
from coterie.methods.clustering.colours import colour_by_split_order
from coterie.methods.clustering.spaces import SPACE
from coterie.methods.clustering.tree_cuts import MAX_SLIDER_K, TreeClusterer

LINKAGE = Param(
    "linkage",
    "Linkage",
    str,
    "ward",
    "What merges next: the least added spread (ward), or the nearest by average, farthest or nearest rows.",
    choices=("ward", "average", "complete", "single"),
    main=True,
)
HEIGHT = Param(
    "height",
    "Cut height",
    float,
    None,
    "Cut the tree at this height instead of at a number of clusters.",
    low=0,
    post_fit=True,
    main=True,
    replaces="k",
)

# Ward needs no distance matrix; it is exact while rows x rows x dimensions stays under this (50k x 10).
MAX_CENTROID_COST = 2.5e10
# A distance matrix of this many rows takes 0.5 GB. It also beats centroids on wide tables.
MAX_MATRIX_ROWS, MIN_MATRIX_DIMS = 8000, 32
N_MICRO_CLUSTERS = 2000
MAX_PLOTTED_LEAVES = 60


class Hierarchical(TreeClusterer):
    id = "hierarchical"
    title = "Hierarchical"
    summary = "A tree of groups within groups, to cut at any level."
    cost = (
        f"Exact to 50,000 x 10 (Ward), {MAX_MATRIX_ROWS:,} rows (average, complete) or any size (single); "
        f"past that, built on about {N_MICRO_CLUSTERS:,} micro-clusters."
    )
    position = 40
    params = (LINKAGE, K, HEIGHT, SPACE)
    metrics = ("euclidean", "manhattan", "cosine")

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        if settings["linkage"] == "ward" and points.metric == "manhattan":
            raise InputError("Ward linkage has no Manhattan form. Choose another linkage.", "metric")
        return super().resolve_fit_settings(points, settings)

    def plan_inputs(self, points: Task[Points], settings: Settings) -> dict[str, Task[Any]]:
        return {"tree": build_spanning_tree_task(points, 1)} if settings["linkage"] == "single" else {}

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.kernels.linkage import compute_linkage
        from coterie.kernels.micro_clusters import build_micro_clusters

        size, dims = points.values.shape
        leaf_points = points
        leaves: Ints = np.arange(size)
        state: State = {}
        if tree := inputs.get("tree"):
            ends, heights, state["exact"] = tree.ends, tree.lengths, tree.exact
        else:
            by_centroids = settings["linkage"] == "ward" and size * size * dims <= MAX_CENTROID_COST
            if size > MAX_MATRIX_ROWS and not by_centroids:
                leaf_points, leaves = build_micro_clusters(points, N_MICRO_CLUSTERS, settings["seed"])
                state["micro_centres"] = leaf_points.values
            by_centroids &= size > MAX_MATRIX_ROWS or dims < MIN_MATRIX_DIMS
            ends, heights = compute_linkage(leaf_points, settings["linkage"], by_centroids)
        hierarchy = build_hierarchy(ends, heights, leaf_points.counts)
        state["rows_before"] = np.concatenate([[0], np.cumsum(leaf_points.counts[hierarchy.order])])
        return state | self.build_tree_state(points, hierarchy, leaves, settings["seed"])

    def count_merges(self, hierarchy: Hierarchy, settings: Settings) -> int:
        if settings["height"] is None:
            return super().count_merges(hierarchy, settings)
        return hierarchy.count_merges_up_to(settings["height"])

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        count, heights = super().compute_ranges(points, fit)["k"], fit["heights"]
        start = _compute_cut_height(heights, len(heights) + 1 - int(count.suggested))
        start = float(f"{start:.5g}")
        low = _compute_cut_height(heights, max(0, len(heights) + 1 - MAX_SLIDER_K))
        return {"k": count, "height": Range(min(low, start), 1.05 * heights[-1], start, count.reason)}

    def build_model(self, points: Points, fit: State, settings: Settings, partition: Partition) -> State:
        if "micro_centres" not in fit:
            return super().build_model(points, fit, settings, partition)
        labels = np.empty(len(fit["micro_centres"]), np.int32)
        labels[fit["leaves"]] = partition.labels
        return build_landmark_model(fit["micro_centres"], labels, points.metric)

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        hierarchy = Hierarchy.from_state(fit)
        n_merges = self.count_merges(hierarchy, settings)
        height = (
            _compute_cut_height(hierarchy.heights, n_merges)
            if settings["height"] is None
            else settings["height"]
        )
        tree = _build_dendrogram(hierarchy, fit["rows_before"], n_merges, height)
        return [tree, *super().build_diagnostics(points, fit, settings, partition)]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        if "micro_centres" in fit:
            text = (
                "The table is too long for an exact tree, so the tree joins "
                f"{len(fit['micro_centres']):,} micro-clusters of similar rows. Every row is in one."
            )
            return [Notice(text, "micro-clusters")]
        return [] if fit.get("exact", True) else [APPROXIMATE]


def _compute_cut_height(heights: Floats, n_merges: int) -> float:
    """Return a height above the first `n_merges` merges and below the rest."""
    below = heights[n_merges - 1] if n_merges else 0.0
    return float(below + (heights[n_merges] if n_merges < len(heights) else 1.1 * below)) / 2


def _build_dendrogram(hierarchy: Hierarchy, rows_before: Ints, n_merges: int, height: float) -> Dendrogram:
    """Build the top of the tree. A branch spans leaves `first` to `last`; its apex is `apexes[first]`."""
    n_collapsed = max(0, len(hierarchy.order) - MAX_PLOTTED_LEAVES)
    starts, cut_starts = hierarchy.cut_tree(n_collapsed)[1], hierarchy.cut_tree(n_merges)[1]
    colours = colour_by_split_order(hierarchy, cut_starts)[np.searchsorted(cut_starts, starts, "right") - 1]
    joined_by = hierarchy.merge_after[starts[1:] - 1]
    apexes = [(float(leaf), 0.0) for leaf in range(len(starts))]
    first_of, last_of = list(range(len(starts))), list(range(len(starts)))
    xs, ys, link_colours = [], [], []
    for boundary in np.argsort(joined_by):
        first, last, top = first_of[boundary], last_of[boundary + 1], hierarchy.heights[joined_by[boundary]]
        (left_x, left_y), (right_x, right_y) = apexes[first], apexes[boundary + 1]
        xs.append([left_x, left_x, right_x, right_x])
        ys.append([left_y, top, top, right_y])
        link_colours.append(colours[first] if joined_by[boundary] < n_merges else -1)
        apexes[first], last_of[first], first_of[last] = ((left_x + right_x) / 2, top), last, first
    return Dendrogram(
        "Dendrogram",
        "Branches join at the height of their difference. The dotted line cuts the tree into clusters.",
        "Branches (hover for their rows)" if n_collapsed else "Distinct rows",
        "Height",
        np.array(xs),
        np.array(ys),
        np.array(link_colours),
        np.diff(rows_before[[*starts, -1]]),
        colours,
        height,
    )
