"""Reading one chunk of a table in parts: a row range of a Parquet file, or a whole file of another format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from coterie.arrays import Ints, State
from coterie.distributed.schemas import cast_table, find_lossy_columns
from coterie.engine.declarations import Settings, resolve_settings
from coterie.io.cells import Cells, extract_columns, get_column_names, take_rows
from coterie.io.formats.parquet import flatten_structs
from coterie.io.formats.raw_table import RawTable
from coterie.io.options import READ_PARAMS
from coterie.messages import InputError
from coterie.tables.export import append_columns
from coterie.tables.fitted import read_as_fitted
from coterie.tables.reader import read_raw_table
from coterie.tables.source import Source, open_source

CHUNK_CELLS = 2_500_000
"""20 MB of numbers, which a worker can score in a few hundred megabytes."""


@dataclass(frozen=True)
class Chunk:
    path: Path
    row_count: int
    schema: pa.Schema
    """The types that its cells would be written in."""
    start_row: int | None = None
    """Its first row in a Parquet file; None for another format, which is read whole."""
    partition_values: tuple[tuple[str, str | None], ...] = ()
    """The partition columns that the file itself lacks, each with its constant value."""

    def add_partition_values(self, values: Mapping[str, str | None]) -> Chunk:
        """Return a copy with a string column for each of `values` that the file lacks."""
        pairs = tuple((name, value) for name, value in values.items() if name not in self.schema.names)
        schema = pa.schema([*self.schema, *(pa.field(name, pa.string()) for name, _ in pairs)])
        return replace(self, schema=schema, partition_values=pairs)


@dataclass(frozen=True, eq=False)
class ChunkSource(Source):
    @cached_property
    def content_key(self) -> str:
        """A constant: each chunk has its own cache, so no digest is needed."""
        return ""


def split_file(path: Path, read_options: Settings) -> list[Chunk]:
    """Return a file's chunks; none if it has no rows."""
    if _is_parquet(path):
        file = _open_parquet(path)
        schema, row_count = flatten_structs(file.schema_arrow.empty_table()).schema, file.metadata.num_rows
        step = max(1, CHUNK_CELLS // max(1, len(schema)))
        return [
            Chunk(path, min(step, row_count - start), schema, start) for start in range(0, row_count, step)
        ]
    unfitted: State = {"columns": {}, "required": [], "chosen": {}}
    unfitted["found"] = dict.fromkeys(param.name for param in READ_PARAMS)
    try:
        table = read_as_fitted(open_source(path), unfitted, _complete_options(read_options))
    except InputError as error:
        if error.code in ("no-rows", "empty-file"):
            return []
        raise
    cells = append_columns(table, {}).to_arrow()
    types = [pa.null() if column.null_count == len(column) else column.type for column in cells.columns]
    return [Chunk(path, len(cells), pa.schema(zip(cells.column_names, types, strict=True)))]


def read_chunk(chunk: Chunk, read_options: Settings) -> RawTable:
    """Return a chunk's raw cells, with its partition columns."""
    if chunk.start_row is None:
        grid = read_raw_table(open_source(chunk.path), _complete_options(read_options))
    else:
        grid = RawTable(
            _read_parquet_rows(chunk.path, chunk.start_row, chunk.row_count), {"format": "parquet"}
        )
    if len(grid.cells) != chunk.row_count:
        raise InputError(f"{chunk.path.name} changed while it was being read.", "unreadable-file")
    for name, value in chunk.partition_values:
        column = pa.repeat(pa.scalar(value, pa.string()), chunk.row_count)
        grid = replace(grid, cells=to_arrow_table(grid.cells).append_column(name, column), parsed=None)
    return grid


def to_arrow_table(cells: Cells) -> pa.Table:
    """Convert the cells of any format to an Arrow table."""
    return pa.table(extract_columns(cells), names=get_column_names(cells))


def check_promotion(job: tuple[Chunk, pa.Schema], read_options: Settings) -> set[str]:
    """Return the chunk's columns in which a cast to the job's schema would change a value."""
    chunk, schema = job
    cells = cast_table(to_arrow_table(read_chunk(chunk, read_options).cells), chunk.schema)
    return find_lossy_columns(cells, schema)


def read_sample_rows(job: tuple[Chunk, Ints], read_options: Settings) -> tuple[pa.Table, Settings]:
    """Return the raw cells of the job's rows of its chunk, and the options that the reader resolved."""
    chunk, rows = job
    grid = read_chunk(chunk, read_options)
    return to_arrow_table(take_rows(grid.cells, rows)).combine_chunks(), grid.reading


def draw_uniform_sample(chunks: Sequence[Chunk], size: int, seed: int) -> list[tuple[Chunk, Ints]]:
    """Draw `size` rows, each equally likely whatever the file sizes, and group them by chunk."""
    ends = np.cumsum([chunk.row_count for chunk in chunks])
    sample = np.sort(np.random.default_rng(seed).choice(ends[-1], min(size, ends[-1]), replace=False))
    groups = zip(chunks, ends, np.split(sample, np.searchsorted(sample, ends[:-1])), strict=True)
    return [(chunk, rows - (end - chunk.row_count)) for chunk, end, rows in groups if len(rows)]


def _complete_options(read_options: Settings) -> Settings:
    """Fill in the defaults. A part's last row is no total unless the caller says so."""
    return resolve_settings(READ_PARAMS, {"layout": "table", "totals": False, **read_options}, "Reading")


def _is_parquet(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(5) == b"PAR1\x15"
    except OSError as error:
        text = f"A worker cannot read {path}: {error.strerror}. Every worker must see the files at this path."
        raise InputError(text, "unreadable-file") from None


def _open_parquet(path: Path) -> parquet.ParquetFile:
    try:
        return parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise _make_damaged_error(path) from error


def _read_parquet_rows(path: Path, start: int, count: int) -> pa.Table:
    """Read a row range in batches, since one row group can be larger than a worker's memory."""
    file, batches = _open_parquet(path), []
    sizes = [file.metadata.row_group(index).num_rows for index in range(file.num_row_groups)]
    first_group = int(np.searchsorted(np.cumsum(sizes), start, "right"))
    offset, batch_size = sum(sizes[:first_group]), min(2**16, count)
    try:
        for batch in file.iter_batches(batch_size, range(first_group, len(sizes)), use_threads=False):
            if offset + len(batch) > start:
                batches.append(batch[max(0, start - offset) : start + count - offset])
            if (offset := offset + len(batch)) >= start + count:
                break
    except (pa.ArrowException, OSError) as error:
        raise _make_damaged_error(path) from error
    return flatten_structs(pa.Table.from_batches(batches, file.schema_arrow))


def _make_damaged_error(path: Path) -> InputError:
    return InputError(f"{path.name} is a damaged or truncated Parquet file.", "damaged-file")
