"""Some axes of a reduction, as the map that pages and reports draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from coterie.api.plans.features import get_unreduced_step, plan_unsorted_points
from coterie.api.plans.tables import get_table_step
from coterie.api.reduction.column_axes import ColumnAxes
from coterie.api.reduction.column_plan import build_axes_map
from coterie.api.reduction.plan import ReductionPlan, plan_reduction
from coterie.api.reduction.result import Reduction
from coterie.api.results import FeatureResult
from coterie.arrays import Floats, State
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.evaluation.map_quality import Quality, compute_map_quality, compute_misplacement
from coterie.features.matrix import Features
from coterie.kernels.points import Points
from coterie.methods.reduction.base import MAP_DIMS, Reducer
from coterie.plotting.map_data import Map, build_map, to_single_precision
from coterie.plotting.raster import VisibleRows, select_view

JITTER_AXIS = "Rows spread at random, to be seen"


@dataclass(frozen=True)
class MapView:
    runner: Runner
    step: Step
    axes: Sequence[int] = range(MAP_DIMS)
    """The axes to draw, as far as the reduction has them."""

    @classmethod
    def from_reduction(cls, result: Reduction, axes: Sequence[int] = range(MAP_DIMS)) -> Self:
        return cls(result._runner, result._step, axes)

    @classmethod
    def from_features(cls, result: FeatureResult) -> Self:
        """Return the PCA map of what `result` was fitted on."""
        return cls(result._runner, Step("reduce", {"method": "pca"}, {"features": result._features_step}))

    @classmethod
    def from_coordinates(cls, result: Reduction) -> Self:
        """Return the PCA map of all the coordinates of `result`."""
        return cls(result._runner, Step("reduce", {"method": "pca"}, {"features": result._step}))

    @property
    def method(self) -> Reducer:
        return self._plan.method

    @property
    def reduction(self) -> Reduction:
        return Reduction(self.runner, self.step)

    @property
    def fingerprint(self) -> str:
        return self._task.key

    @property
    def map(self) -> Map:
        return self.runner.get(self._task)

    @property
    def is_ready(self) -> bool:
        """Whether `map` needs no slow fit."""
        return self.method.quick or self.runner.is_cached(self._plan.fit)

    @property
    def quality(self) -> Quality:
        """The quality of the axes drawn, against the prepared rows however many reductions lie between."""
        return self.runner.get(Task(compute_map_quality, *self._plan_comparison()))

    @property
    def misplacement(self) -> Floats:
        """For each of the map's rows, its misplacement on the axes drawn."""
        points, coordinates = self._plan_comparison()
        by_point = self.runner.get(
            Task(compute_misplacement, points, coordinates).mark_slow("Checking each row's place")
        )
        return by_point[self.runner.get(points).inverse]

    def run_fit(self) -> None:
        """Fit the reduction into the cache alone, so that the result counts against its budget."""
        self.runner.get(self._plan.fit)

    def select_visible(self, window: Sequence[float]) -> VisibleRows:
        return self.runner.get(Task(select_view, self._task, window))

    def shows_table(self, table_step: Step) -> bool:
        return get_table_step(self.step) == table_step

    def has_same_rows(self, other: MapView) -> bool:
        return self.step.inputs == other.step.inputs

    def build_fallback(self) -> MapView:
        """Return the PCA map that is drawn while this one is being fitted."""
        dims = 3 if self.step.settings.get("dims") == 3 else 2
        return MapView(
            self.runner,
            Step("reduce", {"method": "pca", "dims": dims}, {"features": self.step.primary_input}),
        )

    def _with_runner(self, runner: Runner) -> Self:
        return replace(self, runner=runner)

    @cached_property
    def _plan(self) -> ReductionPlan:
        return plan_reduction(self.runner, self.step)

    @cached_property
    def _task(self) -> Task[Map]:
        plan = self._plan
        return Task(_build_map, plan.method, plan.features, plan.points, plan.fit, list(self.axes))

    def _plan_comparison(self) -> tuple[Task[Points], Task[Floats]]:
        points = plan_unsorted_points(get_unreduced_step(self.step))
        return points, Task(_gather_by_point, points, self._task)


def _build_map(
    method: Reducer, features: Features, points: Points, fit: State, requested_axes: list[int]
) -> Map:
    names = method.get_axis_names(fit, features.sources)
    axes = [axis for axis in requested_axes if axis < len(names)]
    if isinstance(method, ColumnAxes):
        return build_axes_map(fit, fit["coordinates"], features.rows, axes)
    coordinates, titles = to_single_precision(fit["coordinates"][:, axes]), [names[axis] for axis in axes]
    if len(axes) == 1:
        coordinates = np.column_stack(
            [coordinates, np.random.default_rng(0).random(len(coordinates), np.float32)]
        )
        titles.append(JITTER_AXIS)
    map_ = build_map(coordinates[points.inverse], features.rows, titles, has_jitter=len(axes) == 1)
    if len(axes) == 1 or "mark_names" not in fit:
        return map_
    return replace(
        map_,
        marks=tuple(zip(fit["mark_names"], map(tuple, fit["mark_positions"][:, axes].tolist()), strict=True)),
    )


def _gather_by_point(points: Points, map_: Map) -> Floats:
    by_axis = map_.coordinates[: 1 if map_.has_jitter else None]
    coordinates = np.empty((len(points), len(by_axis)), by_axis.dtype)
    coordinates[points.inverse] = by_axis.T
    return coordinates
