"""The verdict on whether groups are real: they must differ from a null model's, and be stable."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from coterie.arrays import Ints
from coterie.engine.tasks import Task
from coterie.evaluation.agreement import build_contingency_table, compute_mutual_information
from coterie.evaluation.columns import ColumnData
from coterie.evaluation.null_model import MAX_DISCRETE_VALUES
from coterie.evaluation.separation import Separation as Separation
from coterie.evaluation.separation import compute_separation
from coterie.evaluation.stability import Stability
from coterie.evaluation.subsample import draw_subsample
from coterie.kernels.points import Points
from coterie.messages import format_count, format_list, format_percent
from coterie.methods.clustering.base import Partition

# A strong cluster is this stable, and its conductance is at most this fraction of the null model's.
MIN_STABILITY, STRONG_CONDUCTANCE_RATIO = 0.85, 0.5
# Its conductance is also low in itself: lower if no silhouette above the null model's supports it.
COMPACT_CONDUCTANCE, LOOSE_CONDUCTANCE = 0.05, 0.03
# The test lacks power with fewer rows a cluster, or if it would miss this much more silhouette.
MIN_ROWS_PER_CLUSTER, MAX_REQUIRED_GAIN = 10, 0.1
# Clusters with this much normalised mutual information with one column only restate it.
RESTATED_INFORMATION = 0.9

Verdict = Literal["strong", "weak", "none"]
ClusterStatus = Literal["apart", "fragmented", "blended", "unstable", "segment"]

STATUS_PHRASES: dict[ClusterStatus, tuple[str, str]] = {
    "apart": ("stands clearly apart", "stand clearly apart"),
    "fragmented": ("is made of separate parts", "are made of separate parts"),
    "blended": ("blends into others", "blend into others"),
    "unstable": ("shifts with the sample", "shift with the sample"),
    "segment": ("is a segment", "are segments"),
}
"""For one cluster, and for several."""


@dataclass(frozen=True)
class ClusterAssessment:
    cluster: int
    status: ClusterStatus
    silhouette: float
    crossing: float
    """The share of its rows' links to their neighbours that lead to another cluster."""
    stability: float

    @property
    def verdict(self) -> Verdict:
        return "strong" if self.status == "apart" else "none" if self.status == "segment" else "weak"

    @property
    def finding(self) -> str:
        return STATUS_PHRASES[self.status][0].capitalize()

    def __str__(self) -> str:
        return (
            f"{self.finding}: silhouette {self.silhouette:z.2f}, {format_percent(self.crossing)} of its "
            "links "
            f"cross, {format_percent(self.stability)} stable."
        )


@dataclass(frozen=True)
class Assessment:
    verdict: Verdict
    title: str
    explanation: str
    """The rest of the headline, after the title."""
    evidence: tuple[str, ...]
    restates: str | None
    """The column, if any, that the clusters only restate."""
    clusters: tuple[ClusterAssessment, ...] = ()
    """The fifty largest. The verdict is "strong" only if each of theirs is."""
    is_conclusive: bool = True
    """False where the verdict is "none" because the test cannot tell."""

    @property
    def headline(self) -> str:
        return f"{self.title}: {self.explanation}"

    def __str__(self) -> str:
        return " ".join([self.headline, *self.evidence])


def build_separation_task(points: Task[Points], partition: Task[Partition]) -> Task[Separation | None]:
    """Build the task that compares a partition's separation with the null model's."""
    return Task(compute_separation, Task(draw_subsample, points, partition)).mark_slow(
        "Comparing with tables that have no groups"
    )


def find_restated_column(columns: ColumnData, labels: Ints) -> str | None:
    """Return the discrete column that carries almost the same information as `labels`, if any."""
    sample = np.flatnonzero(labels >= 0)
    sample = sample[:: max(1, len(sample) // 5000)]
    encoded_columns = [(category.name, category.codes[sample]) for category in columns.categories]
    values = columns.values[sample]
    for index in np.flatnonzero(
        np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0) > 0, axis=0) < MAX_DISCRETE_VALUES
    ):
        encoded_columns.append((columns.names[index], np.unique(values[:, index], return_inverse=True)[1]))
    information = [
        (compute_mutual_information(build_contingency_table(labels[sample], codes)), name)
        for name, codes in encoded_columns
        if len(sample)
    ]
    best, name = max(information, default=(0, None))
    return name if best >= RESTATED_INFORMATION and labels.max() > 0 else None


