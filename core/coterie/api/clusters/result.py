"""The result of `coterie.cluster`."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from coterie.api.clusters.automatic import PINNED
from coterie.api.clusters.gene_expression import ExpressionGrouping
from coterie.api.clusters.grouping import to_python_number
from coterie.api.clusters.item_probabilities import build_item_probabilities
from coterie.api.clusters.outcome_findings import build_outcome_facts
from coterie.api.clusters.plan import LEVEL_TITLES
from coterie.api.clusters.resampling import plan_stability, plan_subsample
from coterie.api.columns import DECIMALS, build_cluster_columns
from coterie.api.plans.expression import plan_expression
from coterie.api.plans.features import plan_features
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.api.registry import split_edits
from coterie.arrays import Floats, Ints, State
from coterie.engine.recipe import Step
from coterie.engine.tasks import Task
from coterie.evaluation.cards import MAX_FACTS, Card, build_cards
from coterie.evaluation.columns import ColumnData, extract_columns
from coterie.evaluation.gene_heatmap import build_gene_heatmap
from coterie.evaluation.heatmap import COLUMNS, PICK, Heatmap, build_heatmap
from coterie.evaluation.keywords import Topic, find_topics, sample_text_columns
from coterie.evaluation.marker_descriptions import (
    build_marker_facts,
    build_marker_names,
    extract_marker_columns,
)
from coterie.evaluation.model_selection.auto import ALL_LEVELS, FINE, LEVEL, MAIN
from coterie.evaluation.model_selection.shortlist import RankedCandidate
from coterie.evaluation.namesakes import apply_namesakes, find_namesakes
from coterie.evaluation.profiles import Profile, Spread, build_profile, compute_spread
from coterie.evaluation.quality import (
    Comparison,
    compare_with_classes,
    compute_centroid_scores,
    compute_density_score,
)
from coterie.evaluation.scale_columns import extract_scale_columns
from coterie.evaluation.silhouettes import Silhouettes, compute_silhouette_profiles
from coterie.evaluation.stability import compute_point_stability
from coterie.evaluation.traits import Trait, build_group_names, compute_traits
from coterie.evaluation.verdict import Separation, build_separation_task, find_restated_column
from coterie.features.matrix import Features
from coterie.kernels.points import Points
from coterie.messages import InputError, format_count, format_percent
from coterie.methods.clustering.base import SoftClusterer
from coterie.methods.clustering.edits import prepare_values
from coterie.methods.clustering.latent_class import LatentClass
from coterie.methods.clustering.mixture_path import MixtureClusterer


class Clustering(ExpressionGrouping):
    """The clusters of a table's rows, with their descriptions and the evidence that they are real."""

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        row_count = self._points.rows
        noise_count = row_count - int(self._partition.sizes.sum())
        subject = self._plan.fit.method.title if self.level == MAIN else f"The {self.level} level"
        verb = "and your edits give" if self._plan.manual_edits else "finds" if self.level == MAIN else "has"
        text = f"{subject} {verb} {format_count(self.k, 'cluster')} in {format_count(row_count, 'row')}"
        return text + (
            f", leaving {format_percent(noise_count / row_count)} as noise." if noise_count else "."
        )

    @property
    def why(self) -> str:
        """The reason for whatever was chosen automatically."""
        automatic, requested = self._plan.automatic, self._fit_step.settings.get(LEVEL.name) or MAIN
        if not automatic or requested == MAIN:
            return super().why
        if self.level == MAIN:
            return f"No {requested} level nests with these clusters. {super().why}"
        main_count = self._runner.get(automatic.fit.partition).count
        return (
            f"It {'splits' if self.level == FINE else 'merges'} the {main_count:,} main clusters by the "
            f"best-supported {'finer' if self.level == FINE else 'coarser'} candidate that nests with them "
            f"({automatic.plan_level(self.level).method.title})."
        )

    @property
    def level(self) -> str:
        """The level of these clusters: "coarse", "main" or "fine"."""
        return self._plan.level

    @property
    def levels(self) -> dict[str, Self]:
        """The result at each level, from coarse to fine and strictly nested.

        Only "auto" has more than "main".
        """
        automatic, fit_step = self._plan.automatic, self._fit_step
        if not automatic:
            return {MAIN: self}
        return {
            name: self
            if name == self.level and not self._plan.manual_edits
            else type(self)(self._runner, fit_step.with_settings(level=name))
            for name in automatic.level_names
        }

    @property
    def runners_up(self) -> tuple[RankedCandidate, ...]:
        """Under "auto", the different answers that came closest."""
        return self._plan.choice.shortlist.candidates[1:] if self._plan.choice else ()

    @property
    def row_stability(self) -> Floats:
        """For each row, the fraction of resamples in which it stayed with its cluster."""
        task = Task(
            compute_point_stability,
            self._plan.points,
            self._plan.partition,
            plan_stability(self._runner, self._plan),
        )
        return self._expand_points(self._runner.get(task))

    @property
    def confidence(self) -> Floats:
        """For each row, from 0 to 1: the method's own membership, or else `row_stability`."""
        confidence = self._partition.confidence
        return self.row_stability if confidence is None else self._expand_points(confidence)

    @property
    def probabilities(self) -> Floats | None:
        """One column for each cluster, if the method gives probabilities."""
        memberships = self._compute_memberships(np.arange(len(self._features.rows)))
        return None if memberships is None else self._expand_rows(memberships, np.nan)

    @property
    def bic(self) -> pd.Series | None:
        """Under a mixture, the Bayesian information criterion by k. Lower is better."""
        if not isinstance(self._plan.fit.method, MixtureClusterer):
            return None
        values = self._runner.get(self._plan.fit.fit)["bic"]
        return pd.Series(values, pd.RangeIndex(1, len(values) + 1, name="k"), name="bic", copy=True)

    @property
    def item_probabilities(self) -> pd.DataFrame | None:
        """Under "latent_class" without merges or splits, each cluster's probability by column and level."""
        if self._plan.edits or not isinstance(self._plan.fit.method, LatentClass):
            return None
        return build_item_probabilities(self._model, self._features)

    @property
    def silhouettes(self) -> Silhouettes:
        """The silhouettes of a sample of each cluster's rows."""
        return self._runner.get(Task(compute_silhouette_profiles, self._plan.points, self._plan.partition))

    @property
    def quality(self) -> dict[str, float]:
        """The usual scores by name, without noise. Empty where ``silhouettes.undefined`` says why."""
        if (silhouette := self.silhouettes.mean) is None:
            return {}
        davies_bouldin, calinski_harabasz = self._runner.get(
            Task(compute_centroid_scores, self._plan.points, self._plan.partition)
        )
        return {
            "silhouette": silhouette,
            "davies_bouldin": davies_bouldin,
            "calinski_harabasz": calinski_harabasz,
            "density": self._runner.get(Task(compute_density_score, plan_subsample(self._plan))),
        }

    def compare(self, column: str | None = None) -> Comparison:
        """Compare the clusters with known classes.

        Parameters
        ----------
        column : str, optional
            The column of classes. Default: the table's label.

        Returns
        -------
        Comparison
            The adjusted Rand index, the normalised mutual information and the cross-table.
        """
        if not (column := column or self.table.label):
            raise InputError("Name a column of known classes to compare with.", "no-label")
        self.table.require_columns([column])
        return compare_with_classes(self.table, column, self.labels, self._features.rows)

    @cached_property
    def cards(self) -> list[Card]:
        """What sets each cluster apart, for the fifty largest."""
        cards, outcomes = (
            build_cards(self._columns, self.labels, self._traits, self.names, self._topics),
            build_outcome_facts(self),
        )
        if self._has_markers:
            # A rule would quote normalised values, which the file does not hold.
            facts = build_marker_facts(self._expression, self._marker_effects, MAX_FACTS)
            cards = [replace(card, facts=one, rule=None) for card, one in zip(cards, facts, strict=True)]
        return [replace(card, outcome=outcomes.get(cluster)) for cluster, card in enumerate(cards)]

    @property
    def profile(self) -> Profile:
        """The clusters' averages and shares in the columns that set them apart."""
        return build_profile(self._columns, self.labels, self._traits)

    @property
    def leading_column(self) -> str:
        """The column that most sets the largest cluster apart."""
        if self._has_markers:
            gene = self._expression.genes[self._marker_effects.order[0, 0]]
            return gene if gene in self.table.roles else next(iter(self.table.roles))
        return next((traits[0].column for traits in self._traits if traits), next(iter(self.table.roles)))

    def compute_distribution(self, column: str) -> Spread:
        """Return the distribution of any column, used or not, in each cluster."""
        self.table.require_columns([column])
        return compute_spread(self.table, column, self.labels, self.k)

    def heatmap(self, columns: int = COLUMNS.default, pick: str = PICK.default) -> Heatmap:
        """Order the rows and the columns by a tree each.

        Parameters
        ----------
        columns : int, default 50
            The most columns to include.
        pick : {"varied", "telling"}, default "varied"
            Whether to take the columns that vary most, or those that best tell the clusters apart.

        Returns
        -------
        Heatmap
            Its ``frame`` holds the values in the order drawn: for an expression matrix, the normalised ones.
        """
        features, columns, pick = (
            self._unreduced_features,
            COLUMNS.check_value(columns),
            PICK.check_value(pick),
        )
        labels = self.labels[features.rows]
        if not self._genes:
            return build_heatmap(self.table, features, labels, columns, pick)
        markers = self._marker_effects if pick == "telling" and self._has_markers else None
        return build_gene_heatmap(self.table, features, self._expression, labels, columns, markers)

    def split(self, cluster: int, method: str = "auto", **settings: Any) -> Self:
        """Return a new result in which `cluster` is replaced by the clusters that `method` finds in it."""
        cluster = to_python_number(cluster)
        result = self._append_edit("split", cluster=cluster, method=method, **settings)
        parts = result._plan.edits[-1].parts
        if parts is None or not parts.automatic:
            return result
        # Later edits name the parts by number, so the step holds what was chosen.
        if parts.level == MAIN:
            return self._append_edit("split", cluster=cluster, **parts.fit.named_settings)
        pins = {PINNED: parts.automatic.build_pins(parts.level)}
        return self._append_edit("split", cluster=cluster, method=method, **settings | pins)

    def _repr_html_(self) -> str:
        from coterie.reporting.cards import render_cards

        return render_cards([f"{self.summary} {self.why}", str(self.assessment)], self.cards, self.colours)

    def _generate_names(self) -> list[str]:
        traits, has_vectors = self._traits, bool(self.table.get_columns("vector"))
        if self.table.rating_items and not self._presentation.display_names:
            task = Task(extract_scale_columns, plan_table(get_table_step(self._step)), self.used_columns)
            if scales := self._runner.get(task):
                traits = compute_traits(scales, self.labels, self._partition.sizes, self._row_order)
        names = build_group_names(traits, self.k, self._topics, has_vectors)
        if self._has_markers:
            names = build_marker_names(self._expression, self._marker_effects, self.k)
        genes = set(self._genes.names if self._genes else ())
        namesakes = find_namesakes(
            self.table,
            [name for name in self.unused_columns if name not in genes],
            self.labels,
            self.sizes,
            self._row_order,
            self._get_display_name,
        )
        # Every cluster of one city is as far north and east as the others.
        return apply_namesakes(names, namesakes, () if self._features.metric == "haversine" else names)

    def _plan_separation(self) -> Task[Separation | None]:
        return build_separation_task(self._plan.points, self._plan.partition)

    def _find_restated_column(self) -> str | None:
        return find_restated_column(self._columns, self.labels)

    def _build_columns(self) -> dict[str, Any]:
        columns = super()._build_columns()
        columns["cluster_confidence"] = self.confidence.astype(np.float64).round(DECIMALS)
        for name, (result, names) in self._exported_levels.items():
            columns |= build_cluster_columns(result.labels, names, name)
        return columns

    @property
    def _fit_step(self) -> Step:
        return split_edits(self._step)[0]

    @property
    def _exported_levels(self) -> dict[str, tuple[Self, list[str]]]:
        """Under `all_levels`, the result at each level with its clusters' names."""
        settings, exported = self._fit_step.settings, {}
        for name, result in self.levels.items() if settings.get(ALL_LEVELS.name) else ():
            stored = settings.get(LEVEL_TITLES, {}).get(name, {})
            is_named = result is not self and stored.get("sizes") == result.sizes.tolist()
            exported[name] = result, stored["names"] if is_named else result.names
        return exported

    def _compute_memberships(self, feature_rows: Ints) -> Floats | None:
        """Return the probabilities for some rows of the features, if the method gives any."""
        method = self._plan.fit.method
        if self._plan.edits or not isinstance(method, SoftClusterer):
            return None
        points = self._points
        indices = points.inverse[feature_rows]
        missing = None if points.missing is None else points.missing[indices]
        values = prepare_values(method, self._model, points.values[indices], missing)
        return method.predict_proba(self._model["state"], values)

    @cached_property
    def _model(self) -> State:
        return self._plan.build_model(self._runner)

    @property
    def _columns(self) -> ColumnData:
        if self._has_markers:
            expression = plan_expression(self._step)
            return self._runner.get(
                Task(extract_marker_columns, expression, self._plan_effects(), len(self.labels))
            )
        # Items that gave way to their scales' scores would only repeat those.
        scored_items = [name for name in self.table.rating_items if name in self.unused_columns]
        columns = self._runner.get(
            Task(extract_columns, plan_table(get_table_step(self._step)), scored_items)
        )
        return columns.rename_columns(self._get_display_name) if self._presentation.display_names else columns

    @cached_property
    def _topics(self) -> list[list[Topic]]:
        text_columns = [entry["column"] for entry in self._unreduced_features.state["texts"]]
        texts = self._runner.get(
            Task(sample_text_columns, plan_table(get_table_step(self._step)), text_columns)
        )
        return [
            [replace(topic, column=self._get_display_name(topic.column)) for topic in topics]
            for topics in find_topics(texts, self.labels, len(self._traits))
        ]

    @cached_property
    def _row_order(self) -> Ints:
        return self._runner.get(
            Task(_order_table_rows, plan_features(self._features_step), self._plan.points)
        )

    @cached_property
    def _traits(self) -> list[list[Trait]]:
        return compute_traits(self._columns, self.labels, self._partition.sizes, self._row_order)


def _order_table_rows(features: Features, points: Points) -> Ints:
    """Return the positions of the clustered rows in the table, in the order of their points."""
    return features.rows[np.argsort(points.inverse, kind="stable")]
