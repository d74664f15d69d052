"""Synthetic series with known clusters."""

import numpy as np
import pandas as pd

STEPS = 40
TRUTH = np.arange(45) % 3


def make_series(steps=STEPS, seed=0):
    """Return rising, falling and single-peak series, each with a random offset and scale."""
    rng, time = np.random.default_rng(seed), np.linspace(0, 1, steps)
    templates = np.array([time, -time, np.exp(-(((time - 0.5) / 0.1) ** 2))])[TRUTH]
    values = (templates + rng.normal(0, 0.04, templates.shape)) * rng.uniform(1, 50, (45, 1)) + rng.normal(
        0, 99, (45, 1)
    )
    return pd.DataFrame(values, columns=[f"t{step}" for step in range(steps)])
