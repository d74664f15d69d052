"""Figures of a fitted clustering."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.evaluation.model_selection.selection import Choice
from coterie.evaluation.model_selection.shortlist import RankedCandidate
from coterie.evaluation.silhouettes import Silhouettes
from coterie.evaluation.stability import Stability
from coterie.kernels.points import Points
from coterie.messages import format_count
from coterie.methods.clustering.base import Partition
from coterie.plotting.colour_encoding import LEGEND_ENTRIES, Groups
from coterie.plotting.figures import Figure, build_figure, build_reference_line, escape_plotly
from coterie.plotting.map_data import Map
from coterie.plotting.maps import Outline
from coterie.plotting.palette import get_colour
from coterie.plotting.profiles import build_cluster_axis

OUTLINE_ROWS = 5000
SMALL_MAP_ROWS = 800
FLOW_COLOUR = "rgba(128,128,128,0.4)"


def compute_cluster_outlines(
    map_: Map, memberships: Callable[[Ints], Floats | None], palette_indices: Ints
) -> list[Outline]:
    """Return, for a 2D map, an ellipse at two standard deviations for each cluster with probabilities."""
    dims, size = map_.coordinates.shape
    entries = np.random.default_rng(0).choice(size, min(size, OUTLINE_ROWS), replace=False)
    if dims != 2 or (probabilities := memberships(entries)) is None:
        return []
    positions, angles = map_.coordinates[:, entries], np.linspace(0, 2 * np.pi, 60)
    outlines = []
    for weights, palette_index in zip(probabilities.T, palette_indices, strict=True):
        if weights.sum() >= 1:
            variances, directions = np.linalg.eigh(np.cov(positions, aweights=weights, ddof=0))
            ellipse = (
                directions
                * 2
                * np.sqrt(np.maximum(variances, 0))
                @ np.array([np.cos(angles), np.sin(angles)])
            )
            x, y = ellipse + np.average(positions, axis=1, weights=weights)[:, None]
            outlines.append(Outline(x, y, int(palette_index)))
    return outlines


def plot_silhouettes(scores: Silhouettes, sizes: Ints, groups: Groups) -> Figure:
    """Plot each cluster's silhouette profile, as tall as its share of the rows, the best rows on top."""
    traces, top, spacing = [], 0.0, 0.02 * sizes.sum()
    for cluster, profile in list(scores.profiles.items())[:LEGEND_ENTRIES]:
        offsets = top + np.linspace(0, max(sizes[cluster], spacing), len(profile))
        area = {
            "x": [0, *profile, 0],
            "y": [offsets[0], *offsets, offsets[-1]],
            "fill": "toself",
            "mode": "none",
        }
        traces.append(
            area
            | {
                "fillcolor": get_colour(groups.palette_indices[cluster]),
                "name": escape_plotly(groups.names[cluster]),
            }
        )
        top = offsets[-1] + spacing
    y_axis = {"autorange": "reversed", "showticklabels": False, "showgrid": False}
    mean = [build_reference_line("x", scores.mean or 0, "mean")]
    return build_figure(traces, "Silhouette", "Rows, by cluster", yaxis=y_axis, shapes=mean, showlegend=False)


def plot_stability(stability: Stability, groups: Groups) -> Figure:
    """Plot each cluster's mean Jaccard index across resamples."""
    overlaps = stability.by_cluster[:LEGEND_ENTRIES]
    colours = [get_colour(palette_index) for palette_index in groups.palette_indices[: len(overlaps)]]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": 100 * overlaps,
        "marker": {"color": colours},
        "hoverinfo": "x",
    }
    y_axis = build_cluster_axis(groups, len(overlaps))
    return build_figure([bars], "Comes back the same (%)", "Cluster", xaxis={"range": [0, 100]}, yaxis=y_axis)


def plot_cluster_splits(partitions: Sequence[Partition], counts: Ints) -> Figure:
    """Plot a column of clusters for each partition, joined by lines weighted by the rows that they share."""
    traces: list[dict[str, Any]] = []
    heights = np.array([0.5])
    for step, partition in enumerate(partitions):
        if step:
            previous = partitions[step - 1]
            pairs = previous.labels.astype(np.intp) * partition.count + partition.labels
            flows = np.bincount(pairs, counts, previous.count * partition.count).reshape(previous.count, -1)
            # Each cluster is aligned with those that its rows come from, which keeps lines from crossing.
            order = np.argsort(np.argsort(heights @ flows / flows.sum(axis=0), kind="stable"))
            before, heights = heights, (order + 0.5) / partition.count
            traces += [
                {"x": [previous.count, partition.count], "y": [before[old], heights[new]], "mode": "lines"}
                | {
                    "line": {"color": FLOW_COLOUR, "width": 14 * np.sqrt(flows[old, new] / counts.sum())},
                    "hoverinfo": "skip",
                }
                for old, new in zip(*np.nonzero(flows >= 0.05 * flows.sum(axis=0)), strict=True)
            ]
        else:
            heights = (np.arange(partition.count) + 0.5) / partition.count
        marker = {
            "color": list(map(get_colour, partition.colours)),
            "size": 6 + 26 * np.sqrt(partition.sizes / counts.sum()),
        }
        sizes = [format_count(size, "row") for size in partition.sizes]
        nodes = {"x": [partition.count] * partition.count, "y": heights, "text": sizes, "hoverinfo": "text"}
        traces.append(nodes | {"mode": "markers", "marker": marker | {"opacity": 1}, "zorder": 1})
    unlabelled_axis = {"showticklabels": False, "showgrid": False}
    return build_figure(
        traces, "Number of clusters", "Clusters", xaxis={"dtick": 1}, yaxis=unlabelled_axis, showlegend=False
    )


def plot_candidate_map(map_: Map, points: Points, choice: Choice, finalist: RankedCandidate) -> Figure:
    """Plot a candidate's clusters on the first two axes of a map, for a sample of the rows."""
    feature_indices = np.empty(len(points), np.intp)
    feature_indices[points.inverse] = np.arange(points.rows)
    sample = slice(None, None, max(1, len(choice.sample) // SMALL_MAP_ROWS))
    (x, y), labels = (
        map_.coordinates[:2, feature_indices[choice.sample[sample]]],
        finalist.candidate.labels[sample],
    )
    palette_indices = np.append(finalist.candidate.colours, -1)
    traces = [
        {
            "x": x[labels == label],
            "y": y[labels == label],
            "mode": "markers",
            "marker": {"color": get_colour(palette_indices[label]), "size": 4},
        }
        | {"hoverinfo": "skip"}
        for label in np.unique(labels)
    ]
    unlabelled_axis = {"showticklabels": False, "showgrid": False}
    titles = [
        {**unlabelled_axis, "title": {"text": escape_plotly(title, 30), "font": {"size": 10}}}
        for title in map_.axes
    ]
    margin = {"l": 24, "r": 4, "t": 4, "b": 24}
    return build_figure(traces, "", "", xaxis=titles[0], yaxis=titles[1], showlegend=False, margin=margin)
