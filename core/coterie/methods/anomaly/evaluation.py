"""ROC and precision-recall curves of anomaly scores against known labels."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Floats
from coterie.diagnostics import Curves
from coterie.messages import InputError, format_percent

MAX_CURVE_POINTS = 600


@dataclass(frozen=True)
class Evaluation:
    auc: float
    """The area under the ROC curve."""
    average_precision: float
    roc: Curves
    precision_recall: Curves


def evaluate_scores(scores: Floats, is_anomaly: Bools) -> Evaluation:
    from sklearn.metrics import auc, precision_recall_curve, roc_curve

    if is_anomaly.all() or not is_anomaly.any():
        raise InputError(
            "The label must have both anomalies and normal rows, but it marks "
            f"{is_anomaly.sum():,} of {len(is_anomaly):,} as anomalies.",
            "one-class",
        )
    fpr, tpr, _ = roc_curve(is_anomaly, scores)
    precision, recall = (curve[::-1] for curve in precision_recall_curve(is_anomaly, scores)[:2])
    area, average_precision = float(auc(fpr, tpr)), float(np.diff(recall) @ precision[1:])
    roc_indices, recall_indices = _downsample_curve(fpr + tpr), _downsample_curve(recall)
    roc = Curves(
        f"ROC curve: area {area:.3f}",
        "The nearer to the top left the better. An area of 0.5 is chance, and 1 is perfect.",
        "Normal rows flagged, %",
        "Anomalies found, %",
        100 * fpr[roc_indices],
        {"This detector": 100 * tpr[roc_indices], "Chance": 100 * fpr[roc_indices]},
    )
    precision_recall = Curves(
        f"Precision and recall: average precision {average_precision:.3f}",
        "How many flags are right as the cut moves down. "
        f"Chance gets {format_percent(float(is_anomaly.mean()))} right.",
        "Anomalies found, %",
        "Flags that are right, %",
        100 * recall[recall_indices],
        {"This detector": 100 * precision[recall_indices]},
        y_marks={"chance": 100 * float(is_anomaly.mean())},
    )
    return Evaluation(area, average_precision, roc, precision_recall)


def _downsample_curve(sorted_values: Floats) -> np.ndarray:
    """Return the indices of at most MAX_CURVE_POINTS evenly spaced values of `sorted_values`."""
    return np.unique(np.searchsorted(sorted_values, np.linspace(0, sorted_values[-1], MAX_CURVE_POINTS)))
