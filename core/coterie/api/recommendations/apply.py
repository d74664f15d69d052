"""A saved recommender on new users or baskets."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from coterie.api.recommendations.lists import FittedRecommender
from coterie.api.recommendations.plan import build_positive_matrix
from coterie.api.recommendations.result import Recommendations
from coterie.api.saved.applied_baskets import AppliedBaskets
from coterie.arrays import State
from coterie.engine.declarations import get_method
from coterie.messages import Notice, format_count
from coterie.methods.recommendation.base import TOP, get_recommenders


class AppliedRecommendations(AppliedBaskets):
    """Lists for new users or baskets, from a saved model and what each has in the new file."""

    _eager_attributes = ("frame",)
    _reported_columns = ("user", "item", "reason", "rank", "score")

    @classmethod
    def _build_model(cls, result: Recommendations) -> State:
        return {
            "items": [
                label if isinstance(label, int | str) else str(label) for label in result.baskets.labels
            ],
            "method": result.method,
            "state": result._model,
            "popularity": result._popularity,
            "user_count": len(result.baskets),
            "noun": result.noun,
            "top": result._plan.top,
            "columns": [],
        }

    @classmethod
    def _list_privacy_notices(cls, part: State) -> list[Notice]:
        model = part["model"]
        text = (
            "The saved file holds the items of each of your "
            f"{format_count(model['user_count'], model['noun'])}, "
            "transformed and without ids. Share it as you would them."
        )
        return [Notice(text, "holds-rows")] if model["state"].get("factored") else []

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        model = self._part["model"]
        return (
            f"Recommended up to {format_count(model['top'], 'item')} for "
            f"{format_count(len(self.baskets), model['noun'])}."
        )

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Every user's list. Items that the model does not know are neither built on nor offered."""
        model, baskets = self._part["model"], self.baskets
        indices = self._match_items(baskets)
        known = np.flatnonzero(indices >= 0)
        ones = np.ones(len(known), np.float32)
        to_fitted = csr_array((ones, (indices[known], known)), (len(baskets.labels), len(indices)))
        method = get_method(get_recommenders(), model["method"])
        recommender = FittedRecommender(
            method, model["state"], model["items"], model["popularity"], model["user_count"]
        )
        positives, seen = (
            matrix @ to_fitted for matrix in (build_positive_matrix(baskets), baskets.to_matrix())
        )
        users = list(map(baskets.get_basket_id, range(len(baskets))))
        return recommender.build_lists(positives.sorted_indices(), seen, TOP.check_value(model["top"]), users)
