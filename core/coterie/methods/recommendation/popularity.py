"""The baseline that any other model has to beat."""

from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.methods.recommendation.base import Recommender

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Popularity(Recommender):
    id = "popularity"
    title = "Popularity"
    summary = "Offers everyone the commonest items that they lack."
    cost = "Linear in interactions."
    position = 30

    def fit(self, interactions: csr_array, settings: Settings) -> State:
        """Return a state that covers no item, so that every list is filled by popularity."""
        return {"width": 0}

    def score_items(self, state: State, interactions: csr_array) -> Floats:
        return np.zeros((interactions.shape[0], 0), np.float32)
