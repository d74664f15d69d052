import numpy as np
import pandas as pd
import pytest


def generate_survey(row_count=400, seed=0):
    """Return three correlated scales of four items from 1 to 5, with gaps.

    The second item of each is reversed.
    """
    rng = np.random.RandomState(seed)
    traits = rng.normal(size=(row_count, 3)) + 0.6 * rng.normal(size=(row_count, 1))
    columns = {
        f"{prefix}{number}": np.digitize(
            loading * trait + 0.7 * rng.normal(size=row_count), [-1.4, -0.6, 0.2, 1.1]
        )
        + 1.0
        for prefix, trait in zip("ABC", traits.T, strict=True)
        for number, loading in enumerate([0.8, -0.7, 0.6, 0.7], 1)
    }
    return pd.DataFrame(columns).mask(rng.uniform(size=(row_count, 12)) < 0.02)


@pytest.fixture(scope="session")
def build_survey():
    return generate_survey


@pytest.fixture(scope="session")
def items():
    return generate_survey()


@pytest.fixture(scope="session")
def survey(items):
    rng = np.random.default_rng(0)
    return items.assign(education=rng.integers(1, 6, len(items)), age=rng.integers(18, 80, len(items)))
