"""A table in parts, opened on a cluster: its chunks, their common schema and a uniform sample."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from coterie.distributed.chunks import (
    Chunk,
    check_promotion,
    draw_uniform_sample,
    read_sample_rows,
    split_file,
)
from coterie.distributed.parts import PartitionValues
from coterie.distributed.scheduling import map_jobs
from coterie.distributed.schemas import (
    concatenate_tables,
    find_promoted_columns,
    replace_with_strings,
    unify_schemas,
)
from coterie.engine.declarations import Param, Settings
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import MAX_ROWS
from coterie.messages import InputError, format_list

SAMPLE = Param("sample", "Sample", int, 200_000, "How many rows to fit on.", low=10, high=MAX_ROWS)
SAMPLE_CELLS = 20_000_000


@dataclass(frozen=True)
class Dataset:
    name: str
    client: Any
    chunks: list[Chunk]
    read_options: Settings
    schema: pa.Schema
    """The types of the input columns in the output."""
    sample: RawTable

    @property
    def row_count(self) -> int:
        return sum(chunk.row_count for chunk in self.chunks)

    @property
    def is_sampled(self) -> bool:
        return len(self.sample.cells) < self.row_count

    def map_jobs[T](self, function: Callable[..., T], jobs: Sequence[Any], shared: Any) -> list[T]:
        """Return `function(job, shared)` for every job, computed on the cluster."""
        return map_jobs(self.client, function, jobs, shared)


def open_dataset(
    client: Any,
    data: str | os.PathLike[str],
    files: Mapping[Path, PartitionValues],
    read_options: Settings,
    sample_size: int | None,
    seed: int,
) -> Dataset:
    """Scan the `files` that the directory or glob `data` names, and draw the sample."""
    chunks = [
        chunk.add_partition_values(files[chunk.path])
        for file_chunks in map_jobs(client, split_file, list(files), read_options)
        for chunk in file_chunks
    ]
    if not chunks:
        raise InputError(f"The files in {data} have no rows.", "no-rows")
    _check_shared_columns(chunks)
    schema = unify_schemas(chunk.schema for chunk in chunks)
    promoted = [(chunk, schema) for chunk in chunks if find_promoted_columns(chunk.schema, schema)]
    schema = replace_with_strings(
        schema, set().union(*map_jobs(client, check_promotion, promoted, read_options))
    )
    sample_size = sample_size or min(SAMPLE.default, max(1000, SAMPLE_CELLS // len(schema)))
    samples = map_jobs(client, read_sample_rows, draw_uniform_sample(chunks, sample_size, seed), read_options)
    sample = RawTable(concatenate_tables([cells for cells, _ in samples]), samples[0][1])
    return Dataset(Path(data).name, client, chunks, read_options, schema, sample)


def _check_shared_columns(chunks: Sequence[Chunk]) -> None:
    """Reject a file, such as a README, that has none of the columns that most rows have."""
    headers = [
        tuple(chunk.schema.names[: len(chunk.schema) - len(chunk.partition_values)]) for chunk in chunks
    ]
    row_counts = Counter[tuple[str, ...]]()
    for chunk, header in zip(chunks, headers, strict=True):
        row_counts[header] += chunk.row_count
    [(expected, _)] = row_counts.most_common(1)
    for chunk, header in zip(chunks, headers, strict=True):
        if set(expected).isdisjoint(header):
            raise InputError(
                f"{chunk.path} has none of the other parts' columns ({format_list(expected)}). Move it, or "
                "give a glob that matches only the parts.",
                "missing-column",
            )
