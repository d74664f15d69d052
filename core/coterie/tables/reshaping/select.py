"""Keeping or removing rows by position, as selected on a chart."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from coterie.engine.declarations import Param, Settings
from coterie.messages import InputError, Notice
from coterie.tables.reshaping.base import Reshape, ReshapeResult, keep_rows
from coterie.tables.row_sets import decode_ids, encode_ids
from coterie.tables.table import Table

MAX_POSITION = 2**31


@dataclass(frozen=True)
class PositionsParam(Param):
    """A parameter that takes row positions, and holds them as a row set."""

    @property
    def annotation(self) -> str:
        return "str | Iterable[int]"

    def check_value(self, value: Any) -> Any:
        if isinstance(value, str):
            return value
        positions = list(value) if isinstance(value, Iterable) else [value]
        for position in positions:
            if (
                isinstance(position, bool)
                or not isinstance(position, Integral)
                or not 0 <= int(position) < MAX_POSITION
            ):
                raise self._build_error("row positions (integers from 0)", position)
        return encode_ids(positions)


POSITIONS = PositionsParam(
    "positions", "Rows", str, None, "The positions of the rows, from 0. Default: no change."
)


class Select(Reshape):
    id = "select"
    title = "Selected rows"
    summary = "Keeps or removes rows by position. A saved analysis does not apply this to another file."
    position = 20
    keeps_ids = keeps_columns = True
    params = (
        POSITIONS,
        Param("exclude", "Exclude", bool, False, "Remove these rows, instead of all the others."),
        Param("row_count", "Rows in the table", int, None, "The table must have this many rows.", low=1),
    )

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        return {"row_count": len(table.frame)} if "positions" in explicit else {}

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        if settings["positions"] is None:
            return ReshapeResult(table, np.arange(len(table.frame)))
        positions, row_count = decode_ids(settings["positions"]), len(table.frame)
        if settings["row_count"] != row_count:
            raise InputError(
                f"These rows were selected among {settings['row_count']:,}, and the table now has "
                f"{row_count:,}.",
                "other-table",
            )
        if positions.dtype.kind != "i" or positions.max(initial=0) >= row_count:
            raise InputError(f"positions must run from 0 to {row_count - 1:,}.", "bad-setting")
        mask = np.full(row_count, settings["exclude"])
        mask[positions] = not settings["exclude"]
        if not mask.any():
            raise InputError("That would leave no rows.", "no-rows")
        verb = "Excluded" if settings["exclude"] else "Kept only"
        notice = Notice(
            f"{verb} the {len(positions):,} of {row_count:,} rows that were selected.", "reshaped"
        )
        return keep_rows(table, mask, notice, "excluded by selection")
