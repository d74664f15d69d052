"""k-medians (Bradley, Mangasarian and Street 1997): Manhattan distance to a column-wise median."""

from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats
from coterie.kernels.points import Points
from coterie.methods.clustering.centres import CentreClusterer

if TYPE_CHECKING:
    from coterie.kernels.tiles import Assignment, TiledRows


class KMedians(CentreClusterer):
    id = "kmedians"
    title = "k-medians"
    summary = "Like k-means, but a few extreme rows cannot drag a centre away."
    cost = "Close to linear in rows."
    position = 60
    metrics = ("euclidean", "manhattan", "cosine")
    # Each entry of a centre is one of its column's values.
    value_arrays = ("centres",)
    manhattan = True
    objective_name = "Total distance to centres"

    def update_centres(self, points: Points, rows: TiledRows, assignment: Assignment) -> Floats:
        from coterie.kernels.medians import compute_weighted_medians

        centres = np.empty(assignment.sums.shape)
        compute_weighted_medians(
            rows.values, rows.sorted_indices, rows.weights, assignment.labels, assignment.mass, centres
        )
        return centres
