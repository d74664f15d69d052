"""`coterie anomalies FILE -o OUT`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from coterie.api.command import Command
from coterie.messages import format_number

if TYPE_CHECKING:
    from coterie.api.anomalies.result import Anomalies
    from coterie.io.writers.export_table import ExportTable

MIN_LISTED, MAX_LISTED = 5, 20
EVENTS_HINT = "; --events OUT writes them all"


class AnomalyCommand(Command["Anomalies"]):
    output_description = "the rows with their anomaly score, rank, flag and reason"
    table_flags = ("flagged", "checks", "events")
    parts_function = "anomalies_parts"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--flagged", metavar="OUT", help="Write only the flagged rows, the oddest first.")
        parser.add_argument("--checks", metavar="OUT", help="Write a line for each row that a check lists.")
        parser.add_argument("--events", metavar="OUT", help="Write the events in readings over time.")

    def build_tables(self, result: Anomalies, arguments: Namespace) -> dict[str, ExportTable]:
        builders = {
            arguments.flagged: result.build_flagged_export,
            arguments.checks: result.build_checks_export,
            arguments.events: result.build_event_export,
        }
        return {path: build_table() for path, build_table in builders.items() if path}

    def describe_result(self, result: Anomalies, arguments: Namespace) -> Iterator[str]:
        yield from result._checked.list_lines()
        describe = self._describe_events if result.time_axis else self._describe_rows
        yield from describe(result, arguments)
        if len(levels := result.label_levels) > 1:
            evaluation = result.evaluate()
            yield (
                f"Against {result.table.label} = {levels[0]}: ROC AUC {evaluation.auc:.3f}, "
                f"average precision {evaluation.average_precision:.3f}."
            )

    def _describe_events(self, result: Anomalies, arguments: Namespace) -> Iterator[str]:
        from coterie.methods.events.listing import list_event_lines

        yield result.summary
        yield from list_event_lines(result._readings, result._events, "" if arguments.events else EVENTS_HINT)

    def _describe_rows(self, result: Anomalies, arguments: Namespace) -> Iterator[str]:
        from coterie.api.anomalies.checks_report import name_checked_row

        is_by_money = result._plan.settings["rank_by"] == "money"
        yield result.summary + (
            " By money at stake:" if is_by_money else "" if result.count else " The oddest are:"
        )
        queue = result.queue(MAX_LISTED if is_by_money else min(result.count, MAX_LISTED) or MIN_LISTED)
        has_own_id = "id" in queue and result.table.id_column not in result.check_settings.values()
        if is_by_money:
            queue["rank"] = range(1, len(queue) + 1)
        for entry in queue.to_dict("records"):
            row = f"Row {entry['position'] + 1:,}" + (f" ({entry['id']})" if "id" in entry else "")
            if name := name_checked_row(result._checked, entry["position"]):
                row = name[0].upper() + name[1:] + (f" {entry['id']}" if has_own_id else "")
            yield f"{entry['rank']:>4}. {row}, score {format_number(entry['score'])}: {entry['reason']}"
        if result.count > len(queue) and not is_by_money:
            hint = "" if arguments.flagged else "; --flagged OUT writes them all"
            yield f"      and {result.count - len(queue):,} more{hint}."
