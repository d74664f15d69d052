"""Reducers against their peers, both warm, on the same data, with the quality of each result."""

import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances

import coterie
from benchmarks.harness import (
    Rows,
    build_comparison_row,
    generate_mixture,
    measure_in_subprocess,
    measure_time,
    require_data_directory,
)
from benchmarks.reducer_peers import compare_library_reducers
from coterie.engine.runner import Runner
from coterie.kernels.neighbours import find_neighbours

NEIGHBOURS, QUERIES = 10, 1000
Mapper = Callable[[np.ndarray], np.ndarray]


def format_quality(values: np.ndarray, coordinates: np.ndarray) -> str:
    """Format trustworthiness and neighbour recall for a sample of rows, each ranked against all others."""
    rows, k, ranks = len(values), NEIGHBOURS, []
    for queries in np.random.default_rng(0).choice(rows, QUERIES, replace=False).reshape(-1, 20):
        true, mapped = (
            pairwise_distances(side[queries], side) for side in (values, np.array(coordinates, float))
        )
        true[np.arange(len(queries)), queries] = mapped[np.arange(len(queries)), queries] = np.inf
        for distances, map_distances in zip(true, mapped, strict=True):
            ranks += [
                1 + np.count_nonzero(distances < distances[other])
                for other in np.argpartition(map_distances, k)[:k]
            ]
    trust = 1 - 2 * np.maximum(np.array(ranks) - k, 0).mean() / (2 * rows - 3 * k - 1)
    return f"{trust:.4f} (recall {np.mean(np.array(ranks) <= k):.2f})"


def make_mapper(method: str) -> Mapper:
    return lambda values: coterie.reduce(values, method, scale="none").coordinates


def run_umap_learn(values: np.ndarray, **options: object) -> np.ndarray:
    from umap import UMAP

    with warnings.catch_warnings(action="ignore"):
        return UMAP(random_state=0, **options).fit_transform(values)


def run_sklearn_tsne(values: np.ndarray) -> np.ndarray:
    from sklearn.manifold import TSNE

    return TSNE(random_state=0).fit_transform(values)


def run_open_tsne(values: np.ndarray) -> np.ndarray:
    from openTSNE import TSNE

    return TSNE(random_state=0).fit(values)


def load_mnist(data_directory: Path | None) -> np.ndarray:
    return _read_features(data_directory, "mnist_test")


def load_cover(data_directory: Path | None) -> np.ndarray:
    values = _read_features(data_directory, "cover")
    values = values[np.random.default_rng(0).choice(len(values), 100_000, replace=False)]
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _read_features(data_directory: Path | None, name: str) -> np.ndarray:
    return (
        pd.read_csv(require_data_directory(data_directory) / "large" / f"{name}.csv.gz")
        .drop(columns="label")
        .to_numpy(float)
    )


def compare_mappers(
    title: str, values: np.ndarray, method: str, peers: dict[str, Mapper], warm_up_rows: int
) -> Rows:
    """Time `method` and its peers. `warm_up_rows` must reach every kernel that the whole table needs."""
    make_mapper(method)(values[:warm_up_rows])
    seconds, coordinates = measure_time(lambda: make_mapper(method)(values))
    for name, peer in peers.items():
        peer(values[:warm_up_rows])
        peer_seconds, peer_coordinates = measure_time(lambda peer=peer: peer(values))
        quality, peer_quality = (format_quality(values, side) for side in (coordinates, peer_coordinates))
        note = f"trustworthiness {quality} against {peer_quality}"
        yield build_comparison_row(title, seconds, name, peer_seconds, note=note)


def measure_umap_mnist(data_directory: Path | None) -> Rows:
    yield from compare_mappers(
        "UMAP, mnist_test", load_mnist(data_directory), "umap", {"umap-learn": run_umap_learn}, 4200
    )


