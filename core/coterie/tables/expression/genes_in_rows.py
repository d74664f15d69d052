"""Recognising a table with a gene in each row, and telling its samples from its annotation columns."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from coterie.tables.expression.identifiers import are_gene_identifiers, is_gene_header
from coterie.tables.expression.normalization import MIN_GENES, classify_values
from coterie.tables.names import normalize_name
from coterie.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

MIN_SAMPLES = 4
SAMPLED_GENES, SAMPLED_COLUMNS, MAX_ANNOTATIONS = 5000, 200, 12
MAX_SPREAD_RATIO, MIN_ALIKE_SHARE = 3, 0.9
"""On a log scale, this share of the samples have a spread within this factor of the median one."""
MIN_ZERO_SHARE, MAX_ANNOTATION_CORRELATION = 0.05, 0.8
"""A leading column is an annotation if it has no zero where every sample has this share of zeros, and its
rank correlation with the median sample is below this fraction of the samples' own."""
MIN_UNNAMED_GENES, MIN_DYNAMIC_RANGE, MIN_CORRELATION = 2000, 100, 0.8
"""Without gene identifiers, a table needs this many rows, this ratio between the 95th and the 25th percentile
of their means, and columns that correlate this much."""

_ANNOTATION = re.compile(
    r"((gene|transcript|effective|exon|tx) ?)?(length|len|width|start|end|stop|strand|position|pos)( bp)?"
    r"|chr|chrom(osome)?( name)?|(percent )?gc( content| percent)?|base mean|ave expr"
    r"|log ?2? ?(fc|fold change)"
    r"|log cpm|lfc se|stat|p ?(value|val|adj)|adj p val|q ?value|fdr|gweight|entrez( ?gene)?( ?id)?"
)
_OTHER_ENTITY = re.compile(
    r"cust|client|user|account|product|item|sku|stock|article|store|shop|order|invoice|page|url|word|term"
    r"|meter|station|city|county|country|region|zip|post|compan|ticker|movie|song|video|app\b"
)
_PERIOD = re.compile(
    r"\b(19|20)\d\d\b|^\d+ \d+ \d+$|^(w|wk|week|month|day|year|q|hour) ?\d"
    r"|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
)


@dataclass(frozen=True)
class GeneRows:
    key: str
    """The column of gene identifiers."""
    samples: list[str]
    annotations: list[str]
    """The number columns that describe the genes."""


def find_gene_rows(table: Table) -> GeneRows | None:
    """Return the layout of `table` if each row is a gene and each number column a sample."""
    numbers = table.get_columns("number")
    if len(table.frame) < MIN_GENES or len(numbers) < MIN_SAMPLES:
        return None
    if len(table.roles) - len(numbers) > max(MAX_ANNOTATIONS, len(numbers) // 10):
        return None
    frame = table.frame.iloc[:: len(table.frame) // SAMPLED_GENES + 1]
    keys = [name for name in list(table.roles)[:MAX_ANNOTATIONS] if _can_be_key(table, frame[name])]
    named_keys = [name for name in keys if is_gene_header(name) or _holds_identifiers(frame[name])]
    if not named_keys and (not keys or len(table.frame) < MIN_UNNAMED_GENES):
        return None
    key = (named_keys or keys)[0]
    numbers = [name for name in numbers if name != key]
    annotations = _find_annotations(frame, numbers)
    samples = [name for name in numbers if name not in annotations]
    if len(samples) < MIN_SAMPLES:
        return None
    values = frame[samples[:: len(samples) // SAMPLED_COLUMNS + 1]].astype(float)
    if not (classify_values(values.to_numpy()) and _have_alike_spreads(values)):
        return None
    if not named_keys and not _has_transcriptome_shape(key, values):
        return None
    return GeneRows(key, samples, annotations)


def find_symbol_column(table: Table, key: str) -> str | None:
    """Return another column than `key` that has the genes' symbols."""
    names = [name for name in table.get_columns("id", "text", "category")[:MAX_ANNOTATIONS] if name != key]
    return next((name for name in names if _holds_identifiers(table.frame[name], symbols_only=True)), None)


def _can_be_key(table: Table, cells: pd.Series) -> bool:
    name = str(cells.name)
    is_label = table.roles[name] in ("id", "text") or (
        cells.dtype.kind in "iu" and name == next(iter(table.roles)) and is_gene_header(name)
    )
    return is_label and cells.nunique() >= 0.9 * len(cells)


def _holds_identifiers(cells: pd.Series, symbols_only: bool = False) -> bool:
    labels = cells.dropna().astype("str").tolist()
    return are_gene_identifiers(labels, symbols_only)


def _find_annotations(frame: pd.DataFrame, numbers: list[str]) -> list[str]:
    """Return the columns with an annotation's name, and the leading ones whose values are no sample's."""
    named = [name for name in numbers if _ANNOTATION.fullmatch(normalize_name(name))]
    values = frame[[name for name in numbers[:SAMPLED_COLUMNS] if name not in named]].astype(float)
    if values.shape[1] <= MIN_SAMPLES:
        return named
    correlations, zero_shares = _correlate_with_median(values), (values == 0).mean()
    is_annotation = (zero_shares == 0) & (correlations < MAX_ANNOTATION_CORRELATION * correlations.median())
    is_leading = is_annotation.cummin()
    if not zero_shares[~is_leading].min() >= MIN_ZERO_SHARE:
        return named
    return [name for name in numbers if name in named or is_leading.get(name, False)]


def _correlate_with_median(values: pd.DataFrame) -> pd.Series:
    """Return each column's rank correlation with the rows' median rank."""
    ranks = values.rank(pct=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        return ranks.corrwith(ranks.median(axis=1))


def _have_alike_spreads(values: pd.DataFrame) -> bool:
    spreads = np.arcsinh(values).std()
    ratios = spreads / spreads.median()
    return bool(ratios.between(1 / MAX_SPREAD_RATIO, MAX_SPREAD_RATIO).mean() >= MIN_ALIKE_SHARE)


def _has_transcriptome_shape(key: str, values: pd.DataFrame) -> bool:
    """Return whether the values are those of a whole transcriptome, and no name says otherwise."""
    period_count = sum(bool(_PERIOD.search(normalize_name(name))) for name in values)
    if _OTHER_ENTITY.search(normalize_name(key)) or 2 * period_count > values.shape[1]:
        return False
    means = values.mean(axis=1)
    low, high = means[means > 0].quantile([0.25, 0.95])
    return bool(
        values.min(axis=None) >= 0
        and high >= MIN_DYNAMIC_RANGE * low
        and _correlate_with_median(values).quantile(1 - MIN_ALIKE_SHARE) >= MIN_CORRELATION
    )
