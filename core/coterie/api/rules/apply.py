"""Saved rules on new baskets: whether each still holds, and what they suggest."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from coterie.api.clusters.result import Clustering
from coterie.api.rules.result import Rules
from coterie.api.rules.segments import build_segments, find_segment, map_segments
from coterie.api.saved.applied import Applied
from coterie.api.saved.applied_baskets import MAX_FAILING_SHARE, AppliedBaskets
from coterie.api.saved.contents import AnalysisContents
from coterie.arrays import Floats, Ints, State
from coterie.engine.recipe import MAIN_SOURCE, Step
from coterie.messages import Notice, format_count, format_list
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.recounting import count_rules, find_firing_rules
from coterie.methods.association.segments import Segments, add_cluster_items, select_cluster_baskets
from coterie.methods.association.significance import SIGNIFICANCE_LEVEL, compute_log_p_values

MAX_SAVED_RULES = 10_000
SUGGESTIONS_PER_BASKET = 5
MAX_WEAKER_RATIO = 0.8
"""A rule is weaker only below this fraction of its fitted confidence."""
STATUSES = ("holds", "weaker", "too few baskets")


class AppliedRules(AppliedBaskets):
    """Saved rules, counted in new baskets."""

    _reported_columns = ("rule", "status", "fitted confidence", "confidence", "fitted lift", "lift", "count")

    @classmethod
    def _build_model(cls, result: Rules) -> State:
        rules, step = result.top(MAX_SAVED_RULES), result._step
        segments, clusters_step = build_segments(result._runner, step), step.inputs.get("clusters")
        sides = {
            name: [sorted(result.baskets.index_by_name[str(item)] for item in items) for items in rules[name]]
            for name in ("antecedents", "consequents")
        }
        within = step.settings.get("within")
        return sides | {
            "items": result.baskets.names,
            "rules": rules["rule"].tolist(),
            "verdicts": rules["verdict"].tolist(),
            "counts": result._passing_rules.counts[:MAX_SAVED_RULES],
            "basket_count": len(result.baskets),
            "rule_count": len(result),
            "columns": [column] if (column := step.settings.get("clusters")) else [],
            "clustering": clusters_step
            and Clustering(result._runner, clusters_step).analysis.without_ids().state,
            "within": segments.values[find_segment(segments, within)]
            if segments and within is not None
            else None,
        }

    @classmethod
    def _list_privacy_notices(cls, part: State) -> list[Notice]:
        state = part["model"]["clustering"]
        return list(AnalysisContents(state).notices) if state else []

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        tally = self.frame["status"].value_counts()
        phrases = ("still hold", "are weaker", "have too few baskets to tell")
        counts = [
            f"{tally[status]:,} {phrase}"
            for status, phrase in zip(STATUSES, phrases, strict=True)
            if status in tally
        ]
        scope = (
            f"{format_count(len(self.frame), 'rule')} in "
            f"{format_count(len(self._counted), self._counted.noun)}"
        )
        return f"Counted {scope}: {format_list(counts)}." if counts else f"Counted {scope}."

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Each saved rule with its measures here and as fitted, and its ``status``."""
        model = self._part["model"]
        counts = count_rules(self._counted, *self._sides)
        measures = _compute_measures(counts, len(self._counted))
        fitted = _compute_measures(model["counts"], model["basket_count"])
        return pd.DataFrame(
            {
                "rule": pd.array(model["rules"], "str"),
                "verdict": pd.array(model["verdicts"], "str"),
                "status": pd.array(_classify_rules(model["counts"], counts, len(self._counted)), "str"),
                "count": counts[:, 0],
                **measures,
                **{f"fitted {name}": values for name, values in fitted.items()},
            }
        )

    @cached_property
    def suggestions(self) -> pd.DataFrame:
        """For each new basket, the items that its first five rules lead to and that it lacks."""
        model, baskets = self._part["model"], self._counted
        items = [" + ".join(model["items"][item] for item in side) for side in model["consequents"]]
        indices, rules = find_firing_rules(baskets, *self._sides, items, SUGGESTIONS_PER_BASKET)
        return pd.DataFrame(
            {
                baskets.noun: pd.array(list(map(baskets.get_basket_id, indices.tolist())), "str"),
                "item": pd.array(items, "str").take(rules),
                "rule": self.frame["rule"].array.take(rules),
                "fitted confidence": self.frame["fitted confidence"].to_numpy()[rules],
            }
        )

    @property
    def drift_reasons(self) -> list[str]:
        """Why the rules should be mined again. Empty if nothing speaks for that."""
        holding_count, weaker_count = ((self.frame["status"] == status).sum() for status in STATUSES[:2])
        text = (
            f"{weaker_count:,} of the {holding_count + weaker_count:,} rules that can be judged are weaker."
        )
        return [text] * bool(
            weaker_count > MAX_FAILING_SHARE * (holding_count + weaker_count)
        ) + super().drift_reasons

    @property
    def verdict(self) -> Literal["refit", "still fits", "cannot tell"]:
        """Whether the rules still fit these baskets."""
        can_tell = self.drift_reasons or (self.frame["status"] == STATUSES[0]).any()
        return super().verdict if can_tell else "cannot tell"

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        total = self._part["model"]["rule_count"]
        text = f"Of the {total:,} rules, the first {len(self.frame):,} were saved."
        return (*super().notices, *[Notice(text, "rules-capped")] * (total > len(self.frame)))

    @cached_property
    def _counted(self) -> Baskets:
        """The baskets as the rules saw them: those of one cluster, or with their cluster as an item."""
        if not (segments := self._assign_segments()):
            return self.baskets
        if (within := self._part["model"]["within"]) is None:
            return add_cluster_items(self.baskets, segments)
        return select_cluster_baskets(self.baskets, segments, find_segment(segments, within))

    @cached_property
    def _sides(self) -> tuple[list[Ints], list[Ints]]:
        model, indices = self._part["model"], self._match_items(self._counted)
        return [indices[side] for side in model["antecedents"]], [
            indices[side] for side in model["consequents"]
        ]

    def _assign_segments(self) -> Segments | None:
        model = self._part["model"]
        if model["columns"]:
            return build_segments(
                self._runner, Step("rules", {"clusters": model["columns"][0]}, {"table": self._step})
            )
        if not model["clustering"]:
            return None
        clustering = AnalysisContents(model["clustering"], file_name=self.analysis.file_name)
        tables = {name: self._sources[name] for name in clustering.joined_tables}
        clusters = Applied(self._runner, self._sources[MAIN_SOURCE], clustering, tables=tables)
        return map_segments(self._runner, clusters.labels, clusters.names, clusters._step, self._step)


