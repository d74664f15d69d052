"""The result of `coterie.cluster_series`."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.clusters.grouping import Grouping
from coterie.api.clusters.resampling import plan_subsample
from coterie.api.columns import DECIMALS
from coterie.api.plans.features import plan_features
from coterie.arrays import Floats, Ints
from coterie.engine.tasks import Task
from coterie.evaluation.series_separation import measure_series_separation
from coterie.evaluation.similar import get_feature_index
from coterie.evaluation.verdict import Separation
from coterie.messages import format_count
from coterie.methods.clustering.base import NOISE, Partition
from coterie.methods.series.prepare import UNITS
from coterie.methods.series.shapes import Shape, build_shapes


class SeriesClustering(Grouping):
    """The clusters of time series. Its `table` has one row a series, whatever the file's layout."""

    _default_note = "left out: flat, or too few readings"

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        series = f"{len(self._features.rows):,} series of {format_count(len(self.steps), 'step')}"
        verb = "and your edits give" if self._plan.edits else "finds"
        return f"{self._plan.fit.method.title} {verb} {format_count(self.k, 'shape')} in {series}."

    @property
    def ids(self) -> pd.Series:
        """What names each series: its id, or else its row number from one."""
        rows, column = np.arange(len(self.table.frame)), self.table.id_column
        ids = self.table.get_cells(rows, [column])[column] if column else pd.Series(rows + 1, name="Row")
        return ids.set_axis(self._get_index(rows))

    def _list_accounted_columns(self) -> list[str]:
        return [*super()._list_accounted_columns(), *filter(None, [self.table.id_column])]

    @property
    def steps(self) -> tuple[str, ...]:
        """The name of each time step."""
        return self._features.names

    @property
    def unit(self) -> str:
        """The unit of the series after scaling."""
        return UNITS[self._features.state["scale"]]

    @cached_property
    def misfit(self) -> Floats:
        """Each series' distance from the centre that it was assigned to, as the method measures it."""
        fit = self._plan.fit
        return self._expand_points(
            self._runner.get(fit.fit)[f"misfit_{fit.settings['k']}"].astype(np.float64)
        )

    def worst(self, count: int = 10) -> Ints:
        """Return the positions of the `count` series with the highest misfit, the highest first."""
        return np.argsort(-self.misfit, kind="stable")[: min(count, len(self._features.rows))]

    def get_series(self, row: int) -> Floats:
        """Return the series at position `row` as it was compared: without gaps, and normalised."""
        return self._features.values[get_feature_index(self._features, row)]

    @property
    def shapes(self) -> list[Shape]:
        """Each cluster's name, its centre, and the band that holds eight in ten of its series."""
        return [
            replace(shape, name=name) for shape, name in zip(self._fitted_shapes, self.names, strict=True)
        ]

    @cached_property
    def _fitted_shapes(self) -> list[Shape]:
        plan, fit = self._plan, self._plan.fit
        steps = Task(getattr, plan_features(self._features_step), "names")
        partition = Task(_link_centres, fit.partition, *(edit.partition for edit in plan.edits))
        return self._runner.get(
            Task(build_shapes, fit.method, fit.points, fit.fit, fit.settings, partition, steps)
        )

    def _generate_names(self) -> list[str]:
        return [shape.name for shape in self._fitted_shapes]

    def _plan_separation(self) -> Task[Separation | None]:
        fit, scale = self._plan.fit, self._features.state["scale"]
        task = Task(measure_series_separation, plan_subsample(self._plan), fit.method, fit.settings, scale)
        return task.mark_slow("Comparing with series that have no groups")

    def _build_columns(self) -> dict[str, Any]:
        return super()._build_columns() | {"misfit": self.misfit.round(DECIMALS)}


def _link_centres(fitted: Partition, *merges: Partition) -> Partition:
    """Return the last partition, with `numbers` that link each cluster to the centre of its largest part."""
    if not merges:
        return fitted
    final_numbers: Ints = np.arange(fitted.count)
    for merge in merges:
        final_numbers = merge.numbers[final_numbers]
    # Clusters are numbered from the largest, so a merged cluster's first part is its largest.
    is_largest_part = np.zeros(fitted.count, bool)
    is_largest_part[np.unique(final_numbers, return_index=True)[1]] = True
    numbers = np.append(np.where(is_largest_part, final_numbers, NOISE), NOISE)[fitted.numbers]
    return replace(merges[-1], numbers=numbers)
