"""Automatic choice: rank the candidates on a sample, then fit the winner on the whole table."""

from dataclasses import dataclass, replace

import numpy as np

from coterie.api.clusters.fit import FitPlan, create_fit_task, plan_fit
from coterie.api.clusters.points_source import PointsSource
from coterie.arrays import Ints
from coterie.engine.declarations import Settings
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.evaluation.model_selection import replicates
from coterie.evaluation.model_selection.auto import DENSITY_SAMPLE_ROWS, SAMPLE_ROWS
from coterie.evaluation.model_selection.criteria import CLEAR_BOUNDARY_DENSITY
from coterie.evaluation.model_selection.ranking import Candidate, Ranking, rank_candidates
from coterie.evaluation.model_selection.search_space import (
    build_search_space,
    get_base_space,
    is_low_dimensional,
)
from coterie.evaluation.model_selection.selection import Choice
from coterie.evaluation.model_selection.shortlist import build_shortlist
from coterie.evaluation.verdict import build_separation_task
from coterie.kernels.knee import find_knee
from coterie.kernels.landmarks import MAX_LANDMARKS, build_landmarks_task
from coterie.kernels.neighbours import build_neighbours_task
from coterie.kernels.points import Points
from coterie.methods.clustering.base import get_clusterers, require_rows
from coterie.methods.clustering.k_path import LARGE_TABLE_MAX_K, LARGE_TABLE_ROWS
from coterie.methods.clustering.spaces import build_space_task

# The whole table may hold this many tiny, distant groups that the sample missed. Each takes a cluster.
SPARE_CLUSTERS = 3
SEGMENTATION_RESTARTS = 10


