"""The arguments that name input files: one or several to append, and those to join."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class _StoreFiles(argparse.Action):
    """Stores one path as it is, and several as a list."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        setattr(namespace, self.dest, values[0] if len(values) == 1 else values)


def add_file_argument(parser: argparse.ArgumentParser, description: str) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="+", action=_StoreFiles, help=f"{description}. Several are appended."
    )


def add_joined_tables_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--with",
        dest="tables",
        action="append",
        metavar="[NAME=]FILE",
        help=(
            "A file that the analysis joins. NAME is the file that it stands for, if it is called otherwise."
        ),
    )


def collect_joined_tables(arguments: argparse.Namespace) -> dict[str, str] | list[str] | None:
    """Return the `tables` argument of the Python API."""
    pairs = [_split_joined_table(word) for word in arguments.tables or ()]
    if any(name for name, _ in pairs):
        return {name or Path(path).name: path for name, path in pairs}
    return [path for _, path in pairs] or None


def list_joined_paths(arguments: argparse.Namespace) -> list[str]:
    """Return the files that `--with`, `--join` and `--reshape` name."""
    requests = [
        request for request in getattr(arguments, "reshape", None) or () if isinstance(request, Mapping)
    ]
    paths = [_split_joined_table(word)[1] for word in getattr(arguments, "tables", None) or ()]
    return paths + [request["table"] for request in requests if "table" in request]


def _split_joined_table(word: str) -> tuple[str, str]:
    name, separator, path = word.partition("=")
    return (name, path) if separator and not Path(word).exists() else ("", word)
