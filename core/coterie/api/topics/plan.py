"""From a table to its texts' vectors, and from a "topics" step to its tasks."""

from dataclasses import replace
from typing import Any

from coterie.api.clusters.fit import FitPlan, plan_fit
from coterie.api.clusters.plan import ClusterPlan, Edit, apply_edits
from coterie.api.plans.features import plan_points
from coterie.api.plans.tables import plan_table
from coterie.api.registry import split_edits
from coterie.api.topics.parameters import DESCRIPTION_PARAMS, LEVEL, TEXT
from coterie.engine.declarations import get_method
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.features.embedding.model_store import find_default_model
from coterie.features.embedding.text_vectors import prepare_texts
from coterie.features.matrix import Features
from coterie.methods.clustering.base import MAX_CLUSTERS
from coterie.methods.clustering.nesting import coarsen_partition, refine_partition
from coterie.methods.topics.communities import get_topic_methods
from coterie.tables.text_columns import find_text_column

LEVEL_FACTORS = {"coarse": 1 / 3, "fine": 5}
"""By level, the multiplier of the resolution or of k."""


def create_texts_step(runner: Runner, table_step: Step, text: Any = None, model: str | None = None) -> Step:
    """Return the step that embeds the columns `text`. Without a `model`, it takes what needs no download."""
    columns = TEXT.check_value(text) if text else [runner.get(Task(find_text_column, plan_table(table_step)))]
    runner.get(plan_table(table_step)).require_columns(columns)
    return Step("texts", {"text": columns, "model": model or find_default_model()}, {"table": table_step})


def plan_text_features(step: Step) -> Task[Features]:
    columns = TEXT.check_value(step.settings["text"])
    task = Task(prepare_texts, plan_table(step.primary_input), columns, step.settings["model"])
    return task.mark_slow("Reading the texts")


def plan_topics(runner: Runner, step: Step) -> ClusterPlan:
    fit_step, edit_steps = split_edits(step)
    settings = dict(fit_step.with_settings(**{param.name: None for param in DESCRIPTION_PARAMS}).settings)
    method, level = (
        get_method(get_topic_methods(), settings.pop("method")),
        LEVEL.check_value(settings.pop("level", "main")),
    )
    main = plan_fit(runner, method, plan_points(fit_step.primary_input), settings)
    if level == LEVEL.default:
        return apply_edits(runner, ClusterPlan(main), edit_steps)
    other = _scale_detail(runner, main, settings, LEVEL_FACTORS[level])
    nest = refine_partition if level == "fine" else coarsen_partition
    edit = Edit(
        Task(nest, main.points, main.partition, other.partition), finer=other if level == "fine" else None
    )
    return apply_edits(runner, ClusterPlan(main, None, level, (edit,)), edit_steps)


def _scale_detail(runner: Runner, main: FitPlan, settings: dict[str, Any], factor: float) -> FitPlan:
    if "k" in main.settings:
        limit = min(MAX_CLUSTERS, len(runner.get(main.points)))
        return plan_fit(
            runner,
            main.method,
            main.points,
            settings | {"k": max(1, min(round(factor * main.settings["k"]), limit))},
        )
    return replace(main, settings={**main.settings, "resolution": factor * main.settings["resolution"]})
