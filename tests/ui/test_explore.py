"""The selection across pages, and the map of locations."""

import json

import numpy as np
import pandas as pd
import pytest

from coterie.plotting.figures import encode_figure
from tests.ui.test_pages import ANALYSIS_PAGES, find_widget, visit_page
from ui.navigation import DATA_PAGE, EXPLORE_PAGE
from ui.server import ROOT_DIRECTORY
from ui.widgets import map as map_widget


@pytest.fixture
def drawn_maps(monkeypatch):
    """The figure and the options of each map that is drawn."""
    calls = []
    monkeypatch.setattr(
        map_widget, "mount_figure", lambda figure, *_, **options: calls.append((figure, options))
    )
    return calls


def list_highlighted_rows(figure):
    traces = [trace for trace in figure["data"] if trace.get("marker", {}).get("opacity", 0) > 0.9]
    return sorted(np.concatenate([trace["customdata"] for trace in traces]).tolist())


def test_a_search_highlights_the_same_rows_on_every_page_until_they_are_excluded(open_app, drawn_maps):
    app, session = open_app("iris", EXPLORE_PAGE.script)
    session.project.analyses["clusters"].shared["method"] = "kmeans"
    find_widget(app.text_input, "Search and select").set_value("virginica").run()
    expected = np.flatnonzero(pd.read_csv(ROOT_DIRECTORY / "datasets/iris.csv")["species"] == "virginica")
    for page in (*map(ANALYSIS_PAGES.get, ("clusters", "map", "anomalies")), EXPLORE_PAGE.script):
        drawn_maps.clear()
        visit_page(app, page)
        assert list_highlighted_rows(drawn_maps[-1][0]) == expected.tolist(), page
    assert (visit_page(app, DATA_PAGE.script).dataframe[0].value.index == expected + 1).all()

    find_widget(app.button, "Exclude").click().run()
    assert any("**100 rows" in one.value for one in app.markdown)
    find_widget(app.button, "Undo").click().run()
    assert any("50 rows selected" in one.value for one in app.markdown)


def test_locations_are_clustered_in_one_click_and_streets_wait_to_be_asked_for(
    open_app, drawn_maps, tmp_path
):
    rng = np.random.default_rng(0)
    degrees = np.repeat([[48.85, 2.35], [52.52, 13.4]], 40, axis=0) + rng.normal(0, 0.002, (80, 2))
    table = pd.DataFrame(degrees, columns=["lat", "lon"]).assign(city=np.repeat(["Paris", "Berlin"], 40))
    table.to_csv(tmp_path / "stops.csv", index=False)
    app, _ = open_app(tmp_path / "stops", ANALYSIS_PAGES["clusters"])
    find_widget(app.toggle, "Cluster by location").set_value(True).run()
    find_widget(app.number_input, "Radius in metres").set_value(1500.0).run()
    figure, options = drawn_maps[-1]
    assert sorted(label["text"] for label in figure["layout"]["annotations"]) == ["Berlin", "Paris"]
    assert options["tiles"] == []

    find_widget(app.toggle, "Street map").set_value(True).run()
    figure, options = drawn_maps[-1]
    assert options["tiles"]
    assert "http" not in json.dumps(encode_figure(figure))
