"""Extracting baskets from a table in any of the supported forms."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Ints
from coterie.engine.declarations import Settings
from coterie.io.values.words import is_missing_word
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.methods.association.baskets import Baskets, Entries, build_baskets, find_item_index
from coterie.methods.association.forms import find_line_id_column, list_item_columns
from coterie.methods.association.item_lists import merge_spellings, read_item_lists
from coterie.methods.association.options import FORMS
from coterie.methods.association.row_items import TRUE_WORDS, describe_encodings, read_row_items
from coterie.tables.reshaping.base import format_level, group_rows, read_float_columns
from coterie.tables.table import Table

_RETURN_PATTERN = re.compile(r"return(ed)?|refund(ed)?|cancell?ed|void(ed)?")


def extract_baskets(table: Table, settings: Settings) -> Baskets:
    """Return the baskets. `settings` are from `resolve_basket_settings`, plus any rating settings.

    A recommender adds "rating" and "min_rating", and a saved analysis its "encodings".
    """
    form = settings["form"]
    required = {"orders": ("basket", "item"), "lists": ("item",)}.get(form, ())
    if missing_names := [name for name in required if not settings[name]]:
        raise InputError(
            f"To read {table.name} as {FORMS[form].lower()}, name the column for "
            f"{format_list(missing_names)}. "
            f"There are {format_list(table.roles, 12)}.",
            "baskets-incomplete",
        )
    if form == "orders":
        return build_baskets(_read_order_lines(table, settings))
    if form == "lines":
        entries, key = _read_basket_lines(table), find_line_id_column(table)
    elif form == "lists":
        entries = read_item_lists(table, settings["item"], settings["item_separator"])
        key = next((name for name in table.get_columns("id") if name != settings["item"]), None)
    else:
        encodings = settings.get("encodings") or describe_encodings(
            table, settings["ranges"], form == "flags"
        )
        entries, key = read_row_items(table, encodings, form == "flags"), table.id_column
    if not len(entries.codes) and table.reading.get("layout") == "table":
        hint = Notice('If each line lists one basket, set the layout to "baskets".', "basket-form")
        entries = replace(entries, notices=(*entries.notices, hint))
    if key:
        entries = replace(entries, ids=table.frame[key].astype("str").fillna("").tolist())
    if excluded := settings["without"]:
        index_by_name = {str(label): code for code, label in enumerate(entries.labels)}
        entries = entries.select_entries(
            ~np.isin(entries.codes, [find_item_index(name, index_by_name) for name in excluded])
        )
    return build_baskets(entries)


def rename_items(table: Table, settings: Settings, display_names: Mapping[str, str]) -> dict[str, str]:
    """Return, by an item's label, its label in a table whose columns have `display_names`."""
    if settings["form"] not in ("table", "flags") or table.matrix:
        return {}
    renamed = replace(
        table,
        frame=table.frame.rename(columns=display_names),
        roles={display_names.get(name, name): role for name, role in table.roles.items()},
        reasons={display_names.get(name, name): reason for name, reason in table.reasons.items()},
        label=table.label and display_names.get(table.label, table.label),
    )
    as_flags = settings["form"] == "flags"
    old_labels, new_labels = (
        read_row_items(one, describe_encodings(one, settings["ranges"], as_flags), as_flags).labels
        for one in (table, renamed)
    )
    return dict(zip(old_labels, new_labels, strict=True))


def _read_basket_lines(table: Table) -> Entries:
    index_by_name: dict[str, int] = {}
    basket_indices, codes = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for name in list_item_columns(table):
        cells = table.frame[name].astype("category").array
        item_indices = [
            index_by_name.setdefault(format_level(item), len(index_by_name))
            for item in cells.categories.tolist()
        ]
        basket_indices.append(np.flatnonzero(cells.codes >= 0))
        codes.append(np.array(item_indices, np.int64)[cells.codes[basket_indices[-1]]])
    link = np.arange(len(table.frame))
    return Entries(
        len(link),
        np.concatenate(basket_indices),
        *merge_spellings(np.concatenate(codes), index_by_name),
        link,
    )


