"""One row for each value of a key, with aggregates of the other columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from coterie.engine.declarations import Settings
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.tables.aggregation import AGGREGATES, aggregate_column, declare_aggregate_param
from coterie.tables.reshaping.base import (
    Reshape,
    ReshapeResult,
    build_keyed_table,
    declare_column_param,
)
from coterie.tables.table import Table

ROW_COUNT = "rows"


class Group(Reshape):
    id = "group"
    title = "Group by"
    summary = "Gives one row for each key, with its number of rows and any totals or means."
    position = 6
    params = (
        declare_column_param(
            "by", "Key", "The columns whose values make a group.", multiple=True, required=True
        ),
        *map(declare_aggregate_param, AGGREGATES),
    )

    def count_key_columns(self, settings: Settings) -> int:
        return len(self.resolve_settings({"by": settings.get("by")})["by"] or ())

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        if explicit.keys() & AGGREGATES.keys():
            return {}
        return {"mean": [name for name in table.get_columns("number") if name not in explicit.get("by", ())]}

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        import pandas as pd

        keys = settings["by"]
        link = table.frame.groupby(keys).ngroup().fillna(-1).to_numpy(np.int64)
        if not len(rows := np.flatnonzero(link >= 0)):
            raise InputError(f"No row has a value for {format_list(keys)}.", "no-rows")
        groups = link[rows]
        outputs = {ROW_COUNT: (pd.Series(np.bincount(groups)), "How many rows have this key.")}
        for aggregate, (_, noun, _) in AGGREGATES.items():
            for name in settings[aggregate] or ():
                values = aggregate_column(table, name, aggregate, rows, groups)
                outputs[f"{aggregate} {name}"] = values, f"The {noun} of {name} in those rows."
        first_rows = np.full(groups.max() + 1, len(link))
        np.minimum.at(first_rows, groups, rows)
        summary = (
            f"Grouped {format_count(len(rows), 'row')} by {format_list(keys)} into "
            f"{format_count(len(first_rows), 'row')}."
        )
        notices, left_out = [Notice(summary, "reshaped")], {}
        if len(rows) < len(link):
            reason = f"no {' or '.join(keys)}"
            left_out[reason] = np.flatnonzero(link < 0)
            notices.append(
                Notice(f"Left out {format_count(len(link) - len(rows), 'row')}: {reason}.", "lines-left-out")
            )
        frame = pd.DataFrame({name: values for name, (values, _) in outputs.items()})
        reasons = [reason for _, reason in outputs.values()]
        grouped = build_keyed_table(table, keys, first_rows, frame, reasons, notices)
        # An outcome's aggregate is an outcome.
        described = {f"{aggregate} {name}" for aggregate in AGGREGATES for name in table.supplementary}
        roles = {name: "supplementary" if name in described else role for name, role in grouped.roles.items()}
        return ReshapeResult(replace(grouped, roles=roles), link, left_out)
