"""Rows as baskets: each true flag, each category and each bin of a number column is an item."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints, State
from coterie.messages import Notice, format_list
from coterie.methods.association.baskets import Entries
from coterie.tables.reshaping.base import format_level
from coterie.tables.table import Table

TRUE_WORDS = frozenset(["1", "true", "t", "yes", "y", "x", "✓"])
FALSE_WORDS = frozenset(["0", "false", "f", "no", "n", "?", "-"])
# Counts stand for "bought or not" only in a table that is mostly zeros.
MAX_SPARSE_DENSITY = 0.3
CHUNK_CELLS = 1_000_000


def list_candidate_columns(table: Table) -> list[str]:
    """Return the columns that can give items, constant ones included: an item may be in every basket."""
    constant = [name for name in table.get_columns("ignored") if table.has_reason(name, "constant")]
    usable = {*table.get_columns("category", "number"), *constant}
    return [name for name in table.roles if name in usable]


def detect_flags(table: Table) -> dict[str, Bools]:
    """Return the mask of true rows for each column that indicates an item's presence."""
    names, dtypes = list_candidate_columns(table), table.frame.dtypes.to_dict()
    flags: dict[str, Bools] = {}
    counts: dict[str, Bools] = {}
    numeric = [name for name in names if dtypes[name].kind in "iuf"]
    # Chunks of columns: extracting a wide table's columns one by one takes seconds.
    for start in range(0, len(numeric), step := max(1, CHUNK_CELLS // max(1, len(table.frame)))):
        numbers = table.frame[chunk := numeric[start : start + step]].to_numpy(float, na_value=0).T
        is_count = (numbers == np.abs(np.floor(numbers))).all(axis=1)
        for name, is_present, is_count_column, maximum in zip(
            chunk, numbers > 0, is_count, numbers.max(axis=1, initial=0), strict=True
        ):
            if is_count_column:
                (flags if maximum <= 1 else counts)[name] = is_present
    for name in names:
        if dtypes[name].kind not in "iuf":
            codes, levels = pd.factorize(table.frame[name])
            if (
                len(levels) <= 3
                and set(words := [format_level(level).lower() for level in levels])
                <= TRUE_WORDS | FALSE_WORDS
            ):
                is_true = [word in TRUE_WORDS for word in words]
                if sum(is_true) <= 1:
                    flags[name] = np.array([*is_true, False])[codes]
    flags = {name: flags[name] for name in names if name in flags}
    sparse = {
        name: is_present for name, is_present in counts.items() if is_present.mean() < 1 - MAX_SPARSE_DENSITY
    }
    combined = flags | sparse
    if sparse and np.mean([is_present.mean() for is_present in combined.values()]) < MAX_SPARSE_DENSITY:
        return combined
    return flags


def describe_encodings(table: Table, bin_count: int, as_flags: bool) -> dict[str, State]:
    """Return how each column gives items: as a flag, by its levels, or by bins with "edges" and "names"."""
    flags, encodings = detect_flags(table) if as_flags else {}, dict[str, State]()
    for name in list_candidate_columns(table):
        if name in flags:
            encodings[name] = {"kind": "flag"}
        elif table.roles[name] == "number" and table.frame[name].nunique() > bin_count + 1:
            numbers = table.frame[name].dropna().to_numpy(float)
            edges = compute_bin_edges(numbers, bin_count)
            encodings[name] = {
                "kind": "bins",
                "edges": edges,
                "names": _format_bin_names(name, edges, numbers),
            }
        elif table.roles[name] != "ignored":
            encodings[name] = {"kind": "levels"}
    return encodings


def read_row_items(table: Table, encodings: Mapping[str, State], as_flags: bool) -> Entries:
    link = np.arange(len(table.frame))
    if as_flags and (matrix := table.select_matrix_rows()):
        rows, columns = (matrix.values > 0).nonzero()
        return Entries(len(link), rows, columns, matrix.list_column_names(), link)
    labels: list[str] = []
    basket_indices, codes = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for name, encoding in encodings.items():
        column_codes, items = _encode_column(table.frame[name], encoding)
        basket_indices.append(np.flatnonzero(column_codes >= 0).astype(np.int32))
        codes.append(column_codes[basket_indices[-1]].astype(np.int32) + len(labels))
        labels += items
    notices = []
    if unused := table.get_columns("id", "text", "date"):
        notices.append(
            Notice(f"Ids, dates and free text give no items: {format_list(unused)}.", "columns-unused")
        )
    entries = (np.concatenate(basket_indices), np.concatenate(codes), labels)
    return Entries(len(link), *entries, link, noun="basket" if as_flags else "row", notices=tuple(notices))


def _encode_column(values: pd.Series, encoding: State) -> tuple[Ints, list[str]]:
    if encoding["kind"] == "bins":
        numbers = values.to_numpy(float, na_value=np.nan)
        return np.where(
            np.isnan(numbers), -1, np.searchsorted(encoding["edges"], numbers, "right")
        ), encoding["names"]
    if encoding["kind"] == "flag" and values.dtype.kind in "iuf":
        return (values.to_numpy(float, na_value=0) > 0) - 1, [str(values.name)]
    codes, levels = pd.factorize(values)
    if encoding["kind"] == "flag":
        is_true = [format_level(level).lower() in TRUE_WORDS for level in levels]
        return np.array([*is_true, False])[codes] - 1, [str(values.name)]
    return codes, [f"{values.name} = {format_level(level)}" for level in levels]


def compute_bin_edges(values: Floats, bin_count: int) -> list[float]:
    """Return approximate quantile edges, each with the fewest digits that move few rows to another bin."""
    ordered = np.sort(values)
    tolerance = len(ordered) / bin_count / 5
    edges = set()
    for index in range(1, bin_count):
        quantile = float(ordered[len(ordered) * index // bin_count])
        if quantile == ordered[0]:
            # Where the lowest value fills a quantile by itself, it gets its own bin.
            quantile = float(ordered[np.searchsorted(ordered, quantile, "right")])
        quantile_rank = np.searchsorted(ordered, quantile)
        for digits in range(17):
            edge = float(f"{quantile:.{digits}e}")
            edge_rank = np.searchsorted(ordered, edge)
            if abs(edge_rank - quantile_rank) <= tolerance and 0 < edge_rank < len(ordered):
                edges.add(edge)
                break
    return sorted(edges)


def _format_bin_names(name: str, edges: Sequence[float], values: Floats) -> list[str]:
    is_integer = not (values % 1).any()

    def format_edge(value: float) -> str:
        return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value:.15g}"

    def format_interval(low: float, high: float) -> str:
        if not is_integer:
            return f"{name} {format_edge(low)} to under {format_edge(high)}"
        return (
            f"{name} = {format_edge(low)}"
            if high - low == 1
            else f"{name} {format_edge(low)} to {format_edge(high - 1)}"
        )

    inner = [format_interval(low, high) for low, high in pairwise(edges)]
    is_single_value = (values[values < edges[0]] == values.min()).all()
    first = (
        f"{name} = {format_edge(float(values.min()))}"
        if is_single_value
        else f"{name} under {format_edge(edges[0])}"
    )
    is_single_value = (values[values >= edges[-1]] == values.max()).all()
    return [
        first,
        *inner,
        f"{name} = {format_edge(float(values.max()))}"
        if is_single_value
        else f"{name} {format_edge(edges[-1])} or more",
    ]
