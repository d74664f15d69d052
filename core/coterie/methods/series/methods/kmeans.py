"""k-means under Euclidean distance, with no alignment."""

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.kernels.distances import compute_pairwise_distances
from coterie.methods.series.base import SeriesClusterer, SeriesSample


class SeriesKMeans(SeriesClusterer):
    id = "kmeans"
    title = "k-means"
    summary = "The same shape at the same time: use it when a peak in May differs from one in June."
    position = 40

    def compute_distances(self, values: Floats, centres: Floats, settings: Settings) -> Floats:
        return compute_pairwise_distances(values, centres, "euclidean") / values.shape[1] ** 0.5

    def fit_centres(self, sample: SeriesSample, k: int, settings: Settings) -> State:
        from coterie.kernels.lloyd import search_centres
        from coterie.kernels.tiles import TiledRows

        rng = np.random.default_rng([settings["seed"], k])
        best = search_centres(TiledRows(sample.values, sample.weights), sample.values[:0], k, 0.0, rng)[0]
        return {"centres": best.centres, "converged": best.converged}
