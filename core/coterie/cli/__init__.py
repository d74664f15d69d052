"""The `coterie` command.

Each analysis has a subcommand through its spec, and each built-in one is a module here.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import Any, NoReturn

from coterie.api.registry import get_specs
from coterie.cli.output import announce_outputs, check_outputs, print_lines
from coterie.cli.query import add_query_flag, check_query, extract_url, load_query
from coterie.engine.memory import defer_garbage_collection
from coterie.messages import InputError

LEADING_COMMANDS = {
    "dashboard": "open the dashboard (the default: coterie [FILE] [--port N])",
    "inspect": "show how a file is read, and each column's role",
}
TRAILING_COMMANDS = {
    "apply": "put new rows through a saved analysis, and check for drift",
    "report": "write what a table holds as one page to send on",
    "run": "fit a recipe to a table",
    "projects": "list the dashboard's projects, or open one",
}
VERSION_FLAGS = ("-V", "--version")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.endswith("required: FILE"):
            message += ". Put it first, since a flag that takes a list would take it too"
        raise InputError(f"{message}. See `{self.prog} --help`.", "usage")


def list_commands() -> dict[str, str]:
    """Return the summary of each command: those of the analyses' specs, between the built-in ones."""
    analyses = {spec.command.name: spec.command.summary for spec in get_specs().values() if spec.command}
    return LEADING_COMMANDS | analyses | TRAILING_COMMANDS


def load_command(name: str) -> Any:
    """Return the module or object that has the command's `configure_parser` and `run_command`."""
    for spec in get_specs().values():
        if spec.command and spec.command.name == name:
            return import_module("coterie.cli.analysis").AnalysisCommand(spec)
    return import_module(f"coterie.cli.{name}")


def build_parser(chosen: str | None) -> Parser:
    """Return the parser. Only the `chosen` command is imported, which keeps start-up fast."""
    parser = Parser(
        prog="coterie",
        description="Find the groups, the odd rows and the rules in a table.",
        epilog="Start with `coterie report FILE`. `coterie COMMAND --help` lists a command's flags.",
    )
    parser.add_argument(
        "-V", "--version", action="version", version=_format_version() if chosen in VERSION_FLAGS else ""
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in list_commands().items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            implementation = load_command(name)
            implementation.configure_parser(command)
            if name not in ("dashboard", "projects"):
                add_query_flag(command)
            command.set_defaults(run=implementation.run_command)
            # The full usage would fill the first screen with flags that the help then lists again.
            command.usage = " ".join(["%(prog)s", *_list_operands(command), "[options]"])
    return parser


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """Parse the command line. One that starts with no command is for the dashboard."""
    if words and words[0] == "help" and not os.path.isfile("help"):
        words = [*words[1:], "--help"]
    if not words or words[0] not in (*list_commands(), "-h", "--help", *VERSION_FLAGS):
        if (
            words
            and not os.path.isfile(words[0])
            and (matches := get_close_matches(words[0], list_commands(), 1, 0.7))
        ):
            raise InputError(
                f"{words[0]} is neither a file nor a command. Did you mean {matches[0]}?", "usage"
            )
        words = ["dashboard", *words]
    arguments, unknown = build_parser(words[0]).parse_known_args(words)
    if unknown:
        hint = f"See `coterie {words[0]} --help`."
        if words[0] == "dashboard":
            hint = "For an analysis, name its command first, as in `coterie cluster FILE`."
        raise InputError(f"{words[0]} does not take {' '.join(unknown)}. {hint}", "usage")
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    defer_garbage_collection()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output on Windows has a code page, which cannot encode every cell.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        words, url = extract_url(sys.argv[1:] if argv is None else argv)
        arguments = parse_arguments(words)
        check_query(arguments, url)
        check_outputs(arguments)
        if url:
            load_query(arguments, url)
        status = arguments.run(arguments) or 0
        announce_outputs(arguments)
        sys.stdout.flush()
        return status
    except InputError as error:
        print_lines(f"coterie: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _list_operands(parser: argparse.ArgumentParser) -> list[str]:
    operands = [action for action in parser._actions if not action.option_strings]
    return [str(action.metavar) if action.required else f"[{action.metavar}]" for action in operands]


def _format_version() -> str:
    from importlib.metadata import version

    return f"coterie {version('coterie')}"
