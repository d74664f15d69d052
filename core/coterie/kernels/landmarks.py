"""A uniform sample of a large table, for methods that depend on its density."""

from dataclasses import replace

import numpy as np

from coterie.arrays import Ints
from coterie.engine.tasks import Task
from coterie.kernels.neighbours import find_nearest
from coterie.kernels.points import Points

MAX_LANDMARKS = 10_000


def build_landmarks_task(
    points: Task[Points], size: int, seed: int, limit: int | None = None
) -> Task[Points]:
    """Return a task for the landmarks: `points` itself if `size` is small, so that its graph is shared."""
    limit = limit or MAX_LANDMARKS
    return points if size <= limit else Task(subsample_points, points, limit, seed)


def subsample_points(points: Points, rows: int, seed: int) -> Points:
    return select_points(points, points.sample_rows(rows, seed))


def select_points(points: Points, indices: Ints) -> Points:
    """Return the table whose rows are the points at `indices`, repeats included, with points ascending."""
    unique_indices, inverse, counts = np.unique(indices, return_inverse=True, return_counts=True)
    missing = None if points.missing is None else points.missing[unique_indices]
    return replace(
        points, values=points.values[unique_indices], counts=counts, inverse=inverse, missing=missing
    )


def find_nearest_landmarks(points: Points, landmarks: Points) -> Ints:
    """Return the index of each point's nearest landmark."""
    if len(landmarks) == len(points):
        return np.arange(len(points))
    return find_nearest(landmarks.values, points.values, 1, points.metric)[0][:, 0]
