"""The limits of one column's statistics: estimated while fitting, and looked up for new readings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.arrays import Bools, Floats, State
from coterie.methods.events.robust import estimate_tail_limit, estimate_window_limit

CUT = 1.0
"""A score is a statistic divided by its limit, so this is the suggested threshold."""
PROMOTED_SCORE = CUT + 1e-9
"""That of a departure which is an event by its size, beside one that is significant."""
WINDOW_TEST_COUNT = 3
"""Windows of many widths are tested, which amounts to about this many independent tests."""
MIN_SCORE = 0.6
"""A departure that scores above this is a candidate event, which a lower cut lists."""


@dataclass(frozen=True)
class Limits:
    """Fitting and scoring share one code path: a constant is estimated only if `constants` lacks it."""

    constants: State
    error_rate: float
    """The probability that noise exceeds one limit anywhere in the series."""
    resolution: float
    """The smallest difference between two readings that counts."""

    def get_constant(self, name: str, estimate: Callable[[], Any]) -> Any:
        if name not in self.constants:
            self.constants[name] = estimate()
        return self.constants[name]

    def select(self, name: str, resolution: float) -> Limits:
        """Return the limits of a derived series, which are stored under `name`."""
        return Limits(self.get_constant(name, dict), self.error_rate, resolution)

    def get_band(self, name: str, deviations: Floats, is_ordinary: Bools, is_pair: bool = False) -> Floats:
        """Return the lower and upper limit of `deviations`, estimated from those that are `is_ordinary`.

        With `is_pair`, they are the limits for two independent deviations among three adjacent ones.
        """
        probability = self.error_rate / len(deviations)
        probability = (probability / 3) ** 0.5 if is_pair else probability
        sample = deviations[is_ordinary] if is_ordinary.mean() > 0.5 else deviations
        return self.get_constant(
            name,
            lambda: np.array([sign * estimate_tail_limit(sign * sample, probability) for sign in (-1, 1)]),
        )

    def get_window_limit(self, name: str, statistics: Floats, width: int, min_scale: float) -> float:
        return self.get_constant(
            f"{name} {width}",
            lambda: estimate_window_limit(statistics, width, self.error_rate / WINDOW_TEST_COUNT, min_scale),
        )
