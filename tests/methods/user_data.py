"""Finding the arrays of a saved model that hold user data, by their values and never by their keys.

Fit the model on at most a few hundred rows of continuous random values: a column of small integers would
match unrelated arrays. The search is quadratic in the row count.
"""

import numpy as np

# Fewer values than this from one column are summary statistics, such as a minimum, a median and a maximum.
MIN_VALUES = 8
# Relative to a column's range, and wide enough for values stored in single precision.
TOLERANCE = 2e-6
# The search for a transformed column tries this many leading columns on either side.
MAX_COLUMNS = 4


def find_user_data(model, values):
    """Return the keys, without any "prefix/", of the arrays at any depth of `model` that hold user data.

    `values` is the matrix that the model was fitted on. An array holds user data if it has, in any order,
    one of its rows, or MIN_VALUES of one column's values, exact or shifted and scaled, or as many of the
    rows' projections onto a principal axis or onto a matrix in the model. So does any other linear map of
    all the rows in their order. Means of several rows, and weights, match none of these.
    """
    values = np.asarray(values, dtype=np.float64)
    arrays = list(iterate_float_arrays(model))
    columns = list_source_columns(values, [array for _, array in arrays])
    return {
        key.rpartition("/")[2]
        for key, array in arrays
        if has_exact_row(array, values)
        or has_exact_values(array, values)
        or any(
            has_linear_map(matrix, values) or has_transformed_column(matrix, columns)
            for matrix in (array, array.T)
        )
    }


def assert_user_data_declared(method, model, values):
    """Assert that `method` declares every array of `model` that holds user data."""
    undeclared = find_user_data(model, values) - {*method.row_arrays, *method.value_arrays}
    assert not undeclared, f"{method.id}: add {sorted(undeclared)} to row_arrays or value_arrays"


def iterate_float_arrays(node, key=""):
    """Yield the key of each non-empty float array in nested dicts and lists, and the array as a matrix."""
    if isinstance(node, dict):
        for child_key, child in node.items():
            yield from iterate_float_arrays(child, str(child_key))
    elif isinstance(node, list | tuple):
        for child in node:
            yield from iterate_float_arrays(child, key)
    elif isinstance(node, np.ndarray) and node.dtype.kind == "f" and node.size:
        yield key, np.atleast_2d(node).reshape(-1, node.shape[-1] if node.ndim else 1).astype(np.float64)


def list_source_columns(values, matrices):
    """Return the sorted distinct values of each leading column of `values` and of its projections."""
    principal_axes = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)[2]
    maps = [principal_axes.T, *matrices, *(matrix.T for matrix in matrices)]
    views = [values, *(values @ matrix[:, :MAX_COLUMNS] for matrix in maps if len(matrix) == values.shape[1])]
    columns = [np.unique(column[np.isfinite(column)]) for view in views for column in view.T[:MAX_COLUMNS]]
    return [column for column in columns if len(column) >= MIN_VALUES]


def is_near(queries, sorted_values, tolerance):
    """Return whether each of `queries` is within `tolerance` of one of `sorted_values`."""
    lower = np.searchsorted(sorted_values, queries - tolerance)
    return lower < np.searchsorted(sorted_values, queries + tolerance, side="right")


def has_exact_row(array, values):
    if array.shape[1] != values.shape[1]:
        return False
    tolerances = TOLERANCE * np.abs(values).max(axis=0)
    return any((np.abs(values - row) <= tolerances).all(axis=1).any() for row in array)


def has_exact_values(array, values):
    # Equality in single precision: within a tolerance, a large array of weights would match by chance.
    entries = array.astype(np.float32)
    return any(len(np.intersect1d(entries, column)) >= MIN_VALUES for column in values.T.astype(np.float32))


def has_linear_map(matrix, values):
    """Return whether a non-constant column of `matrix` is an affine function of the rows of `values`."""
    if len(matrix) != len(values) or len(values) < values.shape[1] + MIN_VALUES:
        return False
    matrix = matrix[:, np.isfinite(matrix).all(axis=0)]
    design, ranges = np.column_stack([np.ones(len(values)), values]), np.ptp(matrix, axis=0)
    residuals = np.abs(matrix - design @ np.linalg.lstsq(design, matrix)[0]).max(axis=0)
    return bool(((ranges > 0) & (residuals <= TOLERANCE * ranges)).any())


def has_transformed_column(matrix, source_columns):
    """Return whether a column of `matrix` is a shifted and scaled subset of one of `source_columns`."""
    candidates = [np.unique(column[np.isfinite(column)]) for column in matrix.T[:MAX_COLUMNS]]
    return any(
        is_affine_subset(candidate, source)
        for candidate in candidates
        for source in source_columns
        if MIN_VALUES <= len(candidate) <= len(source)
    )


def is_affine_subset(candidate, source):
    """Try every pair of `source` values as the images of the two ends of `candidate`. Both are sorted."""
    fractions = (candidate - candidate[0]) / np.ptp(candidate)
    # Values that differ only by rounding error, as in a unit vector, would all match the two ends.
    if len(np.unique(fractions.round(3))) < MIN_VALUES:
        return False
    indices = np.arange(len(source))
    first, last = np.nonzero(np.abs(indices - indices[:, None]) >= len(candidate) - 1)
    starts, spans = source[first], source[last] - source[first]
    for fraction in fractions[1:-1]:
        matches = is_near(starts + fraction * spans, source, TOLERANCE * np.abs(spans))
        starts, spans = starts[matches], spans[matches]
        if not len(starts):
            return False
    return True
