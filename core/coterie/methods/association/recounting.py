"""Counting given rules in new baskets, and the items that they suggest for each basket."""

from collections.abc import Sequence

import numpy as np

from coterie.arrays import Ints
from coterie.methods.association.baskets import Baskets

type Itemset = Ints
"""Indices of items. -1 is an item that no basket holds."""


class BasketBitsets:
    """For each item that is asked for, one bit for each basket."""

    def __init__(self, baskets: Baskets) -> None:
        self._baskets = baskets
        self._by_item: dict[int, np.ndarray] = {}

    def intersect_items(self, items: Itemset) -> np.ndarray:
        for item in set(items) - self._by_item.keys():
            mask = np.zeros(-(-len(self._baskets) // 64) * 64, bool)
            mask[self._baskets.find_baskets([item]) if item >= 0 else []] = True
            self._by_item[item] = np.packbits(mask).view(np.uint64)
        return np.bitwise_and.reduce([self._by_item[item] for item in items])


def count_rules(baskets: Baskets, antecedents: Sequence[Itemset], consequents: Sequence[Itemset]) -> Ints:
    """Return, for each rule, how many baskets hold both of its sides, its left and its right."""
    bitsets, counts = BasketBitsets(baskets), np.zeros((len(antecedents), 3), np.int64)
    for row, sides in enumerate(zip(antecedents, consequents, strict=True)):
        left, right = map(bitsets.intersect_items, sides)
        counts[row] = np.bitwise_count([left & right, left, right]).sum(axis=1)
    return counts


def find_firing_rules(
    baskets: Baskets,
    antecedents: Sequence[Itemset],
    consequents: Sequence[Itemset],
    labels: Sequence[str],
    top: int,
) -> tuple[Ints, Ints]:
    """Return pairs of a basket and a rule whose left side it holds, and not its right.

    Each basket gets its first `top` rules that have different `labels`.
    """
    bitsets, counts = BasketBitsets(baskets), np.zeros(len(baskets), np.int32)
    offered: dict[str, np.ndarray] = {}
    matches = [np.zeros(0, np.int64)]
    for left, right, label in zip(antecedents, consequents, labels, strict=True):
        previous = offered.get(label, bitsets.intersect_items(right))
        fired = bitsets.intersect_items(left) & ~previous
        offered[label] = previous | fired
        indices = np.flatnonzero(np.unpackbits(fired.view(np.uint8)))
        matches.append(indices[counts[indices] < top])
        counts[matches[-1]] += 1
    basket_indices = np.concatenate(matches)
    order = np.argsort(basket_indices, kind="stable")
    return basket_indices[order], np.repeat(np.arange(len(labels)), list(map(len, matches[1:])))[order]
