"""`coterie series FILE -o OUT`"""

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from coterie.api.command import Command

if TYPE_CHECKING:
    from coterie.api.series.result import SeriesClustering

WORST_COUNT = 5


class SeriesCommand(Command["SeriesClustering"]):
    output_description = "one row a series, with a `cluster` column"

    def describe_result(self, result: SeriesClustering, arguments: Namespace) -> Iterator[str]:
        yield from filter(None, [result.summary, result.why])
        yield from (
            f"  {name}: {size:,} series" for name, size in zip(result.names, result.sizes, strict=True)
        )
        ids = result.ids
        yield f"Fit worst: {ids.name} {', '.join(map(str, ids.iloc[result.worst(WORST_COUNT)]))}"

    def list_hints(self, result: SeriesClustering) -> list[str]:
        return []
