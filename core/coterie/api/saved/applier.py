"""What an analysis stores in a saved file, and how that is applied to new rows."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, ClassVar, Protocol

import numpy as np

from coterie.api.registry import get_specs
from coterie.api.results import FeatureResult
from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Method, get_method
from coterie.features.encoding import get_used_columns, transform
from coterie.messages import Notice
from coterie.methods.reduction.base import get_reducers
from coterie.tables.table import Table

PREPARATION_ROW_ARRAYS = ("donors",)
"""The keys of a preparation's state that hold the user's rows."""

type Predictions = dict[str, tuple[np.ndarray, Any]]
"""By exported column: a value for each given row, and the value for a row that was left out."""


class Clusters(Protocol):
    @property
    def labels(self) -> Ints: ...
    @property
    def sizes(self) -> Ints: ...


class Applier[R: FeatureResult]:
    """A part is one analysis' entry in a saved state: its `features`, its `model`, and whatever else it adds.

    A subclass implements `build_model` and `predict`.
    """

    assigns_clusters: ClassVar[bool] = False
    """Whether its part has `names` and `colours`, and `predict` gives the `cluster` column."""
    has_fixed_columns: ClassVar[bool] = True
    """Whether a new file must have the fitted columns. Another period's series have other time steps."""
    compares_columns: ClassVar[bool] = True
    """Whether its features come from a prepare step, whose columns are compared for drift."""

    def build_model(self, result: R) -> State:
        raise NotImplementedError

    def predict(self, part: State, values: Floats) -> Predictions:
        """Return the exported columns for `values`: new rows as the method's features."""
        raise NotImplementedError

    def list_methods(self, part: State) -> Iterable[Method]:
        """Return the methods whose models `part` holds. Each declares its arrays of user data."""
        return ()

    def is_fitted(self, result: R) -> bool:
        return True

    def get_clusters(self, result: R) -> Clusters | None:
        return None

    def build_part(self, result: R) -> State:
        return {"features": result._features.state, "model": self.build_model(result)}

    def list_inputs(self, part: State) -> list[str]:
        """Return the columns, after any reshaping, that `part` reads."""
        return get_used_columns(get_preparation(part["features"]))

    def prepare_rows(self, part: State, table: Table) -> tuple[Floats, Ints]:
        """Return the features from before any reduction, and the positions of their rows."""
        return transform(get_preparation(part["features"]), table)

    def apply_part(
        self, part: State, table: Table, prepared: tuple[Floats, Ints] | None = None
    ) -> dict[str, np.ndarray]:
        """Return the exported columns for every row of `table`. `prepared` is from `prepare_rows`."""
        values, rows = prepared or self.prepare_rows(part, table)
        # A placeholder row gives the columns their types where no row can be scored.
        values = reduce_features(part["features"], values if len(rows) else np.zeros((1, values.shape[1])))
        columns = {}
        for name, (predicted, missing_value) in self.predict(part, values).items():
            columns[name] = np.full(len(table.frame), missing_value, predicted.dtype)
            columns[name][rows] = predicted[: len(rows)]
        return columns

    def find_new_groups(
        self, part: State, table: Table, values: Floats, rows: Ints
    ) -> tuple[Ints, list[str]] | None:
        """Return each row's group among those that the fitted rows lack, or -1, and their names, if it
        can."""
        return None

    def describe_hashes(self, part: State) -> list[Notice]:
        """Return a notice for each set of hashed names in `part`."""
        return []

    def remove_hashes(self, part: State) -> State:
        """Return `part` without what `describe_hashes` names."""
        return part

    def count_user_data(self, part: State) -> tuple[int, int]:
        """Return how many of the user's rows `part` holds, and how many values it holds by column."""
        methods, features = list(self.list_methods(part)), part["features"]
        while "before" in features:
            methods.append(get_method(get_reducers(), features["method"]))
            features = features["before"]
        row_keys = {*PREPARATION_ROW_ARRAYS, *(key for method in methods for key in method.row_arrays)}
        value_keys = {key for method in methods for key in method.value_arrays}
        row_count = sum(len(array) for array in _find_arrays(part, row_keys) if array.ndim > 1)
        return row_count, sum(array.size for array in _find_arrays(part, value_keys))


def get_applier(name: str) -> Applier[Any]:
    return get_specs()[name].load_component("applier")()


def get_preparation(features: State) -> State:
    """Return the features' state from before any reduction."""
    return get_preparation(features["before"]) if "before" in features else features


def reduce_features(features: State, values: Floats) -> Floats:
    """Return prepared rows after the reductions in the state `features`."""
    if "before" not in features:
        return values
    method = get_method(get_reducers(), features["method"])
    coordinates = method.transform(features["model"], reduce_features(features["before"], values))
    return np.ascontiguousarray(coordinates, dtype=np.float64)


def iterate_leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every array and plain value in a state, with the last key on the path to it."""
    if isinstance(value, Mapping):
        for item_key, item in value.items():
            yield from iterate_leaves(item, item_key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from iterate_leaves(item, key)
    else:
        yield key, value


def _find_arrays(part: State, keys: Collection[str]) -> Collection[np.ndarray]:
    """Return the distinct arrays under `keys`. A flat state prefixes a nested key with "name/"."""
    leaves = iterate_leaves(part)
    return {
        id(value): value
        for key, value in leaves
        if isinstance(value, np.ndarray) and key.rpartition("/")[2] in keys
    }.values()
