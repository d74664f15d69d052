"""Marker genes: each cluster against all other samples, gene by gene."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import report_progress
from coterie.evaluation.expression import Expression
from coterie.evaluation.traits import MAX_GROUPS
from coterie.tables.expression.normalization import replace_entries

SCORE_STANDARD_ERRORS = 2
"""A gene's score is its fold change less this many standard errors: large and consistent changes lead."""
PROGRESS_GENES = 500
CAVEAT = (
    "The clusters were made from these same values, so the p-values describe and rank the genes. They are no "
    "evidence that the clusters differ."
)


@dataclass(frozen=True)
class MarkerEffects:
    """Arrays have a row for each of the MAX_GROUPS largest clusters, and a column for each gene."""

    sizes: Ints
    means: Floats
    other_means: Floats
    shares: Floats
    """Of the cluster's samples, those with a value above zero."""
    other_shares: Floats
    spreads: Floats
    """The root mean square of the standard deviations inside and outside the cluster."""
    standard_errors: Floats
    degrees_of_freedom: Floats
    order: Ints
    """Each cluster's genes by descending score."""
    scores: Floats

    @property
    def changes(self) -> Floats:
        return self.means - self.other_means

    def select_top_genes(self, count: int, max_clusters: int = MAX_GROUPS) -> list[Ints]:
        """Return up to `count` genes for each cluster, each under the one where its mean is highest."""
        owners = self.means.argmax(axis=0)
        return [
            genes[(owners[genes] == cluster) & (self.scores[cluster, genes] > 0)][:count]
            for cluster, genes in enumerate(self.order[:max_clusters])
        ]


@dataclass(frozen=True)
class GeneRanks:
    """The ranks of the samples within each gene, which no partition changes."""

    offsets: Any
    """Each value's mid-rank less its gene's `zero_ranks`, so that a sparse matrix stays sparse."""
    zero_ranks: Floats
    tie_terms: Floats
    """For each gene, the sum of t^3 - t over its runs of t equal values."""

    @property
    def nbytes(self) -> int:
        return int(self.offsets.nbytes if isinstance(self.offsets, np.ndarray) else 8 * self.offsets.nnz)


def compute_marker_effects(expression: Expression, labels: Ints, cluster_count: int) -> MarkerEffects:
    """Compare the means. `labels` is by table row, and noise counts among a cluster's other samples."""
    values, indicator = expression.values, _build_indicator(labels[expression.rows], cluster_count)
    is_dense, sizes = isinstance(values, np.ndarray), indicator.sum(axis=1)[:-1, None]
    counts = np.array([sizes, len(expression.rows) - sizes])

    def compute_means(transform: Any) -> Floats:
        sums = indicator @ (
            transform(values) if is_dense else replace_entries(values, transform(values.data))
        )
        sums = sums if is_dense else sums.toarray()
        return np.array([sums[:-1], sums.sum(axis=0) - sums[:-1]]) / counts

    means, shares = compute_means(np.asarray), compute_means(lambda entries: entries > 0)
    variances = compute_means(lambda entries: np.square(entries, dtype=float)) - means**2
    variances = np.where(variances > 1e-12 * means**2, variances, 0) * counts / np.maximum(counts - 1, 1)
    # A single sample shows no variance, so it takes that of the other side.
    variances = np.where(counts > 1, variances, variances[::-1])
    terms = variances / counts
    errors = np.sqrt(terms.sum(axis=0))
    degrees = errors**4 / np.maximum((terms**2 / np.maximum(counts - 1, 1)).sum(axis=0), np.finfo(float).tiny)
    scores = means[0] - means[1] - SCORE_STANDARD_ERRORS * errors
    by_name = np.argsort(expression.genes)
    order = by_name[np.argsort(-scores[:, by_name].round(9), axis=1, kind="stable")]
    spreads = np.sqrt(variances.mean(axis=0))
    return MarkerEffects(
        sizes[:, 0].astype(int),
        means[0],
        means[1],
        shares[0],
        shares[1],
        spreads,
        errors,
        degrees,
        order,
        scores,
    )


