"""What is particular to an analysis' command. `coterie.cli.analysis` derives the rest from its spec.

`--help` imports each command, so a command imports pandas, and any module that does, only when it runs.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from coterie.api.results import Result
    from coterie.io.writers.export_table import ExportTable
    from coterie.tables.table import Table


class Command[R: Result]:
    """The defaults call the public function with the declared parameters, and print the summary."""

    output_description: ClassVar[str] = "the rows with the new columns"
    """What `-o` writes."""
    is_by_row: ClassVar[bool] = True
    """Whether its result is a `RowResult`, which adds `--joined`."""
    writes_report: ClassVar[bool] = True
    """Whether the spec's report section, if any, can stand alone, which adds `--report`."""
    table_flags: ClassVar[tuple[str, ...]] = ()
    """The destinations of its own flags that name a table to write."""
    input_flags: ClassVar[tuple[str, ...]] = ()
    """The destinations of its own flags that name a file to read."""
    parts_function: ClassVar[str | None] = None
    """The function in `coterie` that runs it on a table in parts."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        """Add the flags that are no declared parameter."""

    def run_analysis(self, function: Callable[..., R], arguments: Namespace, options: dict[str, Any]) -> R:
        return function(arguments.file, **options)

    def select_output(self, result: R, arguments: Namespace) -> Result:
        """Return the result that `-o` and `--save` write."""
        return result

    def build_tables(self, result: R, arguments: Namespace) -> dict[str, ExportTable]:
        """Return the tables that `table_flags` ask for, by path."""
        return {}

    def describe_result(self, result: R, arguments: Namespace) -> Iterable[str]:
        """Return the lines for standard output."""
        return [result.summary]

    def list_hints(self, result: R) -> list[str]:
        return list_role_hints(result.table)


def list_role_hints(table: Table) -> list[str]:
    """Return a hint for the columns in use that look like known classes or like outcomes."""
    from coterie.evaluation.restatement import suggest_outcomes
    from coterie.tables.roles import suggest_label

    label = None if table.label else suggest_label(table)
    hints = [f"{label!r} looks like known classes. Name it with --label to keep it out of a fit."] * bool(
        label
    )
    return hints + [
        f"{name!r} looks like an outcome. Name it with --supplementary to describe by it, and not fit on it."
        for name in suggest_outcomes(table)[:3]
        if name != label
    ]
