"""The Parquet reader."""

import pyarrow as pa
from pyarrow import parquet

from coterie.io.cells import make_unique_names
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import check_bytes, check_shape
from coterie.messages import InputError


def read_parquet(name: str, content: bytes) -> RawTable:
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        metadata = file.metadata
        check_shape(name, metadata.num_rows, metadata.num_columns)
        row_groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_bytes(name, sum(row_group.total_byte_size for row_group in row_groups))
        # Repeated strings are stored once, so only decoding reveals their size in memory.
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=2**15):
            size += batch.get_total_buffer_size()
            check_bytes(name, size)
            batches.append(batch)
        cells = pa.Table.from_batches(batches, file.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is a damaged or truncated Parquet file.", "damaged-file") from error
    return RawTable(flatten_structs(cells), {"format": "parquet"})


def flatten_structs(cells: pa.Table) -> pa.Table:
    """Return the table with one uniquely named `parent.child` column per struct field, at any depth."""
    while any(map(pa.types.is_struct, cells.schema.types)):
        cells = cells.flatten()
    return cells.replace_schema_metadata().rename_columns(make_unique_names(cells.column_names))
