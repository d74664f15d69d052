"""From the data and keyword arguments of `rules` and `recommend` to a baskets step."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from coterie.api.inputs import start_analysis
from coterie.api.plans.outline import decode_item_lists
from coterie.api.plans.tables import get_table_step
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.messages import InputError
from coterie.methods.association.item_lists import LIST_TYPES, flatten_lists
from coterie.methods.association.options import BASKET_PARAMS
from coterie.tables.source import Source, is_table_list, open_source
from coterie.tables.table import Table


@dataclass(frozen=True, eq=False)
class ListSource(Source):
    """Keyed on the items themselves, since a table's digest does not distinguish 7 from "7"."""

    digest: str = ""

    @cached_property
    def key(self) -> str:
        return self.digest


def open_basket_source(data: Any) -> Source:
    """Return the source for a table, or for a list of baskets."""
    data = list(data) if isinstance(data, Iterator) else data
    is_list = isinstance(data, list | tuple) and not is_table_list(data)
    if is_list and not any(isinstance(row, Mapping) for row in data[:1]):
        return _build_list_source(list(data))
    return open_source(data)


def start_basket_analysis(data: Any, options: Mapping[str, Any]) -> tuple[Runner, Step, dict[str, Any]]:
    """Return a runner, the baskets step that `options` describe, and the remaining options."""
    runner, prepare, remaining = start_analysis(open_basket_source(data), options)
    settings = {
        param.name: param.check_value(remaining.pop(param.name))
        for param in BASKET_PARAMS
        if param.name in remaining
    }
    return runner, Step("baskets", settings, {"table": decode_item_lists(get_table_step(prepare))}), remaining


def _build_list_source(baskets: list[Any]) -> Source:
    """Return a table of one column. It bypasses the reader, so that items come back exactly as given."""
    if not all(issubclass(kind, LIST_TYPES) for kind in set(map(type, baskets))):
        raise InputError("Give each basket as a list of items: [['tea', 'milk'], ['tea']].", "not-a-table")
    if not any(map(len, baskets)):
        raise InputError("No basket holds any item.", "no-items")
    try:
        basket_indices, codes, labels = flatten_lists(baskets)
    except TypeError:
        raise InputError("An item must be a word or a number, not a list.", "not-a-table") from None
    offsets = np.searchsorted(basket_indices, np.arange(len(baskets) + 1, dtype=np.int32)).astype(np.int32)
    codes = codes.astype(np.int32)
    digest = hashlib.sha256(b"".join([offsets.data, codes.data, repr(labels).encode()])).hexdigest()
    label_types = set(map(type, labels))
    if label_types == {str} or (label_types == {int} and max(map(abs, labels)) < 2**63):
        items = pa.DictionaryArray.from_arrays(codes, pa.array(labels))
        cells: Any = pd.arrays.ArrowExtensionArray(pa.ListArray.from_arrays(offsets, items))
    else:
        cells = pd.Series(map(tuple, baskets), dtype=object)
    table = Table("The list", pd.DataFrame({"items": cells}), {"items": "text"}, {"items": "Item lists."})
    return ListSource(table.name, content=table, digest=digest)
