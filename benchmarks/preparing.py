"""Preparation compared with scikit-learn's median imputation, standard scaling and one-hot encoding."""

import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import coterie
from benchmarks.harness import (
    REAL_PREFIXES,
    Rows,
    build_comparison_row,
    build_cost_row,
    format_score_rows,
    measure_in_subprocess,
    require_data_directory,
)
from coterie.features.prepare import prepare

WARD_ROWS = 2_000


def prepare_with_sklearn(table: coterie.Table) -> np.ndarray:
    steps = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), table.get_columns("number")),
        (OneHotEncoder(sparse_output=False), table.get_columns("category")),
    )
    return steps.fit_transform(table.frame)


def score_agreement(values: np.ndarray, truth: np.ndarray) -> float:
    """Return the adjusted Rand index at the true k, averaged over k-means (three seeds) and Ward."""
    values, truth = values[truth > 0], truth[truth > 0]
    k = len(set(truth))
    kmeans_scores = [
        adjusted_rand_score(truth, KMeans(k, n_init=5, random_state=seed).fit_predict(values))
        for seed in range(3)
    ]
    rows = np.random.default_rng(0).permutation(len(values))[:WARD_ROWS]
    ward_score = adjusted_rand_score(truth[rows], AgglomerativeClustering(k).fit_predict(values[rows]))
    return (np.mean(kmeans_scores) + ward_score) / 2


def measure_quality(data_directory: Path | None) -> Rows:
    scores = {}
    for path in sorted(require_data_directory(data_directory).glob("cluster/*.csv*")):
        frame = pd.read_csv(path)
        truth = frame.pop("label").to_numpy()
        table = coterie.read(frame)
        name = path.name.split(".")[0]
        scores[name] = {"scikit-learn": score_agreement(prepare_with_sklearn(table), truth)}
        for scale in ("standard", "auto"):
            features = prepare(table, {"scale": scale})
            scores[name][f"`{scale}`"] = score_agreement(features.values, truth[features.rows])
    score_table = pd.DataFrame(scores).T
    is_real = score_table.index.str.startswith(REAL_PREFIXES)
    by_gain = score_table.loc[(score_table["`auto`"] - score_table["`standard`"]).sort_values().index]
    means = {
        f"{is_real.sum()} real tables": score_table[is_real].mean(),
        f"{(~is_real).sum()} shapes": score_table[~is_real].mean(),
    }
    extremes = by_gain[:-3:-1].add_prefix("gains most: ", 0), by_gain[:2].add_prefix("loses most: ", 0)
    yield from format_score_rows(pd.concat([pd.DataFrame(means).T, *extremes]), "Sets")


def measure_speed(data_directory: Path | None) -> Rows:
    rng = np.random.default_rng(0)
    for row_count, column_count in ((1_000_000, 10), (60, 20_000)):
        for kind, scale in (("normal", "standard"), ("normal", "auto"), ("lognormal", "auto")):
            table = coterie.read(getattr(rng, kind)(size=(row_count, column_count)))
            calls = partial(prepare, table, {"scale": scale}), partial(prepare_with_sklearn, table)
            coterie_seconds, peer_seconds = (min(timeit.repeat(call, number=1, repeat=2)) for call in calls)
            yield build_comparison_row(
                f"{row_count:,} x {column_count:,} {kind}, `{scale}`",
                coterie_seconds,
                "scikit-learn",
                peer_seconds,
            )


def measure_text(data_directory: Path | None) -> Rows:
    def prepare_texts() -> None:
        words = np.random.default_rng(0).zipf(1.2, (100_000, 20)) % 50_000
        texts = [" ".join(f"word{word}" for word in line) for line in words.tolist()]
        prepare(coterie.read({"text": texts}, roles={"text": "text"}), {})

    yield build_cost_row(
        "100,000 texts of 20 words: generated, read and prepared", *measure_in_subprocess(prepare_texts)[:2]
    )


CASES = {"speed": measure_speed, "text": measure_text, "quality": measure_quality}
