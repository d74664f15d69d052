"""The result of `coterie.recommend`."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from coterie.api.analysis_result import AnalysisResult
from coterie.api.recommendations.lists import FittedRecommender
from coterie.api.recommendations.plan import RecommendationPlan, build_positive_matrix
from coterie.api.results import describe_unused_columns
from coterie.arrays import Floats, State
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import InputError, Notice, format_count, format_percent
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.forms import find_rating_column, get_owner_noun
from coterie.methods.association.wording import build_form_notice
from coterie.methods.recommendation.base import TOP, Recommender, get_recommenders
from coterie.tables.reshaping.base import format_level

# Added to the cosine's denominator, so that two rare items do not look alike for occurring together once.
SHRINKAGE = 10


class Recommendations(AnalysisResult[RecommendationPlan]):
    """A model of which items to offer a user or a basket next."""

    _eager_attributes = ("_model",)

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        return (
            f"{self._plan.method.title} learnt from {format_count(self._positives.nnz, 'interaction')} "
            f"between {format_count(len(self.baskets), self.noun)} and "
            f"{format_count(len(self.baskets.labels), 'item')}."
        )

    @property
    def method(self) -> str:
        """The method that was fitted."""
        return self._plan.method.id

    @cached_property
    def baskets(self) -> Baskets:
        """One basket for each user."""
        return self._runner.get(self._plan.baskets)

    @property
    def form(self) -> dict[str, Any]:
        """How the table was read as baskets, inferred settings included."""
        return dict(self._runner.get(self._plan.form))

    @property
    def noun(self) -> str:
        """What a user is called in this table."""
        return get_owner_noun(self.form) if self.form["form"] == "orders" else self.baskets.noun

    @cached_property
    def users(self) -> list[str]:
        """Each user's id."""
        return list(map(self.baskets.get_basket_id, range(len(self.baskets))))

    def list_history(self, user: Any) -> list[Any]:
        """Return the items of `user`, the most popular first. A new user has none."""
        index = self._find_user(user)
        return [] if index is None else [self.baskets.labels[item] for item in self.baskets.get_items(index)]

    def for_user(self, user: Any, top: int | None = None) -> pd.DataFrame:
        """Return the `top` recommendations for `user`. A user who is not in the data gets popular items."""
        if (index := self._find_user(user)) is None:
            return self.for_basket([], top).assign(reason=lambda rows: "new user; " + rows["reason"])
        return self._build_lists(self._positives[[index]], self.baskets.to_matrix()[[index]], top)

    def for_basket(self, items: Iterable[Any], top: int | None = None) -> pd.DataFrame:
        """Return the `top` recommendations to add to `items`."""
        codes = sorted(
            {self.baskets.get_item_index(item) for item in ([items] if isinstance(items, str) else items)}
        )
        arrays = (np.ones(len(codes), np.float32), np.array(codes, np.int32), [0, len(codes)])
        matrix = csr_array(arrays, (1, len(self.baskets.labels)))
        return self._build_lists(matrix, matrix, top)

    def similar(self, item: Any, top: int | None = None) -> pd.DataFrame:
        """Return the `top` items whose users are most like those of `item`, by cosine under every method."""
        code = self.baskets.get_item_index(item)
        shared_counts = self._positives.T @ self._positives[:, [code]].toarray().ravel()
        shared_counts[code] = 0
        similarity = shared_counts / (np.sqrt(self._popularity * self._popularity[code]) + SHRINKAGE)
        best = np.argsort(-similarity, kind="stable")[
            : min(self._resolve_top(top), np.count_nonzero(shared_counts))
        ]
        return pd.DataFrame(
            {
                "rank": np.arange(1, len(best) + 1),
                "item": [self.baskets.labels[other] for other in best],
                "score": similarity[best],
                "reason": [
                    f"{format_count(int(shared_counts[other]), self.noun)} had both" for other in best
                ],
            }
        )

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Every user's list."""
        return self._build_lists(self._positives, self.baskets.to_matrix(), None, self.users)

    @property
    def scores(self) -> pd.DataFrame:
        """This method beside popularity, each refitted without a random fifth of the interactions."""
        return self._score_methods([self._plan.method, get_recommenders()["popularity"]])

    def compare(self) -> pd.DataFrame:
        """Return every method's score on the same held-out interactions."""
        return self._score_methods(get_recommenders().values())

    @property
    def verdict(self) -> str:
        """The held-out score in words."""
        try:
            scores = self.scores
        except InputError as error:
            if error.code != "too-few-rows":
                raise
            return str(error)
        fitted, baseline = scores.iloc[0], scores.iloc[-1]
        text = (
            "With a fifth of the items hidden, a list of ten finds one for "
            f"{format_percent(fitted.hit_rate)} of "
            f"{self.noun}s (NDCG {fitted.ndcg:.3f})"
        )
        if len(scores) == 1:
            return f"{text}."
        warning = " Popular items do at least as well here." if fitted.ndcg <= baseline.ndcg else ""
        return (
            f"{text}; popularity alone does for {format_percent(baseline.hit_rate)} "
            f"({baseline.ndcg:.3f}).{warning}"
        )

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        notices = [
            *super().notices,
            *([] if self.table.baskets else [build_form_notice(self.form, self.noun)]),
        ]
        if self.form["form"] in ("table", "flags"):
            notices += describe_unused_columns(self.table.unused_columns)
        notices += [*self.baskets.notices, *self._plan.method.list_notices(self._model)]
        if 0 < (item_count := self._model["width"]) < len(self.baskets.labels):
            coverage = format_percent(self.baskets.counts[:item_count].sum() / self.baskets.counts.sum())
            text = f"The model knows the commonest {item_count:,} items: {coverage} of interactions."
            notices.append(Notice(text, "items-capped"))
        return tuple(notices)

    @property
    def fingerprint(self) -> str:
        """A hash that changes whenever the model may have changed. `top` does not affect it."""
        return self._plan.fit.key

    def build_export(self) -> ExportTable:
        """Return the table that `export` writes: `frame`."""
        return build_export_table(self.frame)

    @property
    def _saved_form(self) -> dict[str, Any]:
        """`form`, with the rating settings if they matter."""
        settings = self._step.settings
        if settings.get("min_rating") is None:
            return self.form | {"by_user": True}
        rating = settings.get("rating") or find_rating_column(self.table)
        return self.form | {"by_user": True, "rating": rating, "min_rating": settings["min_rating"]}

    @cached_property
    def _model(self) -> State:
        return self._runner.get(self._plan.fit)

    @cached_property
    def _user_indices(self) -> dict[str, int]:
        return {user: index for index, user in enumerate(self.users)}

    @cached_property
    def _positives(self) -> csr_array:
        return build_positive_matrix(self.baskets)

    @cached_property
    def _popularity(self) -> Floats:
        return self._positives.sum(axis=0).astype(np.float64)

    def _find_user(self, user: Any) -> int | None:
        """Return the index of `user`. A file may spell the user 17850 as 17850.0."""
        name = format_level(user).strip()
        return self._user_indices.get(name, self._user_indices.get(f"{name}.0"))

    def _resolve_top(self, top: int | None) -> int:
        return self._plan.top if top is None else TOP.check_value(top)

    def _build_lists(
        self, positives: csr_array, seen: csr_array, top: int | None, users: Sequence[str] = ()
    ) -> pd.DataFrame:
        recommender = FittedRecommender(
            self._plan.method, self._model, self.baskets.labels, self._popularity, len(self.baskets)
        )
        return recommender.build_lists(positives, seen, self._resolve_top(top), users)

    def _score_methods(self, methods: Iterable[Recommender]) -> pd.DataFrame:
        scores = {method.id: asdict(self._runner.get(self._plan.plan_score(method))) for method in methods}
        return pd.DataFrame([{"method": name, **score} for name, score in scores.items()])
