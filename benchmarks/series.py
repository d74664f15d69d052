"""Series: speed compared with tslearn, and quality on labelled sets."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks.harness import (
    Rows,
    build_comparison_row,
    build_cost_row,
    format_score_rows,
    measure_in_subprocess,
    measure_time,
    require_data_directory,
)
from coterie.methods.series.prepare import standardise_rows
from coterie.methods.series.warping import compute_dtw_matrix

SHAPE_WEIGHTS = (0, 0.05, 0.2, 0.5)


def generate_series(series_count: int, step_count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Generate series of five noisy shapes, each shifted by up to a twentieth of its length."""
    rng = np.random.default_rng(seed)
    truth, time = (
        rng.integers(5, size=series_count),
        np.linspace(0, 1, step_count) + rng.uniform(-0.05, 0.05, (series_count, 1)),
    )
    shapes = [
        time,
        -time,
        np.sin(6 * np.pi * time),
        np.exp(-(((time - 0.5) / 0.05) ** 2)),
        np.abs(time - 0.5),
    ]
    return standardise_rows(np.choose(truth[:, None], shapes)) + rng.normal(
        0, 0.7, (series_count, step_count)
    ), truth


def load_labelled_datasets(data_directory: Path | None) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    tables = {
        path.name.split(".")[0]: pd.read_csv(path)
        for path in sorted(require_data_directory(data_directory).glob("series/*"))
    }
    return {
        name: (table.drop(columns="label").to_numpy(), table["label"].to_numpy())
        for name, table in tables.items()
    }


def measure_kshape(data_directory: Path | None) -> Rows:
    """Time Coterie's whole call, with four restarts, and one start of tslearn's, at seed 0 and warm."""
    from tslearn.clustering import KShape

    KShape(2, random_state=0).fit(generate_series(20, 16)[0])
    coterie.cluster_series(pd.DataFrame(generate_series(20, 16)[0]), "kshape", k=2)
    for name, (values, truth) in load_labelled_datasets(data_directory).items():
        values, k = standardise_rows(values), len(set(truth))
        coterie_seconds, labels = measure_time(
            lambda: coterie.cluster_series(pd.DataFrame(values), "kshape", k=k).labels  # noqa: B023
        )
        peer_seconds, peer_labels = measure_time(lambda: KShape(k, random_state=0).fit_predict(values))  # noqa: B023
        scores = (adjusted_rand_score(truth, predicted) for predicted in (labels, peer_labels))
        yield build_comparison_row(
            f"k-Shape, {name}",
            coterie_seconds,
            "tslearn",
            peer_seconds,
            note="ARI {:.2f} and {:.2f}".format(*scores),
        )


def measure_warping(data_directory: Path | None) -> Rows:
    from tslearn.metrics import cdist_dtw

    values = generate_series(150, 128)[0]
    functions = [
        lambda x: compute_dtw_matrix(x, 0.1),
        lambda x: cdist_dtw(x, sakoe_chiba_radius=13, n_jobs=1),
    ]
    (coterie_seconds, distances), (peer_seconds, peer_distances) = (
        (function(values[:3]), measure_time(partial(function, values)))[1] for function in functions
    )
    max_difference = np.abs(distances * 128**0.5 - peer_distances).max()
    yield build_comparison_row(
        "DTW between 150 series of 128",
        coterie_seconds,
        "tslearn",
        peer_seconds,
        note=f"largest difference {max_difference:.0e}",
    )


def measure_scaling(data_directory: Path | None) -> Rows:
    def cluster_and_score() -> float:
        values, truth = generate_series(10_000, 365)
        result = coterie.cluster_series(pd.DataFrame(values))
        return adjusted_rand_score(truth, result.labels)

    seconds, megabytes, score = measure_in_subprocess(cluster_and_score)
    yield build_cost_row(
        "the default on 10,000 generated series of 365, k = 1 to 10", seconds, megabytes, f"ARI {score:.2f}"
    )


def measure_quality(data_directory: Path | None) -> Rows:
    """Score at the true k. "Left out" scores each set with the column that did best on the others."""
    runs = {f"`shape_weight={weight}`": {"shape_weight": weight} for weight in SHAPE_WEIGHTS}
    scores = pd.DataFrame(
        {
            name: {
                run: adjusted_rand_score(
                    truth, coterie.cluster_series(pd.DataFrame(values), k=len(set(truth)), **options).labels
                )
                for run, options in (
                    runs | {f"`{method}`": {"method": method} for method in ("kshape", "dtw", "kmeans")}
                ).items()
            }
            for name, (values, truth) in load_labelled_datasets(data_directory).items()
        }
    ).T
    scores["Left out"] = [scores.loc[name, scores.drop(name).mean().idxmax()] for name in scores.index]
    yield from format_score_rows(pd.concat([scores, scores.mean().to_frame("Mean").T]), "Set", ".2f")


CASES = {
    "kshape": measure_kshape,
    "warping": measure_warping,
    "scale": measure_scaling,
    "quality": measure_quality,
}
