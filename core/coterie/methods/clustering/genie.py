"""Single linkage that keeps cluster sizes from growing too unequal (Gagolewski, Bartoszuk and Cena 2016)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import State
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import Task
from coterie.kernels.hierarchy import build_hierarchy
from coterie.kernels.landmarks import find_nearest_landmarks
from coterie.kernels.points import Points
from coterie.kernels.spanning_tree import build_spanning_tree_task
from coterie.methods.clustering.base import K
from coterie.methods.clustering.landmarks import LandmarkClusterer
from coterie.methods.clustering.spaces import SPACE
from coterie.methods.clustering.tree_cuts import TreeClusterer

GINI = Param(
    "gini",
    "Unevenness allowed",
    float,
    0.3,
    "The Gini index of cluster sizes above which the smallest must merge first. At 1 this is single linkage.",
    low=0,
    high=1,
)


class Genie(LandmarkClusterer, TreeClusterer):
    id = "genie"
    title = "Genie"
    summary = "Follows chains of close rows, whatever their shape, without splitting off stray ones."
    position = 56
    params = (K, GINI, SPACE)

    def plan_inputs(self, points: Task[Points], settings: Settings) -> dict[str, Task[Any]]:
        inputs = super().plan_inputs(points, settings)
        return inputs | {"tree": build_spanning_tree_task(inputs["landmarks"], 1)}

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.kernels.balanced_merges import compute_genie_order

        landmarks, tree = inputs["landmarks"], inputs["tree"]
        order = compute_genie_order(tree.ends, landmarks.counts, settings["gini"])
        hierarchy = build_hierarchy(
            tree.ends[order], np.maximum.accumulate(tree.lengths[order]), landmarks.counts
        )
        state = self.build_tree_state(
            points, hierarchy, find_nearest_landmarks(points, landmarks), settings["seed"]
        )
        return state | {"landmarks": landmarks.values}