@dataclass(frozen=True)
class Selector:
    """Automatic choice on one set of points."""

    runner: Runner
    source: PointsSource
    seed: int
    k: int | None = None

    @property
    def points(self) -> Points:
        return self.runner.get(self.source.points)

    @property
    def sample_size(self) -> int:
        return DENSITY_SAMPLE_ROWS if is_low_dimensional(self.points) else SAMPLE_ROWS

    @property
    def is_sampled(self) -> bool:
        return len(self.points) > self.sample_size

    @property
    def sample_task(self) -> Task[Points]:
        return build_landmarks_task(self.source.points, len(self.points), self.seed, self.sample_size)

    def compute_ranking(self) -> Ranking:
        require_rows(self.k, self.points)
        sample_task = self.sample_task
        sample = self.runner.get(sample_task)
        # HDBSCAN would have to search the neighbours of a large table, which is too slow for a default.
        has_hdbscan = len(self.points) <= MAX_LANDMARKS
        search_space = build_search_space(sample, has_hdbscan, self.k and min(self.k, len(sample)))
        fits = [
            create_fit_task(
                entry.method,
                sample_task,
                sample,
                entry.method.resolve_settings({**entry.settings, "seed": self.seed}),
            )
            for entry in search_space
        ]
        self.runner.run_batch(fits, "Trying the methods")
        base_space = get_base_space(sample)
        spaces = {base_space, *(entry.settings.get("space", base_space) for entry in search_space)}
        graphs = {
            space: build_neighbours_task(build_space_task(sample_task, space)) for space in sorted(spaces)
        }
        base_points = build_space_task(sample_task, base_space)
        task = Task(rank_candidates, sample_task, base_points, search_space, self.k, *fits, **graphs)
        return self.runner.get(task.mark_slow("Comparing the candidates"))

    def plan_choice(self, ranking: Ranking) -> tuple[FitPlan, Choice]:
        """Fit the best candidate or, if its clusters do not differ from chance, the best segmentation."""
        # Without a `k` of its own, a method may give another count on all rows than on the sample.
        has_k = np.array(["k" in candidate.settings for candidate in ranking.candidates])
        allowed = None if self.k is None else (ranking.counts == self.k) & (has_k | (not self.is_sampled))
        shortlist, segmenter = build_shortlist(ranking, allowed), ranking.candidates[0]
        if self.k is None and not self.is_sampled:
            winner = shortlist.candidates[0].candidate.labels
            if (
                merges := replicates.find_pair_merges(ranking, winner, self.runner.get(self.sample_task))
            ) is not None:
                shortlist = build_shortlist(ranking, preferred=merges)
                shortlist = replace(shortlist, reason=f"{shortlist.reason} {replicates.REASON}")
        first = shortlist.candidates[0]
        plan = self.plan_candidate(first.candidate)
        segment_count = self.k or self._find_elbow(segmenter)
        is_clear = (
            first.candidate.method == segmenter.method and first.boundary_density < CLEAR_BOUNDARY_DENSITY
        )
        if not is_clear and self._lacks_groups(plan):
            shortlist = build_shortlist(ranking, allowed, segment_count)
            segments = shortlist.candidates[0].candidate
            # A cloud has many near-optimal segmentations, and only many restarts agree on the best.
            restarts = {} if self.is_sampled else {"restarts": SEGMENTATION_RESTARTS}
            plan = self.plan_candidate(replace(segments, settings={**segments.settings, **restarts}))
        names = [*shortlist.candidates[0].candidate.settings, "max_rows"]
        settings = {name: plan.settings[name] for name in names if plan.settings.get(name) is not None}
        return plan, Choice(
            shortlist, self.locate_sample(plan.points), settings | {"seed": self.seed}, self.seed
        )

    def plan_candidate(self, candidate: Candidate, points_task: Task[Points] | None = None) -> FitPlan:
        """Fit the method of `candidate` on all rows, cut as much like `candidate` as it can be."""
        method, settings = get_clusterers()[candidate.method], {**candidate.settings, "seed": self.seed}
        points_task = points_task or self.source.get_points(method)
        names, max_k = method.resolve_settings({}), candidate.count + SPARE_CLUSTERS
        if self.points.rows > LARGE_TABLE_ROWS and max_k > LARGE_TABLE_MAX_K and "max_k" in names:
            settings["max_k"] = max(max_k, settings.get("max_k", 0))
        if len(self.points) > MAX_LANDMARKS and "max_rows" in names:
            settings["max_rows"] = MAX_LANDMARKS
        plan = plan_fit(self.runner, method, points_task, settings)
        if not self.is_sampled or self.k is not None:
            return plan
        if "k" in settings:
            high = int(min(max_k, plan.ranges["k"].high))
            trials: list[Settings] = [{"k": k} for k in range(settings["k"], max(settings["k"], high) + 1)]
        else:
            trials = plan.list_slider_trials()
        cut = plan.match_cut(self.runner, trials, self.locate_sample(points_task), candidate.labels)
        return plan_fit(self.runner, method, points_task, {**settings, **cut})

    def locate_sample(self, points_task: Task[Points]) -> Ints:
        """Return the index of each sampled point among the points of `points_task`, which has the same
        rows."""
        points = self.points
        indices = np.full(len(points), points.rows)
        np.minimum.at(indices, points.inverse, self.runner.get(points_task).inverse)
        return (
            indices[np.unique(points.sample_rows(self.sample_size, self.seed))]
            if self.is_sampled
            else indices
        )

    def _lacks_groups(self, plan: FitPlan) -> bool:
        separation = self.runner.get(build_separation_task(plan.points, plan.partition))
        return separation is None or not separation.is_significant

    def _find_elbow(self, segmenter: Candidate) -> int:
        """Return the k up to which each further segment pays. Without groups, no k is truer than another."""
        settings = {**segmenter.settings, "k": None, "seed": self.seed}
        plan = plan_fit(self.runner, get_clusterers()[segmenter.method], self.sample_task, settings)
        return max(2, find_knee(self.runner.get(plan.fit)["costs"][:LARGE_TABLE_MAX_K]) + 1)