def measure_umap_100k(data_directory: Path | None) -> Rows:
    yield from compare_mappers(
        "UMAP, 100k x 10 of cover", load_cover(data_directory), "umap", {"umap-learn": run_umap_learn}, 4200
    )


def measure_umap_modern(data_directory: Path | None) -> Rows:
    """Compare with umap-learn's newer pipeline, which is opt-in."""
    peers = {
        "umap-learn, compatibility_layout=False": lambda rows: run_umap_learn(
            rows, compatibility_layout=False
        )
    }
    yield from compare_mappers("UMAP, mnist_test", load_mnist(data_directory), "umap", peers, 10_000)
    yield from compare_mappers("UMAP, 100k x 10 of cover", load_cover(data_directory), "umap", peers, 40_000)


def measure_tsne_mnist(data_directory: Path | None) -> Rows:
    yield from compare_mappers(
        "t-SNE, mnist_test",
        load_mnist(data_directory),
        "tsne",
        {"scikit-learn": run_sklearn_tsne, "openTSNE": run_open_tsne},
        300,
    )


def measure_tsne_100k(data_directory: Path | None) -> Rows:
    peers = {"openTSNE": run_open_tsne, "scikit-learn": run_sklearn_tsne}
    yield from compare_mappers("t-SNE, 100k x 10 of cover", load_cover(data_directory), "tsne", peers, 300)


def measure_settings_change(data_directory: Path | None) -> Rows:
    """Time a change of `min_dist` or `dims`, and count the neighbour searches."""
    values, searches, original_get = load_mnist(data_directory), [], Runner.get

    def count_searches(runner: Runner, task):
        if task.function is find_neighbours and not runner.is_cached(task):
            searches.append(task)
        return original_get(runner, task)

    make_mapper("umap")(values[:4200])
    Runner.get = count_searches
    first_seconds = measure_time(lambda: make_mapper("umap")(values))[0]
    for change in ({"min_dist": 0.5}, {"dims": 3}):
        previous_count = len(searches)
        seconds = measure_time(
            lambda change=change: coterie.reduce(values, "umap", scale="none", **change), False
        )[0]
        note = f"{len(searches) - previous_count} neighbour searches, after {previous_count} in the first fit"
        yield build_comparison_row(
            f"UMAP of mnist_test again with {change}", seconds, "the first fit", first_seconds, note=note
        )
    Runner.get = original_get


def measure_umap_million(data_directory: Path | None) -> Rows:
    values = generate_mixture(1_000_000)
    with tempfile.TemporaryDirectory() as directory:
        saved = Path(directory) / "coordinates.npy"
        seconds, megabytes, _ = measure_in_subprocess(
            lambda: np.save(saved, make_mapper("umap")(values)),
            lambda: make_mapper("umap")(generate_mixture(4200)),
        )
        coordinates = np.load(saved)
    coverage = f"{np.isfinite(coordinates).all(axis=1).sum():,} rows placed, {megabytes:,.0f} MB at the peak"
    from umap import UMAP

    # Unseeded, as by default, it uses every core.
    with warnings.catch_warnings(action="ignore"):
        UMAP().fit_transform(values[:4200])
        peer_seconds, peer_coordinates = measure_time(lambda: UMAP().fit_transform(values[:200_000]))
    peer_quality = format_quality(values[:200_000], peer_coordinates)
    trust = f"trustworthiness {format_quality(values, coordinates)} against {peer_quality}"
    yield build_comparison_row(
        "UMAP, 1M x 10", seconds, "umap-learn on 200k", peer_seconds, note=f"{coverage}; {trust}"
    )


CASES = {
    "umap_mnist": measure_umap_mnist,
    "umap_100k": measure_umap_100k,
    "umap_modern": measure_umap_modern,
    "tsne_mnist": measure_tsne_mnist,
    "tsne_100k": measure_tsne_100k,
    "settings": measure_settings_change,
    "umap_million": measure_umap_million,
    "library_reducers": compare_library_reducers,
}
