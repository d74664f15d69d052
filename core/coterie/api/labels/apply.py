"""Saving spread labels, and labelling new rows from them."""

import numpy as np

from coterie.api.columns import DECIMALS, INFERRED_LABEL, LABEL_CONFIDENCE
from coterie.api.labels.result import Labelling
from coterie.api.saved.applier import Applier, Predictions
from coterie.arrays import Floats, State
from coterie.engine.declarations import Method
from coterie.messages import InputError
from coterie.methods.labelling.base import get_spreaders
from coterie.methods.labelling.spreading import assign_labels


class LabelApplier(Applier[Labelling]):
    def is_fitted(self, result: Labelling) -> bool:
        """Return whether any label was given. Before that, only the recipe is saved."""
        return bool(result.classes)

    def build_model(self, result: Labelling) -> State:
        if not (scores := result._propagation.scores).size:
            raise InputError("Label some rows first.", "too-few-labels")
        points = result._runner.get(result._plan.rows).graph.points
        return {
            "landmarks": points.values,
            "metric": points.metric,
            "scores": scores,
            "classes": list(result.classes),
        }

    def predict(self, part: State, values: Floats) -> Predictions:
        labels, confidence = assign_labels(part["model"], values)
        return {INFERRED_LABEL: (labels, None), LABEL_CONFIDENCE: (confidence.round(DECIMALS), np.nan)}

    def list_methods(self, part: State) -> list[Method]:
        """Return every method: they all store the same model, which does not name the one that made it."""
        return list(get_spreaders().values())
