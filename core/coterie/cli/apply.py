"""`coterie apply MODEL FILE -o OUT`"""

import argparse
from typing import Any

from coterie.cli.files import add_file_argument, add_joined_tables_flag, collect_joined_tables
from coterie.cli.flags import add_flags, collect_values
from coterie.cli.output import add_output_flags, deliver_result, is_distributed, print_lines, print_notices
from coterie.cli.parts import add_parts_flags, run_on_parts
from coterie.io.options import READ_PARAMS
from coterie.messages import InputError, format_percent

DRIFT_STATUS = 3
"""The exit status for "refit". Bad input is 2, and Python's own failure 1."""


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved analysis, from --save or the dashboard")
    add_file_argument(parser, "The new rows")
    add_joined_tables_flag(parser)
    add_output_flags(parser, "the new rows with their clusters, scores and positions", saves=False)
    parser.add_argument("--as-of", metavar="DATE", help="Count recency from this date. Default: FILE's last.")
    parser.add_argument("--report", metavar="HTML", help="Write the drift verdict as one page to send.")
    parser.add_argument(
        "--fail-on-drift",
        action="store_true",
        help=f'Exit with status {DRIFT_STATUS} if the verdict is "refit".',
    )
    parser.add_argument(
        "--suggestions", metavar="OUT", help="For rules: write what they suggest for each basket."
    )
    parser.add_argument("--events", metavar="OUT", help="For readings over time: write the new events.")
    parser.set_defaults(table_flags=("suggestions", "events"))
    add_parts_flags(parser)
    add_flags(parser.add_argument_group("reading, where it differs from the fitted file"), READ_PARAMS)


def run_command(arguments: argparse.Namespace) -> int:
    from coterie.api.saved.analysis import load

    analysis, reading = load(arguments.model), collect_values(arguments, READ_PARAMS)
    if arguments.events and "readings" not in analysis.state["parts"].get("anomalies", {}).get("model", {}):
        raise InputError("--events needs a saved analysis of readings over time.", "usage")
    if "baskets" in analysis.state and not is_distributed(arguments):
        return _apply_to_baskets(analysis, arguments, reading)
    if arguments.suggestions:
        raise InputError("--suggestions needs saved rules.", "usage")
    if is_distributed(arguments):
        result = run_on_parts("apply_parts", arguments, analysis, **reading, as_of=arguments.as_of).sample
    else:
        result = analysis.apply(arguments.file, arguments.as_of, collect_joined_tables(arguments), **reading)
        deliver_result(result, arguments)
        print_lines(result.summary, *result._checked.list_lines()[1:])
        if result._readings:
            _report_events(result, arguments.events)
        for cluster, name, fitted_share, new_share in result.drift.shares.itertuples():
            print_lines(
                f"{cluster}. {name}: {format_percent(new_share)} of rows, from {format_percent(fitted_share)}"
            )
    if arguments.report:
        result.report(arguments.report)
    print_lines("", str(result.drift))
    return DRIFT_STATUS if arguments.fail_on_drift and result.drift.reasons else 0


def _report_events(result: Any, path: str | None) -> None:
    from coterie.api.anomalies.command import EVENTS_HINT
    from coterie.api.anomalies.events import build_event_export
    from coterie.io.writers.output import write_table
    from coterie.methods.events.listing import list_event_lines

    if path:
        print_notices(*write_table(build_event_export(result.events), path, result._input_paths))
    print_lines(*list_event_lines(result._readings, result._events, "" if path else EVENTS_HINT))


def _apply_to_baskets(analysis: Any, arguments: argparse.Namespace, reading: dict[str, Any]) -> int:
    from coterie.io.writers.export_table import build_export_table
    from coterie.io.writers.output import write_table

    if arguments.joined or (arguments.suggestions and analysis.state["baskets"]["name"] != "rules"):
        raise InputError("--joined needs an analysis of rows, and --suggestions saved rules.", "usage")
    result = analysis.apply(arguments.file, arguments.as_of, collect_joined_tables(arguments), **reading)
    deliver_result(result, arguments)
    if arguments.suggestions:
        print_notices(*write_table(build_export_table(result.suggestions), arguments.suggestions))
    if arguments.report:
        result.report(arguments.report)
    print_lines(result.summary, f"Verdict: {result.verdict}.", *result.drift_reasons)
    return DRIFT_STATUS if arguments.fail_on_drift and result.drift_reasons else 0
