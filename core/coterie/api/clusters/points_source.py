"""The points that a clustering is fitted on, with the mask of missing values for the methods that use it."""

from dataclasses import dataclass

from coterie.api.plans.features import plan_features
from coterie.api.plans.tables import plan_table
from coterie.arrays import Bools
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.features.matrix import Features
from coterie.features.missing_cells import find_missing_features
from coterie.kernels.missing_masks import attach_missing_mask, split_by_missing_mask
from coterie.kernels.points import Points
from coterie.methods.clustering.base import Clusterer
from coterie.tables.table import Table


@dataclass(frozen=True)
class PointsSource:
    points: Task[Points]
    split_points: Task[Points] | None = None
    """The points with a missing value kept apart from an observed one that equals the imputed one."""

    def get_points(self, method: Clusterer) -> Task[Points]:
        return self.split_points if self.split_points and method.takes_missing else self.points


def plan_masked_points(runner: Runner, points: Task[Points], features_step: Step) -> PointsSource:
    """Return `points` with their mask. After a reduction, no feature stands for a single cell."""
    if features_step.kind == "prepare":
        mask = Task(_find_missing, plan_table(features_step.primary_input), plan_features(features_step))
        if runner.get(mask) is not None:
            return PointsSource(
                Task(attach_missing_mask, points, mask), Task(split_by_missing_mask, points, mask)
            )
    return PointsSource(points)


def _find_missing(table: Table, features: Features) -> Bools | None:
    return find_missing_features(features.state, table, features.rows)
