"""Writing a copy of an AnnData file with more columns in obs. All else in the file stays as it is."""

from typing import Any

import numpy as np
import pandas as pd

from coterie.io.cells import make_unique_names

MEDIA_TYPE = "application/x-hdf5"


def append_observations(
    file: Any, columns: pd.DataFrame, embeddings: dict[str, np.ndarray]
) -> dict[str, str]:
    """Add `columns` to obs and `embeddings` to obsm in the AnnData `file`, open for reading and writing.

    Returns the new name of each whose own name was taken.
    """
    import h5py

    with h5py.File(file, "r+") as root:
        obs = root["obs"]
        existing = [str(name) for name in obs.attrs["column-order"]]
        names = make_unique_names(list(columns), list(obs))
        for name, (_, values) in zip(names, columns.items(), strict=True):
            _write_column(obs, name, values)
        obs.attrs["column-order"] = np.array([*existing, *names], h5py.string_dtype())
        # A link under this name may lead to another file, which must not be written to.
        if embeddings and not isinstance(link := root.get("obsm", getlink=True), h5py.HardLink):
            if link is not None:
                del root["obsm"]
            _set_encoding(root.create_group("obsm"), "dict", "0.1.0")
        keys = make_unique_names(list(embeddings), list(root["obsm"])) if embeddings else []
        for key, coordinates in zip(keys, embeddings.values(), strict=True):
            _set_encoding(root["obsm"].create_dataset(key, data=coordinates.astype(np.float32)), "array")
    return {old: new for old, new in zip([*columns, *embeddings], [*names, *keys], strict=True) if old != new}


def _write_column(obs: Any, name: str, values: pd.Series) -> None:
    """Write measures as an array, and cluster numbers and words as a categorical, which scanpy groups by."""
    import h5py

    if pd.api.types.is_bool_dtype(values) and not values.hasnans:
        _set_encoding(obs.create_dataset(name, data=values.to_numpy(bool)), "array")
        return
    is_cluster_number = name.startswith("cluster") and pd.api.types.is_integer_dtype(values)
    if pd.api.types.is_numeric_dtype(values) and not is_cluster_number:
        _set_encoding(obs.create_dataset(name, data=values.to_numpy(float, na_value=np.nan)), "array")
        return
    codes, levels = pd.factorize(values, sort=True)
    texts = np.array([str(level).replace("\0", "") for level in levels], h5py.string_dtype())
    if obs.attrs.get("encoding-version") == "0.1.0":
        # The layout of AnnData 0.7, whose reader takes no group as a column.
        obs.create_dataset(name, data=np.append(texts, "")[codes], dtype=h5py.string_dtype())
        return
    group = obs.create_group(name)
    _set_encoding(group, "categorical")
    group.attrs["ordered"] = False
    _set_encoding(group.create_dataset("codes", data=codes.astype(np.int32)), "array")
    _set_encoding(group.create_dataset("categories", data=texts), "string-array")


def _set_encoding(member: Any, encoding_type: str, version: str = "0.2.0") -> None:
    member.attrs.update({"encoding-type": encoding_type, "encoding-version": version})
