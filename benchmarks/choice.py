"""Accuracy and speed of automatic model selection on data with known groups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

import coterie
from benchmarks.choice_weights import RankedDataset, fit_weights, fit_weights_without
from benchmarks.generated_groups import generate_datasets
from benchmarks.harness import (
    REAL_PREFIXES,
    Row,
    Rows,
    build_comparison_row,
    format_quantity,
    format_score_rows,
    generate_mixture,
    measure_time,
    require_data_directory,
)
from benchmarks.preparing import prepare_with_sklearn
from benchmarks.real_shapes import measure_real_shapes
from coterie.api.clusters.points_source import plan_masked_points
from coterie.api.clusters.selection import Selector
from coterie.api.inputs import start_analysis
from coterie.api.plans.features import plan_features, plan_points
from coterie.engine.cache import Cache
from coterie.engine.runner import Runner
from coterie.evaluation.agreement import build_contingency_table, compute_adjusted_rand
from coterie.evaluation.model_selection.weights import HIGH_DIMENSIONAL, LOW_DIMENSIONAL, Weights

type Scorer = Callable[[Weights], float]


def load_labelled_datasets(data_directory: Path) -> Iterator[tuple[str, str, pd.DataFrame, np.ndarray]]:
    """Yield each data set's name, kind, table and labels. Label 0 is noise, and is not scored."""
    for path in sorted((data_directory / "cluster").iterdir()):
        table = pd.read_csv(path)
        kind = "real" if path.name.startswith(REAL_PREFIXES) else "shapes"
        yield path.name, kind, table, table.pop("label").to_numpy()


def rank_dataset(
    name: str, kind: str, table: pd.DataFrame, truth: np.ndarray
) -> tuple[RankedDataset, Scorer]:
    """Rank the candidates of a set. Also return a function that scores the whole choice under any weights."""
    runner, step = Runner(Cache()), start_analysis(table, {})[1]
    source, truth = (
        plan_masked_points(runner, plan_points(step), step),
        truth[runner.get(plan_features(step)).rows],
    )
    selector = Selector(runner, source, 0)
    ranking, is_labelled = selector.compute_ranking(), truth > 0
    sample_indices = np.full(len(selector.points), -1)
    sample = selector.locate_sample(source.points)
    sample_indices[sample] = np.arange(len(sample))
    indices = sample_indices[selector.points.inverse]
    rows = is_labelled & (indices >= 0)
    scores = [
        compute_adjusted_rand(build_contingency_table(candidate.labels[indices[rows]], truth[rows]))
        for candidate in ranking.candidates
    ]
    points = {task.key: runner.get(task) for task in (source.points, source.split_points) if task}

    def score_choice(weights: Weights) -> float:
        runner = Runner(Cache())
        for key, value in points.items():
            runner.cache.put(runner.owner, key, value)
        plan, _ = Selector(runner, source, 0).plan_choice(replace(ranking, weights=weights))
        labels = runner.get(plan.partition).labels[runner.get(plan.points).inverse]
        return adjusted_rand_score(truth[is_labelled], labels[is_labelled])

    return RankedDataset(name, kind, ranking, np.array(scores)), score_choice


def build_mean_row(title: str, names: Sequence[str], kinds: Sequence[str], scores: Sequence[float]) -> Row:
    values, is_real = np.array(scores), np.array(kinds) == "real"
    subsets = {
        "Real tables": is_real,
        "Of those, wide": np.char.startswith(names, "wide_"),
        "Shapes": ~is_real,
    }
    return {"Method": title} | {subset: f"{values[mask].mean():.3f}" for subset, mask in subsets.items()}


