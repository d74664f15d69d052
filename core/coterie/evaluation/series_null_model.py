"""A null model for series: one Gaussian process, normalised as the series were.

Normalising can split a unimodal population in two. Standardised random walks mostly rise or mostly fall,
because a walk that stays level is scaled up until it does one or the other.
"""

import numpy as np

from coterie.arrays import Floats
from coterie.methods.series.prepare import NORMALISING_SCALES, scale_series

# Amplitudes are estimated in this many principal components, or fewer if there are few series for each.
MAX_COMPONENTS, MIN_SERIES_PER_COMPONENT = 20, 4
ITERATIONS = 30


class SeriesNullModel:
    """A Gaussian process with the mean and covariance that `values` had before `scale` was applied."""

    def __init__(self, values: Floats, scale: str) -> None:
        if scale in NORMALISING_SCALES:
            values = values - values.mean(axis=1, keepdims=True)
            values = values * _estimate_amplitudes(values)[:, None]
        self._scale, self._mean = scale, values.mean(axis=0)
        self._residuals = (values - self._mean) / np.sqrt(len(values))

    def draw_sample(self, rng: np.random.Generator) -> Floats:
        """Draw as many series as the model was fitted on, and normalise them."""
        # Random linear combinations of the residuals are Gaussian, with the same covariance.
        coefficients = rng.normal(size=(len(self._residuals), len(self._residuals)))
        return scale_series(self._mean + coefficients @ self._residuals, self._scale)


def _estimate_amplitudes(values: Floats) -> Floats:
    """Return the factor that normalising removed from each row, up to a constant, by Tyler's M-estimator.

    It finds the covariance of a Gaussian from the directions of its draws alone.
    """
    components, singular_values, _ = np.linalg.svd(values, full_matrices=False)
    rank = np.count_nonzero(singular_values > 1e-6 * singular_values[0])
    scores = components[:, : max(1, min(MAX_COMPONENTS, len(values) // MIN_SERIES_PER_COMPONENT, rank))]
    amplitudes = np.ones(len(values))
    for _ in range(ITERATIONS):
        whitened = np.linalg.qr(scores * amplitudes[:, None])[0]
        # A row outside the leading components has a norm of zero.
        amplitudes /= np.maximum(np.linalg.norm(whitened, axis=1), 1e-3)
        amplitudes /= np.median(amplitudes)
    return amplitudes
