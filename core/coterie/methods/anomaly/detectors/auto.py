"""The default detector: a combination of three distances to the normal rows.

An isolation forest selects the core of the table. Distance from that core, by neighbours and by Gaussians,
ranks rows well at up to a third contamination, but would also flag every legitimate minority cluster. So its
contribution is bounded, and only a row that fits no sizeable cluster's Gaussian can score higher. Anomalies
often have a common cause, so the bounded part also counts a shift in the direction of the most distant rows.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.kernels.points import Points
from coterie.methods.anomaly.base import MATCH_TOLERANCE, Detector, get_substate, map_blocks, prefix_keys
from coterie.methods.anomaly.gaussians import (
    compute_mahalanobis_distances,
    compute_variance_floors,
    fit_gaussians,
    partition_rows,
    select_gaussians,
)
from coterie.methods.anomaly.reference import (
    SAMPLE_ROWS,
    compute_neighbour_distances,
    draw_sample,
    find_inliers,
    get_indicator_mask,
)
from coterie.methods.anomaly.threshold import estimate_threshold

CORE_FRACTION = 0.7
"""The fraction of rows that the isolation forest keeps."""
NON_CORE_FRACTION = 0.15
"""The fraction of other rows kept as neighbours, so that a large cluster outside the core has some."""
NEIGHBOUR_COUNT, MAX_REFERENCE_ROWS = 16, 512
CORE_COMPONENTS, MAX_COMPONENTS = 8, 16
DISTANCE_WEIGHTS, SHIFT_WEIGHT = (2 / 3, 1 / 3), 2 / 3
"""In the bounded part: of the distances to the core's rows and to its Gaussians, and of the shift."""
DISTANT_FRACTION = 0.05
"""The fraction of rows, the farthest from the core's, whose mean gives the direction of the shift."""
VARIANCE_REGULARISATION = 0.02
"""A column is scaled by its variance in the core, plus this fraction of its total variance."""
MIN_FENCE_IQRS, FENCE_MARGIN_IQRS = 1.5, 0.5
"""The distance to all groups adds to the score from this many interquartile ranges above its median, or from
this many below its threshold if that is higher. Lower down, it ranks worse than the bounded part.
"""
MIN_IQR = 0.05
"""The floor on a log distance's interquartile range, for tables in which most rows tie."""


class Auto(Detector):
    id = "auto"
    title = "Automatic"
    summary = (
        "Combines distance from neighbours and from the shapes of the groups, after an isolation forest. "
        "Readings over time are instead compared with what is usual for their time."
    )
    cost = f"Linear in rows. Learns from at most {SAMPLE_ROWS:,}."
    position = 0
    row_arrays = ("rows",)

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.methods.anomaly.trees import compute_isolation_scores, grow_forest

        seed, is_indicator = settings["seed"], get_indicator_mask(points)
        sample = draw_sample(points, seed)
        # Indicators are excluded: a forest would isolate every minority level.
        numbers = sample if is_indicator.all() else sample[:, ~is_indicator]
        forest_scores = compute_isolation_scores(
            grow_forest(numbers, np.arange(len(sample)), 300, 256, seed), numbers
        )
        in_core = forest_scores <= np.quantile(forest_scores, CORE_FRACTION, method="higher")
        total_variance, core_variance = sample.var(axis=0), sample[in_core].var(axis=0)
        variance_ratio = np.ones(len(total_variance))
        np.divide(
            total_variance,
            core_variance + VARIANCE_REGULARISATION * total_variance,
            out=variance_ratio,
            where=~is_indicator & (total_variance > 1e-20),
        )
        model: State = {"stretch": np.sqrt(variance_ratio), "sampled": len(sample), "metric": "manhattan"}
        scaled = sample * model["stretch"]

        is_reference = in_core | (np.arange(len(sample)) % round(1 / NON_CORE_FRACTION) == 0)
        model["rows"] = scaled[is_reference][:MAX_REFERENCE_ROWS].copy()
        core, floors = scaled[in_core], compute_variance_floors(sample, points, point_mass_floor=0)
        core_gaussians = fit_gaussians(core, partition_rows(core, CORE_COMPONENTS, seed), floors)
        model |= prefix_keys(f"core {CORE_COMPONENTS}", core_gaussians)
        inliers = sample[find_inliers(sample)]
        gaussians = select_gaussians(
            inliers, compute_variance_floors(inliers, points), MAX_COMPONENTS, seed + 1
        )
        model |= prefix_keys("all", gaussians)

        distances = _compute_distances(model, sample)
        model["offsets"] = 0.01 * distances.mean(axis=0) + MATCH_TOLERANCE
        low, model["middles"], high = np.quantile(
            np.log(distances + model["offsets"]), [0.25, 0.5, 0.75], axis=0
        )
        model["spreads"] = np.maximum(high - low, MIN_IQR)
        model["fence"] = max(MIN_FENCE_IQRS, _standardise_threshold(model, distances) - FENCE_MARGIN_IQRS)
        model["weights"] = np.array(DISTANCE_WEIGHTS)
        return model | prefix_keys("shift", _fit_shift(sample, distances[:, 0]))

    def score_rows(self, model: State, values: Floats) -> Floats:
        return _combine_distances(model, values, _compute_distances(model, values))

    def score_training_points(self, model: State, points: Points) -> tuple[Floats, float]:
        """Derive the threshold from the one distance whose contribution is unbounded."""
        distances = map_blocks(lambda block: _compute_distances(model, block), points.values)
        level = np.array(_standardise_threshold(model, distances[points.inverse]))
        threshold = max(1.0, float(_add_parts(model, level, level)))
        return _combine_distances(model, points.values, distances), threshold


