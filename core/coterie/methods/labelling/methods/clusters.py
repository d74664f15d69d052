"""Spreading by cluster: k-means seeded at the labelled rows (Basu, Banerjee and Mooney 2002)."""

import numpy as np

from coterie.arrays import Floats
from coterie.engine.declarations import Settings
from coterie.kernels.distances import compute_pairwise_distances
from coterie.methods.labelling.base import Spreader, SubsampleGraph

MAX_SEEDS = 300
TOLERANCE = 1e-3
# A class's score falls with this power of the distance to its nearest centre: 20% further is a quarter.
DISTANCE_EXPONENT = 8


class ClusterSpreading(Spreader):
    id = "clusters"
    title = "By cluster"
    summary = "A small cluster grows around each labelled row, and all of it takes that label."
    position = 20

    def propagate_labels(self, graph: SubsampleGraph, label_counts: Floats, settings: Settings) -> Floats:
        from coterie.kernels.lloyd import run_lloyd
        from coterie.kernels.tiles import TiledRows

        values, labelled = graph.points.values, np.flatnonzero(label_counts.any(axis=1))
        sampled = labelled[:: -(-len(labelled) // MAX_SEEDS)]
        seeds = np.union1d(sampled, label_counts.argmax(axis=0)[label_counts.any(axis=0)])
        solution = run_lloyd(TiledRows(values, graph.points.counts), values[seeds], TOLERANCE)
        # A cluster takes its majority label. Its seed breaks ties, and decides if it has no labels.
        cluster_counts = label_counts[seeds] / label_counts[seeds].sum(axis=1, keepdims=True) / 2
        np.add.at(cluster_counts, solution.assignment.labels[labelled], label_counts[labelled])
        classes, distances = (
            cluster_counts.argmax(axis=1),
            compute_pairwise_distances(values, solution.centres, "euclidean") + 1e-12,
        )
        similarity = (distances.min(axis=1, keepdims=True) / distances) ** DISTANCE_EXPONENT
        scores = np.column_stack(
            [similarity[:, classes == code].max(axis=1, initial=0) for code in range(label_counts.shape[1])]
        )
        return scores / scores.sum(axis=1, keepdims=True)
