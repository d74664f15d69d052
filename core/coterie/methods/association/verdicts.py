"""Classifying rules as actionable, trivial or inexplicable, after Berry and Linoff, each with a reason."""

import math
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Ints
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.mining import Itemsets
from coterie.methods.association.options import VERDICTS
from coterie.methods.association.rules import RuleSet
from coterie.methods.association.significance import (
    SIGNIFICANCE_LEVEL,
    compute_log_p_values,
    flag_insignificant_rules,
)

TRIVIAL_CONFIDENCE = 0.95
MIN_LIFT = 1.1
# Below this many baskets, a confidence is uncertain by a fifth of itself or more.
MIN_BASKET_COUNT = 25
_CHARGE_PATTERN = re.compile(
    r"\b(postage|shipping|carriage|freight|(delivery|service) (fee|charge))$", re.IGNORECASE
)

REASONS = {
    "charge": ("trivial", "It involves a delivery or service charge, which nobody chooses."),
    "restates": ("trivial", "It restates itself: the two sides are named as variants of one thing."),
    "slight": ("trivial", "The left side makes the right side hardly more likely, if at all."),
    "thin": ("inexplicable", "Strong but thin: only {count:,} {noun}s show it."),
    "certain": ("trivial", "Near-certain, so it is probably known already or true by definition."),
    "chance": ("inexplicable", "Among this many possible rules, chance alone gives some as strong."),
    "fails": ("inexplicable", "Taken alone, {part} does not confirm it: {hits:,} times in {tries:,}."),
    "fails-rest": ("inexplicable", "It holds in {part}, but the others do not confirm it."),
    "holds": ("actionable", "It stands up in {part} too, holding {hits:,} times in {tries:,}."),
}
"""The verdict and message for each reason code, in order of precedence."""
_REASON_CODES = list(REASONS)


@dataclass(frozen=True, eq=False)
class Verdicts:
    reasons: Ints
    """By rule, an index into `REASONS`."""
    holdout_counts: Ints
    """The rule's three counts among the held-out baskets."""

    @property
    def ranks(self) -> Ints:
        """By rule, an index into `VERDICTS`."""
        return np.array([VERDICTS.index(verdict) for verdict, _ in REASONS.values()])[self.reasons]

    @property
    def is_associated(self) -> Bools:
        """By rule, whether its sides are significantly associated by choice, even if that is trivial."""
        return ~np.isin(self.reasons, [_REASON_CODES.index(code) for code in ("charge", "slight", "chance")])

    def format_reasons(self, rules: RuleSet, baskets: Baskets, indices: Ints) -> list[str]:
        noun = baskets.noun
        part = f"{'a random' if baskets.times is None else 'the latest'} third of the {noun}s"
        columns = (
            self.reasons[indices],
            rules.count[indices],
            self.holdout_counts[indices, 0],
            self.holdout_counts[indices, 1],
        )
        return [
            REASONS[_REASON_CODES[reason]][1].format(
                count=count, noun=noun, part=part, hits=hits, tries=tries
            )
            for reason, count, hits, tries in zip(*(column.tolist() for column in columns), strict=True)
        ]


def classify_rules(rules: RuleSet, itemsets: Itemsets, baskets: Baskets) -> Verdicts:
    holdout_counts = itemsets.holdout_counts[rules.nodes].astype(np.int64)
    left, right = (itemsets.build_item_matrix(rules.nodes[:, side]) for side in (1, 2))
    names = baskets.names[: np.count_nonzero(itemsets.lengths == 1)]
    # The values of an ordinary table share their column's words, which says nothing about them.
    uses_names = baskets.noun != "row"
    is_charge = np.array([*(uses_names and bool(_CHARGE_PATTERN.search(name)) for name in names), False])
    conditions = {
        "charge": is_charge[left].any(axis=1) | is_charge[right].any(axis=1),
        "restates": _flag_similar_names(left, right, names) & uses_names,
        "slight": rules.lift < MIN_LIFT,
        "thin": rules.count < MIN_BASKET_COUNT,
        "certain": rules.confidence >= TRIVIAL_CONFIDENCE,
        "chance": flag_insignificant_rules(rules, itemsets),
        "fails": compute_log_p_values(holdout_counts, itemsets.holdout_size) > math.log(SIGNIFICANCE_LEVEL),
        "fails-rest": compute_log_p_values(
            rules.counts - holdout_counts, rules.basket_count - itemsets.holdout_size
        )
        > math.log(SIGNIFICANCE_LEVEL),
    }
    reasons = np.select(
        list(conditions.values()),
        [_REASON_CODES.index(code) for code in conditions],
        _REASON_CODES.index("holds"),
    )
    return Verdicts(reasons, holdout_counts)


def _flag_similar_names(left: Ints, right: Ints, names: list[str]) -> Bools:
    """Return whether an antecedent item is named like a consequent item: "red tea cup", "blue tea cup"."""
    words = [set(re.findall(r"[^\W\d_]{2,}", name.casefold())) for name in names]
    word_counts = Counter(word for item_words in words for word in item_words)
    stop_words = {word for word, count in word_counts.items() if count > max(len(names) / 2, 4)}
    words = [*(item_words - stop_words for item_words in words), set()]

    def is_similar(first: int, second: int) -> bool:
        shared_count = len(words[first] & words[second])
        return shared_count >= 2 and 2 * shared_count >= min(len(words[first]), len(words[second]))

    mask = np.zeros(len(left), bool)
    if any(len(item_words) >= 2 for item_words in words):
        item_count = len(words)
        for left_items in left.T:
            for right_items in right.T:
                pairs, inverse = np.unique(
                    left_items % item_count * item_count + right_items % item_count, return_inverse=True
                )
                mask |= np.array([is_similar(*divmod(pair, item_count)) for pair in pairs.tolist()], bool)[
                    inverse
                ]
    return mask