def _compute_measures(counts: Ints, basket_count: int) -> dict[str, Floats]:
    joint, left, right = counts.T
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "support": joint / basket_count,
            "confidence": joint / left,
            "lift": joint / left / right * basket_count,
        }


def _classify_rules(fitted: Ints, counts: Ints, basket_count: int) -> list[str]:
    """Return each rule's status, from two one-sided Fisher tests with the false discovery rate controlled."""
    if not len(counts):
        return []
    totals, hits = fitted[:, 1] + counts[:, 1], fitted[:, 0] + counts[:, 0]
    p_weaker = scipy.stats.hypergeom.cdf(counts[:, 0], totals, hits, counts[:, 1])
    p_associated = np.exp(compute_log_p_values(counts, basket_count))
    is_weaker, is_associated = (
        scipy.stats.false_discovery_control(np.clip(p_values, 0, 1)) <= SIGNIFICANCE_LEVEL
        for p_values in (p_weaker, p_associated)
    )
    # The fitted confidence is biased upwards, since the rule was selected for it.
    is_weaker &= counts[:, 0] * fitted[:, 1] < MAX_WEAKER_RATIO * fitted[:, 0] * counts[:, 1]
    return np.where(is_weaker, STATUSES[1], np.where(is_associated, STATUSES[0], STATUSES[2])).tolist()
