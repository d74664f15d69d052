"""A detector's scores for the rows of a table, with the cut and the reasons."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.analysis_result import RowAnalysisResult
from coterie.api.anomalies.plan import AnomalyPlan, Ranking
from coterie.api.columns import ANOMALY_REASON, ANOMALY_SCORE, IS_ANOMALY
from coterie.api.plans.features import plan_features
from coterie.api.reduction.result import Reduction
from coterie.arrays import Bools, Floats, Ints, State
from coterie.engine.declarations import Range
from coterie.engine.recipe import Step
from coterie.engine.tasks import Task
from coterie.evaluation.similar import get_feature_index
from coterie.features.matrix import Features
from coterie.messages import InputError, Notice, format_count, format_list, format_percent
from coterie.methods.anomaly.base import prefix_keys
from coterie.methods.anomaly.evaluation import Evaluation
from coterie.methods.anomaly.model import (
    EXPLAINED_ROW_COUNT,
    build_anomaly_model,
    build_reason_column,
    compute_reasons,
)
from coterie.methods.anomaly.threshold import compute_top_threshold
from coterie.methods.anomaly.view import get_missing_mask
from coterie.tables.reshaping.base import format_level
from coterie.tables.table import Table


class AnomalyScores(RowAnalysisResult[AnomalyPlan]):
    _note_column = "anomaly_note"

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        row_count, settings = len(self._ranking.scores), self._plan.settings
        scope = f" within their {self.within}" if self.within else ""
        flagged = (
            f"{self.count:,} of {format_count(row_count, 'row')} ({format_percent(self.count / row_count)})"
        )
        if settings["top"] is not None or settings["share"] is not None:
            text = f"The oddest {flagged}{scope} {'is' if self.count == 1 else 'are'} flagged."
            if settings["top"] is not None and self.count > settings["top"]:
                return f"{text} That is more than {settings['top']:,}, because rows tie at the cut."
            return text
        if not self.count:
            return f"None of the {row_count:,} rows stands clear of the rest{scope}."
        return f"{flagged} {'stands' if self.count == 1 else 'stand'} out{scope}."

    @property
    def advice(self) -> str:
        """Where the cut comes from, in a sentence."""
        if self.cut != self.suggested_cut:
            return f"The scores suggest {self.count_range.suggested:,}."
        if not self.count:
            return "The oddest are listed all the same."
        return "The cut lies where the scores of ordinary rows should run out."

    @property
    def method(self) -> str:
        """The detector that was fitted."""
        return self._plan.method.id

    @property
    def within(self) -> str | None:
        """The column within whose groups the rows were compared."""
        return self._plan.settings["within"]

    @cached_property
    def scores(self) -> Floats:
        """Each row's score: higher is more anomalous. NaN for a row that was left out."""
        return self._expand_rows(self._ranking.scores, np.nan)

    @property
    def sorted_scores(self) -> Floats:
        """The scores in ascending order, without NaN. The array is read-only."""
        scores = self._ranking.sorted_scores.view()
        scores.flags.writeable = False
        return scores

    @cached_property
    def cut(self) -> float:
        """The threshold: rows that score above it are flagged."""
        top, fraction = self._plan.settings["top"], self._plan.settings["share"]
        if fraction is not None:
            top = max(round(fraction * len(self.sorted_scores)), int(fraction > 0))
        return self.suggested_cut if top is None else compute_top_threshold(self._ranking.sorted_scores, top)

    @property
    def suggested_cut(self) -> float:
        """The threshold that the scores suggest."""
        return self._ranking.suggested_cut

    @cached_property
    def flagged(self) -> Bools:
        """Whether each row scores above the cut."""
        return self._expand_rows(self._ranking.scores > self.cut, False)

    @property
    def count(self) -> int:
        """The number of flagged rows."""
        return int(self._count_above(self.cut))

    @property
    def count_range(self) -> Range:
        """The numbers of rows that are worth flagging, and the one that the scores suggest."""
        row_count, suggested = len(self._ranking.scores), int(self._count_above(self.suggested_cut))
        return Range(1, max(min(row_count, 20), row_count // 5, suggested), suggested)

    @cached_property
    def ranks(self) -> Ints:
        """Each row's rank, 1 for the most anomalous. Ties share a rank; a row that was left out has 0."""
        ranks = np.empty(len(self._ranking.order), np.int64)
        ranks[self._ranking.order[::-1]] = self._count_above(self._ranking.sorted_scores) + 1
        return self._expand_rows(ranks, 0)

    @cached_property
    def reasons(self) -> np.ndarray:
        """A sentence for each flagged row and each of the 5,000 highest. `explain` gives it for any row."""
        scores = self._expand_rows(self._ranking.scores, np.nan)
        return build_reason_column(self._model, self.table, scores, self._get_display_name)

    def explain(self, rows: Sequence[int] | Ints) -> list[str]:
        """Return the reason for each of the rows at these positions."""
        feature_rows = np.array([get_feature_index(self._features, row) for row in rows], dtype=np.int64)
        return compute_reasons(
            self._model, self.table, self._features.rows[feature_rows], self._get_display_name
        )

    def list_top_rows(self, count: int, start: int = 0) -> Ints:
        """Return the positions of `count` rows in order of rank, after skipping `start`."""
        return self._features.rows[self._ranking.order[start : start + count]]

    @property
    def label_levels(self) -> list[str]:
        """The known label's values, the rarest first."""
        return [] if self.table.label is None else self._runner.get(self._plan.label_levels)

    def evaluate(self, anomaly: Any = None) -> Evaluation:
        """Score the ranking against the known label. Rows without a label take no part.

        Parameters
        ----------
        anomaly : optional
            The label's value that marks an anomaly. Default: the rarest.

        Returns
        -------
        Evaluation
            The ROC and precision-recall curves, with their areas.
        """
        if not (levels := self.label_levels):
            raise InputError("Name a column of known answers with `label` first.", "no-label")
        if (level := levels[0] if anomaly is None else format_level(anomaly)) not in levels:
            raise InputError(
                f"{self.table.label} has no value {level}. It has {format_list(levels)}.", "bad-setting"
            )
        return self._runner.get(self._plan.plan_evaluation(level))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        plan, table_notices = self._plan, self._list_table_notices()
        fit_notices = plan.method.list_notices(self._ranking.fit, len(self._features.rows))
        if plan.reduce_step:
            reduction_notices = self._runner.get(plan_features(plan.reduce_step)).notices
            return (*table_notices, *reduction_notices, *plan.notices, *fit_notices)
        # The view imputes missing values anew, so the preparation's notice on them would be false.
        imputation = Task(_describe_imputation, plan.table, plan.features)
        preparation_notices = [
            replacement
            for notice in self._features.notices
            for replacement in (self._runner.get(imputation) if notice.code == "gaps-filled" else [notice])
        ]
        view_notices = self._runner.get(plan.view).notices
        return (*table_notices, *preparation_notices, *plan.notices, *view_notices, *fit_notices)

    @property
    def fingerprint(self) -> str:
        """A hash that changes whenever the scores may have changed. The cut and marks do not affect it."""
        return self._plan.ranking.key

    @property
    def _features_step(self) -> Step:
        return self._plan.prepare_step

    @cached_property
    def _ranking(self) -> Ranking:
        return self._runner.get(self._plan.ranking)

    @cached_property
    def _model(self) -> State:
        """The plain arrays from which `score_table` scores new rows."""
        plan, view = self._plan, self._runner.get(self._plan.view).state
        explained_cut = compute_top_threshold(self._ranking.sorted_scores, EXPLAINED_ROW_COUNT)
        model = build_anomaly_model(
            plan.method,
            self._ranking.fit,
            self._features.state,
            view,
            plan.shares_graph,
            self.cut,
            explained_cut,
        )
        if self._ranking.columns is not None:
            model["columns"] = self._ranking.columns
        if plan.reduce_step:
            reduction = Reduction(self._runner, plan.reduce_step)
            model |= {"reducer": reduction.method} | prefix_keys("reduction", reduction._model)
        return model

    def _build_columns(self) -> dict[str, Any]:
        return {
            ANOMALY_SCORE: self.scores,
            "anomaly_rank": self.ranks,
            IS_ANOMALY: self.flagged,
            ANOMALY_REASON: pd.Series(self.reasons, dtype="str"),
        }

    def _count_above(self, scores: Any) -> Any:
        return len(self._ranking.sorted_scores) - np.searchsorted(
            self._ranking.sorted_scores, scores, "right"
        )


def _describe_imputation(table: Table, features: Features) -> list[Notice]:
    counts = get_missing_mask(features.state, table.frame)[features.rows].sum(axis=0)
    gaps, names = (
        format_count(int(counts.sum()), "gap"),
        format_list(compress(features.state["numbers"], counts)),
    )
    text = f"Filled {gaps} in {names} with what the rest of each row suggests."
    return [Notice(text, "gaps-filled")] if counts.any() else []
