"""Measures of agreement between labellings."""

from collections.abc import Sequence

import numpy as np

from coterie.arrays import Floats, Ints


def build_contingency_table(first: Ints, second: Ints) -> Floats:
    """Count the rows for each pair of labels. Noise is a label like any other, and comes first."""
    row_labels, column_labels = first.astype(np.intp) + 1, second.astype(np.intp) + 1
    width = column_labels.max() + 1
    return (
        np.bincount(row_labels * width + column_labels, minlength=(row_labels.max() + 1) * width).reshape(
            -1, width
        )
        * 1.0
    )


def compute_adjusted_rand(table: Floats) -> float:
    """Compute the adjusted Rand index (Hubert and Arabie 1985): 1 for equal groups, 0 for chance."""
    joint_pairs, first, second, total_pairs = (
        np.asarray(_count_pairs(part).sum()) for part in (table, table.sum(1), table.sum(0), table.sum())
    )
    return float(_adjust_for_chance(joint_pairs, first, second, total_pairs))


def compute_mutual_information(table: Floats) -> float:
    """Compute the mutual information, normalised by the two labellings' mean entropy."""
    first, second = compute_entropy(table.sum(1)), compute_entropy(table.sum(0))
    return 2 * (first + second - compute_entropy(table.ravel())) / (first + second) if first + second else 1.0


def compute_entropy(counts: Floats | Ints) -> float:
    """Compute the entropy of `counts`, in nats."""
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def compute_pairwise_rand(labellings: Sequence[Ints]) -> Floats:
    """Compute the adjusted Rand index of every two labellings of a few rows."""
    codes = np.array([np.unique(labels, return_inverse=True)[1] for labels in labellings])
    starts = np.concatenate([[0], np.cumsum(codes.max(axis=1) + 1)])
    stacked, joint_pairs = codes + starts[:-1, None], np.zeros((len(codes), len(codes)))
    for index, own_codes in enumerate(codes):
        # The contingency tables with all labellings up to this one, stacked along their rows.
        width = starts[index + 1] - starts[index]
        cells = np.bincount(
            (stacked[: index + 1] * width + own_codes).ravel(), minlength=starts[index + 1] * width
        )
        pairs = np.add.reduceat(cells * (cells - 1), starts[: index + 1] * width) / 2
        joint_pairs[index, : index + 1] = joint_pairs[: index + 1, index] = pairs
    self_pairs = np.diag(joint_pairs)
    return _adjust_for_chance(
        joint_pairs, self_pairs[:, None], self_pairs, _count_pairs(np.float64(codes.shape[1]))
    )


def _count_pairs(counts: Floats | np.floating) -> Floats:
    return np.asarray(counts * (counts - 1) / 2)


def _adjust_for_chance(joint_pairs: Floats, first: Floats, second: Floats, total_pairs: Floats) -> Floats:
    expected = first * second / total_pairs
    max_excess = (first + second) / 2 - expected
    return np.where(max_excess > 0, (joint_pairs - expected) / np.where(max_excess > 0, max_excess, 1), 1.0)