def assess_clusters(
    separation: Separation | None, stability: Stability | None, restates: str | None
) -> Assessment:
    """Combine separation and stability into a verdict, with its headline and evidence."""
    if separation is None or stability is None:
        return Assessment(
            "none", "No groups", "there are not two clusters of several rows to compare.", (), None
        )
    clusters = tuple(
        _assess_cluster(separation, stability, index) for index in range(len(separation.clusters))
    )
    verdict: Verdict
    doubt = None if separation.is_significant else _explain_doubt(separation)
    if doubt:
        verdict, title, explanation = "none", "Cannot tell", f"{doubt}. Treat this as a segmentation."
    elif not separation.is_significant:
        verdict, title = "none", "No natural groups"
        explanation = "this is a segmentation, a handy way to divide the rows."
    elif all(cluster.status == "apart" for cluster in clusters):
        verdict, title, explanation = "strong", "Strong groups", "they stand clearly apart, and they hold up."
    else:
        verdict, title = "weak", "Weak groups"
        explanation = f"more than chance gives, but {_describe_weakness(clusters)}."
    if restates:
        explanation += f" The split only restates the column {restates}."
    evidence = _list_evidence(separation, stability)
    return Assessment(verdict, title, explanation, evidence, restates, clusters, is_conclusive=not doubt)


def _assess_cluster(separation: Separation, stability: Stability, index: int) -> ClusterAssessment:
    cluster = int(separation.clusters[index])
    silhouette = float(separation.cluster_silhouettes[index])
    conductance = float(separation.cluster_conductances[index])
    # A mean of overlaps of exactly 1 can fall short of 1 by a rounding error.
    overlap = round(float(stability.by_cluster[cluster]), 12)
    max_conductance = min(
        COMPACT_CONDUCTANCE if separation.is_compact[index] else LOOSE_CONDUCTANCE,
        STRONG_CONDUCTANCE_RATIO * float(separation.null_conductances.mean()),
    )
    status: ClusterStatus
    if not separation.is_significant:
        status = "segment"
    elif separation.is_fragmented[index]:
        status = "fragmented"
    elif conductance > max(max_conductance, separation.edge_share):
        status = "blended"
    else:
        status = "apart" if overlap >= MIN_STABILITY else "unstable"
    return ClusterAssessment(cluster, status, silhouette, conductance, overlap)


def _explain_doubt(separation: Separation) -> str | None:
    """Return why a test that is not significant is no evidence against groups, if it is none."""
    if (
        separation.row_count < MIN_ROWS_PER_CLUSTER * len(separation.clusters)
        or separation.compactness.compute_required_margin() > MAX_REQUIRED_GAIN
    ):
        rows, groups = (
            format_count(separation.row_count, "row"),
            format_count(len(separation.clusters), "group"),
        )
        return f"with {rows}, chance varies too much to confirm or rule out {groups}"
    if separation.is_suggestive:
        return "the groups look better than chance usually gives, but not by enough to be sure"
    return None


def _describe_weakness(clusters: tuple[ClusterAssessment, ...]) -> str:
    counts = Counter(cluster.status for cluster in clusters)
    if counts["blended"] == len(clusters):
        return "they blend into each other"
    faults = [status for status in STATUS_PHRASES if counts[status] and status != "apart"]
    total = f" of the {len(clusters)}"
    return format_list(
        f"{counts[status]}{total * (status == faults[0])} {STATUS_PHRASES[status][counts[status] > 1]}"
        for status in faults
    )


def _list_evidence(separation: Separation, stability: Stability) -> tuple[str, ...]:
    """Return a sentence for each score. The two that are tested end in the outcome of their test."""
    is_compact, is_isolated = separation.compactness.exceeds_null(), separation.isolation.exceeds_null()
    silhouette_outcome = "clearly higher" if is_compact else "not clearly higher"
    conductance_outcome = "clearly fewer" if is_isolated else "not clearly fewer"
    if is_isolated and not is_compact:
        silhouette_outcome += ". It favours round clusters, so the verdict rests on the links"
    if is_compact and not is_isolated:
        conductance_outcome += ", so the verdict rests on the silhouette"
    subject = "With noise rows in their nearest cluster, silhouette" if separation.has_noise else "Silhouette"
    decimals = 3 if separation.null_silhouettes.mean() < 0.1 else 2
    return (
        f"{subject} is {separation.silhouette:z.{decimals}f}, against "
        f"{separation.null_silhouettes.mean():z.{decimals}f} for tables with the same spread and no groups: "
        f"{silhouette_outcome}.",
        f"{format_percent(separation.conductance)} of links between neighbouring rows cross from one cluster "
        f"to another, against {format_percent(float(separation.null_conductances.mean()))}: "
        f"{conductance_outcome}.",
        f"The clusters come back {format_percent(round(stability.overall, 12))} the same when a fifth of the "
        "rows is left out.",
    )
