"""`coterie rules FILE -o OUT`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from coterie.api.command import Command
from coterie.engine.declarations import Param
from coterie.messages import format_count, format_number

if TYPE_CHECKING:
    from coterie.api.rules.result import Rules
    from coterie.io.writers.export_table import ExportTable

TOP = Param("top", "Rules to print", int, 10, "How many rules to print; the output file gets all.", low=0)


class RuleCommand(Command["Rules"]):
    output_description = "the rules"
    is_by_row = False
    table_flags = ("bundles",)

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--bundles", metavar="OUT", help="Write the sets of items that sell best together."
        )
        parser.add_argument(
            "--top", type=int, default=TOP.default, help=f"{TOP.help} Default: {TOP.default}."
        )
        parser.add_argument("--clusters", help="A column of clusters. Rules then lead to a cluster.")
        parser.add_argument(
            "--within", help="With --clusters: find the rules inside this one cluster instead."
        )

    def run_analysis(
        self, function: Callable[..., Rules], arguments: Namespace, options: dict[str, Any]
    ) -> Rules:
        TOP.check_value(arguments.top)
        return function(arguments.file, clusters=arguments.clusters, within=arguments.within, **options)

    def build_tables(self, result: Rules, arguments: Namespace) -> dict[str, ExportTable]:
        return {arguments.bundles: result.build_bundle_export()} if arguments.bundles else {}

    def describe_result(self, result: Rules, arguments: Namespace) -> Iterator[str]:
        yield result.summary
        rules = result.top(arguments.top)[["sentence", "lift", "verdict"]].to_numpy()
        for rank, (sentence, lift, verdict) in enumerate(rules, 1):
            yield f"{rank:3}. {sentence} Lift {format_number(lift)}, {verdict}."
        if arguments.bundles:
            yield from ("", "Bundles:")
            for rank, (items, count) in enumerate(
                result.bundles(arguments.top)[["items", "count"]].to_numpy(), 1
            ):
                yield (
                    f"{rank:3}. {' + '.join(map(str, items))}, in {format_count(count, result.baskets.noun)}."
                )

    def list_hints(self, result: Rules) -> list[str]:
        return []
