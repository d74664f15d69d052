"""The accuracy of the inferred labels, estimated from spot checks alone.

Typical rows are easier than average and uncertain rows harder, so both are biased samples. Spot checks follow
one random permutation of the rows, and each is predicted with its own label held out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Ints
from coterie.engine.declarations import Settings
from coterie.messages import format_count, format_percent
from coterie.methods.labelling.answers import Answers
from coterie.methods.labelling.base import Spreader, interpolate_classes
from coterie.methods.labelling.spreading import RowGraph, compute_class_scores

MIN_CHECKS, MAX_CHECKS = 5, 5000
FOLD_COUNT = 5
CONFIDENCE_LEVEL = 0.9


@dataclass(frozen=True)
class Estimate:
    round: int
    labels: int
    """The number of labels given up to that round."""
    checks: int
    accuracy: float
    low: float
    high: float

    def __str__(self) -> str:
        return (
            f"About {format_percent(self.accuracy)} of the inferred labels are right (likely "
            f"{format_percent(self.low)} to "
            f"{format_percent(self.high)}), judging by {format_count(self.checks, 'spot check')}."
        )


def draw_check_order(rows: RowGraph, answers: Answers, seed: int) -> Ints:
    """Return the initially unlabelled rows, in the order in which they are drawn as spot checks."""
    order = np.random.default_rng(seed).permutation(len(rows.point_indices))
    return order[(rows.point_indices[order] >= 0) & (answers.rounds[order] != 0)][:MAX_CHECKS]


def _find_asked_checks(order: Ints, answers: Answers) -> tuple[Ints, Bools]:
    """Return the prefix of `order` that was asked about, and whether each row was asked in order."""
    rounds = answers.rounds[order]
    rounds = rounds[: np.append(rounds, -1).argmin()]
    return order[: len(rounds)], rounds == np.maximum.accumulate(rounds)


def predict_held_out(method: Spreader, settings: Settings, rows: RowGraph, answers: Answers) -> np.ndarray:
    """Return the predicted label of each row of the check order, with its own label held out.

    It is None for a row that was labelled for another reason, and so is not among the inferred.
    """
    order = draw_check_order(rows, answers, settings["seed"])
    checks, is_in_order = _find_asked_checks(order, answers)
    predictions, graph = np.full(len(order), None), rows.graph
    held_out = np.flatnonzero(is_in_order & answers.given[checks])
    for indices in [
        np.flatnonzero(~answers.given[order]),
        *(held_out[fold::FOLD_COUNT] for fold in range(FOLD_COUNT)),
    ]:
        if len(indices):
            codes, points = answers.codes.copy(), rows.point_indices[order[indices]]
            codes[order[indices]] = -1
            if (
                scores := compute_class_scores(method, settings, rows, codes, len(answers.classes))
            ) is not None:
                predicted_codes = interpolate_classes(
                    scores, graph.neighbour_indices[points], graph.neighbour_weights[points]
                )[0]
                predictions[indices] = np.array(answers.classes, dtype=object)[predicted_codes]
    return predictions


def compute_estimates(
    rows: RowGraph, answers: Answers, seed: int, predictions: Sequence[np.ndarray]
) -> list[Estimate]:
    """Return an estimate per round. `predictions` starts at round 0; later checks score earlier rounds."""
    from scipy.special import betaincinv

    checks = _find_asked_checks(draw_check_order(rows, answers, seed), answers)[0]
    truth, estimates = np.array([*answers.classes, None], dtype=object)[answers.codes[checks]], []
    skipped_count = np.count_nonzero(~answers.given[checks])
    for round_index, predicted in enumerate(predictions):
        is_scored = answers.given[checks] & np.array(
            [label is not None for label in predicted[: len(checks)]], bool
        )
        count, correct_count = int(is_scored.sum()), int((predicted[: len(checks)] == truth)[is_scored].sum())
        if count >= MIN_CHECKS:
            # Laplace's rule keeps a small sample from giving 100%. It may only lower the estimate.
            accuracy, tail = (
                min(correct_count / count, (correct_count + 1) / (count + 2)),
                (1 - CONFIDENCE_LEVEL) / 2,
            )
            # Users skip hard rows, so the lower bound counts every skipped check as an error.
            low = (
                betaincinv(correct_count, count + skipped_count - correct_count + 1, tail)
                if correct_count
                else 0.0
            )
            high = (
                betaincinv(correct_count + 1, count - correct_count, 1 - tail)
                if correct_count < count
                else 1.0
            )
            label_count = int(np.count_nonzero(answers.given & (answers.rounds <= round_index)))
            estimates.append(Estimate(round_index, label_count, count, accuracy, float(low), float(high)))
    return estimates
