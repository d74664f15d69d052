"""`coterie topics FILE -o OUT`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from coterie.api.command import Command

if TYPE_CHECKING:
    from coterie.api.topics.result import Topics
    from coterie.io.writers.export_table import ExportTable


class TopicCommand(Command["Topics"]):
    output_description = "the rows with their topic in `cluster`"
    table_flags = ("over_time",)

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--over-time", metavar="OUT", help="Write each topic's share by period.")
        parser.add_argument(
            "--search", metavar="TEXT", help="Print the texts that are nearest to this in meaning."
        )

    def build_tables(self, result: Topics, arguments: Namespace) -> dict[str, ExportTable]:
        from coterie.io.writers.export_table import build_export_table

        path = arguments.over_time
        return (
            {path: build_export_table(result.over_time().reset_index(allow_duplicates=True))} if path else {}
        )

    def describe_result(self, result: Topics, arguments: Namespace) -> Iterator[str]:
        from coterie.api.clusters.outcome_findings import describe_outcome
        from coterie.evaluation.keywords import truncate_text

        yield f"{result.summary} {result.why}".strip()
        if arguments.search is not None:
            matches = result.search(arguments.search)[["text", "cluster_name"]].to_numpy()
            yield from (
                f"{rank:3}. {truncate_text(text)} ({name})" for rank, (text, name) in enumerate(matches, 1)
            )
            return
        yield from result.trends["sentence"]
        yield from map(str, filter(None, [describe_outcome(result)]))
        for topic, card in enumerate(result.cards):
            yield from ("", f"{topic}. {card}")

    def list_hints(self, result: Topics) -> list[str]:
        return []
