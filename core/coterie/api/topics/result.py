"""The result of `coterie.topics`."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from coterie.api.clusters.result import Clustering
from coterie.api.columns import DECIMALS, build_cluster_columns
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.api.topics.parameters import DESCRIPTION_PARAMS, LEVEL, PERIOD
from coterie.arrays import Floats, Ints
from coterie.engine.declarations import resolve_settings
from coterie.engine.tasks import Keyed, Task
from coterie.evaluation.cards import Card
from coterie.evaluation.keywords import Topic, truncate_text
from coterie.evaluation.phrase_index import PhraseIndex, build_phrase_index
from coterie.evaluation.phrases import Wording, build_topic_names, find_wordings
from coterie.evaluation.trends import choose_period, count_by_period, describe_trend, find_trends
from coterie.features.embedding.text_vectors import TextVectorState, clean_text, embed_texts, read_texts
from coterie.messages import InputError, format_count, format_list
from coterie.tables.table import Table

TYPICAL_TEXTS = 3
MAX_OUTCOME_COLUMNS = 50


class Topics(Clustering):
    """The topics of a table's texts.

    It has all that a `Clustering` has, with every other column supplementary.
    """

    _default_note = "left out: no word to go by"
    _eager_attributes = ("names",)

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        noun = {"coarse": "broad theme", "main": "topic", "fine": "fine topic"}[self.level]
        texts = f"{format_count(self._points.rows, 'text')} of {format_list(self._state['columns'])}"
        return (
            f"{format_count(self.k, noun)} in the "
            f"{texts}{', after your edits' * bool(self._plan.manual_edits)}."
        )

    @property
    def model(self) -> str:
        """The model that embedded the texts, with its revision, or "words" for none."""
        return self._state["model"]

    @property
    def levels(self) -> dict[str, Self]:
        """The result at each level, from broad themes to fine topics, strictly nested."""
        return {
            name: self if name == self.level and not self._plan.manual_edits else self._at_level(name)
            for name in LEVEL.choices
        }

    @cached_property
    def subtopics(self) -> pd.DataFrame:
        """The topics of the next finer level: each one's ``parent`` here, its ``name`` and its ``size``."""
        finer = self._at_level("main" if self.level == "coarse" else "fine")
        is_labelled = finer.labels >= 0
        parents = pd.Series(self.labels[is_labelled]).groupby(finer.labels[is_labelled]).first()
        frame = pd.DataFrame({"parent": parents.to_numpy(), "name": finer.names, "size": finer.sizes})
        return frame.sort_values("parent", kind="stable")

    @property
    def is_leftover(self) -> np.ndarray:
        """For each topic, whether its texts have too few words in common to be called one."""
        return np.array([wording.is_leftover for wording in self._wordings])

    @cached_property
    def confidence(self) -> Floats:
        """For each row, from 0 to 1: the cosine between its text and the mean of its topic."""
        labels, values = self._partition.labels, self._points.values
        centres = pd.DataFrame(values).groupby(labels).mean().to_numpy()
        cosines = (
            np.einsum("ij,ij->i", values, centres[labels])
            / np.linalg.norm(centres, axis=1).clip(1e-12)[labels]
        )
        return self._expand_points(cosines.clip(0, 1))

    @property
    def date_column(self) -> str | None:
        """The column that is the time axis."""
        if name := self._description["date"]:
            self.table.require_columns([name])
            if self.table.get_kind(name) != "date":
                raise InputError(f"date must name a column of dates, not {name}.", "wrong-kind")
            return str(name)
        return next(
            (name for name in self.table.get_described_columns("date") if self.table.frame[name].count()),
            None,
        )

    def over_time(self, period: str | None = None, counts: bool = False) -> pd.DataFrame:
        """Return each topic's share of the texts in each period.

        Parameters
        ----------
        period : {"day", "week", "month", "quarter", "year"}, optional
            Default: the one that was set, or else the shortest that gives at most 40 well-filled periods.
        counts : bool, default False
            Return the numbers of texts instead.

        Returns
        -------
        DataFrame
            A row for each period, by its first day, and a column for each topic. A period without texts has
            gaps.
        """
        frame = self._count_by_period(period)
        frame = frame if counts else frame.div(frame.sum(axis=1), axis=0)
        return frame.set_axis(self.names, axis=1).set_axis(frame.index.start_time.rename(frame.index.name))

    @cached_property
    def trends(self) -> pd.DataFrame:
        """The topics that are "new", "rising" or "fading" beyond chance: the largest rise and fall, and so
        on.

        Each has its ``name``, ``trend``, the period ``since``, its shares ``before`` and ``after``, a
        ``q_value`` and a ``sentence``. It is empty without dates.
        """
        trends = find_trends(
            self._count_by_period(None) if self.date_column else pd.DataFrame(columns=range(self.k))
        )
        trends.insert(0, "name", self.names)
        trends = trends[(trends["trend"] != "steady") & ~self.is_leftover].rename_axis("cluster")
        sentences = [describe_trend(trend["name"], trend) for _, trend in trends.iterrows()]
        trends = trends.assign(since=[period.start_time for period in trends["since"]], sentence=sentences)
        changes = (trends["after"] - trends["before"]).astype(float)
        ranks = changes.abs().groupby(changes > 0).rank("first", ascending=False)
        return trends.iloc[np.lexsort((-changes.abs(), ranks))]

    def search(self, query: str, top: int = 10) -> pd.DataFrame:
        """Return the `top` texts nearest to `query` in meaning, with their topic and ``similarity``."""
        rows, similarity = self._find_matches(query, top)
        columns = {
            "text": self._texts.array.take(rows),
            **build_cluster_columns(self.labels[rows], self.names),
        }
        return pd.DataFrame(columns | {"similarity": similarity.round(DECIMALS)}, self._get_index(rows))

    def split(self, cluster: int, method: str = "leiden", **settings: Any) -> Self:
        """Return a new result in which `cluster` is replaced by the topics that `method` finds in it."""
        return super().split(
            cluster, method, **({"resolution": 0.5} if method == "leiden" else {}) | settings
        )

    @cached_property
    def cards(self) -> list[Card]:
        """Each of the fifty largest topics' phrases, typical texts and values in the other columns."""
        return [
            replace(
                card,
                rule=None,
                typical=self._topics[topic][0].typical,
                facts=tuple(
                    fact for fact in card.facts if not card.outcome or fact.column != card.outcome.column
                ),
            )
            for topic, card in enumerate(super().cards)
        ]

    @property
    def used_columns(self) -> list[str]:
        """The columns of text that were fitted on."""
        return list(self._state["columns"])

    @property
    def unused_columns(self) -> dict[str, str]:
        """The reason for each column that was not fitted on."""
        return {
            name: "It describes the topics." for name in self.table.roles if name not in self.used_columns
        }

    @property
    def _state(self) -> TextVectorState:
        return cast(TextVectorState, self._features.state)

    @cached_property
    def _description(self) -> dict[str, Any]:
        chosen = {param.name: self._fit_step.settings.get(param.name) for param in DESCRIPTION_PARAMS}
        return resolve_settings(DESCRIPTION_PARAMS, chosen, "Topics")

    @cached_property
    def _texts(self) -> pd.Series:
        return read_texts(self.table, self._state["columns"])

    @cached_property
    def _wordings(self) -> list[Wording]:
        table = plan_table(get_table_step(self._step))
        index = Task(_index_phrases, table, self._state["columns"], self._description["stop_words"] or [])
        return self._runner.get(Task(_find_wordings, index, Keyed(self.labels, self.fingerprint), self.k))

    @cached_property
    def _topics(self) -> list[list[Topic]]:
        # Equal texts have equal confidence, and only the first of them is quoted.
        ranked = pd.DataFrame({"topic": self.labels, "text": self._texts, "confidence": self.confidence})
        ranked = (
            ranked.sort_values("confidence", ascending=False, kind="stable")
            .groupby("topic")
            .head(50 * TYPICAL_TEXTS)
        )
        typical = ranked.drop_duplicates("text").groupby("topic").head(TYPICAL_TEXTS).groupby("topic").groups
        return [
            [
                Topic(
                    format_list(self._state["columns"]),
                    wording.phrases,
                    tuple(map(int, typical[topic])),
                    tuple(truncate_text(clean_text(text)) for text in self._texts[typical[topic]]),
                    wording.coverage,
                )
            ]
            for topic, wording in enumerate(self._wordings)
        ]

    def _find_matches(self, query: str, top: int) -> tuple[Ints, Floats]:
        """Return the positions and similarities of the nearest texts, or none if no word is known."""
        [vector] = embed_texts(self._state, [clean_text(str(query))])
        similarity = self._features.values @ vector
        best = np.argsort(-similarity, kind="stable")[: max(0, top) if vector.any() else 0]
        return self._features.rows[best], similarity[best]

    def _list_outcome_columns(self) -> list[str]:
        names = [*self.table.supplementary, *self.table.get_columns("number", "category")]
        return [name for name in dict.fromkeys(names) if name not in self.used_columns][:MAX_OUTCOME_COLUMNS]

    def _list_accounted_columns(self) -> list[str]:
        return list(self.table.roles)

    def _generate_names(self) -> list[str]:
        return build_topic_names(self._wordings) if self.k > 1 else ["All texts"]

    def _find_restated_column(self) -> str | None:
        return None

    def _at_level(self, level: str) -> Self:
        return type(self)(self._runner, self._fit_step.with_settings(level=level))

    def _count_by_period(self, period: str | None) -> pd.DataFrame:
        if not (name := self.date_column):
            raise InputError(f"{self.table.name} has no column of dates to follow the topics by.", "no-date")
        dates = self.table.frame[name].dt.tz_localize(None)
        period = PERIOD.check_value(period or self._description["period"] or choose_period(dates))
        return count_by_period(dates, self.labels, self.k, period)


def _index_phrases(table: Table, columns: list[str], stop_words: list[str]) -> PhraseIndex:
    return build_phrase_index(read_texts(table, columns), stop_words)


def _find_wordings(index: PhraseIndex, labels: Keyed[np.ndarray], count: int) -> list[Wording]:
    return find_wordings(index, labels.value, count)
