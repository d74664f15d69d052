"""The clusters that a rules step names, as a label for each row of the table that holds the baskets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.clusters.result import Clustering
from coterie.api.plans.rows import link_file_rows
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.arrays import Ints
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.messages import InputError, format_list
from coterie.methods.association.segments import Segments
from coterie.tables.reshaping.base import format_level


def build_segments(runner: Runner, step: Step) -> Segments | None:
    table = runner.get(plan_table(get_table_step(step)))
    if column := step.settings.get("clusters"):
        table.require_columns([column])
        codes, levels = pd.factorize(table.frame[column], sort=True)
        values = list(map(format_level, levels))
        return Segments(codes, [f"{column} = {value}" for value in values], values)
    if not (clusters_step := step.inputs.get("clusters")):
        return None
    clustering = Clustering(runner, clusters_step)
    return map_segments(runner, clustering.labels, clustering.names, clusters_step, step)


def map_segments(
    runner: Runner, labels: Ints, names: Sequence[str], clusters_step: Step, step: Step
) -> Segments:
    """Return the `labels` of the rows of `clusters_step` as segments of the rows of `step`."""
    if get_table_step(clusters_step) != get_table_step(step):
        # Customers were clustered, for example, and these are their orders. The file's rows connect the two.
        by_file_row = np.append(labels, -1)[link_file_rows(runner, clusters_step)[1]]
        link = link_file_rows(runner, step)[1]
        if len(link) != len(by_file_row):
            raise InputError("The clusters come from another reading of the file.", "bad-setting")
        labels = np.full(len(runner.get(plan_table(get_table_step(step))).frame), -1)
        labels[link[link >= 0]] = by_file_row[link >= 0]
    return Segments(labels, list(names), list(map(str, range(len(names)))))


def find_segment(segments: Segments | None, within: Any) -> int:
    """Return the index of the cluster whose name, value in the column, or number is `within`."""
    if segments is None:
        raise InputError("within names a cluster, so give clusters too.", "bad-setting")
    for candidates in (list(segments.names), list(segments.values)):
        if str(within) in candidates:
            return candidates.index(str(within))
    raise InputError(
        f"There is no cluster {within!r}. There are {format_list(segments.names, 12)}.", "unknown-cluster"
    )
