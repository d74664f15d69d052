"""Methods whose fit is a merge tree, cut by a number of clusters."""

from coterie.arrays import Ints, State
from coterie.diagnostics import Diagnostic
from coterie.engine.declarations import Range, Settings
from coterie.kernels.hierarchy import Hierarchy
from coterie.kernels.points import Points
from coterie.kernels.sampling import build_coresets
from coterie.kernels.silhouette import SAMPLE_SIZE
from coterie.methods.clustering.base import Clusterer, Partition, build_partition
from coterie.methods.clustering.colours import colour_by_split_order
from coterie.methods.clustering.k_path import (
    DEFAULT_MAX_K,
    build_silhouette_curve,
    compute_mean_silhouettes,
    suggest_k_by_silhouette,
)

# A cut costs the same at any k, so the slider goes further than the silhouettes do.
MAX_SLIDER_K = 50


class TreeClusterer(Clusterer):
    """The fit holds a `Hierarchy` and `leaves`: the leaf of the tree that each point belongs to."""

    def build_tree_state(self, points: Points, hierarchy: Hierarchy, leaves: Ints, seed: int) -> State:
        size = len(hierarchy.order)
        # The silhouettes would otherwise cost more than most trees do.
        (sample,) = build_coresets(points, [SAMPLE_SIZE // 2], seed)
        cuts = [
            hierarchy.cut_tree(size - k)[0][leaves[sample.indices]]
            for k in range(1, min(DEFAULT_MAX_K, size) + 1)
        ]
        return {
            **vars(hierarchy),
            "leaves": leaves,
            "silhouette": compute_mean_silhouettes(points, sample, cuts),
        }

    def count_merges(self, hierarchy: Hierarchy, settings: Settings) -> int:
        return max(0, len(hierarchy.order) - settings["k"])

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        return {"k": suggest_k_by_silhouette(fit["silhouette"], min(MAX_SLIDER_K, len(fit["order"])))}

    def cut_partition(self, points: Points, fit: State, settings: Settings) -> Partition:
        hierarchy = Hierarchy.from_state(fit)
        labels, starts = hierarchy.cut_tree(self.count_merges(hierarchy, settings))
        return build_partition(labels[fit["leaves"]], points.counts, colour_by_split_order(hierarchy, starts))

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        return [build_silhouette_curve(fit["silhouette"], partition.count)]
