"""A test and an effect size for how each column differs between clusters."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import report_progress
from coterie.evaluation.columns import Category
from coterie.evaluation.variables import read_variable
from coterie.tables.table import Table

SIGNIFICANCE_LEVEL = 0.05
BATCH_CELLS = 2_000_000
# Cochran's rule: the chi-square approximation needs this expected count in four fifths of the cells.
MIN_EXPECTED_COUNT, MAX_SPARSE_SHARE = 5, 0.2
RESAMPLES, MAX_RESAMPLED_CELLS = 9999, 2000

type TestResult = tuple[str | None, float, float, float, str | None]
"""The test, its statistic, the p-value, the effect size and that size's name."""

UNTESTED: TestResult = (None, np.nan, np.nan, np.nan, None)


def compute_column_tests(
    table: Table, labels: Ints, fitted: Collection[str], names: Collection[str] | None = None
) -> pd.DataFrame:
    """Test the columns `names` (default: all) between the clusters in `labels`, without noise.

    The clusters were made to differ in the `fitted` columns, so those get no p-value.
    """
    names, fitted, rows = (
        list(table.roles if names is None else names),
        set(fitted),
        np.flatnonzero(labels >= 0),
    )
    results = dict(_run_tests(table, names, labels[rows], rows, fitted))
    frame = pd.DataFrame(
        [results.get(name, UNTESTED) for name in names],
        pd.Index(names, dtype="str", name="column"),
        ["test", "statistic", "p_value", "effect_size", "effect"],
    ).astype({"test": "str", "effect": "str", "statistic": float, "p_value": float, "effect_size": float})
    frame["fitted"] = frame.index.isin(fitted)
    frame["p_value"] = frame["p_value"].mask(frame["fitted"])
    p_values = frame["p_value"].dropna()
    q_values = scipy.stats.false_discovery_control(p_values) if len(p_values) else []
    frame.insert(3, "q_value", pd.Series(q_values, p_values.index, float))
    return frame


def get_association(tests: pd.DataFrame) -> pd.Series:
    """Return the effect sizes on one scale, that of a correlation."""
    return tests["effect_size"].where(tests["effect"] == "Cramér's V", np.sqrt(tests["effect_size"]))


def _run_tests(
    table: Table, names: list[str], groups: Ints, rows: Ints, fitted: Collection[str]
) -> Iterator[tuple[str, TestResult]]:
    step = max(1, BATCH_CELLS // len(table.frame))
    for start in range(0, len(names) if len(rows) else 0, step):
        report_progress(start / len(names))
        batch = names[start : start + step]
        # Extracting a wide table's columns one by one takes seconds.
        numbers = [name for name in batch if name in fitted and table.roles[name] == "number"]
        matrices = [table.frame[numbers].to_numpy(np.float64, na_value=np.nan)]
        for name in sorted(set(batch) - set(numbers)):
            if isinstance(variable := read_variable(table, name), Category):
                yield name, _test_levels(variable.codes[rows], groups, name in fitted)
            elif variable:
                numbers.append(name)
                matrices.append(variable.values[:, None])
        yield from zip(numbers, _test_ranks(np.hstack(matrices)[rows], groups), strict=True)


def _test_ranks(values: Floats, groups: Ints) -> list[TestResult]:
    """Return the Kruskal-Wallis test of each column.

    Its statistic, corrected for ties, is n - 1 times the share of the ranks' variance that lies between
    groups.
    """
    ranks = pd.DataFrame(values).rank()
    ranks -= ranks.mean()
    by_group = ranks.groupby(groups)
    counts = by_group.count()
    epsilon_squared = ((by_group.sum() ** 2 / counts).sum() / (ranks**2).sum()).clip(0, 1)
    statistics, degrees = epsilon_squared * (counts.sum() - 1), (counts > 0).sum() - 1
    p_values = scipy.stats.chi2.sf(statistics, degrees)
    return [
        ("Kruskal-Wallis", statistic, p_value, effect, "epsilon squared") if p_value >= 0 else UNTESTED
        for statistic, p_value, effect in zip(statistics, p_values, epsilon_squared, strict=True)
    ]


def _test_levels(codes: Ints, groups: Ints, is_fitted: bool) -> TestResult:
    """Return Pearson's chi-square test, or where counts are too small for it an exact or a resampled one."""
    if len(np.unique(codes[codes >= 0])) > 1:
        codes, groups = codes[codes >= 0], groups[codes >= 0]
    if min((counts := scipy.stats.contingency.crosstab(groups, codes).count).shape) < 2:
        return UNTESTED
    statistic, p_value, _, expected = scipy.stats.chi2_contingency(counts, correction=False)
    test, cramers_v = "chi-square", np.sqrt(statistic / counts.sum() / (min(counts.shape) - 1))
    if not is_fitted and np.mean(expected < MIN_EXPECTED_COUNT) > MAX_SPARSE_SHARE:
        if counts.shape == (2, 2):
            test, (statistic, p_value) = "Fisher's exact", scipy.stats.fisher_exact(counts)
        elif counts.size <= MAX_RESAMPLED_CELLS:
            method = scipy.stats.MonteCarloMethod(
                n_resamples=RESAMPLES, batch=1000, rng=np.random.default_rng(0)
            )
            test, p_value = (
                "Monte Carlo chi-square",
                scipy.stats.chi2_contingency(counts, False, method=method).pvalue,
            )
        else:
            p_value = np.nan
    return test, statistic, p_value, cramers_v, "Cramér's V"
