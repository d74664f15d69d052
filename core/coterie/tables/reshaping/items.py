"""One-hot encoding of item lists, since an item's position in its list has no meaning."""

from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.engine.declarations import Settings
from coterie.io.limits import check_shape
from coterie.messages import InputError, Notice, format_count
from coterie.tables.reshaping.base import NamesParam, Reshape, ReshapeResult, format_level
from coterie.tables.table import Role, Table

if TYPE_CHECKING:
    import pandas as pd

MAX_ITEMS = 100


class Items(Reshape):
    id = "items"
    title = "One column per item"
    summary = "Turns a list of items in each row into a 0 or 1 for each of the commonest items."
    position = 35
    keeps_rows = keeps_ids = True
    params = (
        NamesParam(
            "levels",
            "Columns to make",
            str,
            None,
            f"The {MAX_ITEMS} commonest items, unless given.",
            multiple=True,
        ),
    )

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        # Storing the items gives a new file the same columns.
        counts = _stack_items(table).value_counts().sort_index().sort_values(ascending=False, kind="stable")
        return {"levels": counts.index[:MAX_ITEMS].tolist()}

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        import pandas as pd

        from coterie.io.cells import make_unique_names

        items, levels, row_count = (
            _stack_items(table),
            list(dict.fromkeys(settings["levels"])),
            len(table.frame),
        )
        if not levels:
            raise InputError("No row holds any item.", "no-items")
        check_shape("The table of items", row_count, len(levels))
        item_indices, indicators = (
            pd.Index(levels).get_indexer(items),
            np.zeros((row_count, len(levels)), np.int8),
        )
        indicators[items.index[item_indices >= 0], item_indices[item_indices >= 0]] = 1
        names = make_unique_names(levels)
        roles: dict[str, Role] = dict.fromkeys(names, "category")
        reasons = dict.fromkeys(names, "1 where the row holds this item.")
        text = f"Rows are compared by which they hold of {format_count(len(levels), 'item')}"
        notice = Notice(
            text + (f", out of {items.nunique():,}." if (item_indices < 0).any() else "."), "reshaped"
        )
        frame = pd.DataFrame(indicators, columns=names)
        encoded = Table(
            table.name,
            frame,
            roles,
            reasons,
            (*table.notices, notice),
            path=table.path,
            row_ids=table.row_ids,
            index=table.index,
        )
        return ReshapeResult(encoded, np.arange(row_count))


def _stack_items(table: Table) -> pd.Series:
    """Return the non-missing cells as text, indexed by row."""
    import pandas as pd

    columns = [table.frame[name].dropna() for name in table.get_columns("id", "category", "text", "number")]
    texts = [cells.astype("category").map(format_level).astype("str") for cells in columns if len(cells)]
    return pd.concat(texts) if texts else pd.Series(dtype="str")
