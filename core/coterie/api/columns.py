"""The exported columns that a fitted result and an applied one have in common."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from coterie.arrays import Ints

CLUSTER = "cluster"
ANOMALY_SCORE, IS_ANOMALY, ANOMALY_REASON = "anomaly_score", "is_anomaly", "anomaly_reason"
INFERRED_LABEL, LABEL_CONFIDENCE = "inferred_label", "label_confidence"

DECIMALS = 4
"""The precision of exported confidences and misfits."""


def build_cluster_columns(labels: Ints, names: Sequence[str], level: str | None = None) -> dict[str, Any]:
    """Return the `cluster` and `cluster_name` columns, or those of `level`. The label -1 is named "Noise"."""
    column = f"{CLUSTER}_{level}" if level else CLUSTER
    return {column: labels, f"{column}_name": pd.array([*names, "Noise"], dtype="str").take(labels)}
