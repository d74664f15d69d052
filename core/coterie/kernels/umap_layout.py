"""UMAP's fuzzy graph, and the Adam descent on its cross-entropy.

Each epoch takes every edge at its weight, and a block of rows meets consecutive runs of one shuffled copy as
its negative samples. So all inner loops are over contiguous arrays, which the compiler vectorises.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numba import njit

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import report_progress
from coterie.engine.threads import map_chunks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BISECTIONS = 20
NEGATIVE_RATE = 5.0
"""The weight of a row's repulsion, relative to that of its edges."""
NEGATIVE_SAMPLES = 24
MAX_FORCE = 4.0
INITIAL_SPREAD, LEARNING_RATE = 3.0, 3.0
MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.99
BLOCK_ROWS, CHUNK_ROWS = 128, 8192

_F = np.float32


def build_fuzzy_graph(indices: Ints, distances: Floats) -> csr_array:
    """Return the fuzzy union of each row's memberships, which sum to log2 of its neighbours and itself."""
    from scipy.sparse import csr_array

    size, width = indices.shape
    excess = distances - distances[:, :1]
    excess = (excess / np.maximum(excess.mean(axis=1, keepdims=True), np.finfo(float).tiny)).astype(_F)
    log_rates, step = np.zeros((size, 1), _F), _F(4)
    for _ in range(BISECTIONS):
        memberships = np.exp(-excess * np.exp(log_rates))
        log_rates += np.where(memberships.sum(axis=1, keepdims=True) > np.log2(width + 1), step, -step)
        step /= 2
    directed = csr_array((memberships.ravel(), indices.ravel(), np.arange(size + 1) * width), (size, size))
    return (directed + directed.T - directed.multiply(directed.T)).tocsr()


def fit_similarity_curve(min_dist: float) -> tuple[float, float]:
    """Return a and b of 1 / (1 + a d^2b), which is about 1 up to `min_dist` and then decays exponentially."""
    from scipy.optimize import curve_fit

    distances = np.linspace(0, 3, 300)
    target = np.exp(np.minimum(0, min_dist - distances))
    a, b = curve_fit(lambda distance, a, b: 1 / (1 + a * distance ** (2 * b)), distances, target)[0]
    return float(a), float(b)


