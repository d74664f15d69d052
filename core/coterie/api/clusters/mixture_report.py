"""The report's tables on a mixture: the BIC by k, and a latent class model's item probabilities."""

from collections.abc import Iterator

from coterie.api.clusters.result import Clustering
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import format_percent
from coterie.reporting.document import Block, Grid, Heading

MAX_LEVELS, CLASSES_PER_TABLE = 120, 6


def build_mixture_blocks(result: Clustering) -> Iterator[Block]:
    if (items := result.item_probabilities) is not None and len(items):
        limit = (
            f" These are the first {MAX_LEVELS} of {len(items):,} levels." if len(items) > MAX_LEVELS else ""
        )
        caption = f"How likely each level is in each group, where the column has a value.{limit}"
        for start in range(0, result.k, CLASSES_PER_TABLE):
            shown = items.iloc[:MAX_LEVELS, start : start + CLASSES_PER_TABLE]
            rows = [
                [result._get_display_name(column), str(level), *map(format_percent, row)]
                for (column, level), row in zip(shown.index, shown.to_numpy(), strict=True)
            ]
            header = ["Column", "Level", *(result.names[cluster] for cluster in shown)]
            yield from (Heading("Item probabilities"), Grid(header, rows, 2, caption))
    if (bic := result.bic) is not None:
        rows = [[str(k), f"{value:,.0f}"] for k, value in bic.items()]
        caption = f"Lower is better. The lowest is at {bic.idxmin()}."
        yield from (Heading("BIC by number of groups"), Grid(["Number of groups", "BIC"], rows, 1, caption))


def build_mixture_sheets(result: Clustering) -> dict[str, ExportTable]:
    if (items := result.item_probabilities) is None or items.empty:
        return {}
    return {"Item probabilities": build_item_table(result)}


def build_item_table(result: Clustering) -> ExportTable:
    """Return the item probabilities of `result`, which has some, with a column for each cluster."""
    items = result.item_probabilities
    assert items is not None
    titles = [f"{cluster}. {name}" for cluster, name in enumerate(result.names)]
    return build_export_table(items.set_axis(titles, axis=1).reset_index())
