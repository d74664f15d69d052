"""Provisional groups and their map, which a page shows while the automatic choice runs.

A `Preview` has no step and is no `Result`, so nothing can export, save, report or edit it.
"""

from dataclasses import dataclass, replace

import numpy as np

from coterie.api.clusters.builder import ClusterBuilder
from coterie.api.plans.features import plan_features
from coterie.api.plans.tables import plan_table
from coterie.api.registry import get_specs
from coterie.api.workspace import Workspace
from coterie.engine.tasks import Task
from coterie.engine.threads import limit_blas_threads
from coterie.evaluation.columns import ColumnData, extract_columns
from coterie.evaluation.model_selection.auto import LEVEL, MAIN, Auto
from coterie.evaluation.model_selection.provisional import MAX_K, find_provisional_labels
from coterie.evaluation.traits import build_group_names, compute_traits
from coterie.features.matrix import Features
from coterie.kernels.axes import compute_principal_axes, project_rows
from coterie.messages import format_percent
from coterie.methods.clustering.base import NOISE
from coterie.methods.reduction.linear import format_main_columns
from coterie.plotting.colour_encoding import Groups
from coterie.plotting.figures import Figure
from coterie.plotting.map_data import Map, build_map, to_single_precision
from coterie.plotting.maps import plot_map
from coterie.plotting.raster import VisibleRows, compute_full_window

SAMPLE_ROWS, COMPONENT_COUNT = 1000, 20


@dataclass(frozen=True)
class Preview:
    map: Map
    """Of at most `SAMPLE_ROWS` rows."""
    groups: Groups
    """Each name starts with its group's share of the rows."""

    def plot_groups(self) -> Figure:
        """Plot the map as SVG, which a browser draws without first starting WebGL."""
        visible = VisibleRows(np.arange(len(self.map.rows)))
        figure = plot_map(self.map, visible, compute_full_window(self.map), self.groups)
        return figure | {"data": [trace | {"type": "scatter"} for trace in figure["data"]]}


def build_preview(workspace: Workspace) -> Preview | None:
    """Return the preview of an unedited automatic clustering, or None until its features are cached.

    It runs in the calling thread and submits no job, so it may be called while waiting for one.
    """
    step = ClusterBuilder(get_specs()["clusters"]).build_unedited_step(workspace)
    runner, features = replace(workspace.runner, worker=None), plan_features(step.primary_input)
    k, is_edited = step.settings.get("k"), bool(workspace.project.annotations.cluster_edits)
    is_main_choice = step.settings["method"] == Auto.id and step.settings.get(LEVEL.name) in (None, MAIN)
    if not is_main_choice or is_edited or (k or 0) > MAX_K or not runner.is_cached(features):
        return None
    table = workspace.table
    columns = Task(extract_columns, plan_table(workspace.table_step), [])
    has_vectors = bool(table.get_columns("vector") or table.get_columns("text"))
    return runner.get(Task(_compute_preview, features, columns, len(table.frame), has_vectors, k))


@limit_blas_threads()
def _compute_preview(
    features: Features, columns: ColumnData, row_count: int, has_vectors: bool, k: int | None
) -> Preview | None:
    """Return None if the sample has fewer than two dimensions to draw."""
    values = features.values
    sample = np.sort(np.random.default_rng(0).permutation(len(values))[:SAMPLE_ROWS])
    axes = compute_principal_axes(values[sample], np.ones(len(sample)), COMPONENT_COUNT)
    if (rank := np.count_nonzero(axes.variances)) < 2:
        return None
    coordinates = project_rows(values, axes.centre, axes.directions[:rank])
    labels = np.full(row_count, NOISE)
    labels[features.rows] = find_provisional_labels(coordinates, sample, k)
    sizes = np.bincount(labels[features.rows])
    traits = compute_traits(columns, labels, sizes, features.rows)
    names = build_group_names(traits, len(sizes), has_vectors=has_vectors)
    titles = [format_main_columns(direction, features.sources) for direction in axes.directions[:2]]
    legend = [
        f"{format_percent(size / sizes.sum())}: {name}" for name, size in zip(names, sizes, strict=True)
    ]
    map_ = build_map(to_single_precision(coordinates[sample, :2]), features.rows[sample], titles)
    return Preview(map_, Groups(labels, legend, range(len(sizes))))
