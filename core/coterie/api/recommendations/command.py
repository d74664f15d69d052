"""`coterie recommend FILE -o OUT`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from coterie.api.command import Command

if TYPE_CHECKING:
    from coterie.api.recommendations.result import Recommendations


class RecommendCommand(Command["Recommendations"]):
    output_description = "every user's recommendations"
    is_by_row = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("what to print")
        group.add_argument("--for-user", metavar="ID", help="One user's list. A new user gets popular items.")
        group.add_argument("--for-basket", nargs="+", metavar="ITEM", help="What to add to these items.")
        group.add_argument("--similar-to", metavar="ITEM", help="The items most like this one.")
        group.add_argument("--compare", action="store_true", help="Score every method on held-out items.")

    def describe_result(self, result: Recommendations, arguments: Namespace) -> Iterator[str]:
        lists = {}
        if arguments.for_user is not None:
            lists[f"For {arguments.for_user}:"] = result.for_user(arguments.for_user)
        if arguments.for_basket:
            lists["For this basket:"] = result.for_basket(arguments.for_basket)
        if arguments.similar_to is not None:
            lists[f"Like {arguments.similar_to}:"] = result.similar(arguments.similar_to)
        yield result.summary
        for title, items in lists.items():
            yield title
            yield from (
                f"{rank:3}. {item} ({reason})"
                for rank, item, reason in items[["rank", "item", "reason"]].to_numpy()
            )
        if arguments.compare:
            yield result.compare().to_string(index=False, float_format="{:.3f}".format)
        elif not lists:
            yield result.verdict

    def list_hints(self, result: Recommendations) -> list[str]:
        return []
