"""A survey's scale scores as columns that can name clusters, where the items' own names are only codes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from coterie.evaluation.columns import ColumnData, extract_columns
from coterie.methods.factors.scales import (
    MAX_ITEMS,
    MIN_ITEMS,
    correlate_items,
    fit_scales,
    name_scales,
    read_items,
    read_scale_scores,
)
from coterie.tables.names import is_numbered, normalize_name
from coterie.tables.table import Table


def extract_scale_columns(table: Table, columns: list[str]) -> ColumnData | None:
    """Return the default scale scores, if `columns` are coded rating items that form several scales."""
    is_coded = all(name in table.rating_items and is_numbered(normalize_name(name)) for name in columns)
    if not (is_coded and MIN_ITEMS <= len(columns) <= min(MAX_ITEMS, len(table.frame) - 1)):
        return None
    items = read_items(table, np.arange(len(table.frame)), columns)
    fit = fit_scales(items, correlate_items(items, "pearson", 0), None, "oblimin")
    if len(scores := read_scale_scores(fit | {"names": name_scales(fit, {})}, table)) < 2:
        return None
    return extract_columns(replace(table, frame=pd.DataFrame(scores), roles=dict.fromkeys(scores, "number")))
