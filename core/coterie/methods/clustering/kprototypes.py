"""k-prototypes (Huang 1998): means for numbers and modes for categories.

The squared distance between two rows' one-hot vectors is a constant where the levels differ and zero where
they agree, so it is Huang's mismatch cost, weighted as the category was in preparation.
"""

from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats
from coterie.kernels.points import Points
from coterie.methods.clustering.centres import CentreClusterer

if TYPE_CHECKING:
    from coterie.kernels.tiles import Assignment, TiledRows


class KPrototypes(CentreClusterer):
    id = "kprototypes"
    title = "k-prototypes"
    summary = "For tables that mix numbers and categories: each centre has one real level of each category."
    cost = "Linear in rows."
    position = 70
    metrics = ("euclidean",)
    objective_name = "Squared distances and mismatches"

    def update_centres(self, points: Points, rows: TiledRows, assignment: Assignment) -> Floats:
        from coterie.kernels.lloyd import compute_means

        centres = compute_means(rows, assignment)
        for features, levels in points.levels:
            # The level nearest to the mean one-hot vector is the mode.
            squared_distances = ((centres[:, None, features] - levels) ** 2).sum(axis=2)
            centres[:, features] = levels[np.argmin(squared_distances, axis=1)]
        return centres
