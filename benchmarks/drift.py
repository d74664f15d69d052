"""The false positive rate of drift detection, and how often it attributes a small shift correctly."""

from pathlib import Path

import numpy as np
import pandas as pd

import coterie
from benchmarks.harness import Rows, require_data_directory

SPLIT_COUNT, ROW_COUNT = 10, 2000


def read_tables(data_directory: Path | None) -> dict[str, pd.DataFrame]:
    tables = (
        coterie.read(path) for path in sorted(require_data_directory(data_directory).glob("cluster/*.csv.gz"))
    )
    return {table.name: table.frame for table in tables}


def count_verdicts(data_directory: Path | None) -> Rows:
    alarms, detections = [], []
    for table in read_tables(data_directory).values():
        for seed in range(SPLIT_COUNT):
            shuffled = table.sample(min(len(table), 2 * ROW_COUNT), random_state=seed)
            reference, current = shuffled[::2], shuffled[1::2].copy()
            result = coterie.cluster(reference, "kmeans", k=4, max_k=4)
            alarms.append(bool(result.apply(current).drift.reasons))
            if len(current) == ROW_COUNT and (numbers := result._features.state["numbers"]):
                column = numbers[np.random.default_rng(seed).integers(len(numbers))]
                current = current.rename(columns=str)
                current[column] = current[column] + current[column].std() / 2
                columns = result.apply(current).drift.columns
                detections.append(columns.index[columns["drifted"]].tolist() == [column])
    for outcome, outcomes in (
        ("told to refit, with no shift", alarms),
        ("the shifted column alone named", detections),
    ):
        yield {"Outcome": outcome, "Times": f"{sum(outcomes)} in {len(outcomes)}"}


CASES = {"verdicts": count_verdicts}
