"""The contract of every reduction method. New methods are discovered automatically."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

import coterie
from coterie.api.inputs import CACHE
from coterie.methods.reduction.base import Decoder, get_reducers
from coterie.methods.reduction.landmarks import LandmarkReducer
from coterie.plotting.diagnostics import plot_diagnostic
from coterie.plotting.figures import encode_figure
from tests.methods.clustering.test_contract import round_trip_state
from tests.methods.user_data import assert_user_data_declared

CENTRES = [[0, 0, 0, 0], [14, 0, 0, 9], [0, 14, 7, 20]]
VALUES, TRUTH = make_blobs([24, 20, 16], centers=CENTRES, random_state=0)
BLOBS = pd.DataFrame(VALUES, columns=list("abcd"))


def parametrize_methods(kind):
    methods = [method for method in get_reducers().values() if isinstance(method, kind)]
    return pytest.mark.parametrize("method", methods, ids=lambda method: method.id)


def run_reduction(method, table, classes=TRUTH, **options):
    table = pd.DataFrame(table).assign(kind=np.resize(classes, len(table)))
    if any(param.name == "steps" for param in method.params):
        options["steps"] = 150
    return coterie.reduce(table, method.id, label="kind", **{"scale": "none"} | options)


@parametrize_methods(object)
def test_blobs_stay_separated_and_new_rows_transform_into_their_blob(method):
    result = run_reduction(method, BLOBS)
    assert result.coordinates.shape == (60, 2)
    model = round_trip_state(result._model)
    assert "coordinates" not in model
    np.testing.assert_allclose(method.transform(model, VALUES), result.coordinates, atol=1e-9)
    np.testing.assert_allclose(method.transform(model, VALUES[7:8]), result.coordinates[7:8], atol=1e-9)
    assert method.transform(model, VALUES[:0]).shape == (0, 2)
    new, truth = make_blobs(60, centers=CENTRES, random_state=1)
    assert (
        KNeighborsClassifier(3).fit(result.coordinates, TRUTH).score(method.transform(model, new), truth)
        > 0.9
    )
    assert np.isfinite(method.transform(model, VALUES * 1e6)).all()


@parametrize_methods(object)
def test_fit_serialises_without_pickle_and_yields_findings_and_charts(method):
    result = run_reduction(method, BLOBS, dims=3)
    assert round_trip_state(result._fit)["coordinates"].shape == (60, 3)
    assert len(result.axes) == 3
    assert "not-converged" not in [notice.code for notice in result.notices]
    assert not any("nan" in sentence.split() for sentence in result.findings)
    for diagnostic in result.diagnostics:
        assert json.dumps(encode_figure(plot_diagnostic(diagnostic)), allow_nan=False)
    assert list(result.to_frame())[-3:] == [f"{method.id}_{axis}" for axis in (1, 2, 3)]


@parametrize_methods(object)
def test_the_recipe_gives_the_same_map_from_a_cold_cache(method):
    warm = run_reduction(method, BLOBS)
    first = warm.coordinates
    CACHE.evict_owner("")
    assert (coterie.run(warm.recipe, warm._source).coordinates == first).all()


@parametrize_methods(object)
def test_identical_rows_share_coordinates_and_a_dropped_row_keeps_its_index(method):
    table = pd.concat([BLOBS[:25], *[BLOBS[3:4]] * 60], ignore_index=True)
    table.loc[1, "b"] = np.nan
    result = run_reduction(method, table, missing="drop")
    assert np.flatnonzero(np.isnan(result.coordinates).any(axis=1)).tolist() == [1]
    assert (result.coordinates[25:] == result.coordinates[3]).all()
    np.testing.assert_allclose(
        method.transform(result._model, VALUES[2:3]), result.coordinates[2:3], atol=1e-9
    )
    assert result.to_frame()["map_note"].notna().tolist() == [row == 1 for row in range(85)]


@parametrize_methods(object)
def test_invalid_settings_raise_before_fitting(method):
    for table, options, code in [
        (BLOBS, {"dims": 0}, "bad-setting"),
        (BLOBS, {"k": 3}, "unknown-setting"),
    ]:
        with pytest.raises(coterie.InputError) as error:
            run_reduction(method, table, **options)
        assert error.value.code == code


@parametrize_methods(object)
def test_dims_above_the_column_count_are_supported_or_raise(method):
    if method.id in ("autoencoder", "dictionary", "rbm", "kernel_pca"):
        assert run_reduction(method, BLOBS, dims=9).coordinates.shape == (60, 9)
        return
    with pytest.raises(coterie.InputError) as error:
        run_reduction(method, BLOBS, dims=9)
    assert error.value.code == "too-many-dimensions"


@parametrize_methods(Decoder)
def test_rows_are_reconstructed_in_original_units(method):
    table = (BLOBS * [1, 1000, 0.01, 1] + [0, 50_000, 0, 0]).assign(size=np.array(["S", "M", "L"])[TRUTH])
    table.insert(0, "shop_id", [f"{row:04}" for row in range(60)])
    denoised = run_reduction(method, table, dims=3, scale="standard").denoised()
    assert denoised[["shop_id", "size"]].equals(table[["shop_id", "size"]])
    assert (
        ((denoised[list("abcd")] - table[list("abcd")]) ** 2).mean() < 0.15 * table[list("abcd")].var()
    ).all()


@parametrize_methods(LandmarkReducer)
def test_landmark_fit_embeds_every_row_and_preserves_a_small_distant_group(method, monkeypatch):
    monkeypatch.setattr(type(method), "max_landmarks", 70)
    values, truth = make_blobs([1500, 1500, 12], centers=[[0, 0, 0], [12, 0, 0], [0, 90, 40]], random_state=0)
    result = run_reduction(method, values)
    assert "landmarks" in [notice.code for notice in result.notices]
    assert len(result._model["landmarks"]) < 100
    np.testing.assert_allclose(method.transform(result._model, values), result.coordinates, atol=1e-9)
    predicted = KNeighborsClassifier(5).fit(result.coordinates, truth).predict(result.coordinates)
    assert (predicted == truth).mean() > 0.99
    assert (predicted[truth == 2] == 2).mean() > 0.9


@parametrize_methods(object)
@pytest.mark.parametrize("shape", [(60, 4), (110, 520)], ids=["narrow", "wide"])
def test_model_arrays_with_user_data_are_declared(method, shape):
    values = np.random.default_rng(0).normal(size=shape)
    assert_user_data_declared(method, run_reduction(method, values)._model, values)
