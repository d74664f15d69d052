"""Bundles: itemsets in which every pair is associated, and which overlap no higher-ranked bundle."""

from itertools import combinations

import numpy as np
import pandas as pd

from coterie.arrays import Ints
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.mining import Itemsets

MIN_VARIANT_OVERLAP = 2
"""A set with this many items of an earlier bundle is only a variant of it."""


def find_bundles(
    itemsets: Itemsets, baskets: Baskets, pairs: Ints, min_count: int, max_bundles: int
) -> pd.DataFrame:
    """Return up to `max_bundles` bundles that each occur in at least `min_count` baskets.

    `pairs` are the nodes of the associated two-item sets. Bundles are ranked by the number of items sold
    together in excess of the expectation under independence.
    """
    item_count = len(baskets.labels)
    nodes = np.flatnonzero((itemsets.lengths > 1) & (itemsets.counts >= min_count))
    items, is_clique = itemsets.build_item_matrix(nodes), np.ones(len(nodes), bool)
    edge_keys = itemsets.build_item_matrix(pairs).reshape(len(pairs), 2) @ np.array([item_count, 1])
    for first, second in combinations(items.T, 2):
        is_clique &= (second < 0) | np.isin(first * item_count + second, edge_keys)
    nodes, items = nodes[is_clique], items[is_clique]
    counts = itemsets.counts[nodes].astype(np.int64)
    expected = itemsets.basket_count * np.append(baskets.counts / itemsets.basket_count, 1)[items].prod(
        axis=1
    )
    selected: dict[int, set[int]] = {}
    for index in np.argsort((expected - counts) * itemsets.lengths[nodes], kind="stable"):
        if len(selected) >= max_bundles:
            break
        bundle = set(items[index].tolist()) - {-1}
        if all(len(bundle & earlier) < MIN_VARIANT_OVERLAP for earlier in selected.values()):
            selected[index] = bundle
    indices = list(selected)
    names = [tuple(baskets.labels[item] for item in sorted(bundle)) for bundle in selected.values()]
    return pd.DataFrame(
        {
            "items": pd.Series(names, dtype=object),
            "count": counts[indices],
            "support": counts[indices] / itemsets.basket_count,
            "expected": expected[indices],
        }
    )
