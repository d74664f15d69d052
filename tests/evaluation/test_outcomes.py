import numpy as np
import pandas as pd
import pytest
from scipy import stats

import coterie
from coterie.cli import main
from coterie.evaluation.restatement import find_restatements, suggest_outcomes

SUPPLEMENTARY = ["status", "revenue", "plan", "noise", "balance"]


@pytest.fixture(scope="module")
def customers():
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [300, 200, 100])
    frame = pd.DataFrame(rng.normal(size=(600, 2)) + 9 * np.eye(3, 2)[group], columns=["x", "y"])
    frame["status"] = np.where(rng.random(600) < np.array([0.05, 0.6, 0.1])[group], "Churned", "Active")
    frame["revenue"] = rng.lognormal(3 + 1.5 * (group == 2), 0.4).round(2)
    frame["plan"] = rng.choice(["basic", "plus", "max"], 600)
    frame["noise"], frame["balance"] = rng.integers(0, 9, 600).astype(float), rng.normal(size=600)
    frame.loc[::7, "noise"] = np.nan
    return frame.assign(customer_id=np.arange(600) * 7)


@pytest.fixture(scope="module")
def result(customers):
    return coterie.cluster(customers, "kmeans", k=3, supplementary=SUPPLEMENTARY)


def test_supplementary_columns_are_not_fitted_on(customers, result):
    np.testing.assert_array_equal(result.labels, coterie.cluster(customers[["x", "y"]], "kmeans", k=3).labels)
    by_role = coterie.cluster(customers, "kmeans", k=3, roles=dict.fromkeys(SUPPLEMENTARY, "supplementary"))
    assert by_role.recipe == result.recipe
    exec(result.script, namespace := {})
    assert namespace["analyse"](customers).table.supplementary == tuple(SUPPLEMENTARY)
    np.testing.assert_array_equal(result.apply(customers[["x", "y"]]).labels, result.labels)


def test_outcomes_equal_pandas_and_scipy(customers, result):
    outcomes = result.outcomes
    for column, values in {
        "status": customers["status"] == "Churned",
        "revenue": customers["revenue"],
    }.items():
        rows, groups = outcomes[outcomes["column"] == column], values.groupby(result.labels)
        np.testing.assert_allclose(rows["value"], groups.mean())
        np.testing.assert_allclose(rows["index"], 100 * groups.mean() / values.mean())
        np.testing.assert_allclose(rows["share"], groups.sum() / values.sum())
        intervals = [
            stats.binomtest(int(part.sum()), len(part)).proportion_ci(method="wilson")
            if column == "status"
            else stats.ttest_1samp(part, 0).confidence_interval()
            for _, part in groups
        ]
        np.testing.assert_allclose(rows[["low", "high"]], intervals)
    assert outcomes.loc[outcomes["column"] == "balance", ["index", "share"]].isna().all(axis=None)
    assert set(outcomes.loc[outcomes["column"] == "plan", "level"]) == {"basic", "plus", "max"}


def test_column_tests_equal_scipy(customers, result):
    tests = result.column_tests
    for name in ("revenue", "noise", "balance", "x"):
        expected = stats.kruskal(*(part.dropna() for _, part in customers[name].groupby(result.labels)))
        assert tests.loc[name, "statistic"] == pytest.approx(expected.statistic)
        assert tests.loc[name, "effect_size"] == pytest.approx(
            expected.statistic / (customers[name].count() - 1)
        )
        assert tests.loc[name, "p_value"] == pytest.approx(
            np.nan if name == "x" else expected.pvalue, nan_ok=True
        )
    for name in ("status", "plan"):
        counts = pd.crosstab(result.labels, customers[name])
        expected = [*stats.chi2_contingency(counts)[:2], stats.contingency.association(counts.to_numpy())]
        assert tests.loc[name, ["statistic", "p_value", "effect_size"]].tolist() == pytest.approx(expected)
    tested = tests.loc[SUPPLEMENTARY]
    np.testing.assert_allclose(tested["q_value"], stats.false_discovery_control(tested["p_value"]))
    assert tests.drop(SUPPLEMENTARY)["q_value"].isna().all()


