"""Conversion between the codes that a statistics package stores and their value labels."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from coterie.io.cells import to_text

type ValueLabels = Mapping[float | str, str]
"""A distinct label for each code."""


def convert_to_labels(codes: pa.ChunkedArray, labels: ValueLabels, ordered: bool = True) -> pa.ChunkedArray:
    """Return a dictionary column in the order of the codes. A code without a label is its own text."""
    if pa.types.is_dictionary(codes.type):
        return codes
    distinct = codes.unique().drop_null().sort()
    texts = dict(zip(distinct.to_pylist(), to_text(pa.chunked_array([distinct])).to_pylist(), strict=True))
    # Unused labels are levels too, so that the order survives appending a file that uses them.
    all_codes = sorted({*texts, *labels}, key=lambda code: (isinstance(code, str), code))
    levels = pa.array([labels.get(code) or texts[code] for code in all_codes], pa.string())
    index_by_code = {code: index for index, code in enumerate(all_codes)}
    level_indices = pa.array([index_by_code[code] for code in texts], pa.int32())
    indices = level_indices.take(pc.index_in(codes, distinct).combine_chunks())
    return pa.chunked_array([pa.DictionaryArray.from_arrays(indices, levels, ordered=ordered)])


def convert_to_codes(cells: pa.ChunkedArray, labels: ValueLabels) -> pa.ChunkedArray:
    """Invert `convert_to_labels`. The codes are returned as text."""
    if not pa.types.is_dictionary(cells.type):
        return cells
    text = to_text(cells)
    indices = pc.index_in(text, pa.array(list(labels.values()), pa.string()))
    return pc.coalesce(pa.array(list(map(str, labels)), pa.string()).take(indices), text)
