"""Accuracy of the verdict under default settings."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_circles, make_moons

import coterie
from benchmarks.harness import Row, Rows

TableGenerator = Callable[[np.random.Generator, int, int], np.ndarray | pd.DataFrame]

WIDE_COLUMNS = 500


def _generate_levels(rng: np.random.Generator, row_count: int, column_count: int, levels: list) -> np.ndarray:
    distributions = rng.dirichlet(np.full(len(levels), 4.0), column_count)
    return np.column_stack(
        [rng.choice(levels, row_count, p=probabilities) for probabilities in distributions]
    )


def _generate_correlated(rng: np.random.Generator, row_count: int, column_count: int) -> np.ndarray:
    return rng.normal(size=(row_count, column_count)) @ rng.normal(size=(column_count, column_count))


def _generate_wide(rng: np.random.Generator, row_count: int, factor_count: int) -> np.ndarray:
    factors = rng.normal(size=(row_count, factor_count)) @ rng.normal(size=(factor_count, WIDE_COLUMNS))
    return factors / np.sqrt(factor_count) + rng.normal(size=factors.shape)


def _generate_blobs(rng: np.random.Generator, row_count: int, column_count: int) -> np.ndarray:
    group = rng.integers(rng.integers(2, 6), size=row_count)
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1], [2, 0.5]]) * 10
    return rng.normal(size=(row_count, column_count)) + np.tile(corners, column_count)[group, :column_count]


NO_GROUPS: dict[str, TableGenerator] = {
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated Gaussian": _generate_correlated,
    "skewed": lambda rng, n, d: np.exp(_generate_correlated(rng, n, d) / np.sqrt(d)),
    "exponential": lambda rng, n, d: rng.exponential(size=(n, d)),
    "heavy-tailed": lambda rng, n, d: rng.standard_t(3, (n, d)),
    "jointly heavy-tailed": lambda rng, n, d: (
        _generate_correlated(rng, n, d) / np.sqrt(rng.chisquare(3, (n, 1)))
    ),
    "binary": lambda rng, n, d: _generate_levels(rng, n, d + 2, [0, 1]),
    "categorical": lambda rng, n, d: pd.DataFrame(_generate_levels(rng, n, d + 1, list("abcd"))),
    "1 to 5": lambda rng, n, d: _generate_levels(rng, n, d, [1, 2, 3, 4, 5]),
    "Gaussian and a coin": lambda rng, n, d: np.hstack(
        [rng.normal(size=(n, d)), rng.integers(2, size=(n, 1))]
    ),
}
NO_GROUPS_LOW_POWER: dict[str, TableGenerator] = {
    "mixed": lambda rng, n, d: pd.DataFrame(_generate_correlated(rng, n, d)).join(
        pd.DataFrame(_generate_levels(rng, n, 1 + d // 2, list("abc"))).add_prefix("level ")
    ),
    "many categories": lambda rng, n, d: pd.DataFrame(_generate_levels(rng, n, 20 + 2 * d, list("abcd"))),
    "short": lambda rng, n, d: _generate_correlated(rng, 10 + n // 50, d),
    "short and uniform": lambda rng, n, d: rng.random((10 + n // 50, d)),
    "wide": lambda rng, n, d: _generate_wide(rng, 10 + n // 25, d),
    "wide counts": lambda rng, n, d: rng.poisson(
        rng.lognormal(3, 1.5, WIDE_COLUMNS) * np.exp(_generate_wide(rng, 10 + n // 25, d) / 3)
    ),
}
CLEAR_GROUPS: dict[str, TableGenerator] = {
    "blobs": _generate_blobs,
    "moons": lambda rng, n, d: make_moons(max(n, 300), noise=0.05, random_state=rng.integers(999))[0],
    "rings": lambda rng, n, d: make_circles(
        max(n, 300), noise=0.04, factor=0.5, random_state=rng.integers(999)
    )[0],
    "stripes": lambda rng, n, d: rng.random((n, 2)) + np.outer(rng.integers(2, size=n), [0, 3]),
}
SHAPES = [(100, 2), (200, 5), (300, 3), (500, 2), (600, 10), (1000, 4), (2000, 2), (400, 20)]


def generate_tables(generator: TableGenerator, first_seed: int) -> list[np.ndarray | pd.DataFrame]:
    return [
        generator(np.random.default_rng(first_seed + index), *shape) for index, shape in enumerate(SHAPES)
    ]


def _build_count_row(title: str, generators: dict[str, TableGenerator]) -> Row:
    # These seeds were not used to tune the verdict's thresholds.
    tables = [
        table
        for index, generator in enumerate(generators.values())
        for table in generate_tables(generator, 5000 + 100 * index)
    ]
    verdicts = Counter(coterie.cluster(table).verdict for table in tables)
    counts = {verdict.title(): str(verdicts[verdict]) for verdict in ("none", "weak", "strong")}
    return {"Tables": f"{len(tables)} {title}: {', '.join(generators)}"} | counts


def count_verdicts(data_directory: Path | None) -> Rows:
    yield _build_count_row("without groups", NO_GROUPS)
    yield _build_count_row("without groups", NO_GROUPS_LOW_POWER)
    yield _build_count_row("with clear groups", CLEAR_GROUPS)


CASES = {"tally": count_verdicts}
