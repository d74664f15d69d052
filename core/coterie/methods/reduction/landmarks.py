"""Methods too costly to fit on every row: fit on landmarks, and interpolate the other rows."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import Task, report_progress
from coterie.kernels.axes import compute_principal_axes, project_rows
from coterie.kernels.neighbours import APPROXIMATE, MAX_TREE_DIMS, build_neighbours_task, find_nearest
from coterie.kernels.points import Points
from coterie.kernels.sampling import build_coresets
from coterie.messages import Notice
from coterie.methods.reduction.base import BLOCK_CELLS, Reducer, pad_columns

# Wider rows are searched on their leading principal axes, which is quicker and leaves mostly noise behind.
MAX_UNPROJECTED_DIMS, PROJECTED_DIMS = 100, 50
AXES_ROWS = 10_000
N_ANCHORS = 8
# Where no tree helps, `transform` costs rows x landmarks x dimensions; this bound limits the landmarks.
MAX_TRANSFORM_COST, MIN_LANDMARKS = 1e12, 10_000
# Regularises the weights towards the nearest landmark where the anchors leave a direction undetermined.
RIDGE = 0.05
# A row this close to a landmark, relative to its farthest anchor, is that landmark up to rounding.
IDENTITY_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Landmarks:
    indices: Ints
    """The point index of each landmark."""
    points: Points
    projection: State
    """The `centre` and `directions` that wide rows are projected with, or nothing."""
    others: Ints
    anchors: Ints
    """For each of the `others`, its nearest landmarks."""


def choose_landmarks(points: Points, max_landmarks: int, use_projection: bool) -> Landmarks:
    """Choose about `max_landmarks` points, with a fixed seed so that no setting invalidates the searches."""
    projection: State = {}
    if use_projection:
        subset = np.unique(points.sample_rows(AXES_ROWS, 0))
        axes = compute_principal_axes(points.values[subset], np.ones(len(subset)), PROJECTED_DIMS)
        projection = {"centre": axes.centre, "directions": axes.directions}
    values = _apply_projection(projection, points.values)
    indices: Ints = np.arange(len(points))
    if len(points) > max_landmarks:
        indices = build_coresets(_build_unweighted_points(values, points.metric), [max_landmarks], 0)[
            0
        ].indices
    others = np.delete(np.arange(len(points)), indices)
    anchors: Ints = np.empty((0, N_ANCHORS), np.int32)
    if len(others):
        anchors = find_nearest(values[indices], values[others], N_ANCHORS, points.metric)[0]
    return Landmarks(
        indices, _build_unweighted_points(values[indices], points.metric), projection, others, anchors
    )


def get_landmark_points(landmarks: Landmarks) -> Points:
    return landmarks.points


class LandmarkReducer(Reducer):
    duplicates = "distinct"
    # `positions` is a nonlinear embedding of the same rows, so declaring it would count them twice.
    row_arrays = ("landmarks",)
    max_landmarks: ClassVar[int]
    is_discontinuous: ClassVar[bool] = False
    """Its embedding may separate close rows, so a row must not be interpolated midway between its anchors."""
    allows_projection: ClassVar[bool] = True

    def get_neighbour_count(self, settings: Settings) -> int:
        """Return the number of neighbours per landmark that `embed_landmarks` needs in `inputs["graph"]`."""
        return 0

    @abstractmethod
    def embed_landmarks(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        """Return a state with the landmarks' `positions` and any statistics of the fit."""

    def get_max_dims(self, points: Points) -> int:
        return min(super().get_max_dims(points), PROJECTED_DIMS)

    def plan_inputs(self, points: Task[Points], rows: Points, settings: Settings) -> dict[str, Task[Any]]:
        use_projection = (
            self.allows_projection
            and rows.metric != "manhattan"
            and min(rows.values.shape) > MAX_UNPROJECTED_DIMS
        )
        max_landmarks, dims = (
            min(self.max_landmarks, len(rows)),
            PROJECTED_DIMS if use_projection else rows.values.shape[1],
        )
        if dims > MAX_TREE_DIMS:
            max_landmarks = min(
                max_landmarks, max(MIN_LANDMARKS, int(MAX_TRANSFORM_COST / (len(rows) * dims)))
            )
        landmarks = Task(choose_landmarks, points, max_landmarks, use_projection)
        tasks: dict[str, Task[Any]] = {"landmarks": landmarks}
        if use_projection or len(rows) > max_landmarks:
            points = Task(get_landmark_points, landmarks.mark_slow("Choosing landmarks"))
        if width := self.get_neighbour_count(settings):
            tasks["graph"] = build_neighbours_task(points, width)
        return tasks

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        landmarks: Landmarks = inputs["landmarks"]
        state = self.embed_landmarks(landmarks.points, settings, inputs) | landmarks.projection
        state["positions"] = pad_columns(state["positions"].astype(np.float64), settings["dims"])
        state |= {"landmarks": landmarks.points.values, "metric": points.metric}
        state |= {} if points.columns is None else {"columns": points.columns}
        state["exact"] = "graph" not in inputs or inputs["graph"].exact
        coordinates = np.empty((len(points), settings["dims"]))
        coordinates[landmarks.indices] = state["positions"]
        others = _apply_projection(state, points.values[landmarks.others])
        coordinates[landmarks.others] = self._interpolate_rows(state, others, landmarks.anchors)
        return state | {"coordinates": coordinates}

    def build_model(self, fit: State) -> State:
        names = ("landmarks", "positions", "metric", "columns", "centre", "directions")
        return {name: fit[name] for name in names if name in fit}

    def transform(self, model: State, values: Floats) -> Floats:
        values = _apply_projection(model, values[:, model.get("columns", slice(None))])
        return self._interpolate_rows(
            model, values, find_nearest(model["landmarks"], values, N_ANCHORS, model["metric"])[0]
        )

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        notices = [] if fit["exact"] else [APPROXIMATE]
        if "directions" in fit:
            text = f"Neighbours were found on the first {PROJECTED_DIMS} principal components."
            notices.append(Notice(text, "narrowed"))
        return notices + list_landmark_notices(self.title, fit)

    def _interpolate_rows(self, model: State, values: Floats, anchors: Ints) -> Floats:
        embedding = np.empty((len(values), model["positions"].shape[1]))
        step = max(1, BLOCK_CELLS // (8 * N_ANCHORS * max(N_ANCHORS, values.shape[1], embedding.shape[1])))
        for start in range(0, len(values), step):
            report_progress(start / len(values))
            block = slice(start, start + step)
            differences = model["landmarks"][anchors[block]] - values[block, None]
            coordinates = model["positions"][anchors[block]]
            squared_distances = np.einsum("ijk,ijk->ij", differences, differences)
            scale = np.maximum(squared_distances.max(axis=1, keepdims=True), np.finfo(float).tiny)
            squared_distances = np.maximum(squared_distances / scale, IDENTITY_TOLERANCE**2)
            weights = (
                _compute_medoid_weights(squared_distances, coordinates)
                if self.is_discontinuous
                else _compute_barycentric_weights(differences, squared_distances, scale)
            )
            interpolated = np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), coordinates)
            embedding[block] = np.where(
                squared_distances[:, :1] <= IDENTITY_TOLERANCE**2, coordinates[:, 0], interpolated
            )
        return embedding


