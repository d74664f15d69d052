"""psych.json holds what R's psych gives for `items`: fa, KMO, cortest.bartlett, polychoric(correct=0) and
alpha."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.cli import main

PSYCH = json.loads(Path(__file__).with_name("psych.json").read_text())


@pytest.fixture(scope="module")
def result(survey):
    return coterie.reduce(survey, "factor")


@pytest.mark.parametrize("rotation", ["oblimin", "varimax"])
def test_loadings_equal_those_of_psych(survey, items, rotation):
    factors = coterie.reduce(survey, "factor", 3, rotation=rotation).factors
    loadings, expected = factors.loadings.loc[items.columns].to_numpy(), np.reshape(PSYCH[rotation], (12, 3))
    # psych may order and reflect its factors differently.
    products = expected.T @ loadings
    alignment = np.sign(products) * (np.abs(products) == np.abs(products).max(axis=0))
    assert np.allclose(loadings, expected @ alignment, atol=2e-3)
    assert np.allclose(factors.communalities, PSYCH["communalities"], atol=1e-3)
    between = (
        alignment.T @ np.reshape(PSYCH["between"], (3, 3)) @ alignment if rotation == "oblimin" else np.eye(3)
    )
    assert np.allclose(factors.correlations, between, atol=1e-3)


def test_adequacy_alpha_and_polychoric_equal_those_of_psych(result, survey, items):
    assert result.factors.kmo == pytest.approx(PSYCH["kmo"][0], abs=1e-4)
    assert result.reliability.loc["A scale", "alpha"] == pytest.approx(PSYCH["alpha"][0], abs=1e-4)
    # psych counts every row, and Coterie those that a typical pair of items has.
    pair_count = np.median(items.notna().T.astype(int) @ items.notna()) // 1
    expected = PSYCH["bartlett"][0] * (pair_count - 1 - 29 / 6) / (len(items) - 1 - 29 / 6)
    assert result.factors.sphericity[:2] == (pytest.approx(expected, abs=0.01), 66)
    correlations = coterie.reduce(survey, "factor", correlation="polychoric")._fit["correlations"]
    assert np.allclose(correlations[np.triu_indices(12, 1)], PSYCH["polychoric"], atol=3e-4)


def test_omega_is_near_that_of_the_generating_model():
    rng, loadings = np.random.default_rng(0), np.array([0.9, -0.7, 0.5, 0.4])
    values = rng.normal(size=(20_000, 1)) * loadings + rng.normal(size=(20_000, 4)) * np.sqrt(1 - loadings**2)
    expected = 2.5**2 / (2.5**2 + (1 - loadings**2).sum())
    assert coterie.reduce(values * [1, 10, 100, 5], "factor").reliability["omega"].item() == pytest.approx(
        expected, abs=0.01
    )


def test_scales_and_reversed_items_are_found(result):
    reliability = result.reliability.sort_index()
    assert reliability.index.tolist() == ["A scale", "B scale", "C scale"]
    assert reliability["items"].tolist() == [
        ", ".join(f"{prefix}{n}" for n in range(1, 5)) for prefix in "ABC"
    ]
    assert reliability["reversed"].tolist() == ["A2", "B2", "C2"]


def test_parallel_analysis_seldom_finds_a_factor_in_noise():
    tables = (np.random.default_rng(seed).integers(1, 6, (150, 10)) for seed in range(30))
    assert (
        sum("no factor beats chance" in coterie.reduce(table, "factor").findings[0] for table in tables) >= 26
    )


def test_scores_are_keyed_means_in_exports_clusters_and_new_files(survey, build_survey):
    def compute_expected(frame):
        return frame[["A1", "A3", "A4"]].assign(A2=6 - frame["A2"]).mean(axis=1)

    settings = {"method": "factor", "names": {"A3": "Calm"}}
    result, later = coterie.reduce(survey, **settings), build_survey(50, 1)
    clusters = coterie.cluster(survey, "kmeans", k=3, reduce=settings)
    assert sorted(clusters.used_columns) == ["B scale", "C scale", "Calm"]
    for frame in (result.scores, result.to_frame(), clusters.to_frame()):
        assert np.allclose(frame["Calm"], compute_expected(survey))
    for fitted in (result, clusters):
        assert np.allclose(fitted.apply(later).to_frame()["Calm"], compute_expected(later))
    assert np.allclose(result.apply(survey).coordinates, result.coordinates)


def test_clusters_of_coded_items_are_named_by_scales(survey):
    assert all("scale" in name for name in coterie.cluster(survey, "kmeans", k=3).names)


def test_command_writes_scores_and_loadings(result, survey, tmp_path):
    survey.to_csv(path := tmp_path / "survey.csv", index=False)
    scores, loadings = tmp_path / "scores.csv", tmp_path / "loadings.csv"
    flags = ["--method", "factor", "--names", "A1=Calm", "-o", str(scores), "--loadings", str(loadings)]
    assert main(["reduce", str(path), *flags]) == 0
    assert np.allclose(pd.read_csv(scores)["Calm"], result.scores["A scale"])
    assert np.allclose(pd.read_csv(loadings)["Calm"], result.loadings["A scale"])


def test_report_of_a_survey_has_its_scales(result, survey):
    for report in (coterie.report(survey, method="kmeans", k=3), coterie.report(result)):
        assert "form 3 scales" in report.summary
        assert f"{result.loadings.iloc[0, 0]:.2f}" in report.html
        assert {"Scales", "Loadings", "Scores"} <= report._build_sheets().keys()


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.assign(A2=frame["A1"]),
        lambda frame: frame.assign(A1=3),
        lambda frame: frame.head(5),
        lambda frame: frame.assign(A1=frame["A1"][:200], B1=frame["B1"][200:]),
        lambda frame: frame * 1e90,
    ],
    ids=["copied", "constant", "short", "never together", "huge"],
)
def test_awkward_items_give_finite_scores(items, change):
    assert np.isfinite(coterie.reduce(change(items), "factor").coordinates).all()


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        (2, {}, "3 to 500 columns"),
        (4, {"dims": 4}, "at most 3 factors"),
        (4, {"correlation": "polychoric"}, "ratings"),
    ],
)
def test_unsuitable_requests_are_refused(columns, settings, message):
    with pytest.raises(coterie.InputError, match=message):
        coterie.reduce(np.random.default_rng(0).normal(size=(50, columns)), "factor", **settings)
