"""The result of `coterie.rules`."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.analysis_result import AnalysisResult
from coterie.api.plans.baskets import plan_basket_form
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.api.results import describe_unused_columns
from coterie.api.rules.plan import RulePlan
from coterie.arrays import Ints
from coterie.engine.declarations import Range
from coterie.engine.tasks import Task
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.methods.association import wording
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.bundles import find_bundles
from coterie.methods.association.extraction import rename_items
from coterie.methods.association.mining import MAX_LENGTH, Itemsets
from coterie.methods.association.options import VERDICTS
from coterie.methods.association.pairs import find_associated_items
from coterie.methods.association.rules import RuleSet

ANTECEDENT, CONSEQUENT = 1, 2
"""The columns of a rule set's `nodes` that hold each side. Column 0 holds the whole itemset."""


class Rules(AnalysisResult[RulePlan]):
    """Association rules, in one order everywhere: by verdict, then by the strength of the evidence."""

    _eager_attributes = ("_mined",)

    def __len__(self) -> int:
        return len(self._order)

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        scope = (
            f"in {format_count(len(self.baskets), self.baskets.noun)} of "
            f"{format_count(len(self.baskets.labels), 'item')}"
        )
        if not len(self):
            return f"No rules {scope}. {self._explain_absence()}"
        counts = format_list(f"{count:,} {verdict}" for verdict, count in self.tally.items() if count)
        return f"{format_count(len(self), 'rule')} {scope}: {counts}."

    @cached_property
    def baskets(self) -> Baskets:
        """The baskets that were mined."""
        baskets = self._runner.get(self._plan.baskets)
        if not (display_names := self._presentation.display_names):
            return baskets
        table = plan_table(get_table_step(self._step))
        labels = self._runner.get(Task(rename_items, table, self.form, display_names))
        return replace(baskets, labels=tuple(labels.get(label, label) for label in baskets.labels))

    @property
    def form(self) -> dict[str, Any]:
        """How the table was read as baskets, inferred settings included."""
        return dict(self._runner.get(plan_basket_form(self._step.primary_input)))

    @property
    def thresholds(self) -> dict[str, float]:
        """The minimum support, confidence and lift as used."""
        return dict(self._plan.thresholds)

    @property
    def ranges(self) -> dict[str, Range]:
        """The useful interval and the suggested value of each threshold."""
        return dict(self._plan.ranges)

    @property
    def tally(self) -> dict[str, int]:
        """The number of rules with each verdict."""
        counts = np.bincount(self._verdict_codes[self._order], minlength=len(VERDICTS))
        return dict(zip(VERDICTS, counts.tolist(), strict=True))

    @cached_property
    def itemsets(self) -> pd.DataFrame:
        """Every itemset that passes the support threshold: the shortest first, then the most frequent."""
        mined = self._mined
        nodes = np.flatnonzero(mined.counts >= self._plan.min_count)
        nodes = nodes[np.lexsort((-mined.counts[nodes], mined.lengths[nodes]))]
        counts, sets = (
            mined.counts[nodes].astype(np.int64),
            mined.build_frozensets(nodes, self.baskets.labels),
        )
        columns = {
            "support": counts / mined.basket_count,
            "itemsets": pd.Series(sets, dtype=object),
            "count": counts,
        }
        return pd.DataFrame(columns | {"length": mined.lengths[nodes].astype(np.int64)})

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Every rule that passes the thresholds, with mlxtend's columns and Coterie's verdict."""
        return self.top(len(self))

    def top(self, count: int = 10, verdict: str | None = None) -> pd.DataFrame:
        """Return the first `count` rows of `frame`, or the first with one `verdict`."""
        rows = np.arange(len(self))
        if verdict:
            rows = rows[np.take(VERDICTS, self._verdict_codes[self._order]) == verdict]
        rows = rows[:count]
        indices, rules = self._order[rows], self._passing_rules.take(rows)
        antecedents, consequents = (
            self._mined.build_frozensets(rules.nodes[:, side], self.baskets.labels)
            for side in (ANTECEDENT, CONSEQUENT)
        )
        reasons = self._runner.get(self._plan.verdicts).format_reasons(self._all_rules, self.baskets, indices)
        for row in np.flatnonzero(np.isin(indices, list(self._tags))):
            reasons[row] = "You tagged it so."
        texts, sentences = wording.describe_rules(rules, self._mined, self.baskets)
        columns = {
            "antecedents": antecedents,
            "consequents": consequents,
            "antecedent support": rules.counts[:, ANTECEDENT] / rules.basket_count,
            "consequent support": rules.base_rate,
            "support": rules.support,
            "confidence": rules.confidence,
            "lift": rules.lift,
            "leverage": rules.leverage,
            "conviction": rules.conviction,
            "count": rules.count,
            **({} if rules.log_p is None else {"p_value": np.exp(rules.log_p)}),
            "verdict": pd.array(np.take(VERDICTS, self._verdict_codes[indices]), "str"),
            "reason": pd.array(reasons, "str"),
            "rule": pd.array(texts, "str"),
            "sentence": pd.array(sentences, "str"),
        }
        return pd.DataFrame(columns, index=rows)

    def retag(self, row: int, verdict: str) -> Rules:
        """Return the same rules, with your own `verdict` on this row of `frame`."""
        [text], _ = wording.describe_rules(self._get_rule(row), self._mined, self.baskets)
        tags = {**self._step.settings.get("tags", {}), text: verdict}
        return Rules(self._runner, self._step.with_settings(tags=tags))._compute_eagerly()

    def goes_with(self, item: Any) -> pd.DataFrame:
        """Return the items that are likelier beside `item` than elsewhere, whatever the thresholds."""
        return find_associated_items(self.baskets, self.baskets.get_item_index(item))

    def bundles(self, count: int = 20) -> pd.DataFrame:
        """Return the best `count` sets of ``items`` in which every two form a rule."""
        itemsets = self._passing_rules.nodes[:, 0]
        is_deliberate = self._runner.get(self._plan.verdicts).is_associated[self._order]
        pairs = itemsets[is_deliberate & (self._mined.lengths[itemsets] == 2)]
        return find_bundles(self._mined, self.baskets, pairs, self._plan.min_count, count)

    def build_bundle_export(self, count: int = 20) -> ExportTable:
        """Return `bundles` with their items as text."""
        bundles = self.bundles(count)
        return build_export_table(
            bundles.assign(items=[" + ".join(map(str, items)) for items in bundles["items"]])
        )

    def baskets_behind(
        self, row: int, exceptions: bool = False, max_count: int | None = None
    ) -> pd.DataFrame:
        """List the baskets that support a rule.

        Parameters
        ----------
        row : int
            The rule's row in `frame`.
        exceptions : bool, default False
            List the baskets that hold its left side but not its right side instead.
        max_count : int, optional
            The most baskets to list.

        Returns
        -------
        DataFrame
            Each basket's id and its ``items``.
        """
        baskets = self.baskets
        with_all, with_left = (
            baskets.find_baskets(self._mined.get_items(node)) for node in self._get_rule(row).nodes[0, :2]
        )
        chosen = (np.setdiff1d(with_left, with_all) if exceptions else with_all)[:max_count].tolist()
        items = [[baskets.labels[item] for item in baskets.get_items(basket)] for basket in chosen]
        return pd.DataFrame({baskets.noun: list(map(baskets.get_basket_id, chosen)), "items": items})

    @property
    def complete_for(self) -> tuple[float, int | None]:
        """The support and the length (None: any) for which `itemsets` lacks nothing."""
        mined = self._mined
        is_covered = mined.min_count <= self._plan.min_count
        support = self._plan.thresholds["min_support"] if is_covered else mined.min_count / mined.basket_count
        return support, None if mined.max_length == MAX_LENGTH else mined.max_length

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        notices = [*super().notices, *([] if self.table.baskets else [wording.build_form_notice(self.form)])]
        if self.form["form"] in ("table", "flags"):
            notices += describe_unused_columns(self.table.unused_columns)
        notices += self.baskets.notices
        notices += wording.list_search_notices(
            self._all_rules, self._mined, self.baskets, self._plan.min_count
        )
        if self._plan.uses_suggested_thresholds:
            notices.append(
                wording.build_threshold_notice(self._plan.thresholds, len(self._all_rules) - len(self))
            )
        return (*notices, *([] if len(self) else [self._explain_absence()]))

    def build_export(self) -> ExportTable:
        """Return the table that `export` writes: `frame`, with each side as text."""
        sides = {
            name: pd.array(
                wording.format_itemsets(self._passing_rules.nodes[:, side], self._mined, self.baskets, " + "),
                "str",
            )
            for name, side in (("antecedents", ANTECEDENT), ("consequents", CONSEQUENT))
        }
        return build_export_table(self.frame.assign(**sides).drop(columns="rule"))

    @property
    def _saved_form(self) -> dict[str, Any]:
        return self.form

    @cached_property
    def _mined(self) -> Itemsets:
        return self._runner.get(self._plan.itemsets)

    @cached_property
    def _all_rules(self) -> RuleSet:
        return self._runner.get(self._plan.rules)

    @cached_property
    def _tags(self) -> dict[int, int]:
        """The code of each of the user's verdicts, by index among all rules."""
        tags = self._step.settings.get("tags", {})
        baskets = self._runner.get(self._plan.baskets)
        indices = wording.find_rule_indices(list(tags), self._all_rules, self._mined, baskets)
        return {index: VERDICTS.index(tags[text]) for text, index in indices.items()}

    @cached_property
    def _verdict_codes(self) -> Ints:
        codes = self._runner.get(self._plan.verdicts).ranks
        codes[list(self._tags)] = list(self._tags.values())
        return codes

    @cached_property
    def _order(self) -> Ints:
        """The indices among all rules of those that pass the thresholds, in the order of `frame`."""
        passing = np.flatnonzero(self._all_rules.compute_threshold_mask(*self._plan.thresholds.values()))
        return passing[np.argsort(self._verdict_codes[passing], kind="stable")]

    @cached_property
    def _passing_rules(self) -> RuleSet:
        return self._all_rules.take(self._order)

    def _get_rule(self, row: int) -> RuleSet:
        if not 0 <= row < len(self):
            raise InputError(f"There is no rule {row}: there are {len(self):,}, from 0.", "unknown-rule")
        return self._passing_rules.take(slice(row, row + 1))

    def _explain_absence(self) -> Notice:
        has_support = self._plan.settings["min_support"] is not None
        return wording.explain_empty_result(
            self._all_rules, self._mined, self.baskets, self._plan.min_count, has_support
        )
