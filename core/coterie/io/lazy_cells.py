"""The interface of original cells that are parsed or assembled only when they are needed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import pyarrow as pa

from coterie.arrays import Ints


class LazyCells(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def column_names(self) -> list[str]: ...

    @property
    @abstractmethod
    def nbytes(self) -> int: ...

    @abstractmethod
    def select(self, names: Sequence[str]) -> Self: ...

    @abstractmethod
    def take(self, rows: Ints) -> Self: ...

    @abstractmethod
    def to_arrow(self) -> pa.Table: ...
