"""Reading a new table's baskets the way that an earlier table's were read."""

from coterie.arrays import State
from coterie.engine.declarations import Settings
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.extraction import extract_baskets
from coterie.methods.association.forms import resolve_basket_settings
from coterie.methods.association.row_items import describe_encodings
from coterie.tables.reshaping.base import format_level
from coterie.tables.table import Table

_ORDER_COLUMNS = ("item", "category", "quantity", "returned", "rating")


def record_form(table: Table, form: Settings) -> tuple[State, list[str]]:
    """Return what `extract_as_fitted` needs of the resolved `form`, and the columns that it reads."""
    if form["form"] in ("table", "flags"):
        encodings = describe_encodings(table, form["ranges"], form["form"] == "flags")
        return {**form, "encodings": encodings}, list(encodings)
    columns = [*form.get("basket", ()), *(form.get(name) for name in _ORDER_COLUMNS)]
    # The date only serves to check rules while they are mined.
    return {**form, "date": None}, list(dict.fromkeys(filter(None, columns)))


def extract_as_fitted(table: Table, form: Settings, infers_form: bool = False) -> Baskets:
    """Return the baskets of `table` under the recorded `form`, or under its own with `infers_form`."""
    if infers_form:
        return extract_baskets(table, resolve_basket_settings(table, {}, form.get("by_user", False)))
    excluded = []
    # An excluded item is in no rule or model, but it may be a line of a category that is.
    if form["without"] and form.get("category"):
        present = {format_level(item).casefold() for item in table.frame[form["item"]].unique()}
        excluded = [name for name in form["without"] if name.strip().casefold() in present]
    return extract_baskets(table, {**form, "without": excluded})