def _read_order_lines(table: Table, settings: Settings) -> Entries:
    frame, keys, item = table.frame, settings["basket"], settings["item"]
    if item in keys:
        raise InputError(f"basket and item must name different columns, but both name {item}.", "bad-setting")
    item_column = settings["category"] or item
    codes, labels = _encode_items(frame[item_column])
    placeholders = [label for label in labels if is_missing_word(str(label)) and not settings["placeholders"]]

    is_kept, notices = np.ones(len(frame), bool), []

    def drop_lines(lines: Bools, reason: str, code: str) -> None:
        if count := int(np.count_nonzero(lines & is_kept)):
            notices.append(Notice(f"Left out {format_count(count, 'line')} {reason}.", code))
            is_kept[lines] = False

    drop_lines(frame[keys].isna().any(axis=1).to_numpy(), f"with no {' or '.join(keys)}", "no-basket")
    if name := settings["quantity"]:
        is_non_positive = (read_float_columns(table, [name])[name] <= 0).to_numpy()
        drop_lines(
            is_non_positive, f"whose {name} is zero or less, since a return is not a purchase", "returns"
        )
    if name := settings["returned"]:
        drop_lines(_detect_returns(frame[name]), f"that {name} marks as returned or cancelled", "returns")
    drop_lines(codes < 0, f"with no {item_column}", "no-item")
    # An order stays a basket whichever items are left out, so that no other item's support changes.
    link, first_rows = _group_order_lines(table, keys, is_kept)
    is_placeholder = np.isin(codes, [labels.index(label) for label in placeholders])
    drop_lines(
        is_placeholder,
        f"whose {item_column} is the placeholder {format_list(map(repr, placeholders))}",
        "placeholders",
    )
    drop_lines(_match_excluded_lines(table, settings), "with items that you left out", "without")

    key_texts = table.get_cells(first_rows, keys).astype("str")
    ids = key_texts[keys[0]].str.strip()
    for key in keys[1:]:
        ids = ids + ", " + key_texts[key]
    times = liked = None
    if name := settings["date"]:
        if table.roles[name] != "date":
            raise InputError(f"date must name a column of dates, not {name}.", "wrong-kind")
        times = frame[name].to_numpy()[first_rows].view(np.int64)
    if settings.get("min_rating") is not None:
        name = settings["rating"]
        liked = (read_float_columns(table, [name])[name] >= settings["min_rating"]).to_numpy()[is_kept]
    entries = (link[is_kept], codes[is_kept], labels)
    return Entries(len(first_rows), *entries, link, ids.tolist(), times, liked, notices=tuple(notices))


def _encode_items(cells: pd.Series) -> tuple[Ints, list[Any]]:
    """Return each line's item code, and the items' labels, with the spellings of one item merged."""
    codes, levels = pd.factorize(cells)
    labels: list[Any] = [
        int(level) if isinstance(level, float) and level % 1 == 0 else level for level in levels.tolist()
    ]
    return (
        merge_spellings(codes, labels) if all(isinstance(label, str) for label in labels) else (codes, labels)
    )


def _group_order_lines(table: Table, keys: list[str], is_kept: Bools) -> tuple[np.ndarray, np.ndarray]:
    if len(keys) > 1:
        table = replace(table, frame=table.frame.groupby(keys, sort=False).ngroup().to_frame(keys[0]))
    return group_rows(table, keys[0], np.flatnonzero(is_kept))


def _detect_returns(cells: pd.Series) -> Bools:
    """Return which lines are returns: a status column names the return, and any other column is boolean."""
    codes, levels = pd.factorize(cells)
    true_words = () if "status" in str(cells.name).lower() else TRUE_WORDS
    words = [format_level(level).lower() for level in levels]
    return np.array(
        [word in true_words or bool(_RETURN_PATTERN.fullmatch(word)) for word in words] + [False]
    )[codes]


def _match_excluded_lines(table: Table, settings: Settings) -> Bools:
    """Return which lines `without` excludes. With `category` set, it can name an item or a category."""
    is_excluded = np.zeros(len(table.frame), bool)
    if settings["without"]:
        columns = [table.frame[name] for name in (settings["item"], settings["category"]) if name]
        spellings = [pd.factorize(cells) for cells in columns]
        all_names = list(dict.fromkeys(format_level(level) for _, levels in spellings for level in levels))
        index_by_name = {name: index for index, name in enumerate(all_names)}
        items = [_encode_items(cells) for cells in columns]
        item_names = {str(label) for _, labels in items for label in labels}
        names = {
            name if name in item_names else all_names[find_item_index(name, index_by_name)]
            for name in settings["without"]
        }
        for (spelling_codes, levels), (item_codes, labels) in zip(spellings, items, strict=True):
            is_named = np.array([format_level(level) in names for level in levels] + [False])[spelling_codes]
            is_named |= np.array([str(label) in names for label in labels] + [False])[item_codes]
            # One named spelling excludes every other that was merged into the same item.
            is_excluded |= np.isin(item_codes, item_codes[is_named])
    return is_excluded
