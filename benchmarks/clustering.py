"""Clustering speed compared with the standard libraries, which get the same unscaled numbers."""

from functools import partial
from pathlib import Path

import numpy as np

import coterie
from benchmarks.harness import (
    Rows,
    build_comparison_row,
    format_quantity,
    generate_mixture,
    measure_in_subprocess,
    measure_time,
)
from benchmarks.sweep.jobs import Cost, build_sweep_row


def run_coterie(values: np.ndarray, method: str, **options: object) -> np.ndarray:
    return coterie.cluster(values, method, scale="none", **options).labels


def compute_inertia(values: np.ndarray, labels: np.ndarray) -> float:
    sums = np.column_stack([np.bincount(labels, column) for column in values.T])
    return float((values**2).sum() - ((sums**2).sum(axis=1) / np.bincount(labels)).sum())


def _describe_worst_inertia(values: np.ndarray, actual: list[np.ndarray], expected: list[np.ndarray]) -> str:
    worst_ratio = max(
        compute_inertia(values, a) / compute_inertia(values, b) for a, b in zip(actual, expected, strict=True)
    )
    return f"inertia at worst {worst_ratio - 1:+.2%}"


def _measure_k_sweep(title: str, values: np.ndarray) -> Rows:
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    def run_sklearn(k: int) -> np.ndarray:
        labels = KMeans(k, n_init=10, random_state=0).fit_predict(values)
        silhouette_score(values, labels, sample_size=10_000, random_state=0)
        return labels

    k_values = range(2, 13)
    run_coterie(values[:50_000], "kmeans", max_k=2)
    seconds, _ = measure_time(lambda: run_coterie(values, "kmeans", max_k=12))
    labels_by_k = [run_coterie(values, "kmeans", max_k=12, k=k) for k in k_values]
    peer_seconds, expected = measure_time(lambda: [run_sklearn(k) for k in k_values])
    note = _describe_worst_inertia(values, labels_by_k, expected)
    yield build_comparison_row(title, seconds, "scikit-learn", peer_seconds, note=note)


def measure_kmeans(data_directory: Path | None) -> Rows:
    yield from _measure_k_sweep("k = 2..12 with silhouettes, 1M x 10", generate_mixture(1_000_000))
    values = generate_mixture(1_000_000, seed=1)
    values[:150] += 150
    yield from _measure_k_sweep("the same, with 150 distant rows", values)


def measure_separate_calls(data_directory: Path | None) -> Rows:
    """Time one call for each k on a DataFrame, as a loop in a notebook makes them."""
    import pandas as pd
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import StandardScaler

    frame, k_values = pd.DataFrame(generate_mixture(300_000)).add_prefix("x"), range(2, 13)
    values = StandardScaler().fit_transform(frame)
    coterie.cluster(frame[:50_000], "kmeans", max_k=2)
    seconds, labels_by_k = measure_time(
        lambda: [coterie.cluster(frame, "kmeans", k=k, scale="standard").labels for k in k_values]
    )
    peer_seconds, expected = measure_time(
        lambda: [KMeans(k, n_init=10, random_state=0).fit_predict(values) for k in k_values]
    )
    note = _describe_worst_inertia(values, labels_by_k, expected)
    yield build_comparison_row(
        "k = 2..12 in eleven calls, 300k x 10", seconds, "scikit-learn", peer_seconds, note=note
    )


def measure_eps_change(data_directory: Path | None) -> Rows:
    from sklearn.cluster import DBSCAN

    values = generate_mixture(100_000)
    run_coterie(values[:500], "dbscan")
    suggested = coterie.cluster(values, "dbscan", scale="none", min_samples=10).settings["eps"]
    # Below the suggested eps, since scikit-learn's time and memory grow steeply with it.
    eps = round(0.7 * suggested, 2)
    seconds, labels = measure_time(
        partial(run_coterie, values, "dbscan", eps=eps, min_samples=10), cold_cache=False
    )
    peer_seconds, expected = measure_time(
        partial(DBSCAN(eps, min_samples=10).fit_predict, values), cold_cache=False
    )
    agreement = "the same" if ((labels < 0) == (expected < 0)).all() else "DIFFERENT"
    yield build_comparison_row(
        f"a new eps ({eps}), 100k x 10", seconds, "scikit-learn", peer_seconds, note=f"{agreement} noise rows"
    )


def measure_eps_memory(data_directory: Path | None) -> Rows:
    def measure_peak(row_count: int, eps: float) -> str:
        return format_quantity(
            measure_in_subprocess(lambda: len(run_coterie(generate_mixture(row_count), "dbscan", eps=eps)))[
                1
            ],
            "MB",
        )

    for row_count in (100_000, 200_000):
        yield {"Table": f"{row_count:,} x 10"} | {
            f"eps = {eps:,}": measure_peak(row_count, eps) for eps in (1, 1000)
        }


def measure_exact_neighbours(data_directory: Path | None) -> Rows:
    """Measure how the tree search scales: exact at 100k rows, and approximate at 1M.

    The sweep's table has too many features to use it. The warm-up is long enough to load the block search.
    """
    costs = {}
    for size, row_count in (("100k", 100_000), ("1M", 1_000_000)):
        count_labels = lambda row_count=row_count: len(run_coterie(generate_mixture(row_count), "hdbscan"))  # noqa: E731
        costs[size] = Cost(
            *measure_in_subprocess(count_labels, lambda: run_coterie(generate_mixture(5000), "hdbscan"))[:2]
        )
    yield build_sweep_row("`hdbscan`, 10 columns", costs, list(costs))


def measure_first_fit(data_directory: Path | None) -> Rows:
    import hdbscan
    from sklearn.metrics import adjusted_rand_score

    values = generate_mixture(100_000)
    peer_seconds, expected = measure_time(lambda: hdbscan.HDBSCAN(300, min_samples=9).fit_predict(values))
    for method, options in [("hdbscan", {"min_cluster_size": 300}), ("dbscan", {})]:
        run_coterie(values[:500], method)
        seconds, labels = measure_time(partial(run_coterie, values, method, min_samples=10, **options))
        note = f"ARI {adjusted_rand_score(labels, expected):.3f} with its labels" if options else ""
        yield build_comparison_row(
            f"first {method.upper()} fit, 100k x 10", seconds, "hdbscan", peer_seconds, note=note
        )


def measure_ward(data_directory: Path | None) -> Rows:
    def run_scipy(row_count: int) -> None:
        from scipy.cluster.hierarchy import linkage

        linkage(generate_mixture(row_count), "ward")

    def run_fastcluster(row_count: int) -> None:
        from fastcluster import linkage_vector

        linkage_vector(generate_mixture(row_count), "ward")

    def run_ward(row_count: int) -> None:
        run_coterie(generate_mixture(row_count), "hierarchical", k=8)

    seconds, megabytes, _ = measure_in_subprocess(partial(run_ward, 20_000), partial(run_ward, 500))
    for name, peer in [("SciPy", run_scipy), ("fastcluster", run_fastcluster)]:
        peer_seconds, peer_megabytes, _ = measure_in_subprocess(partial(peer, 20_000), partial(peer, 500))
        yield build_comparison_row("Ward, 20k x 10", seconds, name, peer_seconds)
        yield build_comparison_row("Ward, 20k x 10, peak memory", megabytes, name, peer_megabytes, "MB")


CASES = {
    "kmeans": measure_kmeans,
    "separate_calls": measure_separate_calls,
    "new_eps": measure_eps_change,
    "eps_memory": measure_eps_memory,
    "exact_neighbours": measure_exact_neighbours,
    "first_fit": measure_first_fit,
    "ward": measure_ward,
}
