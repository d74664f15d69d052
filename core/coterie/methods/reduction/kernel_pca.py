"""Kernel PCA (Schölkopf, Smola and Müller 1998)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import report_progress
from coterie.engine.threads import limit_blas_threads, map_chunks
from coterie.kernels.points import Points
from coterie.kernels.sampling import build_coresets
from coterie.messages import InputError, Notice
from coterie.methods.reduction.base import DIMS, FLAT, Reducer, pad_columns
from coterie.methods.reduction.eigenvectors import compute_leading_eigenpairs
from coterie.methods.reduction.landmarks import list_landmark_notices

MAX_LANDMARKS = 1000
BLOCK_ROWS = 256

KERNEL = Param(
    "kernel",
    "Kernel",
    str,
    "rbf",
    "How alike two rows count.",
    choices=("rbf", "polynomial", "sigmoid"),
    main=True,
)
GAMMA = Param(
    "gamma",
    "Kernel sharpness (gamma)",
    float,
    None,
    "Higher follows finer bends. Left out, it is one over the mean squared distance between rows.",
    low=1e-12,
    high=1e12,
)
DEGREE = Param("degree", "Polynomial degree", int, 3, "For the polynomial kernel.", low=1, high=8)


class KernelPCA(Reducer):
    id = "kernel_pca"
    title = "Kernel PCA"
    summary = "PCA after a curved change of coordinates; it can pull apart rings and shells."
    cost = f"Cube of the rows up to {MAX_LANDMARKS:,} landmarks, then linear."
    purpose = FLAT
    position = 16
    params = (DIMS, KERNEL, GAMMA, DEGREE)
    metrics = ("euclidean", "cosine")
    row_arrays = ("landmarks",)
    model_keys = ("kernel", "gamma", "degree", "centre", "landmarks", "mixture", "offset")

    def get_max_dims(self, points: Points) -> int:
        return min(len(points), MAX_LANDMARKS // 2)

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        sample = build_coresets(points, [MAX_LANDMARKS], settings["seed"])[0]
        weights = sample.weights / sample.weights.sum()
        centre = weights @ points.values[sample.indices]
        landmarks = points.values[sample.indices] - centre
        gamma = settings["gamma"] or 1 / float(2 * weights @ np.square(landmarks).sum(axis=1))
        state = {name: settings[name] for name in ("kernel", "degree")}
        state |= {"gamma": gamma, "centre": centre, "landmarks": landmarks}
        kernel, sqrt_weights = _compute_kernel(state, landmarks), np.sqrt(weights)[:, None]
        means = kernel @ weights
        centred = (kernel - means - means[:, None] + means @ weights) * sqrt_weights * sqrt_weights.T
        values, vectors = compute_leading_eigenpairs(
            np.nan_to_num(centred, posinf=0, neginf=0), settings["dims"]
        )
        if not len(values):
            raise InputError(f"With gamma {gamma:g}, this kernel cannot tell the rows apart.", "bad-setting")
        state["mixture"] = pad_columns(vectors * sqrt_weights / np.sqrt(values), settings["dims"])
        # Each column of the mixture sums to zero, so only the landmarks' means are left to subtract.
        state["offset"] = means @ state["mixture"]
        return state | {"coordinates": self.transform(state, points.values)}

    def transform(self, model: State, values: Floats) -> Floats:
        def transform_chunk(start: int, stop: int) -> Floats:
            report_progress(start / max(1, len(values)))
            return (
                _compute_kernel(model, values[start:stop] - model["centre"]) @ model["mixture"]
                - model["offset"]
            )

        with limit_blas_threads():
            return np.concatenate(map_chunks(transform_chunk, len(values), BLOCK_ROWS))

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        return list_landmark_notices(self.title, fit)


def _compute_kernel(model: State, centred: Floats) -> Floats:
    landmarks, gamma = model["landmarks"], model["gamma"]
    products = centred @ (landmarks.T * gamma)
    if model["kernel"] == "sigmoid":
        return np.tanh(products + 1)
    if model["kernel"] == "polynomial":
        return (products + 1) ** model["degree"]
    products *= 2
    products -= gamma * np.einsum("ij,ij->i", centred, centred)[:, None]
    products -= gamma * np.einsum("ij,ij->i", landmarks, landmarks)
    return np.exp(np.minimum(products, 0, out=products), out=products)
