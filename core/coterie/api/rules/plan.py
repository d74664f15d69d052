"""From a rules step to its tasks: one slow search at a support floor, and a filter for each slider move."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from coterie.api.plans.baskets import plan_baskets
from coterie.api.rules.segments import build_segments, find_segment
from coterie.engine.declarations import SEED, Range, Settings, resolve_settings
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.messages import InputError
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.mining import (
    MAX_LENGTH,
    Itemsets,
    compute_min_count,
    explore_itemsets,
    mine_itemsets,
)
from coterie.methods.association.options import DEFAULT_MAX_LENGTH, RULE_PARAMS, THRESHOLDS, VERDICTS
from coterie.methods.association.rules import RuleSet, generate_rules
from coterie.methods.association.segments import add_cluster_items, select_cluster_baskets
from coterie.methods.association.significance import find_significant_rules
from coterie.methods.association.thresholds import compute_threshold_ranges
from coterie.methods.association.verdicts import Verdicts, classify_rules

MINING_ACTIVITY = "Finding the items that go together"


@dataclass(frozen=True)
class RulePlan:
    runner: Runner
    baskets: Task[Baskets]
    settings: Settings
    """Checked, with None for whatever the data decide."""
    consequents: list[int] | None

    @property
    def max_length(self) -> int | None:
        length = self.settings["max_length"]
        return None if length is None else min(length or MAX_LENGTH, MAX_LENGTH)

    @cached_property
    def floor_itemsets(self) -> Task[Itemsets]:
        return Task(explore_itemsets, self.baskets, self.max_length, self.settings["seed"]).mark_slow(
            MINING_ACTIVITY
        )

    @cached_property
    def ranges(self) -> dict[str, Range]:
        rules = Task(find_significant_rules, self.floor_itemsets, self.consequents)
        verdicts = Task(classify_rules, rules, self.floor_itemsets, self.baskets)
        return self.runner.get(
            Task(compute_threshold_ranges, rules, verdicts, self.floor_itemsets, self.baskets)
        )

    @property
    def uses_suggested_thresholds(self) -> bool:
        return all(self.settings[param.name] is None for param in THRESHOLDS)

    @cached_property
    def thresholds(self) -> dict[str, float]:
        """All from the data if none is given. Otherwise those that are absent filter nothing out."""
        if self.uses_suggested_thresholds:
            return {name: interval.suggested for name, interval in self.ranges.items()} | {"min_lift": 0}
        thresholds = {param.name: self.settings[param.name] or 0 for param in THRESHOLDS}
        if self.settings["min_support"] is None:
            thresholds["min_support"] = self.ranges["min_support"].low
        return thresholds

    @cached_property
    def min_count(self) -> int:
        return compute_min_count(self.thresholds["min_support"], len(self.runner.get(self.baskets)))

    @cached_property
    def itemsets(self) -> Task[Itemsets]:
        """The floor's itemsets if they cover the request, so that no threshold changes what is chance."""
        if self.settings["min_support"] is None:
            return self.floor_itemsets
        prune, max_length = self.settings["prune"], self.max_length or DEFAULT_MAX_LENGTH
        if prune or self.runner.is_cached(self.floor_itemsets):
            at_floor = self.runner.get(self.floor_itemsets)
            if prune and self.max_length is None:
                max_length = at_floor.max_length
            if at_floor.min_count <= self.min_count and at_floor.max_length == max_length:
                return self.floor_itemsets
        return Task(mine_itemsets, self.baskets, self.min_count, max_length, self.settings["seed"]).mark_slow(
            MINING_ACTIVITY
        )

    @cached_property
    def rules(self) -> Task[RuleSet]:
        """All pruned rules at the floor, or else only the unpruned rules that pass the thresholds."""
        if self.settings["prune"]:
            return Task(find_significant_rules, self.itemsets, self.consequents)
        confidence, lift = self.thresholds["min_confidence"], self.thresholds["min_lift"]
        return Task(generate_rules, self.itemsets, self.min_count, confidence, lift, self.consequents)

    @property
    def verdicts(self) -> Task[Verdicts]:
        return Task(classify_rules, self.rules, self.itemsets, self.baskets)


def plan_rules(runner: Runner, step: Step) -> RulePlan:
    chosen = dict(step.with_settings(clusters=None).settings)
    cluster, tags = chosen.pop("within", None), chosen.pop("tags", {})
    settings = resolve_settings((*RULE_PARAMS, SEED), chosen, "Finding rules")
    if not isinstance(tags, Mapping) or any(tag not in VERDICTS for tag in tags.values()):
        raise InputError(f"tags must give each rule one of {', '.join(VERDICTS)}.", "bad-setting")
    baskets, consequent_names = plan_baskets(step.primary_input), settings["consequent"]
    segments = build_segments(runner, step)
    if cluster is not None:
        baskets = Task(select_cluster_baskets, baskets, segments, find_segment(segments, cluster))
    elif segments:
        cluster_items, baskets = (
            segments.build_item_names(runner.get(baskets)),
            Task(add_cluster_items, baskets, segments),
        )
        consequent_names = consequent_names or [
            name for name in cluster_items if name in runner.get(baskets).index_by_name
        ]
    consequents = (
        [runner.get(baskets).get_item_index(name) for name in consequent_names] if consequent_names else None
    )
    return RulePlan(runner, baskets, settings, consequents)
