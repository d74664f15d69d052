"""Features that are learned without labels, for a classifier."""

from functools import cached_property
from typing import Any

import numpy as np

from coterie.api.analysis_result import RowAnalysisResult
from coterie.api.plans.features import plan_unsorted_points
from coterie.arrays import Floats, State
from coterie.engine.declarations import Param
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.messages import format_count
from coterie.methods.labelling.learned import KINDS, fit_features, transform_features

KIND = Param("kind", "Features", str, "centres", "Which features to learn.", choices=tuple(KINDS))


def plan_learning(runner: Runner, step: Step) -> Task[State]:
    task = Task(
        fit_features,
        KIND.check_value(step.settings["kind"]),
        plan_unsorted_points(step.primary_input),
        step.settings["seed"],
    )
    return task.mark_slow("Learning features")


class LearnedFeatures(RowAnalysisResult[Task[State]]):
    """Features that were learned from all rows, without their labels."""

    _note_column = "features_note"
    _eager_attributes = ("_model",)

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        return (
            f"Learned {format_count(len(self.column_names), 'feature')} from "
            f"{format_count(len(self._features.rows), 'row')}."
        )

    @property
    def kind(self) -> str:
        """Which features were learned: "centres", "pca" or "autoencoder"."""
        return self._step.settings["kind"]

    @cached_property
    def values(self) -> Floats:
        """One row for each table row. NaN for a row that was left out."""
        return self._expand_rows(transform_features(self.kind, self._model, self._features.values), np.nan)

    @property
    def column_names(self) -> list[str]:
        """The name of each feature in an export."""
        return [f"{self.kind.removesuffix('s')}_{index + 1}" for index in range(self.values.shape[1])]

    @cached_property
    def _model(self) -> State:
        return self._runner.get(self._plan)

    def _build_columns(self) -> dict[str, Any]:
        return dict(zip(self.column_names, self.values.T, strict=True))
