"""Saving clusters of series, and assigning new series to them."""

from collections.abc import Iterator

import numpy as np

from coterie.api.clusters.apply import ClusterApplier
from coterie.api.columns import CLUSTER
from coterie.api.saved.applier import Predictions
from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Method, get_method
from coterie.methods.clustering.base import NOISE
from coterie.methods.series.base import get_series_methods
from coterie.methods.series.prepare import transform_series
from coterie.tables.table import Table


class SeriesApplier(ClusterApplier):
    has_fixed_columns = compares_columns = False

    def list_inputs(self, part: State) -> list[str]:
        return list(part["features"]["columns"])

    def prepare_rows(self, part: State, table: Table) -> tuple[Floats, Ints]:
        return transform_series(part["features"], table)

    def predict(self, part: State, values: Floats) -> Predictions:
        model = part["model"]
        labels = get_method(get_series_methods(), model["method"]).predict(model["state"], values)
        for merge in model.get("edits", ()):
            labels = merge["numbers"][labels]
        return {CLUSTER: (labels.astype(np.int32), NOISE)}

    def list_methods(self, part: State) -> Iterator[Method]:
        yield get_method(get_series_methods(), part["model"]["method"])
