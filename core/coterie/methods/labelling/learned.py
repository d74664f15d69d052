"""Features learned without labels, and whether they help a simple classifier."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from warnings import catch_warnings

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import report_progress
from coterie.kernels.distances import compute_pairwise_distances
from coterie.kernels.points import Points, find_distinct_rows
from coterie.messages import InputError

if TYPE_CHECKING:
    from coterie.features.matrix import Features
    from coterie.methods.labelling.answers import Answers
    from coterie.tables.table import Table

BASELINE = "columns"
KINDS = {"centres": "Distances to k-means centres", "pca": "PCA", "autoencoder": "Autoencoder"}
TITLES = {BASELINE: "The prepared columns", **KINDS}
MAX_CENTRES, EXPLAINED_VARIANCE, MAX_CODE_DIMS = 50, 0.95, 16
FOLD_COUNT = 5
# The comparison uses at most this many labelled rows, and as many without a label.
MAX_ROWS = 3000


@dataclass(frozen=True)
class FeatureScore:
    kind: str
    accuracy: float
    gain: float
    """The accuracy gain over the prepared columns, on the same folds."""
    margin: float
    """Two standard errors of the gain, allowing for overlapping folds (Nadeau and Bengio 2003)."""


@dataclass(frozen=True)
class Comparison:
    results: tuple[FeatureScore, ...]
    """The prepared columns first."""
    rows: int

    @property
    def best(self) -> FeatureScore:
        """The most accurate kind of learned features."""
        return max(self.results[1:], key=lambda result: result.accuracy)

    @property
    def helps(self) -> bool:
        return self.best.gain > self.best.margin

    @property
    def summary(self) -> str:
        scores = f"{self.best.accuracy:.1%} right, against {self.results[0].accuracy:.1%} with the columns"
        if self.helps:
            return f"Learned features help. {TITLES[self.best.kind]}: {scores}."
        return f"No learned features clearly help. The best of them gets {scores}."

    def __str__(self) -> str:
        return "\n".join(
            [self.summary, *(f"  {TITLES[result.kind]}: {result.accuracy:.1%}" for result in self.results)]
        )


def fit_features(kind: str, points: Points, seed: int) -> State:
    """Fit features of one `kind` on `points`, and return their model."""
    from coterie.kernels.lloyd import run_restarts
    from coterie.kernels.sampling import build_coresets
    from coterie.kernels.tiles import TiledRows
    from coterie.methods.reduction.base import get_reducers

    if kind == "centres":
        sample, count = (
            build_coresets(points, [2 * MAX_ROWS], seed)[0],
            min(MAX_CENTRES, -(-len(points) // 4)),
        )
        rows = TiledRows(points.values[sample.indices], sample.weights)
        return {"centres": run_restarts(rows, count, 1, 1e-4, np.random.default_rng(seed))[0].centres}
    method, dims = get_reducers()[kind], int(np.clip(points.values.shape[1] // 2, 2, MAX_CODE_DIMS))
    settings = method.resolve_settings(
        {"seed": seed, **({"variance": EXPLAINED_VARIANCE} if kind == "pca" else {"dims": dims})}
    )
    return method.build_model(method.fit(points, method.resolve_fit_settings(points, settings), {}))


def transform_features(kind: str, model: State, values: Floats) -> Floats:
    """Return the learned features of `values`."""
    from coterie.methods.reduction.base import get_reducers

    if kind == "centres":
        return compute_pairwise_distances(values, model["centres"], "euclidean")
    return get_reducers()[kind].transform(model, values)


def compare_features(
    table: Table, preparation: Settings, features: Features, answers: Answers, seed: int
) -> Comparison:
    """Cross-validate each kind. Preparation, features and classifier are refitted without each test fold."""
    from sklearn.model_selection import StratifiedGroupKFold

    from coterie.features.prepare import prepare, transform

    rng, codes = np.random.default_rng(seed), answers.codes[features.rows]
    labelled, unlabelled = (
        rng.permutation(np.flatnonzero(mask))[:MAX_ROWS] for mask in (codes >= 0, codes < 0)
    )
    # Duplicates of a row stay in one fold, or training rows would leak into the test fold.
    duplicate_groups = find_distinct_rows(features).inverse
    if (
        np.count_nonzero(np.bincount(codes[labelled]) >= FOLD_COUNT) < 2
        or len(set(duplicate_groups[labelled])) < 2 * FOLD_COUNT
    ):
        raise InputError(
            f"Comparing features takes two classes with {FOLD_COUNT} different labelled rows each.",
            "too-few-labels",
        )
    with catch_warnings(action="ignore", category=UserWarning):
        folds = list(
            StratifiedGroupKFold(FOLD_COUNT).split(
                labelled, codes[labelled], rng.permutation(len(codes))[duplicate_groups[labelled]]
            )
        )

    def select_rows(feature_rows: Ints) -> Table:
        return replace(
            table, frame=table.frame.take(features.rows[feature_rows]).reset_index(drop=True), original=None
        )

    scores = np.zeros((len(TITLES), FOLD_COUNT))
    for fold, (train_indices, test_indices) in enumerate(folds):
        report_progress(fold / FOLD_COUNT)
        training, test = (
            np.append(
                labelled[train_indices],
                unlabelled[~np.isin(duplicate_groups[unlabelled], duplicate_groups[labelled[test_indices]])],
            ),
            labelled[test_indices],
        )
        train_features = prepare(select_rows(training), {**preparation, "leave_out": None})
        test_values, test_rows = transform(train_features.state, select_rows(test))
        train_codes, points = codes[training[train_features.rows]], find_distinct_rows(train_features)
        for index, kind in enumerate(TITLES):
            splits = [train_features.values[train_codes >= 0], test_values]
            if kind != BASELINE:
                model = fit_features(kind, points, seed)
                splits = [transform_features(kind, model, split) for split in splits]
            scores[index, fold] = np.mean(
                _predict_classes(splits[0], train_codes[train_codes >= 0], splits[1])
                == codes[test[test_rows]]
            )
    gains = scores - scores[0]
    margins = 2 * gains.std(axis=1, ddof=1) * (1 / FOLD_COUNT + 1 / (FOLD_COUNT - 1)) ** 0.5
    statistics = np.column_stack([scores.mean(axis=1), gains.mean(axis=1), margins]).tolist()
    return Comparison(
        tuple(FeatureScore(kind, *entry) for kind, entry in zip(TITLES, statistics, strict=True)),
        len(labelled),
    )


def _predict_classes(values: Floats, codes: Ints, test_values: Floats) -> Ints:
    """Predict by logistic regression. One scale for all features preserves their ratios and the penalty."""
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    if len(set(codes)) == 1:
        return np.full(len(test_values), codes[0])
    centre, scale = values.mean(axis=0), values.var(axis=0).mean() ** 0.5 or 1.0
    with threadpool_limits(1):
        classifier = LogisticRegression(max_iter=2000).fit((values - centre) / scale, codes)
    return classifier.predict((test_values - centre) / scale)
