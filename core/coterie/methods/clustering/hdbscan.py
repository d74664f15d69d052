"""HDBSCAN (Campello, Moulavi and Sander 2013), on the shared spanning tree."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import State
from coterie.diagnostics import Diagnostic, Histogram
from coterie.engine.declarations import Param, Range, Settings
from coterie.kernels.hierarchy import build_hierarchy
from coterie.kernels.points import Points
from coterie.methods.clustering.base import NOISE, Partition, build_landmark_model, build_partition
from coterie.methods.clustering.colours import colour_by_rank, rank_representatives
from coterie.methods.clustering.density import MIN_SAMPLES, DensityClusterer

MIN_CLUSTER_SIZE = Param(
    "min_cluster_size",
    "Smallest cluster (rows)",
    int,
    None,
    "Smaller groups count as noise or as part of a larger one. Left out: the square root of the rows.",
    low=2,
    post_fit=True,
    main=True,
)


class HDBSCAN(DensityClusterer):
    id = "hdbscan"
    title = "HDBSCAN"
    summary = "Dense groups of any shape, even where their densities differ; no radius to choose."
    cost = "One neighbour search; memory is linear in rows."
    position = 30
    params = (MIN_CLUSTER_SIZE, MIN_SAMPLES)

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.kernels.condense import link_nodes

        tree = inputs["tree"]
        sizes = np.pad(points.counts, (0, len(points) - 1))
        parent = np.empty(len(sizes), np.int64)
        link_nodes(tree.ends, parent, sizes)
        # A point's duplicates merge at its core distance.
        density = 1 / np.maximum(np.concatenate([tree.core, tree.lengths]), tree.min_distance)
        ranks = rank_representatives(build_hierarchy(tree.ends, tree.lengths, points.counts))
        nodes = {"parent": parent, "sizes": sizes, "density": density}
        return nodes | {"seniority": ranks, "core": tree.core, "exact": tree.exact}

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        high = max(3, points.rows // 2)
        size = max(2, round(math.sqrt(points.rows)))
        reason = f"{size:,} rows is the square root of the table's length."
        return {"min_cluster_size": Range(2, high, size, reason)}

    def cut_partition(self, points: Points, fit: State, settings: Settings) -> Partition:
        from coterie.kernels.condense import select_clusters

        labels, strength = np.empty(len(points), np.int32), np.empty(len(points))
        select_clusters(
            fit["parent"], fit["sizes"], fit["density"], settings["min_cluster_size"], labels, strength
        )
        ranks = np.full(labels.max() + 2, len(points), np.int32)
        np.minimum.at(ranks, labels, fit["seniority"])
        return build_partition(labels, points.counts, colour_by_rank(ranks[:-1]), strength)

    def build_model(self, points: Points, fit: State, settings: Settings, partition: Partition) -> State:
        """Return a landmark model whose `reach` is the largest core distance of a clustered row."""
        reach = float(fit["core"][partition.labels != NOISE].max(initial=0))
        return build_landmark_model(points.values, partition.labels, points.metric, reach or None)

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        weights = points.counts * (partition.labels != NOISE)
        counts, edges = np.histogram(np.asarray(partition.confidence), 20, (0, 1), weights=weights)
        caption = "Rows at 1 lie in the dense heart of their cluster; rows near 0 barely belong."
        return [Histogram("Membership strength", caption, "Strength", "Rows", edges, counts)]
