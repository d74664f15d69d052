"""Every method against every degenerate table: a valid result, or an InputError with an expected code.

Methods come from their registries, so a new one is tested by being declared. Set COTERIE_TEST_SEEDS to a
range such as 100-500 to search more generated tables.
"""

import json
import os
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.inputs import CACHE
from coterie.evaluation.model_selection.auto import get_cluster_methods
from coterie.features.options import SCALES
from coterie.io.writers.output import FORMATS, to_bytes
from coterie.methods.anomaly.base import get_detectors
from coterie.methods.labelling.base import get_spreaders
from coterie.methods.recommendation.base import get_recommenders
from coterie.methods.reduction.base import Decoder, get_reducers
from coterie.methods.series.base import get_series_methods
from coterie.plotting.diagnostics import plot_diagnostic
from coterie.plotting.figures import encode_figure
from coterie.tables.source import Source
from tests.awkward.tables import build_named_tables, generate_normal, generate_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

SEEDS = range(*map(int, os.environ.get("COTERIE_TEST_SEEDS", "4-6").split("-")))
CASES = {name: (pd.DataFrame(table), {}) for name, table in build_named_tables().items()}
CASES["huge, unscaled"] = pd.DataFrame(generate_normal() * 1e99), {"scale": "none"}
CASES["tiny, unscaled"] = pd.DataFrame(generate_normal() * 1e-99), {"scale": "none"}
for seed in SEEDS:
    CASES[f"seed {seed}"] = generate_table(seed), {"scale": ["auto", *SCALES][seed % (len(SCALES) + 1)]}

EXPECTED_ERRORS = {
    "one row": "too-few-rows",
    "constant": "nothing-varies",
    "empty": "nothing-varies",
    "largest floats": "huge-values",
}
"""Error codes by table name. Feature-based methods must return a result for any other named table."""
FAST_SETTINGS = {"steps": 5, "max_k": 4}


@pytest.fixture(params=CASES)
def case(request):
    return request.param


@pytest.fixture(autouse=True)
def reduced_resampling(monkeypatch):
    """Two resamples cover the same code paths as ten."""
    monkeypatch.setattr("coterie.evaluation.stability.RESAMPLES", 2)
    monkeypatch.setattr("coterie.evaluation.separation.BATCH_DRAWS", 2)
    monkeypatch.setattr("coterie.evaluation.separation.MIN_DRAW_LIMIT", 2)
    monkeypatch.setattr("coterie.evaluation.separation.ROW_BUDGET", 0)


@pytest.fixture(autouse=True, scope="module")
def isolated_cache():
    """Results computed with reduced resampling must not be reused by other tests."""
    yield
    CACHE.evict_owner("")


def parametrize_methods(methods):
    return pytest.mark.parametrize("method", methods.values(), ids=list(methods))


def call_allowing_errors(call, *codes):
    """Return the result of `call`, or None if it raises an InputError with one of `codes`."""
    try:
        return call()
    except coterie.InputError as error:
        assert error.code in codes, f"{error.code}: {error}"
        assert_no_nan_text(error)
        return None


def run_analysis(case, analyse, method, *codes, **extra_options):
    table, options = CASES[case]
    call = partial(analyse, table, method=method.id, **options, **get_fast_settings(method), **extra_options)
    if case in EXPECTED_ERRORS:
        assert call_allowing_errors(call, EXPECTED_ERRORS[case]) is None
        return None
    return call_allowing_errors(
        call, *codes, *[*EXPECTED_ERRORS.values(), "no-usable-column"] * ("seed" in case)
    )


def get_fast_settings(method):
    return {param.name: FAST_SETTINGS[param.name] for param in method.params if param.name in FAST_SETTINGS}


def assert_no_nan_text(*texts):
    joined_text = " ".join(map(str, texts))
    assert not re.findall(r".{0,60}\b(?:nan|NaN|NaT|inf)\b.{0,20}", joined_text)


def assert_finite(*arrays):
    assert all(np.isfinite(np.asarray(array, float)).all() for array in arrays)


def assert_valid_result(result):
    """Assert that text and charts contain no NaN, and that each added column has a value for every row."""
    assert_no_nan_text(result.summary, *result.notices)
    for diagnostic in getattr(result, "diagnostics", ()):
        json.dumps(encode_figure(plot_diagnostic(diagnostic)), allow_nan=False)
    assert {len(column) for column in result._added_columns.values()} == {len(result.table.frame)}


def apply_saved_analysis(result, case):
    """Save and reload the analysis, and apply it to the rows that it was fitted on."""
    applied = coterie.load(Source.from_bytes("saved", result.analysis.to_bytes())).apply(CASES[case][0])
    assert_no_nan_text(applied.summary)
    assert (applied.left_out == result.left_out).all()
    return applied


