"""The drift verdict. A change counts only if its effect size is large and it is statistically significant."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints, State
from coterie.evaluation.drift.baseline import count_cumulative
from coterie.evaluation.drift.membership import Moves
from coterie.evaluation.drift.shifts import Shift, compute_column_shifts, describe_date_ranges
from coterie.evaluation.drift.two_sample import (
    compare_levels,
    compare_proportions,
    estimate_level_limit,
    estimate_smirnov_limit,
)
from coterie.messages import format_list, format_percent

MIN_SHIFT = 0.1
"""A tenth of the rows would have to move: about a quarter of a standard deviation of a normal column."""
ALPHA = 0.01
"""The significance level of each of the three checks, divided among its tests."""
MIN_SHARE_CHANGE, MIN_RATIO = 0.02, 2
"""A small group counts once it has doubled or halved, by at least this share of all rows."""
MAX_DETECTION_LIMIT = 0.5
"""A test that could miss a shift of half the rows is inconclusive."""
QUOTED_DETECTION_LIMIT = 2 * MIN_SHIFT
"""From this detection limit on, a negative result is reported with the limit."""
MAX_REASONS = 6


@dataclass(frozen=True)
class Drift:
    reasons: tuple[str, ...]
    """Why to refit; empty if no drift was detected."""
    evidence: tuple[str, ...]
    """What did not change, what could not be tested, and other remarks."""
    columns: pd.DataFrame
    """Indexed by column, the largest shift first: `before`, `now`, `shift` and `drifted`."""
    shares: pd.DataFrame
    """Indexed by cluster number: `name`, and its share `before` and `now`. Empty without clusters."""
    moves: Moves | None
    has_power: bool
    """Whether any test had enough rows to detect a shift of `MAX_DETECTION_LIMIT`."""

    @property
    def verdict(self) -> Literal["still fits", "refit", "cannot tell"]:
        """Whether drift was detected, or else whether there were enough rows to detect it."""
        return "refit" if self.reasons else "still fits" if self.has_power else "cannot tell"

    @property
    def headline(self) -> str:
        if self.reasons:
            return "Refit: the new rows differ from those that the analysis was fitted on."
        if self.has_power:
            return "Still fits: no change is both sizeable and beyond chance."
        return "Cannot tell: there are too few rows to see whether anything has changed."

    def __str__(self) -> str:
        return "\n".join([*self.evidence, self.headline, *(f"    {reason}" for reason in self.reasons)])


@dataclass
class _Findings:
    """The accumulated output of the checks."""

    reasons: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    detection_limits: list[float] = field(default_factory=list)

    def add_negative_result(self, sentence: str, subject: str, detection_limit: float) -> None:
        """Report that a test of `subject` found no shift, claiming no more than its power supports."""
        self.detection_limits.append(detection_limit)
        if detection_limit > MAX_DETECTION_LIMIT:
            sentence = f"Too few values to tell whether there is a shift in {subject}."
        elif detection_limit > QUOTED_DETECTION_LIMIT:
            sentence = (
                f"No shift shows in {subject}, but with so few values, one of under "
                f"{format_percent(detection_limit)} of them could be missed."
            )
        self.evidence.append(sentence)


def assess_drift(
    baseline: State,
    frame: pd.DataFrame,
    misfits: Floats,
    support_model: State,
    labels: Ints,
    names: list[str],
    moves: Moves | None,
    remarks: list[str],
) -> Drift:
    """Compare the new rows in `frame` with `baseline`. `misfits` and `labels` cover the scored rows only."""
    findings = _Findings()
    shifts = (
        []
        if baseline["columns"] is None
        else compute_column_shifts(baseline["columns"], frame, MIN_SHIFT, ALPHA)
    )
    columns = _check_columns(shifts, findings)
    shares = pd.DataFrame(columns=["name", "before", "now"])
    if not len(misfits):
        findings.reasons.append("No row could be placed: each has too many gaps.")
    else:
        if names and baseline["sizes"].sum() < len(names) * len(support_model["kept"]):
            # Such clusters can overfit their own rows, and then divide any other rows differently.
            shares = _check_cluster_shares(baseline["sizes"], labels, names, _Findings())
            findings.evidence.append(
                "Cluster shares are not judged: the clusters have fewer rows than features."
            )
        elif names:
            shares = _check_cluster_shares(baseline["sizes"], labels, names, findings)
        if baseline["misfit"]:
            _check_density(baseline["misfit"], misfits, support_model["cut"], findings)
    if moves:
        findings.evidence += _describe_moves(moves, [*names, "Noise"])
    if baseline["columns"]:
        findings.evidence += describe_date_ranges(baseline["columns"], frame)
    has_power = any(limit <= MAX_DETECTION_LIMIT for limit in findings.detection_limits)
    return Drift(tuple(findings.reasons), (*findings.evidence, *remarks), columns, shares, moves, has_power)


def _check_columns(shifts: list[Shift], findings: _Findings) -> pd.DataFrame:
    shifts = sorted(shifts, key=lambda shift: -shift.size)
    drifted = [shift for shift in shifts if shift.is_drift]
    findings.reasons += [shift.description for shift in drifted[:MAX_REASONS]]
    if other_names := [shift.name for shift in drifted[MAX_REASONS:]]:
        findings.reasons.append(f"Also shifted: {format_list(other_names)}.")
    bounds = [-np.inf, QUOTED_DETECTION_LIMIT, MAX_DETECTION_LIMIT, np.inf]
    for low, high in pairwise(bounds):
        if tier := [shift for shift in shifts if not shift.is_drift and low < shift.detection_limit <= high]:
            subject, limit = (
                format_list(shift.name for shift in tier),
                max(one.detection_limit for one in tier),
            )
            findings.add_negative_result(f"No marked shift in {subject}.", subject, limit)
    cells = [(shift.before, shift.after, shift.size, shift.is_drift) for shift in shifts]
    return pd.DataFrame(cells, [shift.name for shift in shifts], ["before", "now", "shift", "drifted"])


def _check_cluster_shares(sizes: Ints, labels: Ints, names: list[str], findings: _Findings) -> pd.DataFrame:
    """Test the clusters' shares of the rows, and return them.

    Noise is returned but left to the density check: fitted rows support themselves, so have less of it.
    """
    counts = np.bincount(labels % len(sizes), minlength=len(sizes))
    old_shares, new_shares, before, after = (
        sizes / sizes.sum(),
        counts / counts.sum(),
        sizes[:-1],
        counts[:-1],
    )
    size, p_value = compare_levels(before, after)
    changes = np.abs(new_shares - old_shares)
    order = np.argsort(-changes[:-1], kind="stable")
    totals, alpha = (int(before.sum()), int(after.sum())), ALPHA / 2
    changed = [
        cluster
        for cluster in order[: round(2 / MIN_SHARE_CHANGE)]
        if _has_ratio_changed(before[cluster], totals[0], after[cluster], totals[1], alpha / len(names))
    ]
    if size >= MIN_SHIFT and p_value < alpha:
        changed = list(dict.fromkeys([*order[:2], *changed]))
    findings.reasons += [
        f'Cluster {cluster}, "{names[cluster]}", holds {format_percent(new_shares[cluster])} of rows, '
        "against "
        f"{format_percent(old_shares[cluster])} before."
        for cluster in changed[:MAX_REASONS]
    ]
    if not changed and len(names) > 1:
        findings.add_negative_result(
            f"Cluster shares held within bounds: none moved by more than {100 * changes[order[0]]:.1f} "
            "percentage points.",
            "the clusters that rows fall in",
            estimate_level_limit(before, after, alpha),
        )
    frame = pd.DataFrame(
        {"name": [*names, "Noise"], "before": old_shares, "now": new_shares}, [*range(len(names)), -1]
    )
    return frame if old_shares[-1] or new_shares[-1] else frame.iloc[:-1]


def _has_ratio_changed(before: int, before_total: int, after: int, after_total: int, alpha: float) -> bool:
    low, high = sorted([before / before_total, after / max(1, after_total)])
    is_large = high - low >= MIN_SHARE_CHANGE and high >= MIN_RATIO * low
    return is_large and compare_proportions(before, before_total, after, after_total)[1] < alpha


def _check_density(baseline: State, misfits: Floats, threshold: float, findings: _Findings) -> None:
    """Test the distances to the support model, one-sidedly: rows that lie closer to it fit no worse."""
    before, after = baseline["below"][0], count_cumulative(misfits[None], baseline["edges"])[0]
    old_count, new_count, alpha = int(before[-1]), len(misfits), ALPHA / 2
    old_outliers, new_outliers = baseline["beyond"], int((misfits > threshold).sum())
    differences = before / old_count - after / new_count
    edge = int(differences.argmax())
    # Smirnov's bound for the largest one-sided difference between two distribution functions.
    p_value = np.exp(-2 * differences[edge] ** 2 / (1 / old_count + 1 / new_count))
    old_share, new_share = format_percent(old_outliers / old_count), format_percent(new_outliers / new_count)
    if new_outliers * old_count > old_outliers * new_count and _has_ratio_changed(
        old_outliers, old_count, new_outliers, new_count, alpha
    ):
        findings.reasons.append(
            f"{new_share} of the new rows lie far from every fitted group, against {old_share} before."
        )
    elif differences[edge] >= MIN_SHIFT and p_value < alpha:
        findings.reasons.append(
            f"The new rows fit less closely: {format_percent(1 - after[edge] / new_count)} lie as far from "
            f"the fitted groups as only {format_percent(1 - before[edge] / old_count)} did before."
        )
    else:
        findings.add_negative_result(
            f"The new rows lie where fitted ones did: {new_share} are far out, against {old_share} before.",
            "the rows' distances from the fitted groups",
            estimate_smirnov_limit(old_count, new_count, alpha),
        )


def _describe_moves(moves: Moves, names: list[str]) -> list[str]:
    lines = [
        f"Matched by {moves.column}, {moves.matched:,} were seen before, and "
        f"{format_percent(moves.stayed / moves.matched)} of those are in the same cluster. {moves.new:,} "
        f"are new, and {moves.gone:,} are gone."
    ]
    off_diagonal = moves.counts - np.diag(moves.counts.diagonal())
    if off_diagonal.any():
        start, end = np.unravel_index(off_diagonal.argmax(), off_diagonal.shape)
        lines.append(
            f'The commonest move ({off_diagonal.max():,}) is from "{names[start]}" to "{names[end]}".'
        )
    return lines
