"""`coterie reduce FILE -o OUT`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from coterie.api.command import Command
from coterie.messages import InputError

if TYPE_CHECKING:
    from coterie.api.reduction.result import Reduction
    from coterie.io.writers.export_table import ExportTable

SAMPLED_ROWS = 1000
MAX_NAMED_AXES = 10


class ReduceCommand(Command["Reduction"]):
    output_description = "the rows with one column for each coordinate"
    writes_report = False
    table_flags = ("denoised", "sampled", "loadings")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--denoised", metavar="OUT", help="Write the table as its coordinates rebuild it."
        )
        parser.add_argument("--sampled", metavar="OUT", help=f"Write {SAMPLED_ROWS:,} new rows. For: rbm.")
        parser.add_argument("--loadings", metavar="OUT", help="Write each column's weight on each axis.")
        parser.add_argument(
            "--clusters", type=int, metavar="K", help="Separate K k-means clusters. For: lda."
        )

    def run_analysis(
        self, function: Callable[..., Reduction], arguments: Namespace, options: dict[str, Any]
    ) -> Reduction:
        clusters = None if arguments.clusters is None else {"k": arguments.clusters}
        return function(arguments.file, clusters=clusters, **options)

    def build_tables(self, result: Reduction, arguments: Namespace) -> dict[str, ExportTable]:
        from coterie.io.writers.export_table import build_export_table

        frames = {arguments.denoised: result.denoised()} if arguments.denoised else {}
        if arguments.sampled:
            frames[arguments.sampled] = result.sample(SAMPLED_ROWS, result._plan.settings["seed"])
        if arguments.loadings:
            if result.loadings is None:
                raise InputError(f"{result._plan.method.title} has no loadings.", "bad-setting")
            frame = result.factors.items if result.factors else result.loadings.rename_axis("feature")
            frames[arguments.loadings] = frame.reset_index(allow_duplicates=True)
        return {path: build_export_table(frame) for path, frame in frames.items()}

    def describe_result(self, result: Reduction, arguments: Namespace) -> Iterator[str]:
        yield from (result.summary, *result.findings)
        if result.reliability is not None:
            yield result.reliability.round(2).to_string() if len(result.reliability) else ""
            return
        yield str(result.quality)
        yield from (
            f"  {name}: {axis}"
            for name, axis in zip(result.column_names, result.axes[:MAX_NAMED_AXES], strict=False)
        )

    def list_hints(self, result: Reduction) -> list[str]:
        return [] if result._plan.method.supervised else super().list_hints(result)
