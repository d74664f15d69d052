"""The function, planner, result and applier that the spec names."""

from typing import Any

import numpy as np

from coterie.api.analysis_result import RowAnalysisResult
from coterie.api.inputs import Data, start_analysis
from coterie.api.keywords import declare_keywords
from coterie.api.parameters import Param, Parameters
from coterie.api.plans.features import plan_features
from coterie.api.saved.applier import Applier
from coterie.engine.recipe import Step
from coterie.engine.tasks import Task

ORDER = Param("order", "Order", int, 2, "The order of the norm.", low=1, high=4)
PARAMETERS = Parameters({"norms": [ORDER]})


def fit_centre(features, order):
    return {"centre": features.values.mean(axis=0), "order": order}


def measure_rows(model, values):
    return np.linalg.norm(values - model["centre"], model["order"], axis=1)


def plan_centre(runner, step):
    order = ORDER.check_value(step.settings.get("order", ORDER.default))
    return Task(fit_centre, plan_features(step.primary_input), order)


class Norms(RowAnalysisResult):
    """Each row's distance from the centre."""

    @property
    def values(self):
        return self._expand_rows(measure_rows(self._runner.get(self._plan), self._features.values), np.nan)

    @property
    def summary(self):
        return f"The largest norm is {np.nanmax(self.values):.2f}."

    def _build_columns(self):
        return {"norm": self.values}


class NormApplier(Applier):
    def build_model(self, result):
        return result._runner.get(result._plan)

    def predict(self, part, values):
        return {"norm": (measure_rows(part["model"], values), np.nan)}


@declare_keywords(PARAMETERS.list_keywords)
def compute_norms(data: Data, **options: Any) -> Norms:
    """Measure each row's distance from the centre of the table."""
    runner, features, settings = start_analysis(data, options)
    return Norms(runner, Step("norms", settings, {"features": features}))._compute_eagerly()
