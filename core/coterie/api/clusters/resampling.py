"""The tasks that measure a clustering's stability, on a subsample of the same size for any table."""

from dataclasses import replace
from functools import partial

import numpy as np

from coterie.api.clusters.fit import plan_fit
from coterie.api.clusters.plan import ClusterPlan
from coterie.arrays import Bools, Floats, Ints
from coterie.engine.cache import Cache
from coterie.engine.declarations import Settings
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task, suppress_progress
from coterie.evaluation.stability import Stability, compute_stability
from coterie.evaluation.subsample import Subsample, draw_subsample
from coterie.kernels.points import Points
from coterie.methods.clustering.base import MAX_CLUSTERS, Clusterer
from coterie.methods.clustering.edits import prepare_values


def plan_subsample(plan: ClusterPlan) -> Task[Subsample]:
    return Task(draw_subsample, plan.points, plan.partition)


def plan_stability(runner: Runner, plan: ClusterPlan) -> Task[Stability]:
    """Return the task that refits resamples: at the fit's k after a merge, or the larger after a split."""
    fit = plan.fit
    # A setting with no default is derived from the data, and a resample is other data.
    settings = {
        param.name: fit.settings[param.name] for param in fit.method.params if param.default is not None
    }
    k = max(runner.get(fit.partition).count, runner.get(plan.partition).count)
    return Task(_measure_stability, plan_subsample(plan), fit.method, settings, k).mark_slow(
        "Clustering resamples"
    )


def _measure_stability(subsample: Subsample, method: Clusterer, settings: Settings, k: int) -> Stability:
    return compute_stability(
        subsample, partial(_refit_resample, method, settings, k, subsample.points.missing)
    )


@suppress_progress()
def _refit_resample(
    method: Clusterer,
    settings: Settings,
    k: int,
    missing: Bools | None,
    resample: Points,
    old_labels: Ints,
    values: Floats,
) -> Ints:
    """Fit `resample`, and return the labels that the new model gives `values`."""
    runner, param_names = Runner(Cache()), method.resolve_settings({})
    overrides = {"k": max(1, min(k, len(resample), MAX_CLUSTERS)), "max_k": 2}
    settings = {**settings, **{name: value for name, value in overrides.items() if name in param_names}}
    plan = plan_fit(runner, method, Task(lambda: resample), settings)
    if "k" not in param_names:
        # A radius or a size means something else among fewer rows: take the cut most like the old one.
        cut = plan.match_cut(runner, plan.list_slider_trials(), np.arange(len(resample)), old_labels)
        plan = replace(plan, settings={**plan.settings, **cut})
    model = plan.build_model(runner)
    return method.predict(model["state"], prepare_values(method, model, values, missing))
