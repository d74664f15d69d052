"""From a label step to its tasks.

Besides a method's settings, the step holds the user's labels: a `column` of the table, labels `given` at the
start, and the `rounds` of answers since.
"""

from dataclasses import dataclass

import numpy as np

from coterie.api.plans.features import (
    get_unreduced_step,
    plan_features,
    plan_unsorted_points,
    replace_preparation,
)
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.engine.declarations import Settings, get_method
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.kernels.landmarks import subsample_points
from coterie.kernels.neighbours import build_neighbours_task
from coterie.methods.labelling.answers import Answers, Round, merge_answers
from coterie.methods.labelling.base import MAX_GRAPH_ROWS, Spreader, build_subsample_graph, get_spreaders
from coterie.methods.labelling.estimate import Estimate, compute_estimates, predict_held_out
from coterie.methods.labelling.learned import Comparison, compare_features
from coterie.methods.labelling.questions import Questions, select_questions
from coterie.methods.labelling.spreading import Propagation, RowGraph, build_row_graph, spread_labels
from coterie.tables.table import Table


@dataclass(frozen=True)
class LabelPlan:
    method: Spreader
    settings: Settings
    column: str | None
    given: Round
    rounds: list[Round]
    prepare_step: Step
    table: Task[Table]
    rows: Task[RowGraph]

    def plan_answers(self, round_count: int | None = None) -> Task[Answers]:
        """Return the task for the answers after `round_count` rounds, or after all."""
        return Task(merge_answers, self.table, self.column, self.given, self.rounds[:round_count])

    def plan_questions(self, count: int) -> Task[Questions]:
        task = Task(
            select_questions, self.rows, self.plan_answers(), self.propagation, count, self.settings["seed"]
        )
        return task.mark_slow("Choosing rows")

    @property
    def propagation(self) -> Task[Propagation]:
        return Task(spread_labels, self.method, self.settings, self.rows, self.plan_answers()).mark_slow(
            "Spreading the labels"
        )

    @property
    def estimates(self) -> Task[list[Estimate]]:
        """A round's predictions do not depend on later rounds, so each is computed once."""
        predictions = [
            Task(predict_held_out, self.method, self.settings, self.rows, self.plan_answers(count)).mark_slow(
                "Checking"
            )
            for count in range(len(self.rounds) + 1)
        ]
        return Task(_estimate_accuracy, self.rows, self.plan_answers(), self.settings["seed"], *predictions)

    @property
    def feature_comparison(self) -> Task[Comparison]:
        preparation, features = dict(self.prepare_step.settings), plan_features(self.prepare_step)
        task = Task(
            compare_features, self.table, preparation, features, self.plan_answers(), self.settings["seed"]
        )
        return task.mark_slow("Cross-validating")


def create_label_step(features: Step, column: str | None, settings: Settings) -> Step:
    """Return the label step. The column that holds the labels is taken out of the features."""
    prepare_step = get_unreduced_step(features)
    table_step = prepare_step.primary_input
    if column is not None and table_step.settings.get("label") != column:
        table_step = table_step.with_settings(
            roles={**table_step.settings.get("roles", {}), column: "ignored"}
        )
        features = replace_preparation(features, prepare_step.with_input(table_step))
    return Step("label", settings, {"features": features}).with_settings(column=column)


def plan_labels(runner: Runner, step: Step) -> LabelPlan:
    chosen, features_step = dict(step.settings), step.primary_input
    method = get_method(get_spreaders(), chosen.pop("method"))
    column, given, rounds = chosen.pop("column", None), chosen.pop("given", {}), chosen.pop("rounds", [])
    settings, points, table = (
        method.resolve_settings(chosen),
        plan_unsorted_points(features_step),
        plan_table(get_table_step(step)),
    )
    is_small = len(runner.get(points)) <= MAX_GRAPH_ROWS
    sample = points if is_small else Task(subsample_points, points, MAX_GRAPH_ROWS, settings["seed"])
    graph = Task(build_subsample_graph, points, sample, build_neighbours_task(sample))
    rows = Task(
        build_row_graph,
        table,
        plan_features(features_step),
        points,
        graph if is_small else graph.mark_slow("Linking rows"),
    )
    return LabelPlan(method, settings, column, given, list(rounds), get_unreduced_step(step), table, rows)


def _estimate_accuracy(
    rows: RowGraph, answers: Answers, seed: int, *predictions: np.ndarray
) -> list[Estimate]:
    return compute_estimates(rows, answers, seed, predictions)
