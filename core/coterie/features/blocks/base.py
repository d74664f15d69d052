"""The interface of a feature block, and the discovery of all blocks."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, TypedDict

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.features.options import Preparation
from coterie.messages import Notice
from coterie.tables.table import Table

NO_VARIATION = "No variation."


class ColumnEntry(TypedDict):
    """The fitted state of one column, in a block that treats its columns separately."""

    column: str
    height: float
    """The multiplier of the column's features."""


@dataclass
class FitContext:
    """What the blocks share while they are fitted, in the order of their positions."""

    options: Preparation
    genes: frozenset[str] = frozenset()
    """The number columns that are genes of an expression matrix, whose depth is normalised already."""
    pseudocount: float | None = None
    """What is added to those before their logarithm. None where they are logged already."""
    typical_spread: float = 1.0
    """The standard deviation of a scaled number column, against which other features are sized."""
    choices: dict[str, list[str]] = field(default_factory=dict)
    """By fitted column, its treatment and the reason."""
    notices: list[Notice] = field(default_factory=list)
    rejected: dict[str, str] = field(default_factory=dict)
    """Columns that turned out to be unusable, with the reasons. The fit is repeated without them."""


class FeatureBlock[Data, BlockState: Mapping[str, Any]](ABC):
    """Turns columns of one kind into features.

    `Data` holds the block's columns as read from a frame. `BlockState` is its part of the preparation's flat
    state, so its keys must differ from those of other blocks.
    """

    state_key: ClassVar[str]
    """A key of `BlockState`. A saved state without it has no such block."""
    position: ClassVar[int]
    """Features are in ascending order of position. Columns are claimed in descending order."""
    is_categorical: ClassVar[bool] = False
    """Its features are indicators of levels."""

    @abstractmethod
    def select_columns(self, table: Table, candidates: list[str], options: Preparation) -> list[str]:
        """Return the columns among `candidates` that this block claims."""

    @abstractmethod
    def get_columns(self, state: BlockState) -> list[str]:
        """Return the columns that the block was fitted on."""

    @abstractmethod
    def read_columns(self, table: Table, names: list[str]) -> Data:
        """Read these columns for a fit."""

    def read_fitted_columns(self, table: Table, state: BlockState) -> Data:
        """Read the fitted columns from another table."""
        return self.read_columns(table, self.get_columns(state))

    @abstractmethod
    def find_missing(self, data: Data) -> list[Bools]:
        """Return masks of the missing cells: arrays that, stacked, have one row for each column."""

    @abstractmethod
    def take_rows(self, data: Data, rows: Ints) -> Data: ...

    def find_uninformative(self, data: Data) -> dict[str, str]:
        """Return the columns that cannot tell rows apart, with the reasons."""
        return {}

    @abstractmethod
    def fit(self, data: Data, context: FitContext) -> BlockState:
        """Learn the state, and record each column's treatment in `context.choices`."""

    @abstractmethod
    def get_feature_names(self, state: BlockState) -> dict[str, list[str]]:
        """Return the names of the features, in order, by their source column."""

    @abstractmethod
    def transform(self, state: BlockState, data: Data, out: Floats) -> None:
        """Write the features into `out`, which holds zeros."""

    def inverse_transform(self, state: BlockState, values: Floats) -> pd.DataFrame:
        """Convert features back to columns. A block that has no inverse returns none."""
        return pd.DataFrame(index=pd.RangeIndex(len(values)))

    def split_features(self, state: BlockState, values: Floats) -> list[Floats]:
        """Split the block's features into a view for each source column."""
        widths = [len(names) for names in self.get_feature_names(state).values()]
        return np.split(values, np.cumsum(widths), axis=1)[:-1]


type AnyBlock = FeatureBlock[Any, Any]


@cache
def discover_blocks() -> tuple[AnyBlock, ...]:
    """Return an instance of each block in this package, in the order of their features."""
    package = importlib.import_module("coterie.features.blocks")
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
    classes: list[Any] = FeatureBlock.__subclasses__()
    return tuple(
        block_class() for block_class in sorted(classes, key=lambda block_class: block_class.position)
    )
