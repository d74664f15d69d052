"""Linear maps of the features that a clustering method can be fitted in."""

from dataclasses import replace

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Param
from coterie.engine.tasks import Task
from coterie.engine.threads import limit_blas_threads
from coterie.kernels.axes import Axes, compute_principal_axes, project_rows
from coterie.kernels.landmarks import subsample_points
from coterie.kernels.neighbours import find_neighbours
from coterie.kernels.points import Points

MAX_COMPONENTS, MAX_WHITENED_COMPONENTS = 50, 20
# Whitening amplifies the minor components, which only enough rows can estimate.
ROWS_PER_WHITENED_COMPONENT = 10
MIN_RELATIVE_VARIANCE = 1e-8
SAMPLE_ROWS = 3000
WEIGHTING_NEIGHBOURS, MIN_AUTOCORRELATION, MAX_AUTOCORRELATION = 10, 1e-6, 0.98

SPACE = Param(
    "space",
    "Fit on",
    str,
    "columns",
    f"The prepared columns; their {MAX_COMPONENTS} main components; the {MAX_WHITENED_COMPONENTS} main ones, "
    "half whitened so that overall size counts less; or columns weighted by how well neighbouring rows agree "
    "on them.",
    choices=("columns", "components", "whitened", "weighted"),
)

SPACE_DESCRIPTIONS = {
    "components": "the main components of the features",
    "whitened": "the main components of the features, half whitened so that the largest count less",
    "weighted": "the features weighted by how well neighbouring rows agree on each",
}


def build_projection_task(points: Task[Points], space: str) -> Task[State] | None:
    """Return the task for the `centre` and the `directions` of `space`, or None for the columns."""
    if space == SPACE.default:
        return None
    sample = Task(subsample_points, points, SAMPLE_ROWS, 0)
    axes = Task(_compute_components, sample).mark_slow("Finding the main components")
    return Task(_fit_projection, sample, axes, space).mark_slow("Finding the main components")


def build_space_task(points: Task[Points], space: str) -> Task[Points]:
    """Return the task for the same points, with their coordinates in `space`."""
    projection = build_projection_task(points, space)
    return points if projection is None else Task(_project_points, points, projection)


def project_values(projection: State | None, values: Floats) -> Floats:
    return (
        values if projection is None else project_rows(values, projection["centre"], projection["directions"])
    )


def _project_points(points: Points, projection: State) -> Points:
    metric = "manhattan" if points.metric == "manhattan" else "euclidean"
    values = project_values(projection, points.values)
    return replace(points, values=values, metric=metric, categories=(), missing=None)


@limit_blas_threads()
def _compute_components(points: Points) -> Axes:
    axes = compute_principal_axes(points.values, points.counts, MAX_COMPONENTS)
    rank = max(1, np.count_nonzero(axes.variances > MIN_RELATIVE_VARIANCE * axes.variances[0]))
    return replace(axes, directions=axes.directions[:rank], variances=axes.variances[:rank])


@limit_blas_threads()
def _fit_projection(points: Points, axes: Axes, space: str) -> State:
    directions = axes.directions
    if not axes.variances[0]:
        # The sample holds one distinct row, so it shows no direction.
        directions = np.eye(len(axes.centre))
    elif space == "whitened":
        count = min(MAX_WHITENED_COMPONENTS, max(2, len(points) // ROWS_PER_WHITENED_COMPONENT))
        directions = (directions * (axes.variances[0] / axes.variances[:, None]) ** 0.25)[:count]
    elif space == "weighted":
        weights = _compute_feature_weights(points, axes)
        directions = _compute_components(replace(points, values=points.values * weights)).directions * weights
    return {"centre": axes.centre, "directions": directions}


def _compute_feature_weights(points: Points, axes: Axes) -> Floats:
    """Return each feature's signal-to-noise amplitude, from its autocorrelation on the neighbour graph."""
    projected = _project_points(points, {"centre": axes.centre, "directions": axes.directions})
    neighbour_indices = find_neighbours(projected, WEIGHTING_NEIGHBOURS).indices
    centred = points.values - axes.centre
    covariances = np.mean(
        [np.einsum("ij,ij->j", centred, centred[one]) for one in neighbour_indices.T], axis=0
    )
    correlations = covariances / np.maximum(np.einsum("ij,ij->j", centred, centred), 1e-300)
    correlations = np.clip(correlations, MIN_AUTOCORRELATION, MAX_AUTOCORRELATION)
    return np.sqrt(correlations / (1 - correlations))
