"""The size limits of a table. Each is checked before the memory is allocated."""

from coterie.messages import InputError

MAX_BYTES = 2**30
MAX_ROWS = 5_000_000
MAX_COLUMNS = 60_000
# A compressed or sparse file can describe far more cells than its bytes suggest. This many fill 2 GB.
MAX_CELLS = 250_000_000
MAX_SPARSE_COLUMNS = 2**21
MAX_SPARSE_ENTRIES = MAX_CELLS // 2


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_BYTES / 2**30:g} GB, uncompressed, which is Coterie's limit. "
            "Save fewer rows or columns.",
            "too-large",
        )


def check_shape(name: str, row_count: int, column_count: int) -> None:
    _check_counts(
        name,
        (row_count, MAX_ROWS, "rows"),
        (column_count, MAX_COLUMNS, "columns"),
        (row_count * column_count, MAX_CELLS, "cells"),
    )


def get_max_rows(column_count: int) -> int:
    """Return the highest row count that `check_shape` accepts."""
    return min(MAX_ROWS, MAX_CELLS // max(1, column_count))


def check_sparse_shape(name: str, row_count: int, column_count: int, entry_count: int) -> None:
    _check_counts(
        name,
        (row_count, MAX_ROWS, "rows"),
        (column_count, MAX_SPARSE_COLUMNS, "columns"),
        (entry_count, MAX_SPARSE_ENTRIES, "stored entries"),
    )


def _check_counts(name: str, *checks: tuple[int, int, str]) -> None:
    for count, limit, noun in checks:
        if count > limit:
            raise InputError(
                f"{name} has {count:,} {noun}, and Coterie takes up to {limit:,}. Save a part of it.",
                "too-large",
            )
