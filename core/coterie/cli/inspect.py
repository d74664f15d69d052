"""`coterie inspect FILE`"""

import argparse

from coterie.cli.options import add_input_flags, collect_input_options
from coterie.cli.output import print_lines, print_notices
from coterie.messages import format_count, format_list, format_percent

MAX_LISTED_COLUMNS = 100
MAX_NAME_WIDTH = 32


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="OUT", help="Write the table: .csv, .xlsx or .parquet.")
    parser.add_argument(
        "--all", action="store_true", help=f"List every column, not the first {MAX_LISTED_COLUMNS}."
    )
    add_input_flags(parser, prepares_features=False)


def run_command(arguments: argparse.Namespace) -> None:
    from coterie.api.command import list_role_hints
    from coterie.api.read import read
    from coterie.evaluation.restatement import find_restatements
    from coterie.io.writers.output import write_table
    from coterie.tables.export import append_columns
    from coterie.tables.overview import compute_missing_shares, describe_reading, format_headline

    table = read(arguments.file, **collect_input_options(arguments, prepares_features=False))
    if arguments.output:
        print_notices(*write_table(append_columns(table, {}), arguments.output))
    print_lines(f"{table.name}: {format_headline(table)}", f"Read with {describe_reading(table)}")
    if len(sheets := table.reading.get("sheets", ())) > 1:
        print_lines(f"Sheets: {format_list(sheets, len(sheets))}")
    names = list(table.roles)[: None if arguments.all else MAX_LISTED_COLUMNS]
    gaps, width = compute_missing_shares(table), min(max(len("column"), *map(len, names)), MAX_NAME_WIDTH)
    role_width = max(8, *map(len, table.roles.values()))
    print_lines("", f"{'column':{width}}  {'role':{role_width}}  {'gaps':>6}  why")
    print_lines(
        *(
            f"{name:{width}}  {table.roles[name]:{role_width}}  {format_percent(gaps[name]):>6}  "
            f"{table.reasons[name]}"
            + (f" Label: {table.column_labels[name]}" if name in table.column_labels else "")
            for name in names
        )
    )
    if hidden_count := len(table.roles) - len(names):
        print_lines(f"and {format_count(hidden_count, 'more column')}; --all lists them.")
    if notes := [
        *table.notices,
        *(found.notice for found in find_restatements(table)),
        *list_role_hints(table),
    ]:
        print_lines("", *(f"Note: {note}" for note in notes))