@parametrize_methods(get_cluster_methods())
def test_clusterer_handles_degenerate_table(method, case):
    if result := run_analysis(case, coterie.cluster, method):
        assert_valid_result(result)
        assert_finite(result.confidence[~result.left_out])
        assert_no_nan_text(result.why, *result.names)
        assert all(
            bounds.low <= bounds.suggested <= bounds.high for bounds in result._plan.fit.ranges.values()
        )
        assert (apply_saved_analysis(result, case).labels == result.labels).all()


@parametrize_methods(get_reducers())
def test_reducer_handles_degenerate_table(method, case):
    if result := run_analysis(case, coterie.reduce, method, *["bad-classes"] * method.supervised, dims=3):
        coordinates, is_fitted = result.coordinates, ~result.left_out
        assert_valid_result(result)
        assert_finite(coordinates[is_fitted], result.quality.trustworthiness, result.quality.distances_kept)
        assert np.ptp(coordinates[is_fitted]) > 0
        assert_no_nan_text(*result.axes, *result.findings)
        if isinstance(method, Decoder):
            assert_finite(result.reconstruct().select_dtypes("number"))
        applied_coordinates = apply_saved_analysis(result, case).coordinates
        np.testing.assert_allclose(
            applied_coordinates, coordinates, atol=1e-4 * np.abs(coordinates[is_fitted]).max()
        )


@parametrize_methods(get_detectors())
def test_detector_handles_degenerate_table(method, case):
    extra_options = {}
    if method.needs_clusters:
        extra_options["clusters"] = run_analysis(case, coterie.cluster, get_cluster_methods()["kmeans"])
    if result := run_analysis(case, coterie.anomalies, method, **extra_options):
        assert_valid_result(result)
        assert_finite(result.scores[~result.left_out], result.cut)
        assert_no_nan_text(*result.reasons)
        assert (apply_saved_analysis(result, case).flagged == result.flagged).all()


@parametrize_methods(get_spreaders())
def test_label_propagation_handles_degenerate_table(method, case):
    if unlabelled := run_analysis(case, coterie.label, method):
        result = unlabelled.answer(
            {int(row): "ab"[index % 2] for index, row in enumerate(unlabelled.ask(2).rows)}
        )
        assert_valid_result(result)
        assert_finite(result.confidence[~result.left_out])
        assert not result.given[result.ask(5).rows].any()
        assert (apply_saved_analysis(result, case).inferred == result.labels)[result.inferred].all()


@parametrize_methods(get_series_methods())
def test_series_clusterer_handles_degenerate_table(method, case):
    call = partial(coterie.cluster_series, CASES[case][0], method.id, **get_fast_settings(method))
    if result := call_allowing_errors(call, "no-series", *EXPECTED_ERRORS.values()):
        assert_valid_result(result)
        assert_finite(result.misfit[~result.left_out])
        assert_no_nan_text(*result.names)
        assert (apply_saved_analysis(result, case).labels == result.labels).all()


@pytest.mark.parametrize("prune", [True, False])
def test_rule_mining_handles_degenerate_table(prune, case):
    call = partial(coterie.rules, CASES[case][0], prune=prune, max_length=2)
    if (result := call_allowing_errors(call, "no-items")) is not None:
        rules = result.top(20)
        assert_finite(rules.select_dtypes("number").drop(columns="conviction"), result.itemsets["support"])
        assert_no_nan_text(result.summary, *result.notices, *rules["sentence"], *result.baskets.names)


@parametrize_methods(get_recommenders())
def test_recommender_handles_degenerate_table(method, case):
    call = partial(coterie.recommend, CASES[case][0], method.id, **get_fast_settings(method))
    if result := call_allowing_errors(call, "no-items"):
        assert_finite(result.frame["score"].dropna())
        assert_no_nan_text(result.summary, result.verdict, *result.notices, *result.frame["reason"])


def test_report_and_exports_handle_degenerate_table(case):
    call = partial(coterie.report, CASES[case][0], **CASES[case][1])
    if report := call_allowing_errors(call, *EXPECTED_ERRORS.values(), "no-usable-column", "no-items"):
        assert_no_nan_text(re.sub(r"<[^>]*>", " ", report.html))
        assert report.build_workbook()
        for format in FORMATS:
            assert to_bytes(report.build_export(), format)[0]
        if report.analysis.columns:
            assert_no_nan_text(report.apply(CASES[case][0]).drift)
        if clusters := report.clusters:
            assert_no_nan_text(clusters._repr_html_())
            assert not np.isnan(list(clusters.quality.values())).any()
