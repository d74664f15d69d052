"""The columns that describe an expression matrix's samples: annotations, labels and batches."""

import re
from dataclasses import dataclass

import pandas as pd

from coterie.arrays import Ints
from coterie.evaluation.column_tests import SIGNIFICANCE_LEVEL, compute_column_tests
from coterie.evaluation.columns import Category, encode_category
from coterie.tables.names import normalize_name
from coterie.tables.table import Table

MAX_ANNOTATIONS, MAX_LEVELS, MAX_CANDIDATES = 4, 12, 60
MIN_BATCH_ASSOCIATION = 0.5
"""Cramér's V from which the clusters are said to follow a batch."""
MAX_PLAIN_LABEL_LENGTH, MAX_SHORTENED_LABELS = 16, 2000
LANE = "the sequencing lane in the samples' names"

_BATCH = re.compile(
    r"(^| )(batch|lane|run|plate|flow ?cell|chip|slide|site|cent(er|re)|lab|operator|technician|kit|protocol"
    r"|platform|chemistry|instrument|pool|date|donor|orig ident)\d*( |$)"
)
_LANE = r"_(L00\d)(?:[_.]|$)"
"""As in the file names that Illumina's software writes."""


@dataclass(frozen=True)
class BatchEffect:
    column: str
    """A column's name, or LANE."""
    association: float
    p_value: float
    is_confounded: bool
    """Whether no batch holds samples of two clusters."""


def list_annotations(table: Table) -> list[Category]:
    """Return the first describing columns that have a few levels, each of which is not just one sample."""
    names = [name for name in _list_describing_columns(table) if table.frame[name].dtype.kind != "f"]
    max_levels = min(MAX_LEVELS, len(table.frame) // 2)
    names = [name for name in names if 2 <= table.frame[name].nunique() <= max_levels]
    return [encode_category(name, table.frame[name]) for name in names[:MAX_ANNOTATIONS]]


def find_label_column(table: Table) -> str | None:
    """Return the id column with the shortest values among those that tell every row apart."""
    columns = {name: table.frame[name].astype("str") for name in table.get_columns("id")}
    lengths = {
        name: cells.str.len().max()
        for name, cells in columns.items()
        if cells.is_unique and not cells.hasnans
    }
    return min(lengths, key=lengths.__getitem__, default=None)


def read_sample_labels(table: Table) -> list[str]:
    """Return a short, distinct label for each row: from its shortest id, up to a separator if that is
    long."""
    if not (column := find_label_column(table)):
        return [f"Row {row + 1}" for row in range(len(table.frame))]
    labels = table.frame[column].astype("str").tolist()
    if max(map(len, labels)) <= MAX_PLAIN_LABEL_LENGTH or len(labels) > MAX_SHORTENED_LABELS:
        return labels
    # The directories of a path, as in featureCounts' output, come before anything that tells samples apart.
    for stems in ([re.split(r"[/\\]", label)[-1] for label in labels], labels):
        parts = [re.findall(r"[_. ]*[^_. ]+", stem) for stem in stems]
        for count in range(1, max(map(len, parts)) + 1):
            if len(set(prefixes := ["".join(one[:count]) for one in parts])) == len(labels):
                return prefixes
    return labels


def find_batch_effects(table: Table, labels: Ints) -> list[BatchEffect]:
    """Return the batch columns that the clusters in `labels` follow, the closest first."""
    cells = {
        name: table.frame[name]
        for name in _list_describing_columns(table)
        if _BATCH.search(normalize_name(name))
    }
    for name in table.get_columns("id")[:1]:
        cells[LANE] = table.frame[name].astype("str").str.extract(_LANE)[0]
    frame = pd.DataFrame(
        {
            name: column.astype("str").astype("category")
            for name, column in cells.items()
            if 2 <= column.nunique() <= column.count() // 2
        }
    )
    if frame.empty:
        return []
    batches = Table(table.name, frame, dict.fromkeys(frame, "category"), {})
    tests = compute_column_tests(batches, labels, ()).sort_values(
        "effect_size", ascending=False, kind="stable"
    )
    tests = tests[(tests["q_value"] <= SIGNIFICANCE_LEVEL) & (tests["effect_size"] >= MIN_BATCH_ASSOCIATION)]
    clusters = pd.Series(labels).where(labels >= 0)
    return [
        BatchEffect(
            name,
            test["effect_size"],
            test["p_value"],
            bool(clusters.groupby(frame[name]).nunique().max() == 1),
        )
        for name, test in tests.iterrows()
    ]


def _list_describing_columns(table: Table) -> list[str]:
    names = [*table.supplementary, *table.get_columns("category", "date")]
    return [name for name in names if table.get_kind(name) != "vector"][:MAX_CANDIDATES]
