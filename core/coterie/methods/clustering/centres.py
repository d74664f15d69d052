"""Centroid-based methods: many restarts on a coreset, then a refinement on all rows."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from operator import call
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.diagnostics import Curves, Diagnostic
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import report_progress
from coterie.engine.threads import parallel_map
from coterie.kernels.axes import compute_principal_axes, project_rows
from coterie.kernels.knee import find_knee
from coterie.kernels.points import Points
from coterie.kernels.sampling import build_coresets
from coterie.kernels.silhouette import SAMPLE_SIZE
from coterie.messages import Notice
from coterie.methods.clustering.base import RESTARTS, K, Partition
from coterie.methods.clustering.k_path import MAX_K, PathClusterer, compute_mean_silhouettes, downcast_labels

if TYPE_CHECKING:
    from coterie.kernels.lloyd import Solution
    from coterie.kernels.tiles import Assignment, TiledRows

# The first coreset ranks restarts only to within about 1%, so the best few are rerun on a larger one.
RESTARTS_PER_CANDIDATE, FINAL_SIZE = 2, 32_768
# On a sample, a relative decrease in cost below this is within the sampling error.
TOLERANCE = 1e-4
# Restarts on wider tables run on this many principal axes, which hold the structure that centres can find.
SKETCH_DIMS = 48


class CentreClusterer(PathClusterer):
    params: ClassVar[tuple[Param, ...]] = (K, MAX_K, RESTARTS)
    manhattan: ClassVar[bool] = False
    objective_name: ClassVar[str]
    """The name of the objective, for the elbow plot's axis."""

    @abstractmethod
    def update_centres(self, points: Points, rows: TiledRows, assignment: Assignment) -> Floats:
        """Return the optimal centre of each cluster of `rows`."""

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.kernels.lloyd import compute_means, run_lloyd, run_lloyd_batch, search_centres
        from coterie.kernels.tiles import TiledRows

        recentre, ks, seed = (
            partial(self.update_centres, points),
            self.list_k_values(settings),
            settings["seed"],
        )
        sample, final = build_coresets(points, [SAMPLE_SIZE, FINAL_SIZE], seed)
        all_rows = TiledRows(points.values, points.counts, self.manhattan)
        sample_rows, final_rows = (
            TiledRows(points.values[s.indices], s.weights, self.manhattan)
            if len(s.indices) < len(points)
            else all_rows
            for s in (sample, final)
        )
        search_rows = sample_rows
        if points.values.shape[1] > SKETCH_DIMS:
            axes = compute_principal_axes(sample_rows.values, sample_rows.weights, SKETCH_DIMS)
            search_rows = TiledRows(
                project_rows(sample_rows.values, axes.centre, axes.directions), sample_rows.weights
            )
        search_update = recentre if search_rows is sample_rows else compute_means
        restarts = settings["restarts"]
        tolerance = 0.0 if sample_rows is all_rows else TOLERANCE

        def find_candidates(k: int, previous: Floats) -> list[Solution]:
            rng = np.random.default_rng([seed, k])
            solutions = search_centres(search_rows, previous, k, TOLERANCE, rng, search_update, restarts)
            return solutions[: -(-restarts // RESTARTS_PER_CANDIDATE)]

        def refine_candidates(k: int, candidates: list[Solution]) -> Solution:
            initial_centres = [
                candidate.centres
                if search_rows is sample_rows
                else _compute_full_means(sample_rows, candidate.assignment.labels, k)
                for candidate in candidates
            ]
            best = min(
                run_lloyd_batch(final_rows, initial_centres, tolerance, recentre), key=lambda s: s.cost
            )
            return (
                best if final_rows is all_rows else run_lloyd(all_rows, best.centres, 3 * TOLERANCE, recentre)
            )

        state: State = {"unsettled": [], "sampled": sample_rows is not all_rows}
        labellings, costs, candidates = [], [], find_candidates(ks[0], search_rows.values[:0])
        for index, k in enumerate(ks):
            report_progress(sum(ks[:index]) / sum(ks))
            # The search is mostly sequential, so that of the next k runs while this one is refined.
            jobs: list[Callable[[], Any]] = [partial(refine_candidates, k, candidates)]
            jobs += [
                partial(find_candidates, next_k, candidates[0].centres)
                for next_k in ks[index + 1 : index + 2]
            ]
            best, *next_candidates = parallel_map(call, jobs) if state["sampled"] else map(call, jobs)
            candidates = next_candidates[0] if next_candidates else []
            state[f"centres_{k}"] = best.centres
            state["unsettled"] += [] if best.converged else [k]
            labellings.append(downcast_labels(best.assignment.labels, k))
            costs.append(best.cost)
        in_sample = [labels[sample.indices] for labels in labellings[: settings["max_k"]]]
        state["costs"] = np.array(costs[: settings["max_k"]])
        state["silhouette"] = compute_mean_silhouettes(points, sample, in_sample)
        return state | self.build_path_state(points, settings, labellings)

    def build_model(self, points: Points, fit: State, settings: Settings, partition: Partition) -> State:
        return {"centres": fit[f"centres_{settings['k']}"], "numbers": partition.numbers}

    def predict(self, model: State, values: Floats) -> Ints:
        from coterie.kernels.tiles import TiledRows

        return model["numbers"][TiledRows(values, manhattan=self.manhattan).find_nearest(model["centres"])[0]]

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        ks = np.arange(1, len(fit["costs"]) + 1)
        elbow = Curves(
            "Elbow",
            "Past the elbow, one more cluster tightens the groups only a little.",
            "Number of clusters",
            self.objective_name,
            ks,
            {self.objective_name: fit["costs"]},
            {"elbow": ks[find_knee(fit["costs"])], "current": settings["k"]},
        )
        return [elbow, *super().build_diagnostics(points, fit, settings, partition)]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        sampled = Notice(
            f"Starting centres and silhouettes come from a weighted sample of about {SAMPLE_SIZE:,} rows; "
            "the final centres and labels come from all rows.",
            "sampled",
        )
        return [sampled] * fit["sampled"] + super().list_notices(fit, settings)


def _compute_full_means(rows: TiledRows, labels: Ints, k: int) -> Floats:
    """Return the means, in all dimensions, of clusters that were found on the sketch."""
    members = (labels == np.arange(k)[:, None]) * rows.weights
    return members @ rows.values / np.maximum(members.sum(axis=1, keepdims=True), 1e-300)
