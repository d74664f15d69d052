"""Great-circle distance, against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import coterie
from coterie.tables.coordinates import find_coordinates

RADIUS = 6_371_008.8


def generate_locations(centres, spread, seed=0):
    """Scatter 60 rows around each (latitude, longitude), by `spread` metres."""
    latitude, longitude = np.radians(np.repeat(centres, 60, axis=0)).T
    unit = np.array(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
    rng = np.random.default_rng(seed)
    x, y, z = unit + rng.normal(0, spread / RADIUS, unit.shape)
    degrees = {"lat": np.degrees(np.arctan2(z, np.hypot(x, y))), "lon": np.degrees(np.arctan2(y, x))}
    return pd.DataFrame(degrees | {"fare": rng.normal(size=len(x))})


CENTRES = [(-17, 180), (90, 0), (-90, 0), (48, 2)]


@pytest.mark.parametrize(("spread", "eps"), [(2, 1), (800, 500), (2_000_000, 1_000_000)])
def test_dbscan_equals_scikit_learn_across_the_date_line_and_poles(spread, eps):
    table = generate_locations(CENTRES, spread)
    radians = np.radians(table[["lat", "lon"]])
    expected = DBSCAN(eps / RADIUS, min_samples=5, metric="haversine").fit(radians)
    result = coterie.cluster(table, "dbscan", metric="haversine", eps=eps, min_samples=5)
    core = expected.core_sample_indices_
    assert 0 < (expected.labels_ < 0).sum() < len(core)
    assert ((result.labels < 0) == (expected.labels_ < 0)).all()
    # A border row within eps of two clusters may join either.
    assert adjusted_rand_score(expected.labels_[core], result.labels[core]) == 1
    distances = NearestNeighbors(n_neighbors=5, metric="haversine").fit(radians).kneighbors(radians)[0]
    k_distance = result.diagnostics[0]
    assert k_distance.y_title.endswith("(m)")
    np.testing.assert_allclose(k_distance.series["Distance"][-1], RADIUS * distances.max(), rtol=1e-6)


@pytest.mark.parametrize("method", ["kmeans", "hdbscan", "hierarchical", "gmm", "auto"])
def test_other_methods_keep_each_location_whole(method):
    options = {} if method in ("hdbscan", "auto") else {"k": 4}
    result = coterie.cluster(generate_locations(CENTRES, 800), method, metric="haversine", **options)
    assert adjusted_rand_score(np.arange(240) // 60, result.labels) == 1


def test_saved_analysis_measures_new_rows_in_metres(tmp_path):
    table = pd.DataFrame(
        {"y": [0.0] * 6 + [10.0] * 6, "x": [180.0, -180.0] * 3 + [20.0] * 6, "fare": range(12)}
    )
    options = {"metric": "haversine", "latitude": "y", "longitude": "x", "eps": 500, "min_samples": 6}
    result = coterie.cluster(table, "dbscan", **options)
    assert result.sizes.tolist() == [6, 6]
    result.save(tmp_path / "stops.coterie")
    offsets = np.degrees(np.array([499.99, 500.01, np.nan]) / RADIUS)
    applied = coterie.load(tmp_path / "stops.coterie").apply(pd.DataFrame({"y": 0.0, "x": offsets - 180}))
    assert applied.labels.tolist() == [result.labels[0], -1, -1]


def test_drift_names_the_coordinate_that_moved():
    result = coterie.cluster(generate_locations([(48, 2), (48, 3)], 800), "kmeans", k=2, metric="haversine")
    assert result.apply(generate_locations([(48, 2), (48, 3)], 800, 1)).drift.verdict == "still fits"
    drift = result.apply(generate_locations([(49, 2), (49, 3)], 800, 1)).drift
    assert drift.verdict != "still fits"
    assert "lat" in str(drift)


def test_a_row_with_half_a_location_is_left_out():
    table = generate_locations(CENTRES, 800)
    table.loc[3, "lon"] = np.nan
    assert np.flatnonzero(coterie.cluster(table, "kmeans", k=4, metric="haversine").left_out).tolist() == [3]


@pytest.mark.parametrize(
    ("names", "scale", "is_found"),
    [
        (["Latitude", "Longitude"], 1, True),
        (["pickupLat", "pickup_lng"], 1, True),
        (["lat", "lon"], 10, False),
        (["latency", "longest"], 1, False),
    ],
)
def test_coordinates_are_recognised_by_name_and_range(names, scale, is_found):
    table = coterie.read((scale * generate_locations(CENTRES, 800)).set_axis([*names, "fare"], axis=1))
    assert find_coordinates(table) == (tuple(names) if is_found else None)
    if not is_found:
        with pytest.raises(coterie.InputError, match="needs a latitude and a longitude"):
            coterie.cluster(table, "dbscan", metric="haversine")


def test_swapped_columns_are_refused():
    with pytest.raises(coterie.InputError, match="a latitude lies between -90 and 90"):
        coterie.cluster(generate_locations(CENTRES, 800), metric="haversine", latitude="lon", longitude="lat")
