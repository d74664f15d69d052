"""The report's finding, section and sheets on a factor analysis."""

from collections.abc import Iterator

import pandas as pd

from coterie.api.reduction.factor_solution import FactorSolution
from coterie.api.reduction.result import Reduction
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import format_list
from coterie.methods.factors.scales import MIN_LOADING
from coterie.reporting.document import Block, Cell, Finding, Grid, Heading, Paragraph

SCALES_ANCHOR = "scales"
MIN_ALPHA = 0.7
MAX_FACTORS, MAX_ITEMS, MAX_NAMED_SCALES = 10, 120, 8
SALIENT_FILL = "#dbe9f6"


def describe_scales(result: Reduction, factors: FactorSolution) -> Finding:
    reliability = factors.reliability.dropna(subset="alpha")
    scales = (f"“{name}” ({alpha:.2f})" for name, alpha in reliability["alpha"].items())
    sentences = [f"With Cronbach's alpha: {format_list(scales, MAX_NAMED_SCALES)}."] * bool(len(reliability))
    if len(weak := reliability.index[reliability["alpha"] < MIN_ALPHA]):
        sentences.append(f"Below the customary {MIN_ALPHA}: {format_list(f'“{name}”' for name in weak)}.")
    if reversed_items := factors.items.index[factors.items.iloc[:, 1]].tolist():
        names = map(result._get_display_name, reversed_items)
        sentences.append(f"Reverse-keyed: {format_list(names, MAX_NAMED_SCALES)}.")
    return Finding(SCALES_ANCHOR, result.summary, " ".join(sentences), is_leading=True)


def build_scale_blocks(result: Reduction, factors: FactorSolution) -> Iterator[Block]:
    yield Paragraph(" ".join(result.findings))
    rows = [
        [str(name), items, reversed_items, _format_decimal(alpha), _format_decimal(omega)]
        for name, items, reversed_items, alpha, omega in factors.reliability.itertuples()
    ]
    yield Grid(["Scale", "Items", "Reversed", "Alpha", "Omega"], rows, 3)
    loadings = factors.loadings.iloc[:MAX_ITEMS, :MAX_FACTORS]
    cells = [
        [
            Cell(result._get_display_name(str(item))),
            *(
                Cell(_format_decimal(value), fill=SALIENT_FILL if abs(value) >= MIN_LOADING else None)
                for value in row
            ),
            Cell(_format_decimal(factors.communalities[item])),
        ]
        for item, row in loadings.iterrows()
    ]
    caption = f"Loadings of {MIN_LOADING} or more are shaded."
    caption += " The workbook has every item and factor." * (loadings.shape != factors.loadings.shape)
    yield from (Heading("Loadings"), Grid(["Item", *loadings, "Communality"], cells, caption=caption))
    if result._plan.settings["rotation"] == "oblimin" and result.dims > 1:
        between = factors.correlations.iloc[:MAX_FACTORS, :MAX_FACTORS]
        rows = [[str(name), *map(_format_decimal, row)] for name, row in between.iterrows()]
        yield from (Heading("Correlations between the factors"), Grid(["Factor", *between], rows))


def describe_factor_procedure(result: Reduction) -> str:
    settings = result._plan.settings
    count = "chosen by parallel analysis" if settings["dims"] is None else "as requested"
    rotation = "no rotation" if settings["rotation"] == "none" else f"{settings['rotation']} rotation"
    correlations = "Pearson" if settings["correlation"] == "pearson" else "polychoric"
    return (
        f"Factors ({result.dims}, {count}) were extracted from pairwise {correlations} correlations by "
        "minimum "
        f"residuals, with {rotation}. A scale's score is the mean of its answered items, keyed."
    )


def build_scale_sheets(factors: FactorSolution) -> dict[str, ExportTable]:
    frames = {
        "Scales": factors.reliability,
        "Loadings": factors.items,
        "Factor correlations": factors.correlations,
    }
    return {
        title: build_export_table(frame.reset_index(allow_duplicates=True)) for title, frame in frames.items()
    }


def _format_decimal(value: float) -> str:
    return "" if pd.isna(value) else f"{value:z.2f}"
