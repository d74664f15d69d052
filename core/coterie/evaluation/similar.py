"""Search for the rows most similar to a row, a feature vector or a text."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.features.matrix import Features
from coterie.features.text import tokenize_text
from coterie.kernels.distances import from_raw
from coterie.messages import InputError
from coterie.tables.table import Table

BLOCK_CELLS = 200_000
MAX_QUERY_WORDS = 30
# The usual k1 and b of BM25.
SATURATION, LENGTH_WEIGHT = 1.2, 0.75


@dataclass(frozen=True)
class Similar:
    rows: Ints
    """Positions in the table, the most similar first; ties go by position."""
    distances: Floats


def find_similar_to_vector(
    features: Features, vector: Floats, count: int = 10, among: Bools | None = None
) -> Similar:
    """Search exactly, in one pass. `among` is a mask of the table rows that may be returned."""
    values, step = features.values, max(1, BLOCK_CELLS // features.values.shape[1])
    raw = np.empty(len(values))
    for start in range(0, len(values), step):
        differences = values[start : start + step] - vector
        manhattan = features.metric == "manhattan"
        raw[start : start + step] = (
            np.abs(differences).sum(axis=1) if manhattan else np.einsum("ij,ij->i", differences, differences)
        )
    entries = np.arange(len(raw)) if among is None else np.flatnonzero(among[features.rows])
    if len(entries) > count:
        entries = entries[raw[entries] <= np.partition(raw[entries], count)[count]]
    entries = entries[np.argsort(raw[entries], kind="stable")[:count]]
    return Similar(features.rows[entries], from_raw(raw[entries], features.metric))


def find_similar_rows(features: Features, row: int, count: int = 10, among: Bools | None = None) -> Similar:
    """Return the other rows most similar to the table row at position `row`."""
    similar = find_similar_to_vector(
        features, features.values[get_feature_index(features, row)], count + 1, among
    )
    others = np.flatnonzero(similar.rows != row)[:count]
    return Similar(similar.rows[others], similar.distances[others])


def get_feature_index(features: Features, row: int) -> int:
    """Return the index in the feature matrix of the table row at position `row`."""
    entry = int(np.searchsorted(features.rows, row))
    if entry == len(features.rows) or features.rows[entry] != row:
        raise InputError(
            f"The row at position {row} is not in the table, or was left out of the analysis.", "row-left-out"
        )
    return entry


def find_similar_texts(table: Table, query: str, count: int = 10) -> Similar:
    """Return the rows whose free text best matches the query's words, by BM25 (Robertson et al. 1994).

    Distances run from 0 for the best row towards 1. Rows that share no word with `query` are omitted.
    """
    scores, query_words = (
        np.zeros(len(table.frame)),
        list(dict.fromkeys(tokenize_text(query)))[:MAX_QUERY_WORDS],
    )
    for name in table.get_columns("text"):
        cells = table.frame[name].fillna("").str.normalize("NFKC").str.casefold()
        lengths = cells.str.len().to_numpy(np.float64)
        saturation = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / (lengths.mean() or 1))
        for word in query_words:
            # This finds longer forms of a word too, but not the middle of another.
            term_counts = cells.str.count(rf"\b{word}" if word.isascii() else word).to_numpy(np.float64)
            inverse_frequency = np.log((len(cells) + 1) / (np.count_nonzero(term_counts) + 0.5))
            scores += inverse_frequency * term_counts / (term_counts + saturation)
    best = np.argsort(-scores, kind="stable")[: min(count, np.count_nonzero(scores))]
    return Similar(best, 1 - scores[best] / (scores.max() or 1))


def find_rows(table: Table, text: str, max_count: int = 50) -> Ints:
    """Return the rows that match `text`, the best first.

    The order is: an id or a string equals it, it is the row's number, free text resembles it, a cell contains
    it.
    """
    text = text.strip().lower()
    row_count = len(table.frame)
    equal, contains = np.zeros(row_count, bool), np.zeros(row_count, bool)
    for name, role in table.roles.items():
        column = table.frame[name]
        if text and (role == "id" or column.dtype.kind == "O") and role != "vector":
            cells = column.astype("str").str.lower()
            equal |= (cells == text).to_numpy(bool)
            contains |= cells.str.contains(text, regex=False, na=False).to_numpy(bool)
    digits = text.removeprefix("row").replace(",", "").strip()
    numbered = (
        [int(digits) - 1] if digits.isdecimal() and len(digits) < 10 and 0 < int(digits) <= row_count else []
    )
    ranked = [
        *np.flatnonzero(equal)[:max_count],
        *numbered,
        *find_similar_texts(table, text, max_count).rows,
        *np.flatnonzero(contains)[:max_count],
    ]
    return np.array(list(dict.fromkeys(ranked))[:max_count], dtype=np.int64)
