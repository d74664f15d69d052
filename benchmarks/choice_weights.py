"""Fitting the weights of automatic choice, so that the chosen candidate agrees with known labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from coterie.evaluation.model_selection.ranking import Ranking
from coterie.evaluation.model_selection.weights import Weights

DATASET_WEIGHTS = {"real": 1.0, "shapes": 1.0, "generated": 0.3}
# The choice is smoothed by a softmax of the candidates' scores, times this.
CHOICE_SHARPNESS = 15
# Each weight is shrunk towards this value, in units of its criterion's standard deviation within a set.
PRIOR_WEIGHT, SHRINKAGE = 0.5, 0.02

# Sets from one author, study or kind of measurement resemble each other, so they are left out together.
FAMILY_PATTERNS = (
    *("^fcps", "^graves", "^sipu", "^wut", "^wide_sc", "^real_cyto", "olive_oil", "digits"),
    *("^wide_(alon|chowdary|glioma|khan|lung|shipp|su)_?", "^wide_(coil|orl)"),
)


@dataclass(frozen=True)
class RankedDataset:
    name: str
    kind: str
    ranking: Ranking
    rand_indices: np.ndarray
    """Each candidate's adjusted Rand index."""

    @property
    def family(self) -> str:
        return next(
            (pattern for pattern in FAMILY_PATTERNS if re.search(pattern, self.name)), self.name.split()[0]
        )


def fit_weights(datasets: Sequence[RankedDataset], names: Sequence[str]) -> Weights:
    """Fit the weights of the criteria `names` to maximise the mean adjusted Rand index of a smoothed
    choice."""
    matrices = [np.column_stack([dataset.ranking.criteria[name] for name in names]) for dataset in datasets]
    spreads = np.sqrt(np.mean([matrix.var(axis=0) for matrix in matrices], axis=0))
    shares = np.array([DATASET_WEIGHTS[dataset.kind] for dataset in datasets])

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = (
            SHRINKAGE * ((weights - PRIOR_WEIGHT) ** 2).sum() / 2,
            SHRINKAGE * (weights - PRIOR_WEIGHT),
        )
        for dataset, matrix, share in zip(datasets, matrices, shares / shares.sum(), strict=True):
            agreement, beliefs = dataset.ranking.agreement, softmax(matrix @ (weights / spreads))
            choices = softmax(CHOICE_SHARPNESS * agreement @ beliefs)
            expected = choices @ dataset.rand_indices
            by_belief = agreement @ (CHOICE_SHARPNESS * choices * (dataset.rand_indices - expected))
            loss -= share * expected
            gradient -= share * (beliefs * (by_belief - beliefs @ by_belief)) @ matrix / spreads
        return loss, gradient

    weights = minimize(
        compute_loss, np.full(len(names), PRIOR_WEIGHT), jac=True, method="L-BFGS-B", tol=1e-6
    ).x
    return {name: float(f"{weight:.2g}") for name, weight in zip(names, weights / spreads, strict=True)}


def fit_weights_without(datasets: Sequence[RankedDataset], left_out: RankedDataset) -> Weights:
    """Fit the weights that `left_out` uses on the sets that use the same ones, without its family."""
    names = list(left_out.ranking.weights)
    others = [one for one in datasets if list(one.ranking.weights) == names and one.family != left_out.family]
    return fit_weights(others, names)
