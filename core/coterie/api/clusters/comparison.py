"""Clusterings that a project keeps under a name, and the comparison of two on the rows that both have."""

from dataclasses import dataclass

import numpy as np

from coterie.api.clusters.builder import pin_frozen_step
from coterie.api.clusters.result import Clustering
from coterie.api.recipes import validate_step
from coterie.api.workspace import Workspace
from coterie.arrays import Ints
from coterie.evaluation.agreement import (
    build_contingency_table,
    compute_adjusted_rand,
    compute_mutual_information,
)
from coterie.evaluation.quality import Comparison
from coterie.io.writers.export_table import ExportTable
from coterie.messages import InputError, format_count, format_percent
from coterie.tables.export import append_columns

MAX_CHARTED_CLUSTERS = 30


@dataclass(frozen=True)
class ClusteringComparison:
    first: Clustering
    second: Clustering
    agreement: Comparison
    """The clusters of `first` by those of `second`."""
    row_count: int
    """The number of rows that both clustered."""
    moved_rows: Ints
    """Positions in the table of `first`."""
    moved_labels: Ints
    """The cluster in `second` of each moved row."""

    @property
    def summary(self) -> str:
        moved_count = len(self.moved_rows)
        return (
            f"{moved_count:,} of {format_count(self.row_count, 'row')} "
            f"({format_percent(moved_count / self.row_count)}) moved. The adjusted Rand index is "
            f"{self.agreement.adjusted_rand:.2f}, where 1 is the same groups and 0 is chance."
        )

    def describe_moves(self, count: int | None = None) -> dict[str, np.ndarray]:
        """Return the two cluster names of the first `count` moved rows, by column."""
        return {
            "from_cluster": _name_labels(self.first, self.first.labels[self.moved_rows[:count]]),
            "to_cluster": _name_labels(self.second, self.moved_labels[:count]),
        }

    def build_export(self) -> ExportTable:
        return append_columns(self.first.table, self.describe_moves(), self.moved_rows)


def keep_clustering(workspace: Workspace, name: str) -> None:
    """Store the project's clustering, with its table, preparation and edits, under `name`."""
    if name in workspace.project.kept_clusterings:
        raise InputError(f"A clustering is already kept as {name!r}. Choose another name.", "name-taken")
    workspace.project.kept_clusterings[name] = workspace.get_result("clusters")._pin_step()


def get_kept_clustering(workspace: Workspace, name: str) -> Clustering:
    step = validate_step(workspace.project.kept_clusterings[name])
    return Clustering(workspace.runner, pin_frozen_step(workspace, step))


def compare_clusterings(first: Clustering, second: Clustering, second_title: str) -> ClusteringComparison:
    """Compare by row id. Clusters are paired one to one for the most shared rows; any other row has moved."""
    from scipy.optimize import linear_sum_assignment

    first_ids, second_ids = first._row_ids, second._row_ids
    positions = second_ids.values.get_indexer(first_ids.values)
    is_shared = (positions >= 0) & ~first.left_out & ~second.left_out[positions]
    if first_ids.namespace != second_ids.namespace or not is_shared.any():
        raise InputError("These two clusterings have no rows in common.", "other-table")
    rows = np.flatnonzero(is_shared)
    first_labels, second_labels = first.labels[rows], second.labels[positions[rows]]
    table = build_contingency_table(first_labels, second_labels)
    # Noise comes first in the table, and is paired with noise alone.
    counterparts = np.full(len(table), -2)
    paired_first, paired_second = linear_sum_assignment(table[1:, 1:], maximize=True)
    counterparts[0], counterparts[paired_first + 1] = -1, paired_second
    has_moved = counterparts[first_labels + 1] != second_labels
    counts = table[1:, 1:][:MAX_CHARTED_CLUSTERS, :MAX_CHARTED_CLUSTERS].astype(np.int64)
    agreement = Comparison(
        second_title,
        compute_adjusted_rand(table),
        compute_mutual_information(table),
        counts,
        tuple(second.names[: counts.shape[1]]),
    )
    return ClusteringComparison(
        first, second, agreement, len(rows), rows[has_moved], second_labels[has_moved]
    )


def _name_labels(result: Clustering, labels: Ints) -> np.ndarray:
    return np.array([*result.names, "Noise"], object)[labels]
