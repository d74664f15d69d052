"""Recognising a named cluster after a refit, from a sample of its rows."""

import numpy as np

from coterie.api.clusters.grouping import Grouping
from coterie.project import ClusterSample

# The share of a cluster that a sample of this size estimates has a standard error under 0.03 near the
# threshold.
SAMPLE_SIZE = 200
MIN_JACCARD = 0.8


def sample_cluster(result: Grouping, cluster: int) -> ClusterSample:
    rows = np.flatnonzero(result.labels == cluster)
    sample = np.random.default_rng(0).choice(rows, min(len(rows), SAMPLE_SIZE), replace=False)
    return ClusterSample(result._row_ids.namespace, len(rows), result._row_ids.get_ids(np.sort(sample)))


def find_sampled_cluster(result: Grouping, sample: ClusterSample) -> int | None:
    """Return the cluster of `result` that has nearly the same rows, among those that its table has."""
    if sample.namespace != result._row_ids.namespace or not result.k:
        return None
    positions = result._row_ids.find_positions(sample.ids)
    labels = result.labels[positions[positions >= 0]]
    rows_per_id = sample.size / len(sample.ids)
    overlaps = np.bincount(labels[labels >= 0], minlength=result.k) * rows_per_id
    jaccard = overlaps / (len(labels) * rows_per_id + result.sizes - overlaps)
    return int(jaccard.argmax()) if jaccard.max() >= MIN_JACCARD else None
