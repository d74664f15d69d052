import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness

import coterie
from coterie.evaluation.images import find_pixel_columns
from coterie.evaluation.map_quality import compute_map_quality, compute_misplacement
from coterie.evaluation.selection import is_inside_polygon, join_group_names
from coterie.evaluation.similar import find_rows, find_similar_rows
from coterie.kernels.points import build_points
from coterie.plotting.colourings import colour_by_column


@pytest.mark.parametrize("seed", range(3))
def test_quality_matches_scikit_learn_and_scipy(seed):
    values = np.random.default_rng(seed).normal(size=(300, 5))
    quality = compute_map_quality(build_points(values), values[:, :2])
    assert quality.trustworthiness == pytest.approx(trustworthiness(values, values[:, :2], n_neighbors=10))
    assert quality.distances_kept == pytest.approx(
        spearmanr(pdist(values), pdist(values[:, :2]))[0], abs=1e-4
    )


def test_misplacement_ignores_ties_and_detects_a_moved_row():
    grid = np.indices((30, 30)).reshape(2, -1).T / 7
    points, moved = build_points(grid), grid.copy()
    quality = compute_map_quality(points, grid)
    assert (quality.trustworthiness, quality.neighbours_kept) == (1, 1)
    assert not compute_misplacement(points, grid).any()
    moved[0] = grid[-40] + 0.01
    shares = compute_misplacement(points, moved)
    assert shares[0] > 0.9
    assert shares[1:].max() < 0.02


@pytest.mark.parametrize("seed", range(5))
def test_polygon_contains_points_with_odd_winding_number(seed):
    rng = np.random.default_rng(seed)
    coordinates, polygon = rng.random((2, 2000)).astype(np.float32), rng.random((2, 12))
    corners = (polygon[0] + 1j * polygon[1])[:, None] - (coordinates[0] + 1j * coordinates[1])
    winding_numbers = np.angle(np.roll(corners, -1, axis=0) / corners).sum(axis=0) / (2 * np.pi)
    assert (is_inside_polygon(coordinates, polygon.tolist()) == (winding_numbers.round() % 2 == 1)).all()


def test_a_row_in_two_groups_has_both_names():
    groups = {"big": np.array([True, True, False]), "new": np.array([False, True, False])}
    assert join_group_names(groups, 3).tolist() == ["big", "big; new", ""]


@pytest.mark.parametrize(
    ("metric", "name"), [("euclidean",) * 2, ("manhattan", "cityblock"), ("cosine",) * 2]
)
def test_similar_rows_match_brute_force_and_skip_rows_left_out(metric, name):
    values = np.random.default_rng(0).normal(size=(80, 4))
    values[2, 1] = np.nan
    features = coterie.reduce(values, scale="none", metric=metric, missing="drop")._features
    distances = cdist(values[[9]], values, name)[0]
    matches = find_similar_rows(features, 9, 5)
    assert matches.rows.tolist() == np.argsort(distances)[1:6].tolist()
    assert matches.distances == pytest.approx(distances[matches.rows])
    assert find_similar_rows(features, 9, 5, among=np.arange(80) < 4).rows.tolist() == sorted(
        [0, 1, 3], key=distances.item
    )
    with pytest.raises(coterie.InputError) as error_info:
        find_similar_rows(features, 2)
    assert error_info.value.code == "row-left-out"


def test_search_ranks_exact_id_first_and_uses_no_regex():
    frame = pd.DataFrame({"shop_id": ["A31", "3", "a.b", "x"], "town": ["Oslo", None, "Rome", "Oslo Nord"]})
    table = coterie.read(frame.assign(sales=[1.5, 2, 3, 4]))
    matches = {text: find_rows(table, text).tolist() for text in ("3", " OSLO", ".", "row 4", "", "99")}
    assert matches == {"3": [1, 2, 0], " OSLO": [0, 3], ".": [2], "row 4": [3], "": [], "99": []}


def test_images_are_distinguished_from_series_of_square_length():
    assert len(find_pixel_columns(coterie.read(load_digits(as_frame=True).frame))) == 64
    walks = np.random.default_rng(0).normal(size=(50, 64)).cumsum(axis=1)
    assert find_pixel_columns(coterie.read(pd.DataFrame(walks).add_prefix("week "))) == []


def test_any_column_can_colour_the_map():
    frame = pd.DataFrame(
        {
            "rating": [10, 2, None] * 20,
            "sales": np.arange(60) / 7,
            "town": [f"town {row % 30}" for row in range(60)],
            "day": pd.date_range("2020-01-01", periods=60),
        }
    )
    table = coterie.read(frame)
    assert [colour_by_column(table, "rating").describe_row(row) for row in range(3)] == ["10", "2", "Blank"]
    assert colour_by_column(table, "sales").values[7] == 1
    assert [colour_by_column(table, "town").describe_row(row) for row in (3, 29)] == ["town 3", "Other"]
    assert colour_by_column(table, "day").values[0] == 2020
