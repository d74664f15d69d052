"""Initial thresholds: low enough to keep the best rules, and high enough to keep the list short."""

import math

import numpy as np

from coterie.engine.declarations import Range
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.mining import Itemsets
from coterie.methods.association.rules import RuleSet
from coterie.methods.association.verdicts import Verdicts

TARGET_RULE_COUNT = 200
MIN_TOP_RULES = 10
# Above this count, the support rises even if that hides some of the top `MIN_TOP_RULES`.
MAX_SHOWN_RULES = 500


def compute_threshold_ranges(
    rules: RuleSet, verdicts: Verdicts, itemsets: Itemsets, baskets: Baskets
) -> dict[str, Range]:
    mined_support = itemsets.min_count / itemsets.basket_count
    lowest = _round_value_down(mined_support, above=(itemsets.min_count - 1) / itemsets.basket_count)
    support, confidence = lowest, 0.0
    if len(rules) > TARGET_RULE_COUNT:
        best = rules.take(np.argsort(verdicts.ranks, kind="stable")[:TARGET_RULE_COUNT])
        for top_count in range(TARGET_RULE_COUNT, MIN_TOP_RULES - 1, -5):
            support = max(lowest, _round_value_down(float(best.support[:top_count].min())))
            confidence = math.floor(100 * best.confidence[:top_count].min() - 1e-9) / 100
            if np.count_nonzero(rules.compute_threshold_mask(support, confidence, 0)) <= TARGET_RULE_COUNT:
                break
        if (
            len(shown := np.sort(rules.support[rules.compute_threshold_mask(support, confidence, 0)]))
            > MAX_SHOWN_RULES
        ):
            support = _round_value_down(
                shown[-TARGET_RULE_COUNT], above=support if shown[-TARGET_RULE_COUNT] > support else 0
            )
    highest = rules.support.max() if len(rules) else baskets.counts[0] / itemsets.basket_count
    return {
        "min_support": Range(lowest, max(support, _round_value_down(float(highest))), support),
        "min_confidence": Range(0, 1, max(0, confidence)),
        "min_lift": Range(1, max(2, _round_value_down(float(rules.lift.max(initial=2)))), 1),
    }


def _round_value_down(value: float, above: float = 0) -> float:
    """Round down to two significant digits, or as many more as keep the result greater than `above`."""
    for digits in range(1, 15):
        decimals = digits - math.floor(math.log10(value))
        if above < (rounded := math.floor(value * 10**decimals) / 10**decimals) <= value:
            return float(rounded)
    return float(value)
