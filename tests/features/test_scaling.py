import numpy as np
import pytest
from scipy import stats
from sklearn import preprocessing

from coterie.features.options import SCALES
from coterie.features.prepare import prepare, transform
from coterie.messages import InputError

VALUES = np.random.default_rng(1).lognormal(size=(200, 3)) * [1, 100, 0.01] - [0, 50, 0]


@pytest.mark.parametrize(
    ("scale", "reference"),
    [
        ("standard", preprocessing.scale),
        ("minmax", preprocessing.minmax_scale),
        ("robust", preprocessing.robust_scale),
        ("maxabs", preprocessing.maxabs_scale),
        ("unit", preprocessing.normalize),
        ("quantile", lambda values: stats.zscore(stats.rankdata(values, axis=0))),
    ],
)
def test_scalings_equal_their_references(build_table, scale, reference):
    features = prepare(build_table(VALUES), {"scale": scale})
    np.testing.assert_allclose(features.values, reference(VALUES), atol=1e-9)


def test_log_of_counts_is_log1p(build_table):
    counts = np.random.default_rng(0).geometric(0.2, (300, 2)) - 1
    features = prepare(build_table(counts), {"scale": "log"})
    np.testing.assert_allclose(features.values, stats.zscore(np.log1p(counts)))


def test_power_is_yeo_johnson(build_table):
    features = prepare(build_table(VALUES), {"scale": "power"})
    reference = preprocessing.power_transform(VALUES / np.quantile(np.abs(VALUES), 0.05, axis=0))
    np.testing.assert_allclose(features.values, reference, atol=0.02)


def test_no_scaling_passes_numbers_through(build_table):
    values = prepare(build_table(VALUES), {"scale": "none"}).values
    assert values.tobytes() == VALUES.tobytes()
    assert values.flags.c_contiguous


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_extreme_values_give_finite_features(build_table, scale, metric):
    columns = {
        "infinite": [1, 2, np.inf, 4, -np.inf, 9],
        "huge": [1e99, -1e99, 0, 1e-300, 3, 1e-300],
        "tiny": [1e-200, 2e-200, 0, 5e-200, 1e-200, 0],
        "flat": [5, 5, 5, 5, 5, 6.0],
    }
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        features = prepare(build_table(columns), {"scale": scale, "metric": metric})
        transformed = transform(features.state, build_table({name: [1e99, -1e99] for name in columns}))[0]
    assert np.isfinite(features.values).all()
    assert np.isfinite(transformed).all()
    assert "infinite-values" in [notice.code for notice in features.notices]


def test_values_too_large_to_square_raise_with_the_column_name(build_table):
    with pytest.raises(InputError, match="size") as caught:
        prepare(build_table({"age": [1, 2, 3], "size": [1, 1e308, -1e308]}), {})
    assert caught.value.code == "huge-values"


def test_auto_logs_long_tails_but_not_groups(build_table):
    random = np.random.default_rng(0)
    columns = {
        "tail": random.lognormal(3, 1.5, 1000),
        "hump": random.normal(50, 5, 1000),
        "groups": random.normal(np.repeat([10, 50, 70], [850, 100, 50]), 2),
    }
    features = prepare(build_table(columns), {})
    assert [scale for scale, _ in features.state["choices"].values()] == ["log", "standard", "standard"]
    assert abs(stats.skew(features.values[:, 0])) < 1
    assert [notice.code for notice in features.notices] == ["log-scaled"]


@pytest.mark.parametrize("rows", [300, 4000])
def test_auto_does_not_take_the_end_of_a_tail_for_a_group(build_table, rows):
    random = np.random.default_rng(0)
    tails = np.hstack([random.pareto(1.2, (rows, 100)), random.lognormal(0, 2, (rows, 100))])
    assert {scale for scale, _ in prepare(build_table(tails), {}).state["choices"].values()} == {"log"}


def test_auto_damps_rare_flags(build_table):
    flag = (np.arange(30_000) == 7).astype(float)
    assert np.ptp(prepare(build_table({"flag": flag}), {}).values) < 2


def test_auto_keeps_a_small_distant_group_distant(build_table):
    values = np.random.default_rng(0).normal(10, 1, 50_000)
    values[:8] += 100
    assert prepare(build_table({"x": values}), {}).values[:8].min() > 50


def test_auto_ignores_units(build_table):
    np.testing.assert_allclose(
        prepare(build_table(VALUES * [1000, 0.001, 7]), {}).values, prepare(build_table(VALUES), {}).values
    )
