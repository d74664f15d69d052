"""The figures of a clustering that need its private parts."""

from typing import Any

from coterie.api.clusters.grouping import Grouping
from coterie.api.clusters.result import Clustering
from coterie.evaluation.model_selection.selection import Choice
from coterie.evaluation.model_selection.shortlist import RankedCandidate
from coterie.evaluation.sample_sheet import find_label_column, list_annotations
from coterie.plotting.clusters import compute_cluster_outlines, plot_candidate_map, plot_cluster_splits
from coterie.plotting.colour_encoding import Groups
from coterie.plotting.colourings import colour_by_annotations
from coterie.plotting.figures import Figure
from coterie.plotting.map_data import Map
from coterie.plotting.map_labels import MAX_ROW_LABELS
from coterie.plotting.maps import Outline

NEARBY_K_COUNT = 9


def build_colouring(result: Grouping) -> Groups:
    return Groups(result.labels, result.names, result.colours)


def build_annotation_colourings(result: Clustering) -> dict[str, Groups]:
    """Return a colouring for each column that annotates the samples of an expression matrix."""
    return colour_by_annotations(list_annotations(result.table)) if result._genes else {}


def get_label_column(result: Clustering) -> str | None:
    """Return the column that names the samples of an expression matrix on a map, if they are few."""
    is_labelled = result._genes and len(result.labels) <= MAX_ROW_LABELS
    return find_label_column(result.table) if is_labelled else None


def build_outlines(result: Clustering, map_: Map) -> list[Outline]:
    return compute_cluster_outlines(map_, result._compute_memberships, result.colours)


def get_choice(result: Clustering) -> Choice | None:
    """Return the outcome of automatic choice, if that picked the method."""
    return result._plan.choice


def get_automatic_settings(result: Clustering) -> dict[str, Any] | None:
    """Return the settings that no slider sets, if automatic choice picked the method."""
    if not result._plan.automatic:
        return None
    fit = result._plan.fit
    excluded = {"method", *(param.name for param in fit.method.params if param.post_fit)}
    return {name: value for name, value in fit.named_settings.items() if name not in excluded}


def draw_candidate(result: Clustering, map_: Map, choice: Choice, finalist: RankedCandidate) -> Figure:
    return plot_candidate_map(map_, result._points, choice, finalist)


def draw_splits(result: Clustering) -> Figure | None:
    """Return how the clusters split at each k up to a little past the current one, if the method has a k."""
    fit = result._plan.fit
    if not fit.settings.get("k"):
        return None
    max_k = int(min(fit.settings["k"] + NEARBY_K_COUNT // 3, fit.ranges["k"].high))
    partitions = [
        result._runner.get(fit.plan_cut(k=k)) for k in range(max(1, max_k - NEARBY_K_COUNT), max_k + 1)
    ]
    return plot_cluster_splits(partitions, result._points.counts)
