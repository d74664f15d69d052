"""Random projection (Johnson and Lindenstrauss 1984), Gaussian or sparse (Li, Hastie and Church 2006)."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.diagnostics import Diagnostic, Histogram
from coterie.engine.declarations import Param, Settings
from coterie.kernels.points import Points
from coterie.messages import InputError, format_count, format_percent
from coterie.methods.reduction.base import DIMS, DISTANCES
from coterie.methods.reduction.linear import Projection

MEASURED_ROWS = 400
QUOTED_DISTORTION = 0.5

DISTORTION = Param(
    "distortion",
    "Distortion to allow",
    float,
    None,
    "Take enough dimensions that no squared distance should change by more than this share.",
    low=0.01,
    high=0.99,
    replaces="dims",
)


def compute_min_dims(rows: int, distortion: float) -> int:
    """Return the Johnson-Lindenstrauss bound on the dimensions, in Dasgupta and Gupta's form."""
    return math.ceil(4 * math.log(rows) / (distortion**2 / 2 - distortion**3 / 3))


class RandomProjection(Projection):
    cost = "Linear in rows; learns nothing from them."
    purpose = DISTANCES
    params = (DIMS, DISTORTION)
    metrics = ("euclidean", "cosine")
    quick = True

    @abstractmethod
    def sample_matrix(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        """Draw a matrix of `shape` whose entries have mean zero and variance one."""

    def get_max_dims(self, points: Points) -> int:
        return points.values.shape[1]

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        if distortion := settings["distortion"]:
            dims = compute_min_dims(len(points), distortion)
            if dims > self.get_max_dims(points):
                raise InputError(
                    f"The bound asks for {dims:,} dimensions at distortion {distortion:g}, but the table "
                    f"has only {self.get_max_dims(points):,}. Allow more distortion, or give the dimensions.",
                    "too-many-dimensions",
                )
            settings = {**settings, "dims": dims}
        return super().resolve_fit_settings(points, settings)

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from scipy.spatial.distance import pdist

        # A stream of its own: rows simulated with the same seed would be the very directions drawn.
        rng, dims = np.random.default_rng(settings["seed"]).spawn(1)[0], settings["dims"]
        directions = self.sample_matrix((dims, points.values.shape[1]), rng) / dims**0.5
        centre = points.counts @ points.values / points.rows
        state = self.add_coordinates({"centre": centre, "directions": directions}, points.values)
        subset = rng.choice(len(points), min(len(points), MEASURED_ROWS), replace=False)
        after, before = (pdist(rows[subset], "sqeuclidean") for rows in (state["coordinates"], points.values))
        ratios = after[before > 0] / before[before > 0]
        counts, edges = np.histogram(ratios, 40, (0, max(2, np.quantile(ratios, 0.995))))
        observed = np.quantile(np.abs(ratios - 1), [0.5, 1])
        allowed = settings["distortion"] or QUOTED_DISTORTION
        return state | {"counts": counts, "edges": edges, "seen": observed, "allowed": allowed}

    def get_loadings(self, fit: State) -> None:
        return None

    def list_findings(self, fit: State) -> list[str]:
        (rows, dims), (typical, worst) = fit["coordinates"].shape, fit["seen"]
        return [
            f"In {format_count(dims, 'dimension')}, the squared distances measured change by "
            f"{format_percent(typical)} typically and {format_percent(worst)} at worst. The "
            f"Johnson-Lindenstrauss bound asks for {compute_min_dims(rows, fit['allowed']):,} dimensions to "
            f"hold them all within {format_percent(fit['allowed'])}."
        ]

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        caption = "The closer the pairs crowd around 1, the better distances are kept."
        titles = ("Distortion seen", caption, "Squared distance after ÷ before", "Pairs of rows")
        return [Histogram(*titles, fit["edges"], fit["counts"], {"unchanged": 1})]


class GaussianProjection(RandomProjection):
    id = "gaussian_projection"
    title = "Gaussian projection"
    summary = "Shrinks thousands of columns to hundreds at random, at once, and keeps distances roughly."
    position = 56

    def sample_matrix(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        return rng.normal(size=shape)


class SparseProjection(RandomProjection):
    id = "sparse_projection"
    title = "Sparse projection"
    summary = "A random projection in which each axis adds and subtracts only a few columns."
    position = 58

    def sample_matrix(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        # Every axis takes the same number of columns, so that none comes out empty.
        n_nonzero = math.ceil(shape[1] ** 0.5)
        is_nonzero = rng.permuted(np.broadcast_to(np.arange(shape[1]) < n_nonzero, shape), axis=1)
        return is_nonzero * rng.choice([-1.0, 1.0], shape) * (shape[1] / n_nonzero) ** 0.5
