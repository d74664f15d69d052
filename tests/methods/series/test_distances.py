import numpy as np
import pytest

from coterie.methods.series.shifts import CrossCorrelator, shift_rows
from coterie.methods.series.warping import (
    accumulate_alignments,
    compute_barycentre,
    compute_dtw_distances,
    compute_dtw_matrix,
    find_dtw_nearest,
)


def compute_reference_dtw(first, second, band):
    cost = {(-1, -1): 0.0}
    for i, x in enumerate(first):
        for j, y in enumerate(second):
            if abs(i - j) <= band:
                predecessors = [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
                cost[i, j] = (x - y) ** 2 + min(cost.get(cell, np.inf) for cell in predecessors)
    return np.sqrt(cost[len(first) - 1, len(second) - 1] / len(first))


@pytest.mark.parametrize(("warp", "band"), [(0, 0), (0.1, 2), (0.5, 7), (1, 13)])
@pytest.mark.parametrize("level", [0, 1e9])
def test_dtw_matches_the_reference_recurrence(warp, band, level):
    values = np.random.default_rng(band).normal(size=(70, 13))
    expected = np.array(
        [[compute_reference_dtw(first, second, band) for second in values] for first in values[-3:]]
    )
    assert compute_dtw_distances(values[-3:] + level, values + level, warp) == pytest.approx(
        expected, abs=1e-4
    )
    assert compute_dtw_matrix(values + level, warp)[-3:] == pytest.approx(expected, abs=1e-4)


def test_alignment_covers_every_step_and_barycentre_iterations_lower_the_cost():
    values = np.random.default_rng(0).normal(size=(20, 30)).cumsum(axis=1)
    assert (accumulate_alignments(values, values[0], 0.2)[1] >= 1).all()
    centres = np.array([compute_barycentre(values, np.ones(20), values[0], 0.2, steps) for steps in range(4)])
    costs = (compute_dtw_distances(centres, values, 0.2) ** 2).sum(axis=1)
    assert (np.diff(costs) < 0).all()


def test_the_coarse_search_finds_the_exact_nearest():
    walks = np.random.default_rng(0).normal(size=(340, 90)).cumsum(axis=1)
    exact = compute_dtw_distances(walks[:40], walks[40:], 0.1).argmin(axis=1)
    assert (find_dtw_nearest(walks[:40], walks[40:], 0.1) == exact).all()


@pytest.mark.parametrize("steps", [3, 17, 64])
def test_the_shape_distance_matches_direct_correlation(steps):
    values = np.random.default_rng(steps).normal(5, 3, size=(9, steps))
    units = values - values.mean(axis=1, keepdims=True)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    distances, shifts = CrossCorrelator(values).compute_distances(values[:2])
    expected = [[1 - np.correlate(first, second, "full").max() for second in units[:2]] for first in units]
    assert distances == pytest.approx(np.array(expected), abs=1e-5)
    assert 1 - shift_rows(units, shifts[:, 0], 0) @ units[0] == pytest.approx(distances[:, 0], abs=1e-5)
