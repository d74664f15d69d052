"""A column in which each cell lists a basket's items, as a real list or as text."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Ints
from coterie.io.values.words import to_categorical
from coterie.methods.association.baskets import Entries
from coterie.tables.table import Table

LIST_TYPES = (list, tuple, set, frozenset, np.ndarray)
SEPARATORS = ("|", ";", ",", "\n")
SAMPLE_CELLS = 1000
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\([^()]*,[^()]*\)", re.DOTALL)
_QUOTED = re.compile(r"""(?<=[\[{(,])\s*u?("(?:[^"\\]|\\.)*"|'[^']*')""")


def _get_original_cells(table: Table, name: str) -> pa.ChunkedArray | pd.Series:
    """Return the column as given. Only frames and Arrow tables can hold lists, so no text file is reread."""
    cells = (table.original if isinstance(table.original, pd.DataFrame | pa.Table) else table.frame)[name]
    if isinstance(cells, pd.Series) and isinstance(cells.dtype, pd.ArrowDtype):
        return pa.table(cells.to_frame())[name]
    return cells


def has_list_cells(table: Table, name: str) -> bool:
    cells = _get_original_cells(table, name)
    if isinstance(cells, pd.Series):
        return isinstance(next(iter(cells.head(SAMPLE_CELLS).dropna()), None), LIST_TYPES)
    return pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type)


def infer_separator(cells: pd.Series, has_list_name: bool) -> str | None:
    """Return the item separator if `cells` are lists. `has_list_name`: the column's name implies lists.

    Addresses and sentences hold commas too, but their parts rarely recur, or always number the same, and
    sentences end in a stop.
    """
    texts = [str(cell) for cell in cells.dropna().head(20 * SAMPLE_CELLS).unique()[:SAMPLE_CELLS]]
    if texts and all(map(_BRACKETED.fullmatch, texts)):
        return ","
    if not has_list_name and sum(text.endswith((".", "!", "?")) for text in texts) > len(texts) / 2:
        return None
    for separator in (*SEPARATORS, *([" "] if has_list_name else [])):
        lists = [_split_items(text, separator) for text in texts]
        parts = list(chain.from_iterable(lists))
        parts_recur = len(set(parts)) <= len(parts) / 2 and len(set(map(len, lists))) > 1
        if sum(len(items) > 1 for items in lists) > len(lists) / 4 and (
            parts_recur or (has_list_name and separator != " ")
        ):
            return separator
    return None


def read_item_lists(table: Table, name: str, separator: str | None) -> Entries:
    link = np.arange(len(table.frame))
    cells = _get_original_cells(table, name)
    if has_list_cells(table, name) and isinstance(cells, pd.Series):
        basket_indices, codes, labels = flatten_lists(
            [cell if isinstance(cell, LIST_TYPES) else () for cell in cells]
        )
    elif has_list_cells(table, name):
        items = pc.list_flatten(cells.combine_chunks()).dictionary_encode()
        sizes = pc.list_value_length(cells).fill_null(0).to_numpy()
        codes, labels = items.indices.fill_null(-1).to_numpy(), items.dictionary.to_pylist()
        basket_indices, codes = np.repeat(link, sizes)[codes >= 0], codes[codes >= 0]
    else:
        separator = separator or infer_separator(table.frame[name], has_list_name=True) or ","
        texts = table.frame[name].astype("str").fillna("").tolist()
        basket_indices, codes, labels = flatten_lists([_split_items(text, separator) for text in texts])
        codes, labels = merge_spellings(codes, labels)
    return Entries(len(link), basket_indices, codes, labels, link)


def flatten_lists(lists: list[Any]) -> tuple[Ints, Ints, list[Any]]:
    """Return each item's basket index and code, and the codes' labels. Missing values are dropped."""
    sizes = np.fromiter(map(len, lists), np.int64, len(lists))
    codes, labels = pd.factorize(np.fromiter(chain.from_iterable(lists), object, int(sizes.sum())))
    basket_indices = np.repeat(np.arange(len(lists), dtype=np.int32), sizes)
    return basket_indices[codes >= 0], codes[codes >= 0], labels.tolist()


def merge_spellings(codes: Ints, labels: Iterable[str]) -> tuple[Ints, list[str]]:
    """Merge labels such as "Milk" and "milk" under the more frequent spelling."""
    levels, _ = to_categorical(
        pa.DictionaryArray.from_arrays(codes, pa.array(labels, pa.string()), codes < 0)
    )
    return levels.codes, levels.categories.tolist()


def _split_items(text: str, separator: str) -> list[str]:
    if _BRACKETED.fullmatch(text):
        # Quoted items may hold the separator themselves.
        if quoted := _QUOTED.findall(text):
            with suppress(ValueError):
                quoted = [json.loads(item) if item[0] == '"' else item[1:-1] for item in quoted]
            return [name for item in quoted if (name := item.strip())]
        text = text[1:-1]
    return [item for part in text.split(separator) if (item := part.strip())]
