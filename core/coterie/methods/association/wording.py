"""Formatting rules as text, and the notices about the search."""

from collections.abc import Mapping

import numpy as np

from coterie.arrays import Ints
from coterie.engine.declarations import Settings
from coterie.messages import Notice, format_count, format_list, format_number, format_percent
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.mining import MAX_LENGTH, Itemsets
from coterie.methods.association.options import FORMS
from coterie.methods.association.rules import MAX_RULES, RuleSet

ARROW = " => "


def format_itemsets(nodes: Ints, itemsets: Itemsets, baskets: Baskets, separator: str) -> list[str]:
    """Return each node's items in alphabetical order, so that the text does not depend on other data."""
    distinct, inverse = np.unique(nodes, return_inverse=True)
    texts = [separator.join(sorted(names)) for names in itemsets.build_frozensets(distinct, baskets.names)]
    return [texts[index] for index in inverse.tolist()]


def format_rules(rules: RuleSet, itemsets: Itemsets, baskets: Baskets) -> list[str]:
    """Return texts such as "flour + sugar => eggs", which are also the keys of the user's tags."""
    left, right = (format_itemsets(rules.nodes[:, side], itemsets, baskets, " + ") for side in (1, 2))
    return list(map(ARROW.join, zip(left, right, strict=True)))


def describe_rules(rules: RuleSet, itemsets: Itemsets, baskets: Baskets) -> tuple[list[str], list[str]]:
    """Return each rule's short text, and its sentence."""
    noun, size = baskets.noun, rules.basket_count
    antecedents, consequents = (
        format_itemsets(rules.nodes[:, side], itemsets, baskets, " and ") for side in (1, 2)
    )
    sentences = [
        f"Of {format_count(left, noun)} with {antecedent}, {joint:,} ({format_percent(joint / left)}) also "
        f"{'has' if joint == 1 else 'have'} {consequent}, against {format_percent(right / size)} of all "
        f"{noun}s."
        for antecedent, consequent, joint, left, right in zip(
            antecedents, consequents, *rules.counts.T.tolist(), strict=True
        )
    ]
    return format_rules(rules, itemsets, baskets), sentences


def find_rule_indices(
    texts: list[str], rules: RuleSet, itemsets: Itemsets, baskets: Baskets
) -> dict[str, int]:
    """Return the index in `rules` of each of `texts` that occurs there."""
    if not texts:
        return {}
    joined = "\n".join(texts)
    is_mentioned = np.array([name in joined for name in baskets.names])
    # Formatting every rule is slow, so only those whose items all occur in `texts` are formatted.
    candidates = np.flatnonzero(
        np.append(is_mentioned, True)[itemsets.build_item_matrix(rules.nodes[:, 0])].all(axis=1)
    )
    index_by_text = dict(
        zip(format_rules(rules.take(candidates), itemsets, baskets), candidates.tolist(), strict=True)
    )
    return {text: index_by_text[text] for text in texts if text in index_by_text}


def build_form_notice(form: Settings, noun: str = "basket") -> Notice:
    text = f"The table is read as {FORMS[form['form']].lower()}"
    if form["form"] == "orders":
        items = form["category"] or form["item"]
        text += f": {noun}s are told apart by {format_list(form['basket'])}, and items by {items}"
    elif form["form"] == "lists":
        text += f", {form['item']}"
    elif form["form"] == "table":
        text += f": each category is an item, and each number is cut into up to {form['ranges']} ranges"
    return Notice(f"{text}.", "basket-form")


def list_search_notices(rules: RuleSet, itemsets: Itemsets, baskets: Baskets, min_count: int) -> list[Notice]:
    complete_count = itemsets.min_count if rules.log_p is not None else max(min_count, itemsets.min_count)
    length = (
        "any length"
        if itemsets.max_length == MAX_LENGTH
        else f"up to {format_count(itemsets.max_length, 'item')}"
    )
    coverage = (
        f"complete for itemsets of {length} in at least {format_count(complete_count, baskets.noun)} "
        f"(support {format_number(complete_count / itemsets.basket_count)})"
    )
    notices = [Notice(f"The search is {coverage}.", "complete-for")]
    if itemsets.is_truncated:
        text = f"There are too many itemsets to list, so the search stopped early. It is {coverage}."
        notices = [Notice(f"{text} A higher support reaches further.", "work-budget")]
    if rules.max_length < itemsets.max_length:
        notices.append(
            Notice(
                f"Over {MAX_RULES:,} rules pass, so the list is complete only for rules of up to "
                f"{format_count(rules.max_length, 'item')}. Higher thresholds reach further.",
                "rule-budget",
            )
        )
    if rules.log_p is not None:
        notices.append(
            Notice(
                "Rules that mirror another, add nothing to a shorter one or could be chance are dropped, "
                f"which leaves {len(rules):,} before the thresholds.",
                "pruned",
            )
        )
    return notices


def build_threshold_notice(thresholds: Mapping[str, float], hidden_count: int) -> Notice:
    text = (
        f"The thresholds come from the data: support {thresholds['min_support']:g} and confidence "
        f"{thresholds['min_confidence']:g}"
    )
    suffix = f" keep the best rules. Lower ones show up to {hidden_count:,} more." if hidden_count else "."
    return Notice(text + suffix, "thresholds")


def explain_empty_result(
    rules: RuleSet, itemsets: Itemsets, baskets: Baskets, min_count: int, is_explicit: bool
) -> Notice:
    """Return the reason that no rule is shown. `is_explicit` says whether the user set the support."""
    noun, top_count = baskets.noun, int(baskets.counts[0])
    if is_explicit and min_count > top_count:
        return Notice(
            f"No item is that common. The highest support is {format_number(top_count / len(baskets))}: "
            f"{baskets.names[0]}, in {format_count(top_count, noun)}.",
            "support-too-high",
        )
    if len(rules):
        best = [
            format_number(float(measure.max())) for measure in (rules.support, rules.confidence, rules.lift)
        ]
        return Notice(
            f"None passes every threshold. The best support of a rule is {best[0]}, "
            f"confidence {best[1]} and lift {best[2]}.",
            "thresholds-too-high",
        )
    if min(itemsets.max_length, rules.max_length) < 2:
        return Notice("Only single items were counted, and a rule needs two.", "no-pairs")
    if not (itemsets.counts[itemsets.lengths > 1] >= min_count).any():
        return Notice(
            f"No two items share {format_count(max(min_count, itemsets.min_count), noun)} or more.",
            "no-pairs",
        )
    if rules.log_p is None:
        return Notice("None reaches that confidence and lift.", "thresholds-too-high")
    return Notice(
        f"Chance could explain every pattern in this many {noun}s. Turn pruning off to see them anyway.",
        "only-chance",
    )