def measure_quality(data_directory: Path | None) -> Rows:
    from hdbscan import HDBSCAN

    def select_by_silhouette(values: np.ndarray) -> np.ndarray:
        return max(sweep_kmeans(values), key=lambda fit: fit[0])[1]

    clusterers = {
        "`coterie.cluster(table)`": lambda table: coterie.cluster(table).labels,
        "hdbscan, smallest cluster 15": lambda table: HDBSCAN(15).fit_predict(
            prepare_with_sklearn(coterie.read(table))
        ),
        "k-means, k by silhouette": lambda table: select_by_silhouette(
            prepare_with_sklearn(coterie.read(table))
        ),
    }
    names, kinds, tables, truths = zip(
        *load_labelled_datasets(require_data_directory(data_directory)), strict=True
    )
    for title, method in clusterers.items():
        pairs = zip(map(method, tables), truths, strict=True)
        yield build_mean_row(
            title,
            names,
            kinds,
            [adjusted_rand_score(truth[truth > 0], labels[truth > 0]) for labels, truth in pairs],
        )


def cross_validate_weights(data_directory: Path | None) -> Rows:
    """Score the whole choice on each set, under weights that were fitted without its family."""
    public, scorers = zip(
        *(
            rank_dataset(*dataset)
            for dataset in load_labelled_datasets(require_data_directory(data_directory))
        ),
        strict=True,
    )
    generated = generate_datasets(range(4)) | {
        name: data for name, data in generate_datasets(range(4, 8)).items() if name.startswith("small")
    }
    datasets = [
        *public,
        *(rank_dataset(name, "generated", table, truth + 1)[0] for name, (table, truth) in generated.items()),
    ]
    names, kinds = [dataset.name for dataset in public], [dataset.kind for dataset in public]
    left_out = [
        score(fit_weights_without(datasets, dataset)) for dataset, score in zip(public, scorers, strict=True)
    ]
    yield build_mean_row("`auto`, with weights fitted without the set's family", names, kinds, left_out)
    best = [dataset.rand_indices.max() for dataset in public]
    yield build_mean_row("the best candidate, picked in hindsight", names, kinds, best)
    for title, shipped in (("up to three features", LOW_DIMENSIONAL), ("more", HIGH_DIMENSIONAL)):
        weights = fit_weights(
            [dataset for dataset in datasets if dataset.ranking.weights == shipped], list(shipped)
        )
        yield (
            f"Fitted on all sets with {title}: "
            f"{', '.join(f'`{name}` {value:g}' for name, value in weights.items())}."
        )


def score_unseen_tables(data_directory: Path | None) -> Rows:
    """Score generated tables from seeds that were not used to fit the weights."""
    scores = pd.DataFrame(
        [
            {"kind": name.split()[0]}
            | {
                method: adjusted_rand_score(truth, coterie.cluster(table, method).labels)
                for method in ("auto", "kmeans")
            }
            for name, (table, truth) in generate_datasets(range(100, 104)).items()
        ]
    )
    mean_scores = scores.groupby("kind").mean()
    mean_scores.loc["Mean"] = mean_scores.mean()
    yield from format_score_rows(mean_scores.add_prefix("`").add_suffix("`"), "Kind of table", ".2f")


def sweep_kmeans(values: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    for k in range(2, 21):
        labels = KMeans(k, n_init=10, random_state=0).fit_predict(values)
        yield silhouette_score(values, labels, sample_size=min(len(values), 10_000), random_state=0), labels


def measure_speed(data_directory: Path | None) -> Rows:
    list(sweep_kmeans(generate_mixture(100)))
    coterie.cluster(generate_mixture(500, seed=9))
    for row_count, column_count in [(1000, 10), (5000, 2), (5000, 10), (20_000, 10)]:
        values = generate_mixture(row_count, column_count)
        coterie_seconds, peer_seconds = (
            measure_time(lambda v=values: coterie.cluster(v))[0],
            measure_time(partial(list, sweep_kmeans(values)))[0],
        )
        yield build_comparison_row(
            f"automatic choice, {row_count:,} x {column_count}", coterie_seconds, "scikit-learn", peer_seconds
        )
    values = generate_mixture(1_000_000)
    seconds, _ = measure_time(lambda: coterie.cluster(values))
    yield f"On 1,000,000 x 10, Coterie takes {format_quantity(seconds)}."


CASES = {
    "speed": measure_speed,
    "real_shapes": measure_real_shapes,
    "quality": measure_quality,
    "leave_one_out": cross_validate_weights,
    "unseen": score_unseen_tables,
}
