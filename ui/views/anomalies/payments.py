"""The columns and the limit of the checks on payments."""

import streamlit as st

from coterie.methods.checks.parameters import LIMIT, NO_COLUMN, PAYMENT_COLUMNS, PAYMENTS
from coterie.methods.checks.payments.columns import list_candidates, recognise_columns
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.controls import show_control


def show_payment_settings(page: Page) -> None:
    """Draw the settings for a table of payments, or for one that lacks only a recognisable payee."""
    settings = page.get_settings("anomalies").shared
    candidates = page.workspace.compute_on_table(list_candidates)
    if not (all(candidates[key] for key in ("amount", "payee", "date")) and candidates["money"]):
        return
    recognised = dict(page.workspace.compute_on_table(recognise_columns, {}) or {})
    with st.expander("Payment columns and limit" if recognised else "Check as payments"):
        if recognised or PAYMENTS.name in settings:
            show_control(PAYMENTS, settings)
        for param in PAYMENT_COLUMNS:
            options = [*candidates[param.name], *[NO_COLUMN] * (param.name in ("currency", "payer"))]
            # An amount of the user's choice brings its own currency.
            is_known = param.name != "currency" or "amount" not in settings
            default = recognised.get(param.name) if is_known else None
            Binding(settings, param.name).show_menu(
                param.label, options, placeholder=f"Automatic: {default}" if default else "Automatic"
            )
        show_control(LIMIT, settings)
