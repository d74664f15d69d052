"""Maps of a table's own columns, and the charts that share their scales."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import haversine_distances

import coterie
from coterie.api.reduction.maps import MapView
from coterie.plotting.column_maps import map_columns
from coterie.plotting.geography import list_street_tiles, measure_scale_bar
from coterie.plotting.histograms import bin_column
from coterie.plotting.many_columns import find_brushed_entries, sample_entries
from coterie.plotting.map_data import build_map
from coterie.plotting.raster import compute_full_window, promote_members, rasterize_entries
from coterie.plotting.scales import Scale, compute_ticks, to_mercator

RNG = np.random.default_rng(0)
SHOPS = pd.DataFrame(
    {
        "sales": RNG.normal(5000, 900, 90).round(2),
        "staff": RNG.integers(1, 80, 90),
        "opened": pd.date_range("2020-01-01", periods=90, freq="11D"),
        "size": np.resize(["S", "M", "L"], 90),
    }
)


def build_map_of(table, **options):
    return MapView.from_reduction(coterie.reduce(table, "columns", **options)).map


def test_coordinates_are_the_cells_of_any_columns_also_on_new_rows():
    result = coterie.reduce(SHOPS, "columns", x="sales", y="opened", z="size", ignore="size")
    days = (SHOPS["opened"] - pd.Timestamp(0)).dt.days
    expected = np.column_stack([SHOPS["sales"], days, SHOPS["size"].map({"L": 0, "M": 1, "S": 2})])
    assert (result.coordinates == expected).all()
    assert (result.apply(SHOPS[3:5]).coordinates == expected[3:5]).all()
    assert (coterie.run(result.recipe, SHOPS).coordinates == expected).all()


@pytest.mark.parametrize(("count", "method"), [(2, "columns"), (3, "columns"), (4, "pca")])
def test_report_draws_own_columns_when_two_or_three_are_in_use(count, method):
    report = coterie.report(coterie.cluster(SHOPS.iloc[:, :count], "kmeans", k=2))
    assert report._step.inputs["map"].settings["method"] == method


def test_a_missing_value_is_drawn_at_a_labelled_position_and_exported_as_missing():
    table = SHOPS.assign(sales=SHOPS["sales"].mask(SHOPS.index == 7))
    assert np.isnan(coterie.reduce(table, "columns", x="sales").coordinates[7, 0])
    map_ = build_map_of(table, x="sales")
    assert compute_ticks(map_.scales[0], *map_.extent[0])[map_.coordinates[0, 7]] == "blank"
    assert map_.coordinates[0, 7] < table["sales"].min()


@pytest.mark.parametrize("span", ["40s", "9h", "20D", "400D", "9000D"])
def test_date_ticks_lie_at_the_dates_that_they_name(span):
    start = pd.Timestamp("2021-03-05 07:11")
    low, high = (
        (date - pd.Timestamp(0)) / pd.Timedelta("1D") for date in (start, start + pd.Timedelta(span))
    )
    ticks = compute_ticks(Scale("date"), low, high)
    assert 2 <= len(ticks) <= 8
    for days, label in ticks.items():
        assert pd.Timestamp(f"2021-{label}" if ":" in label else label).timestamp() == round(days * 86_400)


@pytest.mark.parametrize(
    ("latitudes", "longitudes"),
    [
        ([-17, -17.1, -16.9], [179.9, -179.9, 180]),
        ([60, 60.1, 60], [10, 10, 10.3]),
        ([89.9, 89.9, 90], [0, 170, 0]),
    ],
    ids=["date line", "north", "pole"],
)
def test_locations_are_true_to_shape_and_to_the_scale_bar(latitudes, longitudes):
    table = pd.DataFrame({"lat": latitudes, "lon": longitudes}, dtype=float)
    map_ = build_map_of(table, roles={"lat": "number", "lon": "number"})
    length, label = measure_scale_bar(map_, compute_full_window(map_))
    drawn = np.linalg.norm(map_.coordinates[:, :, None] - map_.coordinates[:, None], axis=0)
    expected = 6371.0088 * haversine_distances(np.radians(table))
    np.testing.assert_allclose(drawn / length * float(label.removesuffix(" km")), expected, rtol=0.005)


def test_street_tiles_follow_the_slippy_map_numbering():
    x, y = 13.4, float(to_mercator(np.array(52.5)))
    tiles = list_street_tiles((x - 0.5, x + 0.5, y - 0.4, y + 0.4))
    (tile,) = (one for one in tiles if 0 <= x - one["x"] < one["sizex"] and 0 <= one["y"] - y < one["sizey"])
    assert tile["source"].endswith("/10/550/335.png")


def test_brushes_select_the_rows_that_pandas_does():
    table = coterie.read(SHOPS)
    column = bin_column(table, "sales")
    counts, edges = np.histogram(SHOPS["sales"], 30)
    assert (column.counts == counts).all()
    assert (
        column.select_range(edges[10] + 1, edges[20] - 1) == SHOPS["sales"].between(edges[10], edges[20])
    ).all()
    assert (bin_column(table, "size").select_range(1.2, 1.2) == (SHOPS["size"] == "M")).all()
    is_high = SHOPS["staff"] >= (SHOPS["staff"].min() + SHOPS["staff"].max()) / 2
    assert (
        find_brushed_entries(map_columns(table, ["sales", "staff"]), [[0.9, 1.1], [0.5, 1]]) == is_high
    ).all()


def test_a_sample_keeps_a_row_that_is_outlying_only_in_a_pair():
    values = np.random.default_rng(0).normal(size=(50_000, 1)) + np.random.default_rng(1).normal(
        0, 0.01, (50_000, 3)
    )
    values[123] = 2, -2, 2
    entries = sample_entries(build_map(values, np.arange(50_000), "abc"), 600)
    assert 123 in entries
    assert len(entries) <= 600


def test_a_raster_shows_a_selected_row_that_others_cover():
    map_ = build_map(
        np.random.default_rng(0).integers(3, size=(5000, 2)).astype(float), np.arange(5000), "xy"
    )
    window = compute_full_window(map_)
    view = rasterize_entries(map_, map_.rows, window)
    assert 7 not in view.entries
    assert 7 in promote_members(map_, view, window, map_.rows == 7).entries
