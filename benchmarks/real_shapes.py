"""Tables of the shapes that analysts have, and the cost of the default answer on them."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks.harness import Rows, build_comparison_row, measure_time

GROUP_SHARES = (0.3, 0.25, 0.18, 0.12, 0.1, 0.05)
LEVEL_COUNTS = (2, 3, 4, 5, 8, 12, 30, 100, 500, 2000)


def generate_mixed_table(row_count: int, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Generate 20 skewed amounts, 10 ratings and 10 long-tailed categories, and each row's group."""
    rng = np.random.default_rng(seed)
    groups = rng.choice(len(GROUP_SHARES), row_count, p=GROUP_SHARES)
    latent = rng.normal(0, 0.8, (len(GROUP_SHARES), 30))[groups] + rng.normal(size=(row_count, 30))
    columns = {f"amount_{index}": np.exp(4 + latent[:, index]).round(2) for index in range(20)}
    columns |= {f"rating_{index}": np.clip(3 + latent[:, 20 + index], 1, 5).round() for index in range(10)}
    for level_count in LEVEL_COUNTS:
        offsets = rng.integers(3, size=len(GROUP_SHARES))[groups]
        codes = (rng.zipf(1.3, row_count) + offsets) % level_count
        columns[f"category_{level_count}"] = np.char.add("level ", codes.astype(str))
    return pd.DataFrame(columns), groups


def generate_vectors(row_count: int, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Generate unit vectors of 384 dimensions with a decaying spectrum, and each row's group."""
    rng = np.random.default_rng(seed)
    groups = rng.choice(12, row_count, p=rng.dirichlet(np.full(12, 5.0)))
    latent = rng.normal(0, 0.6, (12, 384))[groups] + rng.normal(size=(row_count, 384))
    vectors = latent / np.sqrt(np.arange(5, 389)) @ np.linalg.qr(rng.normal(size=(384, 384)))[0]
    return pd.DataFrame(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).add_prefix("x"), groups


def compute_default_answer(table: pd.DataFrame) -> coterie.Clustering:
    result = coterie.cluster(table)
    assert result.verdict
    assert result.cards
    return result


def measure_real_shapes(data_directory: Path | None) -> Rows:
    """Time labels, verdict and cards against one k-means sweep on the same prepared features."""
    compute_default_answer(generate_mixed_table(300, seed=1)[0])
    for title, (table, groups) in {
        "20,000 rows of 40 mixed columns": generate_mixed_table(20_000),
        "10,000 vectors of 384 dimensions": generate_vectors(10_000),
    }.items():
        seconds, result = measure_time(partial(compute_default_answer, table))
        peer_seconds, labellings = measure_time(partial(sweep_once, result._features.values))
        best = max(adjusted_rand_score(groups, labels) for labels in labellings)
        note = f"ARI {adjusted_rand_score(groups, result.labels):.2f}; the sweep's best k has {best:.2f}"
        yield build_comparison_row(title, seconds, "scikit-learn", peer_seconds, note=note)


def sweep_once(values: np.ndarray) -> list[np.ndarray]:
    return [KMeans(k, n_init=1, random_state=0).fit_predict(values) for k in range(2, 21)]
