"""Groups of new texts that the fitted texts have hardly anything like."""

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.kernels.communities import find_communities
from coterie.kernels.landmarks import MAX_LANDMARKS
from coterie.methods.topics.communities import build_graph, find_most_similar, find_text_neighbours

RESOLUTION = 2.0
MIN_TEXTS, NEIGHBOUR_COUNT = 10, 8
MIN_ODDS_RATIO = 5
"""A group is novel if its texts' neighbours are new texts at this many times the odds of the two files'
sizes."""


def find_novel_groups(fitted: Floats, vectors: Floats) -> Ints:
    """Return a group number for each of the new unit `vectors`, from the largest, or -1 if it is not
    novel."""
    distinct, inverse = np.unique(vectors, axis=0, return_inverse=True)
    if len(distinct) < MIN_TEXTS:
        return np.full(len(vectors), -1)
    sample = distinct[np.random.default_rng(0).permutation(len(distinct))[:MAX_LANDMARKS]]
    labels = find_communities(build_graph(find_text_neighbours(sample)), RESOLUTION, 0)
    # The first neighbour is the text itself, or its copy among the fitted ones.
    neighbours = find_most_similar(np.vstack([fitted, sample]), sample, NEIGHBOUR_COUNT + 1)[:, 1:]
    sizes = np.bincount(labels)
    new_counts = np.bincount(labels, (neighbours >= len(fitted)).sum(axis=1))
    odds = new_counts / (NEIGHBOUR_COUNT * sizes - new_counts + 1)
    novel = np.flatnonzero(
        (sizes >= MIN_TEXTS) & (odds >= max(1, MIN_ODDS_RATIO * len(sample) / len(fitted)))
    )
    numbers = np.full(len(sizes), -1)
    numbers[novel[np.argsort(-sizes[novel], kind="stable")]] = np.arange(len(novel))
    return numbers[labels[find_most_similar(sample, distinct, 1)[:, 0]]][inverse]
