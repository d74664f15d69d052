"""Whether clusters of series are better separated than chance gives, under the method's own distance."""

from dataclasses import replace

import numpy as np

from coterie.arrays import Floats
from coterie.engine.declarations import Settings
from coterie.engine.threads import limit_blas_threads
from coterie.evaluation.separation import MIN_DRAW_LIMIT, Separation, compare_with_null, compute_separation
from coterie.evaluation.series_null_model import SeriesNullModel
from coterie.evaluation.subsample import Subsample
from coterie.kernels.points import build_points
from coterie.methods.series.base import SeriesClusterer

MAX_SERIES = 500
"""Every pair is compared, and a warped distance is slow."""
MAX_DIMENSIONS = 10


@limit_blas_threads()
def measure_series_separation(
    subsample: Subsample, method: SeriesClusterer, settings: Settings, scale: str
) -> Separation | None:
    """Test the clusters as those of rows are tested, in coordinates that reproduce the method's distances.

    Under Euclidean distance, series that differ only by a shift would be far apart. Clusters that pass are
    also tested against `SeriesNullModel`, because `scale` and alignment can create density gaps themselves.
    """

    def embed_series(values: Floats) -> Floats:
        return _embed_distances(method.compute_pairwise_distances(method.preprocess_series(values), settings))

    by_row = subsample.points.inverse
    # An even stride through the rows sorted by cluster keeps each cluster's share.
    by_cluster = by_row[np.argsort(subsample.labels[by_row], kind="stable")]
    indices = by_cluster[:: -(-len(by_cluster) // MAX_SERIES)]
    values = subsample.points.values[indices]
    points = build_points(embed_series(values))
    labels = np.empty(len(points), subsample.labels.dtype)
    labels[points.inverse] = subsample.labels[indices]
    separation = compute_separation(replace(subsample, points=points, labels=labels))
    if separation is None or not separation.is_significant:
        return separation

    null_model = SeriesNullModel(values, scale)
    against_process = compare_with_null(
        separation, lambda rng: embed_series(null_model.draw_sample(rng)), "euclidean", None, MIN_DRAW_LIMIT
    )
    return separation if against_process.is_significant else against_process


def _embed_distances(distances: Floats) -> Floats:
    """Return the leading coordinates of classical multidimensional scaling."""
    squared = np.square((distances + distances.T).astype(np.float64) / 2)
    np.fill_diagonal(squared, 0)
    gram = -0.5 * (squared - squared.mean(axis=0) - squared.mean(axis=1, keepdims=True) + squared.mean())
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    leading = slice(-1, -MAX_DIMENSIONS - 1, -1)
    return eigenvectors[:, leading] * np.sqrt(np.maximum(eigenvalues[leading], 0))
