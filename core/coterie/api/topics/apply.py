"""Saving topics, assigning new texts to them, and grouping those that fit none."""

from typing import cast

import numpy as np

from coterie.api.clusters.apply import ClusterApplier, order_columns
from coterie.api.clusters.grouping import Grouping
from coterie.arrays import Floats, Ints, State
from coterie.evaluation.phrase_index import build_phrase_index
from coterie.evaluation.phrases import build_topic_names, find_wordings
from coterie.features.embedding.text_vectors import TextVectorState, read_texts, transform_texts
from coterie.kernels.landmarks import MAX_LANDMARKS, subsample_points
from coterie.methods.topics.novelty import find_novel_groups
from coterie.tables.table import Table


class TopicApplier(ClusterApplier):
    compares_columns = False

    def build_part(self, result: Grouping) -> State:
        part = super().build_part(result)
        # Leiden's model holds such a sample already.
        has_sample = "landmarks" in part["model"]["state"]
        return part | {
            "sample": None
            if has_sample
            else {"landmarks": subsample_points(result._points, MAX_LANDMARKS, 0).values}
        }

    def list_inputs(self, part: State) -> list[str]:
        return list(part["features"]["columns"])

    def prepare_rows(self, part: State, table: Table) -> tuple[Floats, Ints]:
        return transform_texts(cast(TextVectorState, part["features"]), table)

    def find_new_groups(
        self, part: State, table: Table, values: Floats, rows: Ints
    ) -> tuple[Ints, list[str]]:
        labels = np.full(len(table.frame), -1)
        fitted = (part["sample"] or part["model"]["state"])["landmarks"]
        labels[rows] = find_novel_groups(fitted, order_columns(part["model"], values))
        if labels.max() < 0:
            return labels, []
        index = build_phrase_index(read_texts(table, part["features"]["columns"]))
        wordings = find_wordings(index, labels, int(labels.max()) + 1)
        kept = [group for group, wording in enumerate(wordings) if not wording.is_leftover]
        numbers = np.full(len(wordings) + 1, -1)
        numbers[kept] = np.arange(len(kept))
        return numbers[labels], build_topic_names([wordings[group] for group in kept])
