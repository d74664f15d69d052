"""How a table is read as baskets, shown with its inferred settings and open to change."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from coterie.api.basket_builder import BasketInput
from coterie.methods.association.forms import get_owner_noun
from coterie.methods.association.options import BASKET_PARAMS, FORM_SETTINGS, FORMS
from coterie.methods.association.wording import build_form_notice
from ui.view_state import BasketView
from ui.widgets.bound import Binding
from ui.widgets.controls import show_table_control
from ui.widgets.text import escape_markdown

MAX_MENU_ITEMS = 5000
"""Menus hold this many of the most frequent items. Any other can be typed."""
PARAMS = {param.name: param for param in BASKET_PARAMS}
ITEM_SETTINGS = ("form", "item", "category", "item_separator", "ranges")
"""The settings that decide what the items are."""


def show_basket_form(
    baskets: BasketInput, view: BasketView, on_change: Callable[[], None] = lambda: None
) -> None:
    """Draw a line on how the table is read, and the form that changes it."""
    stored, summary_slot = baskets.stored, st.container()
    if baskets.has_log:
        Binding(stored, "use_log", True, on_change).show_toggle(
            "Use the order lines, not one row per customer"
        )
    resolved = baskets.resolved_settings
    summary = "Say which columns hold the baskets."
    if resolved.get("basket", True) and resolved.get("item", True):
        summary = build_form_notice(resolved, get_owner_noun(resolved) if baskets.by_user else "basket")
    with summary_slot, st.container(horizontal=True, vertical_alignment="center"):
        st.caption(escape_markdown(summary), width="content")
        is_open = Binding(view, "is_form_open").show_toggle("Change")
    if not is_open:
        return

    def reset_items() -> None:
        # The items to leave out mean nothing once the items come from somewhere else.
        stored.pop("without", None)
        on_change()

    with st.container(border=True):
        cells = [cell for _ in range(2) for cell in st.columns(4, vertical_alignment="bottom")]
        with cells[0]:
            Binding(stored, "form", resolved["form"], reset_items).show_menu(
                PARAMS["form"].label, FORMS, FORMS.__getitem__
            )
        names = [name for name in FORM_SETTINGS[resolved["form"]] if not (baskets.by_user and name == "date")]
        for cell, name in zip(cells[1:], names, strict=False):
            with cell:
                callback = reset_items if name in ITEM_SETTINGS else on_change
                show_table_control(PARAMS[name], baskets.table, stored, resolved, callback)
        show_item_picker(PARAMS["without"].label, baskets.list_items(), Binding(stored, "without"))


def show_item_picker(label: str, names: list[str], binding: Binding) -> list[str]:
    options = dict.fromkeys([*names[:MAX_MENU_ITEMS], *(binding.value or [])])
    return binding.show_multiselect(label, options, accept_new_options=len(names) > MAX_MENU_ITEMS)


def show_item_menu(label: str, names: list[str], store: Mapping[str, Any], key: str, default: str) -> str:
    """Draw a menu of `names` that starts at `default`, and return the chosen one."""
    value = store[key] if store.get(key) in names else default
    options = dict.fromkeys([*names[:MAX_MENU_ITEMS], value])
    Binding(store, key, value).show_menu(label, options, accept_new_options=len(names) > MAX_MENU_ITEMS)
    if store.get(key, value) != value and isinstance(store, dict):
        st.caption(f"There is no {escape_markdown(store.pop(key))} here.")
    return value