def initialise_with_pca(points: Points, settings: Settings) -> Floats:
    """Return an initial embedding of unit variance. PCA preserves the global arrangement of groups."""
    axes = compute_principal_axes(points.values, points.counts, settings["dims"])
    start = project_rows(points.values, axes.centre, axes.directions) / (axes.variances[0] ** 0.5 or 1)
    return (start + np.random.default_rng(settings["seed"]).normal(0, 0.01, start.shape)).astype(np.float32)


def list_landmark_notices(title: str, fit: State) -> list[Notice]:
    if len(fit["landmarks"]) == len(fit["coordinates"]):
        return []
    text = (
        f"{title} was fitted on {len(fit['landmarks']):,} landmark rows, and the rest were placed by those."
    )
    return [Notice(text, "landmarks")]


def _compute_barycentric_weights(differences: Floats, squared_distances: Floats, scale: Floats) -> Floats:
    """Return the weights that best reconstruct each row from its anchors, so that a smooth map stays so."""
    gram = differences @ differences.transpose(0, 2, 1) / scale[:, :, None]
    gram += RIDGE * squared_distances[:, :, None] * np.eye(squared_distances.shape[1])
    return np.linalg.solve(gram, np.ones((*squared_distances.shape, 1)))[..., 0]


def _compute_medoid_weights(squared_distances: Floats, coordinates: Floats) -> Floats:
    """Return inverse-distance weights, reduced for anchors far from their weighted medoid on the map."""
    weights = squared_distances**-2.0
    offsets = coordinates - coordinates[:, :1]
    lengths = np.einsum("ijk,ijk->ij", offsets, offsets)
    separations = np.maximum(
        lengths[:, :, None] + lengths[:, None] - 2 * offsets @ offsets.transpose(0, 2, 1), 0
    )
    medoid = np.einsum("ijk,ik->ij", np.sqrt(separations), weights).argmin(axis=1)
    medoid_distances = separations[np.arange(len(separations)), medoid]
    # The second nearest other anchor sets the scale: it is still on the medoid's side of a discontinuity.
    bandwidth = np.sort(medoid_distances, axis=1)[:, min(2, medoid_distances.shape[1] - 1), None]
    return weights / (1 + medoid_distances / np.maximum(bandwidth, 1e-12)) ** 2


def _apply_projection(projection: State, values: Floats) -> Floats:
    if "directions" not in projection:
        return values
    return project_rows(values, projection["centre"], projection["directions"])


def _build_unweighted_points(values: Floats, metric: str) -> Points:
    return Points(values, np.ones(len(values), np.int64), np.arange(len(values)), metric)
