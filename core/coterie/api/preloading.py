"""Small analyses that an idle worker runs, to import and compile what the first real one needs.

After an install, the two functions run in two processes. They reach the kernels in different orders, so each
finds some of them in numba's disk cache.
"""

from functools import cache

import numpy as np

import coterie
from coterie.arrays import Floats


def _generate_values() -> Floats:
    return np.random.default_rng(0).normal(size=(30, 4))


@cache
def load_choice() -> None:
    coterie.cluster(_generate_values())


@cache
def load_verdict() -> None:
    """Also compile the anomaly detectors, whose finding follows the clusters on the home page."""
    for method in ("hierarchical", "kmeans", "hdbscan"):
        coterie.cluster(_generate_values(), method)
    str(coterie.cluster(_generate_values(), "leiden", resolution=1).assessment)
    coterie.anomalies(_generate_values())
