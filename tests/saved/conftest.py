import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def make_shoppers():
    def build_frame(row_count=300, seed=0):
        rng = np.random.default_rng(seed)
        group = rng.integers(3, size=row_count)
        return pd.DataFrame(
            {
                "customer_id": [f"C{number:05}" for number in range(row_count)],
                "age": (25 + 18 * group + rng.normal(0, 2, row_count)).round(1),
                "spend": (np.array([900, 200, 500])[group] + rng.normal(0, 30, row_count)).round(2),
                "visits": rng.normal(10, 2, row_count).round(3),
                "city": rng.choice(["Paris", "Lyon", "Nice"], row_count),
            }
        )

    return build_frame