def test_small_counts_get_an_exact_test():
    frame = pd.DataFrame({"x": [0, 0.1, 0.2, 0.3, 9, 9.1, 9.2], "sick": list("yyynnnn")})
    tests = coterie.cluster(frame, "kmeans", k=2, supplementary="sick").column_tests
    assert tests.loc["sick", "p_value"] == pytest.approx(stats.fisher_exact([[1, 3], [3, 0]]).pvalue)


def test_strongest_outcome_leads_cards_and_findings(customers):
    result = coterie.cluster(
        customers, "kmeans", k=3, supplementary=SUPPLEMENTARY[:3], ignore=SUPPLEMENTARY[3:]
    )
    revenue = customers["revenue"].groupby(result.labels).sum() / customers["revenue"].sum()
    headline = coterie.report(result).findings[0].headline
    assert headline == f"“{result.names[2]}” holds 17% of the customers and {revenue[2]:.0%} of all revenue."
    churn = coterie.cluster(
        customers[["x", "y", "status", "plan"]], "kmeans", k=3, supplementary=["plan", "status"]
    )
    is_churned = customers["status"] == "Churned"
    share = is_churned[churn.labels == 1].sum() / is_churned.sum()
    assert (
        f"33% of the rows and {share:.0%} of those whose status is Churned" in coterie.report(churn).summary
    )
    assert all(card.findings[0].startswith("status is Churned for") for card in churn.cards)


def test_unrelated_outcome_is_no_finding(customers):
    result = coterie.cluster(customers[["x", "y", "plan"]], "kmeans", k=3, supplementary="plan")
    assert "no more than chance" in coterie.report(result).summary
    assert [card.outcome for card in result.cards] == [None] * 3


def test_contrast_equals_scipy(customers, result):
    differences = result.contrast(2, result.names[0]).set_index("column")
    first, second = (customers.loc[result.labels == cluster, "revenue"] for cluster in (2, 0))
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    cohens_d = stats.ttest_ind(first, second).statistic * np.sqrt(1 / len(first) + 1 / len(second))
    assert differences.loc["revenue", ["low", "high", "effect_size"]].tolist() == pytest.approx(
        [*welch, cohens_d]
    )
    assert differences.index[0] == "x"
    pd.testing.assert_frame_equal(result.contrast(np.flatnonzero(result.labels == 1)), result.contrast(1))


def test_restating_columns_are_named(customers):
    is_churned, rng = (customers["status"] == "Churned").to_numpy(), np.random.default_rng(1)
    frame = customers.assign(score=is_churned + rng.normal(0, 0.01, 600), cents=customers["revenue"] * 100)
    table = coterie.read(frame)
    assert {(found.column, found.copies) for found in find_restatements(table)} == {
        ("status", ("score",)),
        ("revenue", ("cents",)),
    }
    assert suggest_outcomes(table) == ["status", "revenue"]
    notices = {
        notice.code: notice
        for notice in coterie.cluster(frame, "kmeans", k=3, supplementary="status").notices
    }
    assert notices["outcome-restated"].startswith("score restates status")
    assert find_restatements(coterie.read(customers)) == []


def test_unused_column_names_the_clusters_that_it_coincides_with(customers):
    cities = np.repeat(["Lyon", "Oslo", "Bergen", "Porto", "Faro", "Braga"], [300, 130, 70, 35, 35, 30])
    frame = customers[["x", "y"]].assign(city=cities, coin=np.resize(["heads", "tails"], 600))
    names = coterie.cluster(frame, "kmeans", k=3, ignore=["city", "coin"]).names
    assert names == ["Lyon", "Mostly Oslo", coterie.cluster(frame[["x", "y"]], "kmeans", k=3).names[2]]


def test_command_writes_outcomes_and_tests(customers, result, tmp_path, capsys):
    customers.to_csv(path := tmp_path / "customers.csv", index=False)
    outputs = ["--outcomes", str(tmp_path / "outcomes.csv"), "--tests", str(tmp_path / "tests.csv")]
    words = ["cluster", str(path), "--method", "kmeans", "-k", "3", "--supplementary", *SUPPLEMENTARY]
    assert main([*words, *outputs, "--contrast", "2", "0"]) == 0
    np.testing.assert_allclose(pd.read_csv(outputs[1])["value"], result.outcomes["value"])
    np.testing.assert_allclose(pd.read_csv(outputs[3])["q_value"], result.column_tests["q_value"])
    assert result.contrast(2, 0)["sentence"][0] in capsys.readouterr().out
