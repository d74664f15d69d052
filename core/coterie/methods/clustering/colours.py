"""Palette indices for clusters, chosen so that a slider step recolours only what changed."""

import numpy as np

from coterie.arrays import Ints
from coterie.kernels.hierarchy import Hierarchy

PALETTE_SIZE = 20


def inherit_colours(coarse: Ints, colours: Ints, fine: Ints, count: int, weights: Ints) -> Ints:
    """Return colours for `fine`: the largest overlaps with `coarse` inherit, the rest are new."""
    pairs = fine.astype(np.intp) * len(colours) + coarse
    overlap = np.bincount(pairs, weights, count * len(colours)).reshape(count, -1).astype(np.float64)
    inherited = np.full(count, -1)
    for _ in range(min(count, len(colours))):
        new, old = np.unravel_index(overlap.argmax(), overlap.shape)
        inherited[new] = colours[old]
        overlap[new], overlap[:, old] = -1, -1
    inherited[inherited < 0] = np.setdiff1d(np.arange(count), inherited)[: np.count_nonzero(inherited < 0)]
    return inherited


def rank_representatives(hierarchy: Hierarchy) -> Ints:
    """Rank each point by the size of the largest cluster that it represents anywhere in the tree."""
    ranks = np.empty(len(hierarchy.order), np.int32)
    ranks[np.argsort(-hierarchy.lost_at, kind="stable")] = np.arange(len(ranks))
    return ranks


def colour_by_rank(ranks: Ints) -> Ints:
    """Return a fixed colour for each rank below PALETTE_SIZE, and unused colours for the other ranks."""
    colours = ranks.astype(np.int64)
    minor = np.argsort(ranks)[np.count_nonzero(ranks < PALETTE_SIZE) :]
    colours[minor] = np.setdiff1d(np.arange(len(ranks)), ranks[ranks < PALETTE_SIZE])[: len(minor)]
    return colours


def colour_by_split_order(hierarchy: Hierarchy, starts: Ints) -> Ints:
    """Return colours top-down: the larger child of a split inherits its colour, the smaller is new."""
    split_at = np.concatenate([[len(hierarchy.order)], hierarchy.merge_after[starts[1:] - 1]])
    return np.argsort(np.argsort(-split_at))
