"""Saving clusters, and assigning new rows to them."""

from collections.abc import Iterator

import numpy as np

from coterie.api.clusters.grouping import Grouping
from coterie.api.clusters.plan import ClusterPlan
from coterie.api.clusters.result import Clustering
from coterie.api.columns import CLUSTER, build_cluster_columns
from coterie.api.saved.applier import Applier, Predictions
from coterie.arrays import Bools, Floats, Ints, State
from coterie.engine.declarations import Method
from coterie.engine.runner import Runner
from coterie.features.missing_cells import find_missing_features
from coterie.methods.clustering.base import NOISE, Clusterer, get_clusterers
from coterie.methods.clustering.edits import assign_clusters, prepare_values
from coterie.tables.table import Table


class ClusterApplier(Applier[Grouping]):
    assigns_clusters = True

    def build_model(self, result: Grouping) -> State:
        return result._plan.build_model(result._runner)

    def build_part(self, result: Grouping) -> State:
        levels = result._exported_levels if isinstance(result, Clustering) else {}
        return super().build_part(result) | {
            "levels": {
                name: {"model": self.build_model(level), "names": list(names)}
                for name, (level, names) in levels.items()
            },
            "names": list(result.names),
            "colours": result.colours,
            "singletons": max(
                _count_singletons(one._runner, one._plan)
                for one in (result, *(level for level, _ in levels.values()))
            ),
        }

    def count_user_data(self, part: State) -> tuple[int, int]:
        """Also count each cluster of one distinct row, since its centre is that row."""
        row_count, value_count = super().count_user_data(part)
        return max(row_count, part.get("singletons", 0)), value_count

    def get_clusters(self, result: Grouping) -> Grouping:
        return result

    def apply_part(
        self, part: State, table: Table, prepared: tuple[Floats, Ints] | None = None
    ) -> dict[str, np.ndarray]:
        values, rows = prepared or self.prepare_rows(part, table)
        takes_missing = any(
            isinstance(one, Clusterer) and one.takes_missing for one in self.list_methods(part)
        )
        if takes_missing and "before" not in part["features"]:
            part = part | {"missing": find_missing_features(part["features"], table, rows)}
        return super().apply_part(part, table, (values, rows))

    def predict(self, part: State, values: Floats) -> Predictions:
        labels = predict_clusters(part["model"], values, part.get("missing"))
        predictions: Predictions = {CLUSTER: (labels.astype(np.int32), NOISE)}
        for name, level in part.get("levels", {}).items():
            labels = predict_clusters(level["model"], values, part.get("missing")).astype(np.int32)
            (column, _), (name_column, names) = build_cluster_columns(labels, level["names"], name).items()
            predictions |= {column: (labels, NOISE), name_column: (np.asarray(names, object), None)}
        return predictions

    def list_methods(self, part: State) -> Iterator[Method]:
        models = [part["model"], *(level["model"] for level in part.get("levels", {}).values())]
        while models:
            model = models.pop()
            models += [edit[key] for edit in model["edits"] for key in ("parts", "finer") if key in edit]
            yield get_clusterers()[model["method"]]


def predict_clusters(model: State, values: Floats, missing: Bools | None = None) -> Ints:
    """Return the cluster of each row of features. `missing` marks the imputed ones."""
    return assign_clusters(model, *_order_features(model, values, missing))


def prepare_features(model: State, values: Floats, missing: Bools | None = None) -> Floats:
    """Return rows of features as the method of `model` takes them."""
    return prepare_values(get_clusterers()[model["method"]], model, *_order_features(model, values, missing))


def _order_features(model: State, values: Floats, missing: Bools | None) -> tuple[Floats, Bools | None]:
    return order_columns(model, values), None if missing is None else order_columns(model, missing)


def order_columns(model: State, values: np.ndarray) -> np.ndarray:
    """Return the features `values` in the column order that `model` was fitted in."""
    return values if model.get("columns") is None else np.ascontiguousarray(values[:, model["columns"]])


def _count_singletons(runner: Runner, plan: ClusterPlan) -> int:
    """Return how many fitted clusters, those of a split or a finer level included, hold one distinct row."""
    count = sum(_count_singletons(runner, edit.parts) for edit in plan.edits if edit.parts)
    for fit in (plan.fit, *(edit.finer for edit in plan.edits if edit.finer)):
        labels = runner.get(fit.partition).labels
        count += int(np.count_nonzero(np.bincount(labels[labels != NOISE]) == 1))
    return count
