"""Text cells as words: normalisation, words for missing values, and category levels."""

import re
import unicodedata
from collections import defaultdict
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Ints

MISSING_WORDS = frozenset(
    [
        *("", "na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "none", "nil", "missing", "unknown", "<na>"),
        *("?", "-", "--", "---", "–", "—", ".", "..", "...", "*", "\\n", "n/d", "n.d.", "(blank)", ":"),
        *("not available", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
        # The extended missing values of Stata and SAS.
        *(f".{letter}" for letter in (*ascii_lowercase, "_")),
    ]
)
"""These mean "missing" among numbers and dates. Among words they are words: NA is also Namibia."""

_TRIMMED_CHARACTERS = " \t\r\n\xa0\u3000\u200b\ufeff\0\x1a"
# In shorter words case can be the whole meaning: Aa and aa, mW and MW.
_MIN_CASELESS_LENGTH = 4
_MAX_PYTHON_MATCH_ROWS = 200
_LETTER_PAIRS = re.compile(r"(?:([a-z])\1[ /]?)+")


def is_missing_word(cell: str) -> bool:
    return cell.lower() in MISSING_WORDS


def quote_cell(cell: str, max_length: int = 40) -> str:
    """Return `cell` in quotes, truncated to `max_length`, for use in a message."""
    return repr(cell if len(cell) <= max_length else cell[: max_length - 1] + "…")


def is_full_match(text: pa.Array | pa.ChunkedArray, pattern: str) -> bool:
    """Return whether every non-null cell matches `pattern`.

    Arrow compiles the pattern on each call, which is slow for a wide table, so short columns use `re`.
    """
    if len(text) > _MAX_PYTHON_MATCH_ROWS:
        return pc.all(pc.match_substring_regex(text, pattern)).as_py() is not False
    return all(map(re.compile(pattern, re.ASCII).search, text.drop_null().to_pylist()))


def match_cells(cells: pa.Array, pattern: str) -> np.ndarray:
    """Return a mask of the cells that match `pattern`; False for null."""
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False))


def extract_groups(cells: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """Return each named group of `pattern` by cell; null where the cell does not match."""
    matches = pc.extract_regex(cells, pattern)
    return {field.name: group for field, group in zip(matches.type, matches.flatten(), strict=True)}


def encode_words(text: pa.ChunkedArray, missing_word: str = "") -> pa.DictionaryArray:
    """Dictionary-encode the trimmed cells. An empty cell, or `missing_word`, becomes null."""
    raw = text.dictionary_encode().combine_chunks()
    trimmed = pc.utf8_trim(raw.dictionary, _TRIMMED_CHARACTERS)
    words = pc.if_else(pc.or_(pc.equal(trimmed, ""), pc.equal(trimmed, missing_word)), None, trimmed)
    if words.equals(raw.dictionary):
        return raw
    return words.dictionary_encode().take(raw.indices)


def factorize_cells(text: pa.ChunkedArray) -> tuple[pa.Array, Ints, Ints]:
    """Return the distinct cells, each row's index among them (-1 for null) and each one's row count."""
    encoded = text.dictionary_encode().combine_chunks()
    codes = encoded.indices.fill_null(-1).to_numpy()
    return encoded.dictionary, codes, _count_codes(codes, len(encoded.dictionary))


def _count_codes(codes: Ints, code_count: int) -> Ints:
    return np.bincount(codes + 1, minlength=code_count + 1)[1:]


def normalize_cells(spellings: pa.Array) -> pa.Array:
    """Return the cells trimmed, in lower case and NFKC form, with null for MISSING_WORDS."""
    if not pc.all(pc.string_is_ascii(spellings)).as_py():
        spellings = pc.replace_substring(pc.utf8_normalize(spellings, "NFKC"), "−", "-")
    spellings = pc.utf8_lower(pc.utf8_trim(spellings, _TRIMMED_CHARACTERS))
    return pc.if_else(pc.is_in(spellings, pa.array(sorted(MISSING_WORDS))), None, spellings)


def to_categorical(
    cells: pa.DictionaryArray, case_sensitive: bool = False
) -> tuple[pd.Categorical, list[tuple[str, str]]]:
    """Return a categorical with sorted levels, and each spelling with the more frequent one it joined."""
    words, codes = cells.dictionary.to_pylist(), cells.indices.fill_null(-1).to_numpy()
    level_by_key: dict[str, str] = {}
    levels = [""] * len(words)
    for index in np.argsort(-_count_codes(codes, len(words)), kind="stable"):
        levels[index] = level_by_key.setdefault(get_level_key(words[index], case_sensitive), words[index])
    merged = [(word, level) for word, level in zip(words, levels, strict=True) if word != level]
    code_by_level = {level: code for code, level in enumerate(sorted(level_by_key.values()))}
    new_codes = np.array([*map(code_by_level.__getitem__, levels), -1], np.min_scalar_type(-len(words) - 1))
    categories = pd.Index(list(code_by_level), dtype="str")
    return pd.Categorical.from_codes(new_codes.take(codes), categories, validate=False), merged


def get_level_key(word: str, case_sensitive: bool = False) -> str:
    """Return the key that all spellings of one level share."""
    key = " ".join(unicodedata.normalize("NFKC", word).split())
    if case_sensitive:
        return key
    # Mixed letters and digits are codes, in which case may count too.
    is_word = len(key) >= _MIN_CASELESS_LENGTH and not re.search(r"\d", key)
    return key.casefold().removesuffix(".") if is_word or key.lower() in ("yes", "no") else key


def is_case_significant(cells: pa.DictionaryArray) -> bool:
    """Return whether the words differ by case on purpose.

    Inconsistent typing gives lower, upper and title case, and an occasional typo. Several recurring patterns
    of inner capitals in one word are a code, as are pairs of letters (genotypes).
    """
    words = cells.dictionary.to_pylist()
    indices_by_key = defaultdict(list)
    for index, word in enumerate(words):
        indices_by_key[word.casefold()].append(index)
    collisions = {key: indices for key, indices in indices_by_key.items() if len(indices) > 1}
    if not collisions:
        return False
    counts = _count_codes(cells.indices.fill_null(-1).to_numpy(), len(words))
    for key, indices in collisions.items():
        min_count = max(2, counts[indices].max() / 5)
        patterns = {words[i][1:] for i in indices if counts[i] >= min_count and _has_inner_capital(words[i])}
        if len(patterns) > 1 or (len(key) >= _MIN_CASELESS_LENGTH and _LETTER_PAIRS.fullmatch(key)):
            return True
    return False


def _has_inner_capital(text: str) -> bool:
    return any(not word.isupper() and word[1:] != word[1:].lower() for word in re.findall(r"[^\W\d_]+", text))
