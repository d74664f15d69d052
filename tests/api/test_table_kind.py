"""The home page names the kind of table, and the report runs the analyses that suit it."""

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.inputs import create_runner
from coterie.api.report.builder import list_default_parts
from coterie.api.report.table_kind import identify_table_kind
from coterie.api.workspace import open_workspace
from coterie.tables.source import open_source

RNG = np.random.default_rng(0)
READINGS = pd.DataFrame(
    {
        "time": pd.date_range("2024-01-01", periods=480, freq="h"),
        "load": np.sin(np.arange(480) * np.pi / 12) + RNG.normal(0, 0.1, 480),
    }
)
COUNTS = pd.DataFrame(RNG.poisson(RNG.lognormal(2, 2, 600), (12, 600))).add_prefix("ENSG00000100")
LOCATIONS = pd.DataFrame({"lat": RNG.uniform(40, 50, 60), "lon": RNG.uniform(0, 9, 60)})
STEPS = pd.DataFrame(RNG.normal(size=(40, 12)))


def open_table(data):
    return open_workspace(coterie.Project.from_source(open_source(data)), create_runner())


@pytest.mark.parametrize(
    ("data", "title", "analysis", "has_series"),
    [
        ("datasets/payments.csv", "Payments", "anomalies", False),
        (READINGS, "Readings over time", "anomalies", False),
        ("datasets/store_sales.csv", "Readings over time", "anomalies", True),
        ("datasets/survey.csv", "A survey", "map", False),
        ("datasets/reviews.csv", "Free text", "topics", False),
        (COUNTS, "An expression matrix", "clusters", False),
        ("datasets/orders.csv", "Baskets", "clusters", False),
        (STEPS.add_prefix("week_"), "A series in each row", "clusters", True),
        (STEPS.add_prefix("V"), "Records", "clusters", False),
        (LOCATIONS, "Records with locations", "clusters", False),
        ("datasets/customers.csv", "Records", "clusters", False),
    ],
)
def test_kind_leads_to_a_default_analysis(data, title, analysis, has_series):
    kind = identify_table_kind(workspace := open_table(data))
    assert (kind.title, kind.analysis, kind.has_series) == (title, analysis, has_series)
    assert analysis in list_default_parts(workspace)


def test_readings_are_clustered_only_on_request():
    assert list(coterie.report(READINGS).parts) == ["anomalies"]
    assert "clusters" in coterie.report(READINGS, method="kmeans", k=2).parts
    workspace = open_table(READINGS)
    assert list_default_parts(workspace) == ["anomalies"]
    workspace.project.analyses["anomalies"].shared["over_time"] = False
    assert list_default_parts(workspace) == ["clusters", "anomalies"]
