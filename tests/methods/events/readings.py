"""Clean hourly readings, in which tests plant events."""

import numpy as np
import pandas as pd


def make_readings(seed=1, day_count=35):
    times = pd.date_range("2025-01-06", periods=24 * day_count, freq="h")
    level = 100 + 30 * np.sin(2 * np.pi * times.hour / 24) - 15 * (times.day_of_week > 4)
    return pd.DataFrame({"at": times, "load": np.random.default_rng(seed).normal(level, 2)})
