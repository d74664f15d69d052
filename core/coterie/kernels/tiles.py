"""Rows stored in small transposed tiles, so that one row's distances to a whole tile vectorise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from coterie.arrays import Floats, Ints
from coterie.engine.threads import map_chunks
from coterie.kernels.simd import (
    LANE_COUNT,
    broadcast_scalar,
    compile_inlined,
    load_vector,
    select_if_less,
    store_vector,
)

LANES = 128
# Multiplications per chunk: enough to make the cost of dispatching it to a thread negligible.
CHUNK_OPERATIONS = 4_000_000


def build_tiles(values: Floats) -> Floats:
    """Return `values` with shape (tiles, columns, lanes); the last tile is padded with zeros."""
    rows, dims = values.shape
    lanes = min(LANES, (rows // LANE_COUNT + 1) * LANE_COUNT)
    n_full, remainder = divmod(rows, lanes)
    tiles = np.zeros((n_full + bool(remainder), dims, lanes))
    tiles[:n_full] = values[: n_full * lanes].reshape(n_full, lanes, dims).transpose(0, 2, 1)
    tiles[n_full:, :, :remainder] = values[n_full * lanes :].T
    return tiles


def require_width(rows: Floats, others: Floats) -> None:
    """Raise ValueError unless `rows` and `others` have the same number of columns.

    The kernels check no bounds, and arrays from a saved file may have any shape.
    """
    if rows.shape[1:] != others.shape[1:]:
        raise ValueError(f"rows has shape {rows.shape} but others has shape {others.shape}")


@compile_inlined
def compute_tile_distances(
    tiles: Floats, tile: int, lane: int, rows: Floats, row: int, manhattan: bool
) -> Any:
    """Return the vector of raw distances from `rows[row]` to a tile from `lane` on, summed in column
    order."""
    sums = broadcast_scalar(0.0)
    # With the branch inside one loop, the sums would not fit in the registers.
    if manhattan:
        for dim in range(tiles.shape[1]):
            sums = sums + abs(load_vector(tiles, (tile, dim, lane)) - broadcast_scalar(rows[row, dim]))
        return sums
    for dim in range(tiles.shape[1]):
        offsets = load_vector(tiles, (tile, dim, lane)) - broadcast_scalar(rows[row, dim])
        sums = sums + offsets * offsets
    return sums


@compile_inlined
def scan_tile(tiles: Floats, tile: int, rows: Floats, row: int, manhattan: bool, out: Floats) -> None:
    """Fill `out` with raw distances from `rows[row]` to each lane of one tile."""
    for lane in range(0, tiles.shape[2], LANE_COUNT):
        store_vector(out, (lane,), compute_tile_distances(tiles, tile, lane, rows, row, manhattan))


@njit(cache=True, nogil=True)
def _assign_rows(
    tiles: Floats,
    weights: Floats,
    centres: Floats,
    manhattan: bool,
    start: int,
    stop: int,
    labels: Ints,
    raw: Floats,
    sums: Floats,
    min_distances: Floats,
    nearest: Floats,
) -> None:
    dims, lanes = tiles.shape[1:]
    for tile in range(start, stop):
        for lane in range(0, lanes, LANE_COUNT):
            minima, argmin = broadcast_scalar(np.inf), broadcast_scalar(0.0)
            for centre in range(len(centres)):
                distances = compute_tile_distances(tiles, tile, lane, centres, centre, manhattan)
                argmin = select_if_less(distances, minima, broadcast_scalar(float(centre)), argmin)
                minima = min(distances, minima)
            store_vector(min_distances, (lane,), minima)
            store_vector(nearest, (lane,), argmin)
        # Unsigned indices skip numba's handling of negative ones.
        first_row, row_count = np.uint64(tile * lanes), min(lanes, len(labels) - tile * lanes)
        for lane in range(row_count):
            row = first_row + np.uint64(lane)
            labels[row], raw[row] = np.int32(nearest[lane]), min_distances[lane]
        for lane in range(row_count if len(sums) else 0):
            row = first_row + np.uint64(lane)
            label, weight = np.uint32(labels[row]), weights[row]
            for dim in range(dims):
                sums[label, dim] += weight * tiles[tile, dim, lane]
            sums[label, dims] += weight
            sums[label, dims + 1] += weight * min_distances[lane]


@njit(cache=True, nogil=True)
def _fill_distances(tiles: Floats, centres: Floats, manhattan: bool, out: Floats) -> None:
    for tile in range(len(tiles)):
        for centre in range(len(centres)):
            scan_tile(tiles, tile, centres, centre, manhattan, out[centre, tile])


@dataclass(frozen=True)
class Assignment:
    labels: Ints
    raw: Floats
    """Each row's raw distance to its centre."""
    sums: Floats
    mass: Floats
    cost: float


class TiledRows:
    """Weighted rows, tiled for repeated assignment to their nearest centres."""

    def __init__(self, values: Floats, weights: Floats | Ints | None = None, manhattan: bool = False) -> None:
        self.values = values
        self.weights = np.ones(len(values)) if weights is None else np.array(weights, dtype=np.float64)
        self.manhattan = manhattan
        self._tiles = build_tiles(values)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def sorted_indices(self) -> Ints:
        """For each column, the rows in ascending order."""
        return np.array([np.argsort(column) for column in self.values.T], dtype=np.int32)

    def find_nearest(self, centres: Floats) -> tuple[Ints, Floats]:
        """Return each row's nearest centre, and the raw distance to it."""
        return self._run_pass(centres, 0)[:2]

    def compute_distances(self, centres: Floats) -> Floats:
        """Return raw distances with shape (centres, rows)."""
        require_width(self.values, np.asarray(centres))
        out = np.empty((len(centres), len(self._tiles), self._tiles.shape[2]))
        _fill_distances(self._tiles, np.array(centres, dtype=np.float64, order="C"), self.manhattan, out)
        return out.reshape(len(centres), -1)[:, : len(self)]

    def assign_rows(self, centres: Floats) -> Assignment:
        """Assign each row to its nearest centre, and sum each centre's weighted rows."""
        labels, raw, totals = self._run_pass(centres, len(centres))
        return Assignment(labels, raw, totals[:, :-2], totals[:, -2], float(totals[:, -1].sum()))

    def _run_pass(self, centres: Floats, n_sums: int) -> tuple[Ints, Floats, Floats]:
        centres = np.array(centres, dtype=np.float64, order="C")
        require_width(self.values, centres)
        labels, raw = np.empty(len(self), np.int32), np.empty(len(self))

        def process_chunk(start: int, stop: int) -> Floats:
            sums = np.zeros((n_sums, centres.shape[1] + 2))
            _assign_rows(
                self._tiles,
                self.weights,
                centres,
                self.manhattan,
                start,
                stop,
                labels,
                raw,
                sums,
                np.empty(LANES),
                np.empty(LANES),
            )
            return sums

        partial_sums = map_chunks(
            process_chunk, len(self._tiles), max(1, CHUNK_OPERATIONS // (LANES * centres.size))
        )
        return labels, raw, sum(partial_sums[1:], partial_sums[0])
