"""The shared-nearest-neighbour graph, and its communities by the Leiden algorithm (Traag and others 2019)."""

from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Ints
from coterie.kernels.neighbours import Neighbours

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BLOCK_CELLS = 500_000
DEFAULT_NEIGHBOURS = 15
# A neighbourhood larger than a cluster hides it, so a small table's rows get fewer neighbours.
ROWS_PER_NEIGHBOUR, MIN_NEIGHBOURS = 8, 3
ITERATIONS = 1


def build_shared_neighbour_graph(graph: Neighbours, counts: Ints, k: int = DEFAULT_NEIGHBOURS) -> csr_array:
    """Return the symmetric `k`-neighbour graph, weighted by the Jaccard index of the two neighbourhoods.

    A neighbourhood includes its own point. Each weight is multiplied by the geometric mean of the two
    `counts`.
    """
    from scipy.sparse import csr_array

    neighbour_indices = graph.indices[:, : min(k, max(MIN_NEIGHBOURS, len(counts) // ROWS_PER_NEIGHBOUR))]
    size, k = neighbour_indices.shape
    neighbourhoods = np.column_stack([np.arange(size, dtype=np.int32), neighbour_indices])
    shared_counts = np.empty((size, k))
    for start in range(0, size, step := max(1, BLOCK_CELLS // k**2)):
        others = neighbourhoods[neighbour_indices[start : start + step]]
        own = np.broadcast_to(neighbourhoods[start : start + step, None], others.shape)
        merged = np.sort(np.concatenate([own, others], axis=2), axis=2)
        shared_counts[start : start + step] = (merged[..., 1:] == merged[..., :-1]).sum(axis=2)
    weights = (
        shared_counts / (2 * (k + 1) - shared_counts) * np.sqrt(counts[:, None] * counts[neighbour_indices])
    )
    directed = csr_array(
        (weights.ravel(), neighbour_indices.flatten(), np.arange(size + 1) * k), (size, size)
    )
    return directed.maximum(directed.T).tocsr()


def find_communities(weights: csr_array, resolution: float, seed: int) -> Ints:
    """Return labels, consecutive from 0, that maximise modularity. The library ignores self-loops."""
    from graspologic_native import leiden_csr

    size = weights.shape[0]
    _, community_by_node = leiden_csr(
        weights.indptr.astype(np.int64),
        weights.indices.astype(np.int32),
        weights.data.astype(np.float64),
        size,
        resolution,
        iterations=ITERATIONS,
        seed=seed,
    )
    return np.unique([community_by_node[node] for node in range(size)], return_inverse=True)[1]


def compute_modularity(weights: csr_array, labels: Ints) -> float:
    """Return the share of the edge weight inside clusters, minus its expectation (Newman and Girvan 2004)."""
    source_labels = np.repeat(labels, np.diff(weights.indptr))
    volumes = np.bincount(source_labels, weights.data)
    internal = weights.data @ (source_labels == labels[weights.indices])
    return float(internal / volumes.sum() - ((volumes / volumes.sum()) ** 2).sum())


def contract_graph(weights: csr_array, labels: Ints) -> csr_array:
    """Return a graph with the nodes 2i and 2i + 1 for label i, in which partitions keep their modularity.

    The edge between the two nodes holds the label's internal weight, in place of a self-loop.
    """
    from scipy.sparse import csr_array, diags_array, kron

    members = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    contracted = members @ weights @ members.T
    internal = diags_array(contracted.diagonal())
    paired = (
        kron(contracted - internal, np.full((2, 2), 0.25)) + kron(internal, (1 - np.eye(2)) / 2)
    ).tocsr()
    paired.eliminate_zeros()
    return paired.maximum(paired.T).tocsr()
