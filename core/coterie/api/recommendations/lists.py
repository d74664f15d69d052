"""A fitted recommender's lists as a table, with the reason for each item."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from coterie.api.columns import DECIMALS
from coterie.arrays import Floats, State
from coterie.io.limits import MAX_ROWS
from coterie.messages import InputError, format_percent
from coterie.methods.recommendation.base import Recommender
from coterie.methods.recommendation.ranking import explain_recommendations, rank_items

MAX_LIST_ROWS = 4 * MAX_ROWS


@dataclass(frozen=True)
class FittedRecommender:
    method: Recommender
    model: State
    labels: Sequence[Any]
    popularity: Floats
    """How many of the fitted users had each item."""
    user_count: int

    def build_lists(
        self, positives: csr_array, seen: csr_array, top: int, users: Sequence[str] = ()
    ) -> pd.DataFrame:
        if positives.shape[0] * top > MAX_LIST_ROWS:
            raise InputError(
                f"{top:,} items for each of {positives.shape[0]:,} is over {MAX_LIST_ROWS:,} rows. "
                "Ask for shorter lists.",
                "too-large",
            )
        items, scores = rank_items(self.method, self.model, positives, seen, self.popularity, top)
        rows, ranks = np.nonzero(items >= 0)
        causes = explain_recommendations(self.method, self.model, positives, items, scores)[rows, ranks]
        items, labels = items[rows, ranks], pd.Series(self.labels)
        # Each reason is formatted once. Its code is the cause's, or else the item's after those of all
        # causes.
        reason_codes, inverse = np.unique(
            np.where(causes >= 0, causes, len(labels) + items), return_inverse=True
        )
        reasons = [
            f"because you had {self.labels[code]}"
            if code < len(labels)
            else f"popular: {format_percent(self.popularity[code - len(labels)] / self.user_count)} had it"
            for code in reason_codes.tolist()
        ]
        columns = {
            "rank": ranks + 1,
            "item": labels.array.take(items),
            "score": scores[rows, ranks].astype(np.float64).round(DECIMALS),
            "because": labels.convert_dtypes().array.take(causes, allow_fill=True),
            "reason": pd.array(reasons, "str").take(inverse),
        }
        return pd.DataFrame(({"user": pd.array(users, "str").take(rows)} if users else {}) | columns)
