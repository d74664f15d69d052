"""Frequent itemset mining under a work budget. A result is complete for the support and length it states."""

import gc
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coterie.arrays import Bools, Ints
from coterie.engine.tasks import report_progress
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.eclat import (
    COUNT,
    HOLDOUT_COUNT,
    ITEM,
    LENGTH,
    PARENT,
    VISIT_COST,
    run_eclat,
)
from coterie.methods.association.options import DEFAULT_MAX_LENGTH


@dataclass(frozen=True)
class Budget:
    itemsets: int
    work: int
    """In intersected bitset words. Counting work rather than seconds keeps results repeatable."""


EXPLICIT_BUDGET = Budget(3_000_000, 8 * 10**9)
"""For a support that the user set."""
EXPLORATION_BUDGET = Budget(400_000, 10**9)
"""For finding the lowest support that the sliders offer."""
# No budget holds the 2^n subsets of a longer itemset.
MAX_LENGTH = 32
# Hardly any rule with fewer baskets than this is statistically significant.
LOWEST_MIN_COUNT = 5
MIN_COUNT_GROWTH = 1.25
# If the minimum support would exceed this, the default maximum length is reduced instead.
HIGHEST_MIN_SUPPORT = 0.05
HOLDOUT_DIVISOR = 3
MIN_COMMON_SHARE, MAX_EXPLORED_PAIRS = 0.5, 50_000


@dataclass(frozen=True, eq=False)
class Itemsets:
    tree: Ints
    """One row per itemset; the `eclat` module names the columns."""
    basket_count: int
    holdout_size: int
    min_count: int
    """The tree has every itemset in at least this many baskets, up to `max_length` items."""
    max_length: int
    is_truncated: bool = False
    """Whether the budget was exhausted before the requested support or length."""

    @property
    def counts(self) -> Ints:
        return self.tree[:, COUNT]

    @property
    def holdout_counts(self) -> Ints:
        return self.tree[:, HOLDOUT_COUNT]

    @property
    def lengths(self) -> Ints:
        return self.tree[:, LENGTH]

    def get_items(self, node: int) -> list[int]:
        """Return the node's items, the most frequent first."""
        items = []
        while node >= 0:
            items.append(int(self.tree[node, ITEM]))
            node = self.tree[node, PARENT]
        return items

    def build_item_matrix(self, nodes: Ints) -> Ints:
        """Return a row of items for each of `nodes`, padded with -1."""
        items = np.empty((len(nodes), int(self.lengths[nodes].max(initial=1))), np.int64)
        for column in range(items.shape[1]):
            items[:, column] = np.where(nodes < 0, -1, self.tree[nodes, ITEM])
            nodes = np.where(nodes < 0, -1, self.tree[nodes, PARENT])
        return items

    def build_frozensets(self, nodes: Ints, labels: Sequence[Any]) -> np.ndarray:
        """Return the nodes' sets of labels, built level by level as the parent's set plus one item."""
        parents, lengths = self.tree[:, PARENT], self.lengths
        needed = np.zeros(len(self.tree), bool)
        needed[nodes] = True
        levels = []
        for length in range(int(lengths[nodes].max(initial=1)), 1, -1):
            levels.append(np.flatnonzero(needed & (lengths == length)))
            needed[parents[levels[-1]]] = True
        sets = np.empty(len(self.tree), object)
        singleton_count = int(np.count_nonzero(lengths == 1))
        sets[:singleton_count] = [frozenset([label]) for label in labels[:singleton_count]]
        # The garbage collector would traverse the new sets repeatedly, which is slower than building them.
        was_gc_enabled = gc.isenabled()
        gc.disable()
        try:
            for level in reversed(levels):
                sets[level] = sets[parents[level]] | sets[self.tree[level, ITEM]]
        finally:
            if was_gc_enabled:
                gc.enable()
        return sets[nodes]


def compute_min_count(support: float, basket_count: int) -> int:
    """Return the lowest count whose share is at least `support`. The product alone has rounding error."""
    count = max(1, math.floor(support * basket_count) - 1)
    while count / basket_count < support:
        count += 1
    return count


