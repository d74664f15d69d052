"""Dates by their phase in the day, week and year, each as a sine and a cosine."""

from typing import TypedDict

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.features.blocks.base import ColumnEntry, FeatureBlock, FitContext
from coterie.features.numbers import read_numbers
from coterie.features.options import Preparation
from coterie.messages import format_list
from coterie.tables.table import Table

CYCLE_DAYS = {"time of day": 1.0, "day of week": 7.0, "time of year": 365.2425}

type DaysByColumn = dict[str, Floats]


class CycleEntry(ColumnEntry):
    cycles: list[str]


class CycleState(TypedDict):
    cycled: list[CycleEntry]


class DateBlock(FeatureBlock[DaysByColumn, CycleState]):
    """Claims dates under `dates="cycles"`, if they span a cycle. Other dates count as elapsed days."""

    state_key = "cycled"
    position = 10

    def select_columns(self, table: Table, candidates: list[str], options: Preparation) -> list[str]:
        names = [name for name in candidates if options.dates == "cycles" and table.roles[name] == "date"]
        return [name for name, days in self.read_columns(table, names).items() if _find_cycles(days)]

    def get_columns(self, state: CycleState) -> list[str]:
        return [entry["column"] for entry in state["cycled"]]

    def read_columns(self, table: Table, names: list[str]) -> DaysByColumn:
        return dict(zip(names, read_numbers(table.frame, [], names)[0], strict=True))

    def find_missing(self, data: DaysByColumn) -> list[Bools]:
        return [np.isnan(days) for days in data.values()]

    def take_rows(self, data: DaysByColumn, rows: Ints) -> DaysByColumn:
        return {name: days[rows] for name, days in data.items()}

    def fit(self, data: DaysByColumn, context: FitContext) -> CycleState:
        entries: list[CycleEntry] = []
        for name, days in data.items():
            cycles = _find_cycles(days) or ["time of year"]
            height = context.typical_spread * context.options.weights.get(name, 1.0) / len(cycles) ** 0.5
            entries.append({"column": name, "cycles": cycles, "height": height})
            context.choices[name] = ["cycles", f"Used by {format_list(cycles)}."]
        return {"cycled": entries}

    def get_feature_names(self, state: CycleState) -> dict[str, list[str]]:
        return {
            entry["column"]: [
                f"{entry['column']}: {cycle} ({part})"
                for cycle in entry["cycles"]
                for part in ("sine", "cosine")
            ]
            for entry in state["cycled"]
        }

    def transform(self, state: CycleState, data: DaysByColumn, out: Floats) -> None:
        for entry, features in zip(state["cycled"], self.split_features(state, out), strict=True):
            phases = np.vstack([_encode_phase(data[entry["column"]], cycle) for cycle in entry["cycles"]])
            features[:] = np.nan_to_num(phases.T) * entry["height"]


def _find_cycles(days: Floats) -> list[str]:
    """Return the cycles that these dates span at least once, and in whose phase they differ."""
    days = days[~np.isnan(days)]
    return [
        name
        for name, period in CYCLE_DAYS.items()
        if len(days) and np.ptp(days) >= 0.9 * period and np.ptp(days % period) > 1e-6
    ]


def _encode_phase(days: Floats, cycle: str) -> Floats:
    """Return sine and cosine, so that 23:59 lies beside 00:01."""
    angle = days % CYCLE_DAYS[cycle] * (2 * np.pi / CYCLE_DAYS[cycle])
    return np.array([np.sin(angle), np.cos(angle)])