def optimise_layout(graph: csr_array, start: Floats, min_dist: float, epochs: int, seed: int) -> Floats:
    """Return the embedding that descends from `start`, which has unit variance."""
    (a, b), rng, size = map(_F, fit_similarity_curve(min_dist)), np.random.default_rng(seed), len(start)
    positions = np.ascontiguousarray(INITIAL_SPREAD * start.T, _F)
    moved, momenta = np.empty_like(positions), np.zeros((2, *positions.shape), _F)
    edges = graph.indptr.astype(np.int64), graph.indices.astype(np.uint32), graph.data.astype(_F)
    repulsions = (graph.sum(axis=1) * NEGATIVE_RATE / NEGATIVE_SAMPLES).astype(_F)
    order = np.resize(rng.permutation(size), size + BLOCK_ROWS)
    for epoch in range(1, epochs + 1):
        report_progress(epoch / epochs)
        shuffled = positions.take(order, axis=1)
        offsets = rng.integers(size, size=(size // BLOCK_ROWS + 1, NEGATIVE_SAMPLES))
        correction = np.sqrt(1 - SQUARE_MOMENTUM**epoch) / (1 - MOMENTUM**epoch)
        rate = _F(LEARNING_RATE * (1 - (epoch - 1) / epochs) ** 2 * correction)
        arguments = positions, shuffled, offsets, *edges, repulsions, a, b, rate, momenta, moved
        map_chunks(partial(_move_rows, *arguments), size, CHUNK_ROWS)
        positions, moved = moved, positions
    return positions.T


@njit(inline="always")
def _compute_power(base: np.float32, exponent: np.float32) -> np.float32:
    """Return `base ** exponent` to within 2%, from the float's bits.

    The library's power is not vectorised.
    """
    bits = _F(base).view(np.int32)
    mantissa = _F(bits & 0x7FFFFF) * _F(2.0**-23)
    logarithm = _F(bits) * _F(2.0**-23) - _F(127) + _F(0.3466) * mantissa * (_F(1) - mantissa)
    scaled = exponent * logarithm + _F(127)
    fraction = scaled - np.floor(scaled)
    return np.int32((scaled - _F(0.34) * fraction * (_F(1) - fraction)) * _F(2.0**23)).view(_F)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _move_rows(
    positions: Floats,
    shuffled: Floats,
    offsets: Ints,
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    repulsions: Floats,
    a: np.float32,
    b: np.float32,
    rate: np.float32,
    momenta: Floats,
    moved: Floats,
    start: int,
    stop: int,
) -> None:
    """Write one step of the rows from `start` to `stop` into `moved`. Arrays have one row for each axis."""
    dims, capacity = len(positions), BLOCK_ROWS
    for first in range(start, stop, BLOCK_ROWS):
        capacity = max(capacity, indptr[min(first + BLOCK_ROWS, stop)] - indptr[first])
    differences, factors = np.empty((dims, capacity), _F), np.empty(capacity, _F)
    forces = np.empty((dims, BLOCK_ROWS), _F)
    for first in range(start, stop, BLOCK_ROWS):
        count = min(BLOCK_ROWS, stop - first)
        bounds = (indptr[first : first + count + 1] - indptr[first]).astype(np.uint32)
        neighbours, strengths = indices[indptr[first] :], weights[indptr[first] :]
        for edge in range(bounds[count]):
            factors[edge] = 1e-4
        for axis in range(dims):
            coordinates, difference = positions[axis], differences[axis]
            for row in range(count):
                own = coordinates[first + row]
                for edge in range(bounds[row], bounds[row + 1]):
                    difference[edge] = coordinates[neighbours[edge]] - own
            for edge in range(bounds[count]):
                factors[edge] += difference[edge] * difference[edge]
        for edge in range(bounds[count]):
            power = a * _compute_power(factors[edge], b)
            factors[edge] = strengths[edge] * _F(2) * b * power / (factors[edge] * (_F(1) + power))
        for axis in range(dims):
            difference = differences[axis]
            for row in range(count):
                total = _F(0)
                for edge in range(bounds[row], bounds[row + 1]):
                    total += factors[edge] * difference[edge]
                forces[axis, row] = total
        block_repulsions = repulsions[first:]
        for offset in offsets[first // BLOCK_ROWS]:
            for row in range(count):
                factors[row] = 1e-3
            for axis in range(dims):
                block, others, difference = (
                    positions[axis, first:],
                    shuffled[axis, offset:],
                    differences[axis],
                )
                for row in range(count):
                    difference[row] = block[row] - others[row]
                    factors[row] += difference[row] * difference[row]
            for row in range(count):
                factors[row] = _F(2) * b / (factors[row] * (_F(1) + a * _compute_power(factors[row], b)))
            for axis in range(dims):
                force, difference = forces[axis], differences[axis]
                for row in range(count):
                    push = min(_F(MAX_FORCE), max(_F(-MAX_FORCE), factors[row] * difference[row]))
                    force[row] += block_repulsions[row] * push
        for axis in range(dims):
            mean, square = momenta[0, axis, first:], momenta[1, axis, first:]
            force, block, target = forces[axis], positions[axis, first:], moved[axis, first:]
            for row in range(count):
                mean[row] += _F(1 - MOMENTUM) * (force[row] - mean[row])
                square[row] += _F(1 - SQUARE_MOMENTUM) * (force[row] * force[row] - square[row])
                target[row] = block[row] + rate * mean[row] / (np.sqrt(square[row]) + _F(1e-6))
