"""The interface of a recommender. Its input is a sparse binary user-item matrix, most frequent item first."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Method, Param, Settings, discover_methods
from coterie.messages import Notice
from coterie.tables.reshaping.base import declare_column_param

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOP = Param("top", "Items in a list", int, 10, "How many items to recommend.", 1, 1000, post_fit=True)
USER = declare_column_param("user", "User", "The column that names who bought or rated.")
RATING_PARAMS = (
    declare_column_param("rating", "Rating", "The column of ratings.", "number", "category"),
    Param(
        "min_rating",
        "Least rating that counts",
        float,
        None,
        "Items rated lower are neither built on nor offered again. Left out, every rating counts.",
    ),
)


class Recommender(Method, ABC):
    @abstractmethod
    def fit(self, interactions: csr_array, settings: Settings) -> State:
        """Return the fitted state. Its "width" is the number of leading items that the model covers."""

    @abstractmethod
    def score_items(self, state: State, interactions: csr_array) -> Floats:
        """Return a score for each user and each item that the model covers. Higher is likelier."""

    def compute_influence(self, state: State, sources: Ints, targets: Ints) -> Floats:
        """Return the contribution of each item of `sources` to the score of each of `targets`."""
        return np.zeros((len(sources), len(targets)))

    def list_notices(self, state: State) -> list[Notice]:
        return []


def get_recommenders() -> dict[str, Recommender]:
    return discover_methods("coterie.methods.recommendation", Recommender)  # type: ignore[type-abstract]
