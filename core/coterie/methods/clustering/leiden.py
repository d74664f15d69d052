"""Leiden communities (Traag, Waltman and van Eck 2019) of the shared-nearest-neighbour graph."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.arrays import Ints, State
from coterie.diagnostics import Curves, Diagnostic
from coterie.engine.declarations import Param, Range, Settings
from coterie.engine.tasks import Task, report_progress
from coterie.engine.threads import parallel_map
from coterie.kernels.communities import (
    DEFAULT_NEIGHBOURS,
    build_shared_neighbour_graph,
    compute_modularity,
    contract_graph,
    find_communities,
)
from coterie.kernels.landmarks import build_landmarks_task, find_nearest_landmarks
from coterie.kernels.neighbours import APPROXIMATE, build_neighbours_task
from coterie.kernels.points import Points
from coterie.kernels.sampling import build_coresets
from coterie.messages import Notice, format_number
from coterie.methods.clustering.base import Partition, build_partition
from coterie.methods.clustering.colours import inherit_colours
from coterie.methods.clustering.k_path import compute_mean_silhouettes
from coterie.methods.clustering.landmarks import LandmarkClusterer
from coterie.methods.clustering.spaces import SPACE
from coterie.methods.clustering.spectral import NEIGHBOURS

if TYPE_CHECKING:
    from scipy.sparse import csr_array

RESOLUTION = Param(
    "resolution",
    "Resolution",
    float,
    None,
    "Higher gives more and smaller clusters; 1 is plain modularity. Left out, the data suggest it.",
    low=0.001,
    high=50,
    post_fit=True,
    main=True,
)
MAX_ROWS = Param(
    "max_rows",
    "Rows to fit on",
    int,
    None,
    "Fit on a sample of this many rows; each other row joins its nearest. Left out: all rows.",
    low=100,
)

# The resolutions that every fit evaluates, in ascending order.
PATH_RESOLUTIONS = (0.03, 0.05, 0.09, 0.15, 0.25, 0.4, 0.65, 1.0, 2.0)
HIGH_RESOLUTIONS = (3.5, 6.0, 10.0)
# A larger graph is contracted once, at a resolution above any that can be set, so that a cut stays quick.
MAX_NODES, POINTS_PER_RESOLUTION, MIN_CONTRACTION_RESOLUTION = 5000, 500, 100
SILHOUETTE_ROWS = 500
MIN_MODULARITY = 0.01


class Leiden(LandmarkClusterer):
    id = "leiden"
    title = "Leiden"
    summary = (
        "Communities of rows that share their nearest neighbours: for many columns, cells and embeddings."
    )
    cost = (
        f"One neighbour search; memory is linear in rows. Past {MAX_NODES:,} rows, the slider moves small "
        "communities whole."
    )
    position = 52
    params = (RESOLUTION, replace(NEIGHBOURS, default=DEFAULT_NEIGHBOURS), MAX_ROWS, SPACE)

    def plan_inputs(self, points: Task[Points], settings: Settings) -> dict[str, Task[Any]]:
        limit = settings["max_rows"] or settings["points"]
        landmarks = build_landmarks_task(points, settings["points"], settings["seed"], limit)
        return {"landmarks": landmarks, "graph": build_neighbours_task(landmarks, settings["neighbours"])}

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        landmarks, seed = inputs["landmarks"], settings["seed"]
        size, leaves = len(landmarks), find_nearest_landmarks(points, landmarks)
        weights = build_shared_neighbour_graph(inputs["graph"], landmarks.counts, settings["neighbours"])
        nodes: Ints = np.arange(size)
        if size > MAX_NODES:
            resolution = max(MIN_CONTRACTION_RESOLUTION, size / POINTS_PER_RESOLUTION)
            communities = find_communities(weights, resolution, seed)
            weights, nodes = contract_graph(weights, communities), 2 * communities

        def fit_resolution(index: int) -> Ints:
            report_progress(index / len(PATH_RESOLUTIONS))
            return find_communities(weights, PATH_RESOLUTIONS[index], seed)

        nodes, path = nodes[leaves], parallel_map(fit_resolution, range(len(PATH_RESOLUTIONS)))
        node_counts = np.bincount(nodes, points.counts, weights.shape[0]).astype(np.int64)
        # Colours pass from each resolution of the path to the next.
        colours: list[Ints] = [np.arange(path[0].max() + 1)]
        for coarse, fine in pairwise(path):
            colours.append(inherit_colours(coarse, colours[-1], fine, int(fine.max()) + 1, node_counts))
        (sample,) = build_coresets(points, [SILHOUETTE_ROWS], seed)
        return {
            "indptr": weights.indptr,
            "indices": weights.indices,
            "weights": weights.data,
            "nodes": nodes,
            "landmarks": landmarks.values,
            "leaves": leaves,
            "node_counts": node_counts,
            **{f"colours_{index}": one for index, one in enumerate(colours)},
            "exact": inputs["graph"].exact,
            "path": np.array(path, np.int32),
            "modularity": np.array([compute_modularity(weights, labels) for labels in path]),
            "silhouette": compute_mean_silhouettes(
                points, sample, [one[nodes[sample.indices]] for one in path]
            ),
        }

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        scores = np.nan_to_num(fit["silhouette"] * np.maximum(fit["modularity"], MIN_MODULARITY), nan=-1)
        # Of resolutions that give the same clusters, the middle one is farthest from a change.
        tied = np.flatnonzero(scores == scores.max())
        best = PATH_RESOLUTIONS[tied[len(tied) // 2]]
        reason = (
            f"Resolution {format_number(best)} has the highest product of silhouette and modularity from "
            f"{format_number(PATH_RESOLUTIONS[0])} to {format_number(PATH_RESOLUTIONS[-1])}."
        )
        return {"resolution": Range(0.01, HIGH_RESOLUTIONS[-1], best, reason)}

    def list_trial_values(self, interval: Range, is_integer: bool) -> Sequence[float]:
        return (*PATH_RESOLUTIONS, *HIGH_RESOLUTIONS)

    def cut_partition(self, points: Points, fit: State, settings: Settings) -> Partition:
        resolution = settings["resolution"]
        index = max(0, bisect_right(PATH_RESOLUTIONS, resolution) - 1)
        labels, colours = fit["path"][index], fit[f"colours_{index}"]
        if resolution != PATH_RESOLUTIONS[index]:
            coarse, labels = labels, find_communities(_restore_graph(fit), resolution, settings["seed"])
            colours = inherit_colours(coarse, colours, labels, int(labels.max()) + 1, fit["node_counts"])
        return build_partition(labels[fit["nodes"]], points.counts, colours)

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        counts = np.array([len(np.unique(labels[fit["nodes"]])) for labels in fit["path"]])
        return [
            Curves(
                "Clusters by resolution",
                "A number of clusters that holds over a range of resolutions is a level of the data.",
                "Resolution",
                "Number of clusters",
                np.array(PATH_RESOLUTIONS),
                {"Number of clusters": counts, "Modularity": fit["modularity"]},
                {"current": settings["resolution"]},
                right_axis="Modularity",
            )
        ]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        notices = super().list_notices(fit, settings) + [APPROXIMATE] * (not fit["exact"])
        if len(fit["landmarks"]) > MAX_NODES:
            text = (
                f"Leiden first joined the rows into {fit['path'].shape[1] // 2:,} small communities, which "
                "every resolution keeps whole."
            )
            notices.append(Notice(text, "micro-clusters"))
        return notices


def _restore_graph(fit: State) -> csr_array:
    from scipy.sparse import csr_array

    size = len(fit["indptr"]) - 1
    return csr_array((fit["weights"], fit["indices"], fit["indptr"]), (size, size))
