"""One clustering method on some points: one slow fit, and a cut for each position of the slider."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coterie.arrays import Ints, State
from coterie.engine.declarations import SEED, Range, Settings
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.engine.threads import limit_blas_threads
from coterie.evaluation.agreement import build_contingency_table, compute_adjusted_rand
from coterie.kernels.points import Points, drop_weights
from coterie.methods.clustering.base import Clusterer, Partition
from coterie.methods.clustering.spaces import SPACE, build_projection_task, build_space_task


@dataclass(frozen=True)
class FitPlan:
    method: Clusterer
    settings: Settings
    """Every setting: the given ones, the defaults, and those that the data suggested."""
    ranges: dict[str, Range]
    reasons: tuple[str, ...]
    """Why each suggested value was taken."""
    points: Task[Points]
    fit: Task[State]

    @property
    def named_settings(self) -> dict[str, Any]:
        """The `method`, and the settings other than its defaults under which it gives the same clusters."""
        params = (*self.method.params, SEED)
        changed = {
            param.name: self.settings[param.name]
            for param in params
            if self.settings[param.name] != param.default
        }
        return {"method": self.method.id, **changed}

    @property
    def fitted_points(self) -> Task[Points]:
        """`points`, in the space that the method was fitted in."""
        return build_space_task(self.points, get_space(self.settings))

    @property
    def partition(self) -> Task[Partition]:
        return self.plan_cut()

    def plan_cut(self, **post_fit_settings: Any) -> Task[Partition]:
        return Task(_cut_fit, self.method, self.points, self.fit, {**self.settings, **post_fit_settings})

    def resolve_arguments(self, runner: Runner) -> tuple[Points, State, Settings, Partition]:
        """Return the arguments from which the method builds its model and its diagnostics."""
        return runner.get(self.fitted_points), runner.get(self.fit), self.settings, runner.get(self.partition)

    def build_model(self, runner: Runner) -> State:
        """Return what `assign_clusters` needs, without any edit."""
        projection = build_projection_task(self.points, get_space(self.settings))
        return {
            "method": self.method.id,
            "state": self.method.build_model(*self.resolve_arguments(runner)),
            "projection": projection and runner.get(projection),
            "edits": [],
        }

    def match_cut(self, runner: Runner, trials: Sequence[Settings], indices: Ints, labels: Ints) -> Settings:
        """Return the first of `trials` whose cut agrees best with `labels` on the points at `indices`."""
        return max(
            trials,
            key=lambda trial: compute_adjusted_rand(
                build_contingency_table(runner.get(self.plan_cut(**trial)).labels[indices], labels)
            ),
        )

    def list_slider_trials(self) -> list[Settings]:
        """Return a few cuts of a method that has one slider."""
        ((name, interval),) = self.ranges.items()
        values = self.method.list_trial_values(interval, isinstance(self.settings[name], int))
        return [{name: value} for value in values]


def get_space(settings: Settings) -> str:
    return settings.get(SPACE.name, SPACE.default)


def create_fit_task(
    method: Clusterer, points_task: Task[Points], points: Points, settings: Settings
) -> Task[State]:
    method.require_metric(points.metric)
    fit_settings = method.resolve_fit_settings(points, settings)
    points_task = build_space_task(points_task, get_space(settings))
    task = Task(
        _fit_points, method, points_task, fit_settings, **method.plan_inputs(points_task, fit_settings)
    )
    return task.mark_slow(f"Fitting {method.title}")


def plan_fit(runner: Runner, method: Clusterer, points_task: Task[Points], chosen: Settings) -> FitPlan:
    """Return the plan for the `chosen` settings.

    This runs the fit, since the suggested values come from it.
    """
    settings, points = method.resolve_settings(chosen), runner.get(points_task)
    fit = create_fit_task(method, points_task, points, settings)
    ranges = method.compute_ranges(points, runner.get(fit))
    replaced_names = {param.replaces for param in method.params if settings[param.name] is not None}
    suggested = {
        param.name: param.kind(ranges[param.name].suggested)
        for param in method.params
        if param.post_fit and settings[param.name] is None and not param.replaces
        if param.name not in replaced_names
    }
    reasons = tuple(ranges[name].reason for name in suggested)
    resolved = settings | method.resolve_fit_settings(points, settings) | suggested
    return FitPlan(method, resolved, ranges, reasons, points_task, fit)


@limit_blas_threads()
def _fit_points(method: Clusterer, points: Points, settings: Settings, **precomputed: Any) -> State:
    return method.fit(
        drop_weights(points) if method.duplicates == "distinct" else points, settings, precomputed
    )


def _cut_fit(method: Clusterer, points: Points, fit: State, settings: Settings) -> Partition:
    return method.cut_partition(points, fit, settings)
