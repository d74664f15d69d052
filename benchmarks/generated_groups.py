"""Labelled tables of many kinds, generated from a seed, to check defaults on data they were not tuned on."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.datasets import make_circles, make_moons

LabelledData = tuple[np.ndarray | pd.DataFrame, np.ndarray]


def _draw_labels(rng: np.random.Generator, k: int, concentration: float = 6.0) -> np.ndarray:
    row_count = int(k * rng.uniform(40, 220))
    return rng.choice(k, row_count, p=0.2 / k + 0.8 * rng.dirichlet(np.full(k, concentration)))


def _draw_centres(rng: np.random.Generator, k: int, dims: int, min_distance: float) -> np.ndarray:
    """Draw centres at least `min_distance` apart, each within 1.6 x `min_distance` of an earlier one."""
    centres = np.zeros((1, dims))
    while len(centres) < k:
        direction = rng.normal(size=dims)
        candidate = centres[rng.integers(len(centres))] + direction / np.linalg.norm(
            direction
        ) * min_distance * rng.uniform(1, 1.6)
        if np.linalg.norm(centres - candidate, axis=1).min() >= min_distance:
            centres = np.vstack([centres, candidate])
    return centres


def generate_round_2d(rng: np.random.Generator) -> LabelledData:
    truth = _draw_labels(rng, k := int(rng.integers(2, 17)))
    return _draw_centres(rng, k, 2, rng.uniform(3.5, 7))[truth] + rng.normal(size=(len(truth), 2)), truth


def generate_many_groups(rng: np.random.Generator) -> LabelledData:
    truth = rng.integers(k := int(rng.integers(18, 50)), size=k * int(rng.integers(60, 130)))
    return _draw_centres(rng, k, 2, rng.uniform(4.2, 6))[truth] + rng.normal(size=(len(truth), 2)), truth


def generate_uneven(rng: np.random.Generator) -> LabelledData:
    truth, dims = _draw_labels(rng, k := int(rng.integers(3, 9)), 0.7), int(rng.integers(2, 6))
    noise = rng.normal(size=(len(truth), dims)) * rng.uniform(0.3, 1.3, k)[truth, None]
    return _draw_centres(rng, k, dims, rng.uniform(5, 9))[truth] + noise, truth


def generate_stretched(rng: np.random.Generator) -> LabelledData:
    truth, dims = _draw_labels(rng, k := int(rng.integers(2, 7))), int(rng.integers(2, 7))
    shapes = rng.normal(size=(k, dims, dims)) / np.sqrt(dims)
    noise = np.einsum("ij,ijk->ik", rng.normal(size=(len(truth), dims)), shapes[truth])
    return _draw_centres(rng, k, dims, rng.uniform(3.5, 6))[truth] + noise, truth


def generate_overlapping(rng: np.random.Generator) -> LabelledData:
    truth, dims = _draw_labels(rng, k := int(rng.integers(2, 8))), int(rng.integers(6, 40))
    return _draw_centres(rng, k, dims, rng.uniform(3, 5.5))[truth] + rng.standard_t(
        8, (len(truth), dims)
    ), truth


def generate_skewed(rng: np.random.Generator) -> LabelledData:
    values, truth = generate_overlapping(rng) if rng.random() < 0.5 else generate_stretched(rng)
    return np.exp(np.asarray(values) * 0.35), truth


def generate_mixed(rng: np.random.Generator) -> LabelledData:
    truth, dims = _draw_labels(rng, k := int(rng.integers(2, 6))), int(rng.integers(3, 7))
    table = pd.DataFrame(
        _draw_centres(rng, k, dims, rng.uniform(3.5, 6))[truth] + rng.normal(size=(len(truth), dims))
    )
    for column in range(rng.integers(1, 5)):
        level_count = rng.integers(2, 5)
        cumulative_probabilities = rng.dirichlet(np.full(level_count, 0.5 if column % 2 else 200), k).cumsum(
            axis=1
        )
        table[f"kind {column}"] = np.array(list("abcde"))[
            (rng.random(len(truth))[:, None] > cumulative_probabilities[truth]).sum(1)
        ]
    return table, truth


def generate_categorical(rng: np.random.Generator) -> LabelledData:
    truth, dims = _draw_labels(rng, k := int(rng.integers(2, 7))), int(rng.integers(8, 20))
    modes, noise = rng.integers(3, size=(k, dims))[truth], rng.integers(3, size=(len(truth), dims))
    return pd.DataFrame(np.array(list("abc"))[np.where(rng.random(noise.shape) < 0.3, noise, modes)]), truth


def generate_arcs(rng: np.random.Generator) -> LabelledData:
    row_count, seed = int(rng.integers(200, 2000)), int(rng.integers(1000))
    if rng.random() < 0.5:
        return make_moons(row_count, noise=rng.uniform(0.04, 0.11), random_state=seed)
    return make_circles(row_count, noise=rng.uniform(0.03, 0.07), factor=0.5, random_state=seed)


def generate_bands(rng: np.random.Generator) -> LabelledData:
    truth = _draw_labels(rng, int(rng.integers(2, 6)), 20)
    x = rng.uniform(0, 6, len(truth))
    return np.column_stack([x, np.sin(x) + 1.6 * truth + rng.normal(0, 0.13, len(truth))]), truth


def generate_small_groups(rng: np.random.Generator) -> LabelledData:
    truth = np.repeat(np.arange(k := int(rng.integers(22, 55))), rng.integers(6, 12) + rng.integers(0, 8, k))
    dims = int(rng.choice([2, 3, 6, 12]))
    min_distance = rng.uniform(6, 9) + np.sqrt(dims)
    return _draw_centres(rng, k, dims, min_distance)[truth] + rng.normal(size=(len(truth), dims)), truth


# A generator's position is part of its seed.
GENERATORS: dict[str, Callable[[np.random.Generator], LabelledData]] = {
    "round_2d": generate_round_2d,
    "uneven": generate_uneven,
    "stretched": generate_stretched,
    "overlapping": generate_overlapping,
    "skewed": generate_skewed,
    "mixed": generate_mixed,
    "categorical": generate_categorical,
    "arcs": generate_arcs,
    "bands": generate_bands,
    "many": generate_many_groups,
    "small": generate_small_groups,
}


def generate_datasets(seeds: range) -> dict[str, LabelledData]:
    return {
        f"{kind} {seed}": generate_data(np.random.default_rng([seed, index]))
        for index, (kind, generate_data) in enumerate(GENERATORS.items())
        for seed in seeds
    }
