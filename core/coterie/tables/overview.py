"""Summaries of a table: each column's distribution, correlations, and the pattern of missing values."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.io.values.vectors import is_vector_dtype, to_matrix
from coterie.messages import format_count, format_list, format_number, format_percent
from coterie.tables.table import Role, Table

MAX_LISTED_COLUMNS = 200
MAX_CHARTED_COLUMNS = 30
_MAX_LEVELS = 12
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 500, 100
_BINS = 24
_BANDS = 200
# Rank correlations from this many rows are within about 0.01 of those from all.
_MAX_CORRELATION_ROWS = 20_000
_NOUNS: dict[Role, tuple[str, str]] = {
    "number": ("number", "numbers"),
    "category": ("category", "categories"),
    "date": ("date", "dates"),
    "text": ("free text", "free texts"),
    "vector": ("embedding", "embeddings"),
}


@dataclass(frozen=True)
class Distribution:
    """A histogram, with `edges`, or the most frequent values, with `names`."""

    counts: Ints
    edges: Floats | None = None
    names: tuple[str, ...] = ()
    dated: bool = False
    """The edges are milliseconds since 1970."""
    title_prefix: str = ""
    """What is measured of the column, if not its values."""


@dataclass(frozen=True)
class Matrix:
    columns: tuple[str, ...]
    values: Floats
    sentence: str
    positions: Ints | None = None
    """For missing values: the first row of each band."""


def format_headline(table: Table) -> str:
    rows = len(table.frame)
    if table.baskets:
        return f"{format_count(rows, 'basket')} of up to {format_count(len(table.roles), 'item')}."
    describing = table.get_columns("supplementary")
    counts = Counter(role for name, role in table.roles.items() if name != table.label)
    used = [format_count(counts[role], *nouns) for role, nouns in _NOUNS.items() if counts[role]]
    parts = [f"{format_count(rows, 'row')} and {format_count(len(table.roles), 'column')}."]
    parts.append(f"In use: {format_list(used)}." if used else "No column is in use.")
    if describing:
        parts.append(f"Supplementary: {format_list(describing, 3)}.")
    if unused := table.get_columns("id", "ignored"):
        parts.append(f"Left out: {format_list(unused, 3)}.")
    if table.label:
        parts.append(f"Known label: {table.label}.")
    return " ".join(parts)


def compute_missing_shares(table: Table) -> pd.Series:
    return table.frame.isna().mean()


def list_columns(table: Table, containing: str = "") -> tuple[pd.DataFrame, int]:
    """Return a row for each of the first columns whose name, label or role matches, and the match count."""
    query = containing.strip().casefold()
    labels = table.column_labels
    matching = [
        name
        for name, role in table.roles.items()
        if query in name.casefold() or query in labels.get(name, "").casefold() or query == role
    ]
    names = matching[:MAX_LISTED_COLUMNS]
    listing: dict[str, list[Any]] = {"label": [labels.get(name, "") for name in names]} if labels else {}
    listing |= {
        "role": [table.roles[name] for name in names],
        "gaps": table.frame[names].isna().mean().tolist(),
        "shape": [
            []
            if table.get_kind(name) in ("id", "text", "vector")
            else compute_distribution(table, name).counts.tolist()
            for name in names
        ],
        "reason": [table.reasons[name] for name in names],
    }
    return pd.DataFrame(listing, pd.Index(names, dtype="str", name="column")), len(matching)


def get_first_used_column(table: Table, names: list[str]) -> str:
    return next((name for name in names if table.roles[name] not in ("id", "ignored")), names[0])


def build_preview(table: Table, typed: bool) -> tuple[pd.DataFrame, str]:
    """Return the top left corner, original or typed, with rows counted from 1; and a caption."""
    rows, names = range(min(len(table.frame), _PREVIEW_ROWS)), list(table.roles)[:_PREVIEW_COLUMNS]
    cells = table.frame.iloc[: len(rows), : len(names)] if typed else table.get_cells(rows, names)
    # As text, so that the grid neither rounds a number nor drops the digits of a long id.
    displayed = cells.astype(object).map(str, na_action="ignore").astype("str").set_axis(cells.index + 1)
    size = f"{format_count(len(table.frame), 'row')} and {format_count(len(table.roles), 'column')}"
    return (
        displayed,
        f"{size}." if displayed.shape == table.frame.shape else f"The top left corner of {size}.",
    )


def compute_distribution(table: Table, name: str) -> Distribution:
    non_missing = table.frame[name].dropna()
    if is_vector_dtype(non_missing.dtype):
        # Lengths, since vectors have no order and seldom repeat.
        lengths = pd.Series(np.linalg.norm(to_matrix(non_missing), axis=1).round(6))
        return replace(_count_values(lengths), title_prefix="Length of ")
    return _count_values(non_missing)


def _count_values(non_missing: pd.Series) -> Distribution:
    if isinstance(non_missing.dtype, pd.CategoricalDtype) and non_missing.dtype.ordered:
        counts = non_missing.value_counts(sort=False)
        if len(counts) <= _MAX_LEVELS:
            return Distribution(counts.to_numpy(int), names=tuple(map(str, counts.index)))
    dated = non_missing.dtype.kind == "M"
    if not len(non_missing) or not (dated or non_missing.dtype.kind in "iuf"):
        frequent = non_missing.value_counts().head(_MAX_LEVELS)
        return Distribution(frequent.to_numpy(int), names=tuple(map(str, frequent.index)))
    values = (non_missing.to_numpy("datetime64[ms]") if dated else non_missing.to_numpy()).astype(float)
    # Halves, so that the span between the largest doubles does not overflow.
    edges = np.unique(2 * np.linspace(values.min() / 2, values.max() / 2, _BINS + 1))
    low, high = edges[0], edges[-1]
    if high < 2**50 and low > -(2**50) and not dated and not (values % 1).any():
        # Each bin spans equally many integers, or the counts would alternate.
        width = np.ceil((high - low + 1) / _BINS)
        edges = np.arange(low - 0.5, high + width, width)
    elif len(edges) == 1:
        edges = low + np.array([-0.5, 0.5]) * max(abs(low) * 1e-9, 1)
    return Distribution(np.histogram(values, edges)[0], edges, dated=dated)


def compute_correlations(table: Table) -> Matrix | None:
    """Compute Spearman correlations, which resist outliers. Return None below two number columns."""
    numbers = table.get_columns("number")
    names = numbers[:MAX_CHARTED_COLUMNS]
    if len(names) < 2:
        return None
    frame = table.frame[names]
    sampled = len(frame) > _MAX_CORRELATION_ROWS
    if sampled:
        frame = frame.sample(_MAX_CORRELATION_ROWS, random_state=0)
    values = frame.rank().corr(min_periods=3).to_numpy()
    strength = np.triu(np.nan_to_num(np.abs(values)), 1)
    a, b = np.unravel_index(strength.argmax(), strength.shape)
    parts = [f"{names[a]} and {names[b]} are the most closely related ({values[a, b]:.2f})."]
    if not strength.any():
        parts = ["No two columns are related."]
    if len(numbers) > len(names):
        parts.append(f"Only the first {len(names)} of {len(numbers):,} number columns are compared.")
    if sampled:
        parts.append(f"From a sample of {_MAX_CORRELATION_ROWS:,} rows.")
    return Matrix(tuple(names), values, " ".join(parts))


def compute_missing_pattern(table: Table) -> Matrix | None:
    """Compute the missing share by band of rows, for the emptiest columns; None if none is missing."""
    is_missing = table.frame.isna()
    shares = is_missing.mean()
    incomplete = shares[shares > 0]
    if incomplete.empty:
        return None
    emptiest = set(incomplete.nlargest(MAX_CHARTED_COLUMNS).index)
    names = [name for name in incomplete.index if name in emptiest]
    starts = np.unique(np.linspace(0, len(is_missing), _BANDS, endpoint=False).astype(int))
    sizes = np.diff(starts, append=len(is_missing))
    values = np.array(
        [np.add.reduceat(is_missing[name].to_numpy(), starts, dtype=int) / sizes for name in names]
    )
    sentence = (
        f"{format_percent(is_missing.any(axis=1).mean())} of rows have a gap, in "
        f"{format_number(len(incomplete))} of "
        f"{format_count(len(shares), 'column')}. {incomplete.idxmax()} has the most "
        f"({format_percent(incomplete.max())})."
    )
    return Matrix(tuple(names), values, sentence, starts)


def describe_reading(table: Table) -> str:
    """Describe in one line how the file was read."""
    displayed = {
        name: value for name, value in table.reading.items() if name not in ("sheets", "paths", "parts")
    }
    return ", ".join(
        f"{name.replace('_', ' ')}: {format_option_value(value)}" for name, value in displayed.items()
    )


def format_option_value(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
