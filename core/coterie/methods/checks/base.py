"""The interface of a family of checks, and the frame of hits that every check returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Method, Settings, discover_methods
from coterie.messages import Notice
from coterie.tables.table import Table

HIT_DTYPES = {"row": "int64", "amount": "float64", "reason": "str", "currency": "str", "group": "int64"}


def build_hits(
    rows: Sequence[int] | Ints = (),
    reasons: Sequence[str] | str = "",
    amounts: Any = np.nan,
    currencies: Any = "",
    groups: Any = None,
) -> pd.DataFrame:
    """Return one check's hits. A scalar applies to every row.

    `rows` are table positions, and `amounts` the money at stake in each. Rows with one value of `groups`
    belong together, as a payment and its repeats do. By default each row is its own group.
    """
    values = (rows, amounts, reasons, currencies, rows if groups is None else groups)
    return pd.DataFrame(dict(zip(HIT_DTYPES, values, strict=True)), pd.RangeIndex(len(rows))).astype(
        HIT_DTYPES
    )


@dataclass(frozen=True)
class Outcome:
    """What one check found."""

    hits: pd.DataFrame
    """From `build_hits`."""
    sentence: str
    """The finding or, without hits, why there is none. It leaves out the money at stake."""

    @property
    def nbytes(self) -> int:
        return int(self.hits.memory_usage().sum())


class CheckFamily(Method, ABC):
    """The checks on one kind of table. Its parameters are declared in `parameters.CHECK_PARAMS`."""

    noun: ClassVar[str] = "row"
    """What a row of such a table is."""
    suggests_exclusion: ClassVar[bool] = False
    """Whether the rows that it lists are better left out of the other analyses."""
    check_titles: ClassVar[Mapping[str, str]]
    """By the name that a check has in `result.checks`, in the order of reporting."""

    @abstractmethod
    def fit(self, table: Table, settings: Settings) -> State | None:
        """Return the plain values that `run_checks` needs, or None if `table` is not of this kind.

        A saved analysis stores them. The key "inputs" must list the columns that the checks read.
        """

    @abstractmethod
    def run_checks(self, table: Table, state: State) -> dict[str, Outcome]:
        """Return the outcome of each of `check_titles` on the fitted table or a new one."""

    def identify_rows(self, table: Table, state: State, rows: Ints) -> dict[str, Any]:
        """Return, by lower-case heading, the values by which a reader recognises each of `rows`."""
        return {}

    def read_money(self, table: Table, state: State) -> tuple[Floats, Floats] | None:
        """Return each row's absolute amount and its currency's median one, if rows have amounts."""
        return None

    def list_notices(self, state: State) -> list[Notice]:
        """Return the automatic decisions in `state`."""
        return []


def get_check_families() -> dict[str, CheckFamily]:
    return discover_methods("coterie.methods.checks.families", CheckFamily)  # type: ignore[type-abstract]


def format_money(amount: float, currency: str = "") -> str:
    """Format `amount` with its currency: "1,200 GBP", "12.50 GBP", "12.50"."""
    return f"{f'{amount:z,.2f}'.removesuffix('.00')} {currency}".rstrip()


def concatenate_hits(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([build_hits(), *frames], ignore_index=True)
