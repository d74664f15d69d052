"""`coterie run RECIPE FILE -o OUT`"""

import argparse
from pathlib import Path

from coterie.cli.files import add_file_argument, add_joined_tables_flag, collect_joined_tables
from coterie.cli.output import add_output_flags, deliver_result, print_lines
from coterie.messages import InputError


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE", help="A recipe, from the Report page or `result.recipe`.")
    add_file_argument(parser, "The table to fit it to")
    add_joined_tables_flag(parser)
    add_output_flags(parser, "the result (a report also as .html or .pptx)")
    parser.set_defaults(writes_pages=True)
    parser.add_argument(
        "--no-edits",
        action="store_true",
        help="Leave out names, merges, splits and chosen rows, which belong to the recipe's own table.",
    )


def run_command(arguments: argparse.Namespace) -> None:
    from coterie.api.results import RowResult
    from coterie.api.run import run

    result = run(
        Path(arguments.recipe), arguments.file, not arguments.no_edits, collect_joined_tables(arguments)
    )
    if arguments.joined and not isinstance(result, RowResult):
        raise InputError("--joined needs a recipe that gives each row a result.", "usage")
    deliver_result(result, arguments)
    print_lines(result.summary)
