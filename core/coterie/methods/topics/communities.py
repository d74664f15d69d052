"""Leiden communities of the plain neighbour graph of texts, at the resolution that is most reproducible."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.diagnostics import Curves, Diagnostic
from coterie.engine.declarations import Range, Settings
from coterie.engine.tasks import Task, report_progress
from coterie.engine.threads import map_chunks, parallel_map
from coterie.kernels.communities import (
    MIN_NEIGHBOURS,
    ROWS_PER_NEIGHBOUR,
    compute_modularity,
    find_communities,
)
from coterie.kernels.landmarks import build_landmarks_task
from coterie.kernels.points import Points
from coterie.messages import format_number
from coterie.methods.clustering.base import Clusterer, Partition, build_partition
from coterie.methods.clustering.kmeans import KMeans
from coterie.methods.clustering.landmarks import LandmarkClusterer
from coterie.methods.clustering.leiden import RESOLUTION

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NEIGHBOUR_COUNT = 30
RESOLUTIONS = (0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8)
BLOCK_CELLS = 4_000_000


class TopicCommunities(LandmarkClusterer):
    # Its saved model is that of the clustering method with this id.
    id = "leiden"
    title = "Leiden"
    summary = "Groups of texts that are one another's nearest neighbours. It finds the number of topics."
    params = (replace(RESOLUTION, label="Detail", help="Higher gives more and narrower topics."),)

    def plan_inputs(self, points: Task[Points], settings: Settings) -> dict[str, Task[Any]]:
        return {"landmarks": build_landmarks_task(points, settings["points"], settings["seed"])}

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from sklearn.metrics import adjusted_rand_score

        landmarks, seed = inputs["landmarks"].values, settings["seed"]
        neighbours = find_text_neighbours(landmarks)
        graph = build_graph(neighbours)
        # Alternate neighbours give two graphs that share no list of edges.
        halves = [build_graph(neighbours[:, start::2]) for start in (0, min(1, neighbours.shape[1] - 1))]
        partitions, agreement = [], []
        for index, resolution in enumerate(RESOLUTIONS):
            report_progress(index / len(RESOLUTIONS))
            jobs = [(links, resolution, seed + offset) for offset, links in enumerate([graph, *halves])]
            found = parallel_map(lambda job: find_communities(*job), jobs)
            partitions.append(found[0])
            agreement.append(np.mean([adjusted_rand_score(*pair) for pair in combinations(found, 2)]))
        is_sampled = len(landmarks) < len(points)
        return {
            "landmarks": landmarks,
            "neighbours": neighbours,
            "leaves": find_most_similar(landmarks, points.values, 1)[:, 0]
            if is_sampled
            else np.arange(len(points)),
            "agreement": np.array(agreement),
            "modularity": np.array([compute_modularity(graph, labels) for labels in partitions]),
            "partitions": np.array(partitions, np.int32),
        }

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        # Agreement alone would favour a few large groups, which any two halves of the links find.
        agreement, modularity = fit["agreement"], fit["modularity"]
        # A substantial partition that every graph gives exactly outranks any finer one.
        is_exact = (agreement == 1) & (modularity > modularity.max() / 2)
        best = RESOLUTIONS[(is_exact if is_exact.any() else agreement * modularity).argmax()]
        reason = f"Detail {format_number(best)} gives the best balance of distinct and reproducible topics."
        return {RESOLUTION.name: Range(0.1, 20, best, reason)}

    def list_trial_values(self, interval: Range, is_integer: bool) -> Sequence[float]:
        return RESOLUTIONS

    def cut_partition(self, points: Points, fit: State, settings: Settings) -> Partition:
        if (resolution := settings[RESOLUTION.name]) in RESOLUTIONS:
            labels = fit["partitions"][RESOLUTIONS.index(resolution)]
        else:
            labels = find_communities(build_graph(fit["neighbours"]), resolution, settings["seed"])
        sizes = np.bincount(labels[fit["leaves"]], points.counts, labels.max() + 1)
        return build_partition(
            labels[fit["leaves"]], points.counts, np.argsort(np.argsort(-sizes, kind="stable"))
        )

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        return [
            Curves(
                "Agreement by detail",
                "How alike the topics are when found from all links between texts, and from either half.",
                "Detail",
                "Adjusted Rand index",
                np.array(RESOLUTIONS),
                {"Agreement": fit["agreement"], "Modularity": fit["modularity"]},
                {"current": settings[RESOLUTION.name]},
            )
        ]


def get_topic_methods() -> dict[str, Clusterer]:
    return {method.id: method for method in (TopicCommunities(), KMeans())}


def find_most_similar(reference: Floats, queries: Floats, count: int) -> Ints:
    """Return the indices of each query's `count` most similar unit vectors, the most similar first."""
    transposed = np.ascontiguousarray(reference.T, np.float32)

    def search_block(start: int, stop: int) -> Ints:
        similarity = queries[start:stop].astype(np.float32) @ transposed
        if count == 1:
            return similarity.argmax(axis=1)[:, None]
        best = np.argpartition(similarity, -count, axis=1)[:, -count:]
        return np.take_along_axis(
            best, np.argsort(-np.take_along_axis(similarity, best, 1), 1, kind="stable"), 1
        )

    return np.vstack(map_chunks(search_block, len(queries), max(1, BLOCK_CELLS // len(reference))))


def find_text_neighbours(vectors: Floats) -> Ints:
    """Return each unit vector's nearest others. Few texts get few, or every topic would link to the rest."""
    count = min(NEIGHBOUR_COUNT, max(MIN_NEIGHBOURS, len(vectors) // ROWS_PER_NEIGHBOUR), len(vectors) - 1)
    indices = find_most_similar(vectors, vectors, count + 1)
    own_last = np.argsort(indices == np.arange(len(vectors))[:, None], axis=1, kind="stable")
    return np.take_along_axis(indices, own_last[:, :count], 1).astype(np.int32)


def build_graph(neighbours: Ints) -> csr_array:
    from scipy.sparse import csr_array

    size, count = neighbours.shape
    directed = csr_array(
        (np.ones(neighbours.size), neighbours.flatten(), np.arange(size + 1) * count), (size, size)
    )
    return directed.maximum(directed.T).tocsr()
