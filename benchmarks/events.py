"""Events in readings over time: speed against STUMPY, growth, false alarms, and labelled events caught."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.metrics import roc_auc_score

import coterie
from benchmarks.generated_readings import NOISE_KINDS, SAMPLINGS, generate_clean_readings
from benchmarks.harness import (
    Rows,
    build_comparison_row,
    build_cost_row,
    format_score_rows,
    measure_in_subprocess,
    measure_time,
    require_data_directory,
)

DAILY_READINGS = 288
FIRST_SEED, REPEAT_COUNT = 3000, 5
"""The limits were chosen on lower seeds."""


def generate_faulty_readings(count: int) -> tuple[pd.DataFrame, slice]:
    """Return readings five minutes apart, and the rows of the one day that runs backwards."""
    table = generate_clean_readings("gaussian", 0, (300, count))
    fault = slice(count // 2, count // 2 + DAILY_READINGS)
    table.iloc[fault, 1] = table["value"].to_numpy()[fault][::-1]
    return table, fault


def measure_stumpy(data_directory: Path | None) -> Rows:
    """Time Coterie's whole call, and STUMPY's matrix profile when it is told the period. Both are warm."""
    import stumpy

    table, fault = generate_faulty_readings(100_000)
    stumpy.stump(table["value"].to_numpy()[:2000], DAILY_READINGS)
    coterie.anomalies(table[:2000])
    seconds, scores = measure_time(lambda: coterie.anomalies(table).scores)
    peer_seconds, profile = measure_time(lambda: stumpy.stump(table["value"].to_numpy(), DAILY_READINGS).P_)
    peaks = scores.argmax(), profile.argmax() + DAILY_READINGS // 2
    outcomes = (
        "finds" if abs(peak - (fault.start + fault.stop) / 2) <= DAILY_READINGS else "misses"
        for peak in peaks
    )
    note = "Coterie {} the planted day, and STUMPY {} it".format(*outcomes)
    yield build_comparison_row("events in 100,000 readings", seconds, "STUMPY", peer_seconds, note=note)


def measure_growth(data_directory: Path | None) -> Rows:
    for count in (10_000, 100_000, 1_000_000):

        def count_events(count: int = count) -> int:
            return len(coterie.anomalies(generate_faulty_readings(count)[0]).events)

        seconds, megabytes, event_count = measure_in_subprocess(count_events)
        yield build_cost_row(f"{count:,} readings", seconds, megabytes, f"{event_count} found, 1 planted")


def measure_false_alarms(data_directory: Path | None) -> Rows:
    """Count the clean series that get any event, or that are not recognised as readings."""
    seeds = range(FIRST_SEED, FIRST_SEED + REPEAT_COUNT * len(SAMPLINGS))
    counts = {}
    for kind in NOISE_KINDS:
        results = (coterie.anomalies(generate_clean_readings(kind, seed)) for seed in seeds)
        outcomes = [(1, len(result.events) > 0, not result.time_axis) for result in results]
        counts[kind] = np.sum(outcomes, axis=0)
    table = pd.DataFrame(counts, ["Series", "With an event", "Not recognised"]).T
    yield from format_score_rows(pd.concat([table, table.sum().to_frame("All").T]), "Clean series", ".0f")


def compute_event_recall(window_ids: np.ndarray, scores: np.ndarray) -> float:
    """Return the share of the n labelled windows that hold one of the n highest peaks, 2% of rows apart."""
    remaining, radius, peaks = scores.copy(), len(scores) // 50, []
    for _ in range(window_ids.max()):
        peaks.append(peak := int(remaining.argmax()))
        remaining[max(peak - radius, 0) : peak + radius + 1] = -np.inf
    return np.count_nonzero(np.unique(window_ids[peaks])) / window_ids.max()


def measure_quality(data_directory: Path | None) -> Rows:
    """Score NAB by event recall and SKAB by ROC AUC, and count what the default cut lists."""
    rows = {}
    for path in sorted(require_data_directory(data_directory).glob("timeseries_anomaly/*")):
        table = pd.read_csv(path)
        labels = table.pop("label").to_numpy()
        result, (window_ids, window_count) = coterie.anomalies(table), ndimage.label(labels)
        is_nab = path.name.startswith("nab_")
        rows[path.name.split(".")[0]] = {
            "Score": compute_event_recall(window_ids, result.scores)
            if is_nab
            else roc_auc_score(labels, result.scores),
            "Labelled": window_count,
            "Caught": np.count_nonzero(np.unique(window_ids[result.flagged])),
            "Listed": len(result.events),
            "Listed in a window": np.count_nonzero(labels[result.events["position"]]),
        }
    scores = pd.DataFrame(rows).T
    totals = scores.groupby(scores.index.str.split("_").str[0].str.upper()).agg(
        {name: "mean" if name == "Score" else "sum" for name in scores}
    )
    yield from format_score_rows(pd.concat([scores, totals]), "Series", ".3g")


CASES = {
    "stumpy": measure_stumpy,
    "growth": measure_growth,
    "false_alarms": measure_false_alarms,
    "quality": measure_quality,
}
