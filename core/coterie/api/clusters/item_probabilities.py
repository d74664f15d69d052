"""The item probabilities of a latent class model, in the table's own columns and levels."""

import numpy as np
import pandas as pd

from coterie.arrays import State
from coterie.features.encoding import restore
from coterie.features.matrix import Features

BLOCK_LEVELS = 500


def build_item_probabilities(model: State, features: Features) -> pd.DataFrame:
    """Return one row for each level of each discrete column, and one column for each cluster."""
    state = model["state"]
    indices = (
        state["level_features"] if model["columns"] is None else model["columns"][state["level_features"]]
    )
    order = np.lexsort((state["level_values"], indices))
    indices, level_values = indices[order], state["level_values"][order]
    sources = [features.sources[index] for index in indices]
    levels: list[object] = [*level_values]
    for start in range(0, 0 if "before" in features.state else len(indices), BLOCK_LEVELS):
        block = range(start, min(start + BLOCK_LEVELS, len(indices)))
        vectors = np.zeros((len(block), len(features.names)))
        vectors[np.arange(len(block)), indices[block]] = level_values[block]
        restored = restore(features.state, vectors)
        for index in block:
            if sources[index] in restored and (
                features.categorical[indices[index]] or _is_whole_column(features, indices[index])
            ):
                levels[index] = restored[sources[index]].iloc[index - start]
            else:
                sources[index] = features.names[indices[index]]
    probabilities = np.exp(state["coefficients"][:, 1 + order]).T
    index_ = pd.MultiIndex.from_arrays([sources, [*map(_format_level, levels)]], names=["column", "level"])
    return pd.DataFrame(probabilities, index_).rename_axis(columns="cluster")


def _is_whole_column(features: Features, index: int) -> bool:
    return features.names[index] == features.sources[index]


def _format_level(level: object) -> str:
    # Rounding removes the error of undoing the scaling.
    return f"{round(level, 9):zg}" if isinstance(level, float) else str(level)
