"""Pruning redundant, mirrored and statistically insignificant rules.

After Webb's "Discovering significant patterns" and "Layered critical values": each antecedent item must
raise confidence by Fisher's exact test, at a significance level divided among all possible rules.
"""

import math

import numpy as np
from numba import njit
from scipy.special import gammaln

from coterie.arrays import Bools, Floats, Ints
from coterie.methods.association.eclat import COUNT, LENGTH, find_subset_node, read_items
from coterie.methods.association.mining import MAX_LENGTH, Itemsets
from coterie.methods.association.rules import RuleSet, build_consequent_mask, build_rule_set

SIGNIFICANCE_LEVEL = 0.05
"""The family-wise error rate: the probability that independent items give any rule."""


def compute_log_factorials(size: int) -> Floats:
    return gammaln(np.arange(size + 1) + 1.0)


def compute_log_corrections(item_count: int) -> Floats:
    """Return the log of the p-value multiplier by rule length: the rule count over its share of the level.

    Pairs get half of the level, triples a quarter and so on, so the maximum length changes no verdict.
    """
    rule_counts = [
        math.comb(item_count, length) * (length if length > 2 else 1) for length in range(MAX_LENGTH + 1)
    ]
    return np.array([math.log(max(1, count)) + (n - 1) * math.log(2) for n, count in enumerate(rule_counts)])


def find_significant_rules(itemsets: Itemsets, consequents: list[int] | None) -> RuleSet:
    """Return each itemset's most confident significant rule, if any, by ascending p-value."""
    allowed = build_consequent_mask(itemsets, consequents)
    nodes, log_p = np.empty((len(itemsets.tree), 3), np.int32), np.empty(len(itemsets.tree))
    logs = (compute_log_factorials(itemsets.basket_count), compute_log_corrections(len(allowed)))
    rule_count = _prune_rules(itemsets.tree, itemsets.basket_count, allowed, *logs, nodes, log_p)
    order = np.argsort(log_p[:rule_count], kind="stable")
    return build_rule_set(itemsets, nodes[order], itemsets.max_length, log_p[order])


def flag_insignificant_rules(rules: RuleSet, itemsets: Itemsets) -> Bools:
    """Return which unpruned rules fail the corrected test. All baskets selected them, so no holdout can."""
    if rules.log_p is not None:
        return np.zeros(len(rules), bool)
    corrections = compute_log_corrections(int(np.count_nonzero(itemsets.lengths == 1)))
    lengths = itemsets.lengths[rules.nodes[:, 0]]
    return compute_log_p_values(rules.counts, rules.basket_count) + corrections[lengths] > math.log(
        SIGNIFICANCE_LEVEL
    )


def compute_log_p_values(counts: Ints, basket_count: int) -> Floats:
    """Return the uncorrected log p-value for each row of (joint, antecedent, consequent) counts."""
    return _compute_log_tails(
        np.ascontiguousarray(counts, np.int64), basket_count, compute_log_factorials(basket_count)
    )


@njit(cache=True, nogil=True)
def _compute_log_tails(counts: Ints, basket_count: int, logs: Floats) -> Floats:
    log_tails = np.empty(len(counts))
    for row in range(len(counts)):
        log_tails[row] = _compute_log_tail(counts[row, 0], counts[row, 1], counts[row, 2], basket_count, logs)
    return log_tails


@njit(cache=True, nogil=True)
def _compute_log_tail(joint: int, left: int, right: int, size: int, logs: Floats) -> float:
    """Compute a one-sided Fisher test in logs, to avoid underflow. Return 0 unless lift exceeds 1."""
    if joint * size <= left * right:
        return 0.0
    neither = size - left - right + joint
    log_first_term = logs[left] + logs[size - left] + logs[right] + logs[size - right] - logs[size]
    log_first_term -= logs[joint] + logs[left - joint] + logs[right - joint] + logs[neither]
    term = total = 1.0
    for excess in range(min(left, right) - joint):
        term *= (
            (left - joint - excess)
            * (right - joint - excess)
            / ((joint + excess + 1) * (neither + excess + 1))
        )
        total += term
        if term < 1e-12 * total:
            break
    return log_first_term + math.log(total)


@njit(cache=True, nogil=True)
def _get_subset_count(tree: Ints, items: Ints, length: int, mask: int, basket_count: int) -> int:
    return tree[find_subset_node(tree, items, length, mask), COUNT] if mask else basket_count


@njit(cache=True, nogil=True)
def _prune_rules(
    tree: Ints,
    basket_count: int,
    allowed: Bools,
    logs: Floats,
    corrections: Floats,
    nodes: Ints,
    log_p: Floats,
) -> int:
    items, counts_without = np.empty(MAX_LENGTH, np.int64), np.empty(MAX_LENGTH, np.int64)
    rule_count, level = 0, math.log(SIGNIFICANCE_LEVEL)
    for node in range(len(tree)):
        if tree[node, LENGTH] < 2:
            continue
        length, joint = read_items(tree, node, items), tree[node, COUNT]
        full_mask, best_left = (1 << length) - 1, basket_count + 1
        for index in range(length):
            counts_without[index] = _get_subset_count(
                tree, items, length, full_mask ^ 1 << index, basket_count
            )
        for index in range(length - 1, -1, -1):
            left, left_mask = counts_without[index], full_mask ^ 1 << index
            if left >= best_left or not allowed[items[index]]:
                continue
            max_log_p = -np.inf
            for other in range(length):
                if other != index and max_log_p <= level:
                    context_count = _get_subset_count(
                        tree, items, length, left_mask ^ 1 << other, basket_count
                    )
                    max_log_p = max(
                        max_log_p,
                        _compute_log_tail(joint, left, counts_without[other], context_count, logs)
                        + corrections[length],
                    )
            # Its confidence must also exceed every shorter rule's, down to the consequent's base rate.
            submask, is_productive = left_mask, max_log_p <= level
            while is_productive and submask:
                submask = (submask - 1) & left_mask
                hits = _get_subset_count(tree, items, length, submask | 1 << index, basket_count)
                is_productive = (
                    joint * _get_subset_count(tree, items, length, submask, basket_count) > hits * left
                )
            if is_productive:
                nodes[rule_count, 0], nodes[rule_count, 2] = node, items[index]
                nodes[rule_count, 1] = find_subset_node(tree, items, length, left_mask)
                log_p[rule_count], best_left = max_log_p, left
        rule_count += best_left <= basket_count
    return rule_count
