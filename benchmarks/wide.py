"""Groups in tables with far more columns than rows, from seeds that were not used to tune the method."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks.harness import Rows

SEEDS, COLUMN_COUNT = range(100, 106), 3000


def generate_counts(rng: np.random.Generator, labels: np.ndarray) -> np.ndarray:
    fold_changes = np.ones((labels.max() + 1, COLUMN_COUNT))
    for group_changes in fold_changes[: len(fold_changes) * (len(fold_changes) > 1)]:
        group_changes[rng.choice(COLUMN_COUNT, 80, replace=False)] = 2 ** rng.normal(0, 1.5, 80)
    means = rng.lognormal(2, 2, COLUMN_COUNT) * fold_changes[labels] * rng.lognormal(0, 0.4, (len(labels), 1))
    return rng.poisson(means * rng.gamma(5, 1 / 5, means.shape))


def generate_measurements(rng: np.random.Generator, labels: np.ndarray) -> np.ndarray:
    values = rng.standard_t(8, (len(labels), COLUMN_COUNT))
    values[:, :120] += rng.normal(size=(labels.max() + 1, 120))[labels]
    return values * rng.lognormal(0, 1, COLUMN_COUNT)


def measure_group_recovery(data_directory: Path | None) -> Rows:
    for cell_type, generate_values in {
        "counts": generate_counts,
        "measurements": generate_measurements,
    }.items():
        scores, none_count = {"auto": [], "standard": []}, 0
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            labels = rng.integers(rng.integers(2, 6), size=rng.integers(40, 100))
            table = pd.DataFrame(generate_values(rng, labels))
            for scale, scale_scores in scores.items():
                scale_scores.append(adjusted_rand_score(labels, coterie.cluster(table, scale=scale).labels))
            none_count += coterie.cluster(pd.DataFrame(generate_values(rng, 0 * labels))).verdict == "none"
        yield {
            "Cells": cell_type,
            "Default": f"{np.mean(scores['auto']):.2f}",
            "Standard scaling": f"{np.mean(scores['standard']):.2f}",
            'Verdict "none" without groups': f"{none_count} of {len(SEEDS)}",
        }


CASES = {"groups": measure_group_recovery}
