"""Clustering and naming 100,000 short texts on eight planted topics."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks.harness import Rows, build_cost_row, format_quantity, measure_in_subprocess, measure_time


def measure_scaling(data_directory: Path | None) -> Rows:
    def cluster_texts() -> str:
        # Of each text's 20 words, 6 come from its topic's 500 and the rest from 30,000 that all share.
        rng = np.random.default_rng(0)
        truth, ranks = rng.integers(8, size=100_000), rng.zipf(1.2, (100_000, 20))
        ranks[:, :6], ranks[:, 6:] = ranks[:, :6] % 500 + 500 * truth[:, None], ranks[:, 6:] % 30_000 + 4000
        table = pd.DataFrame({"text": [" ".join(f"w{rank}" for rank in line) for line in ranks.tolist()]})
        result = coterie.cluster(table, "kmeans", k=8, max_k=9)
        score, _ = adjusted_rand_score(truth, result.labels), result.cards
        recut = coterie.cluster(table, "kmeans", k=9, max_k=9)
        seconds, _ = measure_time(lambda: recut.names, cold_cache=False)
        return f"ARI {score:.2f}; names at another k take {format_quantity(seconds)}"

    yield build_cost_row(
        "100,000 texts of 20 words: generated, prepared, clustered and described",
        *measure_in_subprocess(cluster_texts),
    )


CASES = {"scale": measure_scaling}
