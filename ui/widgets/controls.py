"""Controls derived from declared parameters."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import Any

import streamlit as st

from coterie.api.parameters import SEED, Method, Param, Range
from coterie.features.options import PREPARE_PARAMS
from coterie.messages import format_number
from coterie.project import AnalysisSettings
from coterie.tables.reshaping.base import NamesParam, list_frequent_values
from coterie.tables.table import Table
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.text import escape_markdown

AUTOMATIC = "From the data"
USE_TEXT = next(param for param in PREPARE_PARAMS if param.name == "use_text")

type Callback = Callable[[], Any] | None


def show_control(
    param: Param,
    store: Mapping[str, Any],
    titles: Mapping[str, str] | None = None,
    on_change: Callback = None,
) -> None:
    """Draw the plain control for a parameter. `titles` names its choices."""
    binding = Binding(store, param.name, param.default, on_change)
    if param.choices:
        all_titles = {choice: choice.capitalize() for choice in param.choices} | dict(titles or {})
        placeholder = AUTOMATIC if param.default is None else None
        binding.show_menu(param.label, param.choices, all_titles.__getitem__, placeholder, help=param.help)
    elif param.kind is bool:
        binding.show_toggle(param.label, help=param.help)
    elif param.kind is str:
        binding.show_text_input(param.label, placeholder=AUTOMATIC, help=param.help)
        if not binding.value and isinstance(store, MutableMapping):
            store.pop(param.name, None)
    else:
        low, high = (None if bound is None else param.kind(bound) for bound in (param.low, param.high))
        step, format = (1, "%d") if param.kind is int else (0.01, "%g")
        binding.show_number_input(
            param.label, low, high, step=step, format=format, placeholder=AUTOMATIC, help=param.help
        )


def show_table_control(
    param: Param, table: Table, store: dict[str, Any], resolved: Mapping[str, Any], on_change: Callback = None
) -> None:
    """Draw the control for a parameter that may name columns or values.

    `resolved` holds the inferred ones.
    """
    if not isinstance(param, NamesParam):
        show_control(param, store, on_change=on_change)
        return
    value = resolved.get(param.name)
    if not param.multiple:
        names = dict.fromkeys(["", *table.get_described_columns(*param.roles), value or ""])
        binding = Binding(store, param.name, value, on_change)
        binding.show_menu(param.label, names, lambda name: name or "(none)", help=param.help)
        return
    if param.source_param:
        value, column = store.get(param.name), resolved.get(param.source_param)
        options = list_frequent_values(table, column) if column else []
    else:
        options = table.get_described_columns(*param.roles)
    Binding(store, param.name, value, on_change).show_multiselect(
        param.label,
        dict.fromkeys([*options, *(value or [])]),
        accept_new_options=bool(param.source_param),
        help=param.help,
    )


def show_slider(
    param: Param,
    interval: Range,
    value: float,
    store: dict[str, Any],
    on_change: Callback = None,
    format_stop: Callable[[float], str] = "{:,g}".format,
) -> None:
    """Draw a slider over the interval that the data suggest, extended to hold `value`."""
    stops = interval.compute_stops(param.kind is int, value)
    if len(stops) == 1:
        st.caption(f"{param.label}: {format_number(value)}, the only value that the data allow.")
        return
    is_contiguous = stops == list(range(int(stops[0]), int(stops[-1]) + 1))
    binding = Binding(store, param.name, on_change=on_change)
    binding.show_slider(param.label, stops, value, None if is_contiguous else format_stop, help=param.help)


def show_method_menu(
    methods: Mapping[str, Method], store: dict[str, Any], default: str, label: str = "Method"
) -> Method:
    method = methods[
        Binding(store, "method", default).show_menu(label, methods, lambda name: methods[name].title)
    ]
    st.caption(escape_markdown(method.summary))
    return method


def show_main_controls(params: Iterable[Param], store: dict[str, Any]) -> None:
    """Draw the main parameters whose controls need no fit."""
    for param in params:
        if param.main and not param.post_fit:
            show_control(param, store)


def show_sliders(
    params: Iterable[Param],
    ranges: Mapping[str, Range],
    used_settings: Mapping[str, Any],
    store: dict[str, Any],
    on_change: Callback = None,
    offers_reset: bool = True,
) -> None:
    """Draw the post-fit parameters. Where one can replace another, a switch selects between them.

    With `offers_reset`, a slider that was moved has a button for its suggested value.
    """
    visible = {param.name: param for param in params if param.post_fit and param.name in ranges}
    for alternative in [param for param in visible.values() if param.replaces]:
        default = visible[str(alternative.replaces)]
        active = alternative if alternative.name in store else default

        def switch_parameter(default: Param = default, alternative: Param = alternative) -> None:
            store.pop(default.name, None)
            if store.pop(alternative.name, None) is None:
                store[alternative.name] = ranges[alternative.name].suggested
            if on_change:
                on_change()

        Binding({}, alternative.name, active.name, switch_parameter).show_segments(
            "Cut by", [default.name, alternative.name]
        )
        del visible[default.name if active is alternative else alternative.name]
    for name, param in visible.items():
        show_slider(param, ranges[name], used_settings[name], store, on_change)
        suggested = ranges[name].suggested
        if offers_reset and name in store and not param.replaces and store[name] != suggested:
            label = f"Back to the suggested {format_number(suggested)}"
            st.button(label, key=f"reset {name}", type="tertiary", on_click=store.pop, args=(name, None))


def show_more_options(params: Iterable[Param], store: dict[str, Any]) -> None:
    """Draw the minor parameters, and an input for an exact value of each slider."""
    expander = st.expander("More options", key="more options", on_change="rerun")
    if expander.open:
        with expander:
            params = list(params)
            hidden_names = {
                param.replaces if param.name in store else param.name for param in params if param.replaces
            }
            for param in (*params, SEED):
                if (not param.main or param.post_fit) and param.name not in hidden_names:
                    show_control(param, store)


def reset_method(settings: AnalysisSettings) -> None:
    """Return an analysis to its default method. Each method keeps its own settings."""
    settings.shared.clear()
    settings.input.clear()


def show_text_switch(page: Page) -> None:
    """Draw the switch that lets free text take part. Text that stands alone is always used, so has none."""
    if page.table.get_columns("text") and page.table.get_columns("number", "date", "category", "vector"):
        # The method and k that suited the other columns say nothing about the text, so they are chosen anew.
        show_control(
            USE_TEXT, page.project.preparation, on_change=lambda: reset_method(page.get_settings("clusters"))
        )
