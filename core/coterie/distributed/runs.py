"""`coterie.cluster_parts`, `coterie.anomalies_parts` and `coterie.apply_parts`."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from coterie.api.anomalies.function import anomalies
from coterie.api.clusters.function import cluster
from coterie.api.plans.tables import list_table_steps
from coterie.api.results import Result
from coterie.api.saved.analysis import Analysis
from coterie.api.saved.applied import Applied
from coterie.distributed import tasks
from coterie.distributed.dataset import SAMPLE, Dataset, open_dataset
from coterie.distributed.parts import check_output_directory, create_directory_atomic, find_parts
from coterie.distributed.scheduling import connect_client
from coterie.engine.cache import Cache
from coterie.engine.declarations import SEED, Settings, resolve_settings
from coterie.engine.runner import Runner
from coterie.io.files import unwind_on_termination
from coterie.io.options import READ_PARAMS
from coterie.messages import InputError, Notice, format_count, format_percent
from coterie.methods.clustering.base import NOISE
from coterie.tables.build import build_table
from coterie.tables.table import Table

PathLike = str | os.PathLike[str]
MAX_PASSES, TOLERANCE = 10, 1e-4
"""Refinement ends once a pass would lower the cost by less than this share."""
MAX_NOTICES = 10

SPLIT_SERIES_MESSAGE = (
    "Readings over time are judged beside their neighbours, so they cannot be run in parts."
)


@dataclass(frozen=True)
class PartsRun:
    analysis: Analysis
    """Applied in memory to any of the rows, it gives what was written."""
    sample: Applied
    """The uniform sample under the analysis; its `drift` represents the whole table."""
    fitted: Result | None
    """The fit on the sample, unless a saved analysis was applied."""
    rows: int
    """The number of rows in all parts."""
    placed: int
    """The number of rows that got a result."""
    sizes: tuple[int, ...]
    """Rows in each cluster."""
    flagged: int
    """The number of anomalies."""
    fits_nowhere: int
    """The number of rows that are noise or far from all fitted rows."""
    notices: tuple[Notice, ...]
    """Every automatic decision, as a sentence with a ``code``."""

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        text = f"Placed {self.placed:,} of {format_count(self.rows, 'row')}"
        text += f" in {format_count(len(self.sizes), 'cluster')}." if self.sizes else "."
        if "anomalies" in self.analysis.state["parts"]:
            text += f" Anomalies: {self.flagged:,} ({format_percent(self.flagged / max(1, self.placed))})."
        return f"{text} Fitting nowhere: {self.fits_nowhere:,}."


def cluster_parts(
    data: PathLike, output: PathLike | None = None, method: str = "auto", **options: Any
) -> PartsRun:
    """Cluster a directory or glob of parts, and write Parquet parts into the directory `output`.

    `scheduler` is a Dask address or client; without one, a local cluster is started. `sample` is the number
    of rows to fit on. Other `options` are those of `coterie.cluster`.
    """
    with _open_parts(data, output, options) as (dataset, target):
        fitted = cluster(_build_sample_table(dataset, options), method, **options)
        analysis, notices = fitted.analysis.without_ids(), []
        if fitted.method == "kmeans" and dataset.is_sampled:
            analysis, notice = _refine_centroids(dataset, analysis)
            notices.append(notice)
        return _score_dataset(dataset, target, analysis, fitted, notices)


def anomalies_parts(
    data: PathLike, output: PathLike | None = None, method: str = "auto", **options: Any
) -> PartsRun:
    """Score parts like `cluster_parts`, with the options of `coterie.anomalies`. The sample sets the cut."""
    with _open_parts(data, output, options) as (dataset, target):
        notices = []
        if (top := options.get("top")) and dataset.is_sampled and "share" not in options:
            options = options | {"top": None, "share": min(1.0, top / dataset.row_count)}
            notices.append(Notice(f"The cut is set on the sample, so about {top:,} pass it.", "sampled"))
        if options.get("over_time") or options.get("time"):
            raise InputError(SPLIT_SERIES_MESSAGE, "bad-setting")
        options = options | {"over_time": False}
        fitted = anomalies(_build_sample_table(dataset, options), method, **options)
        return _score_dataset(dataset, target, fitted.analysis, fitted, notices)


def apply_parts(
    analysis: Analysis, data: PathLike, output: PathLike | None = None, **options: Any
) -> PartsRun:
    """Apply an analysis part by part. `options` are `scheduler`, `sample`, `seed` and those for reading."""
    _require_filters_only(analysis.state.get("reshapes", ()))
    if "readings" in analysis.state["parts"].get("anomalies", {}).get("model", {}):
        raise InputError(SPLIT_SERIES_MESSAGE, "bad-setting")
    header = analysis.state.get("reading", {"found": {}})["found"].get("header")
    if header is not None:
        options.setdefault("header", header)
    resolve_settings([SEED, SAMPLE, *READ_PARAMS], options | {"scheduler": None}, "Applying to parts")
    with _open_parts(data, output, options) as (dataset, target):
        return _score_dataset(dataset, target, analysis, None, [])


@contextmanager
def _open_parts(
    data: PathLike, output: PathLike | None, options: dict[str, Any]
) -> Iterator[tuple[Dataset, Path | None]]:
    """Yield the dataset and the output directory. The options that it uses are removed from `options`."""
    reshapes = options.get("reshape") or []
    _require_filters_only([reshapes] if isinstance(reshapes, str | Mapping) else reshapes)
    read_options = {param.name: options.pop(param.name) for param in READ_PARAMS if param.name in options}
    sample_size, seed = options.pop("sample", None), SEED.check_value(options.get("seed") or 0)
    sample_size = sample_size and SAMPLE.check_value(sample_size)
    files, target = find_parts(data), None if output is None else check_output_directory(output, data)
    with unwind_on_termination(), connect_client(options.pop("scheduler", None)) as client:
        yield open_dataset(client, data, files, read_options, sample_size, seed), target


def _require_filters_only(reshapes: Any) -> None:
    if any(not isinstance(settings, Mapping) or settings.get("how") != "filter" for settings in reshapes):
        raise InputError(
            "A table in parts can be filtered but not reshaped, since rows that belong together may lie in "
            "different parts. Reshape it first, or give one file.",
            "reshape-in-parts",
        )


def _build_sample_table(dataset: Dataset, options: Settings) -> Table:
    if options.get("leave_out"):
        raise InputError(
            "leave_out takes row positions, which a table in parts does not have.", "bad-setting"
        )
    return build_table(dataset.name, dataset.sample, dataset.read_options)


def _score_dataset(
    dataset: Dataset, target: Path | None, analysis: Analysis, fitted: Result | None, notices: list[Notice]
) -> PartsRun:
    """Apply `analysis` to every chunk, and write the results into `target` unless that is None."""
    source = tasks.to_source(dataset.name, dataset.sample)
    sample = Applied(Runner(Cache()), source, analysis, reading=dataset.read_options)._compute_eagerly()
    if sample._step_notices:
        applied_reshapes = [dict(step.settings) for step in list_table_steps(sample._step)[1:]]
        analysis = replace(analysis, state=analysis.state | {"reshapes": applied_reshapes})
    with create_directory_atomic(target) if target else nullcontext() as directory:
        result_schema = tasks.infer_result_schema(sample)
        context = tasks.JobContext(analysis, dataset.read_options, dataset.schema, result_schema, directory)
        results = dataset.map_jobs(tasks.score_chunk, list(enumerate(dataset.chunks)), context)
    counts = sum((chunk_counts for chunk_counts, _ in results), Counter[str | int]())
    part_notices = [
        Notice(f"{chunk.path.name}: {notice}", notice.code)
        for chunk, (_, chunk_notices) in zip(dataset.chunks, results, strict=True)
        for notice in chunk_notices
    ]
    notices = [*notices, *(fitted.notices if fitted else sample._step_notices), *part_notices[:MAX_NOTICES]]
    if dataset.is_sampled:
        verb = "Fitted" if fitted else "Drift is measured"
        text = (
            f"{verb} on a uniform sample of {len(dataset.sample.cells):,} of the {dataset.row_count:,} rows."
        )
        notices.append(Notice(text, "sampled"))
        # Every id that the sample missed would count as gone.
        sample.moves = None
    sizes = tuple(counts[number] for number in range(len(analysis.names)))
    totals = (counts["rows"], counts["placed"], sizes, counts["flagged"], counts["fits_nowhere"])
    return PartsRun(analysis, sample, fitted, *totals, tuple(notices))


def _refine_centroids(dataset: Dataset, analysis: Analysis) -> tuple[Analysis, Notice]:
    """Run Lloyd's iteration over all rows, from the sample's centroids. Clusters keep their numbers."""
    part = analysis.state["parts"]["clusters"]
    state = part["model"]["state"]
    for pass_count in range(1, MAX_PASSES + 1):
        context = tasks.JobContext(analysis, dataset.read_options, dataset.schema, pa.schema([]))
        totals = dataset.map_jobs(tasks.compute_centroid_sums, dataset.chunks, context)
        sums, mass, cost = (np.sum(by_chunk, axis=0) for by_chunk in zip(*totals, strict=True))
        centres = state["centres"].copy()
        is_updated = (mass > 0) & (state["numbers"][:-1] != NOISE)
        centres[is_updated] = sums[is_updated] / mass[is_updated, None]
        # Moving a centre to its rows' mean lowers the cost by exactly this, so no pass is spent on checking.
        gain = float(mass @ np.square(centres - state["centres"]).sum(axis=1))
        state = state | {"centres": centres}
        parts = {"clusters": part | {"model": part["model"] | {"state": state}}}
        analysis = replace(analysis, state=analysis.state | {"parts": parts})
        if gain <= TOLERANCE * cost:
            text = (
                f"Refined the k-means centres over all rows in {format_count(pass_count, 'pass', 'passes')}."
            )
            return analysis, Notice(text, "refined")
    text = f"The k-means centres were still moving slightly after {MAX_PASSES} passes over all rows."
    return analysis, Notice(text, "not-converged")
