"""`coterie [FILE] [--port N]`"""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from coterie.messages import InputError

PACKAGE = Path(__file__).resolve().parents[1]


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", help="a table to start with")
    add_port_flag(parser)


def add_port_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="Default: 8501, or the next that is free.")


def run_command(arguments: argparse.Namespace) -> None:
    if arguments.file:
        if not Path(arguments.file).is_file():
            raise InputError(
                f"{arguments.file} is neither a file nor a command. See `coterie --help`.", "no-file"
            )
        os.environ["COTERIE_FILE"] = str(Path(arguments.file).resolve())
    start_dashboard(arguments.port)


def start_dashboard(port: int | None, project_id: str | None = None) -> None:
    # A wheel carries the dashboard inside the package; a checkout has it at the top.
    directory = PACKAGE / "dashboard" if (PACKAGE / "dashboard").is_dir() else PACKAGE.parents[1]
    sys.path.insert(0, str(directory))
    import_module("ui.server").start_server(port, project_id)
