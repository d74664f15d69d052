"""The tasks that a worker runs on one chunk. Each is idempotent."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from coterie.api.clusters.apply import prepare_features
from coterie.api.columns import CLUSTER, IS_ANOMALY
from coterie.api.plans.rows import link_file_rows
from coterie.api.saved.analysis import Analysis
from coterie.api.saved.applied import Applied
from coterie.api.saved.applier import get_applier, reduce_features
from coterie.arrays import Floats
from coterie.distributed.chunks import Chunk, ChunkSource, read_chunk, to_arrow_table
from coterie.distributed.schemas import cast_table
from coterie.engine.cache import Cache
from coterie.engine.declarations import Settings
from coterie.engine.runner import Runner
from coterie.io.cells import extract_columns
from coterie.io.files import open_atomic
from coterie.io.formats.raw_table import RawTable
from coterie.io.writers.export_table import deduplicate_names
from coterie.messages import InputError, Notice
from coterie.tables.table import Table


@dataclass(frozen=True)
class JobContext:
    """The arguments that the jobs of all chunks share."""

    analysis: Analysis
    read_options: Settings
    input_schema: pa.Schema
    result_schema: pa.Schema
    output_directory: Path | None = None


def to_source(name: str, grid: RawTable) -> ChunkSource:
    """Wrap cells that are read but not yet typed as a source."""
    cells = Table(name, pd.DataFrame(), {}, {}, grid.notices, original=grid.cells, reading=grid.reading)
    return ChunkSource(name, content=cells)


def infer_result_schema(sample: Applied) -> pa.Schema:
    """Return the result columns' schema, the same for every chunk even if some rows have no result."""
    added = pd.DataFrame(sample._build_columns())
    types = {name: column.type for name, column in zip(added, extract_columns(added), strict=True)}
    if sample.analysis.state["members"]:
        types["previous_cluster"] = pa.int32()
    return pa.schema(types | {sample._note_column: pa.string()})


def score_chunk(job: tuple[int, Chunk], context: JobContext) -> tuple[Counter[str | int], tuple[Notice, ...]]:
    """Write a chunk with its results. Return its counts, by cluster number and by name, and its notices."""
    chunk_index, chunk = job
    grid = read_chunk(chunk, context.read_options)
    counts: Counter[str | int] = Counter({"rows": chunk.row_count})
    notices = grid.notices
    if applied := _apply_analysis(chunk, grid, context):
        scored, notices = applied._scored, applied.table.notices
        counts.update(placed=int(scored.is_scored.sum()), fits_nowhere=int(scored.fits_nowhere.sum()))
        counts.update(flagged=int(np.sum(scored.columns.get(IS_ANOMALY, 0))))
        if CLUSTER in scored.columns:
            cluster_sizes = np.bincount(scored.columns[CLUSTER][scored.is_scored] + 1).tolist()
            counts.update(dict(enumerate(cluster_sizes, -1)))
        if context.output_directory:
            added = _build_result_columns(applied)
    else:
        added = {Applied._note_column: pa.repeat("filtered out", chunk.row_count)}
    if context.output_directory:
        cells, results = (
            cast_table(to_arrow_table(grid.cells), context.input_schema),
            cast_table(pa.table(added), context.result_schema),
        )
        names = [*cells.column_names, *deduplicate_names(results.column_names, cells.column_names)]
        output = pa.table([*cells.columns, *results.columns], names=names)
        dictionary_columns = [field.name for field in output.schema if not pa.types.is_floating(field.type)]
        with open_atomic(context.output_directory / f"part-{chunk_index:06}.parquet") as file:
            parquet.write_table(output, file, use_dictionary=dictionary_columns)
    return counts, tuple(notice for notice in notices if notice.code != "reshaped")


def compute_centroid_sums(chunk: Chunk, context: JobContext) -> tuple[Floats, Floats, float]:
    """Run one step of Lloyd's iteration. Return each centroid's sum and row count, and the cost."""
    from coterie.kernels.tiles import TiledRows

    part = context.analysis.state["parts"]["clusters"]
    centres = part["model"]["state"]["centres"]
    applied = _apply_analysis(chunk, read_chunk(chunk, context.read_options), context)
    if not applied or not len(values := get_applier("clusters").prepare_rows(part, applied.table)[0]):
        return np.zeros_like(centres), np.zeros(len(centres)), 0.0
    rows = TiledRows(prepare_features(part["model"], reduce_features(part["features"], values)))
    assignment = rows.assign_rows(centres)
    return assignment.sums, assignment.mass, assignment.cost


def _apply_analysis(chunk: Chunk, grid: RawTable, context: JobContext) -> Applied | None:
    """Apply the analysis to a chunk. Return None if a filter keeps none of its rows."""
    source = to_source(chunk.path.name, grid)
    try:
        applied = Applied(Runner(Cache()), source, context.analysis, reading=context.read_options)
    except InputError as error:
        if error.code != "no-rows":
            raise
        return None
    # Whether to skip a filter is decided once, for the whole table.
    return (
        None if any(notice.code == "period-filter-skipped" for notice in applied._step_notices) else applied
    )


def _build_result_columns(applied: Applied) -> dict[str, pa.ChunkedArray]:
    """Return the result columns for every row of the chunk, including filtered ones."""
    left_out, frame = applied.left_out, pd.DataFrame(applied._build_columns())
    result_rows = np.where(left_out, -1, np.arange(len(left_out)))
    reasons: Any = applied._build_notes() if left_out.any() else None
    if applied._step.kind == "reshape":
        _, rows, filter_reasons = link_file_rows(applied._runner, applied._step)
        result_rows = np.append(result_rows, -1)[rows]
        row_reasons: Any = None if reasons is None else reasons[rows]
        reasons = np.where(rows < 0, filter_reasons, row_reasons)
    results = pa.table(extract_columns(frame), names=list(frame))
    if reasons is not None:
        results = results.take(pa.array(result_rows, mask=result_rows < 0))
        results = results.append_column(applied._note_column, pa.array(reasons, pa.string()))
    return dict(zip(results.column_names, results.columns, strict=True))
