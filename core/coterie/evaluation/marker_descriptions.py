"""Names, card facts and profile columns for clusters, from their marker genes."""

from collections import Counter

import numpy as np
import pandas as pd

from coterie.evaluation.cards import Fact
from coterie.evaluation.columns import ColumnData, extract_columns
from coterie.evaluation.expression import Expression
from coterie.evaluation.markers import SCORE_STANDARD_ERRORS, MarkerEffects
from coterie.evaluation.traits import truncate_phrase
from coterie.io.cells import make_unique_names
from coterie.messages import format_number, format_percent
from coterie.tables.table import Table

MIN_NAMING_EFFECT = 1.0
"""A gene names a cluster only if it is this many standard deviations higher there, and its score positive."""
NAMING_CANDIDATES = 200
PROFILED_GENES = 6


def build_marker_names(expression: Expression, effects: MarkerEffects, cluster_count: int) -> list[str]:
    """Name each cluster by its two best markers, or by its two most lacking genes if it has none."""
    names, changes, owners = [], effects.changes, effects.means.argmax(axis=0)
    is_clear = np.abs(changes) > np.maximum(
        MIN_NAMING_EFFECT * effects.spreads, SCORE_STANDARD_ERRORS * effects.standard_errors
    )
    for cluster, order in enumerate(effects.order):
        high, low = order[:NAMING_CANDIDATES], np.argsort(changes[cluster], kind="stable")[:NAMING_CANDIDATES]
        high = high[is_clear[cluster, high] & (changes[cluster, high] > 0)]
        low = low[is_clear[cluster, low] & (changes[cluster, low] < 0)]
        # A gene that is higher still in another cluster tells this one from fewer of the others.
        high = high[np.argsort(owners[high] != cluster, kind="stable")]
        labels = [truncate_phrase(expression.labels[gene]) for gene in (high if len(high) else low)[:2]]
        direction = "High" if len(high) else "Low"
        if labels and all(map(str.isdecimal, labels)):
            direction += " genes" if len(labels) > 1 else " gene"
        names.append(f"{direction} {', '.join(labels)}" if labels else f"Cluster {cluster}")
    names += [f"Cluster {cluster}" for cluster in range(len(names), cluster_count)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({cluster})" for cluster, name in enumerate(names)]


def build_marker_facts(expression: Expression, effects: MarkerEffects, count: int) -> list[tuple[Fact, ...]]:
    """Return a sentence on each of up to `count` markers of each cluster."""
    overall = effects.means[0] * effects.sizes[0] / len(expression.rows)
    overall += effects.other_means[0] * (1 - effects.sizes[0] / len(expression.rows))

    def build_fact(cluster: int, gene: int) -> Fact:
        label = "Gene " * expression.labels[gene].isdecimal() + expression.labels[gene]
        mean, other_mean = effects.means[cluster, gene], effects.other_means[cluster, gene]
        text = f"{label} averages {format_number(mean)}, against {format_number(other_mean)} elsewhere"
        if expression.is_log2:
            fold = format_number(2 ** (mean - other_mean))
            text = f"{label} is {fold} times as high as elsewhere"
        share, other_share = effects.shares[cluster, gene], effects.other_shares[cluster, gene]
        if share > other_share:
            text += f", and above zero in {format_percent(share)}, against {format_percent(other_share)}"
        return Fact(expression.genes[gene], None, float(mean), float(overall[gene]), f"{text}.")

    return [
        tuple(build_fact(cluster, gene) for gene in genes)
        for cluster, genes in enumerate(effects.select_top_genes(count))
    ]


def extract_marker_columns(expression: Expression, effects: MarkerEffects, row_count: int) -> ColumnData:
    """Return the normalised values of each cluster's best markers, for all `row_count` rows of the table."""
    genes = np.unique(np.concatenate([effects.order[:, 0], *effects.select_top_genes(PROFILED_GENES)]))
    values = np.full((row_count, len(genes)), np.nan)
    values[expression.rows] = expression.get_dense_values(slice(None), genes)
    names = make_unique_names(expression.labels[gene] for gene in genes)
    return extract_columns(Table("", pd.DataFrame(values, columns=names), dict.fromkeys(names, "number"), {}))
