"""Widgets that are bound to a value in the project or the view state, which is what survives a refresh."""

import time
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, cast

import streamlit as st

from ui.widgets.text import escape_markdown

NO_SELECTION = "\0blank"
"""A menu's option for "nothing chosen"."""

# A browser that reconnects to a restarted server repeats its old values, whose keys must match no new widget.
_serial_numbers = count(time.time_ns())


@dataclass
class _WidgetState:
    key: str
    displayed_value: Any = None
    is_touched: bool = False


def register_page(page: str) -> None:
    """Start with new widgets after a page switch, since the browser forgets those of a page that it left."""
    if st.session_state.get("page") != page:
        st.session_state.update(page=page, widgets={})


@dataclass(frozen=True)
class Binding:
    """`store[name]`, drawn by one of the methods below. Each takes plain text and returns the value.

    The value reaches the browser as the widget's default, and one that the server changed makes a new widget.
    Setting it through the session state instead would overwrite a choice that is still in transit.
    """

    store: Mapping[str, Any]
    """A dict or a TypedDict, which the widget modifies. Clearing the widget removes the key."""
    name: str
    default: Any = None
    on_change: Callable[[], Any] | None = None
    scope: str = ""
    """Distinguishes two widgets on one page that have the same name and label."""

    @property
    def value(self) -> Any:
        return self.store.get(self.name, self.default)

    def show_menu(
        self,
        label: str,
        options: Iterable[Any],
        format_option: Callable[[Any], str] = str,
        placeholder: str | None = None,
        **kwargs: Any,
    ) -> Any:
        """Draw a select box. With a `placeholder`, which says what that means, it may be empty.

        A value that is not among the options falls back to the default, and that to the first option.
        """
        entries = list(options)
        fallback = None if placeholder else entries[0]
        value = next(
            (candidate for candidate in (self.value, self.default) if candidate in entries), fallback
        )
        if placeholder and value is not None:
            entries.insert(0, NO_SELECTION)
        st.selectbox(
            options=entries,
            index=None if value is None else entries.index(value),
            format_func=lambda option: str(placeholder) if option == NO_SELECTION else format_option(option),
            placeholder=placeholder,
            **self._bind_widget(label, value, kwargs),
        )
        return value

    def show_multiselect(
        self, label: str, options: Iterable[Any], format_option: Callable[[Any], str] = str, **kwargs: Any
    ) -> list[Any]:
        entries = list(options)
        value = [option for option in self.value or () if option in entries]
        st.multiselect(
            options=entries,
            default=value,
            format_func=format_option,
            **self._bind_widget(label, value, kwargs),
        )
        return value

    def show_segments(
        self, label: str, options: Iterable[Any], format_option: Callable[[Any], str] = str, **kwargs: Any
    ) -> Any:
        """Draw a segmented control. Without a default, it may be empty."""
        entries = list(options)
        value = self.value if self.value in entries else self.default
        st.segmented_control(
            options=entries,
            default=value,
            required=self.default is not None,
            format_func=lambda option: escape_markdown(format_option(option)),
            **self._bind_widget(label, value, kwargs),
        )
        return value

    def show_pills(
        self, label: str, options: Iterable[Any], format_option: Callable[[Any], str] = str, **kwargs: Any
    ) -> Any:
        """Draw options that wrap onto several lines, of which one or none is chosen."""
        entries = list(options)
        value = self.value if self.value in entries else None
        st.pills(
            options=entries,
            default=value,
            format_func=lambda option: escape_markdown(format_option(option)),
            **self._bind_widget(label, value, kwargs),
        )
        return value

    def show_toggle(self, label: str, **kwargs: Any) -> bool:
        value = bool(self.value)
        st.toggle(value=value, **self._bind_widget(label, value, kwargs))
        return value

    def show_text_input(self, label: str, **kwargs: Any) -> str:
        value = self.value or ""
        st.text_input(value=value, **self._bind_widget(label, value, kwargs))
        return value

    def show_text_area(self, label: str, **kwargs: Any) -> str:
        value = self.value or ""
        st.text_area(value=value, **self._bind_widget(label, value, kwargs))
        return value

    def show_number_input(self, label: str, low: Any = None, high: Any = None, **kwargs: Any) -> Any:
        """Draw an input for a number of the type of its `step`. Without a default, it may be empty."""
        if (value := self.value) is not None:
            value = min(value, value if high is None else high)
            value = type(kwargs.get("step", 1))(max(value, value if low is None else low))
        st.number_input(min_value=low, max_value=high, **self._bind_input(label, value, kwargs))
        return value

    def show_date_input(self, label: str, earliest: str, latest: str, **kwargs: Any) -> Any:
        st.date_input(min_value=earliest, max_value=latest, **self._bind_input(label, self.value, kwargs))
        return self.value

    def show_slider(
        self,
        label: str,
        stops: Sequence[Any],
        value: Any,
        format_stop: Callable[[Any], str] | None = None,
        **kwargs: Any,
    ) -> None:
        """Draw a slider at `value`, the stop in use, which need not be the one that was requested."""
        arguments = self._bind_widget(label, value, kwargs, f"from {stops[0]} to {stops[-1]}")
        if format_stop:
            st.select_slider(options=stops, value=value, format_func=format_stop, **arguments)
        else:
            st.slider(min_value=stops[0], max_value=stops[-1], value=value, **arguments)

    def _bind_input(self, label: str, value: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
        arguments = self._bind_widget(label, value, kwargs, "input")
        if self.default is not None:
            return arguments | {"value": value}
        # Only an input without a default can be emptied, so its value is sent until the user has changed it.
        if value is not None and not self._get_state(label, value, "input").is_touched:
            st.session_state[arguments["key"]] = value
        return arguments | {"value": None}

    def _get_state(self, label: str, value: Any, variant: str) -> _WidgetState:
        states, identity = st.session_state["widgets"], (self.scope, self.name, label, variant)
        state = states.get(identity)
        # Streamlit forgets a widget that a run omits, and with it what the user entered.
        if not state or st.session_state.get(state.key, NO_SELECTION if state.is_touched else value) != value:
            state = states[identity] = _WidgetState(f"bound {next(_serial_numbers)}")
        return state

    def _bind_widget(
        self, label: str, value: Any, kwargs: dict[str, Any], variant: str = ""
    ) -> dict[str, Any]:
        """Return `kwargs` with the label, key and callback that tie a widget to the store."""
        state, store = self._get_state(label, value, variant), cast(MutableMapping[str, Any], self.store)
        state.displayed_value = value

        def store_value() -> None:
            # The browser can report a widget that a run has just dropped, and Streamlit calls that a change.
            if (new_value := st.session_state.get(state.key, state.displayed_value)) == state.displayed_value:
                return
            state.is_touched, state.displayed_value = True, new_value
            if new_value in (None, NO_SELECTION):
                store.pop(self.name, None)
            else:
                store[self.name] = new_value
            if self.on_change:
                self.on_change()

        tooltip = escape_markdown(kwargs["help"]) if kwargs.get("help") else None
        return kwargs | {
            "label": escape_markdown(label),
            "help": tooltip,
            "key": state.key,
            "on_change": store_value,
        }
