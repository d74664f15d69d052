"""Item pair statistics, counted directly from the baskets and independent of the thresholds."""

import math

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.significance import SIGNIFICANCE_LEVEL, compute_log_p_values


def find_associated_items(baskets: Baskets, item: int) -> pd.DataFrame:
    """Return the items that are positively associated with `item`, by ascending p-value."""
    joint_counts, basket_count, item_count = (
        baskets.count_cooccurrences(item),
        len(baskets),
        baskets.counts[item],
    )
    joint_counts[item] = 0
    log_p = compute_log_p_values(
        np.column_stack([joint_counts, np.full(len(joint_counts), item_count), baskets.counts]), basket_count
    )
    order = np.argsort(log_p, kind="stable")[
        : np.count_nonzero(joint_counts * basket_count > item_count * baskets.counts)
    ]
    return pd.DataFrame(
        {
            "item": [baskets.labels[other] for other in order],
            "count": joint_counts[order],
            "confidence": joint_counts[order] / item_count,
            "usual": baskets.counts[order] / basket_count,
            "lift": joint_counts[order] * basket_count / (item_count * baskets.counts[order]),
            "beyond chance": log_p[order] <= math.log(SIGNIFICANCE_LEVEL / len(joint_counts)),
        }
    )


def compute_pair_lifts(baskets: Baskets, items: list[int]) -> tuple[Ints, Floats]:
    """Return the co-occurrence count and the lift of each pair of `items`."""
    indicators = baskets.to_matrix()[:, items].astype(np.int64)
    joint_counts = (indicators.T @ indicators).toarray()
    lifts = joint_counts * len(baskets) / np.outer(joint_counts.diagonal(), joint_counts.diagonal())
    np.fill_diagonal(lifts, np.nan)
    return joint_counts, lifts
