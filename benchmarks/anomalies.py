"""Anomaly detection compared with scikit-learn."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler

import coterie
from benchmarks.harness import (
    Rows,
    build_comparison_row,
    build_cost_row,
    format_score_rows,
    generate_mixture,
    measure_in_subprocess,
    measure_time,
    require_data_directory,
)

SEEDS = (0, 1, 2)


def score_with_sklearn_forest(values: np.ndarray, seed: int = 0, tree_count: int = 100) -> np.ndarray:
    return -IsolationForest(n_estimators=tree_count, random_state=seed).fit(values).score_samples(values)


def fit_sklearn_detectors(values: np.ndarray) -> None:
    score_with_sklearn_forest(values)
    with warnings.catch_warnings(action="ignore"):
        LocalOutlierFactor(n_jobs=-1).fit(StandardScaler().fit_transform(values))


def measure_ranking(data_directory: Path | None) -> Rows:
    """Measure ROC AUC under several seeds."""
    auc_by_file = {}
    for path in sorted(require_data_directory(data_directory).glob("anomaly/*.csv*")):
        frame = pd.read_csv(path)
        truth = frame.pop("label")
        scores_by_detector = {
            f"`auto`, seed {seed}": coterie.anomalies(frame, seed=seed).scores for seed in SEEDS
        }
        scores_by_detector["scikit-learn's isolation forest"] = score_with_sklearn_forest(frame.to_numpy())
        auc_by_file[path.name] = {
            name: roc_auc_score(truth, scores) for name, scores in scores_by_detector.items()
        }
    yield from format_score_rows(pd.DataFrame(auc_by_file).mean(axis=1).to_frame("Mean ROC AUC"), "Detector")


def measure_planted_recall(data_directory: Path | None) -> Rows:
    """Measure how often a reason starts with the planted column, and how many planted rows are flagged."""
    for kind in ("far value", "odd combination", "rare level"):
        is_named_first, flagged = [], []
        for seed, column_count in enumerate((4, 8, 8, 16, 30)):
            rng = np.random.default_rng(seed)
            factors = np.repeat(rng.normal(size=(3000, column_count // 4)), 4, axis=1)
            values = np.c_[factors, rng.normal(size=(3000, column_count % 4))] + rng.normal(
                0, 0.25, (3000, column_count)
            )
            rows = np.arange(3 if kind == "rare level" else 30)
            columns = rng.integers(factors.shape[1], size=len(rows))
            if kind != "rare level":
                # An odd combination has no marginal outlier: one of four correlated columns is negated.
                values[rows, : factors.shape[1]] += 1.2 * np.sign(factors[rows]) - factors[rows]
                values[rows, columns] = -(8 if kind == "far value" else 1.5) * np.sign(factors[rows, columns])
            values[:, 0] = np.exp(values[:, 0] / 3)
            frame = (
                pd.DataFrame(values * rng.lognormal(2, 2, column_count))
                .add_prefix("measure_")
                .add_suffix("_")
            )
            frame["kind"] = rng.choice(["a", "b", "c"], 3000)
            truth = frame.columns[columns]
            if kind == "rare level":
                frame.loc[rows, "kind"], truth = "z", ["kind"] * len(rows)
            result = coterie.anomalies(frame)
            is_named_first += [
                reason.startswith(name) for reason, name in zip(result.explain(rows), truth, strict=True)
            ]
            flagged += result.flagged[rows].tolist()
        yield {
            "Kind": kind,
            "Rows": str(len(is_named_first)),
            "Planted column named first": f"{np.mean(is_named_first):.0%}",
            "Flagged": f"{np.mean(flagged):.0%}",
        }


def measure_false_positives(data_directory: Path | None) -> Rows:
    """Measure the fraction of rows that the suggested threshold flags in data without anomalies."""
    rng, shape = np.random.default_rng(0), (20_000, 6)
    tables = {
        "Gaussian": rng.normal(size=shape),
        "uniform": rng.random(shape),
        "eight groups": generate_mixture(*shape),
    }
    tables |= {"Student's t, 5": rng.standard_t(5, shape), "log-normal": rng.lognormal(size=shape)}
    for name, values in tables.items():
        yield {"Table": name, "Flagged": f"{coterie.anomalies(values).flagged.mean():.2%}"}


def rank_diamond_errors(data_directory: Path | None) -> Rows:
    result = coterie.anomalies(require_data_directory(data_directory) / "large/diamonds.csv.gz")
    for position in np.flatnonzero((result.table.frame[["y", "z"]] > 30).any(axis=1)):
        yield {"Rank": str(result.ranks[position]), "Reason": result.explain([position])[0]}


def _measure_cover_speed(data_directory: Path | None) -> Rows:
    frame = pd.read_csv(require_data_directory(data_directory) / "large/cover.csv.gz")
    truth = frame.pop("label")
    coterie.anomalies(frame[:2000])
    coterie_seconds, result = measure_time(
        lambda: (detected := coterie.anomalies(frame), detected.reasons)[0]
    )
    note = f"with reasons; ROC AUC {roc_auc_score(truth, result.scores):.3f}"
    yield build_comparison_row(
        "`auto` on cover, 286,048 x 10",
        coterie_seconds,
        "scikit-learn's forest and LOF",
        measure_time(lambda: fit_sklearn_detectors(frame.to_numpy()))[0],
        note=note,
    )


def _measure_forest_speed() -> Rows:
    values = generate_mixture(300_000)
    coterie.anomalies(values[:2000], "iforest")
    coterie_seconds = measure_time(lambda: coterie.anomalies(values, "iforest"))[0]
    yield build_comparison_row(
        "`iforest`, 200 trees, 300k x 10",
        coterie_seconds,
        "scikit-learn",
        measure_time(lambda: score_with_sklearn_forest(values, tree_count=200))[0],
    )


def _measure_shared_graph_speed() -> Rows:
    values = np.exp(generate_mixture(100_000) / 4)
    coterie.anomalies(values[:2000], "lof")
    cold_seconds = measure_time(lambda: coterie.anomalies(values, "lof"))[0]
    measure_time(lambda: coterie.cluster(values, "dbscan"))
    yield build_comparison_row(
        "`lof` after DBSCAN, 100k x 10",
        measure_time(lambda: coterie.anomalies(values, "lof"), False)[0],
        "with no graph at hand",
        cold_seconds,
    )


def measure_speed(data_directory: Path | None) -> Rows:
    yield from _measure_cover_speed(data_directory)
    yield from _measure_forest_speed()
    yield from _measure_shared_graph_speed()


def measure_memory(data_directory: Path | None) -> Rows:
    seconds, megabytes, _ = measure_in_subprocess(
        lambda: len(coterie.anomalies(generate_mixture(1_000_000)).to_frame()),
        lambda: coterie.anomalies(generate_mixture(2000)),
    )
    yield build_cost_row("`auto` and its export frame, 1M x 10", seconds, megabytes)


CASES = {
    "ranking": measure_ranking,
    "planted": measure_planted_recall,
    "clean": measure_false_positives,
    "diamonds": rank_diamond_errors,
    "speed": measure_speed,
    "memory": measure_memory,
}
