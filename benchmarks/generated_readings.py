"""Generated seasonal series without any event, under many kinds of noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

DAY = 86_400
SAMPLINGS = ((3600, 24 * 42), (1800, 48 * 70), (300, 288 * 14), (DAY, 730), (3600, 24 * 14), (DAY, 120))
"""Seconds between readings, and their count."""


@dataclass(frozen=True)
class Parts:
    rng: np.random.Generator
    wave: np.ndarray
    """A daily season, or a weekly one for daily readings, of amplitude about 1."""
    level: np.ndarray
    """That season about 100."""
    progress: np.ndarray
    """From 0 at the first reading to 1 at the last."""
    is_weekend: np.ndarray
    noise: np.ndarray
    """Standard Gaussian."""

    def draw_student(self, degrees: int) -> np.ndarray:
        return self.rng.standard_t(degrees, len(self.wave))


def correlate_noise(noise: np.ndarray, coefficient: float) -> np.ndarray:
    return lfilter([1], [1, -coefficient], noise)


NOISE_KINDS: dict[str, Callable[[Parts], np.ndarray]] = {
    "gaussian": lambda parts: parts.level + 3 * parts.noise,
    "Student, 3 degrees": lambda parts: parts.level + 2 * parts.draw_student(3),
    "Student, 5 degrees": lambda parts: parts.level + 2 * parts.draw_student(5),
    "Laplace": lambda parts: parts.rng.laplace(parts.level, 2),
    "lognormal": lambda parts: parts.level * np.exp(0.5 * parts.noise),
    "gamma": lambda parts: parts.rng.gamma(4, parts.level / 4),
    "counts": lambda parts: parts.rng.poisson(20 + 12 * parts.wave),
    "sparse counts": lambda parts: parts.rng.poisson(np.exp(1.5 * parts.wave - 1)),
    "rounded": lambda parts: np.round(20 + 2 * parts.wave + 0.3 * parts.noise),
    "autocorrelated, 0.7": lambda parts: parts.level + 2 * correlate_noise(parts.noise, 0.7),
    "autocorrelated, 0.95": lambda parts: parts.level + correlate_noise(parts.noise, 0.95),
    "autocorrelated Student": lambda parts: parts.level + correlate_noise(parts.draw_student(4), 0.7),
    "random walk": lambda parts: parts.rng.normal(parts.level + 0.3 * np.cumsum(parts.noise)),
    "linear trend": lambda parts: parts.level + 80 * parts.progress + 2 * parts.noise,
    "curved trend": lambda parts: parts.level + 30 * np.sin(5 * parts.progress) + 2 * parts.noise,
    "multiplicative": lambda parts: np.exp(parts.wave + 0.1 * parts.noise),
    "multiplicative growth": lambda parts: (
        parts.level * np.exp(1.5 * parts.progress) * (1 + 0.04 * parts.noise)
    ),
    "low weekends": lambda parts: parts.level * np.where(parts.is_weekend, 0.6, 1) + 3 * parts.noise,
    "other period": lambda parts: (
        100
        + 20 * np.sin(2 * np.pi * np.arange(len(parts.noise)) / parts.rng.uniform(9, 40))
        + 2 * parts.noise
    ),
}


def generate_clean_readings(kind: str, seed: int, sampling: tuple[int, int] | None = None) -> pd.DataFrame:
    """Return columns "at" and "value". Without `sampling`, the seed picks one of SAMPLINGS."""
    rng = np.random.default_rng([seed, list(NOISE_KINDS).index(kind)])
    step, count = sampling or SAMPLINGS[seed % len(SAMPLINGS)]
    times = pd.date_range("2025-01-01", periods=count, freq=f"{step}s")
    angles = 2 * np.pi * np.arange(count) * step / (DAY if step < DAY else 7 * DAY)
    wave = np.sin(angles + rng.uniform(0, 6)) + 0.4 * np.sin(2 * angles + rng.uniform(0, 6))
    level, progress = 100 + rng.uniform(5, 30) * wave, np.linspace(0, 1, count)
    parts = Parts(rng, wave, level, progress, times.day_of_week >= 5, rng.normal(size=count))
    return pd.DataFrame({"at": times, "value": NOISE_KINDS[kind](parts).astype(float)})
