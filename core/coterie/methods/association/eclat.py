"""Zaki's Eclat on bitsets, restricted to the baskets of each itemset's rarest item to keep them short.

Itemsets form a prefix tree. Node i is item i alone; a child adds one more frequent item, and siblings are
contiguous and sorted by item.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from coterie.arrays import Bools, Ints

PARENT, ITEM, COUNT, HOLDOUT_COUNT, LENGTH, FIRST_CHILD, CHILD_COUNT = range(7)
# The bitsets of one search may take this many words: 512 MB.
MAX_WORDS = 2**26
# One 64-bit counter counts all baskets in its low half and the held-out ones in its high half.
_HALF_BITS = 32
_LOW_MASK = 2**_HALF_BITS - 1
# The cost of testing one itemset and of visiting one basket's item, in intersected words.
_CANDIDATE_COST, VISIT_COST = 8, 4


def _count_bits(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


_popcount: Any = intrinsic(_count_bits)


@njit(cache=True, nogil=True, inline="always")
def _append_node(tree: Ints, node: int, parent: int, item: int, count: int, holdout_count: int) -> None:
    tree[node, PARENT], tree[node, ITEM], tree[node, COUNT], tree[node, HOLDOUT_COUNT] = (
        parent,
        item,
        count,
        holdout_count,
    )
    tree[node, LENGTH], tree[node, FIRST_CHILD], tree[node, CHILD_COUNT] = 1, 0, 0
    if parent >= 0:
        tree[node, LENGTH] += tree[parent, LENGTH]
        tree[parent, FIRST_CHILD] = node - tree[parent, CHILD_COUNT]
        tree[parent, CHILD_COUNT] += 1


@njit(cache=True, nogil=True)
def run_eclat(
    basket_starts: Ints,
    items: Ints,
    item_starts: Ints,
    basket_indices: Ints,
    is_holdout: Bools,
    frequent_count: int,
    min_count: int,
    max_length: int,
    tree: Ints,
    work_budget: int,
) -> int:
    """Fill `tree` and return its node count, or -1 as soon as it is full or `work_budget` is spent."""
    size = frequent_count
    counters = np.zeros(frequent_count, np.int64)
    row_by_item = np.zeros(frequent_count, np.int64)
    partners = np.empty(frequent_count, np.int64)
    for item in range(frequent_count):
        item_baskets = basket_indices[item_starts[item] : item_starts[item + 1]]
        holdout_count = partner_count = visits = 0
        for basket in item_baskets:
            holdout_count += is_holdout[basket]
            increment, cursor = 1 + (np.int64(is_holdout[basket]) << _HALF_BITS), basket_starts[basket]
            while max_length > 1 and items[cursor] < item:
                other = items[cursor]
                counters[other] += increment
                if counters[other] & _LOW_MASK == min_count:
                    partners[partner_count] = other
                    partner_count += 1
                cursor += 1
            visits += cursor - basket_starts[basket]
        _append_node(tree, item, -1, item, len(item_baskets), holdout_count)
        work_budget -= VISIT_COST * visits
        word_count = (len(item_baskets) + 63) // 64
        should_extend = max_length > 2 and partner_count > 1
        if (
            work_budget < 0
            or size + partner_count > len(tree)
            or (should_extend and partner_count * word_count > MAX_WORDS // 2)
        ):
            return -1
        sorted_partners = np.sort(partners[:partner_count])
        for other in sorted_partners:
            _append_node(tree, size, item, other, counters[other] & _LOW_MASK, counters[other] >> _HALF_BITS)
            size += 1
        # Row 0 takes the items that are no partners, row 1 marks the held-out baskets.
        bitsets = np.zeros((2 + 2 * partner_count if should_extend else 0, word_count), np.uint64)
        for index in range(partner_count):
            row_by_item[sorted_partners[index]] = 2 + index
        if should_extend or 0 < visits < item:
            for index, basket in enumerate(item_baskets):
                word, bit, cursor = index >> 6, np.uint64(1) << np.uint64(index & 63), basket_starts[basket]
                if should_extend and is_holdout[basket]:
                    bitsets[1, word] |= bit
                while items[cursor] < item:
                    counters[items[cursor]] = 0
                    if should_extend:
                        bitsets[row_by_item[items[cursor]], word] |= bit
                    cursor += 1
        elif visits:
            counters[:item] = 0
        for other in sorted_partners:
            row_by_item[other] = 0
        if should_extend:
            size, work_budget = _extend_depth_first(
                tree, size, item, bitsets, min_count, max_length, work_budget
            )
            if size < 0:
                return -1
    return size


@njit(cache=True, nogil=True)
def _extend_depth_first(
    tree: Ints, size: int, root: int, bitsets: Any, min_count: int, max_length: int, work_budget: int
) -> tuple[int, int]:
    """Search depth first below `root`, whose children's bitsets start at row 2. Each level pushes its own."""
    word_count = bitsets.shape[1]
    parent, base, index = root, 2, 1
    while True:
        first, sibling_count = tree[parent, FIRST_CHILD], tree[parent, CHILD_COUNT]
        if index >= sibling_count:
            if parent == root:
                return size, work_budget
            grandparent = tree[parent, PARENT]
            parent, base, index = (
                grandparent,
                base - tree[grandparent, CHILD_COUNT],
                parent - tree[grandparent, FIRST_CHILD] + 1,
            )
            continue
        node, top = first + index, base + sibling_count
        work_budget -= index * (word_count + _CANDIDATE_COST)
        if work_budget < 0 or (top + index) * word_count > MAX_WORDS:
            return -1, work_budget
        if top + index > len(bitsets):
            grown = np.empty((2 * (top + index), word_count), np.uint64)
            for row in range(top):
                for word in range(word_count):
                    grown[row, word] = bitsets[row, word]
            bitsets = grown
        node_row = base + index
        for sibling in range(index):
            count = 0
            for word in range(word_count):
                count += _popcount(bitsets[node_row, word] & bitsets[base + sibling, word])
            if count >= min_count:
                if size == len(tree):
                    return -1, work_budget
                holdout_count, new_row = 0, top + tree[node, CHILD_COUNT]
                for word in range(word_count):
                    intersection = bitsets[node_row, word] & bitsets[base + sibling, word]
                    bitsets[new_row, word] = intersection
                    holdout_count += _popcount(intersection & bitsets[1, word])
                _append_node(tree, size, node, tree[first + sibling, ITEM], count, holdout_count)
                size += 1
        if tree[node, CHILD_COUNT] > 1 and tree[node, LENGTH] + 1 < max_length:
            parent, base, index = node, top, 1
        else:
            index += 1


@njit(cache=True, nogil=True)
def read_items(tree: Ints, node: int, items: Ints) -> int:
    """Write the node's items to `items`, rarest first, and return their count."""
    length = tree[node, LENGTH]
    for index in range(length - 1, -1, -1):
        items[index] = tree[node, ITEM]
        node = tree[node, PARENT]
    return length


@njit(cache=True, nogil=True)
def find_subset_node(tree: Ints, items: Ints, length: int, mask: int) -> int:
    """Return the node of the subset of `items` that the bits of `mask` select, or -1 if it is empty."""
    node = -1
    for index in range(length):
        if mask >> index & 1:
            if node < 0:
                node = items[index]
                continue
            low = tree[node, FIRST_CHILD]
            high = low + tree[node, CHILD_COUNT] - 1
            while low < high:
                middle = (low + high) // 2
                if tree[middle, ITEM] < items[index]:
                    low = middle + 1
                else:
                    high = middle
            node = low
    return node
