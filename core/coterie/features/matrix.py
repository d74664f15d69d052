"""The feature matrix that methods receive, with each feature's source column."""

from dataclasses import dataclass

from coterie.arrays import Bools, Floats, Ints, State
from coterie.messages import Notice


@dataclass(frozen=True)
class Features:
    values: Floats
    """Finite float64, C-ordered; one row for each table row in `rows`. Unit length under cosine."""
    rows: Ints
    """Ascending positions of those rows in the table. Any other row was left out."""
    names: tuple[str, ...]
    sources: tuple[str, ...]
    """The table column behind each feature."""
    categorical: Bools
    """Which features are indicators of one level of a category."""
    metric: str
    """ "euclidean", "manhattan", "cosine" or "haversine"."""
    state: State
    """The fitted state, which is enough to transform new rows."""
    notices: tuple[Notice, ...] = ()
