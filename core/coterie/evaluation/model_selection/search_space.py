"""The search space of automatic model selection."""

from dataclasses import dataclass

import numpy as np

from coterie.engine.declarations import Settings
from coterie.kernels.points import Points
from coterie.methods.clustering.base import Clusterer, get_clusterers
from coterie.methods.clustering.item_model import MAX_ORDINAL_LEVELS
from coterie.methods.clustering.leiden import HIGH_RESOLUTIONS, PATH_RESOLUTIONS
from coterie.methods.clustering.spaces import MAX_COMPONENTS

DEFAULT_MAX_K, TREE_MAX_K, MIN_ROWS_PER_CLUSTER = 20, 60, 3
# Past DEFAULT_MAX_K, neighbouring cuts of a tree hardly differ. Of the others, only the best by silhouette of
# one tree is ranked.
LARGE_KS = (23, 26, 30, 35, 40, 45, 50, 60)
# A mixture's cost grows steeply with k, and past this it finds little that k-means does not.
MIXTURE_MAX_K, LATENT_CLASS_MAX_K = 12, 8
# HDBSCAN's `min_cluster_size`, as shares of the rows.
MIN_CLUSTER_SHARES = (0.005, 0.01, 0.02, 0.04, 0.08, 0.16)
# Up to this many dimensions, a sample shows the density well enough to follow clusters of any shape.
MAX_DENSITY_DIMS = 3
MIN_DISCRETE_SHARE, MAX_LATENT_CLASS_FEATURES = 1 / 3, 2000


@dataclass(frozen=True)
class CandidateFit:
    """One fit, and the cuts of it to try."""

    method: Clusterer
    settings: Settings
    cuts: tuple[Settings, ...]

    @property
    def key(self) -> str:
        return repr((self.method.key, self.settings, self.cuts))


def is_low_dimensional(points: Points) -> bool:
    return points.values.shape[1] <= MAX_DENSITY_DIMS


def get_base_space(points: Points) -> str:
    """Return the space in which all candidates are compared."""
    return (
        "components"
        if points.values.shape[1] > MAX_COMPONENTS and points.metric != "manhattan"
        else "columns"
    )


def build_search_space(points: Points, has_hdbscan: bool, k: int | None = None) -> list[CandidateFit]:
    """Return fits of methods with different cluster models, each cut at many settings, and at `k`.

    The first makes compact clusters, and is the one that segments a table without groups.
    """
    methods, base_space = get_clusterers(), get_base_space(points)
    size_limit = min(len(points), max(3, points.rows // MIN_ROWS_PER_CLUSTER))

    def build_fit(
        method: str, cuts: list[Settings], space: str = base_space, **settings: object
    ) -> CandidateFit:
        return CandidateFit(
            methods[method], settings | ({} if space == "columns" else {"space": space}), tuple(cuts)
        )

    def build_k_sweep(method: str, max_k: int, space: str = base_space, **settings: object) -> CandidateFit:
        if max_k < DEFAULT_MAX_K:
            settings["max_k"] = max_k
        if k is not None and k > max_k:
            settings["k"] = k
        ks = sorted({*range(2, min(max_k, size_limit) + 1), k or 2})
        if (method, space) != ("hierarchical", base_space):
            ks = [value for value in ks if value <= DEFAULT_MAX_K or value in (*LARGE_KS, k)]
        return build_fit(method, [{"k": value} for value in ks], space, **settings)

    resolutions: list[Settings] = [{"resolution": value} for value in (*PATH_RESOLUTIONS, *HIGH_RESOLUTIONS)]
    manhattan, is_low = points.metric == "manhattan", is_low_dimensional(points)
    search_space = [
        build_k_sweep("kmedians" if manhattan else "kmeans", DEFAULT_MAX_K, restarts=2),
        build_k_sweep("gmm", MIXTURE_MAX_K, covariance="full" if is_low else "shrunk", restarts=2),
        build_k_sweep("gmm", MIXTURE_MAX_K, covariance="tied", restarts=2),
        build_k_sweep("hierarchical", TREE_MAX_K, linkage="average" if manhattan else "ward"),
        build_k_sweep("spectral", DEFAULT_MAX_K),
        *(build_k_sweep("genie", TREE_MAX_K, gini=gini) for gini in ((0.1, 0.3, 0.5) if is_low else (0.3,))),
        build_fit("leiden", resolutions),
    ]
    if not is_low and not manhattan:
        for space in ("whitened", "weighted"):
            search_space += [
                build_k_sweep("spectral", DEFAULT_MAX_K, space),
                build_fit("leiden", resolutions, space),
            ]
        search_space.append(build_k_sweep("hierarchical", TREE_MAX_K, "whitened"))
    if _is_largely_discrete(points):
        search_space.append(build_k_sweep("latent_class", LATENT_CLASS_MAX_K, "columns", restarts=2))
    if has_hdbscan and base_space == "columns":
        sizes = sorted({max(3, int(fraction * points.rows)) for fraction in MIN_CLUSTER_SHARES})
        search_space.append(build_fit("hdbscan", [{"min_cluster_size": size} for size in sizes]))
    return [
        candidate_fit for candidate_fit in search_space if candidate_fit.method.supports_metric(points.metric)
    ]


def _is_largely_discrete(points: Points) -> bool:
    if points.values.shape[1] > MAX_LATENT_CLASS_FEATURES:
        return False
    step_counts = np.count_nonzero(np.diff(np.sort(points.values, axis=0), axis=0), axis=0)
    return bool(np.mean(step_counts < MAX_ORDINAL_LEVELS) >= MIN_DISCRETE_SHARE)
