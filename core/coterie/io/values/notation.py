"""The decisions made in parsing one column. A saved analysis stores them and applies them to new files."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

ANY_UNIT = "*"
"""As a unit or currency: the amounts are kept, whatever unit or currency each cell names."""


@dataclass(frozen=True)
class Notation:
    """A field at its default is undecided, and is inferred from the cells."""

    unit: str = ""
    """The unit of the values. Cells in another unit of the same dimension are converted to it."""
    currency: str = ""
    negative_mark: str = ""
    """Which of "dr" and "cr" makes an amount negative."""
    has_flags: bool = False
    """Letters after a number are status flags, not units."""
    below_limit_factor: float | None = None
    """The multiplier of the limit in a cell such as `<0.5`."""
    clock: str = ""
    """What `51:10` is: "h:m", "m:s", or "leading" where the values have the unit of the first field."""
    max_year: int | None = None
    """The latest year that two digits can mean."""
    case_sensitive: bool = False
    """Words that differ only by case are different levels."""
    answers: Mapping[str, int] | None = None
    """For a rating item, the code of each worded answer."""
    basic: bool = False
    """The rules of an analysis that stores no notation: symbols and common units are dropped without
    conversion, `a:b` is hours and minutes, two-digit years end at 2049, and times are shifted to UTC."""

    def to_dict(self) -> dict[str, Any]:
        """Return the decided fields as JSON values."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}


DEFAULT_NOTATION = Notation()
