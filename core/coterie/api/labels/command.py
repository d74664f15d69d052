"""`coterie label FILE --questions OUT`, then `coterie label FILE --answers FILLED -o OUT`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coterie.api.command import Command
from coterie.messages import InputError, format_count
from coterie.methods.labelling.base import ASK
from coterie.methods.labelling.learned import KINDS

if TYPE_CHECKING:
    from coterie.api.labels.result import Labelling
    from coterie.api.results import Result
    from coterie.io.writers.export_table import ExportTable


class LabelCommand(Command["Labelling"]):
    output_description = "the rows with their given and inferred labels"
    table_flags = ("questions",)
    input_flags = ("answers",)

    def add_arguments(self, parser: ArgumentParser) -> None:
        rounds = parser.add_argument_group("labelling")
        rounds.add_argument("--column", help="A partly filled column of labels to start from.")
        rounds.add_argument(
            "--questions", metavar="NEW", help="Write the rows to label next to this new file."
        )
        rounds.add_argument(
            "--ask", type=int, default=ASK.default, help=f"{ASK.help} Default: {ASK.default}."
        )
        rounds.add_argument(
            "--answers",
            action="extend",
            nargs="+",
            metavar="FILLED",
            help="Filled question files, oldest first.",
        )
        learning = parser.add_argument_group("learned features")
        learning.add_argument("--compare", action="store_true", help="Cross-validate whether they help.")
        learning.add_argument("--features", choices=list(KINDS), help="Write these to OUT instead of labels.")

    def run_analysis(
        self, function: Callable[..., Labelling], arguments: Namespace, options: dict[str, Any]
    ) -> Labelling:
        from coterie.api.read import read
        from coterie.methods.labelling.question_file import parse_answers

        # A question file may hold an hour of someone's work, so none is ever overwritten.
        if arguments.questions and Path(arguments.questions).exists():
            raise InputError(
                f"{arguments.questions} exists, and may hold answers. Name a new file.", "would-overwrite"
            )
        result = function(arguments.file, arguments.column, **options)
        for path in arguments.answers or ():
            result = result.answer(parse_answers(read(path)))
        if not (result.given.any() or arguments.questions or arguments.features):
            raise InputError(
                "No labels yet. Name a --column, or write --questions and fill them in.", "usage"
            )
        return result

    def select_output(self, result: Labelling, arguments: Namespace) -> Result:
        return result.learned_features(arguments.features) if arguments.features else result

    def build_tables(self, result: Labelling, arguments: Namespace) -> dict[str, ExportTable]:
        return (
            {arguments.questions: result.build_question_export(arguments.ask)} if arguments.questions else {}
        )

    def describe_result(self, result: Labelling, arguments: Namespace) -> Iterator[str]:
        from coterie.methods.labelling.question_file import ANSWER

        yield result.summary
        if result.inferred.any():
            yield str(
                result.estimate or "No accuracy estimate yet: answer a round of --questions to get one."
            )
        if arguments.questions:
            rows = format_count(len(result.ask(arguments.ask).rows), "row")
            yield f"Next: fill in {ANSWER} for {rows}, and pass the file to --answers."
        if arguments.compare:
            yield from str(result.compare_features()).splitlines()

    def list_hints(self, result: Labelling) -> list[str]:
        return []
