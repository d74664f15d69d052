"""A merge tree stored in leaf order, so that any cut is one cumulative sum, with no recursion."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from coterie.arrays import Floats, Ints, State


@dataclass(frozen=True)
class Hierarchy:
    """A merge tree in which every cluster at every cut is a contiguous range of `order`.

    A cluster's first point is its representative. That point is first at every lower cut too, and at higher
    ones until its cluster merges into a larger one.
    """

    order: Ints
    merge_after: Ints
    """The index of the merge that joins each point of `order` to the next."""
    heights: Floats
    """By merge, ascending."""
    lost_at: Ints
    """For each point, the row count of the largest cluster that it represents."""

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Build a hierarchy from a fitted state that holds `vars(hierarchy)`."""
        return cls(**{field.name: state[field.name] for field in fields(cls)})

    def count_merges_up_to(self, height: float) -> int:
        return int(np.searchsorted(self.heights, height, side="right"))

    def cut_tree(self, n_merges: int) -> tuple[Ints, Ints]:
        """Return each point's cluster after `n_merges` merges, and each cluster's offset in `order`."""
        is_start = np.concatenate([[True], self.merge_after >= n_merges])
        labels = np.empty(len(self.order), np.int32)
        labels[self.order] = np.cumsum(is_start, dtype=np.int32) - 1
        return labels, np.flatnonzero(is_start)


def build_hierarchy(ends: Ints, heights: Floats, counts: Ints) -> Hierarchy:
    """Build a hierarchy from merges in ascending order, each given by one point of either cluster."""
    from coterie.kernels.union_find import order_leaves

    order, merge_after, lost_at = (np.empty(len(counts) - short, np.int64) for short in (0, 1, 0))
    order_leaves(ends.astype(np.int64), counts.astype(np.int64), order, merge_after, lost_at)
    return Hierarchy(order, merge_after, heights, lost_at)