def rank_genes(expression: Expression) -> GeneRanks:
    values, row_count = expression.values, len(expression.rows)
    if isinstance(values, np.ndarray):
        ranks = scipy.stats.rankdata(values, axis=0)
        # The ranks' variance falls short of that of 1..n by a twelfth of the tie term.
        tie_terms = row_count**3 - row_count - 12 * ((ranks - (row_count + 1) / 2) ** 2).sum(axis=0)
        return GeneRanks(ranks, np.zeros(values.shape[1]), tie_terms)
    offsets = values.tocsc(copy=True)
    zero_ranks, tie_terms = np.zeros((2, values.shape[1]))
    for gene in range(values.shape[1]):
        if not gene % PROGRESS_GENES:
            report_progress(gene / values.shape[1])
        entries = offsets.data[offsets.indptr[gene] : offsets.indptr[gene + 1]]
        _, runs, lengths = np.unique(np.append(entries, 0), return_inverse=True, return_counts=True)
        lengths[runs[-1]] += row_count - len(entries) - 1
        mid_ranks = np.cumsum(lengths) - (lengths - 1) / 2
        zero_ranks[gene], tie_terms[gene] = mid_ranks[runs[-1]], (lengths.astype(float) ** 3 - lengths).sum()
        entries[:] = mid_ranks[runs[:-1]] - zero_ranks[gene]
    return GeneRanks(offsets, zero_ranks, tie_terms)


def build_marker_table(
    expression: Expression, effects: MarkerEffects, ranks: GeneRanks, labels: Ints
) -> pd.DataFrame:
    """Return every gene for each cluster, the best marker first, with the Wilcoxon rank-sum test.

    The test is two-sided, by the normal approximation with a correction for ties and none for continuity.
    """
    row_count, sizes = len(expression.rows), effects.sizes[:, None].astype(float)
    indicator = _build_indicator(labels[expression.rows], len(sizes))
    rank_sums = (indicator.tocsc() @ ranks.offsets)[:-1]
    rank_sums = (
        rank_sums.toarray() if scipy.sparse.issparse(rank_sums) else rank_sums
    ) + sizes * ranks.zero_ranks
    pair_counts = sizes * (row_count - sizes)
    u_statistics = rank_sums - sizes * (sizes + 1) / 2
    variances = pair_counts / 12 * (row_count + 1 - ranks.tie_terms / (row_count * (row_count - 1)))
    z_scores = (u_statistics - pair_counts / 2) / np.sqrt(np.where(variances > 0, variances, np.inf))
    p_values = 2 * scipy.stats.norm.sf(np.abs(z_scores))
    t_scores = effects.changes / np.where(effects.standard_errors > 0, effects.standard_errors, np.nan)
    columns = {
        "log_fold_change": effects.changes,
        "mean": effects.means,
        "mean_others": effects.other_means,
        "share": effects.shares,
        "share_others": effects.other_shares,
        "auc": u_statistics / pair_counts,
        "p_value": p_values,
        "q_value": scipy.stats.false_discovery_control(p_values, axis=1) if len(sizes) else p_values,
        "t_test_p_value": 2 * scipy.stats.t.sf(np.abs(t_scores), effects.degrees_of_freedom),
        "score": effects.scores,
    }
    order = effects.order.ravel()
    frame = pd.DataFrame(
        {
            "cluster": np.repeat(np.arange(len(sizes)), len(expression.genes)),
            "gene": pd.array(expression.genes, "str").take(order),
        }
        | {name: np.take_along_axis(array, effects.order, axis=1).ravel() for name, array in columns.items()}
    )
    if expression.labels != expression.genes:
        frame.insert(2, "symbol", pd.array(expression.labels, "str").take(order))
    return frame


def _build_indicator(labels: Ints, cluster_count: int) -> Any:
    """Return a row of ones and zeros for each of the largest clusters, and a last for all other samples."""
    count = min(cluster_count, MAX_GROUPS)
    groups = np.where((labels < 0) | (labels >= count), count, labels)
    entries = np.ones(len(labels)), (groups.astype(np.int32), np.arange(len(labels), dtype=np.int32))
    return scipy.sparse.csr_array(entries, shape=(count + 1, len(labels)))
