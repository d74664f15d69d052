"""Distinct rows with their counts. Every method fits on these, so identical rows get equal results."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.engine.threads import map_chunks
from coterie.features.matrix import Features
from coterie.features.ordering import BLOCK_CELLS, compute_column_order, compute_row_order


@dataclass(frozen=True)
class Points:
    values: Floats
    """The distinct feature rows, in order of first appearance, or in canonical order if `columns` is set."""
    counts: Ints
    inverse: Ints
    """For each feature row, the index of its point."""
    metric: str = "euclidean"
    categories: tuple[Ints, ...] = ()
    """For each categorical column, the indices of its one-hot features."""
    columns: Ints | None = None
    """After `sort_points`, the feature index of each column of `values`."""
    missing: Bools | None = None
    """Which of `values` stand for missing cells. Only `kernels/missing_masks.py` sets it."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def rows(self) -> int:
        return len(self.inverse)

    @cached_property
    def levels(self) -> list[tuple[Ints, Floats]]:
        """For each categorical column, its feature indices and the one-hot vector of each level."""
        return [(features, build_points(self.values[:, features]).values) for features in self.categories]

    def list_rows(self) -> Ints:
        """Return each row's point index, in an order that is canonical if that of the points is."""
        return self.inverse if self.columns is None else np.repeat(np.arange(len(self)), self.counts)

    def sample_rows(self, size: int, seed: int) -> Ints:
        """Return the point indices of `size` rows drawn without replacement, or of all rows if no more."""
        if self.rows <= size:
            return self.list_rows()
        return self.list_rows()[np.sort(np.random.default_rng(seed).choice(self.rows, size, replace=False))]


def build_points(values: Floats, metric: str = "euclidean", categories: tuple[Ints, ...] = ()) -> Points:
    values = np.ascontiguousarray(values, dtype=np.float64)
    first = np.arange(len(values))
    if len(candidates := _find_hash_collisions(values)):
        first[candidates] = candidates[_find_first_occurrences(values[candidates])]
    is_first = first == np.arange(len(values))
    inverse = (np.cumsum(is_first) - 1)[first]
    return Points(
        values if is_first.all() else values[is_first], np.bincount(inverse), inverse, metric, categories
    )


def _find_hash_collisions(values: Floats) -> Ints:
    """Return the rows that share a hash. Even multipliers drop the sign bit, so -0.0 hashes as 0.0."""
    import pandas as pd

    multipliers = np.random.default_rng(0).integers(2**62, size=values.shape[1], dtype=np.uint64) * 4 + 2
    hashes = values.view(np.uint64) @ multipliers
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.flatnonzero(pd.Index(hashes).isin(repeated))


def _find_first_occurrences(rows: Floats) -> Ints:
    """Return the index of each row's first occurrence. `rows` is overwritten."""
    import pyarrow as pa

    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    rows += 0.0
    as_bytes = pa.Array.from_buffers(pa.binary(rows[0].nbytes), len(rows), [None, pa.py_buffer(rows)])
    codes = as_bytes.dictionary_encode().indices.to_numpy()
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]


def find_distinct_rows(features: Features) -> Points:
    levels: dict[str, list[int]] = {}
    for index in np.flatnonzero(features.categorical):
        levels.setdefault(features.sources[index], []).append(int(index))
    return build_points(features.values, features.metric, tuple(map(np.array, levels.values())))


def find_canonical_points(features: Features) -> Points:
    """Return the distinct rows in canonical row and column order."""
    points = find_distinct_rows(features)
    return sort_points(points, compute_column_order(features.values, features.names))


def sort_points(points: Points, columns: Ints) -> Points:
    """Return `points` with `columns` in the given order, and the rows in canonical order."""
    order = compute_row_order(points.values, columns)
    values, positions = np.empty_like(points.values), np.empty_like(order)

    def copy_block(start: int, stop: int) -> None:
        values[start:stop] = points.values.take(order[start:stop], axis=0).take(columns, axis=1)

    map_chunks(copy_block, len(order), max(1, BLOCK_CELLS // len(columns)))
    positions[order] = np.arange(len(order))
    column_positions = np.argsort(columns)
    categories = sorted((np.sort(column_positions[features]) for features in points.categories), key=min)
    return Points(
        values, points.counts[order], positions[points.inverse], points.metric, tuple(categories), columns
    )


def mask_missing(values: Floats, missing: Bools | None) -> Floats:
    """Return `values` with NaN where `missing` is set."""
    return values if missing is None else np.where(missing, np.nan, values)


def drop_weights(points: Points) -> Points:
    """Return `points` with counts of one, for methods that take only distinct rows."""
    return replace(points, counts=np.ones_like(points.counts), inverse=np.arange(len(points)))
