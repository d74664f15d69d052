"""The interface of a dimensionality reduction method."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from coterie.arrays import Floats, State
from coterie.diagnostics import Diagnostic
from coterie.engine.declarations import Method, Param, Settings, discover_methods
from coterie.engine.tasks import Task
from coterie.io.limits import MAX_CELLS
from coterie.kernels.points import Points
from coterie.messages import InputError, Notice, format_count

MAP_DIMS = 3
"""A map may always have this many axes. Those that the data cannot fill stay at zero."""
MAX_DIMS = 2000
BLOCK_CELLS = 2_000_000

DIMS = Param(
    "dims", "Dimensions", int, 2, "How many coordinates each row gets.", low=1, high=MAX_DIMS, main=True
)

N_NEIGHBORS = Param(
    "n_neighbors",
    "Neighbours",
    int,
    15,
    "How many near rows shape each row's place. More shows broader structure.",
    low=2,
    high=200,
    main=True,
)
STEPS = Param(
    "steps", "Training steps", int, 2000, "How many batches of rows it learns from.", low=1, high=10**6
)

FLAT = "Summarise columns"
NEIGHBOURS = "See groups"
DISTANCES = "Keep distances"
LEARNED = "Learn features"


class Reducer(Method, ABC):
    purpose: ClassVar[str]
    """Its group in the menu."""
    model_keys: ClassVar[tuple[str, ...]]
    """The keys of the fitted state that `transform` needs."""
    quick: ClassVar[bool] = False
    """It fits in about the time that handing the rows to a worker would take."""
    supervised: ClassVar[bool] = False
    """`fit` gets the rows' classes as `inputs["classes"]`."""
    sorts_points: ClassVar[bool] = False
    """It takes the points in canonical order, and so shares their neighbours with the clusterings."""
    takes_levels: ClassVar[bool] = False
    """`fit` gets, as `inputs["levels"]`, each category's name, its levels and the index of its first
    feature."""
    default_page_dims: ClassVar[int | None] = 2
    """The initial `dims` on its page: a size at which the method is useful."""
    metrics: ClassVar[tuple[str, ...]] = ("euclidean", "manhattan", "cosine")

    def get_max_dims(self, points: Points) -> int:
        return min(points.values.shape[1], len(points))

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        """Return the settings with defaults and limits derived from the data."""
        max_dims = max(MAP_DIMS, min(self.get_max_dims(points), MAX_CELLS // points.rows))
        if settings["dims"] > max_dims:
            raise InputError(
                f"{self.title} can give this table at most {format_count(max_dims, 'dimension')}, "
                f"not {settings['dims']:,}.",
                "too-many-dimensions",
            )
        return dict(settings)

    def plan_inputs(self, points: Task[Points], rows: Points, settings: Settings) -> dict[str, Task[Any]]:
        """Return tasks for precomputed inputs that survive a change of settings; `fit` gets their results."""
        return {}

    @abstractmethod
    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        """Return the fitted state, which holds `coordinates` with one row per point."""

    def build_model(self, fit: State) -> State:
        """Return the minimal state that `transform` needs."""
        return {name: fit[name] for name in self.model_keys}

    @abstractmethod
    def transform(self, model: State, values: Floats) -> Floats:
        """Return coordinates for `values`. A training row gets its fitted coordinates."""

    def get_axis_names(self, fit: State, sources: Sequence[str]) -> list[str]:
        """Return a title for each axis, given each feature's source column in `sources`."""
        return [f"{self.title} {axis + 1}" for axis in range(fit["coordinates"].shape[1])]

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        """Return the diagnostic charts, given the feature `names`."""
        return []

    def list_findings(self, fit: State) -> list[str]:
        """Return sentences that summarise the fit."""
        return []

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        return []


class Decoder(Reducer):
    """A reduction with an inverse transform."""

    @abstractmethod
    def inverse_transform(self, model: State, coordinates: Floats) -> Floats:
        """Return the feature vectors that `coordinates` encode."""

    def reconstruct_rows(self, model: State, values: Floats) -> Floats:
        return np.concatenate(
            [self.inverse_transform(model, self.transform(model, block)) for block in split_blocks(values)]
        )


class Sampler(Decoder):
    """A generative model, from which new rows can be drawn."""

    @abstractmethod
    def sample_rows(self, model: State, count: int, seed: int) -> Floats:
        """Draw `count` feature vectors from the model."""


def split_blocks(values: Floats, width: int = 256) -> list[Floats]:
    """Split `values` into one or more row blocks that hold about BLOCK_CELLS cells at `width` columns."""
    step = max(1, BLOCK_CELLS // max(width, values.shape[1]))
    return [values[start : start + step] for start in range(0, max(1, len(values)), step)]


def pad_columns(matrix: Floats, dims: int) -> Floats:
    """Pad `matrix` with zero columns up to `dims`, for the axes past the rank of the data."""
    return np.pad(matrix, ((0, 0), (0, dims - matrix.shape[1])))


def build_convergence_notice(title: str, advice: str) -> Notice:
    return Notice(f"{title} had not settled when it stopped. {advice}", "not-converged")


def get_reducers() -> dict[str, Reducer]:
    return discover_methods("coterie.methods.reduction", Reducer)  # type: ignore[type-abstract]
