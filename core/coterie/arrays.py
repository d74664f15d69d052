"""Type aliases for the arrays that every layer passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

State = dict[str, Any]
"""Fitted state: named arrays and JSON values, never a library's object."""
