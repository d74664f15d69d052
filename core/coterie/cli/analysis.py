"""The command of any analysis, derived from its spec."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coterie.api.command import Command
from coterie.api.parameters import Parameters
from coterie.api.spec import AnalysisSpec
from coterie.cli.flags import add_flags, add_method_flags, collect_method_settings, collect_values
from coterie.cli.options import add_input_flags, collect_input_options
from coterie.cli.output import add_output_flags, deliver_result, is_distributed, print_lines, print_notices
from coterie.cli.parts import add_parts_flags, run_on_parts
from coterie.messages import InputError

if TYPE_CHECKING:
    from coterie.api.results import Result


@dataclass(frozen=True)
class AnalysisCommand:
    spec: AnalysisSpec

    @cached_property
    def _handler(self) -> Command[Result]:
        assert self.spec.command
        return self.spec.resolve_reference(self.spec.command.handler)()

    @cached_property
    def _parameters(self) -> Parameters:
        return self.spec.load_component("parameters")

    def configure_parser(self, parser: ArgumentParser) -> None:
        handler, parameters = self._handler, self._parameters
        add_output_flags(
            parser,
            handler.output_description,
            handler.is_by_row,
            saves=bool(self.spec.applier or self.spec.applied),
        )
        if self.spec.report and handler.writes_report:
            parser.add_argument(
                "--report",
                metavar="HTML",
                help="Write the findings as one page to send, or as .pptx or .xlsx.",
            )
        handler.add_arguments(parser)
        parser.set_defaults(table_flags=handler.table_flags, input_flags=handler.input_flags)
        for heading, params in parameters.groups.items():
            add_flags(parser.add_argument_group(heading), params)
        add_method_flags(parser, parameters)
        add_input_flags(parser, parameters.prepares_features)
        if handler.parts_function:
            add_parts_flags(parser)

    def run_command(self, arguments: Namespace) -> None:
        from coterie.io.writers.output import write_table

        handler, parameters = self._handler, self._parameters
        options = collect_input_options(arguments, parameters.prepares_features)
        options |= collect_values(arguments, parameters.shared_params) | collect_method_settings(
            arguments, parameters
        )
        if handler.parts_function and is_distributed(arguments):
            for flag in (*handler.table_flags, "report"):
                if getattr(arguments, flag, None):
                    raise InputError(f"--{flag} needs a table in one file, not in parts.", "usage")
            run_on_parts(handler.parts_function, arguments, **options)
            return
        result = handler.run_analysis(self.spec.load_component("function"), arguments, options)
        # Everything is computed before anything is written, so that an error leaves no file behind.
        tables, lines = (
            handler.build_tables(result, arguments),
            list(handler.describe_result(result, arguments)),
        )
        deliver_result(handler.select_output(result, arguments), arguments)
        arguments.hints += handler.list_hints(result)
        for path, table in tables.items():
            print_notices(*write_table(table, path))
        if getattr(arguments, "report", None):
            _write_report(result, arguments.report)
        print_lines(*lines)


def _write_report(result: Any, path: str) -> None:
    from coterie.api.report.function import report
    from coterie.io.files import write_bytes

    write_bytes(report(result)._build_document(Path(path).suffix.lower()), path)
