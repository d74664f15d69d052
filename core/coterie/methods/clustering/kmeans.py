"""k-means (Lloyd 1982)."""

from typing import TYPE_CHECKING

from coterie.arrays import Floats
from coterie.kernels.points import Points
from coterie.methods.clustering.centres import CentreClusterer
from coterie.methods.clustering.spaces import SPACE

if TYPE_CHECKING:
    from coterie.kernels.tiles import Assignment, TiledRows


class KMeans(CentreClusterer):
    id = "kmeans"
    title = "k-means"
    summary = "Round groups of similar spread, each around its average row."
    cost = "Linear in rows."
    position = 10
    params = (*CentreClusterer.params, SPACE)
    objective_name = "Inertia"

    def update_centres(self, points: Points, rows: TiledRows, assignment: Assignment) -> Floats:
        from coterie.kernels.lloyd import compute_means

        return compute_means(rows, assignment)
