"""NDCG@10 of each recommender with its defaults, over random splits that hold out 20% of interactions."""

from functools import partial
from pathlib import Path

import numpy as np

import coterie
from benchmarks.harness import Rows, format_quantity, measure_time, require_data_directory
from coterie.methods.recommendation.base import get_recommenders

SEED_COUNT = 3
DATASETS = {
    "MovieLens small (GroupLens), every rating an interaction": "ratings/movielens_small.csv.gz",
    "Online Retail (Chen, UCI), by customer": "basket/online_retail_full.csv.gz",
    "Groceries (Hahsler and others), by basket": "basket/groceries.csv.gz",
}


def measure_quality(data_directory: Path | None) -> Rows:
    for title, name in DATASETS.items():
        table, row = coterie.read(require_data_directory(data_directory) / name), {"Data": title}
        for method in get_recommenders():
            seconds, result = measure_time(partial(coterie.recommend, table, method))
            splits = [
                type(result)(result._runner, result._step.with_settings(seed=seed))
                for seed in range(SEED_COUNT)
            ]
            row[f"`{method}`"] = (
                f"{np.mean([split.scores['ndcg'][0] for split in splits]):.3f}, {format_quantity(seconds)}"
            )
        yield row


CASES = {"quality": measure_quality}
