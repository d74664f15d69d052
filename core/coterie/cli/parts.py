"""Running a command on a table in parts, where FILE is a directory or a glob."""

import argparse
from typing import TYPE_CHECKING, Any

from coterie.cli.output import print_lines, print_notices, save_analysis
from coterie.messages import format_percent

if TYPE_CHECKING:
    from coterie.distributed.runs import PartsRun


def add_parts_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "a table in parts",
        "With the dask extra, FILE may be a folder or a quoted glob of table files. OUT is then a "
        "new folder of Parquet files.",
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="A Dask scheduler. Default: a local cluster.")
    group.add_argument("--sample", type=int, metavar="ROWS", help="How many rows to fit on or compare.")


def run_on_parts(
    function_name: str, arguments: argparse.Namespace, *leading: Any, **options: Any
) -> PartsRun:
    """Call a function of `coterie.distributed.runs` with `leading` first, and print its result."""
    from coterie.distributed import runs

    run: PartsRun = getattr(runs, function_name)(
        *leading,
        arguments.file,
        arguments.output,
        scheduler=arguments.scheduler,
        sample=arguments.sample,
        **options,
    )
    print_notices(*run.notices, *save_analysis(run.analysis, arguments))
    print_lines(run.summary)
    for cluster, (name, size) in enumerate(zip(run.analysis.names, run.sizes, strict=True)):
        print_lines(f"{cluster}. {name}: {size:,} rows ({format_percent(size / max(1, run.placed))})")
    return run