def select_holdout(baskets: Baskets, seed: int) -> Bools:
    """Return the holdout mask: the latest third of dated baskets, else a random third."""
    order = np.random.default_rng(seed).permutation(len(baskets))
    if baskets.times is not None:
        order = order[np.argsort(baskets.times[order], kind="stable")]
    is_holdout = np.zeros(len(baskets), bool)
    is_holdout[order[len(order) - len(order) // HOLDOUT_DIVISOR :]] = True
    return is_holdout


def mine_itemsets(
    baskets: Baskets, min_count: int, max_length: int, seed: int, budget: Budget = EXPLICIT_BUDGET
) -> Itemsets:
    """Mine itemsets. Over `budget`, reduce the length first, and only then raise the support."""
    search = _BudgetedSearch(baskets, select_holdout(baskets, seed), budget)
    if itemsets := search.try_mining(min_count, max_length):
        return itemsets
    best = search.mine_lowest_support(min_count, min(2, max_length)) or search.mine_singletons(min_count)
    while best.max_length + 1 < max_length and (
        longer := search.try_mining(best.min_count, best.max_length + 1)
    ):
        best = longer
    return replace(best, is_truncated=True)


def explore_itemsets(baskets: Baskets, max_length: int | None, seed: int) -> Itemsets:
    """Mine at the lowest support within `EXPLORATION_BUDGET`. `max_length` is None for the default."""
    search = _BudgetedSearch(baskets, select_holdout(baskets, seed), EXPLORATION_BUDGET)
    lowest_count = min(LOWEST_MIN_COUNT, math.ceil(len(baskets) / 10))
    if max_length != 1 and (pairs := _explore_long_baskets(search, lowest_count)):
        return pairs
    if max_length is None:
        highest_count = max(lowest_count, math.ceil(HIGHEST_MIN_SUPPORT * len(baskets)))
        max_length = next(
            (n for n in range(DEFAULT_MAX_LENGTH, 2, -1) if search.try_mining(highest_count, n)), 2
        )
    return search.mine_lowest_support(lowest_count, max_length) or mine_itemsets(
        baskets, lowest_count, max_length, seed, EXPLORATION_BUDGET
    )


def _explore_long_baskets(search: _BudgetedSearch, min_count: int) -> Itemsets | None:
    """Return the most frequent pairs, where no support lets the exploration's budget count them all.

    In a wide table of numbers every item is frequent, so a higher support saves no work.
    """
    baskets = search.baskets
    is_common = baskets.counts >= max(min_count, baskets.counts[0] * MIN_COMMON_SHARE)
    lengths = np.diff(np.append(0, np.cumsum(is_common[baskets.items]))[baskets.basket_starts]).astype(float)
    if VISIT_COST * (lengths * (lengths - 1) / 2).sum() <= search.work:
        return None
    search = replace(search, budget=EXPLICIT_BUDGET)
    if not (pairs := search.mine_lowest_support(min_count, 2)):
        return None
    counts = np.sort(pairs.counts[pairs.lengths == 2])
    if len(counts) <= MAX_EXPLORED_PAIRS:
        return pairs
    return search.try_mining(min(int(counts[-MAX_EXPLORED_PAIRS - 1]) + 1, int(counts[-1])), 2)


@dataclass
class _BudgetedSearch:
    baskets: Baskets
    is_holdout: Bools
    budget: Budget
    attempt_count: int = 0

    @property
    def work(self) -> int:
        # Pairs are always worth a few passes over the baskets, however many there are.
        return self.budget.work + 100 * len(self.baskets.items)

    def try_mining(self, min_count: int, max_length: int) -> Itemsets | None:
        report_progress(1 - 0.8**self.attempt_count)
        self.attempt_count += 1
        baskets = self.baskets
        frequent_count = int(np.count_nonzero(baskets.counts >= min_count))
        tree = np.empty((frequent_count + self.budget.itemsets, 7), np.int32)
        index_arrays = (baskets.basket_starts, baskets.items, baskets.item_starts, baskets.basket_indices)
        size = run_eclat(
            *index_arrays, self.is_holdout, frequent_count, min_count, max_length, tree, self.work
        )
        if size < 0:
            return None
        return Itemsets(tree[:size].copy(), len(baskets), int(self.is_holdout.sum()), min_count, max_length)

    def mine_singletons(self, min_count: int) -> Itemsets:
        itemsets = self.try_mining(min_count, 1)
        assert itemsets is not None
        return itemsets

    def mine_lowest_support(self, min_count: int, max_length: int) -> Itemsets | None:
        """Mine at the lowest count from `min_count` up that fits the budget, or return None."""
        if itemsets := self.try_mining(min_count, max_length):
            return itemsets
        highest_count = int(self.baskets.counts[:2].min())
        candidates = []
        while min_count < highest_count:
            candidates.append(min_count := min(highest_count, math.ceil(min_count * MIN_COUNT_GROWTH)))
        best = None
        while candidates:
            middle = len(candidates) // 2
            itemsets = self.try_mining(candidates[middle], max_length)
            best, candidates = (
                (itemsets, candidates[:middle]) if itemsets else (best, candidates[middle + 1 :])
            )
        return best if best and (best.lengths > 1).any() else None
