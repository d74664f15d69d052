"""Inferring the form in which a table lists its baskets, and the role of each column."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from coterie.engine.declarations import Settings, resolve_settings
from coterie.messages import InputError, format_list
from coterie.methods.association.item_lists import has_list_cells, infer_separator
from coterie.methods.association.options import BASKET_PARAMS, FORM_SETTINGS, FORMS
from coterie.methods.association.row_items import detect_flags, list_candidate_columns
from coterie.tables.names import is_numbered, normalize_name, suggests_id
from coterie.tables.reshaping.base import NamesParam, find_matching_name
from coterie.tables.reshaping.customers import CUSTOMER_PATTERN, KEY_PATTERN, ORDER_PATTERN
from coterie.tables.table import Table

ITEM_PATTERN = (
    "(item|product|article|artikel|produkt|sku|stock|movie|film|book|song|track|artist|game|course|page)s?"
)
ITEM_COLUMN_PATTERNS = (
    f"^{ITEM_PATTERN} ?(name|title|description|desc)$",
    "^(description|title)$",
    f"^{ITEM_PATTERN}$",
    f"{ITEM_PATTERN} ?(name|title|description|desc)",
    f"{ITEM_PATTERN} ?{KEY_PATTERN}",
    "isbn|asin|ean|upc",
    f"{ITEM_PATTERN}$",
    f"^{ITEM_PATTERN} (purchased|bought|ordered)",
)
ORDER_COLUMN_PATTERNS = (
    f"({ORDER_PATTERN}|session|cart|visit|trans|txn) ?{KEY_PATTERN}",
    f"^({ORDER_PATTERN}|session|cart|visit|tid)$",
)
USER_COLUMN_PATTERNS = (f"{CUSTOMER_PATTERN} ?{KEY_PATTERN}", f"^{CUSTOMER_PATTERN}( ?name)?$")
SAMPLE_ROWS = 2000
# With fewer lines per value, a key is a row id with a few duplicates.
MIN_LINES_PER_BASKET = 1.1
MAJORITY_SHARE = 0.8
# With more columns than this, a list is one attribute of an ordinary table unless its name says otherwise.
MAX_LIST_TABLE_COLUMNS = 5

MAX_ORDER_COLUMNS = 1000


def resolve_basket_settings(table: Table, requested: Settings, by_user: bool = False) -> dict[str, Any]:
    """Return the form and its settings, from `requested` or else inferred. An empty name means "none".

    With `by_user`, all of one customer's orders make one basket.
    """
    settings = resolve_settings(BASKET_PARAMS, requested, "Reading baskets")
    explicit = {name: value for name, value in settings.items() if requested.get(name) is not None}
    for param in BASKET_PARAMS:
        if isinstance(param, NamesParam) and param.roles and (value := explicit.get(param.name)):
            table.require_columns(value if param.multiple else [value])
    order_columns = _infer_order_columns(table, explicit, by_user)
    list_column = explicit.get("item") or _find_list_column(table)
    form = explicit.get("form") or _infer_form(table, explicit, order_columns, list_column)
    applicable = ("form", "without", *FORM_SETTINGS[form])
    if unused := [name for name, value in explicit.items() if value and name not in applicable]:
        raise InputError(
            f"{table.name} is read as {FORMS[form].lower()} (form={form!r}), which has no use for "
            f"{format_list(unused)}.",
            "bad-setting",
        )
    inferred = {"orders": order_columns, "lists": {"item": list_column}}.get(form, {})
    return {name: (settings | inferred | explicit | {"form": form})[name] for name in applicable}


def _infer_form(table: Table, explicit: Settings, order_columns: Settings, list_column: str | None) -> str:
    if table.baskets:
        return "lines"
    if table.projection and table.matrix and not explicit.get("basket") and not explicit.get("item"):
        return "flags"
    if explicit.get("basket") or (order_columns["basket"] and order_columns["item"]):
        return "orders"
    if list_column:
        return "lists" if explicit.get("item_separator") or _is_list_column(table, list_column) else "orders"
    flags, columns = detect_flags(table), list_candidate_columns(table)
    if len(flags) >= max(2, MAJORITY_SHARE * len(columns)):
        return "flags"
    return "lines" if _has_shared_vocabulary(table) else "table"


def _infer_order_columns(table: Table, explicit: Settings, by_user: bool) -> dict[str, Any]:
    # An order log has a few columns, and testing each of a matrix's thousands takes seconds.
    table = replace(table, roles=dict(islice(table.roles.items(), MAX_ORDER_COLUMNS)))
    keys = [
        name for name in table.get_columns("id", "category", "text", "number") if _is_discrete(table, name)
    ]
    numbers = table.get_columns("number", "category")
    date = find_matching_name(table.get_columns("date"), ORDER_PATTERN, "")
    order, user = (
        find_matching_name(keys, *ORDER_COLUMN_PATTERNS),
        find_matching_name(keys, *USER_COLUMN_PATTERNS),
    )
    rating = find_rating_column(table)
    # Without an order number, what one customer bought on one date is a basket. Ratings have no baskets.
    visit = [user, date] if user and date and not rating else []
    key_candidates: list[list[Any]] = [[user], [order]] if by_user else [[order], visit, [user]]
    basket = explicit.get("basket") or next(
        (key for key in key_candidates if _has_repeated_values(table, key)), []
    )
    item_candidates = [name for name in keys if name not in basket]
    item = explicit.get("item") or find_matching_name(item_candidates, *ITEM_COLUMN_PATTERNS)
    item = item or (_find_item_id(table, basket, item_candidates) if basket else None)
    if not (basket and item) and (pair := _find_unnamed_pair(table, keys)):
        basket = basket or [name for name in pair if name != item][:1]
        item = item or next(name for name in pair if name not in basket or name == pair[1])
    if item and not explicit.get("basket") and not explicit.get("item") and has_list_cells(table, item):
        basket = []
    amount = find_matching_name(table.get_columns("number"), "total|amount|sales|revenue|price")
    return {
        "basket": basket,
        "item": item,
        "quantity": find_matching_name(numbers, "quantity|qty|units|menge|anzahl")
        or (amount if amount and (table.frame[amount] < 0).any() else None),
        "returned": find_matching_name(
            table.get_columns("category", "number"),
            "^(is )?(return|returned|refunded|cancell?ed)$",
            "status$",
        ),
        "date": date,
    }


def get_owner_noun(form: Settings) -> str:
    """Return a recommender's word for the owner of items: "user", or "basket" if only orders are known."""
    return (
        "user"
        if form["form"] == "orders" and not find_matching_name(form["basket"], *ORDER_COLUMN_PATTERNS)
        else "basket"
    )


