"""The search for user data that the contract tests rely on."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from coterie.engine.declarations import Method
from tests.methods.user_data import assert_user_data_declared, find_user_data

RNG = np.random.default_rng(0)
VALUES = RNG.normal(size=(90, 5)) * [1, 20, 3, 0.1, 5] + 7
SUBSET = RNG.permutation(90)[:20]
WEIGHTS = RNG.normal(size=(5, 3))
USER_DATA = {
    "one row": VALUES[4],
    "rows among means": np.vstack([VALUES.reshape(9, 10, 5).mean(axis=1), VALUES[:1]]),
    "centred rows": VALUES[SUBSET] - VALUES.mean(axis=0),
    "scaled rows in single precision": ((VALUES[SUBSET] - 3) / VALUES.std(axis=0)).astype(np.float32),
    "transposed rows": -2 * VALUES[SUBSET].T,
    "principal scores": PCA(2).fit_transform(VALUES)[SUBSET],
    "projection by stored weights": (VALUES[SUBSET] - 1) @ WEIGHTS,
    "projection by other weights": VALUES @ RNG.normal(size=(5, 2)) + 4,
    "sorted columns": np.sort(VALUES, axis=0),
    "values of one column": np.append(VALUES[SUBSET, 4], [0.0, np.inf]),
}


@pytest.mark.parametrize("case", USER_DATA)
def test_finds_user_data_at_any_depth(case):
    model = {"weights": WEIGHTS, "parts": [{"state": {"member/array": USER_DATA[case]}}]}
    assert find_user_data(model, VALUES) == {"array"}


def test_ignores_means_extremes_weights_and_labels():
    model = {
        "landmarks": VALUES.reshape(30, 3, 5).mean(axis=1),
        "centre": VALUES.mean(axis=0),
        "low": VALUES.min(axis=0),
        "weights": np.random.default_rng(1).normal(size=(5, 64)),
        "labels": np.arange(90) % 3,
        "counts": np.ones(90),
    }
    assert find_user_data(model, VALUES) == set()


def test_an_undeclared_array_fails_the_assertion():
    class Example(Method):
        id = "example"
        row_arrays = ("landmarks",)

    with pytest.raises(AssertionError, match=r"add \['support'\]"):
        assert_user_data_declared(Example(), {"landmarks": VALUES, "support": VALUES[SUBSET]}, VALUES)
