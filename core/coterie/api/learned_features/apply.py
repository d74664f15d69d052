"""Saving learned features, and computing them for new rows."""

import numpy as np

from coterie.api.learned_features.result import LearnedFeatures
from coterie.api.saved.applier import Applier, Predictions
from coterie.arrays import Floats, State
from coterie.methods.labelling.learned import transform_features


class FeatureApplier(Applier[LearnedFeatures]):
    def build_model(self, result: LearnedFeatures) -> State:
        return result._model

    def build_part(self, result: LearnedFeatures) -> State:
        return super().build_part(result) | {"method": result.kind, "columns": result.column_names}

    def count_user_data(self, part: State) -> tuple[int, int]:
        """Also count k-means centres: there is up to one per four rows, so some are single rows."""
        row_count, value_count = super().count_user_data(part)
        return row_count + len(part["model"].get("centres", ())), value_count

    def predict(self, part: State, values: Floats) -> Predictions:
        features = transform_features(part["method"], part["model"], values)
        return {name: (column, np.nan) for name, column in zip(part["columns"], features.T, strict=True)}
