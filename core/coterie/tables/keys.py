"""Matching the rows of two tables by their keys, and finding the likely key."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Bools, Ints
from coterie.io.cells import extract_columns, select_columns, take_rows, to_text
from coterie.io.values.words import encode_words
from coterie.tables.names import normalize_name
from coterie.tables.table import Table

MAX_CANDIDATES = 30
"""How many columns of each table are tried as the key."""
SAMPLED_ROWS = 2000
MIN_UNNAMED_MATCH = 0.5
"""Columns with unrelated names are taken for a key only if this share of the rows match."""
MAX_DENSE_SPAN = 20
"""Integer keys are looked up in an array if that is at most this many times as long as the keys."""


@dataclass(frozen=True)
class KeyCodes:
    """Rows with equal codes have equal keys. -1 is a missing key, or on the left one that the right lacks."""

    left: Ints
    right: Ints
    """Numbered from 0 in order of first appearance."""

    @property
    def first_rows(self) -> Ints:
        """The first right row with each code."""
        highest = np.maximum.accumulate(np.append(-1, self.right))
        return np.flatnonzero(highest[1:] > highest[:-1])

    @property
    def left_matches(self) -> Ints:
        """For each left row, the first right row with its key, or -1."""
        return np.append(self.first_rows, -1)[self.left]


def encode_keys(
    left: Table,
    right: Table,
    pairs: Sequence[tuple[str, str]],
    is_loose: bool = False,
    rows: Ints | None = None,
) -> KeyCodes:
    """Return the codes of the keys in the `pairs` of columns. `rows` selects rows of `left`."""
    combined = None
    for left_name, right_name in pairs:
        kinds = {_get_key_kind(left.frame[left_name]), _get_key_kind(right.frame[right_name])}
        if kinds in ({"number"}, {"date"}):
            keys = left.frame[left_name] if rows is None else left.frame[left_name].take(rows)
            codes = _encode_values(_to_plain_values(keys), _to_plain_values(right.frame[right_name]))
        else:
            codes = _encode_text(_read_text(left, left_name, rows), _read_text(right, right_name), is_loose)
        combined = codes if combined is None else _combine_codes(combined, codes)
    assert combined is not None
    return combined


def _get_key_kind(values: pd.Series) -> str:
    kind = getattr(values.dtype, "categories", values).dtype.kind
    return "number" if kind in "iuf" else "date" if kind == "M" else "text"


def _to_plain_values(keys: pd.Series) -> np.ndarray:
    """Return numbers or dates as a NumPy array. Integers too large for a float are read as text."""
    if isinstance(keys.dtype, np.dtype):
        return keys.to_numpy()
    return np.asarray(keys) if _get_key_kind(keys) == "date" else keys.to_numpy(float, na_value=np.nan)


def _encode_values(left: np.ndarray, right: np.ndarray) -> KeyCodes:
    right_codes, distinct = pd.factorize(right)
    if left.dtype.kind == right.dtype.kind == "i" and len(distinct):
        low, high = int(distinct.min()), int(distinct.max())
        if high - low < MAX_DENSE_SPAN * len(distinct):
            # The first and last slots take every key outside the range.
            codes_by_offset = np.full(high - low + 3, -1)
            codes_by_offset[distinct.astype(np.int64) - (low - 1)] = np.arange(len(distinct))
            return KeyCodes(codes_by_offset.take(left - np.int64(low - 1), mode="clip"), right_codes)
    return KeyCodes(pd.Index(distinct).get_indexer(left), right_codes)


def _read_text(table: Table, name: str, rows: Ints | None = None) -> pa.ChunkedArray:
    """Return a key as it was typed, since a category merges spellings that may be different keys."""
    is_verbatim = table.original is None or isinstance(table.frame[name].dtype, pd.StringDtype)
    cells = select_columns(table.frame if is_verbatim else table.original, [name])
    return to_text(extract_columns(cells if rows is None else take_rows(cells, rows))[0])


def _encode_text(left: pa.ChunkedArray, right: pa.ChunkedArray, is_loose: bool) -> KeyCodes:
    left_words, right_words = encode_words(left), encode_words(right)
    left_keys, right_keys = (
        (normalize_keys(words.dictionary) if is_loose else words.dictionary).cast(pa.large_string())
        for words in (left_words, right_words)
    )
    distinct = right_keys.dictionary_encode()

    def expand_codes(codes: pa.Array, words: pa.DictionaryArray) -> Ints:
        return np.append(codes.fill_null(-1).to_numpy(), -1)[words.indices.fill_null(-1).to_numpy()]

    left_codes = pc.index_in(left_keys, distinct.dictionary, skip_nulls=True)
    return KeyCodes(expand_codes(left_codes, left_words), expand_codes(distinct.indices, right_words))


def normalize_keys(keys: pa.Array) -> pa.Array:
    """Return keys without case, punctuation, spaces or leading zeros.

    A number keeps its sign and point, and a code its trailing signs: "A+", "A-", "C++".
    """
    keys = pc.utf8_lower(pc.utf8_normalize(keys, "NFKC"))
    numbers = pc.replace_substring_regex(keys, r"(\.\d*[1-9])0*$|\.0*$", r"\1")
    words = pc.replace_substring_regex(keys, r"([+-]+)\s*$|[^\pL\pN\pM]", r"\1")
    keys = pc.if_else(pc.match_substring_regex(keys, r"^-?\d+(\.\d*)?$"), numbers, words)
    # Padding stands before a run of digits: "007", "A007".
    keys = pc.replace_substring_regex(keys, r"(^|[^\d.])0+(\d)", r"\1\2")
    return pc.if_else(pc.equal(keys, ""), None, keys)


def find_regrouped_digits(
    left: Table, right: Table, pair: tuple[str, str], rows: Ints, right_rows: Ints
) -> Bools:
    """Return where both keys separate their digits, but differently, as "1-11" and "11-1" do."""
    first, second = (
        pc.utf8_trim(
            pc.replace_substring_regex(_read_text(table, name, indices), r"(?:^|\D+)0*(\d+)|\D+$", r" \1"),
            " ",
        )
        for table, name, indices in zip((left, right), pair, (rows, right_rows), strict=True)
    )
    are_separated = pc.and_(pc.match_substring(first, " "), pc.match_substring(second, " "))
    return np.asarray(pc.and_(are_separated, pc.not_equal(first, second)).fill_null(False))


def _combine_codes(first: KeyCodes, second: KeyCodes) -> KeyCodes:
    width = int(second.right.max()) + 1

    def pair_codes(major: Ints, minor: Ints) -> np.ndarray:
        return np.where((major < 0) | (minor < 0), np.nan, major.astype(np.int64) * width + minor)

    return _encode_values(pair_codes(first.left, second.left), pair_codes(first.right, second.right))


def suggest_keys(left: Table, right: Table) -> list[tuple[str, str]]:
    """Return the pairs of columns that most likely form the key, or none if no values overlap."""
    rows = np.unique(np.linspace(0, len(left.frame) - 1, SAMPLED_ROWS).astype(np.int64))
    left_names, right_names = _list_candidates(left, right), _list_candidates(right, left)
    scores = {pair: _score_pair(left, right, pair, rows) for pair in product(left_names, right_names)}
    ranked = sorted((pair for pair, score in scores.items() if score), key=lambda pair: -scores[pair])
    if not ranked:
        return []
    # A key that repeats may be part of a longer one, as a store is of a store and a week.
    pairs = ranked[:1]
    for pair in [None, *(pair for pair in ranked[1:] if _compare_names(*pair) == 1)]:
        pairs += [pair] if pair and all(pair[0] != used[0] and pair[1] != used[1] for used in pairs) else []
        codes = encode_keys(left, right, pairs, rows=rows[:1])
        if len(codes.first_rows) == np.count_nonzero(codes.right >= 0):
            return pairs
    return ranked[:1]


def _list_candidates(table: Table, other: Table) -> list[str]:
    """Return the columns that could be a key: those that `other` has too, then ids, then the rest."""
    other_names = set(map(_fold_name, other.roles))
    dtypes = table.frame.dtypes.to_dict()
    ranks = {
        name: 0 if _fold_name(name) in other_names else 1 if role == "id" else 2
        for name, role in table.roles.items()
        if name != table.reading.get("source_column") and role != "vector"
    }
    names = [name for name, rank in ranks.items() if rank < 2 or dtypes[name].kind != "f"]
    return sorted(names, key=ranks.__getitem__)[:MAX_CANDIDATES]


def _fold_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _compare_names(first: str, second: str) -> float:
    """Return 1 for the same name, 0.5 where one is part of the other ("id", "customer id"), and else 0."""
    if _fold_name(first) == _fold_name(second):
        return 1
    words, other_words = (set(normalize_name(name).split()) for name in (first, second))
    return 0.5 if words <= other_words or other_words <= words else 0


def _score_pair(left: Table, right: Table, pair: tuple[str, str], rows: Ints) -> float:
    similarity, keys = _compare_names(*pair), (left.frame[pair[0]], right.frame[pair[1]])
    kinds = set(map(_get_key_kind, keys))
    # Small whole numbers overlap by chance, so their names must agree unless both are ids.
    are_ids = left.roles[pair[0]] == right.roles[pair[1]] == "id"
    if not (similarity or are_ids or kinds in ({"text"}, {"date"})):
        return 0
    if not similarity and 2 * right.frame[pair[1]].iloc[:SAMPLED_ROWS].nunique() < min(
        SAMPLED_ROWS, len(keys[1])
    ):
        return 0
    codes = encode_keys(left, right, [pair], is_loose=True, rows=rows)
    matched_share = float(np.mean(codes.left >= 0))
    if not similarity and matched_share < MIN_UNNAMED_MATCH:
        return 0
    distinct_share = len(codes.first_rows) / len(codes.right)
    return matched_share * (0.25 + distinct_share) * (0.25 + similarity)
