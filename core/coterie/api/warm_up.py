"""Compile every kernel now, so that no later run waits for it: `python -m coterie.api.warm_up`."""

import numpy as np
import pandas as pd

import coterie
from coterie.evaluation.model_selection.auto import get_cluster_methods
from coterie.kernels.kdtree import CACHED_ROWS
from coterie.kernels.neighbours import GRAPH_WIDTH, run_nn_descent
from coterie.methods.anomaly.base import get_detectors
from coterie.methods.reduction.base import get_reducers
from coterie.methods.series.base import get_series_methods
from coterie.tables.source import Source

WIDE_COLUMN_COUNT = 5001
"""Enough columns for the reader to use its scanner."""


def compile_kernels() -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 4))).assign(kind=rng.choice(list("abc"), 300))
    for method in get_cluster_methods():
        coterie.cluster(table, method)
    for method, reducer in get_reducers().items():
        if not reducer.supervised:
            coterie.reduce(table, method)
    for method, detector in get_detectors().items():
        if not detector.needs_clusters:
            coterie.anomalies(table, method)
    coterie.cluster(pd.DataFrame(rng.normal(size=(2 * CACHED_ROWS, 2))), "dbscan")
    for manhattan in (False, True):
        run_nn_descent(rng.normal(size=(300, 4)), GRAPH_WIDTH, manhattan)
    # Rules are only formed and judged once they are asked for.
    coterie.rules([["tea", "milk", "jam"], ["tea", "milk"], ["bread"]] * 50).to_frame()
    for method in get_series_methods():
        coterie.cluster_series(rng.normal(size=(30, 40)), method, k=2).to_frame()
    wide = pd.DataFrame(rng.normal(size=(3, WIDE_COLUMN_COUNT))).add_prefix("x").to_csv(index=False)
    coterie.read(Source.from_bytes("wide.csv", wide.encode()))


if __name__ == "__main__":
    compile_kernels()
