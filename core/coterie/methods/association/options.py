"""The parameters of basket extraction and of rule mining."""

from coterie.engine.declarations import Param
from coterie.tables.reshaping.base import NamesParam, declare_column_param

FORMS = {
    "lines": "One basket a line",
    "orders": "Order lines",
    "lists": "A column of item lists",
    "flags": "A 0/1 column for each item",
    "table": "An ordinary table",
}
VERDICTS = ("actionable", "inexplicable", "trivial")
DEFAULT_MAX_LENGTH = 4

BASKET_PARAMS: tuple[Param, ...] = (
    Param("form", "The table holds", str, None, "How the table lists its baskets.", choices=tuple(FORMS)),
    declare_column_param(
        "basket", "Basket", "Order lines that agree in these columns make one basket.", multiple=True
    ),
    declare_column_param("item", "Item", "The column that names a line's item, or holds the item lists."),
    declare_column_param(
        "category", "Roll up by", "Count each order line as its value in this column, not as its item."
    ),
    declare_column_param(
        "quantity", "Quantity", "Order lines with none or less are not purchases.", "number", "category"
    ),
    declare_column_param(
        "returned", "Returned", "Order lines that this column marks as returned are not purchases."
    ),
    declare_column_param("date", "Date", "Rules must also hold in the latest third of the baskets.", "date"),
    Param("item_separator", "Between items", str, None, "What stands between the items of a list."),
    Param("ranges", "Ranges for a number", int, 3, "How many ranges to cut each number into.", 2, 20),
    NamesParam(
        "without", "Leave out items", str, None, "Items to leave out, such as postage.", multiple=True
    ),
    Param(
        "placeholders",
        "Count placeholders as items",
        bool,
        False,
        "Whether order lines with an item such as NONE or N/A count.",
    ),
)
FORM_SETTINGS = {
    "lines": (),
    "orders": ("basket", "item", "category", "quantity", "returned", "date", "placeholders"),
    "lists": ("item", "item_separator"),
    "flags": ("ranges",),
    "table": ("ranges",),
}
"""The parameters of each form, besides `without`."""

THRESHOLDS: tuple[Param, ...] = (
    Param(
        "min_support",
        "Least support",
        float,
        None,
        "The share of baskets that must hold all of a rule's items.",
        low=0,
        high=1,
        post_fit=True,
        main=True,
    ),
    Param(
        "min_confidence",
        "Least confidence",
        float,
        None,
        "Of the baskets with a rule's left side, the share that must hold its right side too.",
        low=0,
        high=1,
        post_fit=True,
        main=True,
    ),
    Param(
        "min_lift",
        "Least lift",
        float,
        None,
        "How many times as likely the left side must make the right side.",
        low=0,
        post_fit=True,
        main=True,
    ),
)
RULE_PARAMS: tuple[Param, ...] = (
    *THRESHOLDS,
    Param(
        "max_length",
        "Most items in a rule",
        int,
        None,
        f"Both sides counted; 0 lifts the cap. Left out it is {DEFAULT_MAX_LENGTH}, or fewer in full "
        "baskets.",
        low=0,
    ),
    Param(
        "prune",
        "Drop redundant and chance rules",
        bool,
        True,
        "Drop rules that mirror another, add nothing to a shorter one, or could be chance.",
    ),
    NamesParam(
        "consequent", "Rules that lead to", str, None, "Only rules that lead to these items.", multiple=True
    ),
)
