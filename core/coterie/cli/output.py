"""What commands print and write. Findings go to standard output, and notices to standard error."""

import argparse
import re
import sys
from pathlib import Path
from typing import Any, TextIO

from coterie.cli.files import list_joined_paths
from coterie.distributed.parts import find_parts, is_multipart_input
from coterie.messages import InputError, Notice, format_list

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
INPUT_FLAGS = ("file", "model", "against", "recipe")
"""The arguments that name a file to read, besides a command's own `input_flags`."""


def print_lines(*lines: str, file: TextIO | None = None) -> None:
    """Print lines that may quote the user's cells, which must not be able to control the terminal."""
    for line in lines:
        print(CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", line), file=file)


def print_notices(*notices: str) -> None:
    print_lines(*(f"Note: {notice}" for notice in notices), file=sys.stderr)


def add_output_flags(
    parser: argparse.ArgumentParser, description: str, is_by_row: bool = True, saves: bool = True
) -> None:
    parser.add_argument(
        "-o", "--output", metavar="OUT", help=f"Write {description}: .csv, .xlsx or .parquet."
    )
    parser.set_defaults(output_description=description)
    if is_by_row:
        parser.add_argument(
            "--joined", action="store_true", help="After reshaping, write the file's own rows instead."
        )
    if saves:
        parser.add_argument("--save", metavar="MODEL", help="Save the analysis, for `coterie apply`.")
        parser.add_argument("--no-ids", action="store_true", help="Save no hashes of the rows' ids.")


def is_distributed(arguments: argparse.Namespace) -> bool:
    """Return whether FILE goes through Dask, in a command that supports that."""
    if "scheduler" not in arguments:
        return False
    is_requested = arguments.scheduler is not None or arguments.sample is not None
    if is_requested and isinstance(arguments.file, list):
        raise InputError("--scheduler and --sample take one FILE: a directory or a quoted glob.", "usage")
    return is_requested or is_multipart_input(arguments.file)


def check_outputs(arguments: argparse.Namespace) -> None:
    """Refuse a bad output path before the work, which may take minutes, and before any file is written."""
    if not (outputs := _list_outputs(arguments)):
        return
    from coterie.io.files import check_output_path
    from coterie.io.writers.output import infer_format

    if len({Path(path).expanduser().resolve() for path in outputs}) < len(outputs):
        raise InputError("Two outputs have the same name. Give each its own.", "usage")
    input_paths = _list_paths(arguments, *INPUT_FLAGS, *getattr(arguments, "input_flags", ()))
    inputs = [Path(path).expanduser() for path in (*input_paths, *list_joined_paths(arguments))]
    tables = _list_paths(arguments, *getattr(arguments, "table_flags", ()))
    if is_distributed(arguments):
        inputs += find_parts(arguments.file)
        outputs = [path for path in outputs if path != arguments.output]
    elif "writes_pages" not in arguments:
        # A result by row can also be written into a copy of an .h5ad input.
        is_copy = "joined" in arguments and (arguments.output or "").lower().endswith(".h5ad")
        tables += [] if is_copy else _list_paths(arguments, "output")
    for path in outputs:
        check_output_path(path, inputs)
    for path in tables:
        if "report" in arguments and path.lower().endswith(".html"):
            raise InputError(f"{path} names a page, not a table. Give it to --report.", "unknown-format")
        infer_format(path)


def announce_outputs(arguments: argparse.Namespace) -> None:
    """Print what was written, and what to try next. These come last, where they do not scroll away."""
    hints = list(getattr(arguments, "hints", ()))
    if outputs := _list_outputs(arguments):
        print_lines(f"Wrote {format_list(outputs, len(outputs))}.")
    elif "output_description" in arguments:
        hints.append(f"Add -o OUT to write {arguments.output_description}.")
    sys.stdout.flush()
    print_notices(*hints)


def save_analysis(fitted: Any, arguments: argparse.Namespace) -> tuple[Notice, ...]:
    """Save a result or an analysis if `--save` was given, and return the notices on what the file holds."""
    path = getattr(arguments, "save", None)
    return fitted.save(path, ids=not arguments.no_ids) if path else ()


def deliver_result(result: Any, arguments: argparse.Namespace) -> None:
    """Write `-o` and `--save`, and print the notices. Suggestions wait in `arguments.hints` until the end."""
    notices = [notice for notice in result.notices if notice.code != "reshape-suggested"]
    arguments.hints = [notice for notice in result.notices if notice not in notices]
    if arguments.output:
        notices += result.export(
            arguments.output, **({"joined": True} if getattr(arguments, "joined", False) else {})
        )
    print_notices(*notices, *save_analysis(result, arguments))


def _list_outputs(arguments: argparse.Namespace) -> list[str]:
    return _list_paths(arguments, "output", *getattr(arguments, "table_flags", ()), "report", "save")


def _list_paths(arguments: argparse.Namespace, *flags: str) -> list[str]:
    values = filter(None, (getattr(arguments, flag, None) for flag in flags))
    return [path for value in values for path in ([value] if isinstance(value, str) else value)]
