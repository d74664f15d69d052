import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import coterie

ROW_COUNT, ITEM_COUNT = 900, 5
LEVELS = {"colour": ["red", "green", "blue"], "size": ["S", "M", "L"]} | {
    f"rating {index}": [1, 2, 5] for index in range(3)
}


def generate_survey():
    """Return the answers' codes, which are -1 for the quarter that is missing, and the table."""
    rng = np.random.default_rng(0)
    truth = (rng.random(ROW_COUNT) < 0.35).astype(int)
    cumulative = np.array([[0.7, 0.9], [0.1, 0.3]])[truth]
    codes = (rng.random((ROW_COUNT, ITEM_COUNT, 1)) > cumulative[:, None]).sum(axis=2)
    codes[rng.random(codes.shape) < 0.25] = -1
    codes = codes[(codes >= 0).any(axis=1)]
    columns = zip(LEVELS.items(), codes.T, strict=True)
    return codes, pd.DataFrame(
        {name: [[*levels, None][code] for code in one] for (name, levels), one in columns}
    )


CODES, SURVEY = generate_survey()


def compute_log_joint(logits):
    """Return the log joint by row and class, and the probabilities by class, item and level."""
    probabilities = softmax(np.pad(logits[1:].reshape(2, ITEM_COUNT, 2), [(0, 0), (0, 0), (0, 1)]), axis=2)
    by_item = np.where(CODES >= 0, np.log(probabilities)[:, np.arange(ITEM_COUNT), CODES], 0)
    return by_item.sum(axis=2).T + np.log(softmax([0, logits[0]])), probabilities


def test_fit_matches_direct_maximisation_of_the_observed_likelihood():
    start = np.concatenate([[0], np.ones(10), -np.ones(10)])
    optimum = minimize(lambda logits: -logsumexp(compute_log_joint(logits)[0], axis=1).sum(), start)
    log_joint, expected = compute_log_joint(optimum.x)

    result = coterie.cluster(SURVEY, "latent_class", max_k=4)
    assert result.k == result.bic.idxmin() == 2
    assert result.bic[2] == pytest.approx(2 * optimum.fun + len(start) * np.log(len(CODES)), abs=0.2)
    for item, (name, levels) in enumerate(LEVELS.items()):
        actual = result.item_probabilities.loc[name]
        assert sorted(actual.index) == sorted(map(str, levels))
        np.testing.assert_allclose(actual.loc[[*map(str, levels)]].T, expected[:, item], atol=0.01)
    np.testing.assert_allclose(result.probabilities, softmax(log_joint, axis=1), atol=0.03)


def test_saved_classes_take_missing_values_as_the_fit_did(tmp_path):
    result = coterie.cluster(SURVEY, "latent_class", max_k=4)
    result.save(tmp_path / "saved.coterie")
    applied = coterie.load(tmp_path / "saved.coterie").apply(SURVEY.iloc[::-1, ::-1])
    assert (applied.labels[::-1] == result.labels).all()
    assert (result.labels == result.probabilities.argmax(axis=1)).all()


def test_continuous_columns_match_a_diagonal_gaussian_mixture():
    rng = np.random.default_rng(0)
    values = np.vstack([rng.normal(0, [1, 2, 1], (400, 3)), rng.normal(3, [2, 1, 1], (200, 3))])
    reference = GaussianMixture(2, covariance_type="diag", tol=1e-6, random_state=0).fit(values)
    result = coterie.cluster(values, "latent_class", k=2, max_k=2)
    assert adjusted_rand_score(reference.predict(values), result.labels) > 0.99
    assert result.item_probabilities.empty
    scaled = (values - values.mean(axis=0)) / values.std(axis=0)
    assert result.bic[2] == pytest.approx(reference.fit(scaled).bic(scaled), abs=3)


def test_missing_numbers_do_not_form_a_class():
    rng = np.random.default_rng(0)
    truth = np.arange(400) % 2
    values = rng.normal(size=(400, 4)) + 5 * truth[:, None]
    values[:, 1:][rng.random((400, 3)) < 0.45] = np.nan
    result = coterie.cluster(values, "latent_class", max_k=5)
    assert result.k == 2
    assert adjusted_rand_score(truth, result.labels) > 0.95


def test_report_has_the_bic_and_the_item_probabilities():
    result = coterie.cluster(SURVEY, "latent_class", max_k=4)
    html = coterie.report(result).html
    assert f"{result.bic[2]:,.0f}" in html
    assert f"{result.item_probabilities.loc[('colour', 'red'), 0]:.0%}" in html
