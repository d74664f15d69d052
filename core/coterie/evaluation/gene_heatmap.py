"""The heatmap of an expression matrix: genes on a log scale, with the samples' annotations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from coterie.arrays import Ints
from coterie.evaluation.expression import Expression
from coterie.evaluation.heatmap import Heatmap, order_by_linkage, sample_rows
from coterie.evaluation.markers import MarkerEffects
from coterie.evaluation.sample_sheet import list_annotations, read_sample_labels
from coterie.features.matrix import Features
from coterie.tables.expression.normalization import compute_gene_moments
from coterie.tables.table import Table


def build_gene_heatmap(
    table: Table,
    features: Features,
    expression: Expression,
    labels: Ints,
    count: int,
    markers: MarkerEffects | None,
) -> Heatmap:
    """Draw on the `count` best `markers`, or without any on the most variable genes.

    `labels` is by feature row.
    """
    means, variances = compute_gene_moments(expression.values)
    by_cluster = markers.select_top_genes(max(1, count // len(markers.sizes))) if markers else []
    if is_by_markers := sum(map(len, by_cluster)) > 1:
        chosen = np.concatenate(by_cluster)[:count]
        groups = np.repeat(np.arange(len(by_cluster)), list(map(len, by_cluster)))[:count]
    else:
        chosen = np.argsort(-variances, kind="stable")[:count]
        groups = np.zeros(len(chosen), int)
    entries = sample_rows(labels)
    row_order, row_tree = order_by_linkage(features.values[entries], labels[entries])
    entries = entries[row_order]
    values = expression.get_dense_values(entries, chosen).T
    scores = (values - means[chosen, None]) / np.sqrt(np.where(variances > 0, variances, np.inf))[
        chosen, None
    ]
    gene_order, gene_tree = order_by_linkage(scores, groups)
    rows, names = features.rows[entries], read_sample_labels(table)
    genes = pd.Index([expression.labels[gene] for gene in chosen[gene_order]], name="gene")
    criterion = "that best mark the clusters" if is_by_markers else "that vary most"
    reading = (
        f"The {len(chosen):,} of {len(expression.genes):,} genes {criterion}, each as its {expression.unit} "
        "in "
        "standard deviations from its mean. The trees are average linkage on Euclidean distance; that of the "
        "samples uses all fitted features, and keeps each cluster together."
    )
    if len(entries) < len(labels):
        reading += f" {len(entries):,} rows stand for all {len(labels):,}."
    return Heatmap(
        rows,
        labels[entries],
        pd.DataFrame(values[gene_order], genes, [names[row] for row in rows]),
        scores[gene_order],
        row_tree,
        gene_tree,
        reading,
        tuple(replace(one, codes=one.codes[rows]) for one in list_annotations(table)),
    )
