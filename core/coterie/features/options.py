"""The settings of the prepare step."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from coterie.engine.declarations import Param, Settings, resolve_settings
from coterie.messages import InputError
from coterie.tables.expression import DEFAULT_MIN_COUNT, DEFAULT_VARIABLE_GENES
from coterie.tables.table import Table

SCALES = {
    "auto": "Automatic",
    "standard": "Standard",
    "minmax": "Min-max",
    "robust": "Robust",
    "maxabs": "Max-abs",
    "log": "Log",
    "power": "Power",
    "quantile": "Quantile",
    "unit": "Unit length per row",
    "none": "None",
}

SCALE = Param(
    "scale",
    "Scaling",
    str,
    "auto",
    "How number columns are put on a common footing, so that the largest unit does not decide everything.",
    choices=tuple(SCALES),
    main=True,
)
WEIGHT = Param("weight", "Weight", float, 1.0, "Multiplies a column's differences.", low=0, high=1e6)
ORDER = Param(
    "fit_order",
    "Order of rows and columns",
    str,
    "content",
    "Clusters are fitted in an order derived from the content, so shuffling the table changes nothing. "
    "Stored edits that were made in the file's order keep that order.",
    choices=("content", "file"),
)

EXPRESSION = Param(
    "expression",
    "Expression matrix",
    str,
    "auto",
    "What a matrix of genes holds: counts are filtered, normalised and logged; abundances (TPM, intensities) "
    "are normalised and logged; logged values stay as they are. With none, it is any other table.",
    choices=("auto", "counts", "abundances", "logged", "none"),
    main=True,
)
MIN_COUNT = Param(
    "min_count",
    "Fewest reads for a gene",
    int,
    DEFAULT_MIN_COUNT,
    "In a matrix of counts, a gene with fewer reads over all samples is left out. 0 turns the filter off.",
    low=0,
    main=True,
)
VARIABLE_GENES = Param(
    "variable_genes",
    "Variable genes",
    int,
    DEFAULT_VARIABLE_GENES,
    "In an expression matrix, how many of the genes that vary most for their level are fitted on.",
    low=2,
    main=True,
)

PREPARE_PARAMS: tuple[Param, ...] = (
    SCALE,
    Param(
        "missing",
        "Gaps",
        str,
        "median",
        "Fill a gap with its column's median or from the most similar rows, or leave its row out.",
        choices=("median", "neighbours", "drop"),
        main=True,
    ),
    Param(
        "metric",
        "Distance",
        str,
        "euclidean",
        "Euclidean is the straight line, Manhattan adds up the differences, cosine compares direction only. "
        "Haversine is the great-circle distance between latitudes and longitudes, in metres.",
        choices=("euclidean", "manhattan", "cosine", "haversine"),
        main=True,
    ),
    Param(
        "latitude",
        "Latitude column",
        str,
        None,
        "The column of latitudes. Left out, its name and range tell.",
    ),
    Param(
        "longitude",
        "Longitude column",
        str,
        None,
        "The column of longitudes. Left out, its name and range tell.",
    ),
    Param(
        "dates",
        "Dates",
        str,
        None,
        "Use a date as elapsed time, or as its place in the day, week and year (cycles). Default: as elapsed "
        "time, and not at all in a table that is mainly text.",
        choices=("elapsed", "cycles"),
    ),
    Param("use_text", "Use free text", bool, False, "Turn free-text columns into features by their words."),
    Param(
        "select",
        "Column selection",
        str,
        "all",
        "Keep the columns that vary most, that repeat no other, or that best follow the table's "
        "structure (Laplacian score).",
        choices=("all", "variance", "redundancy", "laplacian"),
    ),
    Param(
        "keep",
        "Columns to keep",
        int,
        None,
        "How many columns selection by variance or Laplacian score keeps. Half, unless given.",
        low=1,
    ),
    Param(
        "max_correlation",
        "Highest correlation",
        float,
        0.95,
        "Selection by redundancy drops a column that correlates more than this with an earlier one.",
        low=0,
        high=1,
    ),
    EXPRESSION,
    MIN_COUNT,
    VARIABLE_GENES,
    ORDER,
)

PREPARE_NAMES = (*(param.name for param in PREPARE_PARAMS), "scales", "weights", "leave_out")


@dataclass(frozen=True)
class Preparation:
    """A prepare step's settings, checked and with defaults filled in."""

    scale: str
    missing: str
    metric: str
    latitude: str | None
    longitude: str | None
    dates: str | None
    use_text: bool
    select: str
    keep: int | None
    max_correlation: float
    expression: str
    min_count: int
    variable_genes: int
    fit_order: str
    scales: dict[str, str]
    """Columns that are scaled differently from the rest."""
    weights: dict[str, float]
    leave_out: list[int]
    """Positions of the table rows to exclude."""
    keep_sentinel_rows: bool
    """Keep a row with a rare sentinel even if it has no other value. Anomaly detection must score it."""


def validate_settings(settings: Settings) -> Preparation:
    rest = dict(settings)
    scales = _validate_by_column(rest.pop("scales", None), SCALE)
    weights = _validate_by_column(rest.pop("weights", None), WEIGHT)
    leave_out = _validate_positions(rest.pop("leave_out", None))
    keep_sentinel_rows = bool(rest.pop("keep_sentinel_rows", False))
    scalars = resolve_settings(PREPARE_PARAMS, rest, "Preparing")
    return Preparation(
        **scalars, scales=scales, weights=weights, leave_out=leave_out, keep_sentinel_rows=keep_sentinel_rows
    )


def get_relevant_params(settings: Settings, table: Table) -> list[Param]:
    """Return the parameters that can make a difference to this table under these settings."""
    from coterie.tables.expression.normalization import COUNTS, MIN_GENES
    from coterie.tables.expression.recognition import find_gene_columns

    is_matrix = table.projection or len(table.get_columns("number")) >= MIN_GENES
    genes = is_matrix and find_gene_columns(table, settings.get("expression") or EXPRESSION.default)
    is_relevant = {
        "expression": genes or settings.get("expression") or table.is_wide,
        "min_count": genes and genes.kind == COUNTS,
        "variable_genes": genes,
        "dates": table.get_columns("date"),
        "use_text": table.get_columns("text"),
        "latitude": settings.get("metric") == "haversine",
        "longitude": settings.get("metric") == "haversine",
        "keep": settings.get("select") in ("variance", "laplacian"),
        "max_correlation": settings.get("select") == "redundancy",
        "fit_order": settings.get("fit_order") == "file",
    }
    return [param for param in PREPARE_PARAMS if is_relevant.get(param.name, True)]


def _validate_by_column(setting: Any, param: Param) -> dict[str, Any]:
    if setting is None:
        return {}
    if not isinstance(setting, Mapping):
        raise InputError(f"{param.name}s must map column names to values; got {setting!r}.", "bad-setting")
    return {
        str(column): replace(param, name=f"The {param.name} of {column}").check_value(value)
        for column, value in setting.items()
    }


def _validate_positions(setting: Any) -> list[int]:
    if setting is None:
        return []
    rows = list(setting) if hasattr(setting, "__iter__") else [setting]
    if any(not isinstance(row, Integral) or isinstance(row, bool) or row < 0 for row in rows):
        raise InputError(
            f"leave_out must list row positions (integers from 0); got {rows[:5]}.", "bad-setting"
        )
    return sorted({int(row) for row in rows})