def _compute_distances(model: State, values: Floats) -> Floats:
    """Return three distance columns: to the core's rows, the core's Gaussians and all Gaussians."""
    scaled = values * model["stretch"]
    k = max(1, min(NEIGHBOUR_COUNT, len(model["rows"]) // 4))
    # A saved model may have several sets of Gaussians for the core, and no metric.
    core_names = sorted({key.partition("/")[0] for key in model if key.startswith("core ")})
    core_distances = [compute_mahalanobis_distances(get_substate(model, name), scaled) for name in core_names]
    return np.column_stack(
        [
            compute_neighbour_distances(model["rows"], scaled, k, model.get("metric", "euclidean")),
            np.prod(core_distances, axis=0) ** (1 / len(core_names)),
            compute_mahalanobis_distances(get_substate(model, "all"), values),
        ]
    )


def _fit_shift(sample: Floats, distances: Floats) -> State:
    """Fit the direction in which the rows of `sample` with the highest `distances` lie from its mean."""
    mean, deviations = sample.mean(axis=0), sample.std(axis=0)
    deviations[deviations <= 1e-10 * deviations.max()] = np.inf
    distant = (sample[distances >= np.quantile(distances, 1 - DISTANT_FRACTION)] - mean) / deviations
    direction = distant.mean(axis=0)
    square = max(float(direction @ direction), 1e-300)
    # Rows that lie in unrelated directions have a mean of this squared length, which gets no weight.
    chance_square = float((distant**2).sum()) / len(distant) ** 2
    shift: State = {"direction": direction / np.sqrt(square) / deviations, "origin": mean}
    low, middle, high = np.quantile(_project_rows(shift, sample), [0.25, 0.5, 0.75])
    weight = SHIFT_WEIGHT * (1 - min(chance_square, square) / square) / max(high - low, MIN_IQR)
    return shift | {"middle": float(middle), "weight": float(weight)}


def _project_rows(shift: State, values: Floats) -> Floats:
    return np.arcsinh(np.einsum("ij,j->i", values, shift["direction"]) - shift["origin"] @ shift["direction"])


def _standardise_distances(model: State, distances: Floats) -> Floats:
    """Return log distances, in interquartile ranges above the median."""
    return (np.log(distances + model["offsets"]) - model["middles"]) / model["spreads"]


def _standardise_threshold(model: State, distances: Floats) -> float:
    """Return the threshold on the distance to all Gaussians, standardised."""
    return float(_standardise_distances(model, np.full(3, estimate_threshold(distances[:, 2])))[2])


def _combine_distances(model: State, values: Floats, distances: Floats) -> Floats:
    """Return the scores. A saved model may have no weights, shift or fence."""
    standardised = _standardise_distances(model, distances)
    core_scores = np.average(standardised[:, :2], axis=1, weights=model.get("weights"))
    if shift := get_substate(model, "shift"):
        core_scores += shift["weight"] * np.maximum(_project_rows(shift, values) - shift["middle"], 0)
    return _add_parts(model, core_scores, standardised[:, 2])


def _add_parts(model: State, core_scores: Floats, group_scores: Floats) -> Floats:
    excess = np.maximum(group_scores - model.get("fence", MIN_FENCE_IQRS), 0)
    return core_scores / np.sqrt(1 + core_scores**2) + excess