def find_rating_column(table: Table) -> str | None:
    return find_matching_name(table.get_columns("number"), "ratings?|stars|score")


def _is_discrete(table: Table, name: str) -> bool:
    values = table.frame[name]
    return values.dtype.kind != "f" or not (values.head(SAMPLE_ROWS) % 1 > 0).any()


def _has_repeated_values(table: Table, key: list[Any]) -> bool:
    if not key or None in key:
        return False
    complete_rows = table.frame[key].dropna()
    return len(complete_rows) >= MIN_LINES_PER_BASKET * max(1, len(complete_rows.drop_duplicates()))


def _find_item_id(table: Table, basket: list[str], keys: list[str]) -> str | None:
    """Return the id column with the most values that recur across baskets, but rarely within one."""
    id_names = [name for name in keys if table.roles[name] == "id" or suggests_id(normalize_name(name))]
    lines = table.frame.groupby(basket, sort=False)
    positions, extra_count = lines.cumcount(), len(table.frame) - lines.ngroups

    def is_item(name: str) -> bool:
        repeat_count = table.frame.duplicated([*basket, name]).sum()
        # A line's number within its order recurs in the same way, and follows from its position.
        is_position = table.frame[name].groupby(positions).nunique().max() == 1
        return (
            _has_repeated_values(table, [name])
            and repeat_count < (1 - MAJORITY_SHARE) * extra_count
            and not is_position
        )

    return max(filter(is_item, id_names), key=lambda name: table.frame[name].nunique(), default=None)


def _find_unnamed_pair(table: Table, keys: list[str]) -> list[str]:
    """Return the first two columns, as owner and item, if their values repeat and their pairs do not."""
    pair = list(table.roles)[:2]
    is_narrow = len(table.roles) == 2 or (len(table.roles) <= 4 and table.reading.get("header") is False)
    if not is_narrow or keys[:2] != pair or not all(_has_repeated_values(table, [name]) for name in pair):
        return []
    owners, items = (table.frame[name] for name in pair)
    if set(detect_flags(table)) & set(pair) or table.frame[pair].duplicated().mean() > 1 - MAJORITY_SHARE:
        return []
    is_contiguous = np.count_nonzero(np.diff(pd.factorize(owners)[0])) < owners.nunique() + 1
    return pair if is_contiguous or table.roles[str(items.name)] != "number" else []


def _find_list_column(table: Table) -> str | None:
    names = table.get_columns("text", "category", "id") or table.get_columns("ignored")
    name_match = find_matching_name(names, f"{ITEM_PATTERN}|basket|tags")
    columns = [name_match, *(names if len(list_candidate_columns(table)) <= MAX_LIST_TABLE_COLUMNS else [])]
    return next((name for name in filter(None, columns) if _is_list_column(table, name)), None)


def _is_list_column(table: Table, name: str) -> bool:
    has_list_name = len(table.roles) == 1 or bool(
        find_matching_name([name], "items|products|basket|tags|list")
    )
    return has_list_cells(table, name) or infer_separator(table.frame[name], has_list_name) is not None


def _has_shared_vocabulary(table: Table) -> bool:
    """Return whether the text columns draw on one set of items, which rarely repeat within a row."""
    if table.get_columns("number", "date") or len(columns := list_item_columns(table)) < 2:
        return False
    cells = table.frame[columns].head(SAMPLE_ROWS)
    is_filled = cells.notna().to_numpy()
    is_padded = not is_filled.all() and (is_filled[:, :-1] >= is_filled[:, 1:]).all()
    if not is_padded and not all(is_numbered(normalize_name(name)) or name.isdecimal() for name in cells):
        return False
    entries = cells.astype(object).stack().dropna().rename_axis(["row", "column"]).reset_index(name="item")
    duplicate_share = entries.duplicated(["row", "item"]).groupby(entries["row"]).any().mean()
    multi_column_share = (entries.groupby("item", sort=False)["column"].transform("nunique") > 1).mean()
    return bool(duplicate_share <= 0.25 and multi_column_share > 0.5)


def list_item_columns(table: Table) -> list[str]:
    """Return the item columns of the "lines" form: all but a leading id and the ignored ones."""
    names = table.get_columns("id", "category", "text", "number", "date")
    key = None if table.baskets else find_line_id_column(table)
    return [name for name in names if name != key]


def find_line_id_column(table: Table) -> str | None:
    first = next(iter(table.roles))
    if table.roles[first] != "id" or not table.frame[first].is_unique:
        return None
    cells = table.frame.head(SAMPLE_ROWS).astype(object)
    return None if cells.iloc[:, 1:].isin(cells[first].tolist()).any(axis=None) else first
