"""The contract of every clustering method. New methods are discovered automatically."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.api.clusters.apply import order_columns, predict_clusters
from coterie.api.inputs import CACHE
from coterie.methods.clustering.base import get_clusterers
from coterie.plotting.diagnostics import plot_diagnostic
from coterie.plotting.figures import encode_figure
from tests.methods.user_data import assert_user_data_declared

VALUES, TRUTH = make_blobs([90, 60, 40], centers=[[0, 0, 0], [14, 0, 0], [0, 14, 7]], random_state=0)
BLOBS = pd.DataFrame(VALUES, columns=["a", "b", "c"])


@pytest.fixture(params=get_clusterers().values(), ids=lambda method: method.id)
def method(request):
    return request.param


def has_k_param(method):
    return any(param.name == "k" for param in method.params)


def round_trip_state(state):
    """Return `state` after writing and reading it in formats that cannot hold a pickle."""
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    json_text = json.dumps({name: value for name, value in state.items() if name not in arrays})
    return json.loads(json_text) | dict(np.load(io.BytesIO(file.getvalue()), allow_pickle=False))


def test_defaults_recover_blobs_and_number_clusters_by_size(method):
    result = coterie.cluster(BLOBS, method.id)
    assert adjusted_rand_score(TRUTH, result.labels) > 0.9
    assert result.sizes.tolist() == np.bincount(result.labels[result.labels >= 0]).tolist()
    assert result.sizes.tolist() == sorted(result.sizes, reverse=True)
    assert len(set(result._partition.colours)) == result.k


def test_fit_and_model_serialise_without_pickle_and_predict_new_rows(method):
    result = coterie.cluster(BLOBS, method.id, scale="none")
    fit = round_trip_state(result._runner.get(result._plan.fit.fit))
    assert (
        method.cut_partition(result._points, fit, result._plan.fit.settings).labels
        == result._partition.labels
    ).all()
    model = round_trip_state(result._model["state"])
    assert (method.predict(model, order_columns(result._model, VALUES)) == result.labels).all()
    new_rows = order_columns(result._model, np.array([[0, 14.1, 7], [0.1, 0, 0], [14, 0, 0.1]]))
    assert method.predict(model, new_rows).tolist() == [2, 0, 1]


@pytest.mark.parametrize("seed", range(3))
def test_predict_reproduces_training_labels_with_tied_distances(method, seed):
    values = np.random.default_rng(seed).integers(0, 14, (170, 2)) / 2
    result = coterie.cluster(values, method.id, scale="none")
    assert (predict_clusters(result._model, values) == result.labels).all()


def test_cold_and_warm_caches_give_equal_results(method):
    values = np.random.default_rng(1).normal(size=(50, 3))
    for other in get_clusterers():
        coterie.cluster(values, other)
    warm = coterie.cluster(values, method.id)
    CACHE.evict_owner("")
    cold = coterie.cluster(values, method.id)
    assert (warm.labels == cold.labels).all()
    assert (warm._partition.colours == cold._partition.colours).all()


def test_post_fit_parameters_reuse_the_fit(method):
    first = coterie.cluster(BLOBS, method.id)
    for param in filter(lambda param: param.post_fit, method.params):
        span = first._plan.fit.ranges[param.name]
        for value in (span.low, span.high):
            moved = coterie.cluster(BLOBS, method.id, **{param.name: param.kind(value)})
            assert moved._plan.fit.fit.key == first._plan.fit.fit.key


def test_incrementing_k_preserves_most_row_colours(method):
    if not has_k_param(method):
        pytest.skip("no k")
    results = [coterie.cluster(BLOBS, method.id, k=k) for k in (2, 3)]
    before, after = (result._partition.colours[result.labels] for result in results)
    assert [result.k for result in results] == [2, 3]
    assert (before == after).mean() > 0.65


@pytest.mark.parametrize("kind", ["blobs", "noise", "equal sizes"])
def test_row_and_column_order_do_not_matter(method, kind):
    """Without groups, seeded draws and tie-breaks decide the labels. Equal sizes tie the cluster numbers."""
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.integers(0, 14, (80, 3)) / 10, columns=["a", "b", "c"])
    noise = noise.assign(u=rng.choice([*"xyz"], 80), v=rng.choice([*"xy"], 80))
    table = {
        "blobs": BLOBS,
        "noise": pd.concat([noise, noise[:20]], ignore_index=True),
        "equal sizes": BLOBS.groupby(TRUTH).head(20),
    }[kind]
    order = rng.permutation(len(table))
    result, shuffled = (coterie.cluster(one, method.id) for one in (table, table.iloc[order, ::-1]))
    assert (shuffled.labels == result.labels[order]).all()
    assert shuffled.names == result.names
    assert (shuffled.colours == result.colours).all()
    if kind == "noise":
        assert shuffled.assessment == result.assessment


def test_labels_stay_aligned_after_a_dropped_row(method):
    incomplete = BLOBS.copy()
    incomplete.iloc[1, 0] = np.nan
    result = coterie.cluster(incomplete, method.id, missing="drop")
    assert (np.delete(result.labels, 1) == coterie.cluster(BLOBS.drop(1), method.id).labels).all()
    exported = result.to_frame()
    assert (
        exported["cluster"].isna().tolist()
        == exported["cluster_note"].notna().tolist()
        == [*incomplete["a"].isna()]
    )


@pytest.mark.parametrize(("copies", "others"), [(20, 190), (1500, 10)])
def test_identical_rows_get_equal_labels_and_confidence(method, copies, others):
    result = coterie.cluster(np.vstack([np.full((copies, 3), 30.5), VALUES[:others]]), method.id)
    assert len(set(result.labels[:copies])) == 1
    if result._partition.confidence is not None:
        assert np.isfinite(result.confidence).all()
        assert len(set(result.confidence[:copies])) == 1
    for diagnostic in result.diagnostics:
        assert json.dumps(encode_figure(plot_diagnostic(diagnostic)), allow_nan=False)


def test_clusters_a_table_of_only_categorical_columns(method):
    kinds = np.arange(90) % 3
    table = pd.DataFrame({name: [f"{name}{kind}" for kind in kinds] for name in "uvw"})
    options = {"k": 3} if has_k_param(method) else {}
    assert adjusted_rand_score(kinds, coterie.cluster(table, method.id, **options).labels) == 1


@pytest.mark.parametrize("size", [1e-30, 1e30])
def test_labels_are_scale_invariant(method, size):
    labels = coterie.cluster(BLOBS * size, method.id, scale="none").labels
    assert adjusted_rand_score(TRUTH, labels) > 0.9


def test_declared_metrics_work_and_others_raise(method):
    for metric in ("manhattan", "cosine"):
        options = {"linkage": "average"} if method.id == "hierarchical" else {}
        if metric in method.metrics:
            labels = coterie.cluster(BLOBS, method.id, metric=metric, **options).labels
            assert adjusted_rand_score(TRUTH, labels) > 0.8
        else:
            with pytest.raises(coterie.InputError) as error:
                coterie.cluster(BLOBS, method.id, metric=metric)
            assert error.value.code == "metric"


def test_invalid_inputs_raise_specific_error_codes(method):
    cases = [(BLOBS, {"colour": 1}, "unknown-setting")]
    cases += [(BLOBS * 1e-200, {"scale": "none"}, "nothing-varies")]
    if has_k_param(method):
        cases += [(VALUES[[0, 1, 2] * 9], {"k": 4}, "k-above-rows"), (BLOBS, {"k": 2.5}, "bad-setting")]
    for data, options, code in cases:
        with pytest.raises(coterie.InputError) as error:
            coterie.cluster(data, method.id, **options)
        assert error.value.code == code


@pytest.mark.parametrize("k", [1, 30])
def test_silhouette_is_undefined_for_one_cluster_or_all_singletons(method, k):
    if not has_k_param(method):
        pytest.skip("no k")
    result = coterie.cluster(VALUES[:30], method.id, k=k)
    assert result.k == k
    assert result.silhouettes.mean is None
    assert result.silhouettes.undefined


@pytest.mark.parametrize("seed", range(2))
def test_model_arrays_with_user_data_are_declared(method, seed):
    values = np.random.default_rng(seed).random((120, 2))
    # With this eps, some border rows of DBSCAN are within reach of two clusters.
    options = {"k": 10} if has_k_param(method) else {"eps": 0.09} if method.id == "dbscan" else {}
    result = coterie.cluster(values, method.id, scale="none", **options)
    assert_user_data_declared(method, result._model["state"], order_columns(result._model, values))
