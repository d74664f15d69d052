"""Rules X => Y as nodes of the itemset tree, their measures, and every rule that passes the thresholds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from coterie.arrays import Bools, Floats, Ints
from coterie.methods.association.eclat import COUNT, find_subset_node, read_items
from coterie.methods.association.mining import MAX_LENGTH, Itemsets

MAX_RULES = 3_000_000


@dataclass(frozen=True, eq=False)
class RuleSet:
    """Each measure is one division of integers, so a rule exactly at a threshold equals it."""

    nodes: Ints
    """One row per rule: the nodes of its itemset, its antecedent and its consequent."""
    counts: Ints
    """The basket count of each of those three nodes."""
    basket_count: int
    max_length: int
    """Longer rules were not searched for."""
    log_p: Floats | None = None
    """The log p-value after multiple-testing correction. None unless the rules were pruned."""

    def __len__(self) -> int:
        return len(self.nodes)

    def take(self, selection: Ints | Bools | slice) -> Self:
        log_p = None if self.log_p is None else self.log_p[selection]
        return replace(self, nodes=self.nodes[selection], counts=self.counts[selection], log_p=log_p)

    @property
    def count(self) -> Ints:
        return self.counts[:, 0]

    @cached_property
    def support(self) -> Floats:
        return self.count / self.basket_count

    @cached_property
    def confidence(self) -> Floats:
        return self.count / self.counts[:, 1]

    @property
    def base_rate(self) -> Floats:
        return self.counts[:, 2] / self.basket_count

    @cached_property
    def lift(self) -> Floats:
        return self.count * self.basket_count / (self.counts[:, 1] * self.counts[:, 2])

    @property
    def leverage(self) -> Floats:
        return (self.count * self.basket_count - self.counts[:, 1] * self.counts[:, 2]) / self.basket_count**2

    @property
    def conviction(self) -> Floats:
        joint, antecedent, consequent = self.counts.T
        misses = self.basket_count * (antecedent - joint)
        return np.divide(
            antecedent * (self.basket_count - consequent),
            misses,
            out=np.full(len(self), np.inf),
            where=misses > 0,
        )

    def compute_threshold_mask(self, support: float, confidence: float, lift: float) -> Bools:
        return (self.support >= support) & (self.confidence >= confidence) & (self.lift >= lift)


def build_rule_set(itemsets: Itemsets, nodes: Ints, max_length: int, log_p: Floats | None = None) -> RuleSet:
    return RuleSet(nodes, itemsets.counts[nodes].astype(np.int64), itemsets.basket_count, max_length, log_p)


def build_consequent_mask(itemsets: Itemsets, consequents: list[int] | None) -> Bools:
    """Return whether each frequent item may be in a consequent."""
    items = np.arange(np.count_nonzero(itemsets.lengths == 1))
    return np.ones(len(items), bool) if consequents is None else np.isin(items, consequents)


def generate_rules(
    itemsets: Itemsets, min_count: int, confidence: float, lift: float, consequents: list[int] | None
) -> RuleSet:
    """Return the rules by descending leverage. Above `MAX_RULES`, drop the longest lengths."""
    nodes = np.empty((MAX_RULES, 3), np.int32)
    rule_count, max_length, allowed = 0, itemsets.max_length, build_consequent_mask(itemsets, consequents)
    for length in range(2, int(itemsets.lengths.max(initial=0)) + 1):
        itemset_nodes = np.flatnonzero((itemsets.lengths == length) & (itemsets.counts >= min_count))
        if (
            new_count := _enumerate_rules(
                itemsets.tree, itemset_nodes, confidence, allowed, nodes, rule_count
            )
        ) < 0:
            max_length = length - 1
            break
        rule_count = new_count
    rules = build_rule_set(itemsets, nodes[:rule_count], max_length)
    rules = rules.take(rules.lift >= lift)
    return rules.take(np.lexsort((-rules.confidence, -rules.leverage)))


@njit(cache=True, nogil=True)
def _enumerate_rules(
    tree: Ints, itemset_nodes: Ints, confidence: float, allowed: Bools, rule_nodes: Ints, rule_count: int
) -> int:
    """Append each itemset's rules to `rule_nodes`, and return the new count, or -1 if it is full.

    Moving an item to the consequent never raises confidence, so only passing consequents are extended.
    """
    items = np.empty(MAX_LENGTH, np.int64)
    stack = np.empty((MAX_LENGTH * MAX_LENGTH, 2), np.int64)
    for node in itemset_nodes:
        length = read_items(tree, node, items)
        full_mask = (1 << length) - 1
        stack[0, 0], stack[0, 1], stack_size = 0, 0, 1
        while stack_size:
            stack_size -= 1
            parent_mask, start = stack[stack_size, 0], stack[stack_size, 1]
            for index in range(start, length):
                consequent_mask = parent_mask | 1 << index
                if consequent_mask == full_mask or not allowed[items[index]]:
                    continue
                antecedent = find_subset_node(tree, items, length, full_mask ^ consequent_mask)
                if tree[node, COUNT] / tree[antecedent, COUNT] >= confidence:
                    if rule_count == len(rule_nodes):
                        return -1
                    rule_nodes[rule_count, 0], rule_nodes[rule_count, 1] = node, antecedent
                    rule_nodes[rule_count, 2] = find_subset_node(tree, items, length, consequent_mask)
                    stack[stack_size, 0], stack[stack_size, 1] = consequent_mask, index + 1
                    rule_count, stack_size = rule_count + 1, stack_size + 1
    return rule_count
