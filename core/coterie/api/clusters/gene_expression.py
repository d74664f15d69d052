"""What a clustering says of an expression matrix: its markers, its poor samples and its batches."""

from functools import cached_property

import pandas as pd

from coterie.api.clusters.outcomes import DescribedGrouping
from coterie.api.plans.expression import plan_expression, plan_gene_columns
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.arrays import Ints
from coterie.engine.tasks import Keyed, Task
from coterie.evaluation.expression import Expression
from coterie.evaluation.markers import (
    GeneRanks,
    MarkerEffects,
    build_marker_table,
    compute_marker_effects,
    rank_genes,
)
from coterie.evaluation.sample_sheet import BatchEffect, find_batch_effects
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import InputError
from coterie.methods.checks.sample_quality import assess_samples
from coterie.tables.expression.recognition import GeneColumns
from coterie.tables.table import Table


class ExpressionGrouping(DescribedGrouping):
    """Clusters of a table's rows, which marker genes describe where it is an expression matrix."""

    @property
    def markers(self) -> pd.DataFrame | None:
        """For an expression matrix in two or more clusters: each gene in each of the fifty largest against
        all other rows, the best marker first. Its p-values are descriptive."""
        if not self._has_markers:
            return None
        expression = plan_expression(self._step)
        ranks = Task(rank_genes, expression)
        return self._runner.get(
            Task(_build_table, expression, self._plan_effects(), ranks, self._keyed_labels)
        ).copy()

    @property
    def sample_quality(self) -> pd.DataFrame | None:
        """For an expression matrix: each row's measures of quality, and a ``reason`` if it is poor or
        outlying."""
        if not self._genes:
            return None
        table = plan_table(get_table_step(self._step))
        frame = self._runner.get(Task(assess_samples, table, plan_gene_columns(self._step)))
        return frame.set_axis(frame.index if self.table.index is None else self.table.index)

    @cached_property
    def _genes(self) -> GeneColumns | None:
        return self._runner.get(plan_gene_columns(self._step))

    @property
    def _has_markers(self) -> bool:
        return self.k > 1 and self._genes is not None

    @property
    def _expression(self) -> Expression:
        return self._runner.get(plan_expression(self._step))

    @property
    def _marker_effects(self) -> MarkerEffects:
        return self._runner.get(self._plan_effects())

    @property
    def _batch_effects(self) -> list[BatchEffect]:
        if not self._has_markers:
            return []
        return self._runner.get(
            Task(_find_batches, plan_table(get_table_step(self._step)), self._keyed_labels)
        )

    @property
    def _keyed_labels(self) -> Keyed[Ints]:
        return Keyed(self.labels, self.fingerprint)

    def _plan_effects(self) -> Task[MarkerEffects]:
        return Task(_compute_effects, plan_expression(self._step), self._keyed_labels, self.k)

    def _build_marker_export(self, max_genes: int | None = None) -> ExportTable:
        if (markers := self.markers) is None:
            raise InputError(
                "Markers need an expression matrix in two or more clusters. If this is one, say what it "
                "holds "
                "with the setting expression.",
                "no-markers",
            )
        if max_genes:
            markers = markers.groupby("cluster").head(max_genes).reset_index(drop=True)
        markers.insert(1, "cluster_name", pd.array(self.names, "str").take(markers["cluster"].to_numpy()))
        return build_export_table(markers)

    def _build_quality_export(self) -> ExportTable:
        if (quality := self.sample_quality) is None:
            raise InputError(f"{self.table.name} is not taken for an expression matrix.", "no-markers")
        quality = quality.reset_index(drop=True)
        if key := self.table.id_column:
            quality.insert(0, "sample", self.table.frame[key])
        return build_export_table(quality)


def _compute_effects(expression: Expression, labels: Keyed[Ints], cluster_count: int) -> MarkerEffects:
    return compute_marker_effects(expression, labels.value, cluster_count)


def _build_table(
    expression: Expression, effects: MarkerEffects, ranks: GeneRanks, labels: Keyed[Ints]
) -> pd.DataFrame:
    return build_marker_table(expression, effects, ranks, labels.value)


def _find_batches(table: Table, labels: Keyed[Ints]) -> list[BatchEffect]:
    return find_batch_effects(table, labels.value)
