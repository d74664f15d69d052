"""Expression matrices: recognising one, and the arithmetic that dense and sparse ones share."""

DEFAULT_MIN_COUNT, DEFAULT_VARIABLE_GENES = 10, 2000
