"""Labelling scikit-learn's digits: accuracy from 50 labels, and the bias of the accuracy estimate."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.semi_supervised import LabelSpreading

import coterie
from benchmarks.harness import (
    Rows,
    build_cost_row,
    format_score_rows,
    generate_mixture,
    measure_in_subprocess,
)
from coterie.methods.labelling.base import get_spreaders

LABEL_COUNT, SPLIT_COUNT, RUN_COUNT = 50, 5, 20


def measure_accuracy(data_directory: Path | None) -> Rows:
    """Measure accuracy on a held-out quarter of the rows."""
    scores = defaultdict(list)
    for split in range(SPLIT_COUNT):
        train_values, test_values, truth, test_labels = train_test_split(
            *load_digits(return_X_y=True), random_state=split
        )
        kmeans = KMeans(LABEL_COUNT, n_init=10, random_state=split).fit(train_values)
        representatives, partial_labels = (
            kmeans.transform(train_values).argmin(axis=0),
            np.full(len(train_values), -1),
        )
        partial_labels[representatives] = truth[representatives]
        peers = {
            "the first 50 rows, logistic regression": LogisticRegression(max_iter=5000).fit(
                train_values[:LABEL_COUNT], truth[:LABEL_COUNT]
            ),
            "k-means representatives, logistic regression": LogisticRegression(max_iter=5000).fit(
                train_values[representatives], truth[representatives]
            ),
            "those spread by cluster, logistic regression": LogisticRegression(max_iter=5000).fit(
                train_values, truth[representatives][kmeans.labels_]
            ),
            "those spread by `LabelSpreading`": LabelSpreading("knn", alpha=0.9, max_iter=1000).fit(
                train_values, partial_labels
            ),
        }
        for name, model in peers.items():
            scores[f"scikit-learn: {name}"].append(model.score(test_values, test_labels))
        for method in get_spreaders():
            result = coterie.label(pd.DataFrame(train_values), method=method)
            result = result.answer({row: truth[row] for row in result.ask(LABEL_COUNT).rows})
            predicted = result.apply(pd.DataFrame(test_values)).inferred
            scores[f"Coterie: `{method}`"].append(np.mean(predicted == test_labels.astype(str)))
    for name, accuracies in scores.items():
        yield {"Labels": name, "Accuracy": f"{np.mean(accuracies):.1%}"}


def measure_estimate_bias(data_directory: Path | None) -> Rows:
    """Compare the estimate after each round of 20 labels with the true accuracy on the inferred rows."""
    values, truth = load_digits(return_X_y=True)
    table, records = pd.DataFrame(values), []
    for seed in range(RUN_COUNT):
        result = coterie.label(table, seed=seed)
        for _ in range(5):
            result = result.answer({row: truth[row] for row in result.ask().rows})
            actual = np.mean((result.labels == truth.astype(str))[result.inferred])
            if estimate := result.estimate:
                records.append((estimate.labels, actual, estimate.accuracy, estimate.low > actual))
    columns = ["Labels", "True accuracy", "Estimate", "Range wholly above the truth"]
    yield from format_score_rows(
        pd.DataFrame(records, columns=columns).groupby("Labels").mean(), "Labels", ".1%"
    )


def compare_features(data_directory: Path | None) -> Rows:
    yield "  \n".join(
        str(coterie.label(load_digits(as_frame=True).frame, "target").compare_features()).splitlines()
    )


def measure_scaling(data_directory: Path | None) -> Rows:
    def answer_two_rounds() -> None:
        table = pd.DataFrame(generate_mixture(1_000_000))
        result = coterie.label(table)
        for _ in range(2):
            result = result.answer({row: table.iloc[row, 0] > 0 for row in result.ask().rows})
        _ = result.summary, result.estimate

    yield build_cost_row("two rounds of questions, 1M x 10", *measure_in_subprocess(answer_two_rounds)[:2])


CASES = {
    "fifty": measure_accuracy,
    "estimate": measure_estimate_bias,
    "features": compare_features,
    "scale": measure_scaling,
}
