"""A clustering as a few plain sentences."""

import numpy as np

from coterie.api.clusters.result import Clustering
from coterie.api.plans.outline import find_log_step
from coterie.api.section import get_row_noun
from coterie.arrays import Floats
from coterie.evaluation.verdict import Assessment
from coterie.messages import format_count, format_percent
from coterie.reporting.document import Finding

VERDICT_MEANINGS = {
    "strong": "They can be treated as distinct kinds.",
    "weak": "Read them as tendencies: a case near a border could as well be in the next group.",
    "none": "The descriptions are true, but the borders could as well be drawn elsewhere.",
}
INCONCLUSIVE_MEANING = "The descriptions are true, and the groups may be real, but this table cannot show it."


def describe_clusters(result: Clustering) -> Finding:
    noun, row_count, names = get_row_noun(result), result._points.rows, result.names
    subject = f"The {format_count(row_count, noun)}"
    if result.k < 2:
        return Finding("clusters", f"{subject} do not divide into groups.")
    fractions = result.sizes / len(result.labels)
    largest = f"The largest, “{names[0]}”, holds {format_percent(fractions[0])} of them"
    if (spend_shares := compute_spend_shares(result)) is None:
        second = "other" if result.k == 2 else "next"
        sentences = [f"{largest}.", f"The {second}, “{names[1]}”, holds {format_percent(fractions[1])}."]
    else:
        top = int(np.argmax(spend_shares))
        brings = f"brings {format_percent(spend_shares[top])} of all spend."
        top_sentence = f"“{names[top]}” is {format_percent(fractions[top])} of the customers and {brings}"
        sentences = [f"{largest}.", top_sentence] if top else [f"{largest} and {brings}"]
    if noise_count := row_count - int(result.sizes.sum()):
        sentences.append(
            f"{format_count(noise_count, noun)} {'fits' if noise_count == 1 else 'fit'} no group."
        )
    if left_out_count := len(result.labels) - row_count:
        sentences.append(f"Another {format_count(left_out_count, noun)} took no part.")
    return Finding("clusters", f"{subject} divide into {result.k:,} groups.", " ".join(sentences))


def describe_verdict(assessment: Assessment) -> Finding:
    meaning = VERDICT_MEANINGS[assessment.verdict] if assessment.is_conclusive else INCONCLUSIVE_MEANING
    return Finding(
        "verdict", assessment.headline, meaning if assessment.evidence and not assessment.restates else ""
    )


def compute_spend_shares(result: Clustering) -> Floats | None:
    """Return each cluster's fraction of the total spend, if the rows are customers aggregated from a log."""
    if not find_log_step(result._step) or result.table.roles.get("spend") != "number":
        return None
    spend = result.table.frame["spend"].to_numpy(float, na_value=0)
    totals = np.bincount(result.labels + 1, spend, result.k + 1)
    return totals[1:] / totals.sum() if totals.sum() > 0 else None
